"""Which threads have an open poll, so that one can be found without reading every log.

`polls` is a hash with a record for each such thread. It holds only ids and a time. The log has the rest, and decides.
"""

from bot.store.database import Database, Thread
from bot.store.records import Record
from bot.store.threads import run_script


class OpenPoll(Record):
    awaited: tuple[str, ...]
    """The ids of those who were asked and have not answered."""
    due: float
    """When its reminder or its deadline comes, by the bot's clock."""


async def put(db: Database, thread: Thread, poll: OpenPoll, seconds_left: float) -> None:
    """Lists the poll. Its thread is then kept for `retention` after the deadline, however short that setting is."""
    source = "if redis.call('EXISTS', meta) == 1 then redis.call('HSET', meta, 'kept_longer', seconds); keep() end"
    await run_script(db, thread, source, seconds=max(0, int(seconds_left)))
    await db.call("HSET", db.key("polls"), str(thread), poll.model_dump_json())


async def remove(db: Database, thread: Thread) -> None:
    await run_script(db, thread, "redis.call('HDEL', meta, 'kept_longer'); keep()")
    await db.call("HDEL", db.key("polls"), str(thread))


async def all_open(db: Database) -> dict[Thread, OpenPoll]:
    stored = await db.fields_of(db.key("polls"))
    return {Thread.parse(thread): poll for thread, text in stored.items() if (poll := OpenPoll.read(text))}
