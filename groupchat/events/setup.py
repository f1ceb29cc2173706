"""A run's set-up: its panel, and all else that is derived from the request before the talk begins."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated, Literal

from groupchat.cost import Spent
from groupchat.panel import Panel
from groupchat.panel.copies import LoggedPanel
from groupchat.values import FromQuestion, Holds, Plain, SeatName, Value

Kind = Literal["discussion", "short_answer", "follow_up", "update"]
Frames = Literal["", "question", "panel", "chosen", "follow_up"]
"""Whether it needs a panel, and which; only which panel; neither, since one was chosen; or who answers a follow-up."""
WaitKind = Literal["pause", "pick", "feedback", "ending", "seat", "approval", "question"]
Awaited = Literal[WaitKind, "failure"]
"""What a run needs of people: the end of a wait, or after a failure the word to try again."""
MOST_ADVOCATES = 5


class Offer(Value):
    """A panel that framing may pick."""

    name: Plain
    about: Plain


class OtherRun(Value):
    """A run in another thread, for which a new message may be meant."""

    link: Plain
    awaited: tuple[Awaited, ...] = ()
    is_read: bool = False
    """A small call may read the message to find out."""


class PollRequest(Value):
    """A poll as it was asked for. The host has yet to say who can be asked, and what time is meant."""

    people: tuple[Plain, ...]
    """Their ids."""
    unknown: tuple[FromQuestion, ...] = ()
    """The names of others who were asked for, but not mentioned."""
    deadline: FromQuestion = ""
    options: tuple[FromQuestion, ...] = ()


@dataclass(frozen=True)
class ReadItAll:
    """What a run would take that reads all of its sources."""

    cost: Spent
    """What it is likely to cost."""
    budget: Spent
    """The most that it may spend, in place of the panel's budget."""
    for_reading: Spent
    """How much of that a model may spend on looking through the sources."""


@dataclass(frozen=True)
class Seat:
    """A place on the panel. Calls are filed under its id, which stays the same if its name has to be erased."""

    id: int
    name: SeatName
    question: Plain = ""
    """The id of the question that its name and duty were taken from, if they were."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """`Opened` has the first set-up of a run. Framing, casting and a new seat each log the one that replaces it."""

    panel: Annotated[LoggedPanel, Holds.PANEL]
    seats: tuple[Seat, ...] = ()
    """One for each of the panel's agents. An agent who has none here is given one."""
    origin: Plain = ""
    """The name that the panel was called by. A follow-up's or a cast's panel is derived from that one."""
    kind: Kind = "discussion"
    """An update has no talk, and votes again on the latest verdict's question."""
    to: SeatName | None = None
    """Who is to answer."""
    frames: Frames = ""
    """What a small call is still to settle as it reads the question."""
    beside: OtherRun | None = None
    """The topic may be a reply to this run, which is settled before all else."""
    offers: tuple[Offer, ...] = ()
    why: FromQuestion = ""
    """Framing's reason for this panel."""
    roles: tuple[FromQuestion, ...] = ()
    """Roles that are still to be written as personas, who then take the agents' place."""
    may_name_roles: bool = False
    """The question has a set form for naming roles. Unless framing reads it, the call for a cast looks for them."""
    people: tuple[FromQuestion, ...] = ()
    """The colleagues whom the asker wants to hear from."""
    poll: PollRequest | None = None
    """A poll that is still to be opened."""
    above: bool = False
    """The question leans on the messages before it, as "given the above" does."""
    has_options: bool | None = None
    """Whether the question names alternatives, even if framing garbled them. None if framing has not read it."""
    options: tuple[FromQuestion, ...] = ()
    """The options that the asker named, or that were on the ballot before an update."""
    compared: tuple[FromQuestion, ...] = ()
    """The options that the panel's advocates were seated for. The vote is on these."""
    changes_figures: bool | None = None
    """Whether a follow-up corrects or supposes something that bears on the table. None if no call has said."""
    reads_all: ReadItAll | None = None
    """A person has agreed to this price."""
    language: Plain = ""
    reseated: bool = False
    """The seats are no longer those of the panel's file."""

    def __post_init__(self) -> None:
        known = {seat.name: seat for seat in self.seats}
        ids = count(1 + max((seat.id for seat in self.seats), default=0))
        seats = tuple(known.get(name) or Seat(next(ids), name) for name in self.panel.names)
        object.__setattr__(self, "seats", seats)

    @property
    def is_follow_up(self) -> bool:
        return self.kind in ("follow_up", "update")

    @property
    def awaits_a_panel(self) -> bool:
        """Framing has yet to pick the panel, so `panel` is only the default."""
        return self.frames in ("question", "panel")

    @property
    def advocates(self) -> tuple[str, ...]:
        """The seats of the `compared` options, in the same order. They come first on the panel."""
        return self.panel.names[: min(len(self.compared), MOST_ADVOCATES)]

    def seat_id(self, name: str) -> int:
        return next(seat.id for seat in self.seats if seat.name == name)

    def with_cast(self, panel: Panel, question: str) -> "Setup":
        """This set-up with `panel`, whose new agents were made from the question with that id."""
        kept = {agent.name for agent in panel.agents if agent in self.panel.agents}
        seated = replace(self, panel=panel)
        seats = (seat if seat.name in kept else replace(seat, question=question) for seat in seated.seats)
        return replace(seated, seats=tuple(seats))
