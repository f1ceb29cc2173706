"""What no process may call for a while: a method of Slack's that said Retry-After, or a model that is out."""

import time

from bot.store.broadcast import Broadcast
from bot.store.database import NOW, Database

_STREAM = "holds"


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
