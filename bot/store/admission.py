"""The cap on discussions running at once across all workers, and the queue behind it.

A thread holds its place only while a worker drives it, so one that waits for a person keeps nobody out.
"""

import time
from collections.abc import Iterable
from typing import Any

from bot.store.database import Database, Thread

_PRELUDE = """
local running, queue, now, most = KEYS[1], KEYS[2], tonumber(ARGV[1]), tonumber(ARGV[2])
local function hold(thread)
    redis.call('ZADD', running, now + ARGV[3], thread)
    redis.call('EXPIRE', running, ARGV[4])
end
redis.call('ZREMRANGEBYSCORE', running, '-inf', now)
"""


class Admission:
    def __init__(self, db: Database, most: int, held_for: float) -> None:
        """A place that is not renewed within `held_for` seconds was a dead worker's."""
        self._db, self._most, self._held_for = db, most, held_for

    async def _run(self, source: str, *threads: Thread) -> Any:
        db = self._db
        keys = [db.key("{admission}", part) for part in ("running", "queue")]
        args = (time.time(), self._most, self._held_for, db.retention, *map(str, threads))
        return await db.script(_PRELUDE + source, keys, *args)

    async def enter(self, thread: Thread) -> int:
        """0 if the thread may run, and otherwise its position in the queue."""
        source = """
        if not redis.call('ZSCORE', running, ARGV[5]) then
            redis.call('ZADD', queue, 'NX', now, ARGV[5])
            redis.call('EXPIRE', queue, ARGV[4])
            local ahead = redis.call('ZRANK', queue, ARGV[5])
            if redis.call('ZCARD', running) + ahead >= most then return ahead + 1 end
            redis.call('ZREM', queue, ARGV[5])
        end
        hold(ARGV[5])
        return 0
        """
        return int(await self._run(source, thread))

    async def renew(self, threads: Iterable[Thread]) -> int:
        """Returns the length of the queue."""
        source = """
        for at = 5, #ARGV do if redis.call('ZSCORE', running, ARGV[at]) then hold(ARGV[at]) end end
        return redis.call('ZCARD', queue)
        """
        return int(await self._run(source, *threads))

    async def leave(self, thread: Thread) -> list[Thread]:
        """Returns the thread whose turn that makes it, if any."""
        source = """
        if redis.call('ZREM', running, ARGV[5]) + redis.call('ZREM', queue, ARGV[5]) == 0 then return {} end
        local free = most - redis.call('ZCARD', running)
        return free > 0 and redis.call('ZRANGE', queue, free - 1, free - 1) or {}
        """
        return list(map(Thread.parse, await self._run(source, thread)))
