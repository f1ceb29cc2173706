"""A span for each run, turn, model call and tool call, named as in OpenTelemetry's conventions for generative AI."""

import json
import os
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from groupchat import events as e
from groupchat.budget.reserving import Call
from groupchat.models.profiles import PROFILES
from groupchat.state import Phase, Run, State, apply
from groupchat.tools import Outcome

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_WORDS = (".messages", ".system_instructions", ".call.arguments", ".call.result")
"""The ends of the attributes that hold what someone wrote."""

Attributes = dict[str, Any]


class Spans:
    """Follows one runner. A span's times are those of its events in the log."""

    def __init__(self, tracer: Tracer, identity: ContextVar[str | None], conversation: str) -> None:
        self._tracer, self._identity, self._conversation = tracer, identity, conversation
        self._with_words = os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")
        self._run: Span | None = None
        self._turns: dict[str, Span] = {}
        self._calls: dict[int, Span] = {}
        self._tools: dict[str, Span] = {}

    def follow(self, events: Sequence[e.Event], state: State) -> None:
        """`state` is as it was before them."""
        for event in events:
            run, state = state.live, apply(state, event)
            if isinstance(event, e.CallEnded):
                self._call_ended(event)
            elif run:
                for speaker, _ in _turns_under_way(run) - _turns_under_way(state.live):
                    self._turn_ended(run, speaker, event)
                self._in_run(run, event)

    def _in_run(self, run: Run, event: e.Event) -> None:
        match event:
            case e.ToolStarted():
                self._tools[event.use] = self._tool(run, event.use, event.at)
            case e.ToolEnded() if any(use.id == event.use for use in run.work.tool_uses):
                span = self._tools.pop(event.use, None) or self._tool(run, event.use, event.at)
                error = None if event.outcome is Outcome.OK else event.outcome
                self._end(span, event.at, {"gen_ai.tool.call.result": event.text}, error)
            case e.Ended():
                self._run_ended(run, event)

    def called(self, run: Run, call: Call, at: float) -> None:
        request, model = call.request, call.model
        assert model.provider
        address, profile = urlsplit(model.provider.base_url), model.provider.profile
        attributes = {
            "gen_ai.provider.name": PROFILES[profile].traced_as or profile,
            "gen_ai.request.model": model.model,
            "gen_ai.request.max_tokens": request.max_tokens,
            "gen_ai.request.temperature": request.temperature,
            "gen_ai.output.type": "json" if request.schema else "text",
            "server.address": address.hostname,
            "server.port": address.port,
            "roundtable.purpose": call.ask.purpose,
        }
        if self._with_words:
            attributes["gen_ai.system_instructions"] = json.dumps([{"type": "text", "content": request.system}])
            attributes["gen_ai.input.messages"] = _messages("user", *request.transcript, request.task)
        parent = None if run.ended else self._root(run)
        if call.ask.purpose == "turn":
            parent = self._turn(run, call.ask.voice.name, at)
        self._calls[call.started.call] = self._start("chat", model.model, parent, at, attributes, SpanKind.CLIENT)

    def close(self, at: float) -> None:
        """Ends whatever is open, for a run that no other runner will end."""
        for span in (*self._calls.values(), *self._tools.values(), *self._turns.values(), self._run):
            if span:
                self._end(span, at, {"roundtable.outcome": "dropped"})
        self._run, self._turns, self._calls, self._tools = None, {}, {}, {}

    def _root(self, run: Run) -> Span:
        if self._run is None:
            self._run = self._start("invoke_workflow", run.panel.name, None, run.opened.at, {}, name_for_id=_id_of(run))
        return self._run

    def _turn(self, run: Run, speaker: str, at: float) -> Span:
        if speaker not in self._turns:
            chosen_at = run.work.chosen.at if run.work.chosen else None  # Nobody is chosen for a blind opening.
            began, id_, named = chosen_at or at, f"{_id_of(run)}/{speaker}/{chosen_at}", {"gen_ai.agent.name": speaker}
            self._turns[speaker] = self._start("invoke_agent", speaker, self._root(run), began, named, name_for_id=id_)
        return self._turns[speaker]

    def _tool(self, run: Run, use_id: str, at: float) -> Span:
        use = next(use for use in run.work.tool_uses if use.id == use_id)
        name = use.call.name if use.vetted else "unknown"  # Until then, it is whatever a model wrote.
        attributes = {
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": use.call.id,
            "gen_ai.tool.call.arguments": use.call.arguments,
        }
        return self._start("execute_tool", name, self._turn(run, use.speaker, at), at, attributes)

    def _turn_ended(self, run: Run, speaker: str, event: e.Event) -> None:
        """Also ends any tool that it cuts off. A model call has an event of its own still to come."""
        attributes = {"roundtable.outcome": "passed" if isinstance(event, e.Passed) else "dropped"}
        if isinstance(event, e.Turn):
            said = _messages("assistant", event.text, finish_reason="stop")
            attributes = {"roundtable.outcome": "spoke", "gen_ai.output.messages": said}
        for use in run.work.tool_uses:
            if use.speaker == speaker and use.id in self._tools:
                self._end(self._tools.pop(use.id), event.at, {}, Outcome.UNKNOWN)
        self._end(self._turn(run, speaker, event.at), event.at, attributes)
        del self._turns[speaker]

    def _call_ended(self, ended: e.CallEnded) -> None:
        if (span := self._calls.pop(ended.call, None)) is None:
            return  # Its worker died.
        attributes: Attributes = {
            "gen_ai.usage.input_tokens": ended.input_tokens,
            "gen_ai.usage.output_tokens": ended.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": ended.cached_tokens,
            "roundtable.usd": ended.usd,
        }
        if ended.text is not None:
            finish = _finish_reason(ended)
            attributes["gen_ai.response.finish_reasons"] = [finish]
            attributes["gen_ai.output.messages"] = _messages("assistant", ended.text, finish_reason=finish)
        elif not ended.fault:
            attributes["roundtable.outcome"] = "dropped"
        self._end(span, ended.at, attributes, ended.fault)

    def _run_ended(self, run: Run, ended: e.Ended) -> None:
        root = self._root(run)
        root.update_name(f"invoke_workflow {run.panel.name}")  # Framing may have picked another.
        attributes = {
            "gen_ai.workflow.name": run.panel.name,
            "gen_ai.input.messages": _messages("user", run.opened.text),
            "roundtable.outcome": str(ended.reason),
            "roundtable.turns": run.talk.turns,
        }
        self._end(root, ended.at, attributes, ended.reason if ended.reason is e.Reason.FAILED else None)
        self._run = None

    def _start(
        self,
        operation: str,
        subject: str,
        parent: Span | None,
        at: float,
        attributes: Attributes,
        kind: SpanKind = SpanKind.INTERNAL,
        name_for_id: str | None = None,
    ) -> Span:
        attributes |= {"gen_ai.operation.name": operation, "gen_ai.conversation.id": self._conversation or None}
        context, token = set_span_in_context(parent) if parent else None, self._identity.set(name_for_id)
        try:
            name, kept = f"{operation} {subject}", self._kept(attributes)
            return self._tracer.start_span(name, context, kind, kept, start_time=int(at * 1e9))
        finally:
            self._identity.reset(token)

    def _end(self, span: Span, at: float, attributes: Attributes, error: str | None = None) -> None:
        span.set_attributes(self._kept(attributes))
        if error:
            span.set_attribute("error.type", str(error))
            span.set_status(StatusCode.ERROR)
        span.end(int(at * 1e9))

    def _kept(self, attributes: Attributes) -> Attributes:
        wanted = (key for key in attributes if self._with_words or not key.endswith(_WORDS))
        return {key: attributes[key] for key in wanted if attributes[key] is not None}


def _turns_under_way(run: Run | None) -> set[tuple[str, float | None]]:
    """Each speaker, and when they were chosen. It is from the log, so it has those that another worker began."""
    if run and run.phase is Phase.OPENING:
        return {(speaker, None) for speaker in run.talk.openers}
    if run and (chosen := run.work.chosen) and run.panel.agent(chosen.speaker).seat != "person":
        return {(chosen.speaker, chosen.at)}
    return set()


def _id_of(run: Run) -> str:
    return f"{run.opened.seed}/{run.opened.at}/{run.number}"


def _finish_reason(ended: e.CallEnded) -> str:
    if ended.tool_calls:
        return "tool_call"
    return "length" if ended.cut else "stop"


def _messages(role: str, *texts: str, **fields: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text} for text in texts], **fields}])
