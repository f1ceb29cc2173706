"""Reads a call's arguments so that they have one meaning: what a person approves is what runs."""

import json
import math
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from groupchat.tools.results import shorten

MAX_ARGUMENTS = 200_000


class BadArguments(Exception):
    """Its message tells the agent what to change."""


def parse(arguments: str) -> dict[str, Any]:
    if len(arguments) > MAX_ARGUMENTS:
        raise BadArguments(f"The arguments are too long. Send at most {MAX_ARGUMENTS:,} characters.")
    try:
        values = json.loads(
            arguments.strip() or "{}", object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite
        )
        json.dumps(values, ensure_ascii=False).encode()
    except UnicodeError:
        raise _malformed("they hold half of a surrogate pair") from None
    except RecursionError:
        raise _malformed("they are nested too deeply") from None
    except ValueError as error:
        raise _malformed(str(error)) from None
    if not isinstance(values, dict):
        raise BadArguments('The arguments must be one JSON object, like {"name": "value"}.')
    return values


def _malformed(reason: str) -> BadArguments:
    return BadArguments(f"The arguments are not valid JSON ({shorten(reason, 200)}). Send one JSON object.")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"the key {key!r} appears twice")
        values[key] = value
    return values


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number} is not a finite number")
    return value


def misfit(faults: Iterable[tuple[Iterable[str | int], str]]) -> BadArguments:
    """Words the first few faults, each a place in the arguments and what is wrong there."""
    parts = [f"{'.'.join(map(str, place))}: {fault}".removeprefix(": ") for place, fault in islice(faults, 3)]
    listed = "; ".join(shorten(part, 240) for part in parts)
    return BadArguments(f"The arguments do not fit this tool ({listed}). Correct them and call it again.")


def check_schema(schema: Mapping[str, Any], values: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        # With a registry of its own, the validator fetches no remote reference.
        validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
        errors = list(islice(validator.iter_errors(values), 3))
    except Exception:
        # A schema that is broken or points elsewhere is no fault of the agent's. Its server still checks the call.
        return
    if errors:
        raise misfit((error.absolute_path, error.message) for error in errors)
