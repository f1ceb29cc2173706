"""The kinds of model call, and all the ways in which the engine treats one kind differently from another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Purpose = Literal[
    "framing",
    "cast",
    "named_options",
    "describe",
    "notes",
    "steering",
    "summary",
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


CALL_KINDS: Mapping[Purpose, CallKind] = {
    "framing": CallKind(sees="message", optional=True, repeats_question=True),
    "cast": CallKind(sees="message", optional=True, repeats_question=True),
    "named_options": CallKind(repeats_question=True),
    "describe": CallKind(sees="picture", optional=True, outlives_redo=True),
    "notes": CallKind(sees="source_text", optional=True, outlives_redo=True),
    "steering": CallKind(sees="message", optional=True, outlives_redo=True, is_side_call=True),
    "summary": CallKind(optional=True, outlives_redo=True, is_side_call=True),
    "pick": CallKind(repeats_question=True),
    "turn": CallKind(streams=True),
    "options": CallKind(),
    "ballot": CallKind(),
    "closing": CallKind(streams=True),
    "output": CallKind(),
}
