"""A new discussion is given its channel's related decisions as sources.

Those are copies. A decision knows where its copies are, so that amending or deleting it reaches them.
"""

from bot.decisions import search, store, words
from bot.services import Services
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.thread_input import ThreadInput
from groupchat import clock
from groupchat import events as e
from groupchat.sources.documents import Document, extracted


async def brought_into(given: ThreadInput, opened: e.Opened, question: str) -> tuple[list[e.Event], e.Noted | None]:
    """Gives the related decisions as sources, and the line that links to them."""
    if opened.setup.is_follow_up:
        return [], None
    services, thread = given.services, given.lease.thread
    events: list[e.Event] = []
    links = []
    for decision in await search.related(services.db, search.place_of(thread.channel, given.incoming.user), question):
        copy = f"decision:{decision.thread.ts}@{decision.current.at:.3f}"
        if (id_ := f"{copy}:text") not in given.state.shown:
            await store.note_copy(services.db, decision.thread, thread, copy)
            events.append(e.Shown(id=id_, name=words.source_name(decision), related=True))
            events.append(extracted(id_, Document(words.in_full(decision))))
            links.append((decision, services.slack.link(*decision.thread, decision.thread.ts)))
    return events, e.Noted(note=words.given_to_the_panel(links)) if links else None


async def withdraw(services: Services, thread: Thread) -> None:
    """Deletes the copies of this thread's decision, as if each were a message."""
    for into, copy in await store.copies_of(services.db, thread):
        await services.deliver(into, Incoming.deletion(copy, clock.now()))
    await store.drop_copies(services.db, thread)
