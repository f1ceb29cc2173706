"""The caps on discussions running at once across all workers, and the queue behind each.

A thread takes a place in its asker's share, then one in its channel's, and then one of all. It queues for one at a
time, so whoever is past their own share stands in nobody else's way. It has its places only while it has work to do,
so one that waits for a person keeps nobody out.
"""

from typing import Any, NamedTuple

from bot.store.database import NOW, Argument, Database, Thread

_KEPT_SECONDS = 6 * 3600
"""A place is given back by the thread's worker, or by the one that takes over. This is for a thread that has none."""

_GATES = """
local function gates(person)
    local found = {}
    for place, share in ipairs({':person:' .. person, ':channel:' .. channel, ''}) do
        found[place] = {running = running .. share, queue = queue .. share, most = limits[place]}
    end
    return ipairs(found)
end
"""


class Limits(NamedTuple):
    """How many discussions may run at once."""

    person: int
    channel: int
    workspace: int


class Queued(NamedTuple):
    behind: str
    """The field of `Limits` that is in the way, or `memory`."""
    position: int


class Admission:
    def __init__(self, db: Database, limits: Limits) -> None:
        self._db, self._limits = db, limits
        self._keys = {part: db.key("{admission}", part) for part in ("running", "queue", "askers")}

    async def _run(self, source: str, thread: Thread, **arguments: Argument) -> Any:
        arguments |= {"thread": str(thread), "channel": thread.channel, "limits": list(self._limits)}
        return await self._db.script(NOW + _GATES + source, self._keys, **arguments)

    async def enter(self, thread: Thread, person: str) -> Queued | None:
        """Takes the thread's places and gives None, or else says where it is queued."""
        source = """
        redis.call('HSETNX', askers, thread, person)
        redis.call('EXPIRE', askers, kept_for)
        for place, gate in gates(redis.call('HGET', askers, thread)) do
            redis.call('ZREMRANGEBYSCORE', gate.running, '-inf', now)
            if not redis.call('ZSCORE', gate.running, thread) then
                redis.call('ZADD', gate.queue, 'NX', now, thread)
                redis.call('EXPIRE', gate.queue, kept_for)
                local ahead = redis.call('ZRANK', gate.queue, thread)
                if redis.call('ZCARD', gate.running) + ahead >= gate.most then return {place, ahead + 1} end
                redis.call('ZREM', gate.queue, thread)
            end
            redis.call('ZADD', gate.running, now + kept_for, thread)
            redis.call('EXPIRE', gate.running, kept_for)
        end
        """
        if reply := await self._run(source, thread, person=person, kept_for=_KEPT_SECONDS):
            return Queued(Limits._fields[reply[0] - 1], reply[1])
        return None

    async def leave(self, thread: Thread) -> list[Thread]:
        """Gives up the thread's places, and returns the threads whose turn it now is."""
        source = """
        local next_up = {}
        for _, gate in gates(redis.call('HGET', askers, thread) or '') do
            if redis.call('ZREM', gate.running, thread) + redis.call('ZREM', gate.queue, thread) > 0 then
                local free = gate.most - redis.call('ZCARD', gate.running)
                if free > 0 then next_up[#next_up + 1] = redis.call('ZRANGE', gate.queue, free - 1, free - 1)[1] end
            end
        end
        redis.call('HDEL', askers, thread)
        return next_up
        """
        return list(map(Thread.parse, await self._run(source, thread)))

    async def queued(self) -> int:
        source = "return math.max(redis.call('HLEN', askers) - redis.call('ZCARD', running), 0)"
        return int(await self._db.script(source, self._keys))
