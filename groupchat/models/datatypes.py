"""The requests, answers and errors that pass between the engine and a model, in no provider's terms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

OnDelta = Callable[[str], None]


def estimate_tokens(text: str) -> int:
    """Estimates a text's tokens. It errs high for prose in any script, so that a reservation covers the real count."""
    return len(text if text.isascii() else text.encode(errors="replace")) // 3 + 1


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model sees it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON schema of its arguments."""


@dataclass(frozen=True)
class ToolCall:
    """A call that an agent asked for."""

    id: str
    """Never empty, and unique within the answer."""
    name: str
    arguments: str
    """The arguments exactly as the model wrote them, which may not be JSON."""


@dataclass(frozen=True)
class Round:
    """An earlier answer of this turn that called tools, with one result for each call."""

    text: str
    calls: tuple[ToolCall, ...]
    results: tuple[str, ...]
    carry: str = ""
    """That answer's `Completion.carry`, such as its reasoning."""


@dataclass(frozen=True)
class Request:
    """One call. `system` and `transcript` are shared by the whole panel; only `task` is the speaker's."""

    model: str | None
    system: str
    transcript: tuple[str, ...]
    task: str
    max_tokens: int
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    """A strict JSON schema with a `title`. A provider that has no such mode is sent none."""
    tools: tuple[ToolSpec, ...] = ()
    rounds: tuple[Round, ...] = ()
    may_call: bool = True
    """False asks for an answer in words, though the tools are still described."""
    picture: str = ""
    """A JPEG in base64, which goes just before the task."""
    watched: bool = True
    """Whether someone follows the stream. If not, it is passed on in a few large pieces, which costs less CPU."""
    reasoning_effort: str | None = None
    sources: int = 0
    """How many of `transcript`'s first parts are the sources, which stay the same while the talk changes."""
    strict: bool = True
    """False for a `schema` that is a program's own, and so may be more than a strict mode takes."""

    @property
    def uses_tools(self) -> bool:
        return bool(self.tools or self.rounds)


def prompt_text(request: Request) -> str:
    """Joins everything in a request that a person, a model or a tool wrote."""
    parts = [request.system, *request.transcript, request.task]
    for earlier in request.rounds:
        parts += (earlier.text, *(call.arguments for call in earlier.calls), *earlier.results)
    return "\n".join(parts)


@dataclass(frozen=True)
class Usage:
    """The tokens that a call used."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its cache."""
    cache_write_tokens: int | None = None
    """The part that it wrote to its cache. None is unknown, which is priced as if it were all the rest."""
    hour_write_tokens: int = 0
    """The part of `cache_write_tokens` that it keeps for an hour, which costs more."""
    usd: float | None = None
    """What the provider itself says that the call cost."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def shows_caching(cached_tokens: int) -> bool:
    """Whether a call read more from the provider's cache than the few tokens that any two prompts may share."""
    return cached_tokens >= 1000


@dataclass(frozen=True)
class Completion:
    """A model's whole answer to one `Request`."""

    text: str
    usage: Usage | None
    """None when the provider reported none."""
    cut_short: bool = False
    """The answer ran into `max_tokens`."""
    tool_calls: tuple[ToolCall, ...] = ()
    carry: str = ""
    """Opaque JSON with what the provider wants back along with the results, such as its reasoning."""


class Fault(StrEnum):
    """Why a call failed, sorted by what a person can do about it."""

    KEY = "key"
    MODEL = "model"
    QUOTA = "quota"
    REJECTED = "rejected"
    REFUSED = "refused"
    TOO_LONG = "too_long"
    BUSY = "busy"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    BROKEN = "broken"

    @property
    def transient(self) -> bool:
        """Whether the same call may well succeed in a moment."""
        return self in (Fault.BUSY, Fault.UNREACHABLE, Fault.TIMEOUT, Fault.BROKEN)


class ModelError(Exception):
    """A failed call. The message is ours and safe to show: it never holds a key or the provider's text."""

    usage: Usage | None = None
    """What the provider reported before the call failed."""

    def __init__(
        self, fault: Fault, message: str, *, retry_after: float = 0, billed: bool = False, outage: bool = False
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.billed = billed
        """Whether the provider may have done work that it charges for."""
        self.outage = outage
        """Nothing was billed, and waiting can cure it: a rate limit, an overloaded server or one that is down."""
