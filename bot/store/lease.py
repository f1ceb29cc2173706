"""The right to write to a thread, and the fence that gives it to one worker at a time."""

import asyncio
import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.store.database import NOW, Argument, Database, Thread, pairs
from bot.store.incoming import Incoming
from bot.store.records import as_stored, has_source_text
from bot.store.threads import INBOX_FORMAT, confirm, run_script
from groupchat import clock
from groupchat import events as e
from groupchat.events import FORMAT, UnreadableRecord

_FENCED = "if redis.call('HGET', meta, 'fence') ~= fence then return 'fenced' end\n"
_HEARD = NOW + "redis.call('HSET', meta, 'heard', now)\n"
RELEASE_SECONDS = 1.0
"""A post is sent within this long of its announcement, or announced again."""
_RENEW_SECONDS = 15
"""How often writing renews the thread's expiry."""


def new_fence() -> str:
    """Makes a worker's token for one thread. The last release nudges a holder only if its token has a colon."""
    return f"{FORMAT}:{secrets.token_hex(8)}"


def _is_progress(event: e.Event) -> bool:
    """Whether a worker that logged it has got past whatever killed the one before."""
    if isinstance(event, e.CallEnded):
        return event.text is not None or event.fault is not None
    return not isinstance(event, e.CallStarted | e.Reading | e.Noted)


class Superseded(Exception):
    """Another worker has the thread now."""


@dataclass
class Lease:
    """The right to write to a thread, until another worker takes it."""

    db: Database
    thread: Thread
    fence: str
    log_id: str
    """Tells this log from an earlier one of the same thread."""
    shown: int
    takeovers: int
    """How many workers in a row have died here without getting anywhere."""
    needs_reconcile: bool
    unconfirmed: str | None
    """A post that the last worker may or may not have made."""
    unconfirmed_for: float
    """For this many seconds it may still be making it."""
    length: int
    """How many events the log had when the lease was taken."""
    is_current: bool
    """No earlier release can add to the log."""
    read_to: float
    """The log has all that it wants of the thread's messages up to this time."""
    posts: dict[str, str] = field(repr=False)
    _fetched: list[str] = field(repr=False)
    _unread: list[Incoming] = field(default_factory=list, repr=False)
    """The start of the inbox, which `_fetched` goes on from. Only the holder takes from it, so a copy stays true."""
    may_have_input: bool = False
    """The inbox may have grown since it was last fetched."""
    _kept_at: float = -math.inf
    _deferred: list[e.Event] = field(default_factory=list, repr=False)
    next_post: str = ""
    """The post that a turn's release is to announce, in the same step."""
    _announced: tuple[str, float] = ("", 0)

    async def _run(self, source: str, **arguments: Argument) -> Any:
        reply = await run_script(self.db, self.thread, _FENCED + _HEARD + source, fence=self.fence, **arguments)
        if isinstance(reply, str):
            raise Superseded
        return reply

    async def is_held(self) -> bool:
        """Whether this worker still has the lease."""
        return bool(await run_script(self.db, self.thread, _FENCED + "return 1", fence=self.fence) == 1)

    async def _run_and_fetch(self, source: str, **arguments: Argument) -> Any:
        """Also brings what is new in the inbox, so that looking there takes no round trip of its own."""
        source = f"""
        local new = redis.call('LRANGE', inbox, known, -1)
        local function run() {source} end
        return {{new, run() or 0}}
        """
        self.may_have_input = False
        new, reply = await self._run(source, known=len(self._unread) + len(self._fetched), **arguments)
        self._fetched += new
        return reply

    async def unread(self) -> Sequence[Incoming]:
        """Gives what is in the inbox, oldest first."""
        if self.may_have_input:
            await self.check()
        return self._parsed()

    async def oldest_unread(self) -> Incoming | None:
        return next(iter(self._parsed() or await self.unread()), None)

    def _parsed(self) -> list[Incoming]:
        self._unread += list(map(Incoming.parse, self._fetched))
        self._fetched = []
        return self._unread

    def defer(self, events: Sequence[e.Event]) -> None:
        """Logs the events with the next write, as if before any input. Nothing outside may depend on them."""
        self._deferred += events

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        """Logs the events, and says whether it did. `reads` also takes the oldest input out of the inbox."""
        source = """
        for _, record in ipairs(deferred) do redis.call('RPUSH', log, record) end
        if unless_unread and known + #new > 0 then return 0 end
        if post ~= '' then redis.call('HSET', meta, 'sending', post, 'sending_until', now + seconds) end
        if reads then redis.call('LPOP', inbox) end
        redis.call('HSET', meta, 'shown', shown)
        if progress then redis.call('HDEL', meta, 'takeovers') end
        -- From here on, a worker that cannot read these records leaves the thread alone.
        if marks then redis.call('HSET', meta, 'v', format) end
        for _, record in ipairs(records) do
            -- A key that this may make needs its expiry.
            renews = redis.call('RPUSH', log, record.event) == 1 or renews or record.text_id or record.fields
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
        if renews then keep() end
        return 1
        """
        if any(map(has_source_text, events)):
            records = await asyncio.to_thread(lambda: list(map(as_stored, events)))  # Compressing can take a second.
        else:
            records = list(map(as_stored, events))
        began, deferred, self._deferred = time.monotonic(), self._deferred, []
        renews = began - self._kept_at > _RENEW_SECONDS
        post = self.next_post if events and isinstance(events[0], e.Turn | e.Closing) else ""
        appended = await self._run_and_fetch(
            source,
            records=records,
            deferred=[as_stored(event)["event"] for event in deferred],
            post=post,
            seconds=RELEASE_SECONDS,
            format=FORMAT,
            marks=bool(records) and not self.is_current,
            renews=renews,
            unless_unread=unless_unread,
            reads=reads,
            shown=self.shown,
            progress=any(map(_is_progress, events)),
        )
        if not appended:
            return False
        self.is_current |= bool(records)
        self._announced = (post, began)
        if renews:
            self._kept_at = began
        if reads:
            del (self._unread or self._fetched)[:1]
        return True

    async def rewrite(self, events: Sequence[e.Event]) -> None:
        """Replaces every record of the log. It is only for erasing what was copied from words that are gone."""
        source = """
        redis.call('HSET', meta, 'v', format)
        for place, record in ipairs(records) do redis.call('LSET', log, place - 1, record) end
        """
        await self._run(source, records=[as_stored(event)["event"] for event in events], format=FORMAT)

    async def announce(self, post: str) -> None:
        """Says that `post` is about to be sent. `unread` then has all that was stored before that."""
        source = "redis.call('HSET', meta, 'sending', post, 'sending_until', now + seconds)"
        self._announced = (post, time.monotonic())
        await self._run_and_fetch(source, post=post, seconds=RELEASE_SECONDS)

    def may_send(self, post: str) -> bool:
        announced, at = self._announced
        return announced == post and time.monotonic() - at <= RELEASE_SECONDS

    async def confirm(self, post: str, ts: str) -> str:
        self.posts[post] = await confirm(self.db, self.thread, post, ts)
        return self.posts[post]

    async def erase(self, up_to: float) -> None:
        """Erases the thread up to a time. It keeps later messages, and that time, to refuse Slack's retries."""
        source = """
        local unread = redis.call('LRANGE', inbox, 0, -1)
        redis.call('UNLINK', unpack(KEYS))
        redis.call('HSET', meta, 'v', format, LOG_ID, log_id, 'forgotten', up_to, WAKE_AT, '')
        for _, item in ipairs(unread) do
            local readable, act = pcall(cjson.decode, item)
            if readable and act.kind == 'message' and act.sent > up_to then redis.call('RPUSH', inbox, item) end
        end
        keep()
        """
        keys = (self.db.key("post", self.thread.channel, ts) for ts in self.posts.values())
        await asyncio.gather(*(self.db.call("DEL", key) for key in keys))
        await self._run(source, up_to=up_to, format=INBOX_FORMAT, log_id=secrets.token_hex(4))

    async def erase_unknown_keys(self) -> None:
        """Erases what else a later release keeps of the thread. It walks all of Redis, so it is only for those."""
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
            [cursor] = await self._run(source, pattern=pattern, cursor=cursor or "0")

    async def first_time(self, what: str) -> bool:
        return bool(await self._run("return redis.call('SADD', seen, what)", what=what))

    async def has_or_expects(self, message: str) -> bool:
        """Whether a message's words are stored, or the message is still to be read. It may not have arrived yet."""
        source = """
        if redis.call('HEXISTS', texts, id) == 1 then return true end
        return redis.call('SISMEMBER', seen, id) == 0 and sent > tonumber(redis.call('HGET', meta, 'forgotten') or -1)
        """
        is_stored_or_to_come = await self._run_and_fetch(source, id=message, sent=float(message))
        return bool(is_stored_or_to_come) or any(item.id == message for item in self._parsed())

    async def check(self) -> None:
        """Raises `Superseded` if another worker has taken the thread."""
        await self._run_and_fetch("")

    async def release(self, wake_at: float | None) -> float | None:
        """Lets go of the thread until `wake_at`, or until input comes. Returns that time, or now if there is work.

        Input for a thread that is held brings no job, so `may_have_input` then says whether any is left.
        """
        if self._deferred:
            await self.append([])
        source = """
        redis.call('HDEL', meta, 'fence', 'takeovers')
        redis.call('HSET', meta, 'shown', shown, 'read_to', read_to, WAKE_AT, wakes and now + seconds or '')
        if needs_reconcile then redis.call('HSET', meta, NEEDS_RECONCILE, 1) end
        local reconcile = redis.call('HEXISTS', meta, NEEDS_RECONCILE)
        if reconcile == 1 then redis.call('HSET', meta, WAKE_AT, 0) end
        return {reconcile, redis.call('LLEN', inbox)}
        """
        reconcile, unread = await self._run(
            source,
            shown=self.shown,
            read_to=f"{self.read_to:.6f}",
            wakes=wake_at is not None,
            seconds=(wake_at or 0) - clock.now(),
            needs_reconcile=self.needs_reconcile,
        )
        self.may_have_input = bool(unread)
        return clock.now() if reconcile or unread else wake_at


async def acquire(
    db: Database, thread: Thread, fence: str, silence: float, *, any_format: bool = False
) -> Lease | float | None:
    """Takes the lease if there is work. Otherwise it gives the time at which there will be, or None for never.

    A holder is displaced only after `silence` seconds without a write. Until then it is asked to reconcile, so it looks
    again once it has let go. A caller with no cause to think it dead gives infinity, and gets that back.

    Raises `UnreadableRecord` for a thread in a later format, unless `any_format` is set.
    """
    source = """
    if redis.call('EXISTS', meta) == 0 then return '' end
    if not any_format and (tonumber(redis.call('HGET', meta, 'v')) or math.huge) > format then return 0 end
    local holder, wake_at, heard = unpack(redis.call('HMGET', meta, 'fence', WAKE_AT, 'heard'))
    if not holder and wake_at and redis.call('LLEN', inbox) == 0 and (wake_at == '' or tonumber(wake_at) > now) then
        return wake_at == '' and '' or tostring(wake_at - now)
    end
    if holder and holder ~= fence and not silence then return 'inf' end
    if holder then redis.call('HSET', meta, NEEDS_RECONCILE, 1) end
    if holder and holder ~= fence then
        local grace = (heard or 0) + silence - now
        if grace > 0 then return tostring(grace) end
        redis.call('HINCRBY', meta, 'takeovers', 1)
    end
    redis.call('HSET', meta, 'fence', fence, 'heard', now)
    return {
        redis.call('HGETALL', meta),
        redis.call('HGETALL', posts),
        redis.call('LRANGE', inbox, 0, -1),
        redis.call('LLEN', log),
        tostring(now),
        redis.call('HGET', meta, LOG_ID),
        redis.call('HDEL', meta, NEEDS_RECONCILE),
    }
    """
    reply = await run_script(
        db,
        thread,
        NOW + source,
        fence=fence,
        format=FORMAT,
        any_format=any_format,
        silence=silence < math.inf and silence,
    )
    if isinstance(reply, str):
        return clock.now() + float(reply) if reply else None
    if reply == 0:
        raise UnreadableRecord("The thread is marked with a later format.")
    meta, posts = pairs(reply[0]), pairs(reply[1])
    inbox, length, now, log_id, needs_reconcile = reply[2:]
    return Lease(
        db,
        thread,
        fence,
        log_id,
        shown=int(meta.get("shown", 0)),
        takeovers=int(meta.get("takeovers", 0)),
        needs_reconcile=bool(needs_reconcile),
        unconfirmed=None if meta.get("sending") in posts else meta.get("sending"),
        unconfirmed_for=float(meta.get("sending_until", 0)) - float(now),
        length=length,
        is_current=meta.get("v") == str(FORMAT),
        read_to=float(meta.get("read_to", 0)),
        posts=posts,
        _fetched=inbox,
    )
