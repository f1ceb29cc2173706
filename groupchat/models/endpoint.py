"""Calls to one provider: the deadline, and what each of its models has turned out to accept."""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from groupchat.models import responses_wire, wire
from groupchat.models.answer import AnswerReader
from groupchat.models.causes import CauseLog
from groupchat.models.chat_answer import ChatAnswerReader
from groupchat.models.chat_calls import ChatCalls
from groupchat.models.credentials import Credentials
from groupchat.models.exchange import Completion, Request, Usage, estimate_tokens, prompt_text
from groupchat.models.faults import FaultMessage, Labels, Progress, ProviderError, ReportedError
from groupchat.models.profiles import PROFILES, Dialect
from groupchat.models.provider import Provider
from groupchat.models.responses_answer import ResponsesAnswerReader

if TYPE_CHECKING:
    from groupchat.models.body import Body
    from groupchat.models.connection import Connection

PROBE_SECONDS = 5.0
USAGE_SECONDS = 5.0
"""How long a finished answer waits for its token count."""
_DRAIN_SECONDS = 0.1
"""How long a closed stream waits for the end of its body, which lets the connection be used again."""
_MOST_LISTING_BYTES = 8 * 2**20


@dataclass(frozen=True)
class _Call:
    model: str
    request: Request
    on_delta: Callable[[str], None] | None
    watched: bool
    progress: Progress = field(default_factory=Progress)


class Endpoint:
    def __init__(self, provider: Provider, name: str | None) -> None:
        self.provider = provider
        self._profile = PROFILES[provider.profile]
        self._labels = _labels(provider, name)
        self._causes = CauseLog(self._labels.host)
        self._credentials = Credentials(provider)
        self._dialects: dict[tuple[str, bool], Dialect] = {}
        """By model and whether tools are in use, since a refusal may hold only with them or only without."""
        self._connection: Connection | None = None

    async def complete(self, model: str, request: Request, on_delta: Callable[[str], None] | None) -> Completion:
        call = _Call(model, request, on_delta, request.watched and on_delta is not None)
        try:
            return await self._complete_in_time(call)
        except ProviderError as failure:
            raise failure.fault_message.error(
                self._labels, model, retry_after=failure.retry_after, billed=failure.billed
            ) from None

    async def probe(self, model: str) -> None:
        try:
            listed = await self._list_models()
        except ProviderError as failure:
            if _bars_the_way(failure):
                raise failure.fault_message.error(self._labels, model) from None
            return
        known = listed is None or not listed.isdisjoint((model.lower(), f"{model.lower()}:latest"))
        if self._profile.lists_every_model and not known:
            raise FaultMessage.NO_SUCH_MODEL.error(self._labels, model)

    async def aclose(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.aclose()
        await self._credentials.aclose()

    def _connect(self) -> "Connection":
        if self._connection is None:
            from groupchat.models.connection import Connection

            self._connection = Connection(self.provider.base_url)
        return self._connection

    async def _complete_in_time(self, call: _Call) -> Completion:
        connection = self._connect()
        key = await self._credentials.key()
        deadline = asyncio.timeout(self.provider.timeout_seconds)
        try:
            async with deadline:
                if call.request.picture and await self._is_blind(connection, key, call.model):
                    raise ProviderError(FaultMessage.CANNOT_SEE)
                return await self._negotiate(connection, key, call)
        except TimeoutError:
            if not deadline.expired():
                raise
            if call.progress.sent:
                raise ProviderError(FaultMessage.TOO_SLOW, billed=True) from None
            raise ProviderError(FaultMessage.UNREACHABLE) from None

    async def _is_blind(self, connection: "Connection", key: str | None, model: str) -> bool:
        """False if the provider does not say."""
        if (path := self._profile.capabilities_path) is None:
            return False
        url, body = self.provider.base_url.removesuffix(self._profile.path) + path, wire.serialize({"model": model})
        try:
            async with connection.send(url, key, body=body) as arriving:
                return "vision" not in json.loads(await arriving.read_up_to(_MOST_LISTING_BYTES))["capabilities"]
        except (ReportedError, ValueError, KeyError, TypeError, RecursionError):
            return False
        except ProviderError as failure:
            raise _unbilled(failure) from None

    async def _negotiate(self, connection: "Connection", key: str | None, call: _Call) -> Completion:
        """Sends the request, giving up what the provider names. Only a dialect that worked is remembered."""
        model, request = call.model, call.request
        with_tools = bool(request.tools or request.rounds)
        dialect = self._dialects.get((model, with_tools), self._profile.dialect)
        refused: set[Dialect] = set()
        while True:
            path, body, answer = self._prepare(model, request, dialect, with_tools)
            url, call.progress.sent = self.provider.base_url + path, False
            try:
                async with connection.send(url, key, body=body, progress=call.progress) as arriving:
                    completion = await _read(arriving, answer, call)
            except ReportedError as reported:
                if reported.about_carry and any(earlier.carry for earlier in request.rounds):
                    request = replace(request, rounds=tuple(replace(earlier, carry="") for earlier in request.rounds))
                    continue
                if reported.about_the_cap:
                    usage = Usage(estimate_tokens(prompt_text(request)), request.max_tokens)
                    return Completion("", usage, cut_short=True)
                refused.add(dialect)
                narrower = _narrower(dialect, request, reported)
                if narrower is None or narrower in refused:
                    self._causes.record(model, reported, key, request)
                    raise _explained(reported, request) from None
                dialect = narrower
            else:
                if refused:
                    self._dialects[model, with_tools] = dialect
                return completion

    def _prepare(
        self, model: str, request: Request, dialect: Dialect, with_tools: bool
    ) -> tuple[str, bytes, AnswerReader]:
        """The path, the body, and a reader for what comes back."""
        if with_tools and self._profile.responses_for_tools:
            return (
                "/responses",
                responses_wire.encode(request, model, dialect),
                ResponsesAnswerReader(request.max_tokens),
            )
        calls = ChatCalls(dialect.echo) if with_tools else None
        return "/chat/completions", wire.encode(request, model, dialect), ChatAnswerReader(request.max_tokens, calls)

    async def _list_models(self) -> set[str] | None:
        connection = self._connect()
        headers = dict(self._profile.listing_headers)
        key = await self._credentials.key()
        if key and self._profile.listing_key_header:
            headers[self._profile.listing_key_header] = key
        try:
            async with (
                asyncio.timeout(PROBE_SECONDS),
                connection.send(f"{self.provider.base_url}/models", key, headers=headers) as arriving,
            ):
                return _listed(await arriving.read_up_to(_MOST_LISTING_BYTES))
        except TimeoutError:
            raise ProviderError(FaultMessage.UNREACHABLE) from None
        except ProviderError as failure:
            raise _unbilled(failure) from None


def _narrower(dialect: Dialect, request: Request, reported: ReportedError) -> Dialect | None:
    if not reported.negotiable or (request.picture and reported.about_pictures):
        return None
    return wire.concede(dialect, request, reported.text)


def _explained(reported: ReportedError, request: Request) -> ProviderError:
    if request.picture and reported.about_pictures:
        return ProviderError(FaultMessage.CANNOT_SEE)
    if (request.tools or request.rounds) and reported.about_tools:
        return ProviderError(FaultMessage.NO_TOOLS)
    return reported


async def _read(body: "Body", answer: AnswerReader, call: _Call) -> Completion:
    def take(chunk: bytes) -> None:
        if (text := answer.feed(chunk)) and call.on_delta:
            call.on_delta(text)

    if not call.watched:
        await _read_batches(body, answer, take)
    while not (answer.closed or answer.finish_reason) and (chunk := await body.read()):
        take(chunk)
    await _read_ending(body, answer, take)
    if (text := answer.end()) and call.on_delta:
        call.on_delta(text)
    return answer.completion()


async def _read_batches(body: "Body", answer: AnswerReader, take: Callable[[bytes], None]) -> None:
    try:
        async with aclosing(body.batches()) as batches:
            async for batch in batches:
                take(batch)
                if answer.closed or answer.finish_reason:
                    return
    except asyncio.CancelledError:
        with suppress(ProviderError):
            take(body.arrived())  # The caller estimates the cost of a cancelled call from its text.
        raise


async def _read_ending(body: "Body", answer: AnswerReader, take: Callable[[bytes], None]) -> None:
    """Waits a little for what follows a finished answer, since some servers then leave the stream open."""
    linger = asyncio.timeout(USAGE_SECONDS)
    try:
        async with linger:
            while not answer.closed and (chunk := await body.read()):
                take(chunk)
        async with (linger := asyncio.timeout(_DRAIN_SECONDS)):
            while await body.read():
                pass
    except TimeoutError:
        if not linger.expired():
            raise


def _unbilled(failure: ProviderError) -> ProviderError:
    """The failure of a request that costs nothing, for which a dropped connection is a server out of reach."""
    if failure.fault_message is FaultMessage.BROKE_OFF:
        return ProviderError(FaultMessage.UNREACHABLE)
    return failure


def _bars_the_way(failure: ProviderError) -> bool:
    """Whether a failure to list models shows that completions would fail too."""
    if not isinstance(failure, ReportedError):
        return True
    if failure.fault_message is FaultMessage.KEY_REFUSED:
        return not re.search("scope|permission|data action", failure.text)
    return failure.status in (407, 502, 504)


def _listed(body: bytes) -> set[str] | None:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return None
    match document:
        case {"has_more": True}:
            return None
        case {"data": list(models)}:
            return {str(model.get("id")).lower() for model in models if isinstance(model, dict)}
        case {"object": "list", "data": None}:
            return set()  # An Ollama that has pulled nothing yet.
    return None


def _labels(provider: Provider, name: str | None) -> Labels:
    where = f"for the provider {name} in ROUNDTABLE_CONFIG" if name else "for the provider in ROUNDTABLE_CONFIG"
    if provider.entra_id:
        key = "the role of the Entra ID identity"
    else:
        key = provider.api_key_env or (f"api_key {where}" if name else "OPENAI_API_KEY")
    url = f"base_url {where}" if name else "OPENAI_BASE_URL"
    return Labels(urlsplit(provider.base_url).netloc, key, url, where)
