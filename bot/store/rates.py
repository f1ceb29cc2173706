"""Slack's rate limits, shared by every process on this Redis."""

import time

from bot.store.database import NOW, Database

# A slot is reserved rather than polled for, so callers are served in the order that they asked, and threads in
# one channel take fair turns.
_RESERVE = """
local free = math.max(tonumber(redis.call('GET', next_free) or 0), now)
local wait = math.max(0, free - now - interval * (burst - 1))
if wait == 0 or queue then
    redis.call('SET', next_free, tostring(free + interval), 'PX', math.ceil((free + interval - now) * 1000))
end
return tostring(wait)
"""

_SPARE_INTERVAL, _SPARE_BURST = 0.2, 10
"""How often one process tries for a call that can be dropped. It bounds what those cost, paced or not."""


class Rates:
    def __init__(self, db: Database, *, paced: bool) -> None:
        self._db, self._paced = db, paced
        self._spare_at = 0.0

    async def reserve(self, what: str, interval: float, burst: int, *, queue: bool = True) -> float:
        """Seconds until the caller's slot. Without `queue`, a slot is taken only if it is free now."""
        if not queue:
            now = time.monotonic()
            if (wait := self._spare_at - now - _SPARE_INTERVAL * (_SPARE_BURST - 1)) > 0:
                return wait
            self._spare_at = max(self._spare_at, now) + _SPARE_INTERVAL
        if not self._paced:
            return 0
        keys = {"next_free": self._db.key("rate", what)}
        return float(await self._db.script(NOW + _RESERVE, keys, interval=interval, burst=burst, queue=queue))

    async def hold(self, method: str, seconds: float) -> None:
        """Slack said Retry-After."""
        source = """
        if redis.call('PTTL', hold) < milliseconds then redis.call('SET', hold, 1, 'PX', milliseconds) end
        """
        await self._db.script(source, {"hold": self._db.key("hold", method)}, milliseconds=max(1, int(seconds * 1000)))

    async def held(self, method: str) -> float:
        return max(0, float(await self._db.call("PTTL", self._db.key("hold", method))) / 1000)
