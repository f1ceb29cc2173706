"""Reads tool calls from an answer and writes them into the next request, whichever API is in use."""

import json
import re
import secrets
from collections.abc import Container
from typing import Any, NoReturn

from groupchat.models.datatypes import Request, Round, ToolCall


def unique_id(given: Any, taken: Container[str]) -> str:
    """Returns the id that the provider gave a call, or a new one if that is missing or taken."""
    if given and isinstance(given, str) and given not in taken:
        return valid_unicode(given)
    return secrets.token_hex(5)[:9]


def add_call(calls: dict[str, ToolCall], given_id: Any, name: Any, arguments: Any) -> str:
    """Adds a call, as a provider sent it, to those of an answer. Returns the id that it is kept under."""
    call_id = unique_id(given_id, calls)
    calls[call_id] = ToolCall(call_id, valid_unicode(as_text(name)), valid_unicode(as_text(arguments)))
    return call_id


def as_text(arguments: Any) -> str:
    """Returns a value as text. Some servers send a call's parsed arguments in place of their JSON."""
    if isinstance(arguments, str):
        return arguments
    if arguments is None:
        return ""
    return json.dumps(arguments, ensure_ascii=False)


def valid_unicode(text: str) -> str:
    """Joins the surrogate pairs that JSON escapes have split, and replaces lone halves."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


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


def as_object(text: str | bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(text, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)
