"""Keeping a message, such as a run's status, current without ever holding up a turn."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bot.slack.editor import Editor
from bot.slack.messages import Message
from bot.store.database import RedisUnavailable, Thread

_GATHER_SECONDS = 0.15
_APART_SECONDS = 1.0


class Status:
    def __init__(self, editor: Editor, thread: Thread) -> None:
        self._editor, self._thread = editor, thread
        self._wanted: tuple[str, Callable[[], Message]] | None = None
        self._shown: tuple[str, Message] | None = None
        self._task: asyncio.Task[None] | None = None

    def progress(self, ts: str, draw: Callable[[], Message]) -> None:
        """Shows progress when Slack has an edit to spare. Only the latest is drawn and sent."""
        self._wanted = (ts, draw)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._catch_up())

    async def settle(self, ts: str, message: Message) -> None:
        """Makes an edit that must arrive, and that no progress edit may overwrite."""
        self.close()
        await self._edit(ts, message)

    def close(self) -> None:
        if self._task:
            self._task.cancel()
            self._task = None

    async def _edit(self, ts: str, message: Message) -> None:
        if (ts, message) != self._shown:
            self._shown = None
            await self._editor.edit(self._thread, ts, message)
            self._shown = (ts, message)

    async def _catch_up(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        with suppress(RedisUnavailable):
            while self._wanted and (self._wanted[0], self._wanted[1]()) != self._shown:
                await self._editor.wait_for_spare_rate()
                (ts, draw), self._wanted = self._wanted, None
                await self._edit(ts, draw())
                await asyncio.sleep(_APART_SECONDS)
