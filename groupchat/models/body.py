"""Reads the body of a response as it arrives."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

import httpx2

from groupchat.models.answer import AnswerReader
from groupchat.models.datatypes import Completion, OnDelta

USAGE_SECONDS = 5.0
"""How long a finished answer waits for its token count."""
_DRAIN_SECONDS = 0.1
"""How long a closed stream waits for the end of its body, which lets the connection be used again."""


class Body:
    """A response's body. A dropped connection simply ends it: only its content shows whether it is complete."""

    def __init__(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._response, self._chunks = response, aiter(response.stream)

    async def read_answer(self, answer: AnswerReader, on_delta: OnDelta | None) -> Completion:
        """Feeds the body to an API's reader as it arrives, up to the answer's end and its count of tokens."""

        def take(chunk: bytes) -> None:
            if (text := answer.feed(chunk)) and on_delta:
                on_delta(text)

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
            return await anext(self._chunks, b"")
        except Exception:  # aiohttp and Bedrock's decoder each have their own errors for a body that breaks off.
            return b""
