"""Prepares text for Slack: it is cut to fit, and then made inert."""

import re
from collections.abc import Callable
from functools import partial

from bot.slack.reading import escape
from bot.slack.splitting import has_too_many_blocks, split
from groupchat.markdown.fences import lines_outside_code
from groupchat.markdown.inert import JOINER, MENTION, MENTION_IN_MRKDWN, inert
from groupchat.markdown.text import printable

MAX_PART = 11_000

_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def markdown_parts(text: str) -> list[str]:
    """Cuts Markdown into inert parts that each fit one `markdown` block. Blank text gives none."""
    return _parts(printable(text), partial(inert, for_slack=True), MAX_PART, MAX_PART - 200)


def mrkdwn_parts(text: str, limit: int) -> list[str]:
    """Makes untrusted text inert, and cuts it into sections of at most `limit` characters as sent."""
    return _parts(printable(text), mrkdwn, limit, limit - 100)


def _parts(text: str, make_inert: Callable[[str], str], limit: int, room: int) -> list[str]:
    """Each piece is made inert as Slack will see it, alone, so a cut cannot bring anything to life."""
    parts = []
    for piece in split(text, room):
        part = make_inert(piece)
        fits = width(part) <= limit and not has_too_many_blocks(part)
        parts += [part] if fits else _parts(piece, make_inert, limit, room // 2)
    return parts


def mrkdwn(text: str) -> str:
    """Makes untrusted text inert, for a mrkdwn field or the `text` argument."""
    return MENTION_IN_MRKDWN.sub(rf"\g<0>{JOINER}", escape(printable(text)))


def width(text: str) -> int:
    """Counts characters as Slack may, with an emoji as two."""
    return len(text.encode("utf-16-le")) // 2


def in_slacks_dialect(markdown: str) -> str:
    """Converts the bold and the bullets of our own Markdown to mrkdwn."""
    lines = lines_outside_code(markdown)
    return "".join(re.sub(r"\A- ", "• ", _BOLD.sub(r"*\1*", line)) if prose else line for line, prose in lines)


def preview(markdown: str, limit: int = 1000) -> str:
    """Returns the start of a message for its `text` argument: inert, and at most `limit` characters as sent."""
    return _shortened(mrkdwn(markdown.strip()[: limit + 1]), limit)


def line(text: str, limit: int = 2900) -> str:
    """Puts someone's words on one line of mrkdwn, so that they cannot pass for a field of ours."""
    return preview(" ".join(text.split()), limit)


def label(text: str, limit: int) -> str:
    """Returns one inert line of at most `limit` characters, for a username or a `plain_text` field."""
    line = " ".join(printable(_CONTROLS.sub(" ", text)).split())
    return _shortened(MENTION.sub(rf"\g<0>{JOINER}", line), limit)


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    for end in range(limit - 1, -1, -1):
        start = re.sub(r"&[a-z]{0,3}\Z", "", text[:end]).rstrip()
        # A cut can leave "@here" of "@heresy".
        if not MENTION.search(start):
            return start + "…"
    return ""


def linked(link: str, text: str) -> str:
    return f"<{mrkdwn(link)}|{text}>"
