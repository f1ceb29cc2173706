"""Sends what a thread's log does not record: reactions, private replies, posts about decisions and Slack's status."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import Literal

from bot.slack.api import Identity, Json, Slack, SlackError, WebApi
from bot.slack.manifest import AGENT_SCOPE
from bot.slack.markup import mrkdwn
from bot.slack.messages import Message
from bot.slack.poster import Poster
from bot.store.database import Database, RedisUnavailable, Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease
from groupchat.host import RunSnapshot

log = logging.getLogger(__name__)

SessionStatus = Literal["processing", "suspended", "active", "closed"]


class Replies:
    def __init__(self, slack: Slack, lease: Lease, poster: Poster) -> None:
        self._slack, self._lease, self._poster = slack, lease, poster
        self._background: set[asyncio.Task[None]] = set()

    async def post_unlogged(self, name: str, message: Message) -> str | None:
        """Posts, exactly once, a message that the log must not keep. Gives its `ts`, or None if Slack refused."""
        try:
            return await self._poster.post(name, message)
        except SlackError as error:
            log.warning("Slack refused a post in thread %s (%s).", self._lease.thread, error.code)
            return None

    def react(self, input_id: str, emoji: str) -> None:
        """Reacts to an input if it is a message, whose id is its `ts`. A click's is not."""
        if input_id.replace(".", "").isdigit() and self._slack.me.can("reactions:write"):
            self._call_meanwhile("reactions.add", timestamp=input_id, name=emoji)

    def whisper(self, to: Incoming, text: str) -> None:
        """Answers one person privately. Slack shows that in a thread only if the thread has replies."""
        is_reply = (to.about or to.id) != self._lease.thread.ts
        thread = self._lease.thread.ts if is_reply or self._lease.posts else None
        self._call_meanwhile("chat.postEphemeral", attempts=1, user=to.user, thread_ts=thread, text=mrkdwn(text))

    def show_only(self, user: str, message: Message) -> None:
        """Shows one person a message with buttons. Slack gives the thread with a click on it."""
        where = {"user": user, "thread_ts": self._lease.thread.ts}
        self._call_meanwhile("chat.postEphemeral", attempts=1, text=message.text, blocks=message.blocks, **where)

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


def is_agent(me: Identity) -> bool:
    return AGENT_SCOPE in (me.scopes or ())


async def set_status(slack: WebApi, thread: Thread, status: SessionStatus) -> Json:
    return await slack.call("agents.sessions.setStatus", status=status, channel_id=thread.channel, thread_ts=thread.ts)


def session_status(run: RunSnapshot) -> SessionStatus:
    """Returns Slack's status for a run. An `active` thread is ready for the next question."""
    if run.ended:
        return "active"
    return "suspended" if run.paused or run.waits or run.open_poll else "processing"


class Sessions:
    """Sets Slack's own status for each thread, with its stop button. Only an app that is declared an agent has it.

    No turn waits for a status. Each thread's go out in order, and one that is out of date by then is skipped.
    """

    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._wanted: dict[Thread, SessionStatus] = {}
        self._sending: dict[Thread, asyncio.Task[None]] = {}

    def set(self, thread: Thread, status: SessionStatus) -> None:
        if is_agent(self._slack.me):
            self._wanted[thread] = status
            if thread not in self._sending:
                self._sending[thread] = asyncio.create_task(self._send(thread))

    async def close(self) -> None:
        if self._sending:
            await asyncio.wait(self._sending.values(), timeout=2)

    async def _send(self, thread: Thread) -> None:
        try:
            while status := self._wanted.pop(thread, None):
                try:
                    with suppress(RedisUnavailable):
                        await set_status(self._slack, thread, status)
                except SlackError as error:
                    log.warning("Slack refused the agent's status in thread %s (%s).", thread, error.code)
        finally:
            del self._sending[thread]
