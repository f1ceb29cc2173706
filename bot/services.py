"""What a running bot is made of."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from slack_sdk.web.async_client import AsyncWebClient

from bot.setup.config import Config
from bot.setup.settings import Settings
from bot.slack.api import Identity, Json, Slack, SlackError
from bot.slack.editor import Editor
from bot.slack.people import Access, People
from bot.slack.replies import Sessions
from bot.store import copies, threads
from bot.store.admission import Admission, Limits
from bot.store.database import Broadcast, Database, Thread
from bot.store.incoming import Incoming
from bot.store.jobs import Jobs
from bot.store.queue import Queue, WakeUp
from bot.store.rates import Rates, SharedCooldowns
from bot.store.threads import Put
from groupchat import Models, Toolbox, clock
from groupchat.catalog import PanelSet
from groupchat.events import FORMAT
from groupchat.sources.documents import LinkRule

log = logging.getLogger(__name__)

FILES_AT_ONCE, LINKS_AT_ONCE = 8, 4
"""How many files and links one process reads at once. A thread reads one at a time."""


class Services:
    """The parts that a process's listeners and threads share."""

    def __init__(
        self,
        settings: Settings,
        config: Config,
        panel_set: PanelSet,
        models: Models,
        toolbox: Toolbox,
        client: AsyncWebClient,
        me: Identity,
        db: Database,
        jobs: Jobs,
    ) -> None:
        self.settings, self.config, self.panel_set = settings, config, panel_set
        self.models, self.toolbox, self.db, self.jobs = models, toolbox, db, jobs
        self.cooldowns, self.queue = SharedCooldowns(db), Queue(db)
        self.nudges = Broadcast(db, "nudges")
        """Tells whichever worker holds a thread to read its inbox now. `v` is the sender's format."""
        self.admission = Admission(db, Limits(*config.running_limits))
        self.slack = Slack(client, me, Rates(db, paced=settings.pace_slack), self.cooldowns)
        self.people = People(self.slack)
        self.access = Access(config.access, config.admins, me, self.people)
        self.editor = Editor(self.slack, db, settings.lease_seconds)
        self.sessions = Sessions(self.slack)
        self.links = LinkRule.parse(settings.links)
        self.file_slots, self.large_file_slot = asyncio.Semaphore(FILES_AT_ONCE), asyncio.Semaphore()
        self.link_slots = asyncio.Semaphore(LINKS_AT_ONCE)
        """Links have their own, so that slow sites hold up no file."""
        self.nudgers: dict[Thread, Callable[[], None]] = {}
        """For each thread that this process holds, the function that makes it read its inbox."""

    async def deliver(
        self, thread: Thread, incoming: Incoming, *, opens: bool = False, may_be_early: bool = False
    ) -> bool:
        """Stores it in the thread's inbox and wakes the thread. False if it is not kept.

        A duplicate wakes the thread too: the first delivery may have died between storing and waking.
        """
        stored = await threads.put(self.db, thread, incoming, opens=opens, may_be_early=may_be_early)
        await self.wake(thread, stored)
        return stored is not Put.REFUSED

    async def withdraw_copies(self, thread: Thread, origin: str) -> None:
        """Tells each discussion that copied this part of the thread that it has changed, or with `ALL` is forgotten."""
        for copy in await copies.of(self.db, thread, origin):
            await self.deliver(copy.into, Incoming.withdrawal(copy.id, clock.now(), is_gone=origin == copies.ALL))

    async def wake(self, thread: Thread, stored: Put) -> None:
        """Gets a worker to read what was just put in the thread's inbox."""
        if stored is Put.NEEDS_A_JOB:
            await asyncio.gather(self.watch_over([thread]), self.jobs.add(thread))
        elif stored is Put.HELD and (nudge := self.nudgers.get(thread)):
            nudge()
        elif stored is Put.HELD:
            await self.nudges.send(thread=thread, v=FORMAT)

    async def watch_over(self, busy: Iterable[Thread]) -> None:
        """Has the threads woken if their jobs are lost. If only a worker is lost, pydocket hands its jobs on sooner."""
        await self.queue.put_off([WakeUp(thread=thread) for thread in busy], 2 * self.settings.lease_seconds)

    async def read_thread(self, thread: Thread, oldest: str | None = None) -> list[Json] | None:
        """Slack's copy of a thread's messages, or None if Slack would not give it."""
        try:
            return await self.slack.replies(*thread, oldest)
        except SlackError as error:
            log.warning("Could not read thread %s (%s).", thread, error.code)
            return None

    async def make_way(self, thread: Thread) -> None:
        """Gives up the thread's place under `max_running`, and wakes whoever is next."""
        for queued in await self.admission.leave(thread):
            await self.jobs.add(queued)
