"""The right to write to a thread, and the fence that gives it to one worker at a time."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.store.database import NOW, Argument, Database, Thread, pairs
from bot.store.incoming import Incoming
from bot.store.sources import has_content
from bot.store.threads import INBOX_FORMAT, as_stored, run_script
from groupchat.host import FORMAT, UnreadableRecord
from groupchat.host import events as e

_FENCED = "if redis.call('HGET', meta, 'fence') ~= fence then return 'fenced' end\n"
_HEARD = NOW + "redis.call('HSET', meta, 'heard', now)\n"


class Superseded(Exception):
    """Another worker has the thread now."""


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
        reply: list[str] | int | str | None = await run_script(
            self.db, self.thread, _FENCED + _HEARD + source, fence=self.fence, **arguments
        )
        if isinstance(reply, str):
            raise Superseded
        return reply

    async def _inbox(self, source: str, **arguments: Argument) -> list[Incoming]:
        items = await self._run(source, **arguments)
        assert isinstance(items, list)
        return [Incoming.parse(item) for item in items]

    async def oldest_unread(self) -> Incoming | None:
        return next(iter(await self._inbox("return redis.call('LRANGE', inbox, 0, 0)")), None)

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        """`reads` takes the oldest unread input out of the inbox in the same step."""
        source = """
        if unless_unread and redis.call('LLEN', inbox) > 0 then return 0 end
        if reads then redis.call('LPOP', inbox) end
        redis.call('HSET', meta, 'shown', shown)
        if progress then redis.call('HDEL', meta, 'takeovers') end
        -- From here on, a worker that cannot read these records leaves the thread alone.
        if #records > 0 and tonumber(redis.call('HGET', meta, 'v')) < format then
            redis.call('HSET', meta, 'v', format)
        end
        for _, record in ipairs(records) do
            redis.call('RPUSH', log, record.event)
            -- Only an edit replaces words, so a message that arrives after its own deletion stays deleted.
            local write = record.edit and 'HSET' or 'HSETNX'
            if record.text_id then redis.call(write, texts, record.text_id, record.text) end
            for field, value in pairs(record.fields or {}) do
                redis.call('HDEL', sources, field)
                if value ~= '' then redis.call('HSET', sources, field, value) end
            end
            for _, field in ipairs(record.edit and redis.call('HKEYS', sources) or {}) do
                if field:match('^(.*)|') == record.text_id then redis.call('HDEL', sources, field) end
            end
        end
        keep()
        return 1
        """
        if any(map(has_content, events)):
            records = await asyncio.to_thread(lambda: list(map(as_stored, events)))  # Compressing can take a second.
        else:
            records = list(map(as_stored, events))
        appended = await self._run(
            source,
            records=records,
            format=FORMAT,
            unless_unread=unless_unread,
            reads=reads,
            shown=self.shown,
            progress=any(not isinstance(event, e.CallStarted | e.Reading | e.Noted) for event in events),
        )
        return bool(appended)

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
        self.posts[post] = await run_script(db, self.thread, source, post=post, ts=ts)
        return self.posts[post]

    async def erase(self, up_to: float) -> None:
        """Leaves only that time, so that Slack's retries of anything earlier are refused, and any later input."""
        source = """
        local unread = redis.call('LRANGE', inbox, 0, -1)
        redis.call('DEL', unpack(KEYS))
        redis.call('HSET', meta, 'v', format, 'birth', birth, 'forgotten', up_to, 'rest', '')
        for _, item in ipairs(unread) do
            local readable, act = pcall(cjson.decode, item)
            if readable and act.kind == 'message' and act.sent > up_to then redis.call('RPUSH', inbox, item) end
        end
        keep()
        """
        for ts in self.posts.values():
            await self.db.call("DEL", self.db.key("post", self.thread.channel, ts))
        await self._run(source, up_to=up_to, format=INBOX_FORMAT, birth=secrets.token_hex(4))

    async def erase_unknown_keys(self) -> None:
        """Whatever else a later release keeps of the thread. It walks all of Redis, so it is only for such threads."""
        source = """
        local ours, page = {}, redis.call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 1000)
        for _, key in ipairs(KEYS) do ours[key] = true end
        for _, key in ipairs(page[2]) do
            if not ours[key] then redis.call('DEL', key) end
        end
        return {page[1]}
        """
        pattern, cursor = self.db.key(f"{{{self.thread}}}", "*"), None
        while cursor != "0":
            reply = await self._run(source, pattern=pattern, cursor=cursor or "0")
            assert isinstance(reply, list)
            [cursor] = reply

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


async def acquire(
    db: Database, thread: Thread, fence: str, silence: float, *, any_format: bool = False
) -> Lease | float | None:
    """A lease if there is work. Otherwise the time at which there will be, or None for never.

    The queue can run two jobs for a thread after a freeze or an outage, so a holder is displaced only after `silence`
    seconds without a word. Until then it is asked to reconcile, so it looks again once it has let go.

    Raises `UnreadableRecord` for a thread in a later format, unless `any_format` is set.
    """
    source = """
    if redis.call('EXISTS', meta) == 0 then return '' end
    if not any_format and (tonumber(redis.call('HGET', meta, 'v')) or math.huge) > format then return 0 end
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
    reply = await run_script(
        db, thread, NOW + source, fence=fence, format=FORMAT, any_format=any_format, clock=time.time(), silence=silence
    )
    if isinstance(reply, str):
        return float(reply) if reply else None
    if reply == 0:
        raise UnreadableRecord("The thread is marked with a later format.")
    meta, posts = pairs(reply[0]), pairs(reply[1])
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
