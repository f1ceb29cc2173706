"""Carries the SDKs' requests over aiohttp, and finds out how far each got before it failed.

Each SDK is given this as the transport of its `http_client`. aiohttp is slow to import, so import this on first use.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import suppress
from ipaddress import ip_address, ip_network
from time import monotonic
from types import SimpleNamespace
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from yarl import URL

from groupchat.models.body import Body
from groupchat.models.faults import FaultMessage, Progress, ProviderError, ReportedError
from groupchat.models.provider import is_loopback

STALE_SECONDS = 5.0
"""A connection that the server had closed fails within a round trip. One that fails later had taken the request."""
SHORT_GAP_SECONDS = 0.008
LONGEST_PAUSE_SECONDS = 0.03
"""How late the end of a fast stream can be noticed. That of a slow one is noticed at once."""
_PAUSE_SHARE = 0.25
"""A pause is at most this share of the time that the call has taken, so that a quick answer stays quick."""
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10)
_KEEPALIVE_SECONDS = 15
_MOST_ERROR_BYTES = 64 * 2**10


class Transport(httpx2.AsyncBaseTransport):
    """Sends requests to one provider. Whatever is not a success raises `ProviderError`, so no SDK reads an error."""

    def __init__(self) -> None:
        self._route: _Route | None = None
        self._has_answered = False

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        progress, requested_at = Progress.current.get(), monotonic()
        try:
            answer = await self._send(request, progress)
            self._has_answered = True
            response = httpx2.Response(
                answer.status, headers={"content-type": answer.content_type}, stream=_Stream(answer, requested_at)
            )
            if not response.is_success:
                said = await Body(response).read_up_to(_MOST_ERROR_BYTES)
                raise ReportedError.from_response(answer.status, answer.headers, said)
        except ProviderError as failure:
            progress.failure = failure
            raise
        return response

    async def aclose(self) -> None:
        if self._route:
            await self._route.aclose()

    async def _send(self, request: httpx2.Request, progress: Progress) -> aiohttp.ClientResponse:
        """Sends the request, and once more on a new connection if the server had already closed the one reused."""
        self._route = self._route or _Route(str(request.url))  # On a cloud, only the SDK knows the address.
        began = monotonic()
        try:
            try:
                return await self._route.send(request, progress, may_reuse=True)
            except aiohttp.ClientError as error:
                if not (progress.reused and _closed_unanswered(error) and monotonic() - began < STALE_SECONDS):
                    raise
            return await self._route.send(request, progress, may_reuse=False)
        except aiohttp.ClientError as error:
            raise self._diagnose(error, sent=progress.sent) from None

    def _diagnose(self, error: aiohttp.ClientError, *, sent: bool) -> ProviderError:
        match error:
            case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
                return ProviderError(FaultMessage.BAD_PROXY)
            case aiohttp.ClientSSLError():
                return ProviderError(FaultMessage.UNTRUSTED)
            case aiohttp.InvalidURL():
                return ProviderError(FaultMessage.UNKNOWN_HOST)
            # A name that has worked is no typing mistake. A container's name goes while it restarts.
            case aiohttp.ClientConnectorDNSError() if error.errno != socket.EAI_AGAIN and not self._has_answered:
                return ProviderError(FaultMessage.UNKNOWN_HOST)
            case aiohttp.ClientResponseError():
                return ProviderError(FaultMessage.GARBLED)
            case aiohttp.ClientOSError(__cause__=ssl.SSLError()) if not self._has_answered:
                return ProviderError(FaultMessage.UNTRUSTED)  # As when the server wants a certificate from us.
        if sent:
            return ProviderError(FaultMessage.BROKE_OFF, billed=True)
        return ProviderError(FaultMessage.UNREACHABLE)


class _Route:
    """The way to one host: its proxy, the certificates to trust, and the connections that are open."""

    def __init__(self, url: str) -> None:
        self._proxy = _proxy_for(url)
        trusted = _trusted_for(url)
        self._pooled = _session(aiohttp.TCPConnector(ssl=trusted, limit=0, keepalive_timeout=_KEEPALIVE_SECONDS))
        self._unpooled = _session(aiohttp.TCPConnector(ssl=trusted, limit=0, force_close=True))

    async def send(self, request: httpx2.Request, progress: Progress, *, may_reuse: bool) -> aiohttp.ClientResponse:
        progress.sent = progress.reused = False
        session = self._pooled if may_reuse else self._unpooled
        return await session.request(
            request.method,
            URL(str(request.url), encoded=True),  # Bedrock's signature holds only for the path as it was written.
            headers=request.headers.multi_items(),
            data=request.content or None,
            allow_redirects=False,
            proxy=self._proxy,
        )

    async def aclose(self) -> None:
        await self._pooled.close()
        await self._unpooled.close()


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    """Makes a session that tells each call when it has a connection, and whether an earlier call used that one."""

    async def connected(_: aiohttp.ClientSession, __: SimpleNamespace, event: object) -> None:
        progress = Progress.current.get()
        progress.sent, progress.reused = True, isinstance(event, aiohttp.TraceConnectionReuseconnParams)

    tracing = aiohttp.TraceConfig()
    tracing.on_connection_create_end.append(connected)
    tracing.on_connection_reuseconn.append(connected)
    return aiohttp.ClientSession(
        connector=connector, timeout=_TIMEOUT, trace_configs=[tracing], cookie_jar=aiohttp.DummyCookieJar()
    )


class _Stream(httpx2.AsyncByteStream):
    """A response's body. Most of what it costs is waking up for each chunk.

    So if nobody is watching and the chunks come fast, they are left to gather in the socket between reads. They must
    not gather in aiohttp, which would discard them if the connection then dropped.
    """

    def __init__(self, answer: aiohttp.ClientResponse, requested_at: float) -> None:
        self._answer, self._requested_at = answer, requested_at
        self._is_watched = Progress.current.get().is_watched

    async def __aiter__(self) -> AsyncIterator[bytes]:
        content, waiting_since = self._answer.content, self._requested_at
        while chunk := await content.readany():
            came_fast = monotonic() - waiting_since < SHORT_GAP_SECONDS
            yield chunk
            if came_fast and not self._is_watched:
                await self._pause()
            waiting_since = monotonic()

    async def aclose(self) -> None:
        self._answer.release()

    async def _pause(self) -> None:
        """Leaves bytes in the socket for a moment. TLS gets a limit of zero, since it goes on reading when paused."""
        transport = self._answer.connection and self._answer.connection.transport
        if not transport:
            return
        set_limits = getattr(transport, "set_read_buffer_limits", None)
        if set_limits is None:
            transport.pause_reading()
        elif not transport.is_closing():
            set_limits(high=0)
        try:
            await asyncio.sleep(min(LONGEST_PAUSE_SECONDS, (monotonic() - self._requested_at) * _PAUSE_SHARE))
        finally:
            if set_limits is None:
                transport.resume_reading()
            elif not transport.is_closing():
                set_limits()


def _proxy_for(address: str) -> URL | None:
    """Finds the proxy that the environment names for an address. This machine is always reached directly."""
    url, proxies = URL(address), getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(address) or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    for network in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ip_address(url.host or "") in ip_network(network.strip(), strict=False):
                return None
    with suppress(ValueError):
        through = URL(proxy if "://" in proxy else f"http://{proxy}")
        if through.host and through.scheme in ("http", "https"):
            return through
    raise ProviderError(FaultMessage.BAD_PROXY)


def _trusted_for(address: str) -> ssl.SSLContext:
    """Loads the certificates to trust, which is slow. Plain HTTP to this machine needs none."""
    if address.startswith("http:") and is_loopback(address):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ProviderError(FaultMessage.UNTRUSTED) from None


def _closed_unanswered(error: aiohttp.ClientError) -> bool:
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return isinstance(error.message, str)  # Otherwise it is the part of a response that came.
    return isinstance(error, aiohttp.ClientOSError | aiohttp.ClientConnectionResetError)
