"""Telling every process on this Redis something at once. A capped stream works the same on a cluster."""

from collections.abc import AsyncIterator

from bot.store.database import Database

_KEPT_SECONDS, _MOST_KEPT = 600, 10_000
_BLOCK_SECONDS = 2


class Broadcast:
    def __init__(self, db: Database, name: str) -> None:
        self._db, self._key = db, db.key(name)
        self._last = "0"

    async def send(self, **fields: object) -> None:
        source = """
        redis.call('XADD', stream, 'MAXLEN', '~', most, '*', unpack(fields))
        redis.call('EXPIRE', stream, kept_for)
        """
        flat = [str(part) for field in fields.items() for part in field]
        await self._db.script(source, {"stream": self._key}, fields=flat, most=_MOST_KEPT, kept_for=_KEPT_SECONDS)

    async def listen(self) -> AsyncIterator[tuple[float, dict[str, str]]]:
        """Gives each message with when it was sent, by Redis's clock. A second call goes on where the first ended."""
        while True:
            command = ("XREAD", "BLOCK", _BLOCK_SECONDS * 1000, "STREAMS", self._key, self._last)
            if reply := await self._db.call(*command, blocks_for=_BLOCK_SECONDS):
                for id_, fields in reply[0][1]:
                    self._last = id_
                    yield int(id_.partition("-")[0]) / 1000, fields
