"""Taking jobs, and the loops around them: nudges, the heartbeat, due work, and handing over on shutdown."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from bot import telemetry
from bot.decisions import recording
from bot.decisions import store as decisions
from bot.poll.view import wake_overdue
from bot.services import Services
from bot.store import copies, old_queues, threads
from bot.store.database import RedisUnavailable, Thread
from bot.store.lease import Lease, Superseded, acquire, new_fence
from bot.store.queue import Edit, WakeUp
from bot.threads import reconcile, stranded
from bot.threads.commands import Forgotten
from bot.threads.driver import Driver, StateCache
from bot.threads.memory import SourceMemory
from groupchat import clock
from groupchat.events import FORMAT, UnreadableRecord

log = logging.getLogger(__name__)

_JOBS_BESIDE_RUNS = 2000
_LONGEST_BEAT = 5
_FAR_OFF = 120


class Worker:
    """Takes threads' jobs in one process, and does the work that comes due."""

    def __init__(self, services: Services) -> None:
        self._services, self._lease_seconds = services, services.settings.lease_seconds
        self._beat_seconds = min(_LONGEST_BEAT, self._lease_seconds / 3)
        self._drivers: dict[Thread, Driver] = {}
        self._states, self._lost = StateCache(), stranded.Lost(services)
        self._memory = SourceMemory(services.config.max_source_mb * 2**20)
        self._leaving = asyncio.Event()
        self._was_cut_off = False
        services.jobs.handle_with(self._attend)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[list[asyncio.Task[None]]]:
        """Runs the worker, and gives its tasks. None of them ends unless something is badly wrong."""
        services = self._services
        # Each kind of due work has a loop of its own, so that a slow kind holds up no other. A number is the
        # seconds to pause between rounds.
        chores: dict[Callable[[], Awaitable[None]], float] = {
            self._wake_threads: 1,
            services.editor.send_next: 0,
            partial(reconcile.read_next, services): 0,
            partial(recording.wake_for_reviews, services): 5,
            self._take_over_old_work: self._beat_seconds,
            partial(decisions.reindex, services.db): 6 * self._beat_seconds,
            partial(decisions.restore_reviews, services.db): math.inf,  # Once.
            partial(wake_overdue, services): 600,
            partial(copies.sweep, services.db): 3600,
            self._listen: 0,
            self._beat: 0,
            self._lost.tell_when_emptied: 0,
            services.cooldowns.listen: 0,
        }
        loops = [asyncio.create_task(self._for_ever(chore, pause)) for chore, pause in chores.items()]
        most_jobs = services.config.max_running + _JOBS_BESIDE_RUNS
        taking_jobs = asyncio.create_task(services.jobs.work(self._lease_seconds, most_jobs, self._leaving))
        try:
            yield [taking_jobs, *loops]
        finally:
            self._leaving.set()
            self._nudge_all()
            services.jobs.resume()
            await asyncio.wait([taking_jobs])
            await asyncio.gather(services.editor.close(), services.sessions.close())
            for task in loops:
                task.cancel()
            await asyncio.wait(loops)

    async def _attend(self, thread: Thread, overdue: bool) -> None:
        fence, cut_off = new_fence(), False
        silence = self._lease_seconds if overdue else math.inf
        while True:
            try:
                if cut_off:
                    # A post may have gone out unconfirmed, and another worker may have finished the thread since.
                    await threads.request_reconcile(self._services.db, thread)
                await self._attempt(thread, fence, silence)
                return
            except RedisUnavailable:
                # Nothing goes on without Redis. Coming back under the same fence does not count as a takeover.
                if self._leaving.is_set():
                    return
                cut_off = True
                await asyncio.sleep(0.5)

    async def _attempt(self, thread: Thread, fence: str, silence: float) -> None:
        wake_at: float | None = clock.now()
        try:
            if not self._leaving.is_set():
                wake_at = await self._advance(thread, fence, silence)
        except Superseded:
            # This worker was frozen, and may have posted or edited something stale on waking.
            await threads.request_reconcile(self._services.db, thread)
            await self._services.jobs.add(thread)
            return
        except RedisUnavailable:
            raise
        except Exception:
            # The fence stays, so the next attempt counts as a takeover and this cannot go on for ever.
            log.exception("Thread %s could not be advanced.", thread)
        if wake_at is None:
            await self._services.queue.done(WakeUp(thread=thread))
        elif wake_at < math.inf:
            await self._services.queue.put_off([WakeUp(thread=thread)], wake_at - clock.now())
        # Input that reached an old worker since the release has only a wake-up, which was just overwritten.
        is_far_off = wake_at is None or clock.now() + _FAR_OFF < wake_at < math.inf
        if is_far_off and await threads.has_unread(self._services.db, thread):
            await self._services.jobs.add(thread)

    async def _advance(self, thread: Thread, fence: str, silence: float) -> float | None:
        """Returns when the thread next needs a worker, if ever. Infinity leaves that to the worker that has it."""
        held = None
        try:
            while isinstance(held := await acquire(self._services.db, thread, fence, silence), Lease):
                wake_at = await self._drive(held)
                if self._leaving.is_set() or not held.may_have_input:
                    return wake_at
        except UnreadableRecord as error:
            log.error("Thread %s is left for a later release of Roundtable. Upgrade this worker. %s", thread, error)
            if isinstance(held, Lease):
                await held.release(clock.now())  # In good order, or the next worker would count a takeover.
                await self._services.make_way(thread)
            return await stranded.attend_unreadable(self._services, thread, fence, silence)
        finally:
            if thread not in self._drivers:
                self._memory.release(thread)
        if held is None:
            await self._services.make_way(thread)
        return held

    async def _drive(self, lease: Lease) -> float | None:
        services, thread = self._services, lease.thread
        telemetry.TAKEOVERS.inc(bool(lease.takeovers))
        self._lost.unfinished[thread] = lease.log_id
        # The job before this one may have removed the thread's wake-up, by which a channel's stop finds it.
        _, loaded = await asyncio.gather(services.watch_over([thread]), self._states.load(lease, self._memory))
        driver = self._drivers[thread] = Driver(services, lease, self._memory, *loaded, self._leaving)
        del loaded
        services.nudgers[thread] = driver.nudge
        driver.nudge()  # No nudge could reach it until now.
        try:
            wake_at = await driver.drive()
            self._states.keep(lease, driver.runner.snapshot)
        except Forgotten:
            wake_at, lease.may_have_input = clock.now(), True
        finally:
            if self._drivers.get(thread) is driver:
                del self._drivers[thread], services.nudgers[thread]
        if wake_at is None:
            self._lost.unfinished.pop(thread, None)
        if self._leaving.is_set():
            await driver.finish()
        return wake_at

    def _nudge_all(self) -> None:
        for driver in self._drivers.values():
            driver.nudge()

    async def _for_ever(self, chore: Callable[[], Awaitable[None]], pause: float) -> None:
        while True:
            try:
                await chore()
                await asyncio.sleep(pause)
            except RedisUnavailable:
                if not self._was_cut_off:
                    self._was_cut_off = True
                    self._nudge_all()  # No stop can reach a call now, so each thread finds out and drops its own.
                await asyncio.sleep(0.5)

    async def _listen(self) -> None:
        services = self._services
        async for _, nudge in services.nudges.listen():
            thread, senders_format = Thread.parse(nudge["thread"]), int(nudge.get("v", FORMAT))
            if driver := self._drivers.get(thread):
                driver.nudge()
            # An earlier release gives its jobs to its own workers, which may be unable to read the thread.
            if senders_format < FORMAT and await threads.is_later_than(services.db, thread, senders_format):
                await services.jobs.add(thread)

    async def _report_in(self) -> None:
        """Tells Redis that this worker still has its threads. That is all that one costs while it waits for a model."""
        await self._services.watch_over(self._drivers)
        if await self._lost.redis_was_emptied():
            self._nudge_all()

    async def _beat(self) -> None:
        await self._report_in()
        self._states.expire()
        telemetry.RUNNING.set(sum(driver.gate.has_place for driver in self._drivers.values()))
        telemetry.QUEUED.set(await self._services.admission.queued())
        began = time.monotonic()
        await asyncio.sleep(self._beat_seconds)
        if time.monotonic() - began > self._beat_seconds + self._lease_seconds / 2:
            self._nudge_all()  # This process was frozen, and others may have its threads by now.

    async def _wake_threads(self) -> None:
        services = self._services
        if self._was_cut_off:
            await self._report_in()
            self._was_cut_off = False
            # Nudges may have been lost. And each thread's next write shows that its worker is alive.
            self._nudge_all()
            services.jobs.resume()
        elif not self._leaving.is_set():
            due = await services.queue.claim(WakeUp, self._lease_seconds)
            await asyncio.gather(*(services.jobs.add(each.thread, overdue=True) for each in due))

    async def _take_over_old_work(self) -> None:
        """Takes what the last release's workers have put off, before one of them would get to it."""
        services = self._services
        # A wake-up that is due any sooner may be one that a heartbeat keeps putting off.
        passed_over = await old_queues.passed_over(services.db, after=2 * self._lease_seconds)
        await asyncio.gather(*map(services.jobs.add, passed_over))
        async for item in old_queues.move(services.db, services.queue, ahead=1.5 * self._beat_seconds):
            if isinstance(item, Edit):
                # It may be older than an edit that this release has sent, so the thread's status is drawn again.
                await threads.request_reconcile(services.db, item.thread)
                await services.jobs.add(item.thread)
