"""The edits that Slack is owed. They outlast the worker that made them, and only a message's latest is kept.

Whoever is sending a message's edit has a claim on it, so that its edits arrive in order.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from bot.store.database import NOW, Argument, Database, Thread

_KEPT_SECONDS = 86_400


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True)

    v: Literal[1] = 1
    thread: Thread
    ts: str
    text: str
    blocks: list[dict[str, Any]]


class Owed:
    def __init__(self, db: Database, claim_seconds: float) -> None:
        self._db, self._claim_seconds = db, claim_seconds
        # A later format would have keys of its own, so that no worker claims what it cannot read.
        self._keys = {part: db.key("{edits}", part) for part in ("owed", "due")}

    async def _run(self, source: str, **arguments: Argument) -> Any:
        return await self._db.script(NOW + source, self._keys, claim=self._claim_seconds, **arguments)

    async def add(self, edit: Edit, *, after: float) -> bool:
        """True if the caller now has the claim, and is to send it."""
        source = """
        redis.call('HSET', owed, message, record)
        local is_new = redis.call('ZADD', due, 'NX', now + (after > 0 and after or claim), message) == 1
        for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, kept_for) end
        return is_new and after == 0
        """
        return bool(await self._run(source, **_fields(edit), after=after, kept_for=_KEPT_SECONDS))

    async def paid(self, edit: Edit) -> Edit | bool:
        """The edit that has replaced it meanwhile, which is the caller's to send. False if the claim had lapsed."""
        source = """
        local latest = redis.call('HGET', owed, message)
        if not latest then return 0 end
        if latest ~= record then
            redis.call('ZADD', due, now + claim, message)
            return latest
        end
        redis.call('HDEL', owed, message)
        return redis.call('ZREM', due, message)
        """
        reply = await self._run(source, **_fields(edit))
        return Edit.model_validate_json(reply) if isinstance(reply, str) else bool(reply)

    async def put_off(self, edit: Edit, seconds: float) -> None:
        source = "redis.call('ZADD', due, 'XX', now + seconds, message)"
        await self._run(source, message=_fields(edit)["message"], seconds=seconds)

    async def claim_next(self) -> Edit | float | None:
        """The one that has been due the longest, or else the seconds until one is due."""
        source = """
        local message, at = unpack(redis.call('ZRANGE', due, 0, 0, 'WITHSCORES'))
        if not message then return nil end
        if tonumber(at) > now then return math.ceil((at - now) * 1000) end
        redis.call('ZADD', due, now + claim, message)
        return redis.call('HGET', owed, message)
        """
        reply = await self._run(source)
        if isinstance(reply, str):
            return Edit.model_validate_json(reply)
        return reply / 1000 if reply else None


def _fields(edit: Edit) -> dict[str, str]:
    return {"message": f"{edit.thread.channel}:{edit.ts}", "record": edit.model_dump_json()}
