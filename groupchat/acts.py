"""What a host gives the interpreter, and what it can get back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeVar

from groupchat import events as e
from groupchat.catalog import PanelSet
from groupchat.panel import Panel
from groupchat.state import Run, State, fold

Input = TypeVar("Input", bound=e.Input)

# What a person can do.


@dataclass(frozen=True)
class Typed:
    """A line of chat."""

    text: str
    addressed: bool = False
    """It was said to the bot, and not just in its thread."""
    private: bool = False
    """It is addressed only by where it was said, as in a direct message."""
    aside: bool = False
    """The host can tell that it was not meant for the panel."""
    has_files: bool = False
    unseen_waits: frozenset[int] = frozenset()
    """Waits that were shown only after it was written, so that it is no answer to them."""
    beside: e.OtherRun | None = None
    """It starts a new thread, but may be meant for this run."""

    @property
    def names_the_bot(self) -> bool:
        return self.addressed and not self.private


@dataclass(frozen=True)
class Asked:
    """A topic for a new run, which is never read as a command."""

    topic: str
    panel: Panel | None = None
    """If there is none, the topic may begin with a panel's name."""
    about: str = ""
    """The id of the message that it is a question about."""
    open_to_framing: bool = False
    """Its `panel` is only the default."""
    source: str = ""
    """The id of the message that has the topic, if the log has that message already."""
    beside: e.OtherRun | None = None
    is_polled: bool = False
    """The host opens a poll with it. So it is a new question, and gets more than a short answer."""


@dataclass(frozen=True)
class Pressed:
    """A command's button."""

    command: str
    run: int | None = None
    """The run that the button belongs to. None is whichever is live."""


@dataclass(frozen=True)
class Chose:
    """A person picked one of a wait's choices."""

    wait: int
    choice: str


@dataclass(frozen=True)
class Rewrote:
    """An edit of an earlier message. Empty text deletes it."""

    message: str
    text: str
    removed: tuple[str, ...] = ()
    """The ids of what came with the message and is now gone, such as its files."""


Act = Typed | Asked | Pressed | Chose | Rewrote


@dataclass(frozen=True)
class Actor:
    """Who acted, and what the host offers them."""

    by: e.Person
    panels: PanelSet
    seed: int
    """The seed of the run that the act may open."""
    id: str = ""
    sent: float = 0
    admin: bool = False
    objection: Callable[[Panel, str], str | None] = lambda panel, origin: None
    """The operator's reason, if any, why a panel that comes from the one of this name may not run."""
    listens: bool = False
    """Whether small calls may read short replies for requests, and follow-ups for who should answer."""
    opens_on_request: bool = False
    """Whether the host acts on a `Requested` event. If not, no call reads a reply to a run that has failed."""
    counts_votes: bool = False
    """Whether the host shows people's own votes. If not, "I vote Lisbon" is only talk."""


@dataclass(frozen=True, kw_only=True)
class InputContext(Actor):
    """An actor, and where the discussion stands when they act."""

    state: State

    @property
    def run(self) -> Run:
        assert self.state.live, "a run is live"
        return self.state.live

    def signed(self, event: Input) -> Input:
        """`event` as this person's, with the id and the time of their act."""
        return event.model_copy(update={"id": self.id, "sent": self.sent, "by": self.by})

    def after(self, events: Sequence[e.Event]) -> "InputContext":
        return replace(self, state=fold(events, self.state))

    def tell(self, text: str) -> e.Noted:
        """Makes a note that only this person sees."""
        return e.Noted(note=text, only_for=self.by)

    def may_act_for(self, owner: e.Person | None) -> bool:
        return owner is None or self.admin or self.by.id == owner.id


# What an act can mean.


@dataclass(frozen=True)
class Opening:
    """A run is to begin. The host may first log what else the panel should read."""

    opened: e.Opened
    said: e.Said | None = None
    """The person's words, if they are not the topic. It is logged just before."""


@dataclass(frozen=True)
class Notice:
    """Nothing happens, and this says why."""

    text: str
    public: bool = False
    """Whether it is for everyone in the thread, or only for whoever acted."""


@dataclass(frozen=True)
class HostCommand:
    """A command that only the host can carry out."""

    name: str
    run: int | None = None
    """The run whose button was pressed, if one was."""
    words: str = ""
    """What followed it, if it takes any."""
    in_other_words: bool = False


class Remark(Enum):
    """Something said between runs that asks for none."""

    THANKS = auto()
    NOT_ADDRESSED = auto()


Meaning = list[e.Event] | Opening | Notice | HostCommand | Remark
"""A list is the events to log. An empty one means that the act is stale, or not meant for us."""
