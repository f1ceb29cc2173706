"""Ends a process whose event loop is stuck, so that its supervisor starts another.

faulthandler's timer runs in a thread that needs no GIL, so it also fires inside one long C call, such as a regex.
"""

import asyncio
import faulthandler
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# A worker that stalls for a few leases loses its threads, but is still of use when it wakes.
_LEASES = 4
_LEAST_SECONDS = 30


@asynccontextmanager
async def exiting_if_stuck(lease_seconds: float) -> AsyncIterator[None]:
    """Exits with status 1, and every thread's stack on stderr, if the loop stalls inside this block."""
    limit = max(_LEAST_SECONDS, _LEASES * lease_seconds)

    async def postpone() -> None:
        while True:
            faulthandler.dump_traceback_later(limit, exit=True)
            await asyncio.sleep(1)

    task = asyncio.create_task(postpone())
    try:
        yield
    finally:
        task.cancel()
        faulthandler.cancel_dump_traceback_later()
