"""The one reader of answers that were asked for as JSON. It takes nearly-JSON too, and says what it had to guess."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from json_repair.json_parser import JSONParser

from groupchat.models import ToolCall
from groupchat.models.lenient import as_text, unique_id, valid_unicode

_LONGEST = 60_000
_DEEPEST = 20
_STEPS, _STEPS_A_CHARACTER = 50_000, 4
_START = re.compile(r"""\{\s*+["'“‘]|\{\s*+\w++\s*+:|\{\s*+/[/*]|\[\s*+["'“{]""")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|["{}\[\]]', re.DOTALL)
_FALSE = re.compile(r'("false"|\bfalse\b)|\\["\\]|"(?:[^"\\]|\\.)*+"', re.IGNORECASE | re.DOTALL)
"""Finds `false` as a value, not in a longer string. An escaped quote starts no string, or each is read to the end."""


@dataclass(frozen=True)
class JsonAnswer:
    value: Any = None
    """None if the text has no object or list."""
    exact: bool = False
    """The answer reached its end, and reading it lost no `false`. Only such an answer can approve or run anything."""


@lru_cache(maxsize=64)
def read_structured(text: str) -> JsonAnswer:
    """Finds the first object or list in `text`. The plan reads an answer again at each step, hence the cache."""
    if text.startswith(('"{', '"[')):
        with suppress(ValueError):
            text = json.loads(text)  # The whole answer was written as one string of JSON.
    start = _START.search(text)
    if start is None:
        return JsonAnswer()
    source = text[start.start() :]
    extent = _extent(source)
    if extent is None or extent[0] > _LONGEST:
        return JsonAnswer()
    end, closed = extent
    try:
        value = _value_of(source[:end])
    except (ValueError, RecursionError):
        return JsonAnswer()
    if not isinstance(value, dict | list):
        return JsonAnswer()
    exact = closed and _count_false(source) <= _count_false(json.dumps(value))
    return JsonAnswer(value, exact)


def _value_of(source: str) -> Any:
    with suppress(ValueError):
        return json.loads(source)
    # A model that is held to JSON may write blank lines until its limit.
    return _Repair(source.rstrip()).parse()


class _Repair(JSONParser):
    """The library's parser takes quadratic time or worse on some texts, so it is stopped with a ValueError.

    Its looks at the text are counted, not timed, because a log must be read the same way each time.
    """

    def __init__(self, source: str) -> None:
        self._steps_left = _STEPS + _STEPS_A_CHARACTER * len(source)
        super().__init__(source, json_fd=None, logging=False, try_valid_json_suffix=True)

    @property
    def json_str(self) -> Any:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise ValueError("too far from JSON to repair")
        return self._source

    @json_str.setter
    def json_str(self, source: Any) -> None:
        self._source = source


def _extent(source: str) -> tuple[int, bool] | None:
    """Returns where the value ends and whether it was closed there, or None if it is nested too deeply.

    A string that breaks off is left out, because half of an option or a reason can mean its opposite.
    """
    depth = 0
    for token in _TOKEN.finditer(source):
        if token[0] == '"':
            has_stray_quote = source.rstrip("`\n ").endswith(("}", "]"))
            return (len(source), False) if has_stray_quote else (token.start(), False)
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth > _DEEPEST:
            return None
        if not depth:
            return token.end(), True
    return len(source), False


def _count_false(text: str) -> int:
    return sum(map(bool, _FALSE.findall(text)))


def with_lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): with_lower_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_lower_keys, value))
    return value


def read_calls(written: tuple[str, ...]) -> tuple[ToolCall, ...]:
    """Reads tool calls that a model wrote as text, and not through its API. It gives none unless all are whole."""
    calls: list[ToolCall] = []
    for answer in map(read_structured, written):
        for call in answer.value if isinstance(answer.value, list) else [answer.value]:
            if not (answer.exact and isinstance(call, dict) and isinstance(call.get("name"), str)):
                return ()
            given = {key: value for key, value in call.items() if key not in ("name", "id", "type")}
            if given.keys() - {"arguments", "parameters"} or len(given) > 1:
                return ()
            arguments = as_text(next(iter(given.values()), None))
            calls.append(ToolCall(unique_id(None, ()), valid_unicode(call["name"]), valid_unicode(arguments)))
    return tuple(calls)
