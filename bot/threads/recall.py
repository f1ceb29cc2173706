"""Getting a thread's state. A worker remembers it for a while, so that the next message need not fold the log again."""

from dataclasses import replace

from cachetools import TTLCache

from bot.store import sources, threads
from bot.store.database import Thread
from bot.store.lease import Lease
from groupchat import events as e
from groupchat.host import State, fold

_KEPT_SECONDS = 900
_MOST_BYTES = 32 * 2**20


def _size(state: State) -> int:
    """Roughly."""
    return min(_MOST_BYTES, 20_000 * len(state.openings) + sum(500 + len(entry.text) for entry in state.entries) + 2000)


def has_sources(state: State) -> bool:
    return bool(state.material.extracted or state.material.answers)


class Recall:
    def __init__(self) -> None:
        self._states: TTLCache[tuple[Thread, str], State] = TTLCache(_MOST_BYTES, _KEPT_SECONDS, getsizeof=_size)

    async def load(self, lease: Lease) -> tuple[State, list[e.Event]]:
        """The state as far as the thread shows it, and the events after that."""
        known = self._states.pop((lease.thread, lease.birth), None)
        if known and known.length <= lease.shown and not lease.needs_reconcile:
            news = await threads.read_log(lease.db, lease.thread, known.length) if known.length < lease.length else []
            shown, unshown = fold(news[: lease.shown - known.length], known), news[lease.shown - known.length :]
            state = fold(unshown, shown)
            # An edit changes earlier words, and a live run needs what its sources hold.
            if not any(isinstance(event, e.Edited) for event in news) and not (state.live and has_sources(state)):
                return shown, unshown
        events = await threads.read_log_to_run(lease.db, lease.thread) if lease.length else []
        return fold(events[: lease.shown]), events[lease.shown :]

    def keep(self, lease: Lease, state: State) -> None:
        """Less what its sources hold."""
        if lease.is_current:
            extracted = {id_: sources.emptied(event) for id_, event in state.material.extracted.items()}
            answers = {id_: dict.fromkeys(parts, "") for id_, parts in state.material.answers.items()}
            material = replace(state.material, extracted=extracted, answers=answers)
            self._states[lease.thread, lease.birth] = replace(state, material=material)

    def expire(self) -> None:
        self._states.expire()
