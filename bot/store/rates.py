"""How soon a process may make a call: Slack's rates, and the cooldown after a Retry-After or a model's outage."""

import time

from bot.store.database import NOW, Broadcast, Database

_STREAM = "holds"


class Rates:
    """Slack's rate limits, shared by every process on this Redis."""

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

    async def is_busy(self, what: str) -> bool:
        """Whether the last slot that was reserved has yet to run out."""
        return bool(await self._db.call("EXISTS", self._db.key("rate", what)))


class Cooldowns:
    """The cooldowns that one process has started itself."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def left(self, name: str) -> float:
        """Gives the seconds until `name` may be called again."""
        return max(0, self._until.get(name, 0) - time.monotonic())

    async def add(self, name: str, seconds: float) -> None:
        self._extend(name, time.monotonic() + seconds)

    def _extend(self, name: str, until: float) -> bool:
        if is_later := until > self._until.get(name, 0):
            self._until[name] = until
        return is_later


class SharedCooldowns(Cooldowns):
    """The cooldowns of all processes. Each process keeps its own copy, so that asking costs nothing."""

    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db, self._broadcast = db, Broadcast(db, _STREAM)

    async def add(self, name: str, seconds: float) -> None:
        if self._extend(name, time.monotonic() + seconds):
            await self._broadcast.send(name=name, seconds=seconds)

    async def listen(self) -> None:
        """Takes in the other processes' cooldowns, until Redis is out of reach."""
        redis_time = float(await self._db.script(NOW + "return tostring(now)", {"any_key": self._db.key(_STREAM)}))
        offset = time.monotonic() - redis_time
        async for sent, cooldown in self._broadcast.listen():
            self._extend(cooldown["name"], sent + offset + float(cooldown["seconds"]))
