"""Keeps the sources that one process holds under a limit. A thread that would pass it waits in the queue."""

import ctypes
from collections.abc import Iterable

from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import Attachment
from bot.store.lease import Lease
from groupchat import events as e
from groupchat.host import Snapshot
from groupchat.sources.documents import MAX_FILE_BYTES

_MMAP_THRESHOLD = -3
"""The number of that option in glibc."""


def give_back_large_blocks() -> None:
    """Has glibc return each freed block of over 1 MB. Left to itself, it keeps the copies that opening a file makes."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 2**20)


def _size(sources: Iterable[e.Extracted]) -> int:
    """An earlier release noted only a source's tokens, which it counted at three bytes each."""
    return sum(source.memory or 3 * source.tokens for source in sources)


def _stated_size(shown: e.Shown) -> int:
    """What a source's text is likely to take. A zip's may be far more, and is counted once it has been opened."""
    if shown.kind == "page":
        return MAX_FILE_BYTES
    is_a_file = shown.kind == "file" and shown.where and not shown.link
    return min(MAX_FILE_BYTES, Attachment.model_validate_json(shown.where).size) if is_a_file else 0


class SourceMemory:
    """The bytes that each of a process's threads has for its sources."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held: dict[Thread, int] = {}
        self._without_text: set[Thread] = set()

    def _take(self, thread: Thread, size: int) -> bool:
        """A thread that is alone may have any amount, so that none waits for ever."""
        held = self._held.get(thread, 0)
        if size > held and (others := sum(self._held.values()) - held) and others + size > self._limit:
            return False
        if size or held:
            self._held[thread] = size
        return True

    def has_room(self, thread: Thread, state: Snapshot) -> bool:
        """Takes the room for what the thread has read, and for the largest source that it has yet to fetch."""
        waiting = (shown for id_, shown in state.shown.items() if id_ not in state.extracted)
        return self._take(thread, _size(state.extracted.values()) + max(map(_stated_size, waiting), default=0))

    def lacks_its_text(self, thread: Thread) -> bool:
        """Whether there was no room to load the thread's sources. It may then hear people, and decide nothing."""
        return thread in self._without_text

    async def read_log(self, lease: Lease) -> list[e.Event]:
        """Reads the log, with what its sources hold if a run is live and there is room. Nothing else needs that."""
        events = await threads.read_log(lease.db, lease.thread)
        latest = next((event for event in reversed(events) if isinstance(event, e.Opened | e.Ended)), None)
        self._without_text.discard(lease.thread)
        if not isinstance(latest, e.Opened):
            return events
        sources = {event.source: event for event in events if isinstance(event, e.Extracted)}
        if self._take(lease.thread, _size(sources.values())):
            return await threads.with_sources(lease.db, lease.thread, events)
        self._without_text.add(lease.thread)
        return events

    def release(self, thread: Thread) -> None:
        self._held.pop(thread, None)
        self._without_text.discard(thread)
