"""Writes the body of a request to the Chat Completions API."""

import hashlib
import re
from typing import Any

from groupchat.models import wire
from groupchat.models.datatypes import Request, Round
from groupchat.models.dialect import Dialect, Feature
from groupchat.models.tool_schemas import tool_definition
from groupchat.models.wire import carried, repeated_call


def encode(request: Request, model: str, dialect: Dialect) -> dict[str, Any]:
    messages = wire.opening_messages(request, dialect, "text")
    for earlier in request.rounds:
        messages += _round(earlier, request, dialect)
    body = {
        **wire.common_fields(request, model, dialect),
        "messages": messages,
        _cap_field(dialect): request.max_tokens,
    }
    if dialect.has(Feature.STREAM) and dialect.has(Feature.STREAMED_USAGE):
        body["stream_options"] = {"include_usage": True}
    if wanted := dialect.effort_for(request.reasoning_effort):
        body["reasoning_effort"] = wanted
    if mode := wire.json_mode(request, dialect):
        body["response_format"] = {"type": mode}
        if mode == "json_schema":
            body["response_format"]["json_schema"] = wire.named_schema(request)
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool_definition(tool)} for tool in request.tools]
    if wire.forbids_calls(request, dialect):
        body["tool_choice"] = "none"
    if dialect.has(Feature.CACHE_BREAKPOINTS) and dialect.has(Feature.SYSTEM_ROLE):
        # The implicit breakpoint would pay to cache the task, which no later call shares.
        body["prompt_cache_options"] = {"mode": "explicit"}
    return body


def _cap_field(dialect: Dialect) -> str:
    if dialect.has(Feature.MAX_COMPLETION_TOKENS) and not dialect.has(Feature.MAX_TOKENS):
        return "max_completion_tokens"
    return "max_tokens"


def _round(earlier: Round, request: Request, dialect: Dialect) -> list[dict[str, Any]]:
    kept = carried(earlier, dialect.sent_back)
    answer: dict[str, Any] = {"role": "assistant", "content": earlier.text}
    if dialect.sent_back == "reasoning_content":
        answer[dialect.sent_back] = kept if isinstance(kept, str) else ""  # Required even where there was none.
    elif dialect.sent_back == "reasoning_details" and isinstance(kept, list):
        answer[dialect.sent_back] = kept
    messages = [answer]
    for call, result in zip(earlier.calls, earlier.results, strict=True):
        key = _short_id(call.id) if dialect.short_call_ids else call.id
        sent = {"id": key, "type": "function", "function": repeated_call(call, request)}
        if dialect.sent_back == "extra_content" and isinstance(kept, dict) and call.id in kept:
            sent[dialect.sent_back] = kept[call.id]
        answer.setdefault("tool_calls", []).append(sent)
        messages.append({"role": "tool", "tool_call_id": key, "content": result})
    return messages


def _short_id(given: str) -> str:
    if re.fullmatch("[A-Za-z0-9]{9}", given):
        return given
    return hashlib.sha256(given.encode(errors="replace")).hexdigest()[:9]
