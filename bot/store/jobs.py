"""The job queue, on pydocket. There is one kind of job: look at this thread.

A job lasts as long as its worker holds the thread. pydocket keeps it alive, and gives it to another worker if this one
dies. Every job has a key of its own, because adding under the key of a running job drops the new one and would lose a
wake-up. The lease keeps a thread to one job at a time, and spare jobs find nothing to do.
"""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import Any

from docket import CurrentExecution, Docket, Execution, TaskCall, Worker

from bot.errors import SetupError
from bot.store.database import DEADLINE, FAILURES, OUT_OF_REACH, Batches, RedisUnavailable, Thread, cause

_JOB = "attend"
_SCHEMES = ("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster")


class Jobs:
    def __init__(self, docket: Docket, client: Any) -> None:
        self._docket = docket
        self.client = client
        """The connection that pydocket made, so that the store takes every URL that the queue does."""
        self._batches = Batches(self._add_all, DEADLINE)
        self._shift_over = asyncio.Event()

    def handle_with(self, handler: Callable[[Thread, bool], Awaitable[None]]) -> None:
        """Sets what a job does. `handler` is also told whether the thread's holder has missed its heartbeat."""
        running = CurrentExecution()

        async def attend(thread: str, overdue: bool = False, execution: Execution = running) -> None:
            await handler(Thread.parse(thread), overdue or execution.redelivered)

        self._docket.tasks.clear()  # pydocket has three of its own, and each costs an idle worker a command a second.
        self._docket.register(attend, names=[_JOB])

    async def add(self, thread: Thread, *, overdue: bool = False) -> None:
        try:
            await self._batches.send(self._docket.call(_JOB, key=secrets.token_hex(12))(str(thread), overdue))
        except FAILURES as error:
            raise RedisUnavailable(cause(error)) from error

    async def _add_all(self, calls: list[TaskCall]) -> list[BaseException | None]:
        return [execution.schedule_exception for execution in await self._docket.add_many(calls)]

    def resume(self) -> None:
        """Starts another pydocket worker, since one that has lost Redis takes no job until all of its own are done."""
        self._shift_over.set()

    async def work(self, lease: float, concurrency: int, leaving: asyncio.Event) -> None:
        """Takes jobs until `leaving` is set and `resume` is called, and then waits for those that are running."""
        async with asyncio.TaskGroup() as shifts:
            while not leaving.is_set():
                self._shift_over = asyncio.Event()
                shifts.create_task(self._shift(lease, concurrency, self._shift_over))
                await self._shift_over.wait()

    async def _shift(self, lease: float, concurrency: int, over: asyncio.Event) -> None:
        worker = Worker(
            self._docket,
            name=f"{socket.gethostname()}-{secrets.token_hex(4)}",
            concurrency=concurrency,
            redelivery_timeout=timedelta(seconds=lease),
            reconnection_delay=timedelta(seconds=1),
            scheduling_resolution=timedelta(minutes=1),  # No job is added for later.
            schedule_automatic_tasks=False,
        )
        async with asyncio.TaskGroup() as tasks, worker:
            tasks.create_task(worker.run_forever())
            await asyncio.sleep(0)
            await over.wait()


@asynccontextmanager
async def open_jobs(url: str, name: str) -> AsyncIterator[Jobs]:
    # pydocket reports an outage with a traceback from every loop that it runs. The worker reports it once.
    logging.getLogger("docket").setLevel(logging.CRITICAL)
    if url.partition("://")[0] not in _SCHEMES:
        raise SetupError("REDIS_URL must look like redis://HOST:6379/0, or rediss://... for TLS.")
    if "max_connections=" not in url:
        # Many jobs may start or end at the same moment, and a full pool raises.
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
            if (why := cause(error)) != OUT_OF_REACH:
                raise SetupError(f"{why} (Redis at {where})") from None
            raise SetupError(
                f"Redis at {where} cannot be reached ({type(error).__name__}). "
                "Check REDIS_URL, or unset it to use the built-in server."
            ) from None
        yield Jobs(docket, client)
