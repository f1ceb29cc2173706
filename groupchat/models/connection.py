"""HTTP to one provider, through the `openai` SDK. Slow to import, so nothing imports it before it is needed.

Bodies go in and come out as bytes: the SDK's request transform and per-chunk models would cost more CPU than
all the rest of a turn.
"""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import cast

import aiohttp
import httpx2
import openai

from groupchat.models.faults import FaultMessage, ProviderError, ReportedError
from groupchat.models.provider import is_loopback

_CONNECT_SECONDS = 10
_MOST_ERROR_BYTES = 64 * 2**10
_NETWORK_ERRORS = (openai.APIConnectionError, httpx2.RequestError, aiohttp.ClientError)


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        # The SDK would send OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS to any provider.
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"OpenAI/Python {openai.__version__}",
        }


class Connection:
    def __init__(self, base_url: str) -> None:
        try:
            trusted = httpx2.create_ssl_context()
        except OSError:
            raise ProviderError(FaultMessage.UNTRUSTED) from None
        try:
            http = openai.DefaultAioHttpClient(
                verify=trusted,
                trust_env=not is_loopback(base_url),
                follow_redirects=False,
                # To aiohttp 0 is no limit, where None is 100.
                limits=httpx2.Limits(max_connections=0, keepalive_expiry=15),
                event_hooks={"response": [_raise_reported_error]},
            )
        except (ValueError, httpx2.InvalidURL):
            raise ProviderError(FaultMessage.BAD_PROXY) from None
        try:
            self._client = _Client(
                base_url=base_url,
                # Each request sets its own. These keep the SDK from taking keys from the environment.
                api_key="unused",
                admin_api_key="",
                max_retries=0,
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                http_client=http,
            )
        except httpx2.InvalidURL:
            raise ProviderError(FaultMessage.UNREACHABLE) from None

    @asynccontextmanager
    async def send(
        self, path: str, key: str | None, *, body: bytes | None = None, headers: Mapping[str, str] = {}
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Posts `body`, or gets without one. Leaving the block closes a response that is still arriving."""
        options: openai.RequestOptions = {
            "headers": {**headers, "Authorization": f"Bearer {key}" if key else openai.omit}
        }
        call = self._client.get if body is None else partial(self._client.post, content=body)
        try:
            response: object = await call(
                path, cast_to=httpx2.Response, options=options, stream=True, stream_cls=openai.AsyncStream
            )
        except _NETWORK_ERRORS as error:
            raise _diagnose(error) from None
        assert isinstance(response, httpx2.Response)
        try:
            yield _arriving(response)
        finally:
            await response.aclose()

    async def aclose(self) -> None:
        await self._client.close()


async def read_up_to(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) >= limit:
            break
    return bytes(body)


async def _arriving(response: httpx2.Response) -> AsyncIterator[bytes]:
    """A dropped connection simply ends the body: only its content can tell whether it is whole."""
    # Each layer costs time for every token, and a body that is not compressed needs none of them.
    plain = "content-encoding" not in response.headers and isinstance(response.stream, httpx2.AsyncByteStream)
    with suppress(*_NETWORK_ERRORS):
        async for chunk in cast(AsyncIterator[bytes], response.stream) if plain else response.aiter_bytes():
            yield chunk


async def _raise_reported_error(response: httpx2.Response) -> None:
    """Gets in ahead of the SDK, which would read an error's body whatever its size."""
    if not response.is_success:
        body = await read_up_to(_arriving(response), _MOST_ERROR_BYTES)
        raise ReportedError.from_response(response.status_code, response.headers, body)


def _diagnose(error: BaseException) -> ProviderError:
    """The transport's own classes call a dropped connection a time-out, so ask what lies beneath them."""
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
                return ProviderError(FaultMessage.BAD_PROXY)
            case aiohttp.ClientSSLError() | ssl.SSLError():
                return ProviderError(FaultMessage.UNTRUSTED)
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError() | aiohttp.InvalidURL():
                return ProviderError(FaultMessage.UNREACHABLE)
            case aiohttp.ClientResponseError():
                return ProviderError(FaultMessage.GARBLED)
            case aiohttp.ClientConnectionError():
                return ProviderError(FaultMessage.BROKE_OFF, billed=True)
        cause = cause.__cause__
    return ProviderError(FaultMessage.UNREACHABLE)
