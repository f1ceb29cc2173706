"""What teams have decided. None of it expires.

- `decisions`: a hash with one JSON record for each thread's decisions. Only the holder of its lease changes them.
- `decisions:index`: a sorted set of `TERM PLACE TIME THREAD`, read by prefix. The term `*` lists all of a place's
  threads, and `#2` those of them whose terms this release made.

A cluster keeps these keys apart, so no write to them is one step. Each is safe to repeat. A record is written last and
deleted last, and whatever points to no record is passed over.
"""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence

from bot.decisions import record
from bot.decisions.record import STEMMING, Decision, Outline
from bot.store.database import Database, Thread, revision_of
from bot.store.lease import Superseded
from bot.store.queue import Queue, Review
from groupchat import Person, clock
from groupchat.events import UnreadableRecord

_ALL = "*"
_AT_ONCE, _OVERLAP_SECONDS = 200, 1
_LATEST_FOR_A_TERM = 100
_RANGE = """
local function latest(prefix, most)
    return redis.call('ZREVRANGEBYLEX', index, '(' .. prefix .. '~', '[' .. prefix, 'LIMIT', 0, most)
end
local function count(prefix) return redis.call('ZLEXCOUNT', index, '[' .. prefix, '(' .. prefix .. '~') end
"""


def _members(text: str, thread: Thread) -> set[str]:
    """Gives a stored record's entries in the index."""
    if not text:
        return set()
    outline = Outline.model_validate_json(text)
    return {f"{term} {outline.place} {outline.indexed_at:010} {thread}" for term in (_ALL, *outline.indexed)}


async def _text(db: Database, thread: Thread) -> str:
    """Gives the thread's record as it is stored. It is empty if there is none."""
    return await db.call("HGET", db.key("decisions"), str(thread)) or ""


async def load(db: Database, thread: Thread) -> list[Decision]:
    """Gives the thread's decisions. Raises `UnreadableRecord` for a later release's, which must not be overwritten."""
    text = await _text(db, thread)
    if (decisions := record.read(text) if text else []) is None:
        raise UnreadableRecord("This thread's decisions cannot be read.")
    return decisions


async def load_many(db: Database, threads: Sequence[Thread]) -> list[Decision]:
    """Gives the threads' decisions in order, without any that cannot be read."""
    texts = await db.call("HMGET", db.key("decisions"), *map(str, threads)) if threads else []
    return [decision for text in texts if text for decision in record.read(text) or ()]


async def everything(db: Database) -> AsyncIterator[Decision | None]:
    """Gives every decision in the workspace, and None for each thread whose record cannot be read."""
    source = "return redis.call('HSCAN', records, cursor, 'COUNT', 500)"
    cursor, seen = "", set()
    while cursor != "0":
        cursor, flat = await db.script(source, {"records": db.key("decisions")}, cursor=cursor or "0")
        for thread, text in zip(flat[::2], flat[1::2], strict=True):
            if thread not in seen:
                seen.add(thread)
                for decision in record.read(text) or (None,):
                    yield decision


async def starter_of(db: Database, thread: Thread) -> Person | None:
    return Outline.model_validate_json(await _text(db, thread) or "{}").starter


async def save(db: Database, thread: Thread, before: Sequence[Decision], after: Sequence[Decision]) -> None:
    """Replaces all of the thread's decisions, indexes them and queues their next review. With none, the record goes.

    No fence covers this key. So it raises `Superseded` if anything in them has changed since `before` was loaded.
    """
    old, new = await _text(db, thread), record.write(after)
    if [each.model_dump() for each in record.read(old) or ()] != [each.model_dump() for each in before]:
        raise Superseded
    await _point_to(db, thread, new, instead_of=old)
    if not await db.replace(db.key("decisions"), str(thread), old and revision_of(old), new):
        await _point_to(db, thread, await _text(db, thread), instead_of=new)
        raise Superseded


async def _point_to(db: Database, thread: Thread, text: str, *, instead_of: str) -> None:
    """Makes the index and the queue of reviews match one stored record, where they matched another."""
    if members := _members(text, thread):
        await _index(db, members)
    await _unindex(db, _members(instead_of, thread) - members)
    await schedule_review(db, thread, record.read(text) or ())


async def _index(db: Database, members: set[str]) -> None:
    await db.call("ZADD", db.key("decisions", "index"), *(part for member in members for part in (0, member)))


async def _unindex(db: Database, members: set[str]) -> None:
    if members:
        await db.call("ZREM", db.key("decisions", "index"), *members)


async def reindex(db: Database) -> None:
    """Indexes again the decisions that an earlier release saved. If there are none, that costs two counts."""
    source = """
    local stale = {}
    if count(all) == count(stemming) then return stale end
    for _, member in ipairs(latest(all, -1)) do
        local has_twin = redis.call('ZSCORE', index, stemming .. member:sub(#all + 1))
        if not has_twin then table.insert(stale, member:match('%S+$')) end
    end
    return stale
    """
    keys = {"index": db.key("decisions", "index")}
    stale = await db.script(_RANGE + source, keys, all=f"{_ALL} ", stemming=f"{STEMMING} ")
    for start in range(0, len(stale), _AT_ONCE):
        await asyncio.gather(*(_reindex_one(db, Thread.parse(each)) for each in stale[start : start + _AT_ONCE]))


async def _reindex_one(db: Database, thread: Thread) -> None:
    """Needs no lease, since it changes only `indexed`. The new terms go in last, so a crash leaves it to be redone."""
    text = await _text(db, thread)
    if not (decisions := record.read(text)):
        return
    # The record keeps its version, so that the last release can still read it.
    new = json.dumps(json.loads(text) | {"indexed": await asyncio.to_thread(record.terms_of, decisions)})
    members = _members(new, thread)
    await _unindex(db, _members(text, thread) - members)
    if await db.replace(db.key("decisions"), str(thread), revision_of(text), new):
        await _index(db, members)
        # Whoever was amending or deleting it at that moment knew only the old terms, and so leaves the new ones.
        await asyncio.sleep(_OVERLAP_SECONDS)
        await _unindex(db, members - _members(await _text(db, thread), thread))


async def with_all(db: Database, places: Iterable[str], terms: Sequence[str], most: int) -> list[Decision]:
    """Finds the decisions that have every term, the latest first."""
    source = """
    local found = {}
    for _, place in ipairs(places) do
        local rarest, fewest = nil, math.huge
        for _, term in ipairs(terms) do
            local size = count(term .. ' ' .. place .. ' ')
            if size < fewest then rarest, fewest = term, size end
        end
        local limit, prefix = #found + most, rarest .. ' ' .. place .. ' '
        for _, member in ipairs(latest(prefix, #terms == 1 and most or fewest)) do
            local rest, has_all = member:sub(#prefix + 1), true
            for _, term in ipairs(terms) do
                has_all = has_all and redis.call('ZSCORE', index, term .. ' ' .. place .. ' ' .. rest)
            end
            if has_all then found[#found + 1] = rest end
            if #found == limit then break end
        end
    end
    return found
    """
    keys, places = {"index": db.key("decisions", "index")}, list(places)
    found = await db.script(_RANGE + source, keys, places=places, terms=list(terms) or [_ALL], most=most)
    decisions = [
        each for each in await _at(db, sorted(found, reverse=True)[:most]) if each.count_of(terms) == len(terms)
    ]
    return sorted(decisions, key=lambda each: each.current.at, reverse=True)[:most]


async def closest(db: Database, places: Iterable[str], terms: Sequence[str], most: int, least: int) -> list[Decision]:
    """Finds the best of the decisions that have at least `least` of the terms. A rare term counts for more."""
    source = """
    local found = {}
    for _, place in ipairs(places) do
        for _, term in ipairs(terms) do
            local prefix = term .. ' ' .. place .. ' '
            local size = count(prefix)
            if size > 0 then found[#found + 1] = {size, latest(prefix, most)} end
        end
    end
    return found
    """
    keys = {"index": db.key("decisions", "index")}
    found = await db.script(_RANGE + source, keys, places=list(places), terms=list(terms), most=_LATEST_FOR_A_TERM)
    weights = defaultdict(list)
    for size, members in found:
        for member in members:
            weights[member.split(" ", 2)[2]].append(1 / math.log(1 + size))
    ranked = sorted(((sum(each), rest) for rest, each in weights.items() if len(each) >= least), reverse=True)
    decisions = [each for each in await _at(db, [rest for _, rest in ranked[:most]]) if each.count_of(terms) >= least]
    return decisions[:most]


async def _at(db: Database, times_and_threads: Sequence[str]) -> list[Decision]:
    """Loads the threads' decisions. The index knows only that a term is in one of a thread's, and not in which."""
    return await load_many(db, list(dict.fromkeys(Thread.parse(each.split()[1]) for each in times_and_threads)))


async def schedule_review(db: Database, thread: Thread, decisions: Sequence[Decision]) -> None:
    """Queues the first review that the thread's decisions await, or takes it out of the queue if there is none."""
    if waits := [decision.seconds_to_review for decision in decisions if decision.awaits_review]:
        await Queue(db).put_off([Review(thread=thread)], min(waits))
    else:
        await Queue(db).done(Review(thread=thread))


async def restore_reviews(db: Database) -> None:
    """Queues every review that is awaited, at a start. One that Slack refused is tried now, as the token may be new.

    The queue may also have expired while only an earlier release was running.
    """
    async for decision in everything(db):
        if decision and decision.awaits_review:
            await Queue(db).add(Review(thread=decision.thread), max(0, decision.current.review_at - clock.now()))
