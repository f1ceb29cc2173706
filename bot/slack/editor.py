"""Editing our messages apart from any thread's work, so that no turn and no stop waits for an edit.

An edit is owed in Redis before it is sent. Whatever Slack refuses for now, or a dead process leaves, is sent later.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from bot.slack.api import Slack, SlackError
from bot.slack.messages import Message
from bot.store import threads
from bot.store.database import Database, RedisUnavailable, Thread
from bot.store.owed import Edit, Owed
from bot.store.schedule import Schedule

_METHOD = "chat.update"
_LOOK_SECONDS = 5
_RETRY_SECONDS = 1
_SPARE_APART = 0.2
"""Seconds between one process's edits that can be done without. It bounds what those cost, paced or not."""


class Editor:
    def __init__(self, slack: Slack, db: Database, schedule: Schedule, claim_seconds: float) -> None:
        self._slack, self._db, self._schedule, self._owed = slack, db, schedule, Owed(db, claim_seconds)
        self._sending: set[asyncio.Task[None]] = set()
        self._put_off = asyncio.Event()
        self._spare = asyncio.Lock()

    async def owe(self, thread: Thread, ts: str, message: Message) -> None:
        """Returns once it is stored. If it is cancelled, the edit is made all the same."""
        edit = Edit(thread=thread, ts=ts, text=message.text, blocks=list(map(dict, message.blocks)))
        claimed = asyncio.create_task(self._owed.add(edit, after=self._slack.holds.left(_METHOD)))
        self._apart(self._send_if(claimed, edit))
        await asyncio.shield(claimed)

    async def spare(self) -> None:
        """Waits in line for an edit that can be done without. Slack allows about 50 a minute, and these get 30."""
        await self._spare.acquire()
        try:
            await asyncio.sleep(self._slack.holds.left(_METHOD))
            await asyncio.sleep(await self._slack.rates.reserve(_METHOD, 2, 10))
        finally:
            asyncio.get_running_loop().call_later(_SPARE_APART, self._spare.release)

    async def catch_up(self) -> None:
        """Sends what is overdue, until Redis is out of reach."""
        while True:
            await asyncio.sleep(self._slack.holds.left(_METHOD))
            self._put_off.clear()
            if isinstance(due := await self._owed.claim_next(), Edit):
                await self._send(due)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(min(due or _LOOK_SECONDS, _LOOK_SECONDS)):
                    await self._put_off.wait()

    async def close(self) -> None:
        if self._sending:
            await asyncio.wait(self._sending, timeout=2)

    def _apart(self, sending: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(sending)
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _send_if(self, claimed: asyncio.Task[bool], edit: Edit) -> None:
        with suppress(RedisUnavailable):
            if await claimed:
                await self._send(edit)
            else:
                self._put_off.set()

    async def _send(self, edit: Edit) -> None:
        try:
            await self._slack.send(_METHOD, channel=edit.thread.channel, ts=edit.ts, text=edit.text, blocks=edit.blocks)
        except SlackError as error:
            if error.transient:
                await self._owed.put_off(edit, error.retry_after or _RETRY_SECONDS)
                self._put_off.set()
                return
        if isinstance(outcome := await self._owed.paid(edit), Edit):
            await self._send(outcome)
        elif not outcome:
            # This one was so slow that it may have overwritten a later one.
            await threads.request_reconcile(self._db, edit.thread)
            await self._schedule.set([edit.thread], 0)
