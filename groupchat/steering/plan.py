"""What runs at people's word beside the talk, in a pause or after a failure: reading a reply, and a summary so far."""

from dataclasses import replace

from groupchat import events as e
from groupchat.answers.words import note_under
from groupchat.sources.evidence import checked_summary
from groupchat.speech.typed import has_question_mark
from groupchat.state import Run, SideCall, State
from groupchat.state.steps import Ask, Record, Step, Steps, Wait, optional_answer, record
from groupchat.steering import calls, replies, wishes, words

_BEFORE_A_TURN = 3
"""Seconds after a reply for which a turn waits to hear what the reply asked for."""


def beside(state: State, run: Run, steps: Steps) -> Steps:
    """Returns `steps`, with the side calls' own first."""
    waiting = [side_call for side_call in run.side_calls.open if side_call.answer is None]
    asks = [_call(state, run, side_call) for side_call in waiting]
    for side_call in run.side_calls.open:
        if side_call.answer and (events := _outcome(state, run, side_call)):
            return (Record(tuple(events)), *asks, *(step for step in steps if not isinstance(step, Record | Wait)))
        if isinstance(side_call.cause, e.Said) and not side_call.answer:
            break  # Replies count in the order in which they were written.
    if not waiting:
        return steps
    until = waiting[-1].cause.at + _BEFORE_A_TURN
    return (*asks, *filter(None, (_delayed(step, until) for step in steps)))


def _delayed(step: Step, until: float) -> Step | None:
    """No run closes, and no wait times out, over a reply that is still being read."""
    if not isinstance(step, Record):
        return None if isinstance(step, Wait) else step
    if isinstance(step.events[0], e.TalkEnded | e.Reopened | e.Closing | e.Ended):
        return None
    if isinstance(step.events[0], e.Turn):
        return replace(step, not_before=max(step.not_before, until))
    return step


def _call(state: State, run: Run, side_call: SideCall) -> Ask:
    if isinstance(side_call.cause, e.Said):
        agents = replies.addressable(state, run)
        return calls.steering(run, side_call.key, side_call.cause.text, side_call.awaited, agents)
    # Half of what is left at most, so that its reservation leaves room for the turn beside it.
    return Ask(side_call.key, "summary", run.panel.moderator, calls.summary_so_far(run.panel), followed_by=1)


def _outcome(state: State, run: Run, side_call: SideCall) -> list[e.Event]:
    """Returns the events that a side call's answer leads to. There are none if it cannot be acted on yet."""
    answer = side_call.answer
    assert answer
    text = (answer.text or "") if isinstance(answer, e.CallEnded) else ""
    if isinstance(side_call.cause, e.Commanded):
        return [e.SideCallDone(key=side_call.key), _summary(state, run, answer, text)]
    return wishes.granted(state, side_call, side_call.cause, calls.Wish.read_if_whole(text))


def _summary(state: State, run: Run, answer: e.CallEnded | e.Refused, text: str) -> e.Noted:
    if not text or isinstance(answer, e.Refused):
        return e.Noted(note=words.no_summary(answer.message))
    chair = run.panel.moderator.name
    card = checked_summary(state, run, text)
    note = words.so_far(card.markdown(run.setup.language, "") + note_under(text, answer.marks, chair))
    return e.Noted(note=note, speaker=chair, card=card)


def unless_misplaced(run: Run) -> Steps:
    """Ends a run before it has begun if its topic is really a reply to the discussion in another thread."""
    if (other := run.setup.beside) is None:
        return ()
    key, topic = run.key("steering"), run.opened.text
    if (text := optional_answer(run, key) if other.is_read else "") is None:
        return (replace(calls.steering(run, key, topic, other.awaited, None), purpose="framing"),)
    wish = calls.Wish.read_if_whole(text)
    if (answers := wish.answers) is None:
        answers = "seat" in other.awaited or ("question" in other.awaited and not has_question_mark(topic))
    if wish.request or (answers and other.awaited):
        return record(e.Ended(reason=e.Reason.MISPLACED, detail=words.write_it_there(other.link, may_be_new=True)))
    return record(e.Framed(setup=replace(run.setup, beside=None)))
