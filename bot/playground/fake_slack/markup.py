"""Slack's text formats: what becomes of typed text and @names, emoji names, and the Markdown dialect of its blocks."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

import emoji
from markdown_it import MarkdownIt

from bot.playground.fake_slack.workspace import BOT_ID, Json, Member

URL = re.compile(r"""https?://[^\s<>|`]*[^\s<>|`.,;:!?'")\]*_~]""")
BROADCAST = re.compile(r"(?<![\w@])@(here|channel|everyone)\b", re.IGNORECASE)
# A status message opens with "*Title* · Ann, Bob" or "*Title* · Ann (who she is); Bob (who he is)".
_ROSTER = re.compile(r"\*.+?\* · (.+)")
_ASIDE = re.compile(r"\([^()]*(?:\)|$)")

# Slack's names that the emoji package knows by another.
_ALIASES = {
    **{f"large_{colour}_circle": f"{colour}_circle" for colour in ("orange", "green", "purple")},
    "octagonal_sign": "stop_sign",
    "simple_smile": "slightly_smiling_face",
    "female": "woman",
    "male": "man",
}


def markdown_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])


@lru_cache(maxsize=1024)
def glyph(name: str) -> str | None:
    """The emoji with this short name, with or without its colons."""
    name = name.strip(":").partition("::")[0]
    if name != "-1":
        name = "_".join(_ALIASES.get(part, part) for part in name.split("-"))
    found = emoji.emojize(f":{name}:", language="alias")
    return found if emoji.is_emoji(found) else None


def as_typed(text: str, people: Iterable[Member]) -> str:
    """Reverses `from_typed`, for someone who edits their message."""
    names = {f"@{person.id}": f"@{person.name}" for person in people}

    def convert(match: re.Match[str]) -> str:
        target = match[1]
        if target.startswith("!"):
            return f"@{target[1:]}"
        return names.get(target, target)

    return html.unescape(re.sub(r"<([^<>|]+)(?:\|[^<>]*)?>", convert, text))


def from_typed(text: str, people: Iterable[Member], personas: Iterable[str] = ()) -> str:
    """What Slack sends for text that a person typed: mentions and links wrapped, the rest escaped.

    The longest name wins, so a persona called "Ada Lovelace" or "Channel Partner" stays plain text.
    """
    ids = {person.name.lower(): person.id for person in people}
    names = "|".join(map(re.escape, sorted([*ids, *personas], key=len, reverse=True)))
    special = re.compile(
        rf"(?P<code>```.*?```|`[^`\n]+`)|(?P<url>{URL.pattern})"
        rf"|(?<![\w@])@(?P<name>{names}|here|channel|everyone)(?!\w)|[&<>]",
        re.IGNORECASE | re.DOTALL,
    )

    def convert(match: re.Match[str]) -> str:
        escaped = html.escape(match[0], quote=False)
        if match["url"]:
            return f"<{escaped}>"
        name = (match["name"] or "").lower()
        if name in ids:
            return f"<@{ids[name]}>"
        return f"<!{name}>" if BROADCAST.fullmatch(match[0]) else escaped

    return special.sub(convert, text)


def personas_in(message: Json) -> list[str]:
    """The persona who posted a message, or those whom it lists. To Slack these names are only labels."""
    if message.get("bot_id") != BOT_ID:
        return []
    if name := message.get("username"):
        return [name]
    match message.get("blocks"):
        case [{"type": "section", "text": {"text": str(heading)}}, *_] if roster := _ROSTER.match(heading):
            return _names(html.unescape(roster[1]))
    return []


def _names(roster: str) -> list[str]:
    while _ASIDE.search(roster):
        roster = _ASIDE.sub("", roster)
    return [name.strip() for name in re.split("[,;]", roster) if name.strip()]
