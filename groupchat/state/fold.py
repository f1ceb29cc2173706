"""A discussion's state, as a fold over its log.

Invariants:
- The fold records what happened and decides nothing, so the same log always gives the same state.
- Work towards the next turn is filed under keys that start with the run's `epoch`. Moving to a new epoch
  is how a draft is thrown away: an answer that arrives for an old key is never looked up.
- A call is charged its worst case from its start until it is settled.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

from groupchat import events as e
from groupchat.models import Fault, estimate_tokens
from groupchat.panel import Panel
from groupchat.state.tool_use import ToolUse, advance

MAX_REDOS = 2


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing that was said, as everyone can see it."""

    kind: Literal["person", "agent", "quoted", "closing", "tool"]
    speaker: str
    text: str
    id: str = ""
    seat: str | None = None
    """The seat that a person spoke from."""
    tokens: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", estimate_tokens(self.text))


@dataclass(frozen=True, slots=True)
class Move:
    """A seat had the floor. `text` is None if it passed."""

    speaker: str
    text: str | None
    check: e.Check | None = None
    succeeded: bool | None = None


@dataclass(frozen=True, slots=True)
class Spent:
    tokens: int = 0
    usd: float = 0
    unpriced: bool = False
    """Some call had no known price, so `usd` is only part of the cost."""

    def plus(self, tokens: int, usd: float | None) -> "Spent":
        unpriced = self.unpriced or (usd is None and tokens > 0)
        return Spent(self.tokens + tokens, self.usd + (usd or 0), unpriced)


Answer = e.CallEnded | e.Refused | e.Consulted | e.Answered


@dataclass(frozen=True, slots=True)
class Run:
    opened: e.Opened
    number: int
    start: int
    """Where its entries, after the topic, begin in the discussion's."""
    clock: float
    openers: tuple[str, ...]
    """Who has yet to give a blind opening."""
    talk_ended: e.TalkEnded | None = None
    ended: e.Ended | None = None
    closing: e.Closing | None = None

    moves: tuple[Move, ...] = ()
    turns: int = 0
    last_turn: e.Turn | None = None
    slot: int = -1
    passed: tuple[str, ...] = ()
    """Who has passed since anything was last said."""
    just_said: tuple[str, ...] = ()
    """The last turn, or the topic, and the replies since."""
    alone: int = 0
    """Turns since a person last took part."""
    uninformed: int = 0
    """How many of the first moves were made blind, or without the latest reply."""

    epoch: int = 0
    chosen: e.Chosen | None = None
    answers: Mapping[str, Answer] = field(default_factory=dict)
    faults: Mapping[str, tuple[e.CallEnded, ...]] = field(default_factory=dict)
    waits: Mapping[str, e.Waiting] = field(default_factory=dict)
    uses: tuple[ToolUse, ...] = ()
    """The tool calls of the turn under way. A redo keeps them."""
    drafting: bool = False
    redos: int = 0

    asked: tuple[str, ...] = ()
    """Agents that people want to hear, in order."""
    unheard: tuple[str, ...] = ()
    """The people whose replies no released turn has had in its prompt."""
    missed: tuple[str, ...] = ()
    """Those of them that the turn under way will not have had either."""
    encore: tuple[int, e.TalkEnded] | None = None
    """After a reopening: the turn at which the talk ends again, and why it had ended."""
    paused: bool = False
    steered: float = 0
    """When the latest pause or continue was sent."""

    calls: Mapping[int, e.CallStarted] = field(default_factory=dict)
    """Those not yet settled."""
    settled: Spent = Spent()
    voices: Mapping[str, str] = field(default_factory=dict)
    """The model that each speaker last ran on."""
    last_call: tuple[e.CallStarted, e.CallEnded] | None = None
    squeezed: int = 0
    """How often a provider has found a prompt too long."""

    @property
    def panel(self) -> Panel:
        return self.opened.panel

    @property
    def spent(self) -> Spent:
        return reduce(lambda sum_, call: sum_.plus(call.tokens, call.usd), self.calls.values(), self.settled)

    @property
    def talk(self) -> tuple[Move, ...]:
        """The moves after the blind openings."""
        return self.moves[len(_openers(self.panel)) :]

    def key(self, name: str) -> str:
        return f"{self.number}.{self.epoch}/{name}"

    def wait_of(self, *kinds: str) -> e.Waiting | None:
        return next((wait for wait in self.waits.values() if wait.kind in kinds), None)


@dataclass(frozen=True, slots=True)
class State:
    length: int = 0
    """Of the log. The next event's index, which serves as the id of a call or a wait."""
    entries: tuple[Entry, ...] = ()
    inputs: frozenset[str] = frozenset()
    run: Run | None = None
    """The latest run, live or ended."""
    basis: e.Opened | None = None
    """The opening of the latest run that was not a follow-up."""
    starters: tuple[e.Person, ...] = ()
    """Who opened each run."""

    @property
    def live(self) -> Run | None:
        return self.run if self.run and not self.run.ended else None


def fold(events: Iterable[e.Event], state: State | None = None) -> State:
    return reduce(apply, events, state or State())


def apply(state: State, event: e.Event) -> State:
    inputs = state.inputs | {event.id} if isinstance(event, e.Input) and event.id else state.inputs
    run, basis, entries = state.run, state.basis, _entries(state, event)
    starters = state.starters
    if isinstance(event, e.Opened):
        run = _opened(event, run.number + 1 if run else 1, len(entries))
        basis = basis if event.follow_up else event
        starters += (event.by,) if event.by else ()
    elif run and isinstance(event, e.Cast):
        basis = run.opened.model_copy(update={"panel": event.panel, "cast": ()})
        run = replace(_afresh(run), opened=basis, openers=_openers(event.panel), redos=0)
    elif run and isinstance(event, e.CallEnded):
        run = _settled(run, event)
    elif run and not run.ended:
        run = _advanced(run, event)
    if run and event.at > run.clock:
        run = replace(run, clock=event.at)
    return State(state.length + 1, entries, inputs, run, basis, starters)


def _entries(state: State, event: e.Event) -> tuple[Entry, ...]:
    match event:
        case e.Opened(source="") | e.Said() if event.text:
            kind = event.kind if isinstance(event, e.Said) else "background"
            wait = state.live.wait_of("seat") if state.live and kind == "reply" else None
            entry = Entry(
                "quoted" if kind == "quoted" else "person",
                _name(event),
                event.text,
                event.id,
                wait.speaker if wait else None,
            )
        case e.Turn():
            entry = Entry("agent", event.speaker, event.text)
        case e.Closing() if state.run:
            entry = Entry("closing", event.speaker, event.text, f"closing:{state.run.number}")
        case e.ToolEnded() if state.run and state.run.panel.agent(event.speaker).seat == "model":
            report = f"{event.call.name}({event.call.arguments[:1000]}) → {event.outcome}\n{event.text}"
            entry = Entry("tool", event.speaker, report, f"tool:{event.use}")
        case e.Ended(withheld=True):
            last = max(index for index, entry in enumerate(state.entries) if entry.kind in ("agent", "closing"))
            return state.entries[:last] + state.entries[last + 1 :]
        case _:
            return state.entries
    return (*state.entries, entry)


def _name(event: e.Input) -> str:
    return event.by.name if event.by else "Someone"


def _openers(panel: Panel) -> tuple[str, ...]:
    return tuple(agent.name for agent in panel.personas)[: panel.max_turns] if panel.opening == "blind" else ()


def _opened(event: e.Opened, number: int, start: int) -> Run:
    asked = (event.to,) if event.to else ()
    return Run(event, number, start, event.at, _openers(event.panel), just_said=(event.text,), asked=asked)


def _advanced(run: Run, event: e.Event) -> Run:
    match event:
        case e.Said(kind="reply"):
            return _replied(run, event)
        case e.Edited(redo=True):
            return _interrupted(run, ())
        case e.Commanded():
            return _commanded(run, event)
        case e.Answered():
            return _answered(run, event)
        case e.CallStarted():
            voices = {**run.voices, event.speaker: event.model}
            return replace(run, calls={**run.calls, event.call: event}, voices=voices, drafting=True)
        case e.Refused():
            return replace(run, answers={**run.answers, **dict.fromkeys(event.keys, event)})
        case e.Consulted():
            return replace(run, answers={**run.answers, event.key: event})
        case e.ToolsProposed():
            return _proposed(run, event)
        case e.ToolVetted() | e.ToolStarted() | e.ToolEnded():
            return replace(run, uses=advance(run.uses, event))
        case e.Chosen():
            return replace(run, chosen=event, waits={})
        case e.Turn():
            return _moved(replace(run, last_turn=event), Move(event.speaker, event.text, event.check, event.succeeded))
        case e.Passed():
            return _moved(run, Move(event.speaker, None))
        case e.Waiting():
            return replace(run, waits={**run.waits, event.key: event})
        case e.TalkEnded():
            return _talk_ended(run, event)
        case e.Reopened() if run.talk_ended:
            # A new draft is worth nothing until it has been checked, so there one turn means two.
            encore = (run.turns + (2 if run.panel.drafts else 1), run.talk_ended)
            return replace(_afresh(run), talk_ended=None, closing=None, encore=encore, passed=(), missed=(), redos=0)
        case e.Closing():
            return replace(run, closing=event)
        case e.Ended():
            if event.withheld:
                run = replace(run, closing=None) if run.closing else replace(run, turns=run.turns - 1)
            return replace(run, ended=event, waits={}, paused=False)
    return run


def _afresh(run: Run) -> Run:
    """Throws away the work towards the next turn. A speaker who has called a tool keeps the floor."""
    chosen = run.chosen if run.uses else None
    return replace(run, epoch=run.epoch + 1, chosen=chosen, answers={}, faults={}, drafting=False)


def _proposed(run: Run, event: e.ToolsProposed) -> Run:
    answer = run.answers.get(event.key)
    asked_by = answer if isinstance(answer, e.CallEnded) else None
    new = (ToolUse(f"{event.id}.{place}", event.speaker, call, asked_by) for place, call in enumerate(event.calls))
    return replace(run, uses=(*run.uses, *new))


def _without(run: Run, *kinds: str) -> Run:
    """Closes these waits. One that has just timed out must not settle the next of its kind."""
    waits = {key: wait for key, wait in run.waits.items() if wait.kind not in kinds}
    return replace(run, waits=waits, answers={key: answer for key, answer in run.answers.items() if key not in kinds})


def _interrupted(run: Run, by: tuple[str, ...]) -> Run:
    """Redoes the turn under way, unless that has happened too often or part of it is already public."""
    too_late = run.encore is not None if run.talk_ended else bool(run.openers and run.moves)
    if too_late or (run.drafting and run.redos >= MAX_REDOS):
        return replace(run, missed=run.missed + by)
    return replace(_afresh(run), redos=run.redos + run.drafting, missed=())


def _asking(run: Run, name: str | None) -> Run:
    return run if name is None or name in run.asked else replace(run, asked=(*run.asked, name))


def _replied(run: Run, said: e.Said) -> Run:
    by = (_name(said),)
    if (wait := run.wait_of("seat")) and wait.speaker:
        run = _moved(run, Move(wait.speaker, said.text))
    else:
        run = replace(_interrupted(run, by), just_said=(*run.just_said[-20:], said.text), uninformed=len(run.moves))
    run = _asking(_without(run, "feedback", "ending"), said.to)
    return replace(run, unheard=run.unheard + by, passed=(), alone=0)


def _commanded(run: Run, event: e.Commanded) -> Run:
    if event.command == "pause":
        return replace(run, paused=True, steered=event.sent, redos=0)
    if event.command == "continue" and not run.paused and (wait := run.wait_of("feedback", "ending")):
        return _answered(run, e.Answered(wait=wait.id, choice="continue", by=event.by))
    run = replace(_without(run, "pause", "feedback"), paused=False, steered=event.sent, alone=0)
    if event.command == "wrap_up" and not run.talk_ended:
        run = _talk_ended(run, e.TalkEnded(reason=e.Reason.WRAPPED_UP))
        return replace(run, unheard=(), asked=())
    if event.command == "next" and event.to and not (run.chosen and run.chosen.speaker == event.to):
        run = _without(_interrupted(run, (_name(event),)), "pick", "ending", "seat")
        return replace(run, asked=(event.to,), unheard=(*run.unheard, _name(event)))
    return run


def _answered(run: Run, event: e.Answered) -> Run:
    wait = next((wait for wait in run.waits.values() if wait.id == event.wait), None)
    if wait is None or (event.choice is not None and event.choice not in wait.choices):
        return run
    run = replace(run, waits={key: other for key, other in run.waits.items() if other is not wait})
    match wait.kind, event.choice:
        case "approval", _:
            uses = tuple(replace(use, approval=event) if use.key == wait.key else use for use in run.uses)
            return replace(run, uses=uses)
        case "pick", str(name):
            return replace(_asking(run, name), alone=0)
        case "feedback", "continue":
            return replace(run, alone=0)
        case "ending", "continue":
            return replace(_afresh(run), unheard=(*run.unheard, _name(event)), passed=(), alone=0)
    return replace(run, answers={**run.answers, wait.key: event})


def _settled(run: Run, event: e.CallEnded) -> Run:
    if (started := run.calls.get(event.call)) is None:
        return run
    run = replace(
        run,
        calls={number: call for number, call in run.calls.items() if number != event.call},
        settled=run.settled.plus(event.input_tokens + event.output_tokens, event.usd),
    )
    if event.fault:
        faults = {**run.faults, started.key: (*run.faults.get(started.key, ()), event)}
        return replace(run, faults=faults, squeezed=run.squeezed + (event.fault is Fault.TOO_LONG))
    if event.text is None:
        return run
    return replace(run, answers={**run.answers, started.key: event}, last_call=(started, event))


def _moved(run: Run, move: Move) -> Run:
    spoke = move.text is not None
    opening = bool(run.openers)
    heard = not opening and not run.missed
    run = replace(
        run,
        moves=(*run.moves, move),
        turns=run.turns + spoke,
        alone=run.alone + spoke,
        uninformed=run.uninformed if heard else len(run.moves) + 1,
        slot=run.chosen.slot if run.chosen and run.chosen.slot is not None else run.slot,
        passed=() if spoke else (*run.passed, move.speaker),
        just_said=run.just_said if move.text is None else (move.text,),
        openers=tuple(name for name in run.openers if name != move.speaker),
        asked=tuple(name for name in run.asked if name != move.speaker or not heard),
        unheard=run.missed,
        uses=tuple(use for use in run.uses if use.speaker != move.speaker),
    )
    # The other openings were written together with this one, and are still to be released.
    return run if run.openers else replace(_without(_afresh(run), "seat"), missed=(), redos=0)


def _talk_ended(run: Run, event: e.TalkEnded) -> Run:
    """After the one reopening, the closing itself takes in whatever is still unheard."""
    unheard = () if run.encore else run.unheard
    run = _afresh(replace(run, uses=()))
    return replace(run, talk_ended=event, openers=(), waits={}, unheard=unheard, missed=(), redos=0)
