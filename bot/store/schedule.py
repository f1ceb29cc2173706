"""Which threads have unfinished business, and when each must next be looked at.

One sorted set serves as the timer of every wait and as the safety net under lost jobs. A worker keeps pushing
back the time of the threads that it holds, so they come due only if it dies.
"""

import time
from collections.abc import AsyncIterator, Iterable

from bot.store.database import Database, Thread


class Schedule:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._due, self._nudges = db.key("due"), db.key("nudges")

    async def set(self, threads: Iterable[Thread], when: float | None) -> None:
        source = """
        for at = 3, #ARGV do
            if ARGV[2] == '' then redis.call('ZREM', KEYS[1], ARGV[at])
            else redis.call('ZADD', KEYS[1], ARGV[2], ARGV[at]) end
        end
        redis.call('EXPIRE', KEYS[1], ARGV[1])
        """
        await self._db.script(source, [self._due], self._db.retention, when or "", *map(str, threads))

    async def overdue(self, again_after: float) -> list[Thread]:
        """Each is given to one caller, and comes due again unless its job deals with it."""
        source = """
        local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 200)
        for _, thread in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], thread) end
        return due
        """
        now = time.time()
        return [Thread.parse(text) for text in await self._db.script(source, [self._due], now, now + again_after)]

    async def active(self, channel: str) -> list[Thread]:
        threads = map(Thread.parse, await self._db.call("ZRANGE", self._due, 0, -1))
        return [thread for thread in threads if thread.channel == channel]

    async def nudge(self, thread: Thread) -> None:
        """Tells whoever holds the thread to read its inbox now. A capped stream works the same on a cluster."""
        source = """
        redis.call('XADD', KEYS[1], 'MAXLEN', '~', 1000, '*', 'thread', ARGV[1])
        redis.call('EXPIRE', KEYS[1], 600)
        """
        await self._db.script(source, [self._nudges], str(thread))

    async def nudges(self) -> AsyncIterator[Thread]:
        last = "0"
        while True:
            reply = await self._db.call("XREAD", "BLOCK", 2000, "STREAMS", self._nudges, last, blocks_for=2)
            for id_, fields in reply[0][1] if reply else ():
                last = id_
                yield Thread.parse(fields["thread"])
