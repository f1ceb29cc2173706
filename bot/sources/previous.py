"""People write each direct message at the top level, so a new one is told what was said in the one before it.

That is a copy. The thread that it came from knows where its copies are, so that an edit or a `forget` reaches them.
"""

from bot.services import Services
from bot.slack.access import is_direct
from bot.store import team, threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from groupchat import Entry, clock
from groupchat import events as e
from groupchat.events import UnreadableRecord
from groupchat.host import Snapshot

RECENT_SECONDS = 1800
_MOST_ENTRIES = 8


def _id_of_copy(thread: Thread) -> str:
    return f"previous:{thread.ts}"


async def brought_into(services: Services, thread: Thread, incoming: Incoming) -> list[e.Event]:
    """Its questions and answers, and its files unless this message has some of its own."""
    if not is_direct(thread.channel) or incoming.id != thread.ts:
        return []
    recent = (each.thread for each in await team.recent(services.db, incoming.user))
    earlier = [one for one in recent if one.channel == thread.channel and float(one.ts) < incoming.sent]
    if not earlier:
        return []
    previous = max(earlier, key=lambda one: float(one.ts))
    try:
        state = Snapshot().after(await threads.read_log(services.db, previous))
    except UnreadableRecord:
        return []
    if state.run is None or state.run.updated_at < clock.now() - RECENT_SECONDS:
        return []
    await threads.note_copy(services.db, previous, thread)
    copies: list[e.Input] = list(map(_as_said, _gist(state)[-_MOST_ENTRIES:]))
    if not incoming.shown:
        read = {source.id for source in state.sources.sources if source.read != "unread"}
        copies += [shown for shown in state.shown.values() if shown.where and shown.id in read]
    events = [copy.model_copy(update={"id": f"{_id_of_copy(previous)}:{n}"}) for n, copy in enumerate(copies)]
    return [event for event in events if isinstance(event, e.Said | e.Shown)]


def _gist(state: Snapshot) -> list[Entry]:
    """Of the agents' turns, only those that no card sums up."""
    closings = [place for place, entry in enumerate(state.entries) if entry.kind == "closing"]
    last_card = max(closings, default=-1)
    return [
        entry
        for place, entry in enumerate(state.entries)
        if entry.kind != "tool" and (entry.kind != "agent" or place > last_card)
    ]


def _as_said(entry: Entry) -> e.Said:
    by = e.Person(id="", name=entry.speaker)
    return e.Said(by=by, text=entry.text, kind="background" if entry.kind == "person" else "quoted")


async def withdraw(services: Services, thread: Thread) -> None:
    """Deletes this thread's copies, as if each were a message. Their own copies then go the same way."""
    if not is_direct(thread.channel):
        return
    for later in await threads.copies_of(services.db, thread):
        await services.deliver(later, Incoming.deletion(_id_of_copy(thread), clock.now()))
