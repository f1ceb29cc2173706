"""Carrying out one step, and turning whatever comes of it into the event that answers it."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from groupchat import events as e
from groupchat import functions
from groupchat.answers.cleaning import clean, without_thinking
from groupchat.answers.keywords import PASS, is_pass
from groupchat.answers.scaffolding import Setting
from groupchat.answers.streaming import Draft
from groupchat.answers.structured import read_calls
from groupchat.budget import allotting, thinking
from groupchat.budget.reserving import Call
from groupchat.budget.room import Describe
from groupchat.host.supplied import Delta, Fetcher
from groupchat.models import Completion, Fault, ModelError, Models, ToolCall, Usage, estimate_tokens
from groupchat.panel import Panel
from groupchat.prompting.context import visible
from groupchat.sources import calls as sources_calls
from groupchat.sources import words as sources_words
from groupchat.sources.choosing.selecting import select
from groupchat.sources.documents import Unread
from groupchat.sources.documents.extraction import extracted
from groupchat.state import Entry, Run, State, ToolUse
from groupchat.state.steps import Consult, Excerpt, Fetch, Select, Validate
from groupchat.talk import calls as talk_calls
from groupchat.talk.waits import patience
from groupchat.tools import Outcome, Tool, Toolbox
from groupchat.verdict import output as verdict_output

log = logging.getLogger("groupchat")

_CHOOSER = ThreadPoolExecutor(1, "passages")
"""Passages are chosen for one discussion at a time, so that a process holds only one search index."""
_RECENT_ENTRIES = 30
_SLOWER_ON_OWN_HARDWARE = 10
_MOST_CALLS = 20
"""The most tool calls in one answer. Each is logged and shown, even one that is over the turn's limit."""
_NO_ANSWER = "The model gave an empty answer. Try again, or use another model."


@dataclass(frozen=True)
class View:
    """What a panel's Python functions are given."""

    topic: str
    participants: tuple[str, ...]
    history: tuple[Entry, ...]
    """What has been said in this run, after the topic."""
    turn: int
    """How many turns have been taken."""
    last_speaker: str | None
    eligible: tuple[str, ...]


def _setting(call: Call, state: State) -> Setting:
    run, ask = state.run, call.ask
    assert run
    speaker, entries = ask.voice.name, visible(state, run)[-_RECENT_ENTRIES:]
    heard = tuple((entry.speaker, entry.text) for entry in entries)
    # A closing reports who said what, and a draft may itself be a dialogue.
    may_ask = ask.purpose == "turn" and run.panel.max_questions > 0
    if ask.purpose != "turn" or run.panel.drafts:
        return Setting(speaker, task=ask.task, heard=heard, may_ask=may_ask)
    people = (entry.speaker for entry in entries if entry.kind == "person")
    everyone = dict.fromkeys((*run.panel.names, run.panel.moderator.name, *people))
    turns = tuple(entry.text for entry in entries if entry.kind == "agent" and entry.speaker != speaker)
    others = tuple(name for name in everyone if name != speaker)
    return Setting(speaker, others, ask.task, heard, turns, may_ask, may_pass=not run.panel.edges)


class ModelCall:
    def __init__(self, call: Call, models: Models, state: State, on_delta: Callable[[Delta], None] | None) -> None:
        self._call, self._models = call, models
        self._on_delta = on_delta if call.ask.kind.streams and not call.request.schema else None
        self._received: list[str] = []
        self._setting = _setting(call, state)
        self._draft = Draft(self._setting)

    async def perform(self) -> e.CallEnded:
        request = replace(self._call.request, watched=self._on_delta is not None)
        on_chunk = self._stream if self._on_delta else self._received.append
        try:
            async with asyncio.timeout(self._patience()):
                completion = await self._models.complete(request, on_chunk)
        except TimeoutError:
            return self._ended(self._estimate(), fault=Fault.TIMEOUT, message="The model did not answer in time.")
        except ModelError as error:
            usage = self._estimate() if error.billed else Usage()
            if error.usage:
                usage = replace(error.usage, output_tokens=error.usage.output_tokens or usage.output_tokens)
            return self._ended(
                usage, fault=error.fault, message=str(error), retry_after=error.retry_after, outage=error.outage
            )
        written = completion.text + "".join(call.arguments for call in completion.tool_calls)
        usage = completion.usage or Usage(self._call.started.estimate, estimate_tokens(written))
        if thinking.used_up_its_cap(completion):
            return self._only_reasoned(usage)
        if excerpt := self._call.ask.excerpt:
            return self._read(excerpt, completion, usage)
        if self._call.request.schema and not completion.tool_calls:
            text = without_thinking(completion.text, cut_short=completion.cut_short)
            return self._ended(usage, text=text, marks=(e.Mark.LENGTH,) if completion.cut_short else ())
        return self._spoken(completion, usage)

    def _patience(self) -> float | None:
        small = self._call.ask.small
        if small is None or small.seconds is None:
            return None
        return small.seconds * (_SLOWER_ON_OWN_HARDWARE if self._call.model.self_hosted else 1)

    def _only_reasoned(self, usage: Usage) -> e.CallEnded:
        """A call that only reasoned is worth another try only if the window has room for a higher cap."""
        cap = self._call.request.max_tokens
        higher = thinking.higher_cap(self._call.model, self._call.started.tokens - cap, cap)
        fault = Fault.BROKEN if thinking.is_worth_buying(higher, cap) else Fault.REJECTED
        return self._ended(usage, fault=fault, message=thinking.reasoned_too_long(cap), used_up=cap)

    def _read(self, excerpt: Excerpt, completion: Completion, usage: Usage) -> e.CallEnded:
        text = without_thinking(completion.text, cut_short=completion.cut_short)
        if not text:
            return self._ended(usage, fault=Fault.BROKEN, message=_NO_ANSWER)
        if not excerpt.picture:
            if sources_calls.Picks.read(text).passages is None:
                return self._ended(usage, fault=Fault.REJECTED, message=sources_words.NO_PICKS)
        elif sources_calls.NO_PICTURE in text[:40]:
            return self._ended(usage, fault=Fault.REJECTED, message=sources_words.NO_PICTURE_CAME)
        elif completion.cut_short:
            text += sources_calls.BREAKS_OFF
        return self._ended(usage, text=text, source=excerpt.source, part=excerpt.part)

    def _spoken(self, completion: Completion, usage: Usage) -> e.CallEnded:
        ask = self._call.ask
        said = clean(completion.text, self._setting, cut_short=completion.cut_short)
        text, marks, calls = said.text, said.marks, completion.tool_calls
        if not calls and ask.tools and not completion.cut_short:
            calls = read_calls(said.calls) or self._bare_call(text)
        if calls and ask.may_call:
            return self._ended(usage, text=text, tool_calls=calls[:_MOST_CALLS], carry=completion.carry)
        if said.calls:
            marks += (e.Mark.TOOL_CALL,)
        elif calls:
            text = text or PASS  # It was told that it has no calls left, and this is the end of its turn.
        if not text and not (ask.purpose == "turn" and {e.Mark.TOOL_CALL, e.Mark.ECHO} & set(marks)):
            return self._ended(usage, fault=Fault.BROKEN, message=_NO_ANSWER)
        if not is_pass(text):
            self._show(*self._draft.finish(text))
        return self._ended(usage, text=text, marks=marks)

    def _bare_call(self, text: str) -> tuple[ToolCall, ...]:
        """A call with no marker, which only the name of one of the agent's tools tells from an answer in JSON."""
        calls = read_calls((text,)) if text.startswith("{") and text.endswith("}") else ()
        offered = {tool.name for tool in self._call.request.tools}
        return tuple(call for call in calls if call.name in offered)

    def dropped(self) -> e.CallEnded:
        """A cancelled stream never reports its usage."""
        return self._ended(self._estimate())

    def _stream(self, chunk: str) -> None:
        self._received.append(chunk)
        self._show(*self._draft.feed(chunk))

    def _show(self, text: str, replaces: bool) -> None:
        if self._on_delta and (text or replaces):
            self._on_delta(Delta(speaker=self._setting.speaker, text=text, replaces=replaces))

    def _estimate(self) -> Usage:
        written = min(estimate_tokens("".join(self._received)), self._call.request.max_tokens)
        return Usage(self._call.started.estimate, written)

    def _ended(self, usage: Usage, **outcome: Any) -> e.CallEnded:
        return e.CallEnded(
            call=self._call.started.call,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_tokens=usage.cached_tokens,
            discount=self._call.model.discount(usage),
            usd=self._call.model.cost(usage),
            from_question=self._call.ask.kind.repeats_question,
            **outcome,
        )


async def fetch(step: Fetch, fetcher: Fetcher) -> e.Extracted:
    try:
        return extracted(step.shown.id, await fetcher(step.shown, step.space), step.space)
    except Unread as why:
        return e.Extracted(source=step.shown.id, problem=str(why), name=why.name)


async def choose(step: Select, state: State, run: Run, describe: Describe) -> e.Selected:
    selected = await asyncio.get_running_loop().run_in_executor(_CHOOSER, select, step)
    return selected.model_copy(update={"read_it_all": allotting.to_read_it_all(state, run, selected, describe)})


def validate(step: Validate, output: type[BaseModel] | None) -> e.Consulted:
    assert output, "a run that wants an output is only given to a runner that has its model"
    try:
        verdict_output.filled_in(output, step.answer)
    except verdict_output.Misfit as misfit:
        return e.Consulted(key=step.key, error=str(misfit))
    return e.Consulted(key=step.key, value=True)


async def consult(step: Consult, state: State, run: Run) -> e.Consulted:
    view = View(
        topic=run.opened.text,
        participants=run.panel.names,
        history=state.entries[run.start :],
        turn=run.talk.turns,
        last_speaker=run.talk.moves[-1].speaker if run.talk.moves else None,
        eligible=step.eligible or run.panel.names,
    )
    try:
        async with asyncio.timeout(patience(run.panel)):
            value = await functions.call(step.function.resolve(), view)
    except Exception as error:
        log.exception("The panel's function %s failed", step.function.reference)
        name = step.function.reference.rpartition(":")[2]
        message = f"The panel's function {name} raised {type(error).__name__}. The log has the details."
        return e.Consulted(key=step.key, error=message)
    if step.eligible is None:
        return e.Consulted(key=step.key, value=bool(value))
    return e.Consulted(key=step.key, value=None if value is None else str(getattr(value, "name", value)))


# Tools. Only this side holds them, and with them their credentials.


def _tool(use: ToolUse, panel: Panel, toolbox: Toolbox) -> Tool | e.ToolEnded:
    """An agent can reach only what it was granted, whatever name it asks for."""
    agent = panel.agent(use.speaker)
    try:
        tools = toolbox.granted(("python",) if agent.seat == "executor" else agent.tools).tools
    except LookupError:
        tools = {}
    return tools.get(use.call.name) or use.end(Outcome.FAILED, talk_calls.no_such_tool(use.call.name, tools))


def vet(use: ToolUse, panel: Panel, toolbox: Toolbox) -> e.ToolVetted | e.ToolEnded:
    """Nobody is asked to approve a call that could not run."""
    tool = _tool(use, panel, toolbox)
    if isinstance(tool, e.ToolEnded):
        return tool
    if problem := tool.problem(use.call.arguments):
        return use.end(Outcome.FAILED, problem)
    return e.ToolVetted(use=use.id, approval=tool.approval)


def runnable(use: ToolUse, panel: Panel, toolbox: Toolbox) -> Tool | e.ToolEnded:
    """A call that was started by a worker that then died may have had its effect already."""
    tool = _tool(use, panel, toolbox)
    if use.started and not (isinstance(tool, Tool) and tool.repeatable):
        return interrupted(use)
    return tool


def interrupted(use: ToolUse) -> e.ToolEnded:
    return use.end(Outcome.UNKNOWN, talk_calls.INTERRUPTED)


async def run_tool(use: ToolUse, tool: Tool, sources: Mapping[str, str]) -> e.ToolEnded:
    result = await tool.run(use.call.arguments, sources)
    return use.end(result.outcome, result.text, is_cut=result.is_cut)
