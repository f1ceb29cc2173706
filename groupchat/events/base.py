"""What every event has."""

from enum import StrEnum
from typing import Annotated, Final

from pydantic import BaseModel, ConfigDict, Field

FORMAT: Final = 7


class Reason(StrEnum):
    """Why a run ended."""

    MAX_TURNS = "max_turns"
    BUDGET = "budget"
    TIME_LIMIT = "time_limit"
    STOP_PHRASE = "stop_phrase"
    CONSENSUS = "consensus"
    CONVERGED = "converged"
    CONDITION = "condition"
    MODERATOR = "moderator"
    CHOOSER = "chooser"
    DEAD_END = "dead_end"
    APPROVED = "approved"
    NOT_APPROVED = "not_approved"
    WRAPPED_UP = "wrapped_up"
    TIMED_OUT = "timed_out"
    STOPPED = "stopped"
    ABANDONED = "abandoned"
    FAILED = "failed"
    UNREAD = "unread"
    UPDATED = "updated"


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


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Person(Value):
    """Someone who takes part."""

    id: str
    name: str


class Logged(Value):
    v: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    at: float = 0
    """When it was logged, in seconds since the epoch. This is the only clock that the flow reads."""


class Input(Logged):
    """It has the `id` of its message and the time that it was `sent`, if a person did it."""

    id: str = ""
    sent: float = 0
    by: Person | None = None


def author(event: Input) -> str:
    return event.by.name if event.by else "Someone"
