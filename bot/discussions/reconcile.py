"""Comparing a thread with what Slack has of it: replies whose events never came, and posts that went out twice.

Slack allows about 50 reads a minute, so nothing waits long for one of these. It is owed instead, and made later.
"""

import asyncio
import logging
from contextlib import suppress

from bot.discussions import history
from bot.services import Services
from bot.slack import poster
from bot.slack.api import Json, SlackError
from bot.store import rereads, threads
from bot.store.database import Thread
from bot.store.rereads import Reread

log = logging.getLogger(__name__)

_METHOD = "conversations.replies"
_PROMPT_SECONDS = 2
_LOOK_SECONDS = 2


async def soon(services: Services, thread: Thread, since: float | None = None) -> None:
    """People's messages count only after `since`."""
    reread = Reread(thread=thread, since=since)
    if (messages := await read_or_owe(services, reread)) is not None:
        await _compare(services, reread, messages)


async def read_or_owe(services: Services, reread: Reread) -> list[Json] | None:
    """The messages, if Slack gives them promptly."""
    try:
        async with asyncio.timeout(_PROMPT_SECONDS):
            return await _read(services, reread, patience=0)
    except (SlackError, TimeoutError):
        await rereads.owe(services.db, reread)
        return None


async def catch_up(services: Services) -> None:
    """Makes the next read that is owed. These get 30 a minute, which leaves some for those that a run must wait for."""
    await asyncio.sleep(services.slack.holds.left(_METHOD))
    if (reread := await rereads.claim_next(services.db)) is None:
        await asyncio.sleep(_LOOK_SECONDS)
        return
    await asyncio.sleep(await services.slack.rates.reserve(_METHOD, 2, 5))
    with suppress(SlackError):
        await _compare(services, reread, await _read(services, reread, patience=10))
        await rereads.done(services.db, reread)


async def _read(services: Services, reread: Reread, patience: float) -> list[Json]:
    """Raises only if it is worth asking again."""
    oldest = None
    if reread.since and reread.since > float(reread.thread.ts):
        oldest = f"{reread.since:.6f}"
    try:
        return await services.slack.replies(*reread.thread, oldest, patience=patience)
    except SlackError as error:
        if error.transient:
            raise
        log.warning("Could not read thread %s (%s).", reread.thread, error.code)
        return []


async def _compare(services: Services, reread: Reread, messages: list[Json]) -> None:
    """It needs no lease: an input is stored once, and the first `ts` that anyone confirms for a post counts."""
    db, thread = services.db, reread.thread
    if reread.since is not None:
        await history.catch_up(services, thread, messages, reread.since, again=False)
        return
    birth, posts = await threads.posts_of(db, thread)
    for name, ts in poster.ours(services.slack, messages, birth):
        if (posts.get(name) or await threads.confirm(db, thread, name, ts)) != ts:
            await poster.delete(services.slack, thread.channel, ts)
