"""What happens next: a pure function of the state.

Each function here returns the first thing that its part of the run still lacks, or no steps if it lacks nothing, so
the parts chain with `or`.
"""

from collections.abc import Callable

from groupchat import events as e
from groupchat.events import Reason
from groupchat.framing import casting
from groupchat.framing import plan as framing
from groupchat.panel.definition import has_stages
from groupchat.poll import plan as poll
from groupchat.retries import with_retries
from groupchat.sources import plan as sources
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Steps, UseTool, fail, record
from groupchat.steering import plan as steering
from groupchat.table.plan import before_the_talk
from groupchat.talk import termination
from groupchat.talk import words as talk_words
from groupchat.talk.plan import opening, talk
from groupchat.talk.waits import wait_for
from groupchat.verdict import output
from groupchat.verdict import words as verdict_words
from groupchat.verdict.plan import close


def next_steps(state: State) -> Steps:
    """Several steps run in parallel. There are none if no run is live and there is no reply to read."""
    if (run := state.run) is None:
        return ()
    return steering.beside(state, run, () if run.ended else _main_steps(state, run))


def _main_steps(state: State, run: Run) -> Steps:
    if run.audience.paused:
        return _paused(state, run)
    if not any(use.running for use in run.work.tool_uses) and (steps := casting.rename_namesake(state, run)):
        return steps
    if run.phase is not Phase.CLOSING and (refusal := _refusal(run)):
        return termination.end_now(run, Reason.BUDGET, refusal)
    if run.phase is Phase.CLOSING and (refusal := _refusal(run, for_reasoning=True)):
        return fail(refusal)  # To make do would count those ballots as abstentions. `continue` brings a new budget.
    return with_retries(run, sources.before(state, run, _PHASES[run.phase](state, run)))


def _paused(state: State, run: Run) -> Steps:
    """Cutting off a tool would leave its outcome unknown, so a pause lets it finish."""
    running = tuple(UseTool(use, "run") for use in run.work.tool_uses if use.running)
    prompt = talk_words.on_hold(run.audience.held_by) if run.audience.held_by else ""
    return (
        running
        or wait_for(state, run, "pause", ("continue",), prompt=prompt)
        or record(e.Ended(reason=Reason.TIMED_OUT))
    )


def _refusal(run: Run, *, for_reasoning: bool = False) -> str:
    """Why the budget refused a call, if it has. Reading and framing make do with what they could pay for."""
    for key, answer in run.work.answers.items():
        if not isinstance(answer, e.Refused) or e.CALL_KINDS[answer.purpose].optional:
            continue
        if run.work.used_up(key) or not for_reasoning:
            return answer.message
    return ""


def _casting(state: State, run: Run) -> Steps:
    return steering.unless_misplaced(run) or poll.hold(run) or framing.frame(state, run) or casting.cast(state, run)


def _opening(state: State, run: Run) -> Steps:
    return before_the_talk(state, run) or opening(state, run)


def _talk(state: State, run: Run) -> Steps:
    return framing.seat_whoever_is_asked(state, run) or before_the_talk(state, run) or talk(state, run)


def _closing(state: State, run: Run) -> Steps:
    talk_ended = run.ending.talk_ended
    assert talk_ended
    asked = () if has_stages(run.panel) or run.panel.edges else run.audience.asked
    if (run.audience.unheard or asked) and not run.ending.reopened:
        return record(e.Reopened(turns=len(run.panel.agents) if has_stages(run.panel) else max(1, len(asked))))
    if not run.ending.closing and (steps := close(state, run, talk_ended.reason)):
        return steps
    if steps := output.fill_in(run):
        return steps
    detail = talk_ended.detail or _refusal(run) or termination.shortfall(run, talk_ended)
    if run.setup.kind == "update" and not run.ending.closing:
        return record(e.Ended(reason=Reason.BUDGET, detail=f"{detail} {verdict_words.NOT_UPDATED}"))
    if run.talk.turns and not run.ending.closing:
        detail = f"{detail} {sources.missed(state, run)}".strip()
    return record(e.Ended(reason=termination.final_reason(run, talk_ended), detail=detail))


_PHASES: dict[Phase, Callable[[State, Run], Steps]] = {
    Phase.CASTING: _casting,
    Phase.OPENING: _opening,
    Phase.TALK: _talk,
    Phase.CLOSING: _closing,
}
