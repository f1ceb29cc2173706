"""Calls to one provider: the deadline, and what each of its models has turned out to accept."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from groupchat.models import responses_wire, wire
from groupchat.models.answer import AnswerReader
from groupchat.models.chat_answer import ChatAnswerReader
from groupchat.models.chat_calls import ChatCalls
from groupchat.models.credentials import Credentials
from groupchat.models.exchange import Completion, Request
from groupchat.models.faults import FaultMessage, Labels, ProviderError, ReportedError
from groupchat.models.profiles import PROFILES, Dialect
from groupchat.models.provider import Provider
from groupchat.models.responses_answer import ResponsesAnswerReader

if TYPE_CHECKING:
    from groupchat.models.connection import Connection

PROBE_SECONDS = 5.0
USAGE_SECONDS = 5.0
"""How long a finished answer waits for its token count."""
_DRAIN_SECONDS = 0.1
"""How long a closed stream waits for the end of its body, which lets the connection be used again."""
_MOST_LISTING_BYTES = 8 * 2**20


class Endpoint:
    def __init__(self, provider: Provider, name: str | None) -> None:
        self.provider = provider
        self._profile = PROFILES[provider.profile]
        self._labels = _labels(provider, name)
        self._credentials = Credentials(provider)
        self._dialects: dict[tuple[str, bool], Dialect] = {}
        """By model and whether tools are in use, since a refusal may hold only with them or only without."""
        self._connection: Connection | None = None

    async def complete(self, model: str, request: Request, on_delta: Callable[[str], None] | None) -> Completion:
        try:
            connection = self._connect()
            deadline = asyncio.timeout(self.provider.timeout_seconds)
            try:
                async with deadline:
                    if request.picture and await self._is_blind(connection, model):
                        raise ProviderError(FaultMessage.CANNOT_SEE)
                    return await self._negotiate(connection, model, request, on_delta)
            except TimeoutError:
                if not deadline.expired():
                    raise
                raise ProviderError(FaultMessage.TOO_SLOW, billed=True) from None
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

    async def _is_blind(self, connection: "Connection", model: str) -> bool:
        """False if the provider does not say."""
        from groupchat.models.connection import read_up_to

        if (path := self._profile.capabilities_path) is None:
            return False
        url, body = self.provider.base_url.removesuffix(self._profile.path) + path, wire.serialize({"model": model})
        try:
            async with connection.send(url, await self._credentials.key(), body=body) as chunks:
                return "vision" not in json.loads(await read_up_to(chunks, _MOST_LISTING_BYTES))["capabilities"]
        except (ReportedError, ValueError, KeyError, TypeError):
            return False

    async def _negotiate(
        self,
        connection: "Connection",
        model: str,
        request: Request,
        on_delta: Callable[[str], None] | None,
    ) -> Completion:
        """Sends the request, giving up what the provider names. Only a dialect that worked is remembered."""
        key = await self._credentials.key()
        with_tools = bool(request.tools or request.rounds)
        dialect = self._dialects.get((model, with_tools), self._profile.dialect)
        refused: set[Dialect] = set()
        while True:
            path, body, answer = self._prepare(model, request, dialect, with_tools)
            try:
                async with connection.send(path, key, body=body) as chunks:
                    completion = await _read(chunks, answer, on_delta)
            except ReportedError as reported:
                if reported.about_carry and any(earlier.carry for earlier in request.rounds):
                    request = replace(request, rounds=tuple(replace(earlier, carry="") for earlier in request.rounds))
                    continue
                if request.picture and reported.about_pictures:
                    raise ProviderError(FaultMessage.CANNOT_SEE) from None
                refused.add(dialect)
                narrower = wire.concede(dialect, request, reported.text) if reported.negotiable else None
                if narrower is None or narrower in refused:
                    if with_tools and reported.about_tools:
                        raise ProviderError(FaultMessage.NO_TOOLS) from None
                    raise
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
        from groupchat.models.connection import read_up_to

        connection = self._connect()
        headers = dict(self._profile.listing_headers)
        try:
            # Azure's chain of credentials can take longer than an endpoint may.
            async with asyncio.timeout(self.provider.timeout_seconds):
                key = await self._credentials.key()
        except TimeoutError:
            raise ProviderError(FaultMessage.NO_ENTRA_TOKEN) from None
        if key and self._profile.listing_key_header:
            headers[self._profile.listing_key_header] = key
        try:
            async with (
                asyncio.timeout(PROBE_SECONDS),
                connection.send("/models", key, headers=headers) as chunks,
            ):
                return _listed(await read_up_to(chunks, _MOST_LISTING_BYTES))
        except TimeoutError:
            raise ProviderError(FaultMessage.UNREACHABLE) from None
        except ProviderError as failure:
            raise (
                ProviderError(FaultMessage.UNREACHABLE) if failure.fault_message is FaultMessage.BROKE_OFF else failure
            ) from None


async def _read(
    chunks: AsyncIterator[bytes], answer: AnswerReader, on_delta: Callable[[str], None] | None
) -> Completion:
    linger = asyncio.timeout(None)
    try:
        async with linger:
            async for chunk in chunks:
                if (text := answer.feed(chunk)) and on_delta:
                    on_delta(text)
                if (answer.closed or answer.finish_reason) and not linger.expired():
                    seconds = _DRAIN_SECONDS if answer.closed else USAGE_SECONDS
                    limit = asyncio.get_running_loop().time() + seconds
                    linger.reschedule(min(limit, linger.when() or limit))
    except TimeoutError:
        if not linger.expired():
            raise
    if (text := answer.end()) and on_delta:
        on_delta(text)
    return answer.completion()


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
