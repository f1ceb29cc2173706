"""Calls to models, functions and tools.

A model call is reserved at its worst case when it starts, and settled once. A tool call's `use` is the id of its
proposal and its place there.
"""

from typing import Literal

from groupchat.events.base import Logged, Mark, Value
from groupchat.models import Fault, ToolCall
from groupchat.tools import Outcome


class Fingerprint(Value):
    """Tells whether a later prompt has the same rules and sources, or starts with this one less its task."""

    fixed: int
    parts: int
    shared: int


class CallStarted(Logged):
    type: Literal["call_started"] = "call_started"
    call: int
    key: str
    purpose: str
    speaker: str
    model: str
    estimate: int
    """Our own count of the prompt's tokens."""
    tokens: int
    usd: float | None
    left_out: int = 0
    """How many of people's messages its prompt had no room for, or had only in part."""
    margin: int = 0
    """How many tokens more than were reserved for it the provider could count in the prompt."""
    fingerprint: Fingerprint | None = None


class CallEnded(Logged):
    """With an answer, with a fault, or with neither if it was dropped."""

    type: Literal["call_ended"] = "call_ended"
    call: int
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    usd: float | None = 0
    text: str | None = None
    marks: tuple[Mark, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    carry: str = ""
    """What the provider wants sent back with the tools' results."""
    fault: Fault | None = None
    message: str = ""
    retry_after: float = 0
    outage: bool = False
    """The fault was not billed, and waiting can cure it."""
    used_up: int = 0
    """The cap on output, if the fault is that reasoning took all of it."""
    source: str = ""
    """The source that `text` describes or takes notes on. A host keeps and erases it with that source's text."""
    part: str = ""
    spared: int = 0
    """By how many tokens, at least, that part was counted below a token a byte."""

    @property
    def cut(self) -> bool:
        """The answer did not reach an end of its own."""
        return Mark.LENGTH in self.marks or Mark.REPETITION in self.marks


class Refused(Logged):
    """The budget did not let these calls through."""

    type: Literal["refused"] = "refused"
    keys: tuple[str, ...]
    message: str


class Consulted(Logged):
    """What one of the panel's Python functions returned, or what the program's model found wrong with an output."""

    type: Literal["consulted"] = "consulted"
    key: str
    value: bool | str | None = None
    error: str | None = None


class ToolsProposed(Logged):
    type: Literal["tools_proposed"] = "tools_proposed"
    id: int
    speaker: str
    calls: tuple[ToolCall, ...]
    key: str = ""
    """Of the model call that asked for them."""


class ToolVetted(Logged):
    type: Literal["tool_vetted"] = "tool_vetted"
    use: str
    approval: bool


class ToolStarted(Logged):
    type: Literal["tool_started"] = "tool_started"
    use: str


class ToolEnded(Logged):
    """A tool call and what came of it."""

    type: Literal["tool_ended"] = "tool_ended"
    use: str
    speaker: str
    call: ToolCall
    outcome: Outcome
    text: str
