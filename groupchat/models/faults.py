"""Turns what a provider said into what a person is told. The provider's own words go only to the log."""

import json
import re
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any, ClassVar, Self

from groupchat import clock
from groupchat.models.datatypes import Fault, ModelError, Request, Usage
from groupchat.models.lenient import fields_of, read_usage


def how_to_install(extra: str) -> str:
    return (
        f"roundtable[{extra}]. In Roundtable's folder, run one of these: "
        f'pip install ".[{extra}]", uv tool install ".[{extra}]" or make run EXTRAS={extra}'
    )


class FaultMessage(Enum):
    """Each thing that can go wrong: its `Fault`, and the sentence that names the fix."""

    KEY_REFUSED = Fault.KEY, "{host} did not accept our credentials. Check {key}."
    KEY_UNSET = Fault.KEY, "There is no API key for {host}. Set {key}."
    KEY_MALFORMED = Fault.KEY, "The API key for {host} has characters that no key has. Check {key}."
    FORBIDDEN = Fault.KEY, "{host} does not let this key use {model}. Check {key} and its permissions."
    NO_EXTRA = Fault.KEY, f"{{host}} needs the extra {how_to_install('{name}')}"
    VARIABLE_UNSET = Fault.KEY, "The environment variable {name} is not set. It is named {where}."
    HEADER_MALFORMED = Fault.KEY, "The header {name} has characters that no header can have. Check headers {where}."
    NO_AWS_ACCESS = (
        Fault.KEY,
        "A request to {host} could not be signed. Set AWS_REGION, and give it AWS credentials or a Bedrock API key.",
    )
    NO_GOOGLE_ACCESS = (
        Fault.KEY,
        "A request to {host} could not be signed. Set CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID, "
        "and run gcloud auth application-default login or set GOOGLE_APPLICATION_CREDENTIALS.",
    )
    NO_ENTRA_TOKEN = (
        Fault.KEY,
        "Entra ID gave no token for {host}. Run az login, or set the AZURE_* variables.",
    )
    NO_SUCH_MODEL = (
        Fault.MODEL,
        "{host} has no model named {model}. Check ROUNDTABLE_MODEL, or model in the panel file.{example}",
    )
    NOT_FOUND = (
        Fault.MODEL,
        "{host} found nothing at that address for {model}. "
        "Check ROUNDTABLE_MODEL and {url}, which usually ends in /v1.",
    )
    NO_TOOLS = (
        Fault.MODEL,
        "{model} at {host} does not support tools. Give this agent another model or no tools, "
        "or turn on tool calling in the server.",
    )
    CANNOT_SEE = Fault.REJECTED, "{model} cannot see images."
    NO_CREDIT = Fault.QUOTA, "The account at {host} is out of credit or quota. Top it up, or change {key}."
    TOO_LONG = Fault.TOO_LONG, "The discussion is too long for {model}. Set a lower context_tokens {where}."
    CAP_TOO_HIGH = (
        Fault.REJECTED,
        "{model} cannot write as much as was allowed. Set a lower max_output_tokens {where}.",
    )
    REDIRECTED = Fault.REJECTED, "{host} redirected the request. Set {url} to the final address."
    REJECTED = (
        Fault.REJECTED,
        "{host} rejected the request for {model}. Check that it is a chat model, and check profile {where}.",
    )
    EXTRA_FIELD = Fault.REJECTED, "{host} rejected the field {name} for {model}. Check extra_body {where}."
    REFUSED = Fault.REFUSED, "{model} or its content filter declined to answer. Try rewording the topic."
    RATE_LIMITED = Fault.BUSY, "{host} is limiting the rate of requests for {model}. Try again shortly."
    OVERLOADED = Fault.BUSY, "{host} is overloaded or having trouble. Try again shortly."
    UNREACHABLE = Fault.UNREACHABLE, "Could not reach {host}. Check {url}, and that the server is up."
    UNKNOWN_HOST = Fault.UNREACHABLE, "Could not reach {host}, since no host has that name. Check {url}."
    UNTRUSTED = (
        Fault.UNREACHABLE,
        "Could not make a secure connection to {host}. Check {url}, or set SSL_CERT_FILE for a private CA.",
    )
    BAD_PROXY = Fault.UNREACHABLE, "Could not reach {host} through the proxy. Check HTTPS_PROXY and NO_PROXY."
    TOO_SLOW = Fault.TIMEOUT, "{model} did not finish in time. Try again, or raise timeout_seconds {where}."
    BROKE_OFF = Fault.BROKEN, "The answer from {model} broke off before its end. Try again."
    ENDLESS = Fault.BROKEN, "{model} kept writing far past its limit. Try again, or change ROUNDTABLE_MODEL."
    GARBLED = Fault.BROKEN, "{host} sent something that is not a model's answer. Check {url}."


CURED_BY_WAITING = (FaultMessage.RATE_LIMITED, FaultMessage.OVERLOADED, FaultMessage.UNREACHABLE, FaultMessage.TOO_SLOW)


@dataclass
class Progress:
    """How far a call has got, which decides what its failure means."""

    current: ClassVar[ContextVar["Progress"]] = ContextVar("progress")
    """Carries a call's progress to the transport, since no SDK passes anything down."""
    is_watched: bool = True
    """Whether someone follows the answer as it arrives."""
    sent: bool = False
    """The request went out on a connection, so the provider may be working on it."""
    reused: bool = False
    """That connection had served an earlier request."""
    failure: "ProviderError | None" = None
    """What the transport raised, which an SDK may wrap in an error of its own."""
    usage: Usage | None = None


class ProviderError(Exception):
    """A failure in code that does not know which provider it serves. `Endpoint` turns it into a `ModelError`."""

    def __init__(
        self, fault_message: FaultMessage, *, retry_after: float = 0, billed: bool = False, name: str = ""
    ) -> None:
        super().__init__(fault_message.name)  # A library may log this exception, so it holds no words of a provider's.
        self.fault_message = fault_message
        self.retry_after = retry_after
        self.billed = billed
        self.name = name
        """The name of the setting or the extra that the message is about."""

    def as_model_error(self, labels: Mapping[str, str], model: str) -> ModelError:
        fault, words = self.fault_message.value
        message = words.format(model=model, name=self.name, **labels)
        outage = self.fault_message in CURED_BY_WAITING and not self.billed
        return ModelError(fault, message, retry_after=self.retry_after, billed=self.billed, outage=outage)


class ReportedError(ProviderError):
    """An error that the provider itself reported."""

    def __init__(self, status: int, document: Any, *, retry_after: float = 0, billed: bool = False) -> None:
        self.raw_text = " ".join(_error_texts(document))
        """The provider's words. They are not safe to show, since they may hold a key or part of the prompt."""
        self.text = " ".join(self.raw_text[:_LONGEST_REPORT].lower().split())
        # An error inside a 200 may carry the status that it stands for.
        self.status = status if status >= 300 else _inner_status(document)
        retry_after = retry_after or _delay_in(self.text)
        self.usage = read_usage(fields_of(document).get("usage"))
        billed = billed or bool(self.usage) or self.status == _ORIGIN_TIMED_OUT
        super().__init__(_classify(self.status, self.text), retry_after=retry_after, billed=billed)

    @classmethod
    def from_response(cls, status: int, headers: Mapping[str, str], body: bytes) -> Self:
        try:
            document = json.loads(body)
        except (ValueError, RecursionError):
            # A gateway's page can hold any word, so it is judged by its status alone.
            document = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")
        return cls(status, document, retry_after=_retry_after(headers))

    @property
    def is_negotiable(self) -> bool:
        """Whether the request was refused for its form, so that one with fewer features may work."""
        if self.status == 404 and "tool_choice" in self.text:
            return not self.billed  # OpenRouter found no route that takes it.
        return self.status in (400, 422) and self.fault_message is FaultMessage.REJECTED and not self.billed

    @property
    def used_up_the_cap(self) -> bool:
        """Whether the model used up its cap before it had an answer, which OpenAI can report as an error."""
        return self.status == 400 and "output limit was reached" in self.text

    @property
    def refuses_reasoning(self) -> bool:
        """Whether the provider cannot read reasoning that was sent back, as when another account encrypted it."""
        return self.is_negotiable and bool(_UNREADABLE_CARRY.search(self.text))

    @property
    def refuses_pictures(self) -> bool:
        """Whether the provider says that the model takes no pictures. Some say so with a 404 or a 500."""
        says_so = bool(_NO_PICTURES.search(self.text))
        return says_so and self.fault_message not in (FaultMessage.REFUSED, FaultMessage.RATE_LIMITED)

    def most_specific(self, request: Request, extra_fields: Iterable[str]) -> ProviderError:
        """Names the picture, the tools or one of the operator's fields as the cause, if the provider's words do."""
        if request.picture and self.refuses_pictures:
            return ProviderError(FaultMessage.CANNOT_SEE)
        if request.uses_tools and not self.billed and _NO_TOOLS.search(self.text):
            return ProviderError(FaultMessage.NO_TOOLS)
        for name in extra_fields:
            if self.is_negotiable and re.search(rf"\b{re.escape(name.lower())}\b", self.text):
                return ProviderError(FaultMessage.EXTRA_FIELD, name=name)
        return self


_LONGEST_REPORT = 4000
_LONGEST_WAIT = 3600
_ORIGIN_TIMED_OUT = 524
"""Cloudflare passed the request on, and gave up waiting for the answer."""
_DELAY = re.compile(r"(?:retry.?delay\W{1,6}|(?:retry|try again) (?:in|after) )((?:[\d.]{1,20} ?[a-z]{1,12} ?){1,3})")
_DELAY_PART = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|s|m|h)")
_SECONDS_IN = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
# Not `input`: validators echo the request there, and a prompt can hold any word.
_TEXT_FIELDS = ("error", "message", "detail", "msg", "loc", "param", "code", "type", "metadata", "raw", "details")
_UNREADABLE_CARRY = re.compile(
    r"invalid_encrypted_content|encrypted content.{0,200}could not be|required (following|.reasoning.) item"
    r"|invalid .?signature"
)
_NO_TOOLS = re.compile(
    r"(not|n't|no endpoints found that) support (tool(s|.use|.call)|function)"
    r"|\b(tools|tool.use|(tool|function).calling)\W{0,3}(is |are )?(not (supported|enabled|available)|unsupported)"
    r"|enable-auto-tool-choice|tools param requires"
    r"|(unknown|unsupported|unrecognized) (field|parameter|request argument supplied)\W{1,3}tools\b(?![.\[])"
)
_NO_PICTURES = re.compile(r"image|vision|multi.?modal|mmproj|content.{0,40}(must be a|valid) string")

# The first match wins. Words come before statuses, which providers use loosely.
_BY_WORDS = {
    FaultMessage.NO_CREDIT: re.compile(
        r"insufficient.(quota|balance|credit|funds)|credit balance|billing.(hard|not)|out of credit"
        r"|^(?!.*per.(min|sec)).*((usage|spend|spending|credit)[ _](limit|cap\b)|key limit exceeded"
        r"|budget.(has been )?exceeded|exceeded.?budget)"
    ),
    FaultMessage.KEY_REFUSED: re.compile(
        r"(invalid|incorrect).(x-)?api.key|api.key.(not valid|invalid|expired)|valid api key"
    ),
    FaultMessage.TOO_LONG: re.compile(
        r"context.(length|window|size)|(prompt|input) is too long|maximum model length|request.too.large"
        r"|input token count.{0,40}exceeds|maximum prompt length"
    ),
    FaultMessage.REFUSED: re.compile(
        r"content.(filter|policy|management)|flagged|content exists risk|invalid_prompt"
        r"|bio_policy|policy_violation"
    ),
    FaultMessage.NO_SUCH_MODEL: re.compile(
        r"(model|deployment).?not.?(found|exist)|(unknown|invalid|no such).model\b|not a valid model"
        r"|\bmodels?\b[ :/]{1,5}\S{1,200} (does not exist|(is |was )?not found)|not_found_error.{0,20}model"
        r"|model: .{0,100}not_found_error|model identifier is invalid|on-demand throughput isn.t supported"
        r"|publisher model .{0,300}not found"
    ),
    FaultMessage.CAP_TOO_HIGH: re.compile(
        r"max_(completion_|output_)?tokens.{0,60}(too large|at most|less than|valid range|maximum|exceed)"
    ),
}
_BY_STATUS = {
    401: FaultMessage.KEY_REFUSED,
    402: FaultMessage.NO_CREDIT,
    403: FaultMessage.FORBIDDEN,
    404: FaultMessage.NOT_FOUND,
    405: FaultMessage.NOT_FOUND,
    407: FaultMessage.BAD_PROXY,
    408: FaultMessage.TOO_SLOW,
    409: FaultMessage.OVERLOADED,
    413: FaultMessage.TOO_LONG,
    429: FaultMessage.RATE_LIMITED,
    501: FaultMessage.REJECTED,
    505: FaultMessage.REJECTED,
}


def _classify(status: int, text: str) -> FaultMessage:
    for fault_message, pattern in _BY_WORDS.items():
        if pattern.search(text):
            return fault_message
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500:
        return FaultMessage.OVERLOADED
    if status >= 400:
        return FaultMessage.REJECTED
    if status >= 300:
        return FaultMessage.REDIRECTED
    if re.search("rate.limit", text):
        return FaultMessage.RATE_LIMITED
    if "overloaded" in text:
        return FaultMessage.OVERLOADED
    return FaultMessage.BROKE_OFF


def _error_texts(document: Any, depth: int = 8) -> list[str]:
    if isinstance(document, str):
        return [document]
    if isinstance(document, dict):
        if isinstance(delay := document.get("retryDelay"), str):
            return [f"retryDelay: {delay}"]
        document = [document.get(field) for field in _TEXT_FIELDS]
    if isinstance(document, list) and depth:
        return [words for item in document for words in _error_texts(item, depth - 1)]
    return []


def _inner_status(document: Any) -> int:
    match document:
        case {"error": {"code": code}} | {"code": code} if re.fullmatch(r"[45][0-9][0-9]", str(code)):
            return int(code)
        case {"error": {"type": "invalid_request_error"}}:
            return 400
    return 200


def _delay_in(text: str) -> float:
    """Finds the longest delay that an error's text asks for. Gemini gives its delay only there."""
    delays = (
        sum(float(number) * _SECONDS_IN[unit] for number, unit in _DELAY_PART.findall(delay))
        for delay in _DELAY.findall(text)
    )
    return min(max(delays, default=0), _LONGEST_WAIT)


def _retry_after(headers: Mapping[str, str]) -> float:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif ":" in (value := headers.get("retry-after", "0")):
            seconds = parsedate_to_datetime(value).timestamp() - clock.now()
        else:
            seconds = float(value)
    except (ValueError, OverflowError):
        return 0
    return min(seconds, _LONGEST_WAIT) if seconds > 0 else 0
