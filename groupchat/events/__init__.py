"""The log's vocabulary. A discussion is a sequence of these events, and nothing else is stored.

An event says what happened and what was decided about it, so that the fold has nothing left to decide.

Every record carries its format as `v`. A field may be added with a default if an earlier release does no harm by
ignoring it. Any other change needs a new `FORMAT`, and a step in `groupchat.migrations`.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, ValidationError

from groupchat.cards import Ballot, Check, Verdict
from groupchat.events.base import FORMAT, Input, Logged, Person, as_record, author, holdings, message_of, stamped
from groupchat.events.calls import (
    CALL_KINDS,
    CallEnded,
    CallStarted,
    Consulted,
    Fingerprint,
    Mark,
    Purpose,
    Refused,
    ToolEnded,
    ToolsProposed,
    ToolStarted,
    ToolVetted,
    result_id,
)
from groupchat.events.course import (
    Cast,
    Chosen,
    Closing,
    Ended,
    Framed,
    Language,
    Passed,
    Reason,
    Reopened,
    SideCallDone,
    Tabulated,
    TalkEnded,
    Turn,
    Waiting,
)
from groupchat.events.inputs import (
    Answered,
    Button,
    Commanded,
    Edited,
    Extended,
    Noted,
    Opened,
    Requested,
    Said,
    Seated,
    Shared,
    Voted,
)
from groupchat.events.polls import Confidence, PollAnswered, PollClosed, PollOpened, Reminded
from groupchat.events.setup import Awaited, Offer, OtherRun, PollRequest, ReadItAll, Seat, Setup, WaitKind
from groupchat.events.sources import Allotted, Extent, Extracted, Reading, Selected, Shown, SourceRead, Sources
from groupchat.values import Value

Event = (
    Opened
    | Said
    | Edited
    | Commanded
    | Requested
    | Extended
    | Seated
    | Answered
    | Voted
    | Shared
    | Noted
    | PollOpened
    | PollAnswered
    | Reminded
    | PollClosed
    | Shown
    | Extracted
    | Reading
    | Allotted
    | Selected
    | Sources
    | CallStarted
    | CallEnded
    | Refused
    | Consulted
    | ToolsProposed
    | ToolVetted
    | ToolStarted
    | ToolEnded
    | Framed
    | Cast
    | Language
    | SideCallDone
    | Tabulated
    | Chosen
    | Turn
    | Passed
    | Waiting
    | TalkEnded
    | Reopened
    | Closing
    | Ended
)


class UnreadableRecord(ValueError):
    """A stored record is from a later release, or is damaged."""

    @classmethod
    def because(cls, cause: str) -> Self:
        return cls(f"A record cannot be read ({cause[:200]}). If a later release of Roundtable wrote it, upgrade.")


_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse_event(record: str | bytes | Mapping[str, Any]) -> Event:
    """Reads one record of the current format. `migrations.upgrade` reads a log of any format."""
    try:
        return _EVENTS.validate_python(record) if isinstance(record, Mapping) else _EVENTS.validate_json(record)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
        raise UnreadableRecord.because(cause) from None
