"""Feeds a body to an API's reader as it arrives, up to the answer's end and its count of tokens."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from groupchat.models.answer import AnswerReader
from groupchat.models.datatypes import Completion
from groupchat.models.faults import ProviderError

if TYPE_CHECKING:
    from groupchat.models.body import Body

OnDelta = Callable[[str], None]

USAGE_SECONDS = 5.0
"""How long a finished answer waits for its token count."""
_DRAIN_SECONDS = 0.1
"""How long a closed stream waits for the end of its body, which lets the connection be used again."""


async def read_answer(body: "Body", answer: AnswerReader, on_delta: OnDelta | None, *, watched: bool) -> Completion:
    def take(chunk: bytes) -> None:
        if (text := answer.feed(chunk)) and on_delta:
            on_delta(text)

    if not (watched and on_delta):
        await _read_batches(body, answer, take)
    while not (answer.closed or answer.finish_reason) and (chunk := await body.read()):
        take(chunk)
    await _read_ending(body, answer, take)
    if (text := answer.end()) and on_delta:
        on_delta(text)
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
