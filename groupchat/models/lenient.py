"""Reads values from a provider's JSON, in which any field may be missing or of the wrong type."""

import json
import secrets
from collections.abc import Container
from typing import Any, NoReturn

from groupchat.models.datatypes import Usage

_CACHE_READS = ("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens", "cache_read_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cached_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")


def number_in(holder: Any, field: str) -> float:
    """Reads a number of tokens or dollars that a provider reported. Anything but a plausible number is 0."""
    value = fields_of(holder).get(field)
    return value if isinstance(value, int | float) and 0 < value < 2**31 else 0


def read_usage(reported: Any, *, cache_apart: bool = False) -> Usage | None:
    """Reads the `usage` of any API. With `cache_apart`, its count of the prompt leaves out what the cache handled."""
    fields = fields_of(reported)
    holders = [fields]
    for holder in holders:
        holders += objects_in(list(holder.values()))

    def count(*names: str) -> int:
        return max(int(number_in(holder, name)) for holder in holders for name in names)

    read, output = count("prompt_tokens", "input_tokens"), count("completion_tokens", "output_tokens")
    cached, for_an_hour, total = count(*_CACHE_READS), count("ephemeral_1h_input_tokens"), count("total_tokens")
    written = max(count(*_CACHE_WRITES), count("ephemeral_5m_input_tokens") + for_an_hour)
    # Some gateways pass Claude's counts on as they are, which shows only in sums that do not add up.
    if cache_apart or cached + written > read or total == read + cached + written + output:
        read += cached + written
    if not read:
        return None  # Servers that do not count send zeros, which would make every call free.
    # Gemini and Grok count their reasoning outside the answer, and charge for it as output.
    if (reasoning := count("reasoning_tokens")) > output:
        output += reasoning
    states_writes = written or any(holder.get(name) == 0 for holder in holders for name in _CACHE_WRITES)
    # With the operator's own key, OpenRouter's cost is only its fee.
    upstream = number_in(fields.get("cost_details"), "upstream_inference_cost") if fields.get("is_byok") else 0
    usd = number_in(fields, "cost") + upstream or None
    return Usage(read, max(output, total - read), cached, written if states_writes else None, for_an_hour, usd)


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
