"""What a running bot is made of."""

import asyncio
import logging
from collections.abc import Callable

from slack_sdk.web.async_client import AsyncWebClient

from bot.setup.config import Config
from bot.setup.settings import Settings
from bot.slack.access import Access
from bot.slack.api import Identity, Json, Slack, SlackError
from bot.slack.editor import Editor
from bot.slack.people import People
from bot.slack.sessions import Sessions
from bot.store import threads
from bot.store.admission import Admission, Limits
from bot.store.database import Database, Thread
from bot.store.holds import Holds
from bot.store.incoming import Incoming
from bot.store.jobs import Jobs
from bot.store.rates import Rates
from bot.store.schedule import Schedule
from bot.store.threads import Put
from groupchat import Models, Toolbox
from groupchat.catalog import PanelSet

log = logging.getLogger(__name__)

FILES_AT_ONCE = 8
"""In one process. A thread reads one at a time."""


class Services:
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
        self.holds, self.schedule = Holds(db), Schedule(db)
        self.admission = Admission(db, Limits(*config.running_limits))
        self.slack = Slack(client, me, Rates(db, paced=settings.pace_slack), self.holds)
        self.people = People(self.slack)
        self.access = Access(config.access, config.admins, me, self.people)
        self.editor = Editor(self.slack, db, self.schedule, settings.lease_seconds)
        self.sessions = Sessions(self.slack)
        self.file_slots = asyncio.Semaphore(FILES_AT_ONCE)
        self.nudgers: dict[Thread, Callable[[], None]] = {}
        """For each thread that this process holds, what has it read its inbox."""

    async def deliver(self, thread: Thread, incoming: Incoming, *, opens: bool = False) -> bool:
        """Stores it in the thread's inbox and wakes the thread. False if it is not kept.

        A duplicate wakes the thread too: the first delivery may have died between storing and waking.
        """
        stored = await threads.put(self.db, thread, incoming, opens=opens)
        await self.wake(thread, stored)
        return stored is not Put.REFUSED

    async def wake(self, thread: Thread, stored: Put) -> None:
        if stored is Put.NEEDS_A_JOB:
            await asyncio.gather(self.schedule.set([thread], 2 * self.settings.lease_seconds), self.jobs.add(thread))
        elif stored is Put.HELD and (nudge := self.nudgers.get(thread)):
            nudge()
        elif stored is Put.HELD:
            await self.schedule.nudge(thread)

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
