"""Tool calls on their way from a model and back to it, whichever API they travel by."""

import json
import re
import secrets
from collections.abc import Container
from typing import Any, NoReturn

from groupchat.models.datatypes import Request, Round, ToolCall


def unique_id(given: Any, taken: Container[str]) -> str:
    """The id that the provider gave, unless it is missing or used already."""
    if given and isinstance(given, str) and given not in taken:
        return valid_unicode(given)
    return secrets.token_hex(5)[:9]


def as_text(arguments: Any) -> str:
    """Some servers send the parsed arguments in place of their text."""
    if isinstance(arguments, str):
        return arguments
    if arguments is None:
        return ""
    return json.dumps(arguments, ensure_ascii=False)


def valid_unicode(text: str) -> str:
    """Joins the surrogate pairs that JSON escapes have split, and replaces lone halves."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def pack(carry: dict[str, Any]) -> str:
    kept = {field: value for field, value in carry.items() if value}
    return json.dumps(kept, separators=(",", ":")) if kept else ""


def unpack(earlier: Round) -> dict[str, Any]:
    return as_object(earlier.carry) or {}


def sendable(call: ToolCall, request: Request) -> dict[str, str]:
    """The name and arguments to repeat. Servers parse both, and reject the whole request over a bad one."""
    name = call.name
    if all(tool.name != name for tool in request.tools):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"
    return {"name": name, "arguments": "{}" if as_object(call.arguments) is None else call.arguments}


def as_object(text: str) -> dict[str, Any] | None:
    try:
        document = json.loads(text, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)
