"""Pydantic's validation errors in plain words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from groupchat.yaml_files.problems import Mistake, Place, Problem, shorten
from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import alternatives, below, is_model, keys, shapes

# By pydantic's error type, or else by its first word. The fields come from the error's context.
_EXPECTED = {
    "expected": "{what}",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite_number": "a number",
    "bool": "true or false",
    "string": "text",
    "string_pattern_mismatch": "text that matches {pattern}",
    "path": "a path",
    "url": "a URL, like https://example.com",
    "url_scheme": "a URL that starts with {expected_schemes}",
    **dict.fromkeys(["list", "tuple", "set", "frozen_set_type", "sequence", "is_instance_of"], "a list"),
    **dict.fromkeys(["dict", "mapping", "model", "dataclass"], "keys and values"),
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "multiple_of": "a multiple of {multiple_of}",
}
MISSING = "this is required, but has no value"
UNKNOWN_KEY = "unknown key"
FOREIGN_KEY = f"{UNKNOWN_KEY}; expected"
"""Starts the message for a key that is not even close to a known one."""
_SECRET_KEY = re.compile(r"(key|token|secret|password|authorization)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Fault:
    """One error, with pydantic's labels for the members of unions taken out of its location."""

    error: ErrorDetails
    place: Place = ()
    branches: tuple[tuple[int, str], ...] = ()
    """For each union on the way: how much of `place` leads to it, and which member this error is about."""
    annotation: Any = None
    """What belongs at `place`; for an unknown key, the model that does not have it."""


def explain(error: ValidationError, model: type[BaseModel]) -> tuple[Problem, ...]:
    """The problems in an error from validating `model`, with no source and no lines."""
    faults = [
        _follow(_Fault(details), model, details["loc"]) or _Fault(details, _without_labels(details["loc"]))
        for details in error.errors(include_url=False)
        if details["type"] != "default_factory_not_called"
    ]
    return tuple(dict.fromkeys(_problems(_without_echoes(faults))))


def _without_labels(location: Place) -> Place:
    return tuple(step for step in location if "[" not in str(step))


def _follow(fault: _Fault, annotation: Any, location: Place) -> _Fault | None:
    if location in ((), ("[key]",)):
        return replace(fault, annotation=annotation)
    step, rest = location[0], location[1:]
    members = alternatives(annotation)
    if len(members) > 1:
        fault = replace(fault, branches=(*fault.branches, (len(fault.place), str(step))))
        members.sort(key=lambda member: not _is_labelled(member, str(step)))
        return next(filter(None, (_follow(fault, member, rest) for member in members)), None)
    fault = replace(fault, place=(*fault.place, step))
    if not rest and is_model(members[0]) and fault.error["type"] == "extra_forbidden":
        return replace(fault, annotation=members[0])
    inner = below(members[0], step)
    return None if inner is None else _follow(fault, inner, rest)


def _is_labelled(member: Any, label: str) -> bool:
    """Whether `label` names this member of a union, by its class or by its tag."""
    return any(
        shape.__name__ in re.findall(r"\w+", label)
        or any(label in getattr(annotation, "__args__", ()) for annotation in keys(shape).values())
        for shape in shapes(member)
        if is_model(shape)
    )


def _without_echoes(faults: list[_Fault]) -> list[_Fault]:
    """Drops what only follows from another fault: a list short of its bad items, a mistyped key missing."""
    parents = {fault.place[:length] for fault in faults for length in range(len(fault.place))}
    meant = {
        (fault.branches, *fault.place[:-1], _closest(str(fault.place[-1]), list(keys(fault.annotation))))
        for fault in faults
        if fault.error["type"] == "extra_forbidden"
    }
    return [
        fault
        for fault in faults
        if not (fault.error["type"] == "too_short" and fault.place in parents)
        and not (fault.error["type"] == "missing" and (fault.branches, *fault.place) in meant)
    ]


def _problems(faults: list[_Fault]) -> Iterator[Problem]:
    """A union fails once for each member. Report the member that was meant, or else what all would take."""
    unions: dict[Place, dict[str, list[_Fault]]] = {}
    for fault in faults:
        if fault.branches:
            length, label = fault.branches[0]
            members = unions.setdefault(fault.place[:length], {})
            members.setdefault(label, []).append(replace(fault, branches=fault.branches[1:]))
        else:
            yield _problem(fault)
    for place, members in unions.items():
        meant = [group for group in members.values() if any(_fits(fault, place) for fault in group)]
        if meant:
            yield from _problems(min(meant, key=len))
        else:
            yield Problem("", None, place, _mismatch([fault for group in members.values() for fault in group]))


def _fits(fault: _Fault, place: Place) -> bool:
    """Whether the value at `place` is of the right kind for the member that `fault` is about."""
    kind = fault.error["type"]
    return fault.place != place or kind.startswith(("greater", "less")) or not _expectations(fault.error)


def _problem(fault: _Fault) -> Problem:
    cause = fault.error.get("ctx", {}).get("error")
    if isinstance(cause, Mistake):
        return Problem("", None, fault.place + cause.path, cause.message)
    if isinstance(cause, Exception):
        return Problem("", None, fault.place, str(cause))
    return Problem("", None, fault.place, _message(fault))


def _message(fault: _Fault) -> str:
    error = fault.error
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return MISSING
    if kind == "extra_forbidden":
        known = list(keys(fault.annotation))
        if guess := _closest(str(fault.place[-1]), known):
            return f'{UNKNOWN_KEY}; did you mean "{guess}"?'
        if known:
            return f"{FOREIGN_KEY} {_either(known)}"
        return UNKNOWN_KEY
    if kind == "union_tag_not_found":
        return f"{context['discriminator']} is required here".replace("'", '"')
    if kind == "string_too_short" and context["min_length"] == 1:
        return "this cannot be empty"
    if kind.removeprefix("string_") in ("too_short", "too_long"):
        if "short" in kind:
            bound, limit = "least", context["min_length"]
        else:
            bound, limit = "most", context["max_length"]
        one, many = ("character", "characters") if "string" in kind else ("entry", "entries")
        got = f", got {len(error['input']):,}" if hasattr(error["input"], "__len__") else ""
        return f"expected at {bound} {limit:,} {one if limit == 1 else many}{got}"
    if _expectations(error):
        return _mismatch([fault])
    return re.sub(r"^(Input|Value) should be", "expected", error["msg"])


def _choices(error: ErrorDetails) -> list[str]:
    if error["type"] not in ("literal_error", "enum", "union_tag_invalid"):
        return []
    listed = error["ctx"].get("expected") or error["ctx"]["expected_tags"]
    return [quoted or bare for quoted, bare in re.findall(r"'([^']*)'|(-?\d+|True|False)", listed)]


def _expectations(error: ErrorDetails) -> list[str]:
    kind = error["type"]
    template = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0])
    if template is None or "_too_" in kind:
        return _choices(error)
    context = {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in error.get("ctx", {}).items()
    }
    return [template.format_map(context)]


def _mismatch(faults: Sequence[_Fault]) -> str:
    """Says what any of `faults` would have taken instead of the one value that they all refused."""
    value = faults[0].error.get("ctx", {}).get("tag", faults[0].error["input"])
    expected = list(dict.fromkeys(option for fault in faults for option in _expectations(fault.error)))
    message = f"expected {_either(expected)}"
    if any(map(_is_secret, faults)):
        return message
    message += f", got {_describe(value)}"
    choices = [choice for fault in faults for choice in _choices(fault.error)]
    if isinstance(value, str) and (guess := _closest(value, choices)):
        return f'{message}; did you mean "{guess}"?'
    if "text" in expected and isinstance(value, dict | list):
        return f"{message}; put text in quotes if it has a colon or starts with a bracket"
    if "a list" in expected and isinstance(value, str):
        return f"{message}; put the entries in square brackets, with commas between them"
    return message


def _is_secret(fault: _Fault) -> bool:
    return bool(
        SecretStr in shapes(fault.annotation)
        or "headers" in fault.place
        or (fault.place and _SECRET_KEY.search(str(fault.place[-1])))
        or re.search(r"://[^/\s]{0,200}@", str(fault.error["input"]))
    )


def _describe(value: object) -> str:
    match value:
        case None | "":
            return "nothing"
        case bool():
            return str(value).lower()
        case str():
            return f'"{shorten(value)}"'
        case dict() | BaseModel():
            return "keys and values"
        case list() | tuple() | set():
            return "a list"
        case _:
            return shorten(str(value))


def _closest(typed: str, options: list[str]) -> str | None:
    spellings = {snake_case(option): option for option in options}
    matches = get_close_matches(snake_case(typed[:100]), spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None


def _either(options: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))
