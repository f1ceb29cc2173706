"""Getting a thread's state. A worker remembers it for a while, so that the next message need not fold the log again."""

from cachetools import TTLCache

from bot.store import threads
from bot.store.database import Thread
from bot.store.lease import Lease
from groupchat import events as e
from groupchat.host import Snapshot

_KEPT_SECONDS = 900
_MOST_BYTES = 32 * 2**20


def _size(state: Snapshot) -> int:
    """A rough guess at the bytes that a state takes up."""
    return min(_MOST_BYTES, 20_000 * len(state.openings) + sum(500 + len(entry.text) for entry in state.entries) + 2000)


class Recall:
    def __init__(self) -> None:
        self._states: TTLCache[tuple[Thread, str], Snapshot] = TTLCache(_MOST_BYTES, _KEPT_SECONDS, getsizeof=_size)

    async def load(self, lease: Lease) -> tuple[Snapshot, list[e.Event]]:
        """The state as far as the thread shows it, and the events after that."""
        known = self._states.pop((lease.thread, lease.log_id), None)
        if known and known.length <= lease.shown and not lease.needs_reconcile:
            news = await threads.read_log(lease.db, lease.thread, known.length) if known.length < lease.length else []
            shown, unshown = known.after(news[: lease.shown - known.length]), news[lease.shown - known.length :]
            state = shown.after(unshown)
            # An edit changes earlier words, and a live run needs what its sources hold.
            if not any(isinstance(event, e.Edited) for event in news) and not (state.live and state.has_read_sources):
                return shown, unshown
        events = await threads.read_log_to_run(lease.db, lease.thread) if lease.length else []
        return Snapshot().after(events[: lease.shown]), events[lease.shown :]

    def keep(self, lease: Lease, state: Snapshot) -> None:
        """Remembers the state, without what its sources hold."""
        if lease.is_current:
            self._states[lease.thread, lease.log_id] = state.without_source_text()

    def expire(self) -> None:
        self._states.expire()
