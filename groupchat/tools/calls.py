"""The one shape of a tool, whether a function, the sandbox or a server is behind it, and the checks on a call to it.

Arguments are read so that they have one meaning: what a person approves is what runs.
"""

import hashlib
import json
import logging
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from groupchat.models import ToolSpec
from groupchat.models.wire import plain_name
from groupchat.tools.results import Outcome, Result, cut_middle, without_invisibles

logger = logging.getLogger(__name__)

MAX_ARGUMENTS = 200_000
_LONGEST_NAME = 64


class BadArguments(Exception):
    """A call's arguments cannot be used. The message tells the agent what to change."""


@dataclass(frozen=True)
class Tool:
    """A tool that is ready to run: what a model is told of it, how a call is checked and how it is made."""

    spec: ToolSpec
    approval: bool
    repeatable: bool
    """Whether it is safe to run again when a crash lost its result."""
    check: Callable[[dict[str, Any]], object] = field(repr=False)
    """Raises `BadArguments`, and has no effect."""
    perform: Callable[[dict[str, Any]], Awaitable[Result]] = field(repr=False)
    takes_sources: bool = False
    """Whether `perform` also gets the text of the discussion's sources, as `sources`."""

    def problem(self, arguments: str) -> str | None:
        """Tells the agent why these arguments cannot be run. None if they can."""
        try:
            self.check(parse(arguments))
        except BadArguments as error:
            return without_invisibles(str(error))
        return None

    async def run(self, arguments: str, sources: Mapping[str, str] = {}) -> Result:
        """Runs one call. It raises nothing but a cancellation, which also stops the work wherever that is possible."""
        if problem := self.problem(arguments):
            return Result(Outcome.FAILED, problem)
        try:
            values = parse(arguments)
            if self.takes_sources:
                values["sources"] = dict(sources)
            return await self.perform(values)
        except Exception as error:
            logger.exception("The tool %s could not be run", self.spec.name)
            outcome = Outcome.FAILED if self.repeatable else Outcome.UNKNOWN
            return Result(outcome, f"The tool broke down ({type(error).__name__}). Go on without it.")


def spec_name(name: str) -> str:
    """Returns the nearest name that providers accept. One that loses letters gains a digest, to stay distinct."""
    plain = plain_name(name)
    if name.isascii() and 0 < len(plain) <= _LONGEST_NAME:
        return plain
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{plain[: _LONGEST_NAME - len(digest) - 1]}_{digest}"


def parse(arguments: str) -> dict[str, Any]:
    """Reads arguments as one JSON object, and refuses any that two parsers could read differently."""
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
    return BadArguments(f"The arguments are not valid JSON ({cut_middle(reason, 200)}). Send one JSON object.")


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


def misfit_error(faults: Iterable[tuple[Iterable[str | int], str]]) -> BadArguments:
    """Builds the error for the first few faults, each a place in the arguments and what is wrong there."""
    parts = [f"{'.'.join(map(str, place))}: {fault}".removeprefix(": ") for place, fault in islice(faults, 3)]
    listed = "; ".join(cut_middle(part, 240) for part in parts)
    return BadArguments(f"The arguments do not fit this tool ({listed}). Correct them and call it again.")


def check_schema(schema: Mapping[str, Any], values: dict[str, Any]) -> None:
    """Raises `BadArguments` if the values do not fit a JSON schema.

    The library's own checks of patterns and of unique items can take minutes, so ours stand in for them.
    """
    from jsonschema import Draft202012Validator
    from jsonschema.validators import extend, validator_for
    from referencing import Registry

    try:
        if '"patternProperties"' in json.dumps(schema):
            return  # Several of the library's checks run those patterns. The server still checks the call.
        draft = validator_for(schema, default=Draft202012Validator)
        linear = extend(draft, {"pattern": _pattern, "uniqueItems": _unique_items})  # type: ignore[no-untyped-call]
        # A reference to a schema that names its draft would bring the library's checks back.
        unnamed = {key: value for key, value in schema.items() if key != "$schema"}
        # With a registry of its own, the validator fetches no remote reference.
        validator = linear(unnamed, registry=Registry())
        errors = list(islice(validator.iter_errors(values), 3))
    except Exception:
        # A schema that is broken or points elsewhere is no fault of the agent's. Its server still checks the call.
        return
    if errors:
        raise misfit_error((error.absolute_path, error.message) for error in errors)


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator | None:
    """Compiles a pattern with pydantic, which never backtracks. One that needs to is left to the server."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern))
    except SchemaError:
        return None


def _pattern(validator: Any, pattern: str, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and (matcher := _matcher(pattern)) and not matcher.isinstance_python(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _unique_items(validator: Any, wanted: bool, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if wanted and isinstance(value, list) and len({json.dumps(item, sort_keys=True) for item in value}) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")
