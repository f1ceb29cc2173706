"""Writes the body of a request to the Responses API. The provider stores nothing, so each holds the whole turn."""

from typing import Any

from groupchat.models import wire
from groupchat.models.datatypes import Request, Round
from groupchat.models.dialect import Dialect
from groupchat.models.tool_schemas import tool_definition
from groupchat.models.wire import carried, repeated_call

_FEWEST_OUTPUT_TOKENS = 16


def encode(request: Request, model: str, dialect: Dialect) -> dict[str, Any]:
    items = wire.opening_messages(request, dialect, "input_text")
    for earlier in request.rounds:
        items += _round(earlier, request, dialect)
    # The cache keeps its implicit breakpoint, since the next round begins with all of this request.
    body = {
        **wire.common_fields(request, model, dialect),
        "input": items,
        "store": False,
        "max_output_tokens": max(request.max_tokens, _FEWEST_OUTPUT_TOKENS),
    }
    if dialect.sent_back:
        body["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        # Strict is the default here, and would refuse most schemas that were not written for it.
        body["tools"] = [{"type": "function", **tool_definition(tool), "strict": False} for tool in request.tools]
    if wire.forbids_calls(request, dialect):
        body["tool_choice"] = "none"
    if effort := dialect.effort_for(request.reasoning_effort):
        body["reasoning"] = {"effort": effort}
    if mode := wire.json_mode(request, dialect):
        schema = wire.named_schema(request) if mode == "json_schema" else {}
        body["text"] = {"format": {"type": mode, **schema}}
    return body


def _round(earlier: Round, request: Request, dialect: Dialect) -> list[dict[str, Any]]:
    """Writes an earlier answer and its results. Order and ids are kept, since reasoning must precede its item."""
    calls = {
        call.id: {"type": "function_call", "call_id": call.id, **repeated_call(call, request)} for call in earlier.calls
    }
    items = _own_items(earlier) if dialect.sent_back else []
    for item in items:
        if item.get("type") == "function_call":
            item.update(calls[item["call_id"]])
    if not items:
        said = [{"role": "assistant", "content": earlier.text}] if earlier.text else []
        items = [*said, *calls.values()]
    for call, result in zip(earlier.calls, earlier.results, strict=True):
        items.append({"type": "function_call_output", "call_id": call.id, "output": result})
    return items


def _own_items(earlier: Round) -> list[dict[str, Any]]:
    """Returns the items that the answer came in, or none if they cannot all go back."""
    items = carried(earlier, "output")
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return []
    called = [item.get("call_id") for item in items if item.get("type") == "function_call"]
    readable = all(item.get("encrypted_content") for item in items if item.get("type") == "reasoning")
    if readable and called == [call.id for call in earlier.calls]:
        return items
    return []
