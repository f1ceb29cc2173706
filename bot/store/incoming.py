"""One thing that a person did, as it waits in a thread's inbox."""

import math
from datetime import date
from typing import Literal, NamedTuple, Self

from pydantic import Field

from bot.store.database import Thread
from bot.store.records import Record
from groupchat import Person
from groupchat import events as e
from groupchat.events import UnreadableRecord


class Attachment(e.Value):
    id: str
    name: str
    mimetype: str
    size: int
    url: str
    transcript: str = ""
    """What is said in a clip, if Slack gave all of it."""


class Quote(e.Value):
    """A forwarded message, or the preview of a link."""

    name: str
    text: str
    """The text in Slack's markup."""
    address: str = ""
    """The link to the original."""


class EditId(NamedTuple):
    """The id of an edit, which says what it changes and when it was made. A deletion is the last there can be."""

    message: str
    made: float = math.inf

    def __str__(self) -> str:
        return f"edit:{self.message}@{self.made:.6f}"

    @classmethod
    def parse(cls, id_: str) -> Self | None:
        if not id_.startswith("edit:"):
            return None
        message, _, made = id_.removeprefix("edit:").rpartition("@")
        return cls(message, float(made))

    @property
    def deletes(self) -> bool:
        return self.made == math.inf


class Advice(e.Value):
    """The question, and the panel's verdict and the team's vote on it if there were any."""

    question: str = ""
    question_id: str = ""
    """The message that the question was copied from. The last release did not keep it."""
    options: tuple[str, ...] = ()
    recommendation: str | None = None
    assumptions: tuple[str, ...] = ()
    would_change: str = ""
    reasons: tuple[str, ...] = ()
    """Why the panel recommended what it did."""
    against: dict[str, str] = Field(default_factory=dict)
    """What spoke against each option, where the verdict said."""
    team_votes: tuple[int, ...] = ()
    """How many people voted for each option."""
    poll: dict[str, int] = Field(default_factory=dict)
    """How many chose each answer, if a poll took the place of that vote."""

    @property
    def tally(self) -> dict[str, int]:
        return self.poll or dict(zip(self.options, self.team_votes, strict=False))

    def has_same_question(self, other: "Advice") -> bool:
        """Whether both are on one question: the same message, or the same words and options in another."""
        if self.question_id and self.question_id == other.question_id:
            return True
        has_same_options = bool(self.options) and set(self.options) == set(other.options)
        is_origin_unknown = not (self.question_id and other.question_id)
        return self.question == other.question != "" and (has_same_options or is_origin_unknown)


class Pointer(e.Value):
    """Names another decision in the same channel. It has none of its words, which may be deleted."""

    thread: Thread
    id: str
    at: float
    """When it was first recorded."""


class Outcome(e.Value):
    """How a decision turned out, as one person said."""

    id: str
    """The id of the message or the form that said so."""
    at: float
    by: Person
    result: Literal["held", "mixed", "reversed"]
    note: str = ""
    came_true: dict[str, bool] = Field(default_factory=dict)
    """The assumptions that they could judge."""
    review: date | None = None
    """The day of the review that it answers, if one had been posted."""


class Version(e.Value):
    """A decision as one person recorded or amended it."""

    id: str
    """The id of the message or form that made this version."""
    at: float
    by: Person
    choice: str
    reason: str = ""
    owner: Person | None = None
    review: date | None = None
    review_at: float = 0
    advice: Advice = Advice()
    replaces: Pointer | None = None

    @property
    def message(self) -> str:
        """The id of the message that it was typed in. Empty if it came from the form."""
        return self.id.rpartition("@")[0]


class Incoming(Record):
    kind: Literal["message", "edit", "click", "stop", "removed"]
    id: str
    """The same for every delivery of the same act. For a message, its `ts`."""
    sent: float
    """Slack's time for it."""
    user: str = ""
    text: str = ""
    """The text in Slack's markup, less the mention of the bot. For a click, the button's value."""
    mentioned: bool = False
    mention_is_new: bool = False
    """It was an edit that addressed this message to the bot."""
    files: tuple[Attachment, ...] = ()
    quotes: tuple[Quote, ...] = ()
    about: str = ""
    """The message that an edit changes, that a shortcut was used on, or that has a decision's button."""
    before: str = ""
    """What an edited or deleted message had said, if its thread has decisions."""
    is_gone: bool = False
    """The edit withdraws a copy whose origin is not to be read again."""
    workflow: str = ""
    """The workflow's name, if one wrote this and not a person."""
    decision: Version | None = None
    """What was filled in on the form that records a decision."""
    based_on: str | None = None
    """The id of the version that the form showed, or empty if there was no decision yet."""
    outcome: Outcome | None = None
    """What was filled in on the form under a review."""
    successor: Pointer | None = None
    """The decision that has replaced one of this thread's, or no longer does."""
    answer: e.PollAnswered | None = None
    """What was filled in on a poll's form."""

    @property
    def shown(self) -> list[str]:
        """The names of what came with the message."""
        return [each.name for each in self.files] + [each.name for each in self.quotes]

    @classmethod
    def deletion(cls, message: str, sent: float, before: str = "") -> Self:
        return cls(kind="edit", id=str(EditId(message)), sent=sent, about=message, before=before)

    @classmethod
    def withdrawal(cls, copy: str, sent: float, *, is_gone: bool) -> Self:
        """Makes the item that tells a discussion that the origin of one of its copies has changed."""
        return cls(kind="edit", id=str(EditId(copy, sent)), sent=sent, about=copy, is_gone=is_gone)

    @classmethod
    def parse(cls, item: str) -> Self:
        if (incoming := cls.read(item)) is None:
            raise UnreadableRecord("An item in the inbox cannot be read.")
        return incoming
