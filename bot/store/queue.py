"""The one queue of work that is due later. Any worker may do an item, so it outlasts the worker that added it.

A worker claims an item by putting it off. So the item comes due again unless the worker says in time that it is done.

`due` is a sorted set of the items' names. Each kind of item has a lane, which is a range of scores of its own, and an
item's score is the start of its lane plus its time by Redis's clock. So a backlog of one kind costs the others nothing,
and a release never claims a kind that it does not know. To add a kind, subclass `Item` and give it the next lane.

The set never expires, since a review may be years away. It holds only ids, and each leaves once its time has come.
Anything more that an item holds is its record. Records are in a hash that expires a day after the last was added.
"""

from typing import Any, ClassVar, TypeVar

from pydantic import Field

from bot.store.database import NOW, Argument, Database, Thread
from bot.store.records import Record
from groupchat import clock

_LANE_WIDTH = 10**12
"""More seconds than there are up to the year 9999."""
_RECORD_SECONDS = 86_400


class Item(Record):
    """One piece of work for a thread. The queue holds one item of each `name`."""

    lane: ClassVar[int]
    name_format: ClassVar[str]
    has_record: ClassVar[bool] = False
    """Without a record, the item is rebuilt from its name, which must end in its thread."""

    thread: Thread

    @property
    def name(self) -> str:
        return self.name_format.format_map(vars(self))


class WakeUp(Item):
    """Look at a thread that has unfinished business. This times every wait, and is the safety net under lost jobs.

    A worker keeps putting off the wake-ups of the threads that it holds, so those come due only if it dies.
    """

    # Earlier releases keep their wake-ups in this set, with these names and scores. So during a rolling upgrade, a
    # worker of either release wakes the other's threads, and finds them for a channel's `stop`.
    lane = 0
    name_format = "{thread}"


class Reread(Item):
    """Compare a thread with Slack's copy of it, which Slack was too busy to give at the time."""

    lane, has_record = 1, True
    name_format = "read:{thread}:{since}"

    since: float | None
    """People's messages after this time may never have reached us. None if only our own posts are to be checked."""
    asked_at: float = Field(default_factory=clock.now)
    """Makes each request's record differ, so that a read which is already under way does not answer a new request."""


class Edit(Item):
    """Change one of our messages. A later edit of the message replaces this one."""

    lane, has_record = 2, True
    name_format = "edit:{thread.channel}:{ts}"

    ts: str
    text: str
    blocks: list[dict[str, Any]]


class Review(Item):
    """Remind a thread that its decision is due for review."""

    lane = 3
    name_format = "review:{thread}"


Kind = TypeVar("Kind", bound=Item)


class Queue:
    def __init__(self, db: Database) -> None:
        self._db, self._due = db, db.key("due")
        # The hash tag is the set's whole key, so a cluster keeps the two on one node.
        self._keys = {"due": self._due, "records": db.key(f"{{{self._due}}}", "records")}

    async def _run(self, source: str, kind: type[Item], **arguments: Argument) -> Any:
        """Runs Lua that has `lane`, the score at which the kind's lane starts."""
        return await self._db.script(source, self._keys, lane=kind.lane * _LANE_WIDTH, **arguments)

    async def add(self, item: Item, seconds: float = 0, *, replaces: bool = True) -> bool:
        """Adds an item that is due in that many seconds, and says whether its name was new.

        If the name is queued already, nothing is put off. An item with a record then takes the earlier one's place
        and time, because a worker may have claimed that one. Without `replaces`, the earlier record stays.
        """
        source = """
        if record then
            redis.call(replaces and 'HSET' or 'HSETNX', records, name, record)
            redis.call('EXPIRE', records, kept_for)
        end
        return redis.call('ZADD', due, record and 'NX' or 'LT', lane + now + seconds, name)
        """
        arguments: dict[str, Argument] = {"seconds": seconds, "replaces": replaces, "kept_for": _RECORD_SECONDS}
        record = item.has_record and item.model_dump_json()
        return bool(await self._run(NOW + source, type(item), name=item.name, record=record, **arguments))

    async def put_off(self, items: list[Kind], seconds: float) -> None:
        """Makes the items due in that many seconds, whenever they were due before. Any that is not queued is added."""
        source = """
        for first = 1, #names, 1000 do
            local members = {}
            for place = first, math.min(first + 999, #names) do
                table.insert(members, lane + now + seconds)
                table.insert(members, names[place])
            end
            redis.call('ZADD', due, unpack(members))
        end
        """
        if items:
            await self._run(NOW + source, type(items[0]), names=[item.name for item in items], seconds=seconds)

    async def claim(self, kind: type[Kind], seconds: float, most: int = 200) -> list[Kind]:
        """Gives the items that are due, oldest first, and gives them to nobody else for that many seconds."""
        source = """
        local claimed = {}
        repeat
            local names = redis.call('ZRANGEBYSCORE', due, lane, lane + now, 'LIMIT', 0, most)
            for _, name in ipairs(names) do
                local item = not has_record and name or redis.call('HGET', records, name)
                if item then
                    redis.call('ZADD', due, lane + now + seconds, name)
                    table.insert(claimed, item)
                else
                    redis.call('ZREM', due, name) -- Its record has expired.
                end
            end
        until #claimed > 0 or #names == 0
        return claimed
        """
        claimed = await self._run(NOW + source, kind, seconds=seconds, most=most, has_record=kind.has_record)
        if kind.has_record:
            return list(map(kind.model_validate_json, claimed))
        return [kind(thread=Thread(*name.split(":")[-2:])) for name in claimed]

    async def done(self, item: Kind) -> Kind | bool:
        """Takes the item out, and says whether it was still there.

        If a later item has replaced it meanwhile, that one stays and is returned. The caller's claim covers it.
        """
        source = """
        local latest = redis.call('HGET', records, name)
        if latest and latest ~= record then return latest end
        redis.call('ZREM', due, name)
        return redis.call('HDEL', records, name)
        """
        if not item.has_record:
            return bool(await self._db.call("ZREM", self._due, item.name))
        reply = await self._run(source, type(item), name=item.name, record=item.model_dump_json())
        return item.model_validate_json(reply) if isinstance(reply, str) else bool(reply)

    async def active_threads(self, channel: str) -> list[Thread]:
        """The channel's threads that have a wake-up, which are those with unfinished business."""
        names = await self._db.call("ZRANGE", self._due, "-inf", f"({_LANE_WIDTH}", "BYSCORE")
        return [thread for thread in map(Thread.parse, names) if thread.channel == channel]
