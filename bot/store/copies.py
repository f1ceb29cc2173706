"""Which discussions hold a copy of something that is in another thread, so that the copy can go when that does.

`copies` is a sorted set of `THREAD ORIGIN INTO ID`, read by prefix. It holds only ids. An entry must last as long as
the discussion that has the copy, which any message there prolongs. So the set never expires, and is swept instead.
"""

import asyncio
from typing import NamedTuple

from bot.store import threads
from bot.store.database import Database, Thread

ALL = ""
ANY_MESSAGE = "message:"
_ANY_DECISION = "decision:"


def message(id_: str) -> str:
    return ANY_MESSAGE + id_


def decision(id_: str) -> str:
    return _ANY_DECISION + id_


class Copy(NamedTuple):
    """A copy of something in a thread."""

    origin: str
    """What was copied. A prefix, such as `ANY_MESSAGE`, stands for all that starts with it."""
    into: Thread
    id: str
    """The id that the copy has there, or the start of the ids of its parts."""


async def note(db: Database, thread: Thread, copy: Copy) -> None:
    """Registers a copy. Do so before the origin is read, so that no deletion can come between the two."""
    await db.call("ZADD", db.key("copies"), 0, " ".join(map(str, (thread, *copy))))


async def of(db: Database, thread: Thread, origin: str) -> list[Copy]:
    """Finds the copies of this part of the thread, including those that format 7 listed in two other places."""
    members, of_decision, of_messages = await asyncio.gather(
        db.call("ZRANGEBYLEX", db.key("copies"), f"[{thread} ", f"({thread}!"),
        db.script("return redis.call('SMEMBERS', key)", {"key": db.key("decisions", "copies", thread)}),
        threads.copied_into(db, thread),
    )
    found = [Copy(what, Thread.parse(into), id_) for _, what, into, id_ in map(str.split, members)]
    found += [Copy(_ANY_DECISION, Thread.parse(into), id_) for into, id_ in map(str.split, of_decision)]
    found += [Copy(ANY_MESSAGE, into, f"previous:{thread.ts}") for into in of_messages]
    return [copy for copy in found if copy.origin.startswith(origin) or origin.startswith(copy.origin)]


async def drop_format_7(db: Database, thread: Thread) -> None:
    await db.call("DEL", db.key("decisions", "copies", thread))


async def sweep(db: Database) -> None:
    """Drops the entries of discussions that have expired."""
    key, after = db.key("copies"), "-"
    while members := await db.call("ZRANGEBYLEX", key, after, "+", "LIMIT", 0, 200):
        known = await asyncio.gather(*(threads.is_known(db, Thread.parse(member.split()[2])) for member in members))
        if expired := [member for member, is_known in zip(members, known, strict=True) if not is_known]:
            await db.call("ZREM", key, *expired)
        after = f"({members[-1]}"
