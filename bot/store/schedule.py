"""Which threads have unfinished business, and when each must next be looked at, by Redis's clock.

One sorted set serves as the timer of every wait and as the safety net under lost jobs. A worker keeps pushing
back the time of the threads that it holds, so they come due only if it dies.
"""

from collections.abc import AsyncIterator, Iterable

from bot.store.broadcast import Broadcast
from bot.store.database import NOW, Database, Thread
from groupchat.events import FORMAT


async def claim_due(db: Database, key: str, again_after: float) -> list[Thread]:
    """Each is given to one caller, and comes due again unless its job deals with it."""
    source = """
    local overdue = redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, 200)
    for _, thread in ipairs(overdue) do redis.call('ZADD', due, now + again_after, thread) end
    return overdue
    """
    return list(map(Thread.parse, await db.script(NOW + source, {"due": key}, again_after=again_after)))


class Schedule:
    def __init__(self, db: Database) -> None:
        self._db, self._due, self._nudges = db, db.key("due"), Broadcast(db, "nudges")

    async def set(self, threads: Iterable[Thread], seconds: float) -> None:
        """They come due in that many seconds."""
        source = """
        for first = 1, #threads, 1000 do
            local members = {}
            for place = first, math.min(first + 999, #threads) do
                table.insert(members, now + seconds)
                table.insert(members, threads[place])
            end
            redis.call('ZADD', due, unpack(members))
        end
        redis.call('EXPIRE', due, retention)
        """
        if names := list(map(str, threads)):
            keys, retention = {"due": self._due}, self._db.retention
            await self._db.script(NOW + source, keys, threads=names, seconds=seconds, retention=retention)

    async def clear(self, thread: Thread) -> None:
        await self._db.call("ZREM", self._due, str(thread))

    async def overdue(self, again_after: float) -> list[Thread]:
        return await claim_due(self._db, self._due, again_after)

    async def active(self, channel: str) -> list[Thread]:
        threads = map(Thread.parse, await self._db.call("ZRANGE", self._due, 0, -1))
        return [thread for thread in threads if thread.channel == channel]

    async def nudge(self, thread: Thread) -> None:
        """Tells whoever holds the thread to read its inbox now."""
        await self._nudges.send(thread=thread, v=FORMAT)

    async def nudges(self) -> AsyncIterator[tuple[Thread, int]]:
        """Each thread that has new input, and the latest format that the release which took it can read."""
        async for _, fields in self._nudges.listen():
            yield Thread.parse(fields["thread"]), int(fields.get("v", 1))
