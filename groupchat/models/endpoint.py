"""Makes the calls to one provider, under a deadline, and remembers what each of its models accepts."""

import asyncio
import json
import re
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from time import monotonic
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from groupchat.models.answer import AnswerReader
from groupchat.models.catalog import Listing
from groupchat.models.causes import CauseLog, log
from groupchat.models.chat_completions import request as chat_request
from groupchat.models.chat_completions.answer import ChatAnswerReader, ChatCalls
from groupchat.models.datatypes import Completion, OnDelta, Request, Usage, estimate_tokens, prompt_text
from groupchat.models.dialect import Dialect
from groupchat.models.environment import Additions, Credentials, merged_fields
from groupchat.models.faults import CURED_BY_WAITING, FaultMessage, Progress, ProviderError, ReportedError
from groupchat.models.lenient import as_object
from groupchat.models.messages import request as messages_request
from groupchat.models.messages.answer import MessagesAnswerReader
from groupchat.models.profiles import PROFILES
from groupchat.models.provider import Provider, dialect_of
from groupchat.models.responses import request as responses_request
from groupchat.models.responses.answer import ResponsesAnswerReader

if TYPE_CHECKING:
    from groupchat.models.connection import OpenAIConnection
    from groupchat.models.messages.connection import ClaudeConnection

PROBE_SECONDS = 5.0
_RELIST_SECONDS = 60
"""How long to wait before asking again for a list of models that did not come."""
_MOST_LISTING_BYTES = 8 * 2**20


class Endpoint:
    def __init__(self, provider: Provider, name: str | None) -> None:
        self.provider = provider
        self.listing = Listing()
        self._profile = PROFILES[provider.profile]
        self._labels = _labels(provider, name)
        self._causes = CauseLog(self._labels["host"])
        self._credentials = Credentials(provider)
        self._dialects: dict[tuple[str, bool, bool], Dialect] = {}
        """What worked, by model, use of tools and strictness of schema, since a refusal may hold for only one."""
        self._connection: OpenAIConnection | ClaudeConnection | None = None
        self._asking: asyncio.Task[None] | None = None
        self._may_ask_at = float("inf") if self._profile.cloud else 0.0

    async def complete(self, model: str, request: Request, on_delta: OnDelta | None) -> Completion:
        progress = Progress(is_watched=request.watched and on_delta is not None)
        try:
            return await self._complete_in_time(model, request, on_delta, progress)
        except ProviderError as failure:
            error = failure.as_model_error(self._labels, model)
            error.usage = progress.usage
            raise error from None

    async def probe(self, model: str) -> None:
        try:
            await self._list_models()
            if self._profile.lists_every_model and self.listing.lacks(model):
                raise ProviderError(FaultMessage.NO_SUCH_MODEL)
        except ProviderError as failure:
            if _calls_would_fail(failure):
                raise failure.as_model_error(self._labels, model) from None

    def asking_for_listing(self) -> asyncio.Task[None] | None:
        """Asks for the list of models, once for all discussions. Returns the request while it is under way."""

        async def ask() -> None:
            try:
                await self._list_models()
            except ProviderError as failure:
                if failure.fault_message not in CURED_BY_WAITING:
                    self._may_ask_at = float("inf")

        if monotonic() >= self._may_ask_at:
            self._may_ask_at, self._asking = monotonic() + _RELIST_SECONDS, asyncio.create_task(ask())
        return self._asking if self._asking and not self._asking.done() else None

    def warm(self) -> None:
        with suppress(ImportError):
            if self._profile.messages_api:
                import_module("groupchat.models.messages.connection")
            else:
                import_module("groupchat.models.connection")

    async def aclose(self) -> None:
        if self._asking and self._asking.cancel():
            await asyncio.wait([self._asking])
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.aclose()
        await self._credentials.aclose()

    @cached_property
    def _additions(self) -> Additions:
        return Additions(self.provider)

    def _connect(self, key: str | None) -> "OpenAIConnection | ClaudeConnection":
        if self._connection is None and self._profile.messages_api:
            try:
                from groupchat.models.messages.connection import ClaudeConnection
            except ImportError:
                raise ProviderError(FaultMessage.NO_EXTRA, name="anthropic") from None
            self._connection = ClaudeConnection(self.provider, key, self._additions.headers)
        elif self._connection is None:
            from groupchat.models.connection import OpenAIConnection

            self._connection = OpenAIConnection(self.provider, self._additions.headers)
        return self._connection

    async def _complete_in_time(
        self, model: str, request: Request, on_delta: OnDelta | None, progress: Progress
    ) -> Completion:
        key = await self._credentials.key()
        self._connect(key)  # The first time, its imports are slow, and no fault of the model's.
        deadline = asyncio.timeout(self.provider.timeout_seconds)
        try:
            async with deadline:
                if request.picture and await self._cannot_see(key, model):
                    raise ProviderError(FaultMessage.CANNOT_SEE)
                return await self._negotiate(key, model, request, on_delta, progress)
        except TimeoutError:
            if not deadline.expired():
                raise
            if progress.sent:
                raise ProviderError(FaultMessage.TOO_SLOW, billed=True) from None
            raise ProviderError(FaultMessage.UNREACHABLE) from None

    async def _cannot_see(self, key: str | None, model: str) -> bool:
        """Asks whether the model lacks vision. False if the provider does not say."""
        if (path := self._profile.capabilities_path) is None:
            return False
        url = self.provider.base_url.removesuffix(self._profile.path) + path
        try:
            return "vision" not in (await self._look_up(url, key, _as_json({"model": model})))["capabilities"]
        except (ReportedError, KeyError, TypeError):
            return False

    async def _negotiate(
        self, key: str | None, model: str, request: Request, on_delta: OnDelta | None, progress: Progress
    ) -> Completion:
        """Sends the request, giving up what the provider names. Only a dialect that worked is remembered."""
        kind = (model, request.uses_tools, request.strict)
        first = dialect = self._dialects.get(kind) or dialect_of(self.provider, model)
        refused: set[int] = set()
        while True:
            url, body, answer = self._prepare(model, request, dialect)
            progress.sent, progress.failure = False, None
            Progress.current.set(progress)
            try:
                async with aclosing(await self._connect(key).send(url, body, key)) as arriving:
                    completion = await arriving.read_answer(answer, on_delta)
            except ReportedError as reported:
                answer.usage = reported.usage or answer.usage
                if reported.refuses_reasoning and any(earlier.carry for earlier in request.rounds):
                    request = replace(request, rounds=tuple(replace(earlier, carry="") for earlier in request.rounds))
                    continue
                if reported.used_up_the_cap:
                    usage = answer.usage or Usage(estimate_tokens(prompt_text(request)), request.max_tokens)
                    return Completion("", usage, cut_short=True)
                refused.add(hash(body))
                if (simpler := self._simpler(model, request, dialect, reported, refused)) is None:
                    self._causes.record(model, reported, (key or "", *self._additions.secrets), request)
                    raise reported.most_specific(request, self._additions.body) from None
                dialect = simpler
            else:
                if refused:
                    self._dialects[kind] = dialect
                if (effort := dialect.effort_for(wanted := request.reasoning_effort)) != first.effort_for(wanted):
                    instead = effort or "its default"
                    log.warning("%s does not take reasoning_effort: %s, so it gets %s.", model, wanted, instead)
                return completion
            finally:
                progress.usage = answer.usage

    def _simpler(
        self, model: str, request: Request, dialect: Dialect, error: ReportedError, refused: set[int]
    ) -> Dialect | None:
        """Returns a dialect without a part that the error names, if that makes a body that is not among `refused`."""
        if error.is_negotiable and not (request.picture and error.refuses_pictures):
            for simpler in dialect.simpler(error.text, request.reasoning_effort):
                _, body, _ = self._prepare(model, request, simpler)
                if hash(body) not in refused:
                    return simpler
        return None

    def _prepare(self, model: str, request: Request, dialect: Dialect) -> tuple[str, bytes, AnswerReader]:
        """Picks the API, and returns the URL, the body and a reader for the answer.

        The body is returned as bytes, since its fields would be a second copy of the prompt for the whole call.
        """
        answer: AnswerReader
        if self._profile.messages_api:
            path, encode, answer = "/messages", messages_request.encode, MessagesAnswerReader(request.max_tokens)
        elif request.uses_tools and self._profile.responses_for_tools:
            path, encode, answer = "/responses", responses_request.encode, ResponsesAnswerReader(request.max_tokens)
        else:
            calls = ChatCalls(dialect.sent_back) if request.uses_tools else None
            path, encode, answer = "/chat/completions", chat_request.encode, ChatAnswerReader(request.max_tokens, calls)
        fields = merged_fields(self._additions.body, encode(request, model, dialect))
        return self.provider.base_url + path, _as_json(fields), answer

    async def _list_models(self) -> None:
        key = await self._credentials.key()
        self._connect(key)
        if self._profile.cloud:
            return
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                self.listing = Listing.read(await self._look_up(f"{self.provider.base_url}/models", key, None))
        except TimeoutError:
            raise ProviderError(FaultMessage.UNREACHABLE) from None
        self._may_ask_at = float("inf")

    async def _look_up(self, url: str, key: str | None, body: bytes | None) -> dict[str, Any]:
        """Makes a request that costs nothing, so a dropped connection counts as a server that is out of reach."""
        Progress.current.set(Progress())
        try:
            arriving = await self._connect(key).send(url, body, key)
        except ProviderError as failure:
            if failure.fault_message is FaultMessage.BROKE_OFF:
                raise ProviderError(FaultMessage.UNREACHABLE) from None
            raise
        return as_object(await arriving.read_up_to(_MOST_LISTING_BYTES)) or {}


def _as_json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _calls_would_fail(failure: ProviderError) -> bool:
    """Whether a failure to list models shows that completions would fail too."""
    if not isinstance(failure, ReportedError):
        return True
    if failure.fault_message is FaultMessage.KEY_REFUSED:
        return not re.search("scope|permission|data action", failure.text)
    return failure.status in (407, 502, 504)


def _labels(provider: Provider, name: str | None) -> dict[str, str]:
    """Returns the words for a provider and its settings that fill the blanks in a `FaultMessage`."""
    profile = PROFILES[provider.profile]
    where = f"for the provider {name} in ROUNDTABLE_CONFIG" if name else "for the provider in ROUNDTABLE_CONFIG"
    if provider.entra_id:
        key = "the role of the Entra ID identity"
    elif provider.api_key_env:
        key = provider.api_key_env
    elif profile.messages_api and not provider.api_key:
        key = f"the credentials for {profile.cloud}" if profile.cloud else "ANTHROPIC_API_KEY"
    else:
        key = f"api_key {where}" if name else "OPENAI_API_KEY"
    url = "ANTHROPIC_BASE_URL" if key == "ANTHROPIC_API_KEY" else "OPENAI_BASE_URL"
    return {
        "host": urlsplit(provider.base_url).netloc or profile.cloud or "",
        "key": key,
        "url": f"base_url {where}" if name else url,
        "where": where,
        "example": f" An id there looks like {profile.example_model}." if profile.example_model else "",
    }
