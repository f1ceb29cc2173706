"""Says pydantic's validation errors in plain words."""

import re
from difflib import get_close_matches

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from groupchat.yaml_files.problems import Mistake, Place, Problem, join_words, shorten
from groupchat.yaml_files.scalars import snake_case
from groupchat.yaml_files.shapes import keys, shape_at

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
        return Problem("", None, place + cause.path, str(cause))
    if isinstance(cause, Exception):
        return Problem("", None, place, str(cause))
    if error["type"] == "missing":
        return Problem("", None, place, "this is required, but has no value", "missing_key")
    if error["type"] == "extra_forbidden":
        known = _keys_beside(place, model)
        if guess := _closest(str(place[-1]), known):
            return Problem("", None, place, f'unknown key; did you mean "{guess}"?', "mistyped_key")
        return Problem("", None, place, f"unknown key; expected {join_words(known, 'or')}", "foreign_key")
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
        expected = join_words(choices, "or")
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
