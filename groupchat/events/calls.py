"""Calls to models, functions and tools, and all the ways in which the engine treats one kind of call differently.

A model call is reserved at its worst case when it starts, and settled once. A tool call's `use` is the id of its
proposal and its place there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from groupchat.events.base import Logged
from groupchat.models import Fault, ToolCall
from groupchat.tools import Outcome
from groupchat.values import Holds, ModelsWords, Plain, SeatName, Value

Purpose = Literal[
    "framing",
    "cast",
    "named_options",
    "describe",
    "passages",
    "steering",
    "summary",
    "table",
    "pick",
    "turn",
    "options",
    "ballot",
    "closing",
    "output",
]


@dataclass(frozen=True)
class CallKind:
    sees: Literal["talk", "message", "source_text", "picture"] = "talk"
    """What its prompt holds. A call that sees the talk also sees the sources."""
    optional: bool = False
    """The run goes on without it if the budget refuses it."""
    outlives_redo: bool = False
    """It is no part of a draft, so a reply that has the turn redone leaves it running."""
    is_side_call: bool = False
    """It runs beside the talk, because a person's words asked for it."""
    streams: bool = False
    """People can watch it being written, unless it answers in JSON."""
    repeats_question: bool = False
    """Its answer holds roles or options from the question, and is erased with that."""
    is_long: bool = False
    """Its answer is far longer than a turn, and so is no guide to the next call's."""


CALL_KINDS: Mapping[Purpose, CallKind] = {
    "framing": CallKind(sees="message", optional=True, repeats_question=True),
    "cast": CallKind(sees="message", optional=True, repeats_question=True),
    "named_options": CallKind(repeats_question=True),
    "describe": CallKind(sees="picture", optional=True, outlives_redo=True),
    "passages": CallKind(sees="source_text", optional=True, outlives_redo=True),
    "steering": CallKind(sees="message", optional=True, outlives_redo=True, is_side_call=True),
    "summary": CallKind(optional=True, outlives_redo=True, is_side_call=True),
    "table": CallKind(optional=True, is_long=True),
    "pick": CallKind(repeats_question=True),
    "turn": CallKind(streams=True),
    "options": CallKind(),
    "ballot": CallKind(),
    "closing": CallKind(streams=True),
    "output": CallKind(),
}


class Mark(StrEnum):
    """What people must be told about a model's answer, because it is not simply what the speaker said."""

    LENGTH = "length"
    REPETITION = "repetition"
    DIALOGUE = "dialogue"
    THINKING = "thinking"
    TOOL_CALL = "tool_call"
    ECHO = "echo"
    OTHER_NAMES = "other_names"
    """Nothing was left out, but some lines could be taken for another speaker's."""


class Fingerprint(Value):
    """Tells whether a later prompt has the same rules and sources, or starts with this one less its task."""

    fixed: int
    parts: int
    shared: int


class CallStarted(Logged):
    """A model call is about to be sent, and its worst case is reserved."""

    type: Literal["call_started"] = "call_started"
    call: int
    key: Plain
    purpose: Purpose
    speaker: SeatName
    model: Plain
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
    """A model call is settled: with an answer, with a fault, or with neither if it was dropped."""

    type: Literal["call_ended"] = "call_ended"
    call: int
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    discount: int = 0
    """The tokens that a daily cap leaves out, since it counts cached ones at their share of the price."""
    usd: float | None = 0
    text: ModelsWords | None = None
    marks: tuple[Mark, ...] = ()
    tool_calls: Annotated[tuple[ToolCall, ...], Holds.MODEL] = ()
    carry: ModelsWords = ""
    """What the provider wants sent back with the tools' results."""
    fault: Fault | None = None
    message: Plain = ""
    retry_after: float = 0
    outage: bool = False
    """The fault was not billed, and waiting can cure it."""
    used_up: int = 0
    """The cap on output, if the fault is that reasoning took all of it."""
    source: Plain = ""
    """The source that `text` describes or picks passages of. A host keeps and erases it with that source's text."""
    part: Plain = ""
    from_question: bool = False
    """The answer repeats parts of the run's question."""

    def _holdings(self) -> Mapping[str, Holds]:
        if self.source:
            return {**super()._holdings(), "text": Holds.SOURCE}
        if self.from_question:
            return {**super()._holdings(), "text": Holds.QUESTION}
        return super()._holdings()

    @property
    def cut(self) -> bool:
        """The answer did not reach an end of its own."""
        return Mark.LENGTH in self.marks or Mark.REPETITION in self.marks


class Refused(Logged):
    """The budget did not let these calls through."""

    type: Literal["refused"] = "refused"
    keys: tuple[Plain, ...]
    purpose: Purpose
    message: Plain


class Consulted(Logged):
    """What one of the panel's Python functions returned, or what the program's model found wrong with an output."""

    type: Literal["consulted"] = "consulted"
    key: Plain
    value: bool | SeatName | None = None
    error: ModelsWords | None = None


class ToolsProposed(Logged):
    """An agent wants these tools called."""

    type: Literal["tools_proposed"] = "tools_proposed"
    id: int
    speaker: SeatName
    calls: Annotated[tuple[ToolCall, ...], Holds.MODEL]
    key: Plain = ""
    """The key of the model call that asked for them."""


class ToolVetted(Logged):
    """A proposed call can run, though it may need a person's `approval` first."""

    type: Literal["tool_vetted"] = "tool_vetted"
    use: Plain
    approval: bool


class ToolStarted(Logged):
    """A tool is about to be called."""

    type: Literal["tool_started"] = "tool_started"
    use: Plain


def result_id(use: str) -> str:
    """Names a tool call's result, as an entry, as a source and as the target of an edit."""
    return f"tool:{use}"


class ToolEnded(Logged):
    """A tool call and what came of it."""

    type: Literal["tool_ended"] = "tool_ended"
    use: Plain
    speaker: SeatName
    call: Annotated[ToolCall, Holds.MODEL]
    outcome: Outcome
    text: ModelsWords
    is_cut: bool = False
    """The result was too long, and `text` lacks its middle."""
