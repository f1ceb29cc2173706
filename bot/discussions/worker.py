"""Taking jobs, and the loops around them: nudges, the sweeper, reviews, and handing over on shutdown."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot import telemetry
from bot.discussions import deciding, unreadable
from bot.discussions.driver import Driver
from bot.services import Services
from bot.store import threads
from bot.store.database import RedisUnavailable, Thread
from bot.store.lease import Lease, Superseded, acquire
from groupchat.host import FORMAT, UnreadableRecord

log = logging.getLogger(__name__)

_MOST_JOBS = 2000
_REVIEW_POLL_SECONDS = 5


class Worker:
    def __init__(self, services: Services, lease_seconds: float) -> None:
        self._services, self._lease_seconds = services, lease_seconds
        self._drivers: dict[Thread, Driver] = {}
        self._leaving = asyncio.Event()
        self._reachable = True
        services.jobs.handle_with(self._attend)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[list[asyncio.Task[None]]]:
        """Gives its tasks, none of which ends unless something is badly wrong."""
        loops = [asyncio.create_task(loop()) for loop in (self._listen, self._tick, self._free_stranded, self._remind)]
        try:
            async with self._services.jobs.worker(self._lease_seconds, _MOST_JOBS) as taking_jobs:
                try:
                    yield [taking_jobs, *loops]
                finally:
                    self._leaving.set()
                    self._nudge_all()
        finally:
            for task in loops:
                task.cancel()
            await asyncio.wait(loops)

    async def _attend(self, thread: Thread) -> None:
        fence, cut_off = secrets.token_hex(8), False
        while True:
            try:
                if cut_off:
                    # A post may have gone out unconfirmed, and another worker may have finished the thread since.
                    await threads.request_reconcile(self._services.db, thread)
                await self._attempt(thread, fence)
                return
            except RedisUnavailable:
                # Nothing goes on without Redis. Coming back under the same fence does not count as a takeover.
                if self._leaving.is_set():
                    return
                cut_off = True
                await asyncio.sleep(0.5)

    async def _attempt(self, thread: Thread, fence: str) -> None:
        wake_at: float | None = time.time()
        try:
            if not self._leaving.is_set():
                wake_at = await self._advance(thread, fence)
        except Superseded:
            # This worker was frozen, and may have posted or edited something stale on waking.
            await threads.request_reconcile(self._services.db, thread)
        except RedisUnavailable:
            raise
        except Exception:
            # The fence stays, so the next attempt counts as a takeover and this cannot go on for ever.
            log.exception("Thread %s could not be advanced.", thread)
        await self._services.schedule.set([thread], wake_at)

    async def _advance(self, thread: Thread, fence: str) -> float | None:
        """Returns when the thread next needs a worker, if ever."""
        held = None
        try:
            held = await acquire(self._services.db, thread, fence, self._lease_seconds)
            if isinstance(held, Lease):
                return await self._drive(held)
        except UnreadableRecord as error:
            log.error("Thread %s is left for a later release of Roundtable. Upgrade this worker. %s", thread, error)
            if isinstance(held, Lease):
                await held.release(time.time())  # In good order, or the next worker would count a takeover.
                await self._make_way(thread)
            return await unreadable.attend(self._services, thread, fence)
        if held is None:
            await self._make_way(thread)
        return held

    async def _drive(self, lease: Lease) -> float | None:
        # The job before this one may have taken the thread off the schedule, where a channel's stop looks for it.
        await self._services.schedule.set([lease.thread], time.time() + self._lease_seconds + 1)
        telemetry.TAKEOVERS.inc(bool(lease.takeovers))
        events = await threads.read_log_to_run(lease.db, lease.thread)
        driver = self._drivers[lease.thread] = Driver(self._services, lease, events, self._leaving)
        del events
        try:
            wake_at = await driver.drive()
        finally:
            if self._drivers.get(lease.thread) is driver:
                del self._drivers[lease.thread]
        # A thread that is being handed over keeps its place.
        if not driver.position and not self._leaving.is_set():
            await self._make_way(lease.thread)
        return wake_at

    async def _make_way(self, thread: Thread) -> None:
        for queued in await self._services.admission.leave(thread):
            await self._services.jobs.add(queued)

    def _nudge_all(self) -> None:
        for driver in self._drivers.values():
            driver.runner.nudge()

    async def _listen(self) -> None:
        while True:
            with suppress(RedisUnavailable):
                async for thread, senders_format in self._services.schedule.nudges():
                    if driver := self._drivers.get(thread):
                        driver.runner.nudge()
                    # An earlier release gives its jobs to its own workers, which may be unable to read the thread.
                    if senders_format < FORMAT and await threads.is_later_than(
                        self._services.db, thread, senders_format
                    ):
                        await self._services.jobs.add(thread)
            await asyncio.sleep(0.5)

    async def _free_stranded(self) -> None:
        while True:
            await asyncio.sleep(4 * self._lease_seconds)
            with suppress(RedisUnavailable):
                await self._services.jobs.free_stranded()

    async def _remind(self) -> None:
        while True:
            with suppress(RedisUnavailable):
                await deciding.wake_for_reviews(self._services)
            await asyncio.sleep(_REVIEW_POLL_SECONDS)

    async def _tick(self) -> None:
        """Nudges can be lost and so can jobs, so every second each inbox is reread and overdue threads are woken."""
        schedule = self._services.schedule
        while True:
            # Spread over the second, so that no turn waits behind every other thread's reread.
            for number, driver in enumerate(self._drivers.values()):
                asyncio.get_running_loop().call_later(number / len(self._drivers), driver.runner.nudge)
            try:
                await schedule.set(list(self._drivers), time.time() + self._lease_seconds + 1)
                running = [thread for thread, driver in self._drivers.items() if driver.admitted]
                telemetry.RUNNING.set(len(running))
                telemetry.QUEUED.set(await self._services.admission.renew(running))
                if not self._leaving.is_set():
                    for thread in await schedule.overdue(self._lease_seconds):
                        await self._services.jobs.add(thread)
                reachable = True
            except RedisUnavailable:
                reachable = False
            if reachable != self._reachable:
                log.warning("Redis is back." if reachable else "Redis is out of reach. Work waits until it is back.")
                self._reachable = reachable
            await asyncio.sleep(1)
