"""What teams have decided. None of it expires.

- `decisions`: a hash of JSON records, by thread. Only the holder of a thread's lease changes its decision.
- `decisions:index`: a sorted set of `TERM PLACE TIME THREAD`, read by prefix. The term `*` lists all of a place's,
  and `#2` those of them whose terms this release made.
- `decisions:copies:THREAD`: a set of the discussions that were given the decision as a source

A cluster keeps these keys apart, so no write to them is one step. Each is safe to repeat. A record is written last and
deleted last, and whatever points to no record is passed over.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import date

from bot.store.database import Database, Thread, revision_of
from bot.store.incoming import Version
from bot.store.queue import Queue, Review
from bot.store.records import Record
from groupchat import Person, clock
from groupchat import events as e
from groupchat.events import UnreadableRecord
from groupchat.speech.terms import terms as terms_in

_ALL = "*"
_STEMMING = "#2"
"""A term that stands for the way in which terms are made. Change it with that, and decisions are indexed again."""
_AT_ONCE, _OVERLAP_SECONDS = 200, 1
_LATEST_FOR_A_TERM = 100
_RANGE = """
local function latest(prefix, most)
    return redis.call('ZREVRANGEBYLEX', index, '(' .. prefix .. '~', '[' .. prefix, 'LIMIT', 0, most)
end
local function count(prefix) return redis.call('ZLEXCOUNT', index, '[' .. prefix, '(' .. prefix .. '~') end
"""


class Decision(Record):
    """What people recorded for a thread, with every amendment."""

    thread: Thread
    place: str
    """The id of the channel that may see it, or for a direct message, of the person."""
    starter: Person
    """Who started the thread's first discussion, or else who first recorded this."""
    versions: tuple[Version, ...]
    """Oldest first."""
    reviewed: date | None = None
    """The last review date that was announced."""
    indexed: tuple[str, ...] = ()
    """Its terms as they were when it was saved, so that a release that makes them differently can still remove them."""
    indexed_at: int = 0

    @property
    def current(self) -> Version:
        return self.versions[-1]

    @property
    def awaits_review(self) -> bool:
        return self.current.review not in (None, self.reviewed)

    @property
    def seconds_to_review(self) -> float:
        return max(0, self.current.review_at - clock.now())

    def terms(self) -> tuple[str, ...]:
        """Makes the terms by which it is found. What it was amended from still finds it."""
        current = self.current
        texts = [text for version in self.versions for text in (version.advice.question, version.choice)]
        texts += [current.reason, current.owner.name if current.owner else ""]
        return (_STEMMING, *terms_in(" ".join(texts)))

    @property
    def is_indexed(self) -> bool:
        """Whether `indexed` was made in this release's way."""
        return _STEMMING in self.indexed


class _Outline(e.Value):
    """What every format keeps, which is enough to delete a record."""

    place: str = ""
    starter: Person | None = None
    indexed: tuple[str, ...] = ()
    indexed_at: int = 0


def _members(record: Decision | _Outline, thread: Thread) -> set[str]:
    return {f"{term} {record.place} {record.indexed_at:010} {thread}" for term in (_ALL, *record.indexed)}


async def load(db: Database, thread: Thread) -> Decision | None:
    """Gives the thread's decision. Raises `UnreadableRecord` for a later release's, which must not be overwritten."""
    text = await db.call("HGET", db.key("decisions"), str(thread))
    if (decision := Decision.read(text)) is None and text:
        raise UnreadableRecord("This thread's decision cannot be read.")
    return decision


async def load_many(db: Database, threads: Sequence[Thread]) -> list[Decision]:
    """Gives the threads' decisions in order, without any that cannot be read."""
    texts = await db.call("HMGET", db.key("decisions"), *map(str, threads)) if threads else []
    return list(filter(None, map(Decision.read, texts)))


async def everything(db: Database) -> AsyncIterator[Decision | None]:
    """Gives every decision in the workspace, and None for each that cannot be read."""
    source = "return redis.call('HSCAN', records, cursor, 'COUNT', 500)"
    cursor, seen = "", set()
    while cursor != "0":
        cursor, flat = await db.script(source, {"records": db.key("decisions")}, cursor=cursor or "0")
        for thread, text in zip(flat[::2], flat[1::2], strict=True):
            if thread not in seen:
                seen.add(thread)
                yield Decision.read(text)


async def _outline(db: Database, thread: Thread) -> _Outline:
    return _Outline.model_validate_json(await db.call("HGET", db.key("decisions"), str(thread)) or "{}")


async def starter_of(db: Database, thread: Thread) -> Person | None:
    return (await _outline(db, thread)).starter


async def save(db: Database, decision: Decision) -> None:
    """Stores and indexes the decision, and queues its review."""
    thread = decision.thread
    decision = decision.model_copy(update={"indexed": decision.terms(), "indexed_at": int(decision.current.at)})
    members = _members(decision, thread)
    await _index(db, members)
    await _unindex(db, _members(await _outline(db, thread), thread) - members)
    await schedule_review(db, thread, decision)
    await db.call("HSET", db.key("decisions"), str(thread), decision.model_dump_json())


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
    stale = await db.script(_RANGE + source, keys, all=f"{_ALL} ", stemming=f"{_STEMMING} ")
    for start in range(0, len(stale), _AT_ONCE):
        await asyncio.gather(*(_reindex_one(db, Thread.parse(each)) for each in stale[start : start + _AT_ONCE]))


async def _reindex_one(db: Database, thread: Thread) -> None:
    """Needs no lease, since it changes only `indexed`. The new terms go in last, so a crash leaves it to be redone."""
    text = await db.call("HGET", db.key("decisions"), str(thread))
    if (old := Decision.read(text)) is None:
        return
    new = old.model_copy(update={"indexed": await asyncio.to_thread(old.terms)})
    members = _members(new, thread)
    await _unindex(db, _members(old, thread) - members)
    if await db.replace(db.key("decisions"), str(thread), revision_of(text), new.model_dump_json()):
        await _index(db, members)
        # Whoever was amending or deleting it at that moment knew only the old terms, and so leaves the new ones.
        await asyncio.sleep(_OVERLAP_SECONDS)
        await _unindex(db, members - _members(await _outline(db, thread), thread))


async def delete(db: Database, thread: Thread) -> None:
    await _unindex(db, _members(await _outline(db, thread), thread))
    await schedule_review(db, thread, None)
    await db.call("HDEL", db.key("decisions"), str(thread))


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
    return await _at(db, sorted(found, reverse=True)[:most])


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
    return await _at(db, [rest for _, rest in ranked[:most]])


async def _at(db: Database, times_and_threads: Sequence[str]) -> list[Decision]:
    return await load_many(db, list(dict.fromkeys(Thread.parse(each.split()[1]) for each in times_and_threads)))


async def schedule_review(db: Database, thread: Thread, decision: Decision | None) -> None:
    """Queues the decision's review, or takes it out of the queue if none is awaited."""
    if decision and decision.awaits_review:
        await Queue(db).put_off([Review(thread=thread)], decision.seconds_to_review)
    else:
        await Queue(db).done(Review(thread=thread))


async def restore_reviews(db: Database) -> None:
    """Queues every review that is awaited. The queue may have expired while only an earlier release was running."""
    async for decision in everything(db):
        if decision and decision.awaits_review:
            await Queue(db).add(Review(thread=decision.thread), decision.seconds_to_review)


async def note_copy(db: Database, thread: Thread, into: Thread, id_: str) -> None:
    await db.call("SADD", db.key("decisions", "copies", thread), f"{into} {id_}")


async def copies_of(db: Database, thread: Thread) -> list[tuple[Thread, str]]:
    """Gives each discussion that was given the thread's decision, and the copy's id there."""
    members = await db.script("return redis.call('SMEMBERS', key)", {"key": db.key("decisions", "copies", thread)})
    return [(Thread.parse(into), id_) for into, id_ in map(str.split, members)]


async def drop_copies(db: Database, thread: Thread) -> None:
    await db.call("DEL", db.key("decisions", "copies", thread))
