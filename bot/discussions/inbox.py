"""What a worker puts in the inbox of a thread that it does not hold."""

import time

from bot.services import Services
from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import EditId, Incoming


async def send(services: Services, thread: Thread, incoming: Incoming, *, opens: bool = False) -> None:
    if await threads.put(services.db, thread, incoming, opens=opens):
        await services.schedule.set([thread], time.time() + services.settings.lease_seconds)
        await services.jobs.add(thread)


async def delete_copy(services: Services, thread: Thread, copy: str) -> None:
    """As if it were a message."""
    await send(services, thread, Incoming(kind="edit", id=str(EditId(copy)), sent=time.time(), about=copy))
