"""One seat's turn, from being given the floor, through any tool calls, to the event that releases it."""

import json

from groupchat import events as e
from groupchat.models import ToolCall
from groupchat.panel import Agent
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Record, Steps, UseTool, Wait, record, wait_for
from groupchat.state.tool_use import ToolUse
from groupchat.text import parsing, prompts, words
from groupchat.tools import Outcome


def take(state: State, run: Run, agent: Agent) -> Steps:
    if agent.seat == "person":
        # A reply is that seat's turn, so only a time-out gets past the wait.
        return wait_for(state, run, "seat", speaker=agent.name) or record(e.TalkEnded(reason=e.Reason.TIMED_OUT))
    uses = tuple(use for use in run.uses if use.speaker == agent.name)
    for count, use in enumerate(uses, 1):
        if use.ended is None:
            return _use(state, run, use, over_limit=count > run.panel.max_tool_calls)
    return _execute(state, run, agent, uses) if agent.seat == "executor" else _speak(state, run, agent, uses)


def finished(steps: Steps) -> bool:
    """Whether all that is left of a turn is to release it."""
    return isinstance(steps[0], Record) and isinstance(steps[0].events[0], e.Turn | e.Passed)


def _speak(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    checks = run.panel.is_checker(agent.name) and not run.openers
    key = run.key(f"turn:{agent.name}:{len(uses)}")
    answer = run.answers.get(key)
    if not isinstance(answer, e.CallEnded):
        task, schema = prompts.check(run, agent) if checks else (prompts.turn(run, agent), None)
        may_call = len(uses) < run.panel.max_tool_calls
        return (Ask(key, "turn", agent, task, schema, tools=agent.tools, uses=uses, may_call=may_call),)
    if answer.tool_calls:
        return record(e.ToolsProposed(id=state.length, speaker=agent.name, calls=answer.tool_calls, key=key))
    text, check = answer.text or "", None
    if checks:
        review = parsing.read_review(text, prompts.criteria(run.panel))
        text, check = words.review(review), e.Check(approved=review.approved, open_points=review.open_points)
    # A maker cannot pass, or there might be an approval with no draft.
    elif parsing.is_pass(text) and not run.panel.drafts:
        return record(e.Passed(speaker=agent.name))
    succeeded = uses[-1].ended.outcome is Outcome.OK if uses and uses[-1].ended else None
    return record(e.Turn(speaker=agent.name, text=text, check=check, succeeded=succeeded))


def _execute(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    if uses and (result := uses[0].ended):
        return record(e.Turn(speaker=agent.name, text=words.ran(result), succeeded=result.outcome is Outcome.OK))
    # What a checker quotes or an executor prints is not a proposal.
    panel = run.panel
    proposals = (m.text for m in reversed(run.moves) if not m.check and panel.agent(m.speaker).seat != "executor")
    code = next(filter(None, (parsing.read_code(text) for text in proposals if text)), None)
    if code is None:
        return record(e.Turn(speaker=agent.name, text=words.NO_CODE, succeeded=False))
    call = ToolCall("run", "python", json.dumps({"code": code}))
    return record(e.ToolsProposed(id=state.length, speaker=agent.name, calls=(call,)))


def _use(state: State, run: Run, use: ToolUse, *, over_limit: bool) -> Steps:
    if over_limit:
        return record(use.end(Outcome.FAILED, prompts.TOO_MANY_CALLS))
    if use.vetted is None:
        return (UseTool(use, "vet"),)
    if use.vetted.approval and use.approval is None:
        return _ask_approval(state, run, use)
    if use.approval and use.approval.choice != "approve":
        return record(use.end(Outcome.DENIED, prompts.DENIED if use.approval.choice else prompts.NOT_APPROVED_IN_TIME))
    return (UseTool(use, "run"),)


def _ask_approval(state: State, run: Run, use: ToolUse) -> Steps:
    if waiting := run.waits.get(use.key):
        return (Wait(waiting),)
    return record(
        e.Waiting(
            id=state.length,
            key=use.key,
            kind="approval",
            deadline=run.clock + run.panel.wait_timeout,
            choices=("approve", "deny"),
            speaker=use.speaker,
            who=run.opened.by,
            call=use.call,
        )
    )
