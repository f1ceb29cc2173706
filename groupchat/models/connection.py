"""Sends HTTP to one provider, over the `openai` SDK's transport. That is slow to import, so import this on first use.

Requests go straight to the transport that the SDK's HTTP client picks, with its proxy and certificates. The layers
above it would cost three times the rest of a request, and their per-chunk models more than all the rest of a turn.
"""

import socket
import ssl
from collections.abc import Mapping
from functools import lru_cache
from time import monotonic
from typing import Any
from weakref import WeakSet

import aiohttp
import httpx2
import openai
from aiohttp.client_proto import ResponseHandler

from groupchat.models.body import Body
from groupchat.models.faults import FaultMessage, Progress, ProviderError, ReportedError
from groupchat.models.provider import is_loopback

STALE_SECONDS = 5.0
"""A connection that the server had closed fails within a round trip. One that fails later had taken the request."""
CONNECT_SECONDS = 10
_TIMEOUTS = {"timeout": {"connect": CONNECT_SECONDS}}
_KEEPALIVE_SECONDS = 15
_MOST_ERROR_BYTES = 64 * 2**10
_NETWORK_ERRORS = (httpx2.RequestError, aiohttp.ClientError)
_HEADERS = {
    "accept": "application/json",
    "accept-encoding": "identity",
    "content-type": "application/json",
    "user-agent": f"OpenAI/Python {openai.__version__}",
}
_parse_url = lru_cache(httpx2.URL)


class _Pool(aiohttp.TCPConnector):
    """Tells each call what kind of connection it was given."""

    def __init__(self, trusted: ssl.SSLContext) -> None:
        super().__init__(ssl=trusted, limit=0, keepalive_timeout=_KEEPALIVE_SECONDS)
        self._used: WeakSet[ResponseHandler] = WeakSet()

    async def connect(self, *args: Any, **kwargs: Any) -> aiohttp.connector.Connection:
        progress = Progress.current.get()
        connection = await super().connect(*args, **kwargs)
        while connection.protocol in self._used and not progress.may_reuse:
            connection.close()
            connection = await super().connect(*args, **kwargs)
        assert connection.protocol is not None
        progress.reused, progress.sent = connection.protocol in self._used, True
        self._used.add(connection.protocol)
        return connection


class Connection:
    def __init__(self, base_url: str) -> None:
        trusted = _trusted_for(base_url)
        try:
            url = httpx2.URL(base_url)
        except httpx2.InvalidURL:
            raise ProviderError(FaultMessage.UNKNOWN_HOST) from None
        try:
            client = openai.DefaultAioHttpClient(verify=trusted, trust_env=not is_loopback(base_url))
        except (ValueError, httpx2.InvalidURL):
            raise ProviderError(FaultMessage.BAD_PROXY) from None
        transport: Any = client._transport_for_url(url)
        transport.client = lambda: aiohttp.ClientSession(connector=_Pool(trusted))
        self._transport: httpx2.AsyncBaseTransport = transport
        self._has_answered = False

    async def send(self, url: str, body: bytes | None, headers: Mapping[str, str]) -> Body:
        """Posts `body`, or gets without one. The caller must close what comes back."""
        method, headers = "GET" if body is None else "POST", {**_HEADERS, **headers}
        request = httpx2.Request(method, _parse_url(url), headers=headers, content=body, extensions=_TIMEOUTS)
        requested_at = monotonic()
        return Body(await self.respond(request), requested_at)

    async def respond(self, request: httpx2.Request) -> httpx2.Response:
        """Returns a successful response, whose body has yet to be read. Any other raises `ProviderError`."""
        response = await self._attempt(request, may_reuse=True)
        self._has_answered = True
        if response.is_success:
            return response
        said = await Body(response, monotonic()).read_up_to(_MOST_ERROR_BYTES)
        raise ReportedError.from_response(response.status_code, response.headers, said)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _attempt(self, request: httpx2.Request, *, may_reuse: bool) -> httpx2.Response:
        """Sends the request, and once more on a new connection if the server had already closed the one reused."""
        began, progress = monotonic(), Progress.current.get()
        progress.reused, progress.may_reuse = False, may_reuse
        try:
            return await self._transport.handle_async_request(request)
        except _NETWORK_ERRORS as error:
            # The transport's own classes call a dropped connection a time-out, so ask what lies beneath them.
            cause = error.__cause__ if isinstance(error, httpx2.RequestError) else error
            if not (progress.reused and _closed_unanswered(cause) and monotonic() - began < STALE_SECONDS):
                raise self._diagnose(cause, sent=progress.sent) from None
        progress.sent = False
        return await self._attempt(request, may_reuse=False)

    def _diagnose(self, cause: BaseException | None, *, sent: bool) -> ProviderError:
        match cause:
            case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
                return ProviderError(FaultMessage.BAD_PROXY)
            case aiohttp.ClientSSLError():
                return ProviderError(FaultMessage.UNTRUSTED)
            case aiohttp.InvalidURL():
                return ProviderError(FaultMessage.UNKNOWN_HOST)
            # A name that has worked is no typing mistake. A container's name goes while it restarts.
            case aiohttp.ClientConnectorDNSError() if cause.errno != socket.EAI_AGAIN and not self._has_answered:
                return ProviderError(FaultMessage.UNKNOWN_HOST)
            case aiohttp.ClientResponseError():
                return ProviderError(FaultMessage.GARBLED)
            case aiohttp.ClientOSError(__cause__=ssl.SSLError()) if not self._has_answered:
                return ProviderError(FaultMessage.UNTRUSTED)  # As when the server wants a certificate from us.
        if sent:
            return ProviderError(FaultMessage.BROKE_OFF, billed=True)
        return ProviderError(FaultMessage.UNREACHABLE)


def _trusted_for(base_url: str) -> ssl.SSLContext:
    """Loads the certificates to trust, which is slow. Plain HTTP to this machine needs none, even for a proxy."""
    if base_url.startswith("http:") and is_loopback(base_url):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ProviderError(FaultMessage.UNTRUSTED) from None


def _closed_unanswered(cause: BaseException | None) -> bool:
    if isinstance(cause, aiohttp.ServerDisconnectedError):
        return isinstance(cause.message, str)  # Otherwise it is the part of a response that came.
    return isinstance(cause, aiohttp.ClientOSError | aiohttp.ClientConnectionResetError)
