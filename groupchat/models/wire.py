"""Writes the parts of a request that several APIs share."""

import hashlib
import re
from typing import Any

from groupchat.models.datatypes import Request, Round, ToolCall
from groupchat.models.dialect import Dialect, Feature
from groupchat.models.lenient import as_object

_GAP = "\n\n"
_MATCHED_BREAKPOINTS = 80
_CACHE_BEATS_SCHEMA_FROM = 12_000
"""Past this many characters of shared prompt, a provider's cache is worth more than a schema."""


def common_fields(request: Request, model: str, dialect: Dialect) -> dict[str, Any]:
    """Returns the fields that have the same name and meaning in every API."""
    fields: dict[str, Any] = {"model": model, "stream": dialect.has(Feature.STREAM)}
    may_vary = dialect.temperature_while_reasoning or dialect.effort_for(request.reasoning_effort) == "none"
    if request.temperature is not None and dialect.has(Feature.TEMPERATURE) and may_vary:
        fields["temperature"] = request.temperature
    if dialect.has(Feature.CACHE_KEY):
        fields["prompt_cache_key"] = hashlib.sha256(request.system.encode(errors="replace")).hexdigest()[:32]
    return fields


def json_mode(request: Request, dialect: Dialect) -> str | None:
    """Returns the response format to ask for, or None if the task's own words must do."""
    if request.schema is None or request.schema.get("type") != "object":
        return None
    if request.tools and not dialect.json_with_tools:
        return None
    if dialect.schema_splits_cache and sum(map(len, request.transcript)) > _CACHE_BEATS_SCHEMA_FROM:
        return None  # The task asks for the same JSON in words.
    if dialect.has(Feature.JSON_SCHEMA):
        return "json_schema"
    return "json_object" if dialect.has(Feature.JSON_OBJECT) else None


def named_schema(request: Request) -> dict[str, Any]:
    schema = dict(request.schema or {})
    return {"name": plain_name(schema.get("title", "answer"))[:64], "strict": request.strict, "schema": schema}


def forbids_calls(request: Request, dialect: Dialect) -> bool:
    return bool(request.tools) and not request.may_call and dialect.has(Feature.TOOL_CHOICE)


def opening_messages(request: Request, dialect: Dialect, text_type: str) -> list[dict[str, Any]]:
    """Writes the messages up to the task. Chat Completions and Responses differ only in `text_type`."""
    if request.picture:
        before = {"type": text_type, "text": _GAP.join((request.system, *request.transcript))}
        picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{request.picture}"}}
        return [{"role": "user", "content": [before, picture, {"type": text_type, "text": request.task}]}]
    if not dialect.has(Feature.SYSTEM_ROLE):
        return [{"role": "user", "content": _GAP.join((request.system, *request.transcript, request.task))}]
    if dialect.has(Feature.CACHE_MARKS):
        rules, content = claude_parts(request, marks=True)
        return [{"role": "system", "content": [rules]}, {"role": "user", "content": content}]
    if not dialect.has(Feature.CACHE_BREAKPOINTS):
        return [
            {"role": "system", "content": request.system},
            {"role": "user", "content": _GAP.join((*request.transcript, request.task))},
        ]
    # The cache matches only at a breakpoint, so the places where earlier calls ended must stay marked.
    shared = [{"type": text_type, "text": entry + _GAP} for entry in request.transcript]
    system = {"type": text_type, "text": request.system}
    marked: list[dict[str, Any]] = [system, *shared[1 - _MATCHED_BREAKPOINTS :]]
    for part in marked:
        part["prompt_cache_breakpoint"] = {"mode": "explicit"}
    return [
        {"role": "system", "content": [system]},
        {"role": "user", "content": [*shared, {"type": text_type, "text": request.task}]},
    ]


def claude_parts(request: Request, *, marks: bool) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Writes the system's part and the user's parts for Claude, which caches up to each mark or to an earlier one.

    There is a mark after the rules, the sources and the talk. A call with no transcript shares nothing with another.
    """
    system = {"type": "text", "text": request.system}
    shared = [{"type": "text", "text": entry + _GAP} for entry in request.transcript]
    if marks and shared:
        for part in (system, *shared[: request.sources][-1:], shared[-1]):
            mark_for_cache(part)
    return system, [*shared, {"type": "text", "text": request.task}]


def mark_for_cache(part: dict[str, Any]) -> None:
    part["cache_control"] = {"type": "ephemeral"}


def plain_name(name: str) -> str:
    """Replaces each character that providers refuse in a name or an id."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def repeated_call(call: ToolCall, request: Request) -> dict[str, str]:
    """Returns a call's name and arguments, safe to send back. Servers reject a whole request over a bad one."""
    name = call.name
    if all(tool.name != name for tool in request.tools):
        name = plain_name(name)[:64] or "unnamed"
    return {"name": name, "arguments": "{}" if as_object(call.arguments) is None else call.arguments}


def carried(earlier: Round, field: str | None) -> Any:
    """Returns one field of an earlier answer's `carry`, or None if it has none, as when another provider wrote it."""
    return (as_object(earlier.carry) or {}).get(field) if field else None
