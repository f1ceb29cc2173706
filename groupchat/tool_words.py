"""How a tool's call and its result are shown to people."""

import json
import re

from groupchat.events import ToolEnded
from groupchat.markdown.fences import fenced
from groupchat.models import ToolCall
from groupchat.tools import Outcome
from groupchat.tools.results import cut_middle

_OUTCOMES = {
    Outcome.OK: "succeeded",
    Outcome.FAILED: "failed",
    Outcome.UNSUPPORTED: "not supported in the sandbox",
    Outcome.DENIED: "not approved",
    Outcome.UNKNOWN: "outcome unknown",
}


def arguments(call: ToolCall) -> str:
    """Exactly what a call was given, with any character that could hide or reorder text spelled out."""
    try:
        given = json.loads(call.arguments or "{}")
        text, language = json.dumps(given, indent=2, ensure_ascii=False), "json"
    except (ValueError, RecursionError):
        given, text, language = None, call.arguments, ""
    if isinstance(given, dict) and list(given) == ["code"] and isinstance(given["code"], str):
        text, language = given["code"].rstrip(), "python" if call.name == "python" else ""
    return fenced("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text), language)


def tool_name(call: ToolCall) -> str:
    return "`" + re.sub(r"[^\w.-]", "?", call.name[:64]) + "`"


def _abridged(block: str, limit: int = 700) -> str:
    """A code block with its middle cut out, and both of its fences kept."""
    opening, _, rest = block.partition("\n")
    body, _, closing = rest.rpartition("\n")
    return f"{opening}\n{cut_middle(body, limit)}\n{closing}"


def approval_wanted(speaker: str, call: ToolCall) -> str:
    return f"**{speaker} wants to call {tool_name(call)}** with:\n{arguments(call)}"


def tool_call(ended: ToolEnded, said: str = "") -> str:
    """`said` is what the agent wrote along with the call."""
    heading = f"🔧 {ended.speaker} called {tool_name(ended.call)}: {_OUTCOMES[ended.outcome]}"
    result = "" if ended.outcome is Outcome.DENIED else _abridged(fenced(ended.text))
    along = f"{ended.speaker} wrote with it:\n{fenced(said)}" if said else ""
    return "\n".join(filter(None, (heading, _abridged(arguments(ended.call)), result, along)))


def ran(ended: ToolEnded) -> str:
    """An executor's turn."""
    return f"**Run: {_OUTCOMES[ended.outcome]}**\n{_abridged(fenced(ended.text), 3000)}"
