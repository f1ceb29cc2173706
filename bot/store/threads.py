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

from bot.store.database import NOW, Database, Thread
from bot.store.incoming import Incoming
from groupchat.host import events as e

FORMAT = "1"

_PRELUDE = """
local meta, inbox, seen, log, texts, posts = unpack(KEYS)
local function keep()
    for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, ARGV[1]) end
    -- Slack can deliver an event a day late, and what was forgotten must be refused for longer than that.
    if redis.call('HEXISTS', meta, 'forgotten') == 1 then redis.call('EXPIRE', meta, math.max(ARGV[1], 172800)) end
end
"""
_FENCED = _PRELUDE + "if redis.call('HGET', meta, 'fence') ~= ARGV[2] then return 'fenced' end\n"
_HEARD = NOW + "redis.call('HSET', meta, 'heard', now)\n"


class Superseded(Exception):
    """Another worker has the thread now."""


class NewerFormat(Exception):
    """A later release wrote this thread, and must be the one to read it."""


def _keys(db: Database, thread: Thread) -> list[str]:
    return [db.key(f"{{{thread}}}", part) for part in ("meta", "inbox", "seen", "log", "texts", "posts")]


async def put(db: Database, thread: Thread, incoming: Incoming, *, opens: bool, again: bool = False) -> bool:
    """Stores `incoming` once. False if the thread is none of ours and this does not open it."""
    source = """
    if redis.call('EXISTS', meta) == 0 then
        if ARGV[4] == '0' then return 0 end
        redis.call('HSET', meta, 'v', ARGV[6], 'birth', ARGV[7])
    end
    if tonumber(ARGV[8]) <= tonumber(redis.call('HGET', meta, 'forgotten') or -1) then return 0 end
    if redis.call('SADD', seen, ARGV[2]) == 1 or ARGV[5] == '1' then redis.call('RPUSH', inbox, ARGV[3]) end
    keep()
    return 1
    """
    args = (
        incoming.id,
        incoming.model_dump_json(),
        int(opens),
        int(again),
        FORMAT,
        secrets.token_hex(4),
        incoming.sent,
    )
    return bool(await db.script(_PRELUDE + source, _keys(db, thread), db.retention, *args))


async def is_known(db: Database, thread: Thread) -> bool:
    return bool(await db.call("EXISTS", _keys(db, thread)[0]))


async def mark_seen(db: Database, thread: Thread, id_: str) -> None:
    """Keeps any later delivery of something that has been dealt with elsewhere out of the inbox."""
    await db.script(_PRELUDE + "redis.call('SADD', seen, ARGV[2]); keep()", _keys(db, thread), db.retention, id_)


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


def _pairs(flat: list[str]) -> dict[str, str]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


async def read_log(db: Database, thread: Thread) -> list[e.Event]:
    source = "return {redis.call('LRANGE', log, 0, -1), redis.call('HGETALL', texts)}"
    records, texts = await db.script(_PRELUDE + source, _keys(db, thread))
    return _restore(records, _pairs(texts))


async def raise_doubt(db: Database, thread: Thread) -> None:
    """Asks the thread's next worker to check for duplicates and a stale status."""
    source = "if redis.call('EXISTS', meta) == 1 then redis.call('HSET', meta, 'doubt', 1, 'rest', 0) end"
    await db.script(_PRELUDE + source, _keys(db, thread))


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
    doubt: bool
    unconfirmed: str | None
    """A post that the last worker may or may not have made."""
    unconfirmed_for: float
    """For this many seconds it may still be making it."""
    posts: dict[str, str] = field(repr=False)

    async def _run(self, source: str, *args: object) -> list[str] | int | None:
        keys = _keys(self.db, self.thread)
        reply: list[str] | int | str | None = await self.db.script(
            _FENCED + _HEARD + source, keys, self.db.retention, self.fence, *args
        )
        if isinstance(reply, str):
            raise Superseded
        return reply

    async def _inbox(self, source: str, *args: object) -> list[Incoming]:
        items = await self._run(source, *args)
        assert isinstance(items, list)
        return [Incoming.model_validate_json(item) for item in items]

    async def oldest_unread(self) -> Incoming | None:
        return next(iter(await self._inbox("return redis.call('LRANGE', inbox, 0, 0)")), None)

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        """`reads` takes the oldest unread input out of the inbox in the same step."""
        source = """
        if ARGV[3] == '1' and redis.call('LLEN', inbox) > 0 then return 0 end
        if ARGV[4] == '1' then redis.call('LPOP', inbox) end
        redis.call('HSET', meta, 'shown', ARGV[5])
        if ARGV[6] == '1' then redis.call('HDEL', meta, 'takeovers') end
        for at = 7, #ARGV, 4 do
            redis.call('RPUSH', log, ARGV[at])
            if ARGV[at + 1] ~= '' then redis.call(ARGV[at + 1], texts, ARGV[at + 2], ARGV[at + 3]) end
        end
        keep()
        return 1
        """
        progress = any(not isinstance(event, e.CallStarted | e.Noted) for event in events)
        records: list[str] = []
        for event in events:
            if id_ := _text_id(event):
                # Only an edit replaces words, so a message that arrives after its own deletion stays deleted.
                write = "HSET" if isinstance(event, e.Edited) else "HSETNX"
                records += (event.model_dump_json(exclude={"text"}), write, id_, getattr(event, "text", ""))
            else:
                records += (event.model_dump_json(), "", "", "")
        return bool(await self._run(source, int(unless_unread), int(reads), self.shown, int(progress), *records))

    async def announce(self, post: str, seconds: float) -> list[Incoming]:
        """Says that `post` may be sent within `seconds`, and returns what is unread at that moment."""
        source = """
        redis.call('HSET', meta, 'sending', ARGV[3], 'sending_until', now + ARGV[4])
        return redis.call('LRANGE', inbox, 0, -1)
        """
        return await self._inbox(source, post, seconds)

    async def confirm(self, post: str, ts: str) -> str:
        """Returns the `ts` that counts, which is the first that anyone confirmed. It needs no fence."""
        source = """
        if redis.call('EXISTS', meta) == 0 then return ARGV[3] end
        redis.call('HSETNX', posts, ARGV[2], ARGV[3])
        keep()
        return redis.call('HGET', posts, ARGV[2])
        """
        db = self.db
        await db.call("SET", db.key("post", self.thread.channel, ts), self.thread.ts, "EX", db.retention)
        self.posts[post] = await db.script(_PRELUDE + source, _keys(db, self.thread), db.retention, post, ts)
        return self.posts[post]

    async def erase(self, up_to: float) -> None:
        """Leaves only that time, so that Slack's retries of anything earlier are refused, and any later input."""
        source = """
        local unread = redis.call('LRANGE', inbox, 0, -1)
        redis.call('DEL', unpack(KEYS))
        redis.call('HSET', meta, 'v', ARGV[4], 'birth', ARGV[5], 'forgotten', ARGV[3], 'rest', '')
        for _, item in ipairs(unread) do
            local act = cjson.decode(item)
            if act.kind == 'message' and act.sent > tonumber(ARGV[3]) then redis.call('RPUSH', inbox, item) end
        end
        keep()
        """
        for ts in self.posts.values():
            await self.db.call("DEL", self.db.key("post", self.thread.channel, ts))
        await self._run(source, up_to, FORMAT, secrets.token_hex(4))

    async def first_time(self, what: str) -> bool:
        return bool(await self._run("return redis.call('SADD', seen, ARGV[3])", what))

    async def check(self) -> None:
        await self._run("")

    async def release(self, rest_until: float | None) -> float | None:
        """Nothing needs doing until then, or ever, unless input comes. Returns that time, or now if there is doubt."""
        source = """
        redis.call('HDEL', meta, 'fence', 'takeovers')
        redis.call('HSET', meta, 'shown', ARGV[3], 'rest', ARGV[4])
        if ARGV[5] == '1' then redis.call('HSET', meta, 'doubt', 1) end
        if redis.call('HEXISTS', meta, 'doubt') == 1 then redis.call('HSET', meta, 'rest', 0) end
        return redis.call('HEXISTS', meta, 'doubt')
        """
        doubt = await self._run(source, self.shown, "" if rest_until is None else rest_until, int(self.doubt))
        return time.time() if doubt else rest_until


async def acquire(db: Database, thread: Thread, fence: str, silence: float) -> Lease | float | None:
    """A lease if there is work. Otherwise the time at which there will be, or None for never.

    The queue can run two jobs for a thread after a freeze or an outage, so a holder is displaced only after `silence`
    seconds without a word. Until then the doubt makes it look again once it has let go.
    """
    source = """
    if redis.call('EXISTS', meta) == 0 then return '' end
    if redis.call('HGET', meta, 'v') ~= ARGV[3] then return 0 end
    local held, rest, heard = unpack(redis.call('HMGET', meta, 'fence', 'rest', 'heard'))
    if not held and rest and redis.call('LLEN', inbox) == 0 and (rest == '' or tonumber(rest) > tonumber(ARGV[4])) then
        return rest
    end
    if held then redis.call('HSET', meta, 'doubt', 1) end
    if held and held ~= ARGV[2] then
        local grace = (heard or 0) + ARGV[5] - now
        if grace > 0 then return tostring(ARGV[4] + grace) end
        redis.call('HINCRBY', meta, 'takeovers', 1)
    end
    redis.call('HSET', meta, 'fence', ARGV[2], 'heard', now)
    local reply = {redis.call('HGETALL', meta), redis.call('HGETALL', posts), tostring(now)}
    redis.call('HDEL', meta, 'doubt')
    return reply
    """
    args = (db.retention, fence, FORMAT, time.time(), silence)
    reply = await db.script(_PRELUDE + NOW + source, _keys(db, thread), *args)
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
        doubt="doubt" in meta,
        unconfirmed=None if meta.get("sending") in posts else meta.get("sending"),
        unconfirmed_for=float(meta.get("sending_until", 0)) - float(reply[2]),
        posts=posts,
    )


async def thread_of(db: Database, channel: str, ts: str) -> Thread:
    """The thread that one of our posts is in. Any other message is taken for a root."""
    return Thread(channel, await db.call("GET", db.key("post", channel, ts)) or ts)
