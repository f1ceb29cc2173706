"""One run of a panel, from its topic to its ending, with a part for each concern."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from groupchat import events as e
from groupchat.cards.table import Table
from groupchat.cost import Spent
from groupchat.panel import Panel
from groupchat.panel.definition import advocate_of
from groupchat.state.calls import Calls, SideCalls, ToolUse
from groupchat.state.poll import Poll


class Phase(StrEnum):
    """The stages of a run, in order. A late reply can lead back from the closing, once."""

    CASTING = "casting"
    OPENING = "opening"
    TALK = "talk"
    CLOSING = "closing"
    ENDED = "ended"


@dataclass(frozen=True, slots=True)
class Move:
    """A seat had the floor. `text` is its own words, without our note on them, or None if it passed."""

    speaker: str
    text: str | None
    check: e.Check | None = None
    succeeded: bool | None = None
    cut: bool = False


@dataclass(frozen=True, slots=True)
class Talk:
    """Who has had the floor, and what they did with it."""

    openers: tuple[str, ...] = ()
    """Who has yet to give a blind opening."""
    openings: int = 0
    """How many blind openings the run has in all."""
    moves: tuple[Move, ...] = ()
    turns: int = 0
    """The moves that were not passes."""
    last_turn: e.Turn | None = None
    pattern_slot: int = -1
    """The place in the panel's pattern that was filled last."""
    passed: tuple[str, ...] = ()
    """Who has passed since anything was last said."""
    just_said: tuple[str, ...] = ()
    """The last turn, or the topic, and the replies since."""
    uninformed: int = 0
    """How many of the first moves were made blind, or without the latest reply."""
    extra_turns: int = 0
    """The turns that people asked for, beyond the panel's."""
    ruled_out: tuple[str, ...] = ()
    """The advocates whose options the table has ruled out. They speak only if a person asks them to."""


Answer = e.CallEnded | e.Refused | e.Consulted | e.Answered


@dataclass(frozen=True, slots=True)
class Work:
    """What has been done towards the next turn, or the closing.

    It is filed under keys that hold the `epoch`. Moving to a new epoch is how a draft is thrown away: an answer that
    arrives for an old key is never looked up.
    """

    epoch: int = 0
    chosen: e.Chosen | None = None
    answers: Mapping[str, Answer] = field(default_factory=dict)
    faults: Mapping[str, tuple[e.CallEnded, ...]] = field(default_factory=dict)
    """The failed tries of each call that has yet to be answered."""
    tool_uses: tuple[ToolUse, ...] = ()
    drafting: bool = False
    """A model has been called in this epoch."""
    redos: int = 0
    """How many drafts of this turn have been thrown away."""

    def said_with(self, use_id: str) -> str:
        """The words of the answer that made this tool call, if it was that answer's first."""
        use = next((use for use in self.tool_uses if use.id == use_id), None)
        if use and use.answer and use.call == use.answer.tool_calls[0]:
            return use.answer.text or ""
        return ""

    def used_up(self, key: str) -> int:
        """The highest cap on output that this call's reasoning has taken all of, if any."""
        return max((fault.used_up for fault in self.faults.get(key, ())), default=0)

    def without_outages(self) -> "Work":
        billed = {key: tuple(one for one in faults if not one.outage) for key, faults in self.faults.items()}
        return replace(self, faults={key: faults for key, faults in billed.items() if faults})

    def restarted(self, *, redos: int = 0) -> "Work":
        """Tool calls have had their effect, so they are kept, and whoever made them keeps the floor."""
        if self.tool_uses:
            return Work(self.epoch + 1, self.chosen, tool_uses=self.tool_uses, redos=redos)
        return Work(self.epoch + 1, redos=redos)


@dataclass(frozen=True, slots=True)
class Audience:
    """What people want of the run, and what it wants of them."""

    asked: tuple[str, ...] = ()
    """Agents that people want to hear, in order."""
    unheard: tuple[str, ...] = ()
    """The people whose replies no released turn has had in its prompt."""
    missed: tuple[str, ...] = ()
    """The unheard people whose replies the turn under way will not have had either."""
    turns_without: int = 0
    """Turns since a person last took part."""
    paused: bool = False
    held_by: e.Person | None = None
    """Whose next reply ends the pause."""
    steered_at: float = 0
    """When people last told it to pause or to go on."""
    waits: Mapping[str, e.Waiting] = field(default_factory=dict)
    """The open waits, by key, oldest first."""

    def wait_of(self, *kinds: e.WaitKind) -> e.Waiting | None:
        return next((wait for wait in self.waits.values() if wait.kind in kinds), None)


@dataclass(frozen=True, slots=True)
class Questions:
    """What agents want to know of people."""

    open: tuple[tuple[str, str], ...] = ()
    """Each as its asker's name and the question. They go out together."""
    are_put: bool = False
    """They have gone out, so the run waits for the answer whenever it has no reply to deal with."""
    waits: int = 0
    """How many waits for an answer the run has finished."""
    unanswered: tuple[str, ...] = ()
    in_doubt: tuple[str, ...] = ()
    """Questions that went out together and got one reply. Its reader saw none of them, so the closing says which."""


@dataclass(frozen=True, slots=True)
class ReadingProgress:
    """How far the run is with its sources."""

    now: e.Reading | None = None
    allotted: e.Allotted | None = None
    selected: e.Selected | None = None
    """What was chosen for that room, without its text."""
    done: e.Sources | None = None
    is_settled: bool = False
    """`done` has come since the room was last shared out."""
    prompt_limit: int | None = None
    """The limit on a prompt's size as it stood then."""
    is_cached: bool = False
    """A call that saw the sources has been answered since, so a provider has them in its cache."""

    @property
    def offer(self) -> e.ReadItAll | None:
        """What it would take to read all of the sources, if people have been told."""
        return self.selected.read_it_all if self.selected and self.is_settled else None


@dataclass(frozen=True, slots=True)
class Tables:
    """The tables that this run has made."""

    latest: e.Tabulated | None = None
    posted: Table | None = None
    """The one that people were shown before the talk."""
    is_stale: bool = False
    """People have added something since the latest, or a panelist has disputed a cell."""


@dataclass(frozen=True, slots=True)
class Reopening:
    last_turn: int
    """The turn at which the talk ends again."""
    first_ending: e.TalkEnded


@dataclass(frozen=True, slots=True)
class Ending:
    """How far the run is towards its end."""

    talk_ended: e.TalkEnded | None = None
    reopened: Reopening | None = None
    closing: e.Closing | None = None
    ended: e.Ended | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """One run of a panel, from its topic to its ending."""

    opened: e.Opened
    setup: e.Setup
    number: int
    begun_as: int
    """Its own number, or that of the failed run whose work it took up."""
    start: int
    """Where its entries, after the topic, begin in the discussion's."""
    clock: float
    """The time of its latest event."""
    talk: Talk
    audience: Audience
    work: Work = field(default_factory=Work)
    calls: Calls = field(default_factory=Calls)
    ending: Ending = field(default_factory=Ending)
    reading: ReadingProgress = field(default_factory=ReadingProgress)
    tables: Tables = field(default_factory=Tables)
    questions: Questions = field(default_factory=Questions)
    side_calls: SideCalls = field(default_factory=SideCalls)
    poll: Poll | None = None
    """The poll on its question, which an earlier run may have held."""

    @property
    def phase(self) -> Phase:
        if self.ending.ended:
            return Phase.ENDED
        if self.ending.talk_ended:
            return Phase.CLOSING
        setup = self.setup
        if setup.poll or self.open_poll:
            return Phase.CASTING
        if setup.beside or setup.frames or setup.roles or setup.may_name_roles or advocate_of(self.panel):
            return Phase.CASTING
        if self.talk.openers:
            return Phase.OPENING
        return Phase.TALK

    @property
    def panel(self) -> Panel:
        return self.setup.panel

    @property
    def ended(self) -> e.Ended | None:
        return self.ending.ended

    @property
    def open_poll(self) -> Poll | None:
        return self.poll if self.poll and self.poll.is_open else None

    @property
    def begun_at(self) -> float:
        """When the panel's own time began. A poll can take days."""
        return max(self.opened.at, self.poll.closed.at if self.poll and self.poll.closed else 0)

    @property
    def failed(self) -> bool:
        return self.ended is not None and self.ended.reason is e.Reason.FAILED

    @property
    def awaits_material(self) -> bool:
        return self.ended is not None and self.ended.reason is e.Reason.UNREAD

    @property
    def awaited(self) -> tuple[e.Awaited, ...]:
        """What the run needs of people. An agent's question counts from when it is asked, before any wait for it."""
        if self.ended:
            return ("failure",) if self.failed else ()
        kinds: list[e.Awaited] = ["pause"] if self.audience.paused else []
        kinds += [wait.kind for wait in self.audience.waits.values()]
        if self.questions.open:
            kinds.append("question")
        return tuple(dict.fromkeys(kinds))

    @property
    def may_ask(self) -> bool:
        return self.questions.waits < self.panel.max_questions

    @property
    def last_turn(self) -> int:
        """The number of the turn after which the talk ends, as things stand."""
        if self.ending.reopened:
            return self.ending.reopened.last_turn
        return max(1, self.panel.max_turns * len(self.speakers) // len(self.panel.agents)) + self.talk.extra_turns

    @property
    def speakers(self) -> tuple[str, ...]:
        """The seats that take turns."""
        return tuple(name for name in self.panel.names if name not in self.talk.ruled_out)

    @property
    def has_something_to_close(self) -> bool:
        """An update has no talk, and nor does a comparison whose table has ruled out every option."""
        return bool(self.talk.turns) or self.setup.kind == "update" or not self.speakers

    @property
    def spent(self) -> Spent:
        return self.calls.spent

    @property
    def moves_after_openings(self) -> tuple[Move, ...]:
        return self.talk.moves[self.talk.openings :]

    @property
    def informed_moves(self) -> tuple[Move, ...]:
        """The moves that were made with all that people have said."""
        return self.talk.moves[self.talk.uninformed :]

    @property
    def result_is_outdated(self) -> bool:
        """People have written since a tool last ran, or since the code that it ran was written."""
        if any(move.succeeded is not None for move in self.informed_moves):
            return False
        return self.setup.is_follow_up or any(move.succeeded is not None for move in self.talk.moves)

    def key(self, name: str) -> str:
        """The key for a piece of the work under way. It holds the epoch, so a redo gives the same name a new key."""
        return f"{self.begun_as}.{self.work.epoch}/{name}"
