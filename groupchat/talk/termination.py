"""When the talk is over."""

from groupchat import events as e
from groupchat.events import Reason
from groupchat.state import Run, State
from groupchat.state.steps import Steps, record
from groupchat.talk import conditions, words
from groupchat.talk.waits import put_questions, wait_for


def approval(run: Run) -> e.Check | None:
    """Returns the check of the latest draft, or None if that draft has not been checked."""
    return next((move.check for move in reversed(run.talk.moves) if move.text is not None), None)


def _is_approved(run: Run) -> bool:
    check = approval(run)
    return check is not None and check.approved


def capped(state: State, run: Run) -> Steps:
    """Ends the talk at its limit on turns or on time, whatever anyone has said."""
    panel = run.panel
    if run.talk.turns >= run.last_turn:
        return end_talk(state, run, Reason.MAX_TURNS)
    if panel.time_limit and run.clock - run.begun_at >= panel.time_limit and not run.ending.reopened:
        return end_talk(state, run, Reason.TIME_LIMIT)
    return ()


def concluded(state: State, run: Run) -> Steps:
    """Ends the talk in one of the panel's own ways. None applies while a person is waiting for an answer."""
    panel = run.panel
    if run.audience.unheard or not run.talk.turns or run.ending.reopened:
        return ()
    if panel.drafts and _is_approved(run):
        return end_talk(state, run, Reason.APPROVED)
    if panel.stop_when:
        if steps := conditions.consult(run, [panel.stop_when]):
            return steps
        if reason := conditions.met(run, panel.stop_when, to_end=True):
            return end_talk(state, run, reason)
    if panel.convergence and conditions.converged(run):
        return end_talk(state, run, Reason.CONVERGED)
    return ()


def end_talk(state: State, run: Run, reason: Reason) -> Steps:
    """Asks a person first, where the panel or the last speaker wants that. A reopened talk keeps its reason."""
    if reopened := run.ending.reopened:
        return end_now(run, reopened.first_ending.reason, reopened.first_ending.detail)
    if waiting := put_questions(state, run):
        return waiting
    mode = run.panel.human_input
    if run.talk.moves:
        mode = run.panel.agent(run.talk.moves[-1].speaker).human_input or mode
    if mode == "terminate" and not run.audience.unheard:
        return wait_for(state, run, "ending", ("continue", "finish")) or end_now(run, reason)
    return end_now(run, reason)


def end_now(run: Run, reason: Reason, detail: str = "") -> Steps:
    """A talk is reopened only once, so its second end is final."""
    final = run.ending.reopened is not None
    if final and run.audience.unheard and (run.panel.closing == "none" or run.panel.drafts):
        detail = f"{detail} {words.unanswered(run.audience.unheard)}".strip()  # No closing is going to read it.
    return record(e.TalkEnded(reason=reason, detail=detail, final=final))


def final_reason(run: Run, talk_ended: e.TalkEnded) -> Reason:
    """A maker and a checker end on the fate of the last draft, unless something cut them off."""
    cut_off = (Reason.BUDGET, Reason.TIME_LIMIT, Reason.WRAPPED_UP, Reason.TIMED_OUT)
    if not run.panel.drafts or talk_ended.reason in cut_off:
        return talk_ended.reason
    return Reason.APPROVED if _is_approved(run) else Reason.NOT_APPROVED


def shortfall(run: Run, talk_ended: e.TalkEnded) -> str:
    """Says why the run has no answer, where its last turn or card could be taken for one, or where it has neither."""
    panel = run.panel
    if not run.has_something_to_close:
        return words.nobody_spoke(talk_ended.reason)
    if panel.drafts:
        is_done = _is_approved(run)
    else:
        is_done = run.ending.closing is not None or _reached_its_goal(run)
    return "" if is_done else words.unfinished(talk_ended.reason, run.talk.turns)


def _reached_its_goal(run: Run) -> bool:
    """The turns of a reopened talk are not tested against `stop_when`, and may have met it all the same."""
    goal = run.panel.stop_when
    if goal is None:
        return True
    if any(part.python for part in goal.walk()):
        return False
    return conditions.met(run, goal, to_end=True) is not None
