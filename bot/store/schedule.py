"""Which threads have unfinished business, and when each must next be looked at.

One sorted set serves as the timer of every wait and as the safety net under lost jobs. A worker keeps pushing
back the time of the threads that it holds, so they come due only if it dies.
"""

import time
from collections.abc import AsyncIterator, Iterable

from bot.store.database import Database, Thread
from groupchat.host import FORMAT


async def claim_due(db: Database, key: str, again_after: float) -> list[Thread]:
    """Each is given to one caller, and comes due again unless its job deals with it."""
    source = """
    local overdue = redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, 200)
    for _, thread in ipairs(overdue) do redis.call('ZADD', due, now + again_after, thread) end
    return overdue
    """
    found = await db.script(source, {"due": key}, now=time.time(), again_after=again_after)
    return list(map(Thread.parse, found))


class Schedule:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._due, self._nudges = db.key("due"), db.key("nudges")

    async def set(self, threads: Iterable[Thread], when: float | None) -> None:
        """None takes them off the schedule."""
        source = """
        for _, thread in ipairs(threads) do
            if when == 0 then redis.call('ZREM', due, thread) else redis.call('ZADD', due, when, thread) end
        end
        redis.call('EXPIRE', due, retention)
        """
        names = list(map(str, threads))
        await self._db.script(source, {"due": self._due}, threads=names, when=when or 0, retention=self._db.retention)

    async def overdue(self, again_after: float) -> list[Thread]:
        return await claim_due(self._db, self._due, again_after)

    async def active(self, channel: str) -> list[Thread]:
        threads = map(Thread.parse, await self._db.call("ZRANGE", self._due, 0, -1))
        return [thread for thread in threads if thread.channel == channel]

    async def nudge(self, thread: Thread) -> None:
        """Tells whoever holds the thread to read its inbox now. A capped stream works the same on a cluster."""
        source = """
        redis.call('XADD', nudges, 'MAXLEN', '~', 1000, '*', 'thread', thread, 'v', format)
        redis.call('EXPIRE', nudges, 600)
        """
        await self._db.script(source, {"nudges": self._nudges}, thread=str(thread), format=FORMAT)

    async def nudges(self) -> AsyncIterator[tuple[Thread, int]]:
        """Each thread that has new input, and the latest format that the release which took it can read."""
        last = "0"
        while True:
            reply = await self._db.call("XREAD", "BLOCK", 2000, "STREAMS", self._nudges, last, blocks_for=2)
            if reply:
                for id_, fields in reply[0][1]:
                    last = id_
                    yield Thread.parse(fields["thread"]), int(fields.get("v", 1))
