"""The names that the app speaks under. To Slack they are only labels, and nobody can be mentioned by one."""

import html
import re

from bot.playground.fake_slack.workspace import BOT_ID, Json

# A status message opens with "*Title* · Ann, Bob" or "*Title* · Ann (who she is); Bob (who he is)".
_ROSTER = re.compile(r"\*.+?\* · (.+)")
_ASIDE = re.compile(r"\([^()]*(?:\)|$)")


def personas_in(message: Json) -> list[str]:
    """The persona who posted a message, or those whom it lists."""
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
