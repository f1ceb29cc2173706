"""Comparing a thread with what Slack has of it: replies whose events never came, and posts that went out twice.

Slack has few reads to give, and these are only precautions. So nothing waits long for one, and none takes a read that
a run would have to wait for. It is owed instead, and made later.
"""

import asyncio
import logging

from bot.services import Services
from bot.slack import poster
from bot.slack.api import Json, SlackError
from bot.store import rereads, threads
from bot.store.database import Thread
from bot.store.rereads import Reread
from bot.threads import history

log = logging.getLogger(__name__)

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
            return await _read(services, reread)
    except (SlackError, TimeoutError):
        await rereads.owe(services.db, reread)
        return None


async def catch_up(services: Services) -> None:
    """Makes the next read that is owed. One that fails comes due again."""
    if (reread := await rereads.claim_next(services.db)) is None:
        await asyncio.sleep(_LOOK_SECONDS)
        return
    while True:
        try:
            await _compare(services, reread, await _read(services, reread))
            await rereads.done(services.db, reread)
            return
        except SlackError as error:
            if not error.retry_after:
                return
            await asyncio.sleep(error.retry_after)


async def _read(services: Services, reread: Reread) -> list[Json]:
    """Raises only if it is worth asking again."""
    oldest = None
    if reread.since and reread.since > float(reread.thread.ts):
        oldest = f"{reread.since:.6f}"
    try:
        return await services.slack.replies(*reread.thread, oldest, if_spare=True)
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
