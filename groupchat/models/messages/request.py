"""Writes the body of a request to Claude's Messages API."""

import json
import re
from contextlib import suppress
from typing import Any

from groupchat.models import wire
from groupchat.models.datatypes import Request, Round
from groupchat.models.dialect import Dialect, Feature
from groupchat.models.tool_schemas import tool_definition
from groupchat.models.wire import carried, plain_name, repeated_call

_OPEN_OBJECT = re.compile(r'"additionalProperties": (?!false)|"patternProperties"')


def encode(request: Request, model: str, dialect: Dialect) -> dict[str, Any]:
    system, content = wire.claude_parts(request, marks=dialect.has(Feature.CACHE_MARKS))
    if request.picture:
        source = {"type": "base64", "media_type": "image/jpeg", "data": request.picture}
        content.insert(-1, {"type": "image", "source": source})
    messages: list[dict[str, Any]] = [{"role": "user", "content": content}]
    for earlier in request.rounds:
        messages += _round(earlier, request)
    if request.rounds and dialect.has(Feature.CACHE_MARKS):
        wire.mark_for_cache(messages[-1]["content"][-1])  # The next round begins with all of this request.
    body = {
        **wire.common_fields(request, model, dialect),
        "system": [system],
        "messages": messages,
        "max_tokens": request.max_tokens,
    }
    for function in map(tool_definition, request.tools):
        function["input_schema"] = function.pop("parameters")
        body.setdefault("tools", []).append(function)
    if wire.forbids_calls(request, dialect):
        body["tool_choice"] = {"type": "none"}
    if (effort := dialect.effort_for(request.reasoning_effort)) == "none":
        body["thinking"] = {"type": "disabled"}
    elif effort:
        body["output_config"] = {"effort": effort}
    if wire.json_mode(request, dialect) == "json_schema" and (schema := _schema(dict(request.schema or {}))):
        body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    return body


def _schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the schema in the subset that Claude takes, or None if it does not fit.

    An object with free keys does not: the SDK would close it, and it could then only be empty.
    """
    from anthropic import transform_schema

    with suppress(ValueError):
        if not _OPEN_OBJECT.search(json.dumps(schema)):
            return transform_schema(schema)
    return None


def _round(earlier: Round, request: Request) -> list[dict[str, Any]]:
    """Writes an earlier answer and its results. Thinking must go back where it stood, so kept blocks are reused."""
    uses, results = {}, []
    for call, result in zip(earlier.calls, earlier.results, strict=True):
        id_, sent = plain_name(call.id), repeated_call(call, request)
        uses[call.id] = {"type": "tool_use", "id": id_, "name": sent["name"], "input": json.loads(sent["arguments"])}
        results.append({"type": "tool_result", "tool_use_id": id_, "content": result})
    kept = carried(earlier, "content") or [{"type": "text", "text": earlier.text}]
    said = [uses.pop(block["id"], None) if block["type"] == "tool_use" else block for block in kept]
    blocks = [block for block in said if block and (block["type"] != "text" or block["text"].strip())]
    return [{"role": "assistant", "content": [*blocks, *uses.values()]}, {"role": "user", "content": results}]
