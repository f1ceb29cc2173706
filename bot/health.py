"""Watching the parts that the bot depends on, for `/healthz` and for the log.

A problem is a sentence or two with its cause and its remedy. `/healthz` may be public, so none holds a secret or an
address, and no request to it reaches Slack.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from slack_sdk.web.async_client import AsyncWebClient

from bot.slack import identity
from bot.slack.api import SlackError
from bot.store.database import Database

log = logging.getLogger(__name__)

_REDIS_SECONDS = 5
_SOCKET_SECONDS = 1
# All copies share Slack's rates: hundreds a minute to try a bot token, but only 50 to try an app token.
_TOKEN_SECONDS = {identity.BOT_TOKEN: 15, identity.APP_TOKEN: 60}

Probe = Callable[[], Awaitable[str | None]]
"""Gives the problem, or None if all is well."""


@dataclass
class Part:
    """Something that the bot depends on. It is probed every `every` seconds, and begins well, since start-up tried it.

    A `live` one is also probed for each request to `/healthz`. `recovery` is logged when its problem ends.
    """

    name: str
    probe: Probe
    every: float
    live: bool
    recovery: str
    problem: str | None = None
    _probing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _probed_at: float = 0.0

    async def refresh(self) -> None:
        """Probes the part, and logs any change. Callers that overlap share one probe."""
        asked_at = time.monotonic()
        async with self._probing:
            if self._probed_at > asked_at:
                return
            problem = await self.probe()
            self._probed_at = time.monotonic()
            if problem != self.problem:
                log.warning("%s", problem or self.recovery)
            self.problem = problem

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(self.every)
            await self.refresh()


def of_redis(db: Database) -> Part:
    return Part("redis", db.problem, every=_REDIS_SECONDS, live=True, recovery="Redis is back.")


def of_socket(probe: Probe) -> Part:
    return Part("socket", probe, every=_SOCKET_SECONDS, live=True, recovery="Slack's socket is back.")


def of_token(client: AsyncWebClient, kind: identity.TokenKind, token: str) -> Part:
    async def probe() -> str | None:
        try:
            return await identity.problem_with(client, kind, token)
        except SlackError as error:
            # An outage or a 429 says nothing about the token, so the last answer stands.
            await asyncio.sleep(error.retry_after)
            return part.problem

    recovery = f"Slack takes {kind.setting} again."
    part = Part(kind.setting.lower(), probe, every=_TOKEN_SECONDS[kind], live=False, recovery=recovery)
    return part


class Health:
    """Watches the parts in the background, and answers `/healthz`."""

    def __init__(self, parts: Sequence[Part], warnings: Sequence[str]) -> None:
        self._parts, self._warnings = parts, warnings

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[list[asyncio.Task[None]]]:
        tasks = [asyncio.create_task(part.watch()) for part in self._parts]
        try:
            yield tasks
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def answer(self, _: web.Request) -> web.Response:
        body: dict[str, object] = {}
        for part in self._parts:
            if part.live:
                await part.refresh()
                body[part.name] = part.problem is None
        if problems := {part.name: part.problem for part in self._parts if part.problem}:
            body["problems"] = problems
        if self._warnings:
            body["warnings"] = self._warnings
        return web.json_response({"ok": not problems, **body}, status=503 if problems else 200)
