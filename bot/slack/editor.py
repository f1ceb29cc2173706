"""Editing our messages apart from any thread's work, so that no turn and no stop waits for an edit.

An edit is queued in Redis before it is sent. Whatever Slack refuses for now, or a dead process leaves, is sent later.
Only a message's latest edit is kept, and only the worker that has claimed it sends it, so edits arrive in order.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bot.slack.api import Slack, SlackError
from bot.slack.messages import Message
from bot.store import threads
from bot.store.database import Database, RedisUnavailable, Thread
from bot.store.lease import Lease
from bot.store.queue import Edit, Queue, WakeUp

_METHOD = "chat.update"
_LOOK_SECONDS = 5
_RETRY_SECONDS = 1
_OPTIONAL_APART = 0.2
"""Seconds between one process's optional edits. It bounds what those cost, whether or not Slack's rates are kept."""
_GATHER_SECONDS = 0.15
_APART_SECONDS = 1.0


class Editor:
    def __init__(self, slack: Slack, db: Database, claim_seconds: float) -> None:
        self._slack, self._db, self._queue, self._claim_seconds = slack, db, Queue(db), claim_seconds
        self._sending: set[asyncio.Task[None]] = set()
        self._optional = asyncio.Lock()
        self._came_due = asyncio.Event()
        """Set when an edit that this process put off is due."""

    async def edit(self, thread: Thread, ts: str, message: Message, drawn_under: Lease | None = None) -> None:
        """Changes a message, and returns once the edit is queued. If this is cancelled, it is made all the same.

        Give `drawn_under` for a message that the thread's next holder draws too, such as a status.
        """
        edit = Edit(thread=thread, ts=ts, text=message.text, blocks=list(map(dict, message.blocks)))
        claimed = asyncio.create_task(self._add_and_claim(edit, drawn_under))
        sending = asyncio.create_task(self._send_if(claimed, edit))
        self._sending.add(sending)
        sending.add_done_callback(self._sending.discard)
        await asyncio.shield(claimed)

    async def wait_for_spare_rate(self) -> None:
        """Waits in line to make an optional edit. Slack allows about 50 edits a minute, and these get 30."""
        await self._optional.acquire()
        try:
            await asyncio.sleep(self._slack.cooldowns.left(_METHOD))
            await asyncio.sleep(await self._slack.rates.reserve(_METHOD, 2, 10))
        finally:
            asyncio.get_running_loop().call_later(_OPTIONAL_APART, self._optional.release)

    async def send_next(self) -> None:
        """Sends the edit that has been due the longest. If none is due, it waits until it is time to look again."""
        await asyncio.sleep(self._slack.cooldowns.left(_METHOD))
        self._came_due.clear()
        if due := await self._queue.claim(Edit, self._claim_seconds, most=1):
            await self._send(due[0])
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_SECONDS):
                await self._came_due.wait()

    async def close(self) -> None:
        if self._sending:
            await asyncio.wait(self._sending, timeout=2)

    async def _add_and_claim(self, edit: Edit, drawn_under: Lease | None) -> bool:
        """Queues the edit, and says whether it is the caller's to send now."""
        cooldown = self._slack.cooldowns.left(_METHOD)
        is_new = await self._queue.add(edit, cooldown or self._claim_seconds)
        if drawn_under and not await drawn_under.is_held():
            # The queue has no fence, so a worker that froze and was replaced may just have overwritten a later edit.
            await self._have_redrawn(edit.thread)
        if cooldown:
            asyncio.get_running_loop().call_later(cooldown, self._came_due.set)
        return is_new and not cooldown

    async def _send_if(self, claimed: asyncio.Task[bool], edit: Edit) -> None:
        with suppress(RedisUnavailable):
            if await claimed:
                await self._send(edit)

    async def _send(self, edit: Edit) -> None:
        try:
            await self._slack.send(_METHOD, channel=edit.thread.channel, ts=edit.ts, text=edit.text, blocks=edit.blocks)
        except SlackError as error:
            if error.transient:
                await self._queue.put_off([edit], seconds := error.retry_after or _RETRY_SECONDS)
                asyncio.get_running_loop().call_later(seconds, self._came_due.set)
                return
        if isinstance(outcome := await self._queue.done(edit), Edit):
            await self._queue.put_off([outcome], self._claim_seconds)
            await self._send(outcome)
        elif not outcome:
            # This one was so slow that it may have overwritten a later one.
            await self._have_redrawn(edit.thread)

    async def _have_redrawn(self, thread: Thread) -> None:
        await threads.request_reconcile(self._db, thread)
        await self._queue.put_off([WakeUp(thread=thread)], 0)


class Status:
    """Keeps a message, such as a run's status, current without ever holding up a turn."""

    def __init__(self, editor: Editor, lease: Lease) -> None:
        self._editor, self._lease = editor, lease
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
            await self._editor.edit(self._lease.thread, ts, message, drawn_under=self._lease)
            self._shown = (ts, message)

    async def _catch_up(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        with suppress(RedisUnavailable):
            while self._wanted and (self._wanted[0], self._wanted[1]()) != self._shown:
                await self._editor.wait_for_spare_rate()
                (ts, draw), self._wanted = self._wanted, None
                await self._edit(ts, draw())
                await asyncio.sleep(_APART_SECONDS)
