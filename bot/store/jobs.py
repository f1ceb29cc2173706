"""The job queue, on pydocket. There is one kind of job: look at this thread.

Every job has a key of its own, because adding under the key of a running job drops the new one and would lose
a wake-up. A concurrency limit keeps a thread to one job at a time, and spare jobs find nothing to do.
"""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import Annotated, Any

from docket import ConcurrencyLimit, Docket, Worker

from bot.errors import SetupError
from bot.store.database import DEADLINE, FAILURES, RedisUnavailable, Thread

_JOB = "attend"
_SCHEMES = ("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster")


class Jobs:
    def __init__(self, docket: Docket, client: Any) -> None:
        self._docket = docket
        self.client = client
        """The connection that pydocket made, so that the store takes every URL that the queue does."""

    def handle_with(self, handler: Callable[[Thread], Awaitable[None]]) -> None:
        async def attend(thread: Annotated[str, ConcurrencyLimit(1)]) -> None:
            await handler(Thread.parse(thread))

        self._docket.register(attend, names=[_JOB])

    async def add(self, thread: Thread) -> None:
        try:
            async with asyncio.timeout(DEADLINE):
                await self._docket.add(_JOB, key=secrets.token_hex(12))(thread=str(thread))
        except FAILURES as error:
            raise RedisUnavailable(type(error).__name__) from error

    async def free_stranded(self) -> None:
        """Spare jobs wait for the running one to wake them, for ever if it ended while Redis was down.

        Any new job for their thread wakes them when it ends.
        """
        try:
            async with asyncio.timeout(DEADLINE):
                for waiters in await self.client.zrange(self._docket.waiter_index_key, 0, -1):
                    slot = waiters.decode().removesuffix(":waiters")
                    if not await self.client.exists(slot):
                        await self.add(Thread.parse(slot.rpartition(":concurrency:thread:")[2]))
        except FAILURES as error:
            raise RedisUnavailable(type(error).__name__) from error

    @asynccontextmanager
    async def worker(self, lease: float, concurrency: int) -> AsyncIterator[asyncio.Task[None]]:
        """Leaving stops taking jobs, and waits for those that are running."""
        worker = Worker(
            self._docket,
            name=f"{socket.gethostname()}-{secrets.token_hex(4)}",
            concurrency=concurrency,
            redelivery_timeout=timedelta(seconds=lease),
            reconnection_delay=timedelta(seconds=1),
            schedule_automatic_tasks=False,
        )
        async with worker:
            task = asyncio.create_task(worker.run_forever())
            await asyncio.sleep(0)
            yield task
        await task


@asynccontextmanager
async def open_jobs(url: str, name: str) -> AsyncIterator[Jobs]:
    # pydocket reports an outage with a traceback from every loop that it runs. The worker reports it once.
    logging.getLogger("docket").setLevel(logging.CRITICAL)
    if url.partition("://")[0] not in _SCHEMES:
        raise SetupError("REDIS_URL must look like redis://HOST:6379/0, or rediss://... for TLS.")
    if "max_connections=" not in url:
        # Each running job may renew its lease at the same moment, and a full pool raises.
        url += f"{'&' if '?' in url else '?'}max_connections=10000"
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(DEADLINE):
                docket = await stack.enter_async_context(Docket(name, url, execution_ttl=timedelta(0)))
                client: Any = await stack.enter_async_context(docket.redis())
                await client.ping()
        except (*FAILURES, ValueError) as error:
            where = url.partition("://")[2].rpartition("@")[2].partition("?")[0]
            if "CERTIFICATE_VERIFY_FAILED" in f"{error} {error.__cause__}":
                raise SetupError(
                    f"Redis at {where} has a certificate that is not trusted for that address. "
                    "For a private authority, add ?ssl_ca_certs=/path/to/ca.pem to REDIS_URL."
                ) from None
            refused = "Auth" in type(error).__name__
            fault = "refused the user name or password" if refused else "cannot be reached"
            raise SetupError(
                f"Redis at {where} {fault} ({type(error).__name__}). "
                "Check REDIS_URL, or unset it to use the built-in server."
            ) from None
        yield Jobs(docket, client)
