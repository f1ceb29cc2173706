"""When Redis comes back empty, only the workers' memory says which threads were left unfinished."""

import logging
import secrets

from cachetools import LRUCache

from bot.services import Services
from bot.slack import messages
from bot.slack.api import Json, SlackError
from bot.slack.poster import post_id
from bot.store import threads
from bot.store.database import Thread
from bot.threads import words

log = logging.getLogger(__name__)

_MOST_REMEMBERED = 20_000


class Lost:
    """Tells threads that Redis has lost them."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._data_id: str | None = None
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
        return True

    async def tell_all(self) -> None:
        db = self._services.db
        for thread, log_id in list(self.unfinished.items()):
            if await threads.log_id_of(db, thread) != log_id:
                if await db.call("SET", db.key("refused", thread.channel, f"lost:{log_id}"), 1, "NX", "EX", 3600):
                    await self._tell(thread, log_id)
                if self.unfinished.get(thread) == log_id:
                    del self.unfinished[thread]

    async def _tell(self, thread: Thread, log_id: str) -> None:
        slack = self._services.slack
        try:
            found = await slack.replies(*thread)
        except SlackError:
            return
        statuses = [one for one in found if (post_id(one) or "").startswith(f"{log_id}.status-") and _has_buttons(one)]
        for status in statuses:
            blocks = [status["blocks"][0], messages.context(words.LOST_STATUS)]
            await self._services.editor.edit(thread, status["ts"], messages.Message(words.LOST_STATUS, blocks))
        if statuses:
            self._services.sessions.set(thread, "active")
            where, [note] = {"channel": thread.channel, "thread_ts": thread.ts}, messages.markdown(words.LOST)
            await slack.attempt("chat.postMessage", patience=120, **where, **note.arguments())


def _has_buttons(message: Json) -> bool:
    return any(block["type"] == "actions" for block in message.get("blocks") or ())
