"""A thread's inbox and log in Redis. Writing to the log takes a `Lease`.

A thread's keys share a hash tag and an expiry:
- `meta`: the format version, the fence and when it was last used, how much of the log is shown, and the post under way
- `inbox`: what people did that no worker has read, and `seen`: the ids of all that ever went in
- `log`: the events, less people's words, and `texts`: those words, by message id
- `sources`: the text of files and the like, with pictures' descriptions and the passages that were chosen
- `posts`: the Slack `ts` of each thing that we posted
- `early`: stop signs and edits that overtook the first mention, and `missed`: that a reply did. Both expire soon.
"""

import asyncio
import json
import secrets
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

from bot.store.database import Argument, Database, Thread, pairs
from bot.store.incoming import Incoming
from bot.store.records import has_source_text, with_source_text, with_words
from groupchat import Person
from groupchat import events as e
from groupchat.host import upgrade

INBOX_FORMAT = 1
"""A thread is in this format until something is logged, because a worker of any release can read its inbox."""

_PRELUDE = """
-- The fields of `meta` that are stored under other names than the code gives them.
local LOG_ID, WAKE_AT, NEEDS_RECONCILE = 'birth', 'rest', 'doubt'
local function keep()
    local forgotten, longer = unpack(redis.call('HMGET', meta, 'forgotten', 'kept_longer'))
    local kept_for = retention + (longer or 0)
    for _, key in ipairs({meta, inbox, seen, log, texts, sources, posts}) do redis.call('EXPIRE', key, kept_for) end
    -- Slack can deliver an event a day late, and what was forgotten must be refused for longer than that.
    if forgotten then redis.call('EXPIRE', meta, math.max(kept_for, 172800)) end
end
"""
_PARTS = ("meta", "inbox", "seen", "log", "texts", "sources", "posts", "early", "missed")
RETRY_SECONDS = 600
"""Slack's usual retries of an event all come within this time."""


class Put(Enum):
    """What became of something that was put in an inbox."""

    REFUSED = 0
    NEEDS_A_JOB = 1
    HELD = 2
    """A worker has the thread, and will read it."""


def _keys(db: Database, thread: Thread) -> dict[str, str]:
    prefix = db.key(f"{{{thread}}}")
    return {part: f"{prefix}:{part}" for part in _PARTS}


async def run_script(db: Database, thread: Thread, source: str, **arguments: Argument) -> Any:
    """Runs Lua that has each of the thread's keys by name, and `keep()` to renew their expiry."""
    return await db.script(_PRELUDE + source, _keys(db, thread), retention=db.retention, **arguments)


async def put(
    db: Database, thread: Thread, incoming: Incoming, *, opens: bool, may_be_early: bool = False, again: bool = False
) -> Put:
    """Stores `incoming` once. It is refused if the thread is none of ours and this does not open it.

    What `may_be_early` is then kept for a while, and follows the mention that opens the thread if one comes.
    """
    source = """
    if redis.call('EXISTS', meta) == 0 then
        if may_be_early then
            redis.call('RPUSH', early, item)
            redis.call('EXPIRE', early, early_for)
        end
        if not opens then return 0 end
        redis.call('HSET', meta, 'v', format, LOG_ID, log_id)
    end
    if sent <= tonumber(redis.call('HGET', meta, 'forgotten') or -1) then return 0 end
    if redis.call('SADD', seen, id) == 1 or again then redis.call('RPUSH', inbox, item) end
    for _ = 1, redis.call('LLEN', early) do redis.call('RPUSH', inbox, redis.call('LPOP', early)) end
    keep()
    return redis.call('HEXISTS', meta, 'fence') == 1 and 2 or 1
    """
    stored = await run_script(
        db,
        thread,
        source,
        id=incoming.id,
        item=incoming.model_dump_json(),
        sent=incoming.sent,
        opens=opens,
        again=again,
        may_be_early=may_be_early,
        early_for=RETRY_SECONDS,
        format=INBOX_FORMAT,
        log_id=secrets.token_hex(4),
    )
    return Put(stored)


async def is_known(db: Database, thread: Thread) -> bool:
    return bool(await db.call("EXISTS", _keys(db, thread)["meta"]))


async def has_unread(db: Database, thread: Thread) -> bool:
    return bool(await db.call("EXISTS", _keys(db, thread)["inbox"]))


async def has_decisions(db: Database, thread: Thread) -> bool:
    return bool(await db.call("HEXISTS", db.key("decisions"), str(thread)))


async def wants(db: Database, thread: Thread, incoming: Incoming) -> bool:
    """Whether the thread is ours. If its mention may be on the way, a reply leaves a mark with no words or author."""
    source = """
    if redis.call('EXISTS', meta) == 1 then return 1 end
    if may_be_early then redis.call('SET', missed, 1, 'EX', early_for) end
    """
    may_be_early = incoming.kind == "message" and incoming.sent < float(thread.ts) + RETRY_SECONDS
    return bool(await run_script(db, thread, source, may_be_early=may_be_early, early_for=RETRY_SECONDS))


async def missed_a_reply(db: Database, thread: Thread) -> bool:
    return bool(await db.call("EXISTS", _keys(db, thread)["missed"]))


async def is_later_than(db: Database, thread: Thread, format_: int) -> bool:
    source = "return (tonumber(redis.call('HGET', meta, 'v')) or 0) > format"
    return bool(await run_script(db, thread, source, format=format_))


async def mark_seen(db: Database, thread: Thread, id_: str) -> None:
    """Keeps any later delivery of something that has been dealt with elsewhere out of the inbox."""
    await run_script(db, thread, "redis.call('SADD', seen, id); keep()", id=id_)


async def copied_into(db: Database, thread: Thread) -> list[Thread]:
    """Gives the direct messages that format 7 gave some of this one's words."""
    fields = await db.call("HKEYS", _keys(db, thread)["meta"])
    return [Thread(thread.channel, field.removeprefix("copy:")) for field in fields if field.startswith("copy:")]


async def read_log(db: Database, thread: Thread, start: int = 0) -> list[e.Event]:
    """Reads the log in the current format, less what sources hold. A later format raises `UnreadableRecord`.

    Only records that are in the current format already can be read without those before them.
    """
    source = "return {redis.call('LRANGE', log, start, -1), redis.call('HGETALL', texts)}"
    records, flat = await run_script(db, thread, source, start=start)
    texts = pairs(flat)
    return [with_words(event, texts) for event in upgrade(records)]


async def with_sources(db: Database, thread: Thread, events: list[e.Event]) -> list[e.Event]:
    """Gives the log's events with what their sources hold."""
    if not any(map(has_source_text, events)):
        return events
    fields = await db.fields_of(_keys(db, thread)["sources"])
    return await asyncio.to_thread(lambda: [with_source_text(event, fields) for event in events])


class Outline(NamedTuple):
    """The little that every format keeps in the same place, which is enough to honour a `forget`."""

    unread: list[Incoming]
    starters: list[Person]
    last_opened: float
    """When the latest run was asked for."""


async def read_outline(db: Database, thread: Thread) -> Outline:
    source = "return {redis.call('LRANGE', inbox, 0, -1), redis.call('LRANGE', log, 0, -1)}"
    items, records = await run_script(db, thread, source)
    unread, starters, last_opened = [], [], 0.0
    for item in items:
        with suppress(ValueError, TypeError):
            unread.append(Incoming.model_validate({**json.loads(item), "v": INBOX_FORMAT}))
    for record in records:
        with suppress(ValueError, TypeError, KeyError):
            if (event := json.loads(record))["type"] == "opened":
                starters.append(Person.model_validate(event["by"]))
                last_opened = float(event["sent"])
    return Outline(unread, starters, last_opened)


async def request_reconcile(db: Database, thread: Thread) -> None:
    """Asks the thread's next worker to check for duplicates and a stale status."""
    source = "if redis.call('EXISTS', meta) == 1 then redis.call('HSET', meta, NEEDS_RECONCILE, 1, WAKE_AT, 0) end"
    await run_script(db, thread, source)


async def confirm(db: Database, thread: Thread, post: str, ts: str) -> str:
    """Returns the `ts` that counts for the post, which is the first that anyone confirmed. It needs no fence."""
    source = """
    if redis.call('EXISTS', meta) == 0 then return ts end
    redis.call('HSETNX', posts, post, ts)
    if redis.call('HLEN', posts) == 1 then keep() end
    return redis.call('HGET', posts, post)
    """
    _, counts = await asyncio.gather(
        db.call("SET", db.key("post", thread.channel, ts), thread.ts, "EX", db.retention),
        run_script(db, thread, source, post=post, ts=ts),
    )
    return str(counts)


async def posts_of(db: Database, thread: Thread) -> tuple[str, dict[str, str]]:
    """Gives the log's id, and the `ts` of each of its posts."""
    source = "return {redis.call('HGET', meta, LOG_ID) or '', redis.call('HGETALL', posts)}"
    log_id, posts = await run_script(db, thread, source)
    return log_id, pairs(posts)


async def thread_of(db: Database, channel: str, ts: str) -> Thread:
    """Finds the thread that one of our posts is in. Any other message is taken for a root."""
    return Thread(channel, await db.call("GET", db.key("post", channel, ts)) or ts)
