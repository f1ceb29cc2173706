"""One seat's turn, from being given the floor, through any tool calls, to the event that releases it."""

import json
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt

from groupchat import events as e
from groupchat import wording
from groupchat.answers import markers
from groupchat.answers.keywords import is_pass
from groupchat.answers.words import note_under
from groupchat.markdown.rules import linear_blocks
from groupchat.models import ToolCall
from groupchat.panel import Agent
from groupchat.prompting.calls import language_events
from groupchat.speech.terms import are_alike
from groupchat.state import Move, Run, State, ToolUse
from groupchat.state.steps import Ask, Steps, UseTool, record
from groupchat.talk import calls, words
from groupchat.talk.termination import end_now
from groupchat.talk.waits import wait_for
from groupchat.tools import Outcome

_MARKDOWN = MarkdownIt().use(linear_blocks).disable(["inline", "reference"])
_STATEMENT = re.compile(r"\w\(|^\w+ = .+\n\s*\S|^import ", re.MULTILINE)
_ALIKE, _THE_SAME = 0.5, 0.75
"""The shares of their key terms that two questions have in common."""


def take(state: State, run: Run, agent: Agent) -> Steps:
    if agent.seat == "person":
        # A reply is that seat's turn, so only a time-out gets past the wait.
        return wait_for(state, run, "seat", speaker=agent.name) or end_now(run, e.Reason.TIMED_OUT)
    uses = tuple(use for use in run.work.tool_uses if use.speaker == agent.name)
    for place, use in enumerate(uses):
        if use.ended is None and _is_withdrawn(use, uses):
            return record(use.end(Outcome.DENIED, calls.WITHDRAWN))
        if use.ended is None:
            return _use(state, run, use, over_limit=_calls_made(uses[:place]) >= run.panel.max_tool_calls)
    if agent.seat == "executor":
        return _execute(state, run, agent, uses)
    return _speak(state, run, agent, uses)


def _is_withdrawn(use: ToolUse, uses: Sequence[ToolUse]) -> bool:
    """Whether a person's reply has withdrawn this call, or an earlier one that was proposed along with it."""
    return any(one.is_withdrawn and one.answer == use.answer for one in uses[: uses.index(use) + 1])


def _calls_made(uses: Sequence[ToolUse]) -> int:
    return sum(not _is_withdrawn(use, uses) for use in uses)


def _speak(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    is_checker = run.panel.is_checker(agent.name) and not run.talk.openers
    first_key = run.key(f"turn:{run.setup.seat_id(agent.name)}:{len(uses)}")
    for key in (first_key, f"{first_key}:again"):
        answer = run.work.answers.get(key)
        if not isinstance(answer, e.CallEnded):
            return (_ask(run, agent, key, uses, is_checker=is_checker, again=key != first_key),)
        if answer.tool_calls:
            return record(e.ToolsProposed(id=state.length, speaker=agent.name, calls=answer.tool_calls, key=key))
        if is_checker:
            language = calls.CheckAnswer.read(answer.text or "").language
            return record(_check(run, agent, answer, uses), *language_events(run, language))
        if e.Mark.TOOL_CALL in answer.marks:
            continue
        if not _passes(run, answer):
            break
        if not run.panel.drafts and agent.name not in run.audience.asked:
            return record(e.Passed(speaker=agent.name))
    assert isinstance(answer, e.CallEnded)
    return record(_turn(run, agent, answer, uses))


def _ask(run: Run, agent: Agent, key: str, uses: tuple[ToolUse, ...], *, is_checker: bool, again: bool) -> Ask:
    task, schema = calls.check(run, agent) if is_checker else (calls.turn(run, agent), None)
    may_call = _calls_made(uses) < run.panel.max_tool_calls
    notes = []
    if again and not is_checker:
        notes.append(calls.ANSWER_AGAIN)
    if not may_call:
        notes.append(calls.NO_CALLS_LEFT)
    return Ask(key, "turn", agent, task, schema, tools=agent.tools, uses=uses, may_call=may_call, note="\n".join(notes))


def _passes(run: Run, answer: e.CallEnded) -> bool:
    """A maker's "Pass" is a draft like any other."""
    return not answer.text or (is_pass(answer.text) and not run.panel.drafts)


def _turn(run: Run, agent: Agent, answer: e.CallEnded, uses: tuple[ToolUse, ...]) -> e.Turn:
    text = answer.text or ""
    note = note_under(text, answer.marks, agent.name)
    if _passes(run, answer) and not note:
        note = words.WOULD_NOT_ANSWER
    cut = answer.cut or not text
    questions = markers.questions_in(text) if run.may_ask and not cut else ()
    text, questions = _without_repeats(text, questions, [question for _, question in run.questions.open])
    return e.Turn(
        speaker=agent.name,
        said=text,
        note=note,
        cut=cut,
        questions=questions,
        succeeded=_succeeded(uses),
        disputes=calls.DISPUTE in text,
    )


def _without_repeats(text: str, questions: Sequence[str], earlier: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """A question like an earlier one is put in the earlier one's words. If it is the same, it also leaves the turn."""

    def like(question: str, share: float) -> str | None:
        bare = question.partition("(")[0]  # What each would assume follows in brackets.
        return next((one for one in earlier if are_alike(bare, one.partition("(")[0], share)), None)

    for question in questions:
        if like(question, _THE_SAME):
            text = markers.without_question(text, question) or text
    return text, tuple(like(question, _ALIKE) or question for question in questions)


def _check(run: Run, agent: Agent, answer: e.CallEnded, uses: tuple[ToolUse, ...]) -> e.Turn:
    review = calls.read_review(answer.text or "", calls.criteria(run.panel), cut_short=answer.cut)
    draft = next(_proposals(run, run.talk.moves), None)
    if draft and draft.cut:
        review = review.refused(words.DRAFT_BREAKS_OFF)
    text = review.markdown
    note = note_under(text, answer.marks, agent.name)
    check = e.Check(approved=review.approved, open_points=review.open_points)
    return e.Turn(speaker=agent.name, said=text, note=note, check=check, succeeded=_succeeded(uses))


def _succeeded(uses: tuple[ToolUse, ...]) -> bool | None:
    if uses and (last := uses[-1].ended):
        return last.outcome is Outcome.OK
    return None


def _proposals(run: Run, moves: Sequence[Move]) -> Iterator[Move]:
    """Yields the turns that may have a draft or code, latest first. A check or an executor's output has neither."""
    for move in reversed(moves):
        if move.text is not None and not move.check and run.panel.agent(move.speaker).seat != "executor":
            yield move


def read_code(text: str) -> str:
    """Returns the fenced Python in a turn, with its blocks joined in order.

    With none so marked, blocks with no language count, unless they look like a sample of output.
    """
    blocks = [token for token in _MARKDOWN.parse(text) if token.type == "fence"]
    if marked := [block.content for block in blocks if block.info.strip().lower().startswith("py")]:
        return "\n".join(marked)
    return "\n".join(block.content for block in blocks if not block.info.strip() and _STATEMENT.search(block.content))


def _program(run: Run) -> str | None:
    """Returns the latest code that may run, unless it was cut off."""
    for move in _proposals(run, _runnable(run)):
        if code := read_code(move.text or ""):
            return None if move.cut else code
    return None


def _runnable(run: Run) -> Sequence[Move]:
    """Leaves out what was rejected or superseded. If an approval is waiting, only what was approved is left."""
    moves = run.talk.moves
    checked = [place for place, move in enumerate(moves) if move.check]
    if not checked:
        return moves
    *earlier, latest = [0, *checked]
    check = moves[latest].check
    if not (check and check.approved):
        return moves[latest:]
    # In some panels the check comes after the run, or a fix is run with no new check.
    has_run = any(run.panel.agent(move.speaker).seat == "executor" for move in moves[latest - 1 :])
    return moves[earlier[-1] : None if has_run else latest]


def _execute(state: State, run: Run, agent: Agent, uses: tuple[ToolUse, ...]) -> Steps:
    if uses and (result := uses[0].ended):
        return record(e.Turn(speaker=agent.name, said=wording.executed(result), succeeded=result.outcome is Outcome.OK))
    if (code := _program(run)) is None:
        return record(e.Turn(speaker=agent.name, said=words.NO_CODE, succeeded=False))
    call = ToolCall("run", "python", json.dumps({"code": code}))
    return record(e.ToolsProposed(id=state.length, speaker=agent.name, calls=(call,)))


def _use(state: State, run: Run, use: ToolUse, *, over_limit: bool) -> Steps:
    if over_limit:
        return record(use.end(Outcome.FAILED, calls.TOO_MANY_CALLS))
    if use.vetted is None:
        return (UseTool(use, "vet"),)
    if use.vetted.approval and use.approval is None:
        choices = ("approve", "deny")
        return wait_for(
            state, run, "approval", choices, speaker=use.speaker, key=use.key, who=run.opened.by, call=use.call
        )
    if use.approval and use.approval.choice != "approve":
        return record(use.end(Outcome.DENIED, calls.DENIED if use.approval.choice else calls.NOT_APPROVED_IN_TIME))
    return (UseTool(use, "run"),)
