"""A discussion's state, as a fold over its log.

The fold records what happened and decides nothing, so a log gives the same state under any release's rules. It takes
events in the current format: see `groupchat.migrations` for older ones.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

from groupchat import events as e
from groupchat.state import transitions
from groupchat.state.entries import Entry, entries_after
from groupchat.state.material import Material, material_after
from groupchat.state.poll import Poll, poll_after
from groupchat.state.run import Run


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

    @property
    def open_waits(self) -> tuple[e.Waiting, ...]:
        """The live run's waits, oldest first, and then the discussion's own."""
        return (*self.live.audience.waits.values(), *self.waits) if self.live else self.waits

    def is_question(self, message: str) -> bool:
        """Whether a run was opened by the message with this id."""
        return any(opened.id == message for opened in self.openings)

    @property
    def live(self) -> Run | None:
        return self.run if self.run and not self.run.ended else None


def fold(events: Iterable[e.Event], state: State | None = None) -> State:
    return reduce(apply, events, state or State())


def apply(state: State, event: e.Event) -> State:
    entries = entries_after(state.entries, event, state.run)
    inputs, run, last_full_run = state.inputs, state.run, state.last_full_run
    openings, poll = state.openings, poll_after(state.poll, event, run)
    if isinstance(event, e.Input) and event.id:
        inputs |= {event.id}
    if isinstance(event, e.Opened):
        run = transitions.opened(event, run, len(entries))
        openings += (event,)
    elif run:
        run = transitions.run_after(run, event)
    if run:
        if event.at > run.clock:
            run = replace(run, clock=event.at)
        if not run.setup.is_follow_up:
            last_full_run = run
    material = material_after(state.material, event, len(entries))
    return State(
        state.length + 1,
        entries,
        inputs,
        run,
        last_full_run,
        openings,
        poll,
        material,
        _waits_after(state.waits, event),
    )


def _waits_after(waits: tuple[e.Waiting, ...], event: e.Event) -> tuple[e.Waiting, ...]:
    if isinstance(event, e.Waiting) and event.outlasts_run:
        return (*waits, event)
    if isinstance(event, e.Answered):
        return tuple(wait for wait in waits if wait.id != event.wait)
    return waits
