"""A read-only view of a discussion, for a host. The engine's own state stays behind it, and is free to change."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from groupchat import events as e
from groupchat.acts import Act, Actor, InputContext, Meaning, Typed
from groupchat.cost import Spent
from groupchat.host.words import activity
from groupchat.panel import Panel
from groupchat.retries import trying_again
from groupchat.state import Entry, Phase, Poll, Run, State, fold
from groupchat.steering.commands import command_in, is_a_stop
from groupchat.steering.inputs import interpret


@dataclass(frozen=True)
class RunSnapshot:
    """One run, live or ended."""

    number: int
    opened: e.Opened
    setup: e.Setup
    phase: Phase
    turns: int
    """How many have been taken."""
    most_turns: int
    """The turn after which the talk ends, as things stand."""
    last_turn: e.Turn | None
    chosen: e.Chosen | None
    """Who has the floor, and why."""
    paused: bool
    steered_at: float
    """When people last told it to pause or to go on."""
    waits: tuple[e.Waiting, ...]
    sources: e.Sources | None
    """What the panel has of the sources, once they have been read."""
    calls_in_flight: Mapping[int, e.CallStarted]
    settled: Spent
    """What the calls that have ended cost."""
    spent: Spent
    """The same, with the worst case of the calls in flight."""
    talk_ended: e.TalkEnded | None
    was_reopened: bool
    closing: e.Closing | None
    ended: e.Ended | None
    updated_at: float
    _run: Run = field(repr=False)

    @classmethod
    def of(cls, run: Run) -> "RunSnapshot":
        return cls(
            number=run.number,
            opened=run.opened,
            setup=run.setup,
            phase=run.phase,
            turns=run.talk.turns,
            most_turns=run.last_turn,
            last_turn=run.talk.last_turn,
            chosen=run.work.chosen,
            paused=run.audience.paused,
            steered_at=run.audience.steered_at,
            waits=tuple(run.audience.waits.values()),
            sources=run.reading.done,
            calls_in_flight=run.calls.unsettled,
            settled=run.calls.settled,
            spent=run.spent,
            talk_ended=run.ending.talk_ended,
            was_reopened=run.ending.reopened is not None,
            closing=run.ending.closing,
            ended=run.ended,
            updated_at=run.clock,
            _run=run,
        )

    @property
    def panel(self) -> Panel:
        return self.setup.panel

    @property
    def activity(self) -> str:
        """What a live run is doing, in words for people."""
        return activity(self._run)

    @property
    def trouble(self) -> str:
        """What to tell people while a failed call is being tried again. Otherwise empty."""
        return trying_again(self._run)

    def said_with(self, tool: e.ToolEnded) -> str:
        """What the agent wrote along with this tool call."""
        return self._run.work.said_with(tool.use)

    def is_stopped_by(self, line: Typed) -> bool:
        return is_a_stop(command_in(line, self._run))


class Snapshot:
    """A discussion after some number of its events."""

    def __init__(self, state: State | None = None) -> None:
        self._state = state = state or State()
        self.length: int = state.length
        self.entries: tuple[Entry, ...] = state.entries
        self.inputs: frozenset[str] = state.inputs
        """The id of everything that people did and the log has."""
        self.openings: tuple[e.Opened, ...] = state.openings
        self.poll: Poll | None = state.poll
        self.shown: Mapping[str, e.Shown] = state.material.shown
        """The sources that people have shown, by id."""
        self.sources: e.Sources = state.material.told
        """What people were last told was read."""

    def after(self, events: Iterable[e.Event]) -> "Snapshot":
        return Snapshot(fold(events, self._state))

    def interpret(self, actor: Actor, act: Act) -> Meaning:
        """Says what a person's act means at this point. It changes nothing."""
        return interpret(InputContext(**vars(actor), state=self._state), act)

    @cached_property
    def run(self) -> RunSnapshot | None:
        """The latest run, live or ended."""
        return RunSnapshot.of(self._state.run) if self._state.run else None

    @property
    def live(self) -> RunSnapshot | None:
        return self.run if self._state.live else None

    @property
    def last_full_run(self) -> RunSnapshot | None:
        """The latest run that was not a follow-up."""
        return RunSnapshot.of(self._state.last_full_run) if self._state.last_full_run else None

    @property
    def waits(self) -> tuple[e.Waiting, ...]:
        """Every open wait: the live run's, and the discussion's own."""
        return self._state.open_waits

    @property
    def starters(self) -> tuple[e.Person, ...]:
        """Who opened each run."""
        return tuple(opened.by for opened in self.openings if opened.by)

    @property
    def awaits_material(self) -> bool:
        """The latest run ended because nothing that it was shown could be read."""
        return self._state.run is not None and self._state.run.awaits_material

    def is_question(self, message: str) -> bool:
        """Whether a run was opened by the message with this id."""
        return self._state.is_question(message)

    @property
    def has_read_sources(self) -> bool:
        """Whether the log has sources' content, which a live run needs."""
        return bool(self._state.material.extracted or self._state.material.answers)

    def without_source_text(self) -> "Snapshot":
        """A much smaller copy to keep between runs. No run can go on from it if it `has_read_sources`."""
        material = self._state.material
        extracted = {id_: event.emptied() for id_, event in material.extracted.items()}
        answers = {id_: dict.fromkeys(parts, "") for id_, parts in material.answers.items()}
        return Snapshot(replace(self._state, material=replace(material, extracted=extracted, answers=answers)))


def state_of(snapshot: Snapshot) -> State:
    """The state behind a snapshot. Only the engine calls this."""
    return snapshot._state
