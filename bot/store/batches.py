"""Sending Redis all that is waiting in one round trip, in the order that it was given."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
_MOST_AT_ONCE = 500


class Batches(Generic[Item]):
    """One batch is under way at a time, so the busier the process is, the less each item costs."""

    def __init__(self, execute: Callable[[list[Item]], Awaitable[list[Any]]], deadline: float) -> None:
        """`execute` gives each item's result, which may be an exception."""
        self._execute, self._deadline = execute, deadline
        self._waiting: list[tuple[Item, asyncio.Future[Any]]] = []
        self._sender: asyncio.Task[None] | None = None

    def send(self, item: Item) -> asyncio.Future[Any]:
        """Adds the item to the next batch. It is sent even if nobody waits for its result any longer."""
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append((item, reply))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._drain())
        return reply

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_MOST_AT_ONCE], self._waiting[_MOST_AT_ONCE:]
            try:
                async with asyncio.timeout(self._deadline):
                    results = await self._execute([item for item, _ in batch])
            except Exception as error:
                # Those behind it would each wait out a deadline of their own.
                batch, self._waiting = batch + self._waiting, []
                results = [error] * len(batch)
            for (_, reply), result in zip(batch, results, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(result, Exception):
                    reply.set_exception(result)
                else:
                    reply.set_result(result)
