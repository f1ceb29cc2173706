"""What the plan can ask the runner to do. A step is only data; equal states give equal steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from groupchat import events as e
from groupchat.events.calls import CallKind
from groupchat.functions import Function
from groupchat.models import Fault
from groupchat.panel import Voice
from groupchat.sections import Section
from groupchat.state.calls import ToolUse
from groupchat.state.run import Run


@dataclass(frozen=True)
class Excerpt:
    """The piece of a source that one call reads, in place of the discussion."""

    source: str
    part: str
    progress: e.Reading
    sections: tuple[Section, ...] = field(default=(), repr=False)
    picture: str = field(default="", repr=False)


@dataclass(frozen=True)
class SmallPrompt:
    """All that a small call sees besides its task. No source and no turn is in it, so neither can steer."""

    system: str
    text: str
    seconds: float | None = None
    """A later answer is not waited for."""


@dataclass(frozen=True)
class Ask:
    """Call a model."""

    key: str
    purpose: e.Purpose
    voice: Voice
    task: str = field(repr=False)
    schema: Mapping[str, Any] | None = field(default=None, repr=False)
    not_before: float = 0
    followed_by: int = 0
    """How many more calls the closing needs after this batch."""
    tools: tuple[str | Function, ...] = ()
    uses: tuple[ToolUse, ...] = ()
    """The calls that this turn has made so far."""
    may_call: bool = True
    note: str = field(default="", repr=False)
    """What only this call of the turn is told. It comes last in the prompt, after any results of tools."""
    excerpt: Excerpt | None = None
    small: SmallPrompt | None = field(default=None, repr=False)

    @property
    def kind(self) -> CallKind:
        return e.CALL_KINDS[self.purpose]


@dataclass(frozen=True)
class Convene:
    """Log `setup` with the host's panel of this name, or with its default. If it has none, the run's panel stays."""

    name: str | None
    setup: e.Setup


@dataclass(frozen=True)
class Invite:
    """Have the host open a poll."""

    request: e.PollRequest


@dataclass(frozen=True)
class Space:
    """How much more a discussion can take."""

    characters: int
    pictures: int
    files: int


@dataclass(frozen=True)
class Fetch:
    """Have the host get a source and extract what it holds."""

    shown: e.Shown
    progress: e.Reading
    space: Space
    edits: int
    """How often the source has changed. What a fetch from before a change brings is not wanted."""

    @property
    def key(self) -> str:
        return f"fetch/{self.shown.id}/{self.edits}"


@dataclass(frozen=True)
class Allot:
    """Share out the room for sources, which depends on the models' windows and prices."""

    basis: str
    may_read: bool
    """A model may still look through what does not fit."""


@dataclass(frozen=True)
class Shortened:
    """A source that does not fit, with what models have said of it."""

    id: str
    sections: tuple[Section, ...] = field(repr=False)
    answers: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True)
class Select:
    """Choose the passages that fit the room, and list the parts that a model is to look through."""

    key: str
    sources: tuple[Shortened, ...]
    question: str
    room: int
    part: int
    most_parts: int | None
    reads_all: bool
    """Even parts that have only repeated lines are to be looked through."""
    progress: e.Reading


@dataclass(frozen=True)
class UseTool:
    """Ask the executor whether a proposed call can run, or to run it."""

    use: ToolUse
    action: Literal["vet", "run"]

    @property
    def key(self) -> str:
        return self.use.key


@dataclass(frozen=True)
class Consult:
    """Call one of the panel's Python functions."""

    key: str
    function: Function
    eligible: tuple[str, ...] | None = None
    """Given to a function that chooses a speaker; None for one that tests a condition."""


@dataclass(frozen=True)
class Validate:
    """Have the program's own model, which no log can hold, judge an answer."""

    key: str
    answer: str = field(repr=False)


@dataclass(frozen=True)
class Record:
    """Log these events together, unless a person has written in the meantime."""

    events: tuple[e.Event, ...]
    not_before: float = 0


@dataclass(frozen=True)
class Wait:
    """Do nothing until a person acts. If the deadline passes first, log `then`."""

    deadline: float
    then: e.Event


Step = Ask | Convene | Invite | Fetch | Allot | Select | UseTool | Consult | Validate | Record | Wait
Steps = tuple[Step, ...]


def record(*events: e.Event) -> Steps:
    return (Record(events),)


def fail(message: str) -> Steps:
    return record(e.Ended(reason=e.Reason.FAILED, detail=message))


def optional_answer(run: Run, key: str, *, retried: bool = False) -> str | None:
    """Like `answer_to`, but empty for a call that was refused, or has failed and is not to be `retried`.

    An outage is no failure of the call's own, and nor is a first cap that was too low for its reasoning.
    """
    faults = [one for one in run.work.faults.get(key, ()) if not one.outage]
    if faults and faults[0].used_up and faults[0].fault is Fault.BROKEN:
        del faults[0]
    may_succeed = retried and all(one.fault and one.fault.transient for one in faults)
    if isinstance(run.work.answers.get(key), e.Refused) or (faults and not may_succeed):
        return ""
    return answer_to(run, key)


def answer_to(run: Run, key: str) -> str | None:
    """The model's text; None if there is none yet, or if the budget refused the call."""
    answer = run.work.answers.get(key)
    return answer.text if isinstance(answer, e.CallEnded) else None
