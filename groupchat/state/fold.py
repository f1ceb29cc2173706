"""A discussion's state, as a fold over its log.

The fold records what happened and decides nothing, so a log gives the same state under any release's rules. It takes
events in the current format: see `groupchat.migrations` for older ones.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, TypeVar

from groupchat import events as e
from groupchat.cards.table import Table
from groupchat.events.sources import PASSAGES
from groupchat.models import estimate_tokens
from groupchat.state import transitions
from groupchat.state.poll import Poll, fields_of
from groupchat.state.run import Run
from groupchat.state.tally import Tally, Voiced, tally_after, voiced_by
from groupchat.tools.results import Outcome, cut_middle

Kept = TypeVar("Kept")

_LONG_MESSAGE = 1000
"""A message of more tokens is material rather than talk."""
LONG_RESULT = 800
"""So is a tool's result of more than these."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing that was said, as everyone can see it."""

    kind: Literal["person", "agent", "quoted", "closing", "tool"]
    speaker: str
    text: str
    id: str = ""
    seat: str | None = None
    """The seat that a person spoke from."""
    by: e.Person | None = field(default=None, repr=False, compare=False)
    """The person who said it."""
    tool: e.ToolEnded | None = field(default=None, repr=False, compare=False)
    """The call that it reports, with its outcome and result: an agent's tool call, or an executor's run."""
    question: str = field(default="", repr=False, compare=False)
    """The id of the question that `tool` was called for."""
    tokens: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", estimate_tokens(self.text))


def _entries_after(entries: tuple[Entry, ...], event: e.Event, run: Run | None) -> tuple[Entry, ...]:
    question = run.opened.question_id if run else ""
    match event:
        case e.Opened(source="", resumes=False) if event.text:
            entry = Entry("person", e.author(event), event.text, event.id, by=event.by)
        case e.Said(kind="quoted") if event.text:
            entry = Entry("quoted", e.author(event), event.text, event.id)
        case e.Said() if event.text:
            entry = Entry("person", e.author(event), event.text, event.id, event.seat, event.by)
        case e.Turn():
            entry = Entry("agent", event.speaker, event.text, tool=_executed(event, run), question=question)
        case e.Closing() if run:
            entry = Entry("closing", event.speaker, event.text, f"closing:{run.number}")
        case e.ToolEnded() if run and run.panel.agent(event.speaker).seat == "model":
            report = f"{event.call.name}({cut_middle(event.call.arguments, 1000)}) → {event.outcome}\n{event.text}"
            entry = Entry("tool", event.speaker, report, e.result_id(event.use), tool=event, question=question)
        case e.PollClosed() if run and run.poll:
            return (*entries, *_unsealed(run.poll.after(event)))
        case e.Ended(withheld=True):
            last = max(index for index, entry in enumerate(entries) if entry.kind in ("agent", "closing"))
            return entries[:last] + entries[last + 1 :]
        case _:
            return entries
    return (*entries, entry)


def _unsealed(poll: Poll) -> Iterator[Entry]:
    for answer in poll.answers:
        text = "\n".join(f"{title}: {text}" for title, text in fields_of(answer).items())
        yield Entry("person", e.author(answer), text, answer.id, by=answer.by)
    yield Entry("quoted", "The poll", poll.as_text())


def is_long(entry: Entry, run: Run) -> bool:
    """Whether a message or a tool's result is long enough to be a source.

    The topic is not, since it has its own place in a prompt. Nor is a result until its turn is over, since a prompt's
    start must not change while an agent is calling tools.
    """
    if entry.kind == "tool" and entry.tool and entry.tokens > LONG_RESULT:
        return entry.tool.outcome is Outcome.OK and all(use.key != entry.id for use in run.work.tool_uses)
    return entry.tokens > _LONG_MESSAGE and entry.kind in ("person", "quoted") and entry.text != run.opened.text


def _executed(turn: e.Turn, run: Run | None) -> e.ToolEnded | None:
    if run is None or run.panel.agent(turn.speaker).seat != "executor":
        return None
    return next((use.ended for use in run.work.tool_uses if use.speaker == turn.speaker), None)


@dataclass(frozen=True, slots=True)
class Material:
    """What people have shown and models have made of it, by the id of a source or of a long message."""

    shown: Mapping[str, e.Shown] = field(default_factory=dict)
    extracted: Mapping[str, e.Extracted] = field(default_factory=dict)
    answers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Pictures' descriptions, a model's picks from each part that it has seen, and the passages last chosen."""
    edits: Mapping[str, int] = field(default_factory=dict)
    new: frozenset[str] = frozenset()
    """What people have shown since a run last ended."""
    first_new_entry: int = 0
    last_reported: e.Sources = field(default_factory=lambda: e.Sources(text=""))
    """What people were last told was read."""


def _material_after(material: Material, event: e.Event, entries: int) -> Material:
    match event:
        case e.CallEnded(source=source, text=str(text)) if source:
            parts = {**material.answers.get(source, {}), event.part: text}
            return replace(material, answers={**material.answers, source: parts})
        case e.Selected():
            chosen = {id_: {**material.answers.get(id_, {}), PASSAGES: text} for id_, text in event.texts.items()}
            return replace(material, answers={**material.answers, **chosen})
        case e.Shown():
            new = material.new if event.related else material.new | {event.id}
            return replace(material, shown={**material.shown, event.id: event}, new=new)
        case e.Extracted():
            return replace(material, extracted={**material.extracted, event.source: event})
        case e.Sources():
            return replace(material, last_reported=event)
        case e.Edited(target=target):
            return replace(
                material,
                shown=material.shown if event.keeps_its_name else _without(material.shown, target),
                extracted=_without(material.extracted, target),
                answers=_without(material.answers, target),
                edits={**material.edits, target: material.edits.get(target, 0) + 1},
            )
        case e.Ended():
            return replace(material, new=frozenset(), first_new_entry=entries)
    return material


def _without(kept: Mapping[str, Kept], id_: str) -> Mapping[str, Kept]:
    return {key: value for key, value in kept.items() if key != id_}


@dataclass(frozen=True, slots=True)
class State:
    """All that a discussion's log comes to."""

    length: int = 0
    """How many events the log has. That is the next event's index, which serves as the id of a call or a wait."""
    entries: tuple[Entry, ...] = ()
    inputs: frozenset[str] = frozenset()
    """The id of everything that people did and the log has."""
    run: Run | None = None
    """The latest run, live or ended."""
    last_full_run: Run | None = None
    """The latest run that was not a follow-up."""
    openings: tuple[e.Opened, ...] = ()
    """The request that opened each run."""
    tally: Tally | None = None
    """The team's vote on the latest verdict, if a run has closed with one."""
    material: Material = field(default_factory=Material)
    voiced: tuple[Voiced, ...] = ()
    people: frozenset[str] = frozenset()
    """The names of everyone who has taken part or been mentioned."""

    @property
    def open_waits(self) -> tuple[e.Waiting, ...]:
        """The live run's waits, oldest first."""
        return tuple(self.live.audience.waits.values()) if self.live else ()

    @property
    def table_on_the_card(self) -> Table | None:
        """The table of the verdict that the latest run follows up on or updates."""
        run, tally, last = self.run, self.tally, self.last_full_run
        if not (run and tally and last and run.setup.is_follow_up):
            return None
        is_on_it = run.setup.kind == "update" or last.opened.question_id == tally.opened.question_id
        return tally.verdict.table if is_on_it else None

    @property
    def table(self) -> Table | None:
        """The table that the latest run works from."""
        if self.run and self.run.tables.latest:
            return self.run.tables.latest.table
        return self.table_on_the_card

    def is_question(self, message: str) -> bool:
        """Whether a run was opened by the message with this id."""
        return any(opened.id == message for opened in self.openings)

    @property
    def live(self) -> Run | None:
        return self.run if self.run and not self.run.ended else None


def fold(events: Iterable[e.Event], state: State | None = None) -> State:
    return reduce(apply, events, state or State())


def _poll_on(question: str, state: State) -> Poll | None:
    held = (state.run, state.last_full_run, state.tally)
    return next((one.poll for one in held if one and one.poll and one.opened.question_id == question), None)


def apply(state: State, event: e.Event) -> State:
    entries = _entries_after(state.entries, event, state.run)
    inputs, run, last_full_run = state.inputs, state.run, state.last_full_run
    voiced = voiced_by(event, run, state.tally)
    openings, tally = state.openings, tally_after(state.tally, run, state.voiced, event, voiced)
    if isinstance(event, e.Input) and event.id:
        inputs |= {event.id}
    if isinstance(event, e.Opened):
        run = transitions.opened(event, run, last_full_run, len(entries))
        run = replace(run, poll=_poll_on(event.question_id, state))
        openings += (event,)
    elif run:
        run = transitions.run_after(run, event)
    if run:
        if event.at > run.clock:
            run = replace(run, clock=event.at)
        if not run.setup.is_follow_up:
            last_full_run = run
    material = _material_after(state.material, event, len(entries))
    voiced, people = state.voiced + voiced, state.people
    if isinstance(event, e.Input):
        people = people.union(event.names, [event.by.name] if event.by and event.by.id else []) - {""}
    elif isinstance(event, e.PollOpened):
        people = people.union(person.name for person in event.asked)
    return State(state.length + 1, entries, inputs, run, last_full_run, openings, tally, material, voiced, people)
