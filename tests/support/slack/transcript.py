"""The workspace as plain text, for the message of a wait that timed out."""

import textwrap
from collections.abc import Iterator
from typing import Any

from bot.playground.fake_slack.workspace import Json, Workspace, in_channel
from tests.support.slack.webapi import Call

_THREADS = 10
_FAILURES = 10


def describe(workspace: Workspace, calls: list[Call]) -> str:
    channels = workspace.channels.values()
    roots = [(ts, channel) for channel in channels for ts, root in channel.messages.items() if in_channel(root)]
    lines = [f"({len(roots) - _THREADS} earlier threads are left out)"] if len(roots) > _THREADS else []
    for ts, channel in sorted(roots, key=lambda root: root[0])[-_THREADS:]:
        lines.append(f"#{channel.name} {ts}")
        lines += (f"  {_line(workspace, message)}" for message in channel.thread(ts))
    lines += (f"ephemeral: {_line(workspace, message)}" for message in list(workspace.ephemerals)[-_THREADS:])
    failures = [call for call in calls if call.error][-_FAILURES:]
    lines += (f"failed: {call.method}: {call.error}" for call in failures)
    return "\n".join(lines) or "Nothing has been said."


def _line(workspace: Workspace, message: Json) -> str:
    text = " | ".join(_texts(message.get("blocks"))) or message.get("text", "")
    reactions = "".join(f" :{reaction['name']}:" for reaction in message.get("reactions", ()))
    return f"{workspace.author_of(message)}: {textwrap.shorten(text, 300)}{reactions}"


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("text"), str):
        yield node["text"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)
