"""Sends the answers that a thread's log does not record: reactions, private replies and posts about decisions."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from bot.slack.api import Slack, SlackError
from bot.slack.markup import mrkdwn
from bot.slack.messages import Message
from bot.slack.poster import Poster
from bot.store.database import Database, RedisUnavailable, Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease

log = logging.getLogger(__name__)


class Replies:
    def __init__(self, slack: Slack, lease: Lease, poster: Poster) -> None:
        self._slack, self._lease, self._poster = slack, lease, poster
        self._background: set[asyncio.Task[None]] = set()

    async def post_unlogged(self, name: str, message: Message) -> None:
        """Posts, exactly once, a message of which the log must not keep a copy."""
        try:
            await self._poster.post(name, message)
        except SlackError as error:
            log.warning("Slack refused a post in thread %s (%s).", self._lease.thread, error.code)

    def react(self, ts: str, emoji: str) -> None:
        if self._slack.me.can("reactions:write"):
            self._call_meanwhile("reactions.add", timestamp=ts, name=emoji)

    def whisper(self, user: str, text: str, *, thread_has_replies: bool) -> None:
        """Tells one person something privately. Slack shows that in a thread only if the thread has replies."""
        thread = self._lease.thread.ts if thread_has_replies or self._lease.posts else None
        self._call_meanwhile("chat.postEphemeral", attempts=1, user=user, thread_ts=thread, text=mrkdwn(text))

    def _call_meanwhile(self, method: str, **args: object) -> None:
        self.meanwhile(self._slack.attempt(method, channel=self._lease.thread.channel, **args))

    def meanwhile(self, work: Awaitable[object]) -> None:
        """Runs work in the background, so that it delays no turn or stop. It is not done again after a crash."""

        async def attempt() -> None:
            with suppress(RedisUnavailable):
                await work

        task = asyncio.create_task(attempt())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def finish(self) -> None:
        if self._background:
            await asyncio.wait(self._background, timeout=2)  # Any that take longer go on alone.


async def tell_once(slack: Slack, db: Database, thread: Thread, incoming: Incoming, text: str, *, within: int) -> None:
    """Sends the notice only once in `within` seconds, however often the message is delivered or looked at."""
    if await db.call("SET", db.key("refused", thread.channel, incoming.id), 1, "NX", "EX", within):
        root = None if thread.ts == incoming.id else thread.ts
        where = {"channel": thread.channel, "user": incoming.user, "thread_ts": root}
        await slack.attempt("chat.postEphemeral", attempts=1, patience=0, text=mrkdwn(text), **where)
