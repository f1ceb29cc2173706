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
    length: int = 0
    """Of the log. The next event's index, which serves as the id of a call or a wait."""
    entries: tuple[Entry, ...] = ()
    inputs: frozenset[str] = frozenset()
    """The id of everything that people did and the log has."""
    run: Run | None = None
    """The latest run, live or ended."""
    basis: e.Opened | None = None
    """The opening of the latest run that was not a follow-up, with its cast if it had one."""
    openings: tuple[e.Opened, ...] = ()
    """Of each run."""
    poll: Poll | None = None
    """On the latest verdict, if a run has closed with one."""
    material: Material = field(default_factory=Material)

    @property
    def starters(self) -> tuple[e.Person, ...]:
        return tuple(opened.by for opened in self.openings if opened.by)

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
    inputs, run, basis = state.inputs, state.run, state.basis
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
        if not run.opened.follow_up:
            basis = run.opened
    material = material_after(state.material, event, len(entries))
    return State(state.length + 1, entries, inputs, run, basis, openings, poll, material)
