"""Taking over the due work of format 7's workers. They add to it until the last has stopped, so this is done often.

Both formats keep wake-ups in `due`. Edits, reads and reviews are moved there from the sorted sets that they had.
"""

from collections.abc import AsyncIterator
from contextlib import suppress

from pydantic import ValidationError

from bot.store.database import NOW, Database, Thread
from bot.store.queue import Edit, Item, Queue, Reread, Review

_ITEM = """
local records = KEYS[2]
local function item_of(member) return records and redis.call('HGET', records, member) or member end
"""
_FIND = """
local found = {}
for _, member in ipairs(redis.call('ZRANGEBYSCORE', due, '-inf', ahead and now + ahead or '+inf', 'LIMIT', 0, 500)) do
    table.insert(found, {member, item_of(member), redis.call('ZSCORE', due, member), tostring(now)})
end
return found
"""
_REMOVE_UNLESS_CHANGED = """
if item_of(member) == item and redis.call('ZSCORE', due, member) == at then
    redis.call('ZREM', due, member)
    if records then redis.call('HDEL', records, member) end
end
"""
_OLD_KEYS: dict[type[Item], dict[str, str]] = {
    Edit: {"due": "{edits}:due", "records": "{edits}:owed"},
    Reread: {"due": "rereads"},
    Review: {"due": "decisions:reviews"},
}
"""Each kind's sorted set, and the hash of its items if the set's members are only their names."""


async def passed_over(db: Database, after: float) -> list[Thread]:
    """Gives the threads that an old worker may have put off for a minute, because it cannot read them.

    An old worker sets an expiry on `due` whenever it writes there. This removes it, and looks only if there was
    one. Wake-ups within `after` seconds are left out.
    """
    if not await db.call("PERSIST", db.key("due")):
        return []
    source = NOW + "return redis.call('ZRANGEBYSCORE', due, now + after, now + 60)"
    return list(map(Thread.parse, await db.script(source, {"due": db.key("due")}, after=after)))


async def move(db: Database, queue: Queue, ahead: float) -> AsyncIterator[Item]:
    """Moves the old items, and yields each one before it leaves its old set. It is safe to repeat.

    An edit or a read is moved only if it is due within `ahead` seconds, since an old worker may have claimed it.
    """
    for kind, names in _OLD_KEYS.items():
        keys = {role: db.key(name) for role, name in names.items()}
        for member, text, at, now in await db.script(NOW + _ITEM + _FIND, keys, ahead=kind.has_record and ahead):
            with suppress(ValidationError):  # Its record has expired.
                item = kind.model_validate_json(text) if kind.has_record else kind(thread=Thread.parse(text))
                await queue.add(item, float(at) - float(now), replaces=False)
                yield item
            await db.script(_ITEM + _REMOVE_UNLESS_CHANGED, keys, member=member, item=text, at=at)
