"""Comparing a thread with what Slack has of it: replies whose events never came, and posts that went out twice.

Slack has few reads to give, and these are only precautions. So nothing waits long for one, and none takes a read that
a run would have to wait for. It is queued instead, and made later.
"""

import asyncio
import logging

from bot.services import Services
from bot.slack import poster
from bot.slack.api import Json, SlackError
from bot.store import threads
from bot.store.database import Thread
from bot.store.queue import Reread
from bot.threads.inbox import catch_up

log = logging.getLogger(__name__)

_PROMPT_SECONDS = 2
_LOOK_SECONDS = 2
_CLAIM_SECONDS = 30


async def soon(services: Services, thread: Thread, since: float | None = None) -> None:
    """Looks for people's messages after `since`, or without that for duplicates of our posts."""
    reread = Reread(thread=thread, since=since)
    if (messages := await read_now_or_later(services, reread)) is not None:
        await _compare(services, reread, messages)


async def read_now_or_later(services: Services, reread: Reread) -> list[Json] | None:
    """Gives the messages if Slack answers promptly. Otherwise it queues the read, and gives None."""
    try:
        async with asyncio.timeout(_PROMPT_SECONDS):
            return await _read(services, reread)
    except (SlackError, TimeoutError):
        await services.queue.add(reread)
        return None


async def read_next(services: Services) -> None:
    """Makes the read that has been due the longest, or else waits a while. One that fails comes due again."""
    if not (due := await services.queue.claim(Reread, _CLAIM_SECONDS, most=1)):
        await asyncio.sleep(_LOOK_SECONDS)
        return
    while True:
        try:
            await _compare(services, due[0], await _read(services, due[0]))
            break
        except SlackError as error:
            if not error.retry_after:
                return
            await asyncio.sleep(error.retry_after)
    if isinstance(asked_again := await services.queue.done(due[0]), Reread):
        await services.queue.put_off([asked_again], 0)


async def _read(services: Services, reread: Reread) -> list[Json]:
    """Reads the thread from Slack. It raises only if it is worth asking again."""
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
    """Stores missed replies or deletes duplicates. That needs no lease, since doing either twice changes nothing."""
    db, thread = services.db, reread.thread
    if reread.since is not None:
        await catch_up(services, thread, messages, reread.since, again=False)
        return
    log_id, posts = await threads.posts_of(db, thread)
    for name, ts in poster.ours(services.slack, messages, log_id):
        if (posts.get(name) or await threads.confirm(db, thread, name, ts)) != ts:
            await poster.delete(services.slack, thread.channel, ts)
