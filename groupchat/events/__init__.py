"""The log's vocabulary. A discussion is a sequence of these, and nothing else is stored.

An event says what happened and what was decided about it, so that the fold has nothing left to decide.

Every record carries its format as `v`. A field may be added with a default if an earlier release does no harm by
ignoring it. Any other change needs a new `FORMAT`, and a step in `groupchat.migrations`.
"""

from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from groupchat.events.base import FORMAT, Input, Logged, Mark, Person, Reason, Value, author
from groupchat.events.calls import (
    CallEnded,
    CallStarted,
    Consulted,
    Fingerprint,
    Refused,
    ToolEnded,
    ToolsProposed,
    ToolStarted,
    ToolVetted,
)
from groupchat.events.course import (
    Ballot,
    Cast,
    Check,
    Chosen,
    Closing,
    Ended,
    ErrandDone,
    Framed,
    Language,
    Passed,
    Reopened,
    TalkEnded,
    Turn,
    Verdict,
    Waiting,
    WaitKind,
)
from groupchat.events.inputs import Answered, Commanded, Edited, Extended, Noted, Offer, Opened, Said, Seated, Voted
from groupchat.events.sources import Allotted, Extent, Extracted, Reading, Shown, SourceRead, Sources

__all__ = [
    "FORMAT",
    "Allotted",
    "Answered",
    "Ballot",
    "CallEnded",
    "CallStarted",
    "Cast",
    "Check",
    "Chosen",
    "Closing",
    "Commanded",
    "Consulted",
    "Edited",
    "Ended",
    "ErrandDone",
    "Event",
    "Extended",
    "Extent",
    "Extracted",
    "Fingerprint",
    "Framed",
    "Input",
    "Language",
    "Logged",
    "Mark",
    "Noted",
    "Offer",
    "Opened",
    "Passed",
    "Person",
    "Reading",
    "Reason",
    "Refused",
    "Reopened",
    "Said",
    "Seated",
    "Shown",
    "SourceRead",
    "Sources",
    "TalkEnded",
    "ToolEnded",
    "ToolStarted",
    "ToolVetted",
    "ToolsProposed",
    "Turn",
    "UnreadableRecord",
    "Value",
    "Verdict",
    "Voted",
    "WaitKind",
    "Waiting",
    "author",
    "parse_event",
]

Event = (
    Opened
    | Said
    | Edited
    | Commanded
    | Extended
    | Seated
    | Answered
    | Voted
    | Noted
    | Shown
    | Extracted
    | Reading
    | Allotted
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
    | ErrandDone
    | Chosen
    | Turn
    | Passed
    | Waiting
    | TalkEnded
    | Reopened
    | Closing
    | Ended
)
_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class UnreadableRecord(ValueError):
    """A stored record is from a later release, or is damaged."""


def parse_event(record: str | bytes) -> Event:
    """The event as it was stored. One in an earlier format must pass through `migrations.upgrade` to be folded."""
    try:
        return _EVENTS.validate_json(record)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
        raise UnreadableRecord(
            f"A record cannot be read ({cause[:200]}). If a later release of Roundtable wrote it, upgrade."
        ) from None
