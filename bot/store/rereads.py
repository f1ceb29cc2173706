"""The threads that are still to be compared with what Slack has of them, because Slack was too busy to be asked."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from bot.store.database import NOW, Database, Thread

_CLAIM_SECONDS = 30
_KEPT_SECONDS = 86_400


class Reread(BaseModel):
    model_config = ConfigDict(frozen=True)

    v: Literal[1] = 1
    thread: Thread
    since: float | None
    """People's messages after this time may never have reached us. None if it is only for our own posts."""


async def owe(db: Database, reread: Reread) -> None:
    """One that is owed already keeps its place."""
    source = "redis.call('ZADD', due, 'LT', now, record); redis.call('EXPIRE', due, kept_for)"
    await db.script(NOW + source, _keys(db), record=reread.model_dump_json(), kept_for=_KEPT_SECONDS)


async def claim_next(db: Database) -> Reread | None:
    """It comes due again unless it is `done`."""
    source = """
    local record = redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, 1)[1]
    if record then redis.call('ZADD', due, now + claim, record) end
    return record
    """
    record = await db.script(NOW + source, _keys(db), claim=_CLAIM_SECONDS)
    return Reread.model_validate_json(record) if record else None


async def done(db: Database, reread: Reread) -> None:
    """Unless it has been owed again since it was claimed."""
    source = "if (tonumber(redis.call('ZSCORE', due, record)) or 0) > now then redis.call('ZREM', due, record) end"
    await db.script(NOW + source, _keys(db), record=reread.model_dump_json())


def _keys(db: Database) -> dict[str, str]:
    # A later format would have a key of its own, so that no worker claims what it cannot read.
    return {"due": db.key("rereads")}
