"""Writes the parts of a request that several APIs share, and picks what to give up when a provider refuses one."""

import hashlib
import re
from dataclasses import replace
from typing import Any

from groupchat.models.datatypes import Request, Round, ToolCall, ToolSpec
from groupchat.models.faults import ReportedError
from groupchat.models.lenient import as_object
from groupchat.models.profiles import Dialect

_GAP = "\n\n"
_MATCHED_BREAKPOINTS = 80
_CACHE_BEATS_SCHEMA_FROM = 12_000
"""Past this many characters of shared prompt, a provider's cache is worth more than a schema."""
_SYSTEM_ROLE = re.compile(
    r"system.{0,3}(role|message|prompt|instruction)|role.{0,80}system|developer instruction"
    r"|roles must alternate|only user and assistant"
)
_NO_STREAM = re.compile(
    r"verified to stream|not support stream(ing)?\b"
    r"|\bstream(ing)?\W{1,3}(is )?(not supported|unsupported|does not support)"
)
_JSON_MODE = re.compile(
    r"response.?(format|schema)|text\.format|json.?(schema|object|mode)|structured.output|output.(config|format)"
    r"|compiled grammar|schema is too complex"
)
_EFFORT = re.compile(r"effort|\b(reasoning|thinking)\b|output_config(?!\.format)")
_JSON_BESIDE_TOOLS = re.compile(rf"(?=.*(tool|function.call)).*({_JSON_MODE.pattern}|mime.type|grammar)", re.DOTALL)


def common_fields(request: Request, model: str, dialect: Dialect) -> dict[str, Any]:
    """Returns the fields that have the same name and meaning in every API."""
    fields: dict[str, Any] = {"model": model, "stream": dialect.stream}
    if dialect.temperature and request.temperature is not None:
        fields["temperature"] = request.temperature
    if dialect.cache_key:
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
    return dialect.json_mode


def effort(request: Request, dialect: Dialect) -> str | None:
    return None if request.reasoning_effort in dialect.refused_efforts else request.reasoning_effort


def named_schema(request: Request) -> dict[str, Any]:
    schema = dict(request.schema or {})
    return {"name": plain_name(schema.get("title", "answer"))[:64], "strict": request.strict, "schema": schema}


def tool_definition(tool: ToolSpec) -> dict[str, Any]:
    # OpenAI refuses an object schema with no `properties`, which is how many tools say that they take nothing.
    parameters = {"type": "object", "properties": {}, **tool.parameters}
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def forbids_calls(request: Request, dialect: Dialect) -> bool:
    return bool(request.tools) and not request.may_call and dialect.tool_choice


def opening_messages(request: Request, dialect: Dialect, text_type: str) -> list[dict[str, Any]]:
    """Writes the messages up to the task. Chat Completions and Responses differ only in `text_type`."""
    if request.picture:
        before = {"type": text_type, "text": _GAP.join((request.system, *request.transcript))}
        picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{request.picture}"}}
        return [{"role": "user", "content": [before, picture, {"type": text_type, "text": request.task}]}]
    if not dialect.system_role:
        return [{"role": "user", "content": _GAP.join((request.system, *request.transcript, request.task))}]
    if dialect.cache_marks:
        rules, content = claude_parts(request, marks=True)
        return [{"role": "system", "content": [rules]}, {"role": "user", "content": content}]
    if not dialect.cache_breakpoints:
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


def fall_back(dialect: Dialect, request: Request, error: ReportedError) -> Dialect | None:
    """Returns the dialect without the first feature that was sent and that the error names."""
    if not error.is_negotiable or (request.picture and error.refuses_pictures):
        return None
    if dialect.cache_breakpoints and re.search("prompt_cache_(breakpoint|options)", error.text):
        return replace(dialect, cache_breakpoints=False)
    if dialect.cache_marks and "cache_control" in error.text:
        return replace(dialect, cache_marks=False)
    if dialect.cache_key and "prompt_cache_key" in error.text:
        return replace(dialect, cache_key=False)
    if dialect.stream and _NO_STREAM.search(error.text):
        return replace(dialect, stream=False)
    if dialect.stream_options and re.search("stream_options|include_usage", error.text):
        return replace(dialect, stream_options=False)
    if dialect.temperature and request.temperature is not None and "temperature" in error.text:
        return replace(dialect, temperature=False)
    if forbids_calls(request, dialect) and re.search("tool.choice", error.text):
        return replace(dialect, tool_choice=False)
    if request.tools and dialect.reasoning_field and re.search(dialect.reasoning_field.replace("_", "."), error.text):
        return replace(dialect, reasoning_field=None)
    if (wanted := effort(request, dialect)) and _EFFORT.search(error.text):
        return replace(dialect, refused_efforts=dialect.refused_efforts | {wanted})
    if request.tools and json_mode(request, dialect) and _JSON_BESIDE_TOOLS.match(error.text):
        return replace(dialect, json_with_tools=False)
    if json_mode(request, dialect) and _JSON_MODE.search(error.text):
        return replace(dialect, json_mode="json_object" if dialect.json_mode == "json_schema" else None)
    if dialect.token_field in error.text:
        # Never dropped: the budget rests on the cap.
        legacy = dialect.token_field == "max_tokens"
        return replace(dialect, token_field="max_completion_tokens" if legacy else "max_tokens")
    if dialect.system_role and _SYSTEM_ROLE.search(error.text):
        return replace(dialect, system_role=False, cache_breakpoints=False)
    return None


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
