"""What a running bot is made of."""

import asyncio
import time
from dataclasses import dataclass, field

from bot.setup.config import Config
from bot.setup.settings import Settings
from bot.slack.access import Access
from bot.slack.api import Slack
from bot.slack.people import People
from bot.store import threads
from bot.store.admission import Admission
from bot.store.database import Database, Thread
from bot.store.incoming import Incoming
from bot.store.jobs import Jobs
from bot.store.schedule import Schedule
from groupchat import Models, Toolbox
from groupchat.host import PanelSet

FILES_AT_ONCE = 8
"""In one process. A thread reads one at a time."""


@dataclass(frozen=True)
class Services:
    settings: Settings
    config: Config
    panel_set: PanelSet
    models: Models
    toolbox: Toolbox
    slack: Slack
    people: People
    access: Access
    db: Database
    schedule: Schedule
    admission: Admission
    jobs: Jobs
    file_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(FILES_AT_ONCE))

    async def deliver(self, thread: Thread, incoming: Incoming, *, opens: bool = False) -> bool:
        """Stores it in the thread's inbox and wakes the thread. False if it is not kept.

        A duplicate wakes the thread too: the first delivery may have died between storing and waking.
        """
        if stored := await threads.put(self.db, thread, incoming, opens=opens):
            await self.schedule.nudge(thread)
            await self.schedule.set([thread], time.time() + self.settings.lease_seconds)
            await self.jobs.add(thread)
        return stored
