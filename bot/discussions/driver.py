"""Runs one Slack thread while this worker holds its lease: folds its log, shows what is unshown, and goes on."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from bot.discussions import history, sources
from bot.discussions.commands import Forgotten
from bot.discussions.edits import edits_of
from bot.discussions.interpret import events_for
from bot.discussions.thread_input import ThreadInput
from bot.discussions.view import ThreadView
from bot.services import Services
from bot.slack import words
from bot.slack.api import SlackError
from bot.store import team
from bot.store.lease import Lease
from bot.store.threads import read_log_to_run
from bot.telemetry import Recorder
from bot.workspace import rules
from bot.workspace.panels import panel_set_for
from bot.workspace.spending import DailyBudget
from groupchat import Panel
from groupchat.host import Runner, State, fold
from groupchat.host import events as e

log = logging.getLogger(__name__)

MAX_TAKEOVERS = 3
_QUEUE_POLL_SECONDS = 10
"""A thread is woken when its turn comes. This is for when the worker that should have woken it died."""


class Leaving(Exception):
    """This process is shutting down, and another should take the thread."""


class _Queued(Exception):
    """As many discussions are running as may."""


class Driver:
    """Connects the engine's runner to one thread. It is the runner's `Journal`, and its view is the `Display`."""

    def __init__(self, services: Services, lease: Lease, events: list[e.Event], leaving: asyncio.Event) -> None:
        self._services, self._lease, self._leaving = services, lease, leaving
        self._recorder = Recorder(str(lease.thread), with_text=services.settings.log_text)
        self.admitted = False
        self.position = 0
        """In the queue, if it is in it."""
        self._unshown = events[lease.shown :]
        self._crash_reported = any(
            isinstance(last, e.Noted) and last.note == words.KEPT_CRASHING for last in events[-1:]
        )
        shown = fold(events[: lease.shown])
        self._view = ThreadView(services.slack, services.people, lease, shown, self._pause)
        fetch = partial(sources.fetch, services, lease.thread)
        state = fold(self._unshown, shown)
        self.runner = Runner(state, self, self._view, services.models, services.toolbox, fetch, self._find_panel)

    async def _find_panel(self, name: str | None) -> Panel | None:
        """As it is now: it may have been changed or withdrawn since framing was offered it."""
        panel_set = await panel_set_for(self._services, self._lease.thread.channel)
        panel = panel_set.get(name or panel_set.unusable_default or panel_set.default.name)
        return None if panel is None or rules.objection(self._services, panel, panel.name) else panel

    async def drive(self) -> float | None:
        """Returns when the thread next needs a worker, if ever."""
        try:
            try:
                wake_at = await self._work()
            except SlackError as error:
                wake_at = await self._give_up(error)
        except Forgotten:
            return time.time()
        except Leaving:
            # What is said during a restart may reach nobody, so the next worker reads the thread first.
            wake_at, self._lease.needs_reconcile = time.time(), True
        finally:
            await self._view.close()
        wake_at = await self._lease.release(wake_at)
        if self.position:
            return time.time() + _QUEUE_POLL_SECONDS
        return wake_at

    async def _work(self) -> float | None:
        lease, runner = self._lease, self.runner
        if lease.takeovers >= MAX_TAKEOVERS:
            await self._break_deadlock()
        if lease.needs_reconcile and (run := runner.state.live):
            # Slack retries what nobody acknowledged, but minutes later, and one of those may be a stop.
            messages = await history.read(self._services, lease.thread, f"{run.opened.sent:.6f}")
            await history.catch_up(self._services, lease.thread, messages or [], run.opened.sent, again=False)
        await self._view.show(self._unshown, runner.state)
        try:
            wake_at = await runner.run()
        except _Queued:
            assert runner.state.run
            await self._view.poll.settle(runner.state.poll)
            # Slack has few edits to give, so a long queue is told its places once.
            if await lease.first_time(f"queued:{runner.state.run.number}:{runner.state.length}"):
                await self._view.settle(runner.state.run, queued=self.position)
            return time.time()
        await self._view.poll.settle(runner.state.poll)
        if runner.state.run and (wake_at or lease.needs_reconcile):
            await self._view.settle(runner.state.run)
        if lease.needs_reconcile:
            await self._view.tidy()
            lease.needs_reconcile = False
        return wake_at

    async def _add(self, event: e.Event, *, reads: bool = False) -> None:
        """Logs an event from outside the runner, while that is not running."""
        event = event.model_copy(update={"at": time.time()})
        await self._log([event], reads=reads)
        self.runner.state = fold([event], self.runner.state)
        self._unshown.append(event)

    async def _break_deadlock(self) -> None:
        """Whatever keeps killing workers is the run, or else the next input or post."""
        log.error("Thread %s made no progress through %d workers.", self._lease.thread, self._lease.takeovers)
        if self.runner.state.live:
            await self._add(e.Ended(reason=e.Reason.FAILED, detail=words.KEPT_CRASHING))
            return
        self._unshown, self._lease.shown = [], self.runner.state.length
        if self._crash_reported:
            await self._lease.append([], reads=True)
        else:
            await self._add(e.Noted(note=words.KEPT_CRASHING), reads=True)

    async def _give_up(self, error: SlackError) -> float | None:
        """Slack has refused a post for good. What is unshown stays in the log, and the run ends."""
        log.warning("Slack refused a post in thread %s (%s).", self._lease.thread, error.code)
        self._unshown, self._lease.shown, self._lease.needs_reconcile = [], self.runner.state.length, False
        if self.runner.state.live:
            reason = e.Reason.ABANDONED if error.shut_out else e.Reason.FAILED
            await self._add(e.Ended(reason=reason, detail=words.slack_refused(error.code)))
        return time.time()

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._leaving.wait()
        self._stay()
        await self._lease.check()

    def _stay(self) -> None:
        if self._leaving.is_set():
            raise Leaving

    async def take(self, state: State) -> Sequence[e.Event] | None:
        self._stay()
        if (incoming := await self._lease.oldest_unread()) is None:
            return None
        events = await events_for(ThreadInput(self._services, self._lease, self._view, state, incoming))
        stamped = [event.model_copy(update={"at": time.time()}) for event in events]
        # What ends a run may have more to do once the ending has been shown, so it stays first in the inbox.
        await self._log(stamped, reads=not any(isinstance(event, e.Ended) for event in events))
        edited = any(isinstance(event, e.Edited) for event in events) or edits_of(state.inputs, incoming.id)
        opened = any(isinstance(event, e.Opened) for event in events)
        if edited or (opened and (state.material.extracted or state.material.answers)):
            # Words have changed under the log, or sources are now needed, so the state is folded from what is stored.
            stored = await read_log_to_run(self._lease.db, self._lease.thread)
            self.runner.state = fold(stored[: state.length])
            return stored[state.length :]
        return stamped

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        if unless_unread:
            self._stay()
        calls = [event for event in events if isinstance(event, e.CallStarted)]
        if (calls or any(isinstance(event, e.Reading) for event in events)) and not self.admitted:
            self.position = await self._services.admission.enter(self._lease.thread)
            if self.position:
                raise _Queued
            self.admitted = True
        assert self.runner.state.run
        daily_budget = DailyBudget(self._lease, self._services.config.daily_caps, self.runner.state.run)
        await daily_budget.reserve(calls)
        logged = await self._log(events, unless_unread=unless_unread)
        if logged:
            await daily_budget.settle(events)
            await self._remember_the_panel(events)
        else:
            await daily_budget.refund(calls)
        return logged

    async def _remember_the_panel(self, events: Sequence[e.Event]) -> None:
        """App Home lists a person's discussions by their panels."""
        run = self.runner.state.run
        for event in events:
            if isinstance(event, e.Framed) and not event.follow_up and run and run.opened.by:
                await team.remember(self._services.db, run.opened.by.id, self._lease.thread, event.panel.name)

    async def _log(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        if logged := await self._lease.append(events, unless_unread=unless_unread, reads=reads):
            self._recorder.observe(events, self.runner.state.run)
        return logged
