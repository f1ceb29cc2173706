"""Prepares text for Slack. It is made inert (it cannot ping anyone or have anything fetched), and cut to fit.

Whatever would be live is broken with a word joiner, which has no width, so the text reads as it was written.
What is shaped like a mention is broken everywhere, code included, because Slack may not agree with our parser
on where code ends. Everything else that could act is broken only in prose, so that code can be copied.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from html.entities import html5
from itertools import pairwise

from markdown_it.rules_inline import StateInline

from bot.slack.reading import escape
from bot.slack.splitting import has_too_many_blocks, markdown_parser, split
from groupchat.markdown.fences import lines_outside_code

JOINER = "\u2060"
MAX_PART = 11_000

_DEEPEST_BRACKETS = 10


class _TooDeep(Exception):
    pass


def _not_too_deep(state: StateInline, silent: bool) -> bool:
    """A parser rule that gives up on deep brackets, since the parser rereads each `[` at every level."""
    if state.level > _DEEPEST_BRACKETS:
        raise _TooDeep
    return False


_BLOCKS = markdown_parser().disable("inline")
_INLINE = markdown_parser().disable("emphasis")
_INLINE.inline.ruler.before("link", "not_too_deep", _not_too_deep)

# Marks that vanish when Markdown is rendered, so that the characters on either side meet.
_GLUE = r"[*_~`\\\[]*+"


def _any_form(char: str) -> str:
    """A pattern for `char` itself or any entity that stands for it."""
    codes = sorted({ord(char.lower()), ord(char.upper())})
    numbers = [form for code in codes for form in (f"#0*{code};", f"#x0*{code:x};")]
    names = [name for name, value in html5.items() if value == char and name.endswith(";")]
    return f"(?:{re.escape(char)}|&(?:{'|'.join(numbers + names)}))"


def _spelled(*words: str) -> str:
    return "(?:" + "|".join(_GLUE.join(map(_any_form, word)) for word in words) + ")"


_LT, _AT, _BANG, _HASH = map(_any_form, "<@!#")
_EVERYONE = _spelled("here", "channel", "everyone") + "(?![a-z0-9])"
_TARGET = (
    rf"(?:{_BANG}(?:here|channel|everyone|group|subteam)\b"
    rf"|(?:{_AT}[\w.-]++|{_HASH}(?-i:[CGD][A-Z0-9]*+))(?=[>|)]|&gt;))"
)
_NOT_WEB = r"(?![ \t]*+<?(?:https?://|mailto:))"

# Each of these patterns ends where its joiner goes.
_BARE = rf"(?!(?<=[a-z0-9])@[a-z]++\.[a-z]){_AT}(?={_GLUE}{_EVERYONE})"  # but not ops@here.com
_LINKED = rf"\](?=\(\s*+{_TARGET}|:[ \t]*+!(?:here|channel|everyone|subteam)\b)"
_MENTION = re.compile(rf"{_LT}(?={_TARGET})|{_BARE}|{_LINKED}", re.IGNORECASE)
_MRKDWN_MENTION = re.compile(rf"{_BARE}|{_LINKED}", re.IGNORECASE)
_ACTIVE = rf"{_LT}(?={_GLUE}(?:{_BANG}|{_AT}|{_HASH})|img\b)|!(?=\[)|\](?=[(:]{_NOT_WEB})"
_ACTIVE_IN_WHOLE = re.compile(_ACTIVE, re.IGNORECASE)
# A link's definition is hidden, and no use in another message. Broken, it shows its address.
_ACTIVE_IN_PART = re.compile(rf"{_ACTIVE}|\](?=:)", re.IGNORECASE)
_MAY_BE_LIVE = re.compile(r"[<@&!\]]")
"""Every match of the patterns here starts with one of these, which are far quicker to look for."""

_IMAGE = re.compile(r"(?<![!\\])!\[(?=[^\[\]]*+\]\(https?://)", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_UNSENDABLE = re.compile(r"[\x00\ud800-\udfff]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def markdown_parts(text: str) -> list[str]:
    """Makes Markdown inert, and cuts it into parts that each fit one `markdown` block. Blank text gives none."""
    text = _sendable(text).replace("\r\n", "\n").replace("\r", "\n")
    return _parts(text, MAX_PART - 200, whole=True)


def _parts(text: str, limit: int, *, whole: bool) -> list[str]:
    pieces = split(text, limit)
    parts = []
    for piece in pieces:
        # Each piece is made inert as Slack will see it, alone, so a cut cannot bring anything to life.
        part = _inert(piece, _ACTIVE_IN_WHOLE if whole and len(pieces) == 1 else _ACTIVE_IN_PART)
        if width(part) <= MAX_PART and not has_too_many_blocks(part):
            parts.append(part)
        else:
            parts += _parts(piece, limit // 2, whole=False)
    return parts


def _inert(text: str, active: re.Pattern[str]) -> str:
    if images := _in_prose(text, _IMAGE):
        text = _IMAGE.sub(lambda match: _as_link(match) if match.end() in images else match[0], text)
    text = _break(text, _MENTION)
    # Breaking a link can change which backticks pair up, so look again until nothing is left.
    for _ in range(3):
        ends = _in_prose(text, active)
        if not ends:
            return text
        text = _inserted(text, ends, lambda end: JOINER)
    return _break(text, active)


def _as_link(image: re.Match[str]) -> str:
    return "[image" if image.string[image.end()] == "]" else "["


def _ends(text: str, pattern: re.Pattern[str]) -> set[int]:
    matches = (pattern.match(text, sign.start()) for sign in _MAY_BE_LIVE.finditer(text))
    return {match.end() for match in matches if match}


def _inserted(text: str, positions: Iterable[int], insertion: Callable[[int], str]) -> str:
    cuts = [0, *sorted(positions)]
    return "".join(text[start:end] + insertion(end) for start, end in pairwise(cuts)) + text[cuts[-1] :]


def _break(text: str, pattern: re.Pattern[str]) -> str:
    return _inserted(text, _ends(text, pattern), lambda end: JOINER)


def _in_prose(text: str, pattern: re.Pattern[str]) -> set[int]:
    """Where the matches of `pattern` end, for those outside code.

    The parser gives no positions within a line, so it gets a copy with each position written in its place.
    """
    ends = _ends(text, pattern)
    if not ends or not re.search(r"`|~~~|    |\t", text):
        return ends
    probe = _inserted(text.replace("\ue000", "\ue001"), ends, lambda end: f"\ue000{end}\ue001")
    for code in _code_in(probe):
        ends -= set(map(int, re.findall("\ue000([0-9]+)", code)))
    return ends


def _code_in(probe: str) -> Iterator[str]:
    """Yields each block of code, and the inline code of the paragraphs that have a position written in them."""
    definitions: dict[str, object] = {}
    for block in _BLOCKS.parse(probe, definitions):
        if block.type in ("fence", "code_block"):
            yield block.content
        elif block.type == "inline" and "`" in block.content and "\ue000" in block.content:
            with suppress(_TooDeep):  # Then all of it counts as prose, which is safe.
                tokens = _INLINE.inline.parse(block.content, _INLINE, definitions, [])
                yield from (token.content for token in tokens if token.type == "code_inline")


def _sendable(text: str) -> str:
    return _UNSENDABLE.sub("\ufffd", text)


def mrkdwn(text: str) -> str:
    """Makes untrusted text inert, for a mrkdwn field or the `text` argument."""
    return _break(escape(_sendable(text)), _MRKDWN_MENTION)


def mrkdwn_parts(text: str, limit: int) -> list[str]:
    """Makes untrusted text inert, and cuts it into sections of at most `limit` characters as sent."""
    return _escaped_parts(text.replace("\r\n", "\n").replace("\r", "\n"), limit, limit - 100)


def _escaped_parts(text: str, limit: int, room: int) -> list[str]:
    parts = []
    for piece in split(text, room):
        part = mrkdwn(piece)
        parts += [part] if width(part) <= limit else _escaped_parts(piece, limit, room // 2)
    return parts


def width(text: str) -> int:
    """Counts characters as Slack may, with an emoji as two."""
    return len(text.encode("utf-16-le")) // 2


def in_slacks_dialect(markdown: str) -> str:
    """Converts the bold and the bullets of our own Markdown to mrkdwn."""
    lines = lines_outside_code(markdown)
    return "".join(re.sub(r"\A- ", "• ", _BOLD.sub(r"*\1*", line)) if prose else line for line, prose in lines)


def preview(markdown: str, limit: int = 1000) -> str:
    """Returns the start of a message for its `text` argument: inert, and at most `limit` characters as sent."""
    return _shortened(mrkdwn(markdown.strip()[: limit + 1]), limit, _MRKDWN_MENTION)


def line(text: str, limit: int = 2900) -> str:
    """Puts someone's words on one line of mrkdwn, so that they cannot pass for a field of ours."""
    return preview(" ".join(text.split()), limit)


def label(text: str, limit: int) -> str:
    """Returns one inert line of at most `limit` characters, for a username or a `plain_text` field."""
    line = " ".join(_CONTROLS.sub(" ", _sendable(text)).split())
    return _shortened(_break(line, _MENTION), limit, _MENTION)


def _shortened(text: str, limit: int, mention: re.Pattern[str]) -> str:
    if len(text) <= limit:
        return text
    for end in range(limit - 1, -1, -1):
        start = re.sub(r"&[a-z]{0,3}\Z", "", text[:end]).rstrip()
        # A cut can leave "@here" of "@heresy".
        if not mention.search(start):
            return start + "…"
    return ""


def linked(link: str, text: str) -> str:
    return f"<{mrkdwn(link)}|{text}>"
