"""A discussion's state, as a fold over its log.

The fold records what happened and decides nothing, so a log gives the same state under any release's rules. It takes
events in the current format: see `groupchat.migrations` for older ones.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Literal, TypeVar

from groupchat import events as e
from groupchat.cards import VerdictCard
from groupchat.cards.table import Table
from groupchat.events.sources import PASSAGES
from groupchat.models import estimate_tokens
from groupchat.names import find
from groupchat.speech.typed import is_thanks
from groupchat.speech.votes import vote_in
from groupchat.state import transitions
from groupchat.state.run import Run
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
        case e.Ended(withheld=True):
            last = max(index for index, entry in enumerate(entries) if entry.kind in ("agent", "closing"))
            return entries[:last] + entries[last + 1 :]
        case _:
            return entries
    return (*entries, entry)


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
class Voiced:
    """A message or a press that may be a vote."""

    event: e.Said | e.Opened | e.Voted
    question: str
    """The id of the question that it is about. It is empty if no verdict had been given or was on its way."""
    in_the_tally: tuple[str, ...] = ()
    """The options that had letters at the time."""


@dataclass(frozen=True)
class Poll:
    """The latest verdict, with people's own votes on its options. Those are counted apart from the panel's."""

    run: int
    """The number of the run that closed with the verdict."""
    opened: e.Opened
    setup: e.Setup
    closing: e.Closing
    voiced: tuple[Voiced, ...] = ()
    """Votes are counted from these as they read now, so an edit or a deletion changes the count."""
    has_news: bool = False
    """Something other than a vote or thanks has been said, shown or edited since the card."""
    small_talk: frozenset[str] = frozenset()
    """The ids of the votes and the thanks since the card."""
    superseded: "Poll | None" = None
    """The poll on the verdict before this one."""

    @property
    def id(self) -> int:
        """Unlike the run's number, it is not used again after the thread has been erased."""
        return self.opened.seed

    @property
    def verdict(self) -> e.Verdict:
        assert self.closing.verdict, "only a verdict has a poll"
        return self.closing.verdict

    @property
    def lacks_its_table(self) -> bool:
        return isinstance(self.closing.card, VerdictCard) and self.closing.card.lacks_its_table

    @property
    def was_unreadable(self) -> bool:
        """Whether the model's table, or every one of its ballots, came to nothing."""
        ballots = self.verdict.ballots
        return self.lacks_its_table or (bool(ballots) and not any(one.option or one.chose_none for one in ballots))

    @cached_property
    def votes(self) -> Mapping[str, e.Voted]:
        """Each person's vote, by their id. The one that they sent last counts."""
        latest = {}
        for one in sorted(self.voiced, key=lambda one: one.event.sent):
            event, options = one.event, self.verdict.options
            option = event.option if isinstance(event, e.Voted) else vote_in(event.text, options, one.in_the_tally)
            if option and event.by and event.by.id:
                latest[event.by.id] = e.Voted(id=event.id, sent=event.sent, by=event.by, option=option)
        return {person: vote for person, vote in latest.items() if vote.option in self.verdict.options}

    def voters_for(self, option: str) -> list[e.Person]:
        return [vote.by for vote in self.votes.values() if vote.option == option and vote.by]


def _voiced(event: e.Event, run: Run | None, poll: Poll | None) -> tuple[Voiced, ...]:
    """Files a message under the question that is on its way to a verdict, or else under the latest verdict's."""
    live = run if run and not run.ended and run.setup.kind != "follow_up" else None
    match event:
        case e.Said(kind="reply" | "background") if live and (
            live.setup.awaits_a_panel or live.panel.closing == "verdict"
        ):
            question = live.opened.question_id
        case e.Said(kind="reply" | "background") | e.Voted() | e.Opened(setup=e.Setup(kind="follow_up")):
            question = poll.opened.question_id if poll else ""
        case _:
            return ()
    return (Voiced(event, question, poll.verdict.options if poll and poll.opened.question_id == question else ()),)


def _poll_after(state: "State", event: e.Event, new: tuple[Voiced, ...]) -> Poll | None:
    poll, run = state.poll, state.run
    if run and isinstance(event, e.Closing) and event.verdict:
        questions = (run.opened.question_id,) if poll else (run.opened.question_id, "")
        voiced = tuple(one for one in state.voiced if one.question in questions)
        if poll and poll.opened.question_id == run.opened.question_id:
            voiced = poll.voiced
        before = poll and replace(poll, superseded=None)
        return Poll(run.number, run.opened, run.setup, event, voiced, superseded=before)
    if poll is None:
        return None
    if new and new[0].question == poll.opened.question_id:
        poll = replace(poll, voiced=poll.voiced + new)
    match event:
        case e.Edited():
            # Format 7 also logged a typed vote as a press, under the id of its message.
            kept = (one for one in poll.voiced if one.event.id != event.target or not isinstance(one.event, e.Voted))
            is_news = not event.keeps_its_name and event.target not in poll.small_talk
            return replace(poll, voiced=tuple(kept), has_news=poll.has_news or is_news)
        case e.Said() if _is_small_talk(event.text, poll.verdict.options):
            return replace(poll, small_talk=poll.small_talk | {event.id})
        case e.Said() | e.Shown() | e.Turn():
            return replace(poll, has_news=True)
        case e.Ended(withheld=True) if run and run.ending.closing and run.ending.closing.verdict:
            return poll.superseded
    return poll


def _is_small_talk(text: str, options: tuple[str, ...]) -> bool:
    return not text or is_thanks(text) or bool(vote_in(text, options, options) or find(text, options))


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
    poll: Poll | None = None
    """The team's vote on the latest verdict, if a run has closed with one."""
    material: Material = field(default_factory=Material)
    waits: tuple[e.Waiting, ...] = ()
    """The open waits that belong to the discussion. Their deadlines hold whether a run is live or not."""
    voiced: tuple[Voiced, ...] = ()
    people: frozenset[str] = frozenset()
    """The names of everyone who has taken part or been mentioned."""

    @property
    def open_waits(self) -> tuple[e.Waiting, ...]:
        """The live run's waits, oldest first, and then the discussion's own."""
        return (*self.live.audience.waits.values(), *self.waits) if self.live else self.waits

    @property
    def table_on_the_card(self) -> Table | None:
        """The table of the verdict that the latest run follows up on or updates."""
        run, poll, last = self.run, self.poll, self.last_full_run
        if not (run and poll and last and run.setup.is_follow_up):
            return None
        is_on_it = run.setup.kind == "update" or last.opened.question_id == poll.opened.question_id
        return poll.verdict.table if is_on_it else None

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


def apply(state: State, event: e.Event) -> State:
    entries = _entries_after(state.entries, event, state.run)
    inputs, run, last_full_run = state.inputs, state.run, state.last_full_run
    voiced = _voiced(event, run, state.poll)
    openings, poll = state.openings, _poll_after(state, event, voiced)
    if isinstance(event, e.Input) and event.id:
        inputs |= {event.id}
    if isinstance(event, e.Opened):
        run = transitions.opened(event, run, last_full_run, len(entries))
        openings += (event,)
    elif run:
        run = transitions.run_after(run, event)
    if run:
        if event.at > run.clock:
            run = replace(run, clock=event.at)
        if not run.setup.is_follow_up:
            last_full_run = run
    material = _material_after(state.material, event, len(entries))
    waits = _waits_after(state.waits, event)
    voiced, people = state.voiced + voiced, state.people
    if isinstance(event, e.Input):
        people = people.union(event.names, [event.by.name] if event.by and event.by.id else [])
    return State(state.length + 1, entries, inputs, run, last_full_run, openings, poll, material, waits, voiced, people)


def _waits_after(waits: tuple[e.Waiting, ...], event: e.Event) -> tuple[e.Waiting, ...]:
    if isinstance(event, e.Waiting) and event.outlasts_run:
        return (*waits, event)
    if isinstance(event, e.Answered):
        return tuple(wait for wait in waits if wait.id != event.wait)
    return waits
