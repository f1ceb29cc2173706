"""A thread's unread input, in the order that it is acted on: a stop first, and the rest as it came."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from bot.store.incoming import Incoming
from bot.store.lease import Lease
from bot.threads.ordering import stops
from groupchat.host import Overtaken, RunSnapshot


class Leaving(Exception):
    """This process is shutting down, and another should take the thread."""


class Inbox:
    """It is also what the thread's posts wait with, so that no wait outlasts a stop or a shutdown."""

    def __init__(self, lease: Lease, live: Callable[[], RunSnapshot | None], leaving: asyncio.Event) -> None:
        self._lease, self._live, self._leaving = lease, live, leaving
        self._nudged = asyncio.Event()
        self._not_stops: set[tuple[int, str]] = set()
        """The number of a run and the id of an item, so that a flood is looked through once."""

    def nudge(self) -> None:
        self._lease.may_have_input = True
        self._nudged.set()

    def stay(self) -> None:
        if self._leaving.is_set():
            raise Leaving

    async def next(self) -> Incoming | None:
        return await self._stop() or await self._lease.oldest_unread()

    async def _stop(self) -> Incoming | None:
        if (run := self._live()) is None:
            return None
        for incoming in await self._lease.unread():
            if (run.number, incoming.id) not in self._not_stops:
                if stops(incoming, run, self._lease.thread.channel):
                    return incoming
                self._not_stops.add((run.number, incoming.id))
        return None

    async def heed_stops(self) -> None:
        if await self._stop():
            raise Overtaken

    async def pause(self, seconds: float, *, heeding_stops: bool) -> None:
        until = time.monotonic() + seconds
        while True:
            self._nudged.clear()
            self.stay()
            if heeding_stops:
                await self.heed_stops()
            if time.monotonic() >= until:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await self._nudged.wait()
