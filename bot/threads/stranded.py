"""Telling people that their thread cannot go on, because Redis has lost it or only a later release can read it."""

import asyncio
import logging
import secrets

from cachetools import LRUCache

from bot.services import Services
from bot.slack import messages
from bot.slack.api import Json
from bot.slack.poster import post_id
from bot.slack.reading import readable, typed
from bot.slack.replies import tell_once
from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease, acquire
from bot.threads import commands, words
from groupchat import clock
from groupchat.host import is_stop, read_command

log = logging.getLogger(__name__)

_MOST_REMEMBERED = 20_000
_LOOK_AGAIN_SECONDS = 60


class Lost:
    """Tells threads that Redis has lost them. Only the workers' memory then says which were left unfinished."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._data_id: str | None = None
        self._emptied = asyncio.Event()
        self.unfinished: LRUCache[Thread, str] = LRUCache(_MOST_REMEMBERED)
        """The log id of each thread that this worker has, or left waiting. Another may have finished it since."""

    async def redis_was_emptied(self) -> bool:
        """Whether Redis has lost its data since this was last asked. A random id that is kept there shows that."""
        db, before = self._services.db, self._data_id
        source = "redis.call('SETNX', data_id, new); return redis.call('GET', data_id)"
        self._data_id = await db.script(source, {"data_id": db.key("era")}, new=secrets.token_hex(8))
        if before in (None, self._data_id):
            return False
        log.error("Redis has lost its data. Unfinished discussions are told so. See appendonly in docs/production.md.")
        await db.register()
        self._emptied.set()
        return True

    async def tell_when_emptied(self) -> None:
        await self._emptied.wait()
        db = self._services.db
        for thread, log_id in list(self.unfinished.items()):
            stored_id, _ = await threads.posts_of(db, thread)
            if stored_id != log_id:
                if await db.call("SET", db.key("refused", thread.channel, f"lost:{log_id}"), 1, "NX", "EX", 3600):
                    await self._tell(thread, log_id)
                if self.unfinished.get(thread) == log_id:
                    del self.unfinished[thread]
        self._emptied.clear()

    async def _tell(self, thread: Thread, log_id: str) -> None:
        found = await self._services.read_thread(thread) or ()
        statuses = [one for one in found if (post_id(one) or "").startswith(f"{log_id}.status-") and _has_buttons(one)]
        for status in statuses:
            blocks = [status["blocks"][0], messages.context(words.LOST_STATUS)]
            await self._services.editor.edit(thread, status["ts"], messages.Message(words.LOST_STATUS, blocks))
        if statuses:
            self._services.sessions.set(thread, "active")
            where, [note] = {"channel": thread.channel, "thread_ts": thread.ts}, messages.markdown(words.LOST)
            await self._services.slack.attempt("chat.postMessage", patience=120, **where, **note.arguments())


def _has_buttons(message: Json) -> bool:
    return any(block["type"] == "actions" for block in message.get("blocks") or ())


async def attend_unreadable(services: Services, thread: Thread, fence: str, silence: float) -> float | None:
    """Leaves the thread for a later release, but does a `forget`, which cannot wait. Returns when to look again."""
    outline = await threads.read_outline(services.db, thread)
    for incoming in outline.unread:
        if _says_forget(incoming):
            starters = await commands.starters_of(services, thread, outline.starters)
            refusal = commands.refusal_to_forget(services, incoming, starters, outline.last_opened)
            if refusal is None:
                return await _forget(services, thread, fence, silence, incoming, outline)
            await _tell_sender(services, thread, incoming, refusal)
        elif _expects_an_answer(incoming):
            await _tell_sender(services, thread, incoming, words.left_for_a_newer_version(services.slack.me.name))
    return clock.now() + _LOOK_AGAIN_SECONDS


def _says_forget(incoming: Incoming) -> bool:
    if incoming.kind != "message" or incoming.workflow:
        return False
    order = read_command(readable(incoming.text, {}))
    return order is not None and order.command.name == "forget"


def _expects_an_answer(incoming: Incoming) -> bool:
    if incoming.kind == "message":
        return not incoming.workflow and (incoming.mentioned or is_stop(typed(incoming)))
    return incoming.kind in ("click", "stop") and bool(incoming.user)


async def _forget(
    services: Services, thread: Thread, fence: str, silence: float, incoming: Incoming, outline: threads.Outline
) -> float | None:
    lease = await acquire(services.db, thread, fence, silence, any_format=True)
    if not isinstance(lease, Lease):
        return lease  # A worker that can read the thread has it, and will do this itself.
    await lease.erase_unknown_keys()
    await commands.erase(services, lease, incoming, outline.starters)
    await _tell_sender(services, thread, incoming, words.FORGOTTEN)
    return clock.now()


async def _tell_sender(services: Services, thread: Thread, incoming: Incoming, text: str) -> None:
    await tell_once(services.slack, services.db, thread, incoming, text, within=services.db.retention)
