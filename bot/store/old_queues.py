"""Moving work into the queue from the sorted sets in which format 7 keeps it.

Its workers write to those sets until the last of them has stopped, so this is done over and over. Wake-ups need no
moving, because both formats keep them in `due`.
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


async def move(db: Database, queue: Queue, ahead: float) -> AsyncIterator[Item]:
    """Moves the old items, and yields each one before it leaves its old set. It is safe to repeat.

    An edit or a read is moved only if it is due within `ahead` seconds, since an old worker may have claimed it.
    """
    await db.call("PERSIST", db.key("due"))  # An old worker gives the set an expiry whenever it writes to it.
    for kind, names in _OLD_KEYS.items():
        keys = {role: db.key(name) for role, name in names.items()}
        for member, text, at, now in await db.script(NOW + _ITEM + _FIND, keys, ahead=kind.has_record and ahead):
            with suppress(ValidationError):  # Its record has expired.
                item = kind.model_validate_json(text) if kind.has_record else kind(thread=Thread.parse(text))
                await queue.add(item, float(at) - float(now), replaces=False)
                yield item
            await db.script(_ITEM + _REMOVE_UNLESS_CHANGED, keys, member=member, item=text, at=at)
