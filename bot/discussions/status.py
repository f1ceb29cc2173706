"""Keeping a message, such as a run's status, current without ever holding up a turn."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from bot.slack.api import Slack, SlackError
from bot.slack.messages import Message
from bot.store.database import RedisUnavailable
from bot.store.lease import Lease, Superseded

_METHOD = "chat.update"
_GATHER_SECONDS = 0.15
_APART_SECONDS = 1.0


class Status:
    def __init__(self, slack: Slack, lease: Lease, pause: Callable[[float], Awaitable[None]]) -> None:
        self._slack, self._lease, self._pause = slack, lease, pause
        self._wanted: tuple[str, Message] | None = None
        self._shown: tuple[str, Message] | None = None
        self._task: asyncio.Task[None] | None = None
        self._sending = asyncio.Lock()

    def progress(self, ts: str, message: Message) -> None:
        """Only the latest is sent, and only while edits are to spare."""
        self._wanted = (ts, message)
        if self._wanted != self._shown and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._catch_up())

    async def settle(self, ts: str, message: Message) -> None:
        """An edit that must arrive, and that no progress edit may overwrite."""
        await self.close()
        while (ts, message) != self._shown:
            try:
                await self._slack.call(_METHOD, attempts=2, patience=0, **self._arguments(ts, message))
            except SlackError as error:
                if error.transient:
                    await self._pause(await self._slack.rates.held(_METHOD) or 1)
                    continue
            self._shown = (ts, message)

    async def close(self) -> None:
        if self._task:
            async with self._sending:
                self._task.cancel()
            await asyncio.wait([self._task])
            self._task = None

    def _arguments(self, ts: str, message: Message) -> dict[str, Any]:
        return {
            "channel": self._lease.thread.channel,
            "ts": ts,
            "text": message.text,
            "blocks": message.blocks,
        }

    async def _catch_up(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        with suppress(Superseded, RedisUnavailable):
            while self._wanted and self._wanted != self._shown:
                async with self._sending:
                    # Slack allows about 50 a minute. The rest are kept for the edits that must arrive.
                    if not await self._slack.rates.reserve(_METHOD, 2, 10, queue=False):
                        await self._lease.check()
                        wanted = self._wanted
                        with suppress(SlackError):
                            self._shown = None
                            await self._slack.call(_METHOD, attempts=1, patience=0, **self._arguments(*wanted))
                            self._shown = wanted
                await asyncio.sleep(_APART_SECONDS)
