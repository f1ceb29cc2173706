"""Who a message would notify. Where Slack's behaviour is not known for sure, a mention counts as live."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from bot.playground.fake_slack.markup import BROADCAST, markdown_parser
from bot.playground.fake_slack.workspace import Json

_TARGET = r"!(?:channel|here|everyone|group|subteam\^\w+)|@[UW]\w+"
_WRAPPED = re.compile(rf"<({_TARGET})(?:\|[^>]*)?>", re.IGNORECASE)
_LINKED = re.compile(rf"({_TARGET})(?:\||$)", re.IGNORECASE)
_PARSER = markdown_parser()


@dataclass(frozen=True)
class Ping:
    channel: str
    ts: str
    target: str  # "!channel", "!here", "!subteam^S1" or "@U1"


def live_mentions(message: Json) -> list[str]:
    found = [*_in_mrkdwn(message.get("text", "")), *_in_blocks(message.get("blocks"))]
    for attachment in message.get("attachments", ()):
        found += _in_mrkdwn(f"{attachment.get('pretext', '')}\n{attachment.get('text', '')}")
        found += _in_blocks(attachment.get("blocks"))
    return list(dict.fromkeys(found))


def _in_mrkdwn(text: str, verbatim: bool = False) -> Iterator[str]:
    yield from _WRAPPED.findall(text)
    if not verbatim:
        yield from (f"!{name.lower()}" for name in BROADCAST.findall(text))


def _in_blocks(node: Any) -> Iterator[str]:
    match node:
        case {"type": "mrkdwn", "text": str(text)}:
            yield from _in_mrkdwn(text, bool(node.get("verbatim")))
        case {"type": "markdown", "text": str(text)}:
            # Parsing is most of a post's cost, and a mention needs a bracket, an entity or a link.
            if any(sign in text for sign in "<&["):
                yield from _in_markdown(_PARSER.parse(text))
        case {"type": "broadcast", "range": reach}:
            yield f"!{reach}"
        case {"type": "user", "user_id": user}:
            yield f"@{user}"
        case {"type": "usergroup", "usergroup_id": group}:
            yield f"!subteam^{group}"
        case dict():
            yield from _in_blocks(list(node.values()))
        case list():
            for child in node:
                yield from _in_blocks(child)


def _in_markdown(tokens: Iterable[Token]) -> Iterator[str]:
    """Code is inert. Entities and backslashes are not: the parser has undone them by now."""
    for token in tokens:
        if token.type == "text":
            yield from _WRAPPED.findall(token.content)
        elif linked := _LINKED.match(unquote(str(token.attrs.get("href") or token.attrs.get("src") or ""))):
            yield linked[1]
        yield from _in_markdown(token.children or ())
