"""The body of a Chat Completions request, and what to give up when a provider refuses part of it."""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any

from groupchat.models.exchange import Request
from groupchat.models.profiles import Dialect

_GAP = "\n\n"
_MATCHED_BREAKPOINTS = 80
_SYSTEM_ROLE = re.compile(
    r"system.{0,3}(role|message|prompt|instruction)|role.{0,80}system|developer instruction"
    r"|roles must alternate|only user and assistant"
)
_JSON_MODE = re.compile(r"response.?format|json.?(schema|object|mode)|structured.output|response.?schema")


def encode(request: Request, model: str, dialect: Dialect) -> bytes:
    body: dict[str, Any] = {
        "model": model,
        "messages": _messages(request, dialect),
        "stream": True,
        dialect.token_field: request.max_tokens,
    }
    if dialect.stream_options:
        body["stream_options"] = {"include_usage": True}
    if dialect.temperature and request.temperature is not None:
        body["temperature"] = request.temperature
    if request.schema is not None and dialect.json_mode:
        body["response_format"] = {"type": dialect.json_mode}
        if dialect.json_mode == "json_schema":
            name = re.sub(r"[^A-Za-z0-9_-]", "_", request.schema.get("title", "answer"))[:64]
            schema = {"name": name, "strict": True, "schema": dict(request.schema)}
            body["response_format"]["json_schema"] = schema
    if dialect.cache_key:
        body["prompt_cache_key"] = hashlib.sha256(request.system.encode(errors="replace")).hexdigest()[:32]
    if dialect.cache_breakpoints:
        # The implicit breakpoint would pay to cache the task, which no later call shares.
        body["prompt_cache_options"] = {"mode": "explicit"}
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _messages(request: Request, dialect: Dialect) -> list[dict[str, Any]]:
    if not dialect.system_role:
        return [{"role": "user", "content": _GAP.join((request.system, *request.transcript, request.task))}]
    if not dialect.cache_breakpoints:
        return [
            {"role": "system", "content": request.system},
            {"role": "user", "content": _GAP.join((*request.transcript, request.task))},
        ]
    # The cache matches only at a breakpoint, so the places where earlier calls ended must stay marked.
    shared = [{"type": "text", "text": entry + _GAP} for entry in request.transcript]
    system = {"type": "text", "text": request.system}
    marked: list[dict[str, Any]] = [system, *shared[1 - _MATCHED_BREAKPOINTS :]]
    for part in marked:
        part["prompt_cache_breakpoint"] = {"mode": "explicit"}
    return [
        {"role": "system", "content": [system]},
        {"role": "user", "content": [*shared, {"type": "text", "text": request.task}]},
    ]


def concede(dialect: Dialect, request: Request, complaint: str) -> Dialect | None:
    """The dialect without the first thing that was sent and that the lower-case complaint names."""
    if dialect.cache_breakpoints and re.search("prompt_cache_(breakpoint|options)", complaint):
        return replace(dialect, cache_breakpoints=False)
    if dialect.cache_key and "prompt_cache_key" in complaint:
        return replace(dialect, cache_key=False)
    if dialect.stream_options and re.search("stream_options|include_usage", complaint):
        return replace(dialect, stream_options=False)
    if dialect.temperature and request.temperature is not None and "temperature" in complaint:
        return replace(dialect, temperature=False)
    if dialect.json_mode and request.schema is not None and _JSON_MODE.search(complaint):
        return replace(dialect, json_mode="json_object" if dialect.json_mode == "json_schema" else None)
    if dialect.token_field in complaint:
        # Never dropped: the budget rests on the cap.
        legacy = dialect.token_field == "max_tokens"
        return replace(dialect, token_field="max_completion_tokens" if legacy else "max_tokens")
    if dialect.system_role and _SYSTEM_ROLE.search(complaint):
        return replace(dialect, system_role=False, cache_breakpoints=False)
    return None
