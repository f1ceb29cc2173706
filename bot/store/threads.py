"""A thread's inbox and log in Redis, and the fence that lets one worker at a time write to them.

A thread's keys share a hash tag and an expiry:
- `meta`: the format version, the fence and when it was last used, how much of the log is shown, and the post under way
- `inbox`: what people did that no worker has read, and `seen`: the ids of all that ever went in
- `log`: the events, less people's words, and `texts`: those words, by message id
- `posts`: the Slack `ts` of each thing that we posted
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.store.database import NOW, Argument, Database, Thread
from bot.store.incoming import Incoming
from groupchat.host import events as e

FORMAT = "1"

_PRELUDE = """
local function keep()
    for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, retention) end
    -- Slack can deliver an event a day late, and what was forgotten must be refused for longer than that.
    if redis.call('HEXISTS', meta, 'forgotten') == 1 then redis.call('EXPIRE', meta, math.max(retention, 172800)) end
end
"""
_FENCED = "if redis.call('HGET', meta, 'fence') ~= fence then return 'fenced' end\n"
_HEARD = NOW + "redis.call('HSET', meta, 'heard', now)\n"


class Superseded(Exception):
    """Another worker has the thread now."""


class NewerFormat(Exception):
    """A later release wrote this thread, and must be the one to read it."""


def _keys(db: Database, thread: Thread) -> dict[str, str]:
    return {part: db.key(f"{{{thread}}}", part) for part in ("meta", "inbox", "seen", "log", "texts", "posts")}


async def _script(db: Database, thread: Thread, source: str, **arguments: Argument) -> Any:
    return await db.script(_PRELUDE + source, _keys(db, thread), retention=db.retention, **arguments)


async def put(db: Database, thread: Thread, incoming: Incoming, *, opens: bool, again: bool = False) -> bool:
    """Stores `incoming` once. False if the thread is none of ours and this does not open it."""
    source = """
    if redis.call('EXISTS', meta) == 0 then
        if not opens then return 0 end
        redis.call('HSET', meta, 'v', format, 'birth', birth)
    end
    if sent <= tonumber(redis.call('HGET', meta, 'forgotten') or -1) then return 0 end
    if redis.call('SADD', seen, id) == 1 or again then redis.call('RPUSH', inbox, item) end
    keep()
    return 1
    """
    stored = await _script(
        db,
        thread,
        source,
        id=incoming.id,
        item=incoming.model_dump_json(),
        sent=incoming.sent,
        opens=opens,
        again=again,
        format=FORMAT,
        birth=secrets.token_hex(4),
    )
    return bool(stored)


async def is_known(db: Database, thread: Thread) -> bool:
    return bool(await db.call("EXISTS", _keys(db, thread)["meta"]))


async def mark_seen(db: Database, thread: Thread, id_: str) -> None:
    """Keeps any later delivery of something that has been dealt with elsewhere out of the inbox."""
    await _script(db, thread, "redis.call('SADD', seen, id); keep()", id=id_)


def _restore(records: list[str], texts: dict[str, str]) -> list[e.Event]:
    return [
        event.model_copy(update={"text": texts.get(id_, "")}) if (id_ := _text_id(event)) else event
        for event in map(e.parse_event, records)
    ]


def _text_id(event: e.Event) -> str | None:
    if isinstance(event, e.Opened):
        return event.source or event.id
    if isinstance(event, e.Edited):
        return event.target
    return event.id if isinstance(event, e.Said) else None


def _record(event: e.Event) -> dict[str, object]:
    """An event as it is stored: people's words go beside the log, where they can be changed and erased."""
    if not (text_id := _text_id(event)):
        return {"event": event.model_dump_json()}
    return {
        "event": event.model_dump_json(exclude={"text"}),
        "text_id": text_id,
        "text": getattr(event, "text", ""),
        "edit": isinstance(event, e.Edited),
    }


def _pairs(flat: list[str]) -> dict[str, str]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


async def read_log(db: Database, thread: Thread) -> list[e.Event]:
    source = "return {redis.call('LRANGE', log, 0, -1), redis.call('HGETALL', texts)}"
    records, texts = await _script(db, thread, source)
    return _restore(records, _pairs(texts))


async def request_reconcile(db: Database, thread: Thread) -> None:
    """Asks the thread's next worker to check for duplicates and a stale status."""
    source = "if redis.call('EXISTS', meta) == 1 then redis.call('HSET', meta, 'doubt', 1, 'rest', 0) end"
    await _script(db, thread, source)


@dataclass
class Lease:
    """The right to write to a thread, until another worker takes it."""

    db: Database
    thread: Thread
    fence: str
    birth: str
    """Tells this log from an earlier one of the same thread."""
    shown: int
    takeovers: int
    """How many workers in a row have died here without getting anywhere."""
    needs_reconcile: bool
    unconfirmed: str | None
    """A post that the last worker may or may not have made."""
    unconfirmed_for: float
    """For this many seconds it may still be making it."""
    posts: dict[str, str] = field(repr=False)

    async def _run(self, source: str, **arguments: Argument) -> list[str] | int | None:
        reply: list[str] | int | str | None = await _script(
            self.db, self.thread, _FENCED + _HEARD + source, fence=self.fence, **arguments
        )
        if isinstance(reply, str):
            raise Superseded
        return reply

    async def _inbox(self, source: str, **arguments: Argument) -> list[Incoming]:
        items = await self._run(source, **arguments)
        assert isinstance(items, list)
        return [Incoming.model_validate_json(item) for item in items]

    async def oldest_unread(self) -> Incoming | None:
        return next(iter(await self._inbox("return redis.call('LRANGE', inbox, 0, 0)")), None)

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        """`reads` takes the oldest unread input out of the inbox in the same step."""
        source = """
        if unless_unread and redis.call('LLEN', inbox) > 0 then return 0 end
        if reads then redis.call('LPOP', inbox) end
        redis.call('HSET', meta, 'shown', shown)
        if progress then redis.call('HDEL', meta, 'takeovers') end
        for _, record in ipairs(records) do
            redis.call('RPUSH', log, record.event)
            -- Only an edit replaces words, so a message that arrives after its own deletion stays deleted.
            local write = record.edit and 'HSET' or 'HSETNX'
            if record.text_id then redis.call(write, texts, record.text_id, record.text) end
        end
        keep()
        return 1
        """
        progress = any(not isinstance(event, e.CallStarted | e.Noted) for event in events)
        records = list(map(_record, events))
        return bool(
            await self._run(
                source, records=records, unless_unread=unless_unread, reads=reads, shown=self.shown, progress=progress
            )
        )

    async def announce(self, post: str, seconds: float) -> list[Incoming]:
        """Says that `post` may be sent within `seconds`, and returns what is unread at that moment."""
        source = """
        redis.call('HSET', meta, 'sending', post, 'sending_until', now + seconds)
        return redis.call('LRANGE', inbox, 0, -1)
        """
        return await self._inbox(source, post=post, seconds=seconds)

    async def confirm(self, post: str, ts: str) -> str:
        """Returns the `ts` that counts, which is the first that anyone confirmed. It needs no fence."""
        source = """
        if redis.call('EXISTS', meta) == 0 then return ts end
        redis.call('HSETNX', posts, post, ts)
        keep()
        return redis.call('HGET', posts, post)
        """
        db = self.db
        await db.call("SET", db.key("post", self.thread.channel, ts), self.thread.ts, "EX", db.retention)
        self.posts[post] = await _script(db, self.thread, source, post=post, ts=ts)
        return self.posts[post]

    async def erase(self, up_to: float) -> None:
        """Leaves only that time, so that Slack's retries of anything earlier are refused, and any later input."""
        source = """
        local unread = redis.call('LRANGE', inbox, 0, -1)
        redis.call('DEL', unpack(KEYS))
        redis.call('HSET', meta, 'v', format, 'birth', birth, 'forgotten', up_to, 'rest', '')
        for _, item in ipairs(unread) do
            local act = cjson.decode(item)
            if act.kind == 'message' and act.sent > up_to then redis.call('RPUSH', inbox, item) end
        end
        keep()
        """
        for ts in self.posts.values():
            await self.db.call("DEL", self.db.key("post", self.thread.channel, ts))
        await self._run(source, up_to=up_to, format=FORMAT, birth=secrets.token_hex(4))

    async def first_time(self, what: str) -> bool:
        return bool(await self._run("return redis.call('SADD', seen, what)", what=what))

    async def check(self) -> None:
        await self._run("")

    async def release(self, wake_at: float | None) -> float | None:
        """Nothing needs doing until then, or ever, unless input comes. Returns that time, or now to reconcile."""
        source = """
        redis.call('HDEL', meta, 'fence', 'takeovers')
        redis.call('HSET', meta, 'shown', shown, 'rest', wake_at)
        if needs_reconcile then redis.call('HSET', meta, 'doubt', 1) end
        if redis.call('HEXISTS', meta, 'doubt') == 1 then redis.call('HSET', meta, 'rest', 0) end
        return redis.call('HEXISTS', meta, 'doubt')
        """
        reconcile = await self._run(
            source, shown=self.shown, wake_at=wake_at or "", needs_reconcile=self.needs_reconcile
        )
        return time.time() if reconcile else wake_at


async def acquire(db: Database, thread: Thread, fence: str, silence: float) -> Lease | float | None:
    """A lease if there is work. Otherwise the time at which there will be, or None for never.

    The queue can run two jobs for a thread after a freeze or an outage, so a holder is displaced only after `silence`
    seconds without a word. Until then it is asked to reconcile, so it looks again once it has let go.
    """
    source = """
    if redis.call('EXISTS', meta) == 0 then return '' end
    if redis.call('HGET', meta, 'v') ~= format then return 0 end
    local held, rest, heard = unpack(redis.call('HMGET', meta, 'fence', 'rest', 'heard'))
    if not held and rest and redis.call('LLEN', inbox) == 0 and (rest == '' or tonumber(rest) > clock) then
        return rest
    end
    if held then redis.call('HSET', meta, 'doubt', 1) end
    if held and held ~= fence then
        local grace = (heard or 0) + silence - now
        if grace > 0 then return tostring(clock + grace) end
        redis.call('HINCRBY', meta, 'takeovers', 1)
    end
    redis.call('HSET', meta, 'fence', fence, 'heard', now)
    local reply = {redis.call('HGETALL', meta), redis.call('HGETALL', posts), tostring(now)}
    redis.call('HDEL', meta, 'doubt')
    return reply
    """
    reply = await _script(db, thread, NOW + source, fence=fence, format=FORMAT, clock=time.time(), silence=silence)
    if isinstance(reply, str):
        return float(reply) if reply else None
    if reply == 0:
        raise NewerFormat
    meta, posts = _pairs(reply[0]), _pairs(reply[1])
    return Lease(
        db,
        thread,
        fence,
        meta["birth"],
        shown=int(meta.get("shown", 0)),
        takeovers=int(meta.get("takeovers", 0)),
        needs_reconcile="doubt" in meta,
        unconfirmed=None if meta.get("sending") in posts else meta.get("sending"),
        unconfirmed_for=float(meta.get("sending_until", 0)) - float(reply[2]),
        posts=posts,
    )


async def thread_of(db: Database, channel: str, ts: str) -> Thread:
    """The thread that one of our posts is in. Any other message is taken for a root."""
    return Thread(channel, await db.call("GET", db.key("post", channel, ts)) or ts)
