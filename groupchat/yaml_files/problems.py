"""What is wrong with a file, and where: pydantic's errors in plain words, and many of them in a few lines."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from typing import Any, Literal

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import keys, shape_at

Place = tuple[str | int, ...]
"""The keys and list positions that lead from the top of a document to one value."""

# By pydantic's error type, or else by its first word. The fields come from the error's context.
_EXPECTED = {
    "expected": "{what}",
    "int": "a whole number",
    "float": "a number",
    "finite_number": "a number",
    "bool": "true or false",
    "string": "text",
    "string_pattern_mismatch": "text that matches {pattern}",
    "tuple": "a list",
    "dict": "keys and values",
    "model": "keys and values",
    "greater_than": "more than {gt:.15g}",
    "greater_than_equal": "at least {ge:.15g}",
    "less_than_equal": "at most {le:.15g}",
}
_SECRET_KEY = re.compile(r"(key|token|secret|password|authorization)$", re.IGNORECASE)
_FEW_MISTAKES = 2
_MAX_LISTED = 5


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault. `source` and `path` are empty, and `line` is None, where they do not apply."""

    source: str
    line: int | None
    path: Place
    message: str
    kind: Literal["missing_key", "mistyped_key", "foreign_key", "other"] = "other"
    """An unknown key is mistyped if it is close to a known one, and foreign if it is not."""

    def __str__(self) -> str:
        where = ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else ""]))
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in self.path)
        parts = filter(None, [where, path.removeprefix("."), self.message])
        return " ".join(": ".join(parts).splitlines())


class FileError(ValueError):
    """A file cannot be used. Its text is one line for each problem, unless it has a `summary` of them."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems
        self.summary = ""

    def __str__(self) -> str:
        return self.summary or "\n".join(map(str, self.problems))


class Mistake(ValueError):
    """Raised by a validator to point at a place below the model or field that it checks."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: Place = path


def shorten(text: str, limit: int = 60) -> str:
    """Keeps enough of what was typed to recognise it, and nothing that a terminal would act on."""
    start = "".join(char if char.isprintable() else " " for char in text[:limit])
    return start + "…" if len(text) > limit else start


def _join_words(words: list[str], conjunction: str) -> str:
    """Joins words as in "a, b or c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def explain(error: ValidationError, model: type[BaseModel]) -> tuple[Problem, ...]:
    """Lists the problems in an error from validating `model`. They have no source and no lines.

    What only follows from another problem is left out: a list that is short of its bad entries, and a required key
    that is there but mistyped.
    """
    errors = error.errors(include_url=False)
    parents = {each["loc"][:length] for each in errors for length in range(len(each["loc"]))}
    unknown = [each["loc"] for each in errors if each["type"] == "extra_forbidden"]
    mistyped = {(*place[:-1], _closest(str(place[-1]), _keys_beside(place, model))) for place in unknown}
    problems = [
        _problem(each, model)
        for each in errors
        if not (each["type"] == "too_short" and each["loc"] in parents)
        and not (each["type"] == "missing" and each["loc"] in mistyped)
    ]
    return tuple(dict.fromkeys(problems))


def _problem(error: ErrorDetails, model: type[BaseModel]) -> Problem:
    place = tuple(step for step in error["loc"] if step != "[key]")
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Mistake):
        place += cause.path
    if isinstance(cause, Exception):
        return Problem("", None, place, str(cause))
    if error["type"] == "missing":
        return Problem("", None, place, "this is required, but has no value", "missing_key")
    if error["type"] == "extra_forbidden":
        known = _keys_beside(place, model)
        if guess := _closest(str(place[-1]), known):
            return Problem("", None, place, f'unknown key; did you mean "{guess}"?', "mistyped_key")
        return Problem("", None, place, f"unknown key; expected {_join_words(known, 'or')}", "foreign_key")
    if error["type"].endswith(("too_short", "too_long")):
        return Problem("", None, place, _wrong_length(error))
    return Problem("", None, place, _wrong_value(error, secret=_is_secret(error["input"], place, model)))


def _keys_beside(place: Place, model: type[BaseModel]) -> list[str]:
    return list(keys(shape_at(model, *place[:-1])))


def _wrong_length(error: ErrorDetails) -> str:
    if error["type"] == "string_too_short" and error["ctx"]["min_length"] == 1:
        return "this cannot be empty"
    if "min_length" in error["ctx"]:
        bound, limit = "least", error["ctx"]["min_length"]
    else:
        bound, limit = "most", error["ctx"]["max_length"]
    one, many = ("character", "characters") if isinstance(error["input"], str) else ("entry", "entries")
    return f"expected at {bound} {limit:,} {one if limit == 1 else many}, got {len(error['input']):,}"


def _wrong_value(error: ErrorDetails, *, secret: bool) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    choices = []
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"'([^']*)'", context["expected"])
        expected = _join_words(choices, "or")
    elif template := _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0]):
        expected = template.format_map(context)
    else:
        return re.sub(r"^(Input|Value) should be", "expected", error["msg"])
    if secret:
        return f"expected {expected}"
    message = f"expected {expected}, got {_describe(value)}"
    if isinstance(value, str) and (guess := _closest(value, choices)):
        return f'{message}; did you mean "{guess}"?'
    if kind == "string_type" and isinstance(value, dict | list):
        return f"{message}; put text in quotes if it has a colon or starts with a bracket"
    if kind == "tuple_type" and isinstance(value, str):
        return f"{message}; put the entries in square brackets, with commas between them"
    return message


def _is_secret(value: object, place: Place, model: type[BaseModel]) -> bool:
    """Whether a value may be a credential, going by its type, its key, or a password in a URL."""
    return bool(
        shape_at(model, *place) is SecretStr
        or {"headers", "env"}.intersection(place)
        or (place and _SECRET_KEY.search(str(place[-1])))
        or re.search(r"://[^/\s]{0,200}@", str(value))
    )


def _describe(value: object) -> str:
    match value:
        case None | "":
            return "nothing"
        case str():
            return f'"{shorten(value)}"'
        case dict():
            return "keys and values"
        case list():
            return "a list"
        case _:
            return shorten(str(value))


def _closest(typed: str, options: list[str]) -> str | None:
    spellings = {snake_case(option): option for option in options}
    matches = get_close_matches(snake_case(typed[:100]), spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None


@dataclass(frozen=True, slots=True)
class Example:
    """A good file, to show to someone whose file is nothing like it. `kind` is a phrase such as "a panel file"."""

    kind: str
    text: str

    def __str__(self) -> str:
        return f"This is what {self.kind} looks like:\n{textwrap.indent(self.text.rstrip(), '  ')}"


def summarise(problems: Sequence[Problem], data: Any, model: type[BaseModel], example: Example) -> str:
    """Words what to say instead of the `problems` of the mapping `data`, or nothing if they are few."""
    unknown, missing = _top_keys(problems, "mistyped_key", "foreign_key"), _top_keys(problems, "missing_key")
    known = len(data) - len(unknown)
    # A required key that is only mistyped is not reported as missing.
    lacks_all = len(missing) == sum(field.is_required() for field in model.model_fields.values())
    mostly_foreign = len(_top_keys(problems, "foreign_key")) > max(known, _FEW_MISTAKES)
    if (unknown and not known and lacks_all) or (missing and mostly_foreign):
        cause = f"this is not {example.kind}: it has {_listed(unknown)}, but no {' or '.join(missing)}"
        return f"{Problem(problems[0].source, None, (), cause)}\n{example}"

    foreign = [problem for problem in problems if problem.kind == "foreign_key"]
    # A key that is missing beside a foreign one probably goes by that name, which is one mistake.
    parents = {problem.path[:-1] for problem in foreign}
    mistakes = sum(problem.kind != "missing_key" or problem.path[:-1] not in parents for problem in problems)
    if mistakes <= _FEW_MISTAKES:
        return ""
    alike: dict[object, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(_likeness(problem, data), []).append(problem)
    lines = [_said_once(*group) for group in alike.values()]
    if len(foreign) > mistakes / 2:
        lines.append(str(example))
    return "\n".join(lines)


def _top_keys(problems: Sequence[Problem], *kinds: str) -> list[str]:
    return [str(problem.path[0]) for problem in problems if len(problem.path) == 1 and problem.kind in kinds]


def _likeness(problem: Problem, data: Any) -> object:
    """Gives the same value for one mistake in any entry of a list, even if its message opens with the entry's name."""
    try:
        message = problem.message.removeprefix(reduce(getitem, problem.path, data)["name"])
    except (LookupError, TypeError):
        message = problem.message
    return tuple(step if isinstance(step, str) else None for step in problem.path[:-1]), message


def _said_once(first: Problem, *others: Problem) -> str:
    if not others:
        return str(first)
    keys = [key for other in others for key in other.path[-1:] if isinstance(key, str) and key != first.path[-1]]
    lines = list(dict.fromkeys(str(other.line) for other in others if other.line != first.line))
    where = []
    if keys:
        where.append(f"for {_listed(keys)}")
    if lines:
        where.append(f"on {'line' if len(lines) == 1 else 'lines'} {_listed(lines)}")
    return f"{first} (likewise {', '.join(where) or 'for the later entries'})"


def _listed(items: Iterable[str]) -> str:
    names = [shorten(item) for item in dict.fromkeys(items)]
    if len(names) > _MAX_LISTED:
        names[_MAX_LISTED - 1 :] = [f"{len(names) - _MAX_LISTED + 1} more"]
    return _join_words(names, "and")
