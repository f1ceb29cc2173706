"""Slack's own status for a thread, with its stop button. Only an app that is declared an agent has it."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, Literal

from bot.slack.api import Slack, SlackError
from bot.store.database import RedisUnavailable, Thread
from groupchat.host import Run

log = logging.getLogger(__name__)

AGENT_SCOPE = "assistant:write"
STOPPED = "agent_session_stopped"
SessionStatus = Literal["processing", "suspended", "active"]


def status_of(run: Run) -> SessionStatus:
    """An `active` thread is ready for the next question."""
    if run.ended:
        return "active"
    return "suspended" if run.audience.paused or run.audience.waits else "processing"


class Sessions:
    """No turn waits for a status. Each thread's go out in order, and one that is out of date by then is skipped."""

    def __init__(self, slack: Slack) -> None:
        self._slack, self.is_on = slack, AGENT_SCOPE in (slack.me.scopes or ())
        self._wanted: dict[Thread, SessionStatus] = {}
        self._sending: dict[Thread, asyncio.Task[None]] = {}

    def set(self, thread: Thread, status: SessionStatus) -> None:
        if self.is_on:
            self._wanted[thread] = status
            if thread not in self._sending:
                self._sending[thread] = asyncio.create_task(self._send(thread))

    async def close(self) -> None:
        if self._sending:
            await asyncio.wait(self._sending.values(), timeout=2)

    async def _send(self, thread: Thread) -> None:
        try:
            while status := self._wanted.pop(thread, None):
                where: dict[str, Any] = {"channel_id": thread.channel, "thread_ts": thread.ts}
                try:
                    with suppress(RedisUnavailable):
                        await self._slack.call("agents.sessions.setStatus", status=status, **where)
                except SlackError as error:
                    log.warning("Slack refused the agent's status in thread %s (%s).", thread, error.code)
        finally:
            del self._sending[thread]
