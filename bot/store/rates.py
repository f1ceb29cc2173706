"""Slack's rate limits, shared by every process on this Redis."""

from bot.store.database import NOW, Database


class Rates:
    def __init__(self, db: Database, *, paced: bool) -> None:
        self._db, self._paced = db, paced

    async def reserve(self, what: str, interval: float, burst: int, *, now_or_never: bool = False) -> float:
        """Reserves the next free slot, and gives the seconds until it.

        A slot is reserved rather than polled for, so callers are served in the order that they asked, and threads in
        one channel take fair turns. With `now_or_never`, one that is still to come is not reserved.
        """
        source = """
        local free = math.max(tonumber(redis.call('GET', next_free) or 0), now)
        local wait = math.max(0, free - now - interval * (burst - 1))
        if wait == 0 or not now_or_never then
            redis.call('SET', next_free, tostring(free + interval), 'PX', math.ceil((free + interval - now) * 1000))
        end
        return tostring(wait)
        """
        if not self._paced:
            return 0
        keys = {"next_free": self._db.key("rate", what)}
        wait = await self._db.script(NOW + source, keys, interval=interval, burst=burst, now_or_never=now_or_never)
        return float(wait)
