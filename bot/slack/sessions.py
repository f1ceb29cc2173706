"""Slack's own status for a thread, with its stop button. Only an app that is declared an agent has it."""

import asyncio
import logging
from contextlib import suppress
from typing import Literal

from bot.slack.api import Identity, Json, Slack, SlackError, WebApi
from bot.store.database import RedisUnavailable, Thread
from groupchat.host import RunSnapshot

log = logging.getLogger(__name__)

AGENT_SCOPE = "assistant:write"
STOPPED = "agent_session_stopped"
SessionStatus = Literal["processing", "suspended", "active", "closed"]


def is_agent(me: Identity) -> bool:
    return AGENT_SCOPE in (me.scopes or ())


async def set_status(slack: WebApi, thread: Thread, status: SessionStatus) -> Json:
    return await slack.call("agents.sessions.setStatus", status=status, channel_id=thread.channel, thread_ts=thread.ts)


def status_of(run: RunSnapshot) -> SessionStatus:
    """An `active` thread is ready for the next question."""
    if run.ended:
        return "active"
    return "suspended" if run.paused or run.waits else "processing"


class Sessions:
    """No turn waits for a status. Each thread's go out in order, and one that is out of date by then is skipped."""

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
