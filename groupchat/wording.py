"""The words that the engine itself says to people, in Markdown. They include a tool's call and its result."""

import json
import re

from groupchat.events import Person, Reading, Reason, ToolEnded
from groupchat.markdown.fences import fenced
from groupchat.models import ToolCall
from groupchat.panel import MAX_TOPIC
from groupchat.tools import Outcome
from groupchat.tools.results import cut_middle

NOTHING_RUNNING = "No discussion is running here."
ALREADY_RUNNING = "A panel is already at work in this thread. Reply there to join in."
CONTINUE, GO_ON_WITHOUT_IT, TRY_AGAIN = "Continue", "Go on without it", "Try again"

ENDINGS = {
    Reason.MAX_TURNS: "all turns taken",
    Reason.BUDGET: "the budget ran out",
    Reason.TIME_LIMIT: "time was up",
    Reason.STOP_PHRASE: "an agent called it done",
    Reason.CONSENSUS: "everyone agreed",
    Reason.CONVERGED: "nobody had anything new to add",
    Reason.CONDITION: "the panel's stop condition was met",
    Reason.MODERATOR: "the moderator closed it",
    Reason.CHOOSER: "the selection function closed it",
    Reason.DEAD_END: "the graph leads nowhere from here",
    Reason.APPROVED: "approved",
    Reason.NOT_APPROVED: "not approved",
    Reason.WRAPPED_UP: "wrapped up on request",
    Reason.TIMED_OUT: "nobody answered in time",
    Reason.STOPPED: "stopped",
    Reason.ABANDONED: "its question was deleted, or the bot was shut out",
    Reason.FAILED: "it failed",
    Reason.UNREAD: "its material could not be read",
    Reason.UPDATED: "the vote was taken again",
    Reason.MISPLACED: "its message was meant for another thread",
    Reason.NOT_POLLED: "its poll could not be opened",
}
_OUTCOMES = {
    Outcome.OK: "succeeded",
    Outcome.FAILED: "failed",
    Outcome.UNSUPPORTED: "not supported in the sandbox",
    Outcome.DENIED: "not approved",
    Outcome.UNKNOWN: "outcome unknown",
}


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return counted(round(seconds / 3600), "hour")
    if seconds >= 120 or seconds == 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds), "second")


def topic_too_long(length: int) -> str:
    return (
        f"That topic has {length:,} characters, and the limit is {MAX_TOPIC:,}. "
        "Ask me a short question in this thread, and the panel will read the rest as background."
    )


def only_for(person: Person, act: str) -> str:
    return f"Only {person.name}, who started this discussion, or an admin can {act}."


def reading_progress(reading: Reading) -> str:
    part = f", part {reading.part} of {reading.parts}" if reading.parts > 1 else ""
    return f"Reading {reading.name}{part}…"


def _arguments(call: ToolCall) -> str:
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
    return f"**{speaker} wants to call {tool_name(call)}** with:\n{_arguments(call)}"


def tool_call(ended: ToolEnded, said: str = "") -> str:
    """`said` is what the agent wrote along with the call."""
    heading = f"🔧 {ended.speaker} called {tool_name(ended.call)}: {_OUTCOMES[ended.outcome]}"
    result = "" if ended.outcome is Outcome.DENIED else _abridged(fenced(ended.text))
    along = f"{ended.speaker} wrote with it:\n{fenced(said)}" if said else ""
    return "\n".join(filter(None, (heading, _abridged(_arguments(ended.call)), result, along)))


def executed(ended: ToolEnded) -> str:
    """An executor's turn."""
    return f"**Run: {_OUTCOMES[ended.outcome]}**\n{_abridged(fenced(ended.text), 3000)}"
