"""Reads values from a provider's JSON, in which any field may be missing or of the wrong type."""

import json
import secrets
from collections.abc import Container
from typing import Any, NoReturn


def token_count(holder: Any, field: str) -> int:
    """Reads a number of tokens that a provider reported. Anything but a plausible number is 0."""
    value = fields_of(holder).get(field)
    if isinstance(value, int | float) and 0 < value < 2**31:
        return int(value)
    return 0


def fields_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [item for item in value if isinstance(item, dict)]
    return []


def unique_id(given: Any, taken: Container[str]) -> str:
    """Returns the id that the provider gave a call, or a new one if that is missing or taken."""
    if given and isinstance(given, str) and given not in taken:
        return valid_unicode(given)
    return secrets.token_hex(5)[:9]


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


def as_object(text: str | bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(text, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)
