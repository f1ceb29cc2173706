"""What happens next: a pure function of the state.

A run has three phases: opening, talk and closing. Each function here returns the first thing that its part
still lacks, or no steps if it lacks nothing, so the parts chain with `or`.
"""

from dataclasses import replace

from groupchat import events as e
from groupchat.events import Reason
from groupchat.flow import casting, selection, termination, turns
from groupchat.flow.closing import close
from groupchat.models import Fault
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Record, Steps, UseTool, fail, record, wait_for

MAX_ATTEMPTS = 3
MAX_RETRY_WAIT = 60


def next_steps(state: State) -> Steps:
    """Several steps run in parallel. None means that no run is live."""
    run = state.live
    if run is None:
        return ()
    if run.paused:
        # Cutting off a tool would leave its outcome unknown, so a pause lets it finish.
        running = tuple(UseTool(use, "run") for use in run.uses if use.running)
        return running or wait_for(state, run, "pause") or record(e.Ended(reason=Reason.TIMED_OUT))
    if run.talk_ended:
        steps = _closing(state, run, run.talk_ended)
    elif run.opened.cast:
        steps = _out_of_budget(run) or casting.cast(run)
    else:
        steps = _out_of_budget(run) or (_opening(state, run) if run.openers else _talk(state, run))
    return _with_retries(run, steps)


def _refusal(run: Run) -> str:
    return next((answer.message for answer in run.answers.values() if isinstance(answer, e.Refused)), "")


def _out_of_budget(run: Run) -> Steps:
    return record(e.TalkEnded(reason=Reason.BUDGET, detail=refusal)) if (refusal := _refusal(run)) else ()


def _opening(state: State, run: Run) -> Steps:
    """No opening is released until all are written, which is what keeps them blind."""
    each = [turns.take(state, run, run.panel.agent(name)) for name in run.openers]
    unfinished = [step for steps in each if not turns.finished(steps) for step in steps]
    return tuple(sorted(unfinished, key=lambda step: not isinstance(step, Record))) or each[0]


def _talk(state: State, run: Run) -> Steps:
    if run.chosen:
        return turns.take(state, run, run.panel.agent(run.chosen.speaker))
    return (
        _check_in(state, run)
        or termination.concluded(state, run)
        or termination.capped(state, run)
        or selection.choose(state, run)
    )


def _check_in(state: State, run: Run) -> Steps:
    if not run.alone:
        return ()
    panel = run.panel
    speaker = next(move.speaker for move in reversed(run.moves) if move.text is not None)
    always = (panel.agent(speaker).human_input or panel.human_input) == "always"
    overdue = panel.check_in_after and panel.check_in_after <= run.alone and run.turns < panel.max_turns
    if not always and not overdue:
        return ()
    return wait_for(state, run, "feedback", ("continue",), speaker) or record(e.TalkEnded(reason=Reason.TIMED_OUT))


def _closing(state: State, run: Run, talk_ended: e.TalkEnded) -> Steps:
    ended = e.Ended(reason=termination.final_reason(run, talk_ended), detail=talk_ended.detail or _refusal(run))
    if run.unheard and not run.encore:
        return record(e.Reopened())
    card = () if run.closing else close(run, talk_ended.reason)
    return record(card) if isinstance(card, e.Closing) else card or record(ended)


def retry_delay(attempts: int, retry_after: float) -> float | None:
    """Seconds until the next try of a call that has failed this often. None if there is to be no next try."""
    if attempts >= MAX_ATTEMPTS or retry_after > MAX_RETRY_WAIT:
        return None
    return max(retry_after, 0.5 * 4.0 ** (attempts - 1))


def _with_retries(run: Run, steps: Steps) -> Steps:
    """A retry is a new call like any other, so it passes the gate and cannot follow a stop."""
    retried = []
    for step in steps:
        if isinstance(step, Ask) and (faults := run.faults.get(step.key)):
            last = faults[-1]
            curable = last.fault and (last.fault.transient or last.fault is Fault.TOO_LONG)
            if not curable or (delay := retry_delay(len(faults), last.retry_after)) is None:
                return fail(last.message)
            step = replace(step, not_before=last.at + delay)
        retried.append(step)
    return tuple(retried)
