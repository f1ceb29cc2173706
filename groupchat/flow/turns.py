"""One seat's turn, from being given the floor, through any tool calls, to the event that releases it."""

import json

from groupchat import events as e
from groupchat.flow.termination import end_now
from groupchat.flow.waits import wait_for
from groupchat.models import ToolCall
from groupchat.panel import Agent
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Record, Steps, UseTool, record
from groupchat.state.tool_use import ToolUse
from groupchat.text import parsing, prompts, words
from groupchat.tools import Outcome


def take(state: State, run: Run, agent: Agent) -> Steps:
    if agent.seat == "person":
        # A reply is that seat's turn, so only a time-out gets past the wait.
        return wait_for(state, run, "seat", speaker=agent.name) or end_now(run, e.Reason.TIMED_OUT)
    uses = tuple(use for use in run.work.tool_uses if use.speaker == agent.name)
    for count, use in enumerate(uses, 1):
        if use.ended is None:
            return _use(state, run, use, over_limit=count > run.panel.max_tool_calls)
    if agent.seat == "executor":
        return _execute(state, run, agent, uses)
    return _speak(state, run, agent, uses)


def finished(steps: Steps) -> bool:
    """Whether all that is left of a turn is to release it."""
    return isinstance(steps[0], Record) and isinstance(steps[0].events[0], e.Turn | e.Passed)


def _speak(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    checks = run.panel.is_checker(agent.name) and not run.talk.openers
    key = run.key(f"turn:{agent.name}:{len(uses)}")
    answer = run.work.answers.get(key)
    if not isinstance(answer, e.CallEnded):
        if checks:
            task, schema = prompts.check(run, agent)
        else:
            task, schema = prompts.turn(run, agent), None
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
    succeeded = None
    if uses and (last := uses[-1].ended):
        succeeded = last.outcome is Outcome.OK
    return record(e.Turn(speaker=agent.name, text=text, check=check, succeeded=succeeded))


def _execute(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    if uses and (result := uses[0].ended):
        return record(e.Turn(speaker=agent.name, text=words.ran(result), succeeded=result.outcome is Outcome.OK))
    # What a checker quotes or an executor prints is not a proposal.
    panel = run.panel
    proposals = (m.text for m in reversed(run.talk.moves) if not m.check and panel.agent(m.speaker).seat != "executor")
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
        choices = ("approve", "deny")
        return wait_for(
            state, run, "approval", choices, speaker=use.speaker, key=use.key, who=run.opened.by, call=use.call
        )
    if use.approval and use.approval.choice != "approve":
        return record(use.end(Outcome.DENIED, prompts.DENIED if use.approval.choice else prompts.NOT_APPROVED_IN_TIME))
    return (UseTool(use, "run"),)
