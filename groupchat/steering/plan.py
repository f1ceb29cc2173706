"""What runs beside the talk at people's word: the small call on a reply, and a summary so far."""

from dataclasses import replace

from groupchat import events as e
from groupchat.acts import InputContext, Notice
from groupchat.answers.words import note_under
from groupchat.catalog import PanelSet
from groupchat.sources.evidence import checked_summary
from groupchat.state import Phase, Run, SideCall, State
from groupchat.state.steps import Ask, Record, Step, Steps
from groupchat.steering import calls, words
from groupchat.steering.commands import BY_NAME
from groupchat.steering.controls import GivenCommand

_COMMAND_FOR = {
    "pause": "hold",
    "wrap_up": "wrap_up",
    "stop": "stop",
    "add_seat": "seat",
    "more_turns": "more_rounds",
    "summary": "summary",
}
_BEFORE_A_TURN = 3
"""Seconds after a reply for which a turn waits to hear whether it asked for a pause."""


def beside(state: State, run: Run, steps: Steps) -> Steps:
    """Returns `steps`, with the side calls' own first. A pause lets only a summary through."""
    side_calls = [one for one in run.side_calls.open if not (run.audience.paused and isinstance(one.cause, e.Said))]
    if not side_calls:
        return steps
    waiting = [side_call for side_call in side_calls if side_call.answer is None]
    asks = [_call(run, side_call) for side_call in waiting]
    for side_call in side_calls:
        if side_call.answer and (events := _outcome(state, run, side_call)) is not None:
            done = Record((e.SideCallDone(key=side_call.key), *events))
            return (done, *asks, *(step for step in steps if not isinstance(step, Record)))
    if not waiting:
        return steps
    until = waiting[-1].cause.at + _BEFORE_A_TURN
    return (*asks, *filter(None, (_delayed(step, until) for step in steps)))


def _delayed(step: Step, until: float) -> Step | None:
    """No run closes over a request that is still being read."""
    if not isinstance(step, Record):
        return step
    if isinstance(step.events[0], e.TalkEnded | e.Reopened | e.Closing | e.Ended):
        return None
    if isinstance(step.events[0], e.Turn):
        return replace(step, not_before=max(step.not_before, until))
    return step


def _call(run: Run, side_call: SideCall) -> Ask:
    if isinstance(side_call.cause, e.Said):
        return calls.steering(run, side_call.key, side_call.cause.text)
    # Half of what is left at most, so that its reservation leaves room for the turn beside it.
    return Ask(side_call.key, "summary", run.panel.moderator, calls.summary_so_far(run.panel), followed_by=1)


def _outcome(state: State, run: Run, side_call: SideCall) -> list[e.Event] | None:
    """Returns the events that a side call's answer leads to, or None if it cannot be acted on yet."""
    answer, said = side_call.answer, side_call.cause
    assert answer
    text = (answer.text or "") if isinstance(answer, e.CallEnded) else ""
    if isinstance(said, e.Commanded):
        return [_summary(state, run, answer, text)]
    wish = calls.Wish.read_if_whole(text)
    name = None if wish.about == calls.SUBJECT else _COMMAND_FOR.get(wish.action)
    if name is None or not said.text or (name == "hold" and side_call.overtaken) or (name == "seat" and not wish.role):
        return []
    if name == "seat" and run.phase is Phase.CASTING:
        return None
    assert said.by, "only a person's reply is read"
    context = InputContext(said.by, PanelSet({}, {}, run.panel), seed=0, sent=said.sent, state=state)
    meaning = GivenCommand(BY_NAME[name], agent=wish.role, number=wish.rounds, in_other_words=True).carry_out(context)
    if isinstance(meaning, Notice):
        return [e.Noted(note=meaning.text)]
    assert isinstance(meaning, list)
    return meaning


def _summary(state: State, run: Run, answer: e.CallEnded | e.Refused, text: str) -> e.Noted:
    if not text or isinstance(answer, e.Refused):
        return e.Noted(note=words.no_summary(answer.message))
    chair = run.panel.moderator.name
    card = checked_summary(state, run, text)
    note = words.so_far(card.markdown(run.setup.language, "") + note_under(text, answer.marks, chair))
    return e.Noted(note=note, speaker=chair, card=card)
