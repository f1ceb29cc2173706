"""When the talk is over."""

from groupchat import events as e
from groupchat.events import Reason
from groupchat.flow import conditions
from groupchat.state import Run, State
from groupchat.state.steps import Steps, record, wait_for


def approval(run: Run) -> e.Check | None:
    """The check of the latest draft. None if that draft has not been checked."""
    return next((move.check for move in reversed(run.moves) if move.text is not None), None)


def capped(state: State, run: Run) -> Steps:
    """The limits that hold whatever anyone has said."""
    panel = run.panel
    if run.encore:
        last_turn, before = run.encore
        return record(before) if run.turns >= last_turn else ()
    if run.turns >= panel.max_turns:
        return end_talk(state, run, Reason.MAX_TURNS)
    if panel.time_limit and run.clock - run.opened.at >= panel.time_limit:
        return end_talk(state, run, Reason.TIME_LIMIT)
    return ()


def concluded(state: State, run: Run) -> Steps:
    """The panel's own ways to finish. None applies while a person is waiting for an answer."""
    panel = run.panel
    if run.unheard or not run.turns or run.encore:
        return ()
    if panel.drafts and (check := approval(run)) and check.approved:
        return end_talk(state, run, Reason.APPROVED)
    if panel.stop_when:
        if steps := conditions.consult(run, [panel.stop_when]):
            return steps
        if reason := conditions.met(run, panel.stop_when):
            return end_talk(state, run, reason)
    if panel.convergence and conditions.converged(run):
        return end_talk(state, run, Reason.CONVERGED)
    return ()


def end_talk(state: State, run: Run, reason: Reason) -> Steps:
    """Asks a person first, where the panel or the last speaker wants that. A reopened talk keeps its reason."""
    if run.encore:
        return record(run.encore[1])
    speaker = run.panel.agent(run.moves[-1].speaker) if run.moves else None
    mode = (speaker and speaker.human_input) or run.panel.human_input
    asks = mode == "terminate" and not run.unheard
    return (asks and wait_for(state, run, "ending", ("continue", "finish"))) or record(e.TalkEnded(reason=reason))


def final_reason(run: Run, talk_ended: e.TalkEnded) -> Reason:
    """A maker and a checker end on the fate of the last draft, unless something cut them off."""
    cut_off = (Reason.BUDGET, Reason.TIME_LIMIT, Reason.WRAPPED_UP, Reason.TIMED_OUT)
    if not run.panel.drafts or talk_ended.reason in cut_off:
        return talk_ended.reason
    check = approval(run)
    return Reason.APPROVED if check and check.approved else Reason.NOT_APPROVED
