"""Reads the body of a response as it arrives or, at less cost, in batches.

Most of what a stream costs is waking up for each chunk. To read in batches, we time one gap between chunks. If it is
short, bytes gather in the kernel between looks at the socket. If it is long, looking would cost more than it saves,
so aiohttp collects the chunks, and the reader sleeps until the body ends.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from time import monotonic

import aiohttp
import httpx2
from aiohttp.http import HttpProcessingError

from groupchat.models.answer import AnswerReader
from groupchat.models.datatypes import Completion, OnDelta
from groupchat.models.faults import ProviderError

SHORT_GAP_SECONDS = 0.008
BATCH_SECONDS = 1.0
"""How long a timed gap is relied on, and so how long a chunk can lie unread in a body that does not end."""
LONGEST_PAUSE_SECONDS = 0.03
"""How late the end of a fast stream can be noticed. That of a slow one is noticed at once."""
_PAUSE_SHARE = 0.25
"""A pause is at most this share of the time that the call has taken, so that a quick answer stays quick."""
USAGE_SECONDS = 5.0
"""How long a finished answer waits for its token count."""
_DRAIN_SECONDS = 0.1
"""How long a closed stream waits for the end of its body, which lets the connection be used again."""
_DROPPED = (httpx2.RequestError, aiohttp.ClientError, HttpProcessingError)


class Body:
    """A response's body. A dropped connection simply ends it: only its content shows whether it is complete."""

    def __init__(
        self, response: httpx2.Response, requested_at: float, dropped: tuple[type[Exception], ...] = _DROPPED
    ) -> None:
        self._response, self._requested_at, self._dropped = response, requested_at, dropped
        self._decoded = response.aiter_bytes()
        # Each layer costs time for every chunk, and a body that is not compressed needs none above aiohttp.
        self._plain: aiohttp.ClientResponse | None = None
        if "content-encoding" not in response.headers:
            self._plain = getattr(response.stream, "_aiohttp_response", None)

    async def read_answer(self, answer: AnswerReader, on_delta: OnDelta | None, *, watched: bool) -> Completion:
        """Feeds the body to an API's reader as it arrives, up to the answer's end and its count of tokens."""

        def take(chunk: bytes) -> None:
            if (text := answer.feed(chunk)) and on_delta:
                on_delta(text)

        if not (watched and on_delta):
            await self._read_batches(answer, take)
        while not (answer.closed or answer.finish_reason) and (chunk := await self._read()):
            take(chunk)
        await self._read_ending(answer, take)
        if (text := answer.end()) and on_delta:
            on_delta(text)
        return answer.completion()

    async def read_up_to(self, limit: int) -> bytes:
        """Reads until the body ends or there are `limit` bytes, and closes it."""
        body = bytearray()
        async with aclosing(self):
            while len(body) < limit and (chunk := await self._read()):
                body += chunk
        return bytes(body)

    async def aclose(self) -> None:
        await self._response.aclose()

    async def _read_batches(self, answer: AnswerReader, take: Callable[[bytes], None]) -> None:
        try:
            async with aclosing(self._batches()) as batches:
                async for batch in batches:
                    take(batch)
                    if answer.closed or answer.finish_reason:
                        return
        except asyncio.CancelledError:
            with suppress(ProviderError):
                take(self._arrived())  # The caller estimates the cost of a cancelled call from its text.
            raise

    async def _read_ending(self, answer: AnswerReader, take: Callable[[bytes], None]) -> None:
        """Waits a little for what follows a finished answer, since some servers then leave the stream open."""
        linger = asyncio.timeout(USAGE_SECONDS)
        try:
            async with linger:
                while not answer.closed and (chunk := await self._read()):
                    take(chunk)
            async with (linger := asyncio.timeout(_DRAIN_SECONDS)):
                while await self._read():
                    pass
        except TimeoutError:
            if not linger.expired():
                raise

    async def _read(self) -> bytes:
        """Returns the next bytes as soon as there are any, or none at the end."""
        try:
            if self._plain is None:
                return await anext(self._decoded, b"")
            return await self._plain.content.readany()
        except self._dropped:
            return self._arrived()

    def _arrived(self) -> bytes:
        """Returns what can be read without waiting."""
        if self._plain is None or self._plain.content.at_eof():
            return b""
        # The public readers raise once the connection has dropped, whatever had arrived before that.
        return self._plain.content._read_nowait(-1)

    async def _batches(self) -> AsyncGenerator[bytes]:
        """Yields the body in large pieces while waiting saves CPU. `_read` then gives whatever is left."""
        while (response := self._plain) and _is_arriving(response):
            yield await self._read()
            last_chunk_at = monotonic()
            yield await self._read()
            if monotonic() - last_chunk_at < SHORT_GAP_SECONDS:
                until = monotonic() + BATCH_SECONDS
                while monotonic() < until and _is_arriving(response):
                    await self._pause(response)
                    yield await self._read()
            elif _is_arriving(response):
                with suppress(TimeoutError, *_DROPPED):
                    async with asyncio.timeout(BATCH_SECONDS):
                        await response.content.wait_eof()
                yield self._arrived()

    async def _pause(self, response: aiohttp.ClientResponse) -> None:
        """Leaves bytes in the socket for a moment. TLS gets a limit of zero, since it goes on reading when paused."""
        transport = response.connection and response.connection.transport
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


def _is_arriving(response: aiohttp.ClientResponse) -> bool:
    return not response.content.is_eof() and response.content.exception() is None
