"""Runs one Slack thread while this worker holds its lease: folds its log, shows what is unshown, and goes on."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from cachetools import TTLCache

from bot import audit
from bot.poll.asking import invite
from bot.services import Services
from bot.slack.api import SlackError
from bot.sources import channel
from bot.sources import shown as sources
from bot.store import team
from bot.store.admission import Queued
from bot.store.database import Thread
from bot.store.lease import Lease
from bot.store.records import with_words
from bot.store.threads import read_log
from bot.telemetry import Recorder
from bot.thread_input import ThreadInput
from bot.threads import reconcile, redrawing, words
from bot.threads.edits import edits_of, those_that_change
from bot.threads.gate import Gate, InQueue
from bot.threads.inbox import Inbox, Leaving
from bot.threads.interpret import events_for
from bot.threads.memory import SourceMemory
from bot.threads.view import ThreadView
from bot.workspace import rules
from bot.workspace.panels import panel_set_for
from groupchat import Panel, clock
from groupchat import events as e
from groupchat.cost import Spent
from groupchat.engine.runner import Runner
from groupchat.host import NotYet, Overtaken, Snapshot, after_edits

log = logging.getLogger(__name__)

MAX_TAKEOVERS = 3
_QUEUE_POLL_SECONDS = 10
"""A thread is woken when its turn comes. This is for when the worker that should have woken it died."""
_CACHED_SECONDS = 900
_MOST_BYTES = 32 * 2**20


class Driver:
    """Connects the engine's runner to one thread. It is the runner's `Journal`, and its view is the `Display`."""

    def __init__(
        self,
        services: Services,
        lease: Lease,
        memory: SourceMemory,
        shown: Snapshot,
        unshown: list[e.Event],
        leaving: asyncio.Event,
    ) -> None:
        self._services, self._lease, self._memory = services, lease, memory
        self._recorder = Recorder(str(lease.thread), with_text=services.settings.log_text)
        self.gate = Gate(services, lease)
        self._is_queued = self._keeps_its_place = self._wants_the_channel = False
        self._inbox = Inbox(lease, lambda: self.runner.snapshot.live, leaving)
        self._view = ThreadView(services, lease, shown, self._inbox, lambda: self.gate.waiting_for)
        fetch = partial(sources.fetch, services, lease.thread)
        state = shown.after(unshown)
        self.runner: Runner = Runner(
            state,
            self,
            self._view,
            services.models,
            services.toolbox,
            fetch,
            self._find_panel,
            name=str(lease.thread),
            invite=partial(invite, services, lease.thread),
        )
        self.runner.unshown = unshown

    def nudge(self) -> None:
        self._inbox.nudge()
        self.runner.nudge()

    async def _find_panel(self, name: str | None) -> Panel | None:
        """Returns a panel as it is now. It may have been changed or withdrawn since framing was offered it."""
        panel_set = await panel_set_for(self._services, self._lease.thread.channel)
        panel = panel_set.get(name or panel_set.unusable_default or panel_set.default.name)
        return None if panel is None or rules.objection(self._services, panel, panel.name) else panel

    async def drive(self) -> float | None:
        """Returns when the thread next needs a worker, if ever. Raises `Forgotten` once it has been erased."""
        lease = self._lease
        try:
            try:
                wake_at = await self._work()
            except SlackError as error:
                wake_at = await self._give_up(error)
        except Leaving:
            await self.runner.wind_up()
            # What is said during a restart may reach nobody, so the next worker reads the thread first.
            wake_at, lease.needs_reconcile, self._keeps_its_place = clock.now(), True, True
        finally:
            self._view.close()
            await self.gate.budget.settled()
        if self._keeps_its_place:
            wake_at = await lease.release(wake_at)
        else:
            _, wake_at = await asyncio.gather(self._services.make_way(lease.thread), lease.release(wake_at))
        return clock.now() + _QUEUE_POLL_SECONDS if self._is_queued else wake_at

    async def finish(self) -> None:
        await self._view.replies.finish()

    async def _work(self) -> float | None:
        lease, runner = self._lease, self.runner
        if lease.takeovers >= MAX_TAKEOVERS:
            await self._end_crash_loop()
        if lease.needs_reconcile and runner.snapshot.run:
            await self.gate.budget.reconcile(runner.snapshot.run, await read_log(lease.db, lease.thread))
        if lease.needs_reconcile and (run := runner.snapshot.live):
            # Slack retries what nobody acknowledged, but minutes later, and one of those may be a stop.
            await reconcile.soon(self._services, lease.thread, run.opened.sent)
        try:
            wake_at = await runner.run()
        except InQueue as queue:
            await runner.wind_up()
            return await self._queue(queue.queued)
        await self._view.tally.settle(runner.snapshot.tally)
        if runner.snapshot.run and (wake_at or lease.needs_reconcile):
            await self._view.settle(runner.snapshot.run)
        if lease.needs_reconcile:
            await reconcile.soon(self._services, lease.thread)
            lease.needs_reconcile = False
        return wake_at

    async def _queue(self, queued: Queued) -> float:
        state = self.runner.snapshot
        assert state.run
        self._is_queued = self._keeps_its_place = True
        await self._view.tally.settle(state.tally)
        # Slack has few edits to give, so a long queue is told its places once.
        if await self._lease.first_time(f"queued:{state.run.number}:{state.length}"):
            await self._view.settle(state.run, waiting_for=words.queued(*queued, e.author(state.run.opened)))
        return clock.now()

    async def _add(self, event: e.Event, *, reads: bool = False) -> None:
        """Logs an event from outside the runner, while that is not running."""
        event = e.stamped(event)
        await self._log([event], reads=reads)
        self.runner.adopt([event])

    async def _end_crash_loop(self) -> None:
        """Gets rid of whatever keeps killing workers: the run, or else the next input or post."""
        lease, runner = self._lease, self.runner
        log.error("Thread %s made no progress through %d workers.", lease.thread, lease.takeovers)
        if runner.snapshot.live:
            await self._add(e.Ended(reason=e.Reason.FAILED, detail=words.KEPT_CRASHING))
            return
        await self._view.pass_over(runner.snapshot)
        runner.unshown = []
        last = (await read_log(lease.db, lease.thread))[-1:]
        if any(isinstance(event, e.Noted) and event.note == words.KEPT_CRASHING for event in last):
            await lease.append([], reads=True)
        else:
            await self._add(e.Noted(note=words.KEPT_CRASHING), reads=True)

    async def _give_up(self, error: SlackError) -> float | None:
        """Ends the run, because Slack has refused a post for good. What is unshown stays in the log."""
        log.warning("Slack refused a post in thread %s (%s).", self._lease.thread, error.code)
        await self.runner.wind_up()
        self.runner.unshown, self._lease.shown, self._lease.needs_reconcile = [], self.runner.snapshot.length, False
        if self.runner.snapshot.live:
            reason = e.Reason.ABANDONED if error.shut_out else e.Reason.FAILED
            await self._add(e.Ended(reason=reason, detail=words.slack_refused(error.code)))
        return clock.now()

    async def take(self, state: Snapshot) -> Sequence[e.Event] | None:
        self._inbox.raise_if_leaving()
        if (incoming := await self._inbox.next()) is None:
            return await self._read_the_channel(state) if self._wants_the_channel else None
        try:
            given = ThreadInput(self._services, self._lease, self._view.replies, state, incoming)
            events = await events_for(given, self._view)
        except Overtaken:
            return []  # It is read again after the stop.
        stamped = [e.stamped(event) for event in events]
        if incoming.kind == "edit" and (changes := those_that_change(state, events)):
            await self._erase_copies(changes)
        # What ends a run may have more to do once the ending has been shown, so it stays in the inbox.
        await self._log(stamped, reads=not any(isinstance(event, e.Ended) for event in events))
        edited = any(isinstance(event, e.Edited) for event in events) or edits_of(state.inputs, incoming.id)
        if edited or (state.has_read_sources and any(isinstance(event, e.Opened) for event in events)):
            # Words have changed under the log, or sources are now needed, so the state is folded from what is stored.
            stored = await self._memory.read_log(self._lease)
            self.runner.snapshot = Snapshot().after(stored[: state.length])
            return stored[state.length :]
        return stamped

    async def _read_the_channel(self, state: Snapshot) -> Sequence[e.Event]:
        self._wants_the_channel, events = False, []
        if (run := state.live) and run.opened.by:
            shown = await channel.shown_above(
                self._services, self._lease.thread, run.opened.by.id, only_if_recent=False
            )
            events = [e.stamped(event) for event in shown or [e.Noted(id=channel.MESSAGES, note="")]]
            await self._log(events)
        return events

    async def left(self) -> Spent | None:
        run = self.runner.snapshot.run
        return await self.gate.budget.left(run) if run else None

    async def _erase_copies(self, edits: list[e.Edited]) -> None:
        """Takes what was copied from the edited messages out of our posts, and then out of the log."""
        await self._lease.append([])  # Whatever was deferred may name a role too.
        stored = await read_log(self._lease.db, self._lease.thread)
        texts = {edit.target: edit.text for edit in edits}
        erased = [with_words(one, texts) if e.message_of(one) in texts else one for one in after_edits(stored, edits)]
        await redrawing.redraw(self._services, self._lease, stored, erased)
        await self._lease.rewrite(erased)

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        if unless_unread:
            self._inbox.raise_if_leaving()
        thread, state = self._lease.thread, self.runner.snapshot
        if (run := state.run) is None:
            return await self._log(events, unless_unread=unless_unread)
        self._check_memory(events)
        if any(map(_leans_on_the_above, events)) and channel.may_be_read(thread, state, run.opened.question_id):
            self._wants_the_channel = True  # It is read as input is, and the plan then comes back to this.
            return False
        if self._lease.is_current and all(isinstance(event, e.Chosen) for event in events):
            self._lease.defer(events)  # The speaker's call follows at once.
            return True
        try:
            await self.gate.before(run, events)
        except NotYet:
            self._view.refresh(self.runner.snapshot)
            with suppress(Overtaken):  # The stop is read next.
                await self._view.say_if_held_up(self.runner.snapshot, self.gate.seconds_held, self.gate.waiting_for)
            raise
        logged = await self._log(events, unless_unread=unless_unread)
        await self.gate.after(run, events, logged=logged)
        for event in events:
            if logged and isinstance(event, e.Framed) and not event.setup.is_follow_up and run.opened.by:
                # App Home lists a person's discussions by their panels.
                await team.remember(self._services.db, run.opened.by.id, self._lease.thread, event.setup.panel.name)
        return logged

    def _check_memory(self, events: Sequence[e.Event]) -> None:
        """Queues the thread if there is no room for its sources. What its calls have cost is logged all the same."""
        thread = self._lease.thread
        if self._memory.lacks_its_text(thread):
            is_short = not all(isinstance(event, e.CallEnded) for event in events)
        else:
            is_reading = any(isinstance(event, e.Reading | e.Allotted) for event in events)
            is_short = is_reading and not self._memory.has_room(thread, self.runner.snapshot)
        if is_short:
            raise InQueue(Queued("memory", 0))

    async def _log(self, events: Sequence[e.Event], *, unless_unread: bool = False, reads: bool = False) -> bool:
        if logged := await self._lease.append(events, unless_unread=unless_unread, reads=reads):
            self._recorder.observe(events, self.runner.snapshot.run)
            audit.of_events(events, self.runner.snapshot.run, self._lease.db.team, self._lease.thread)
        return logged


def _leans_on_the_above(event: e.Event) -> bool:
    return isinstance(event, e.Framed) and event.setup.above and not event.setup.is_follow_up


def _size(state: Snapshot) -> int:
    """Guesses roughly how many bytes a state takes up."""
    return min(_MOST_BYTES, 20_000 * len(state.openings) + sum(500 + len(entry.text) for entry in state.entries) + 2000)


class StateCache:
    """Remembers threads' states for a while, so that the next message need not fold the whole log again."""

    def __init__(self) -> None:
        self._states: TTLCache[tuple[Thread, str], Snapshot] = TTLCache(_MOST_BYTES, _CACHED_SECONDS, getsizeof=_size)

    async def load(self, lease: Lease, memory: SourceMemory) -> tuple[Snapshot, list[e.Event]]:
        """Returns the state as far as the thread shows it, and the events after that."""
        known = self._states.pop((lease.thread, lease.log_id), None)
        if known and known.length <= lease.shown and not lease.needs_reconcile:
            news = await read_log(lease.db, lease.thread, known.length) if known.length < lease.length else []
            shown, unshown = known.after(news[: lease.shown - known.length]), news[lease.shown - known.length :]
            state = shown.after(unshown)
            # An edit changes earlier words, and a live run needs what its sources hold.
            if not any(isinstance(event, e.Edited) for event in news) and not (state.live and state.has_read_sources):
                return shown, unshown
        events = await memory.read_log(lease) if lease.length else []
        return Snapshot().after(events[: lease.shown]), events[lease.shown :]

    def keep(self, lease: Lease, state: Snapshot) -> None:
        """Remembers the state, without what its sources hold."""
        if lease.is_current:
            self._states[lease.thread, lease.log_id] = state.without_source_text()

    def expire(self) -> None:
        self._states.expire()
