"""The cap on discussions running at once across all workers, and the queue behind it.

A thread holds its place only while a worker drives it, so one that waits for a person keeps nobody out.
"""

import time
from collections.abc import Iterable
from typing import Any

from bot.store.database import Argument, Database, Thread

_PRELUDE = """
local function hold(thread)
    redis.call('ZADD', running, now + held_for, thread)
    redis.call('EXPIRE', running, retention)
end
redis.call('ZREMRANGEBYSCORE', running, '-inf', now)
"""


class Admission:
    def __init__(self, db: Database, most: int, held_for: float) -> None:
        """A place that is not renewed within `held_for` seconds was a dead worker's."""
        self._db, self._most, self._held_for = db, most, held_for

    async def _run(self, source: str, **arguments: Argument) -> Any:
        db = self._db
        keys = {part: db.key("{admission}", part) for part in ("running", "queue")}
        limits = {"most": self._most, "held_for": self._held_for, "retention": db.retention}
        return await db.script(_PRELUDE + source, keys, now=time.time(), **limits, **arguments)

    async def enter(self, thread: Thread) -> int:
        """0 if the thread may run, and otherwise its position in the queue."""
        source = """
        if not redis.call('ZSCORE', running, thread) then
            redis.call('ZADD', queue, 'NX', now, thread)
            redis.call('EXPIRE', queue, retention)
            local ahead = redis.call('ZRANK', queue, thread)
            if redis.call('ZCARD', running) + ahead >= most then return ahead + 1 end
            redis.call('ZREM', queue, thread)
        end
        hold(thread)
        return 0
        """
        return int(await self._run(source, thread=str(thread)))

    async def renew(self, threads: Iterable[Thread]) -> int:
        """Returns the length of the queue."""
        source = """
        for _, thread in ipairs(threads) do
            if redis.call('ZSCORE', running, thread) then hold(thread) end
        end
        return redis.call('ZCARD', queue)
        """
        return int(await self._run(source, threads=list(map(str, threads))))

    async def leave(self, thread: Thread) -> list[Thread]:
        """Returns the thread whose turn that makes it, if any."""
        source = """
        if redis.call('ZREM', running, thread) + redis.call('ZREM', queue, thread) == 0 then return {} end
        local free = most - redis.call('ZCARD', running)
        return free > 0 and redis.call('ZRANGE', queue, free - 1, free - 1) or {}
        """
        return list(map(Thread.parse, await self._run(source, thread=str(thread))))
