"""What happens next: a pure function of the state.

Each function here returns the first thing that its part of the run still lacks, or no steps if it lacks nothing, so
the parts chain with `or`.
"""

from collections.abc import Callable
from dataclasses import replace

from groupchat import events as e
from groupchat import words
from groupchat.engine.retries import with_retries
from groupchat.events import Reason
from groupchat.framing import casting
from groupchat.framing import plan as framing_plan
from groupchat.panel.definition import has_stages
from groupchat.sources import plan as sources
from groupchat.state import Phase, Run, State
from groupchat.state.run import READING
from groupchat.state.steps import OPTIONAL, Record, Step, Steps, UseTool, fail, record
from groupchat.steering import plan as steering
from groupchat.talk import questions, selection, termination, turns
from groupchat.talk.waits import wait_for
from groupchat.verdict import output
from groupchat.verdict.plan import close

_FOR_EARLIER_SEATS = 0.5
"""Seconds that an opening waits for those before it, so that openings that come together keep the panel's order."""


def next_steps(state: State) -> Steps:
    """Several steps run in parallel. None means that no run is live."""
    run = state.live
    if run is None:
        return ()
    return steering.beside(state, run, _main_steps(state, run))


def _main_steps(state: State, run: Run) -> Steps:
    if run.audience.paused:
        return _paused(state, run)
    if run.phase is not Phase.CLOSING and (refusal := _refusal(run)):
        return termination.end_now(run, Reason.BUDGET, refusal)
    if run.phase is Phase.CLOSING and (refusal := _refusal(run, for_reasoning=True)):
        return fail(refusal)  # To make do would count those ballots as abstentions. `continue` brings a new budget.
    return with_retries(run, sources.before(state, run, _PHASES[run.phase](state, run)))


def _paused(state: State, run: Run) -> Steps:
    """Cutting off a tool would leave its outcome unknown, so a pause lets it finish."""
    running = tuple(UseTool(use, "run") for use in run.work.tool_uses if use.running)
    return running or wait_for(state, run, "pause") or record(e.Ended(reason=Reason.TIMED_OUT))


def _refusal(run: Run, *, for_reasoning: bool = False) -> str:
    """Why the budget refused a call, if it has. Reading and framing make do with what they could pay for."""
    for key, answer in run.work.answers.items():
        is_needed = not key.startswith((*READING, OPTIONAL))
        if isinstance(answer, e.Refused) and is_needed and (run.work.used_up(key) or not for_reasoning):
            return answer.message
    return ""


def _casting(state: State, run: Run) -> Steps:
    return framing_plan.frame(state, run) or casting.cast(state, run)


def _opening(state: State, run: Run) -> Steps:
    """All are written at once, and each is released when it is done. `context` keeps the others out of its prompt."""
    release: Record | None = None
    unfinished: list[Step] = []
    for name in run.talk.openers:
        steps = turns.take(state, run, run.panel.agent(name))
        first = steps[0]
        if not isinstance(first, Record):
            unfinished += steps
        elif not isinstance(first.events[0], e.Turn | e.Passed):
            unfinished.insert(0, first)
        elif release is None and unfinished:
            release = replace(first, not_before=run.clock + _FOR_EARLIER_SEATS)
        elif release is None:
            release = first
    return (*unfinished, release) if release else tuple(unfinished)


def _talk(state: State, run: Run) -> Steps:
    if run.opened.updates and not run.ending.reopened:
        return termination.end_now(run, Reason.UPDATED)
    if run.work.chosen:
        return turns.take(state, run, run.panel.agent(run.work.chosen.speaker))
    return (
        questions.after_a_round(state, run)
        or _check_in(state, run)
        or termination.concluded(state, run)
        or termination.capped(state, run)
        or selection.choose(state, run)
    )


def _check_in(state: State, run: Run) -> Steps:
    panel, unattended = run.panel, run.audience.turns_without
    if not unattended:
        return ()
    speaker = next(move.speaker for move in reversed(run.talk.moves) if move.text is not None)
    always = (panel.agent(speaker).human_input or panel.human_input) == "always"
    overdue = (
        panel.check_in_after
        and panel.check_in_after <= unattended
        and run.talk.turns < panel.max_turns + run.talk.extra_turns
    )
    if not always and not overdue:
        return ()
    waiting = wait_for(state, run, "feedback", ("continue",), speaker=speaker)
    return waiting or termination.end_now(run, Reason.TIMED_OUT)


def _closing(state: State, run: Run) -> Steps:
    talk_ended = run.ending.talk_ended
    assert talk_ended
    if run.audience.unheard and not run.ending.reopened:
        return record(e.Reopened(turns=len(run.panel.agents) if has_stages(run.panel) else 1))
    if not run.ending.closing and (steps := close(state, run, talk_ended.reason)):
        return steps
    if steps := output.fill_in(run):
        return steps
    detail = talk_ended.detail or _refusal(run) or termination.shortfall(run, talk_ended)
    if run.opened.updates and not run.ending.closing:
        return record(e.Ended(reason=Reason.BUDGET, detail=f"{detail} {words.NOT_UPDATED}"))
    if run.talk.turns and not run.ending.closing:
        detail = f"{detail} {sources.missed(state, run)}".strip()
    return record(e.Ended(reason=termination.final_reason(run, talk_ended), detail=detail))


_PHASES: dict[Phase, Callable[[State, Run], Steps]] = {
    Phase.CASTING: _casting,
    Phase.OPENING: _opening,
    Phase.TALK: _talk,
    Phase.CLOSING: _closing,
}
