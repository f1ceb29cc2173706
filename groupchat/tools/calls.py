"""The one shape of a tool, whether a function, the sandbox or a server is behind it."""

import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from groupchat.models import ToolSpec
from groupchat.models.rounds import plain_name
from groupchat.tools.arguments import BadArguments, parse
from groupchat.tools.results import Outcome, Result, without_invisibles

logger = logging.getLogger(__name__)

_LONGEST_NAME = 64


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
