"""Logs what a Slack message puts before the panel, and fetches it when a run needs it."""

import hashlib
from collections.abc import Iterable

from bot.services import Services
from bot.slack.api import is_direct
from bot.slack.reading import readable
from bot.sources import channel, files, linked, words
from bot.sources.linked import Permalink
from bot.store import copies, team, threads
from bot.store.copies import Copy
from bot.store.database import Thread
from bot.store.incoming import Attachment, Incoming
from groupchat import Entry, clock
from groupchat import events as e
from groupchat.events import UnreadableRecord
from groupchat.host import Snapshot
from groupchat.sources.documents import Document, Space, extracted, read_link
from groupchat.speech.links import links_in

RECENT_SECONDS = 1800
_MOST_ENTRIES = 8
_LARGE_FILE = 5 * 2**20
"""Such files are opened one at a time, since each takes several times its size in memory meanwhile."""


async def shown_in(
    services: Services, thread: Thread, message: str, incoming: Incoming, *, is_for_us: bool
) -> list[e.Event]:
    """Returns the events for a message's files, quotes and links. Nothing is fetched, so no stop waits for it.

    Its web pages count only if it `is_for_us`: a question or a reply, from a person who may use the bot.
    """
    events: list[e.Event] = []
    by, text = e.Person(id=incoming.user, name=""), readable(incoming.text, {})

    def show(key: str, name: str, *, where: str = "", link: str = "", held: Document | None = None) -> None:
        id_ = f"{message}:{key}"
        events.append(e.Shown(id=id_, by=by, name=name, where=where, link=link))
        if held:
            events.append(extracted(id_, held))

    for file in incoming.files:
        if file.transcript:
            show(f"file:{file.id}", file.name, held=Document.of(file.transcript, remark=words.AS_TRANSCRIBED))
        else:
            show(f"file:{file.id}", file.name, where=file.model_dump_json())
    for quote in incoming.quotes:
        key = f"quote:{_digest(quote.text)}"
        if original := Permalink.parse(quote.address, services.slack):
            copy = Copy(copies.message(original.ts), thread, f"{message}:{key}")
            await copies.note(services.db, original.thread, copy)
        show(key, quote.name, held=Document.of(await services.people.plain(quote.text)))
    pages = services.links.to_fetch(text) if is_for_us else ()
    for link in dict.fromkeys(links_in(text)):
        if (target := Permalink.parse(link, services.slack)) is None:
            if link in pages:
                id_ = f"{message}:page:{_digest(link)}"
                events.append(e.Shown(id=id_, by=by, name=link, where=link, link=link, kind="page"))
        elif target.thread == thread:
            show(f"link:{_digest(link)}", words.LINKED_THREAD, link=link, held=Document.of(words.THIS_THREAD))
        else:
            show(f"link:{_digest(link)}", words.LINKED_THREAD, link=link, where=link)
    return events


def is_for_us(state: Snapshot, message: str) -> bool:
    """Whether a message is a question or a reply, and not something that people said before the bot was called."""
    return any(message in (opened.id, opened.about) or opened.sent < float(message) for opened in state.openings)


def not_yet_in(state: Snapshot, events: Iterable[e.Event]) -> list[e.Event]:
    """Leaves out the sources that the log has. An edit may have brought them before their message."""
    had = _ids_in(state)

    def source_of(event: e.Event) -> str | None:
        if isinstance(event, e.Extracted):
            return event.source
        return event.id if isinstance(event, e.Shown) else None

    return [event for event in events if source_of(event) not in had]


def gone_from(state: Snapshot, message: str, events: Iterable[e.Event]) -> tuple[str, ...]:
    """Returns the ids of the sources that came with a message, and are not among the `events` that it has now."""
    has = {event.id for event in events if isinstance(event, e.Shown)}
    return tuple(sorted(id_ for id_ in _ids_in(state) - has if id_.startswith(f"{message}:")))


def _ids_in(state: Snapshot) -> set[str]:
    """Returns the ids that a source may have. Up to format 3, a file is an entry."""
    return {*state.shown, *(entry.id for entry in state.entries)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


async def fetch(services: Services, thread: Thread, shown: e.Shown, space: Space) -> Document:
    if link := Permalink.parse(shown.link, services.slack):
        await copies.note(services.db, link.thread, Copy(copies.ANY_MESSAGE, thread, shown.id))
        asker = shown.by.id if shown.by else ""
        return await linked.read(services.slack, services.people, services.access, link, thread.channel, asker)
    if shown.kind == "channel":
        return await channel.read(services, thread, shown)
    if shown.kind == "page":
        async with services.link_slots:
            return await read_link(shown.link, services.links, space)
    file = Attachment.model_validate_json(shown.where)
    async with services.large_file_slot if file.size > _LARGE_FILE else services.file_slots:
        return await files.read(services.slack, file, space)


async def previous_thread(services: Services, thread: Thread, incoming: Incoming) -> Thread | None:
    """Finds the last discussion that this person started in the same conversation before this message."""
    recent = (each.thread for each in await team.recent(services.db, incoming.user))
    earlier = (one for one in recent if one.channel == thread.channel and float(one.ts) < incoming.sent)
    return max(earlier, key=lambda one: float(one.ts), default=None)


async def copies_of_previous(services: Services, thread: Thread, incoming: Incoming) -> list[e.Event]:
    """Copies in the direct message before this one, since people write each at the top level.

    The copy has its questions and answers, and its files unless this message has some of its own.
    """
    if not is_direct(thread.channel) or incoming.id != thread.ts:
        return []
    if (previous := await previous_thread(services, thread, incoming)) is None:
        return []
    copy = Copy(copies.ANY_MESSAGE, thread, f"previous:{previous.ts}")
    await copies.note(services.db, previous, copy)
    try:
        state = Snapshot().after(await threads.read_log(services.db, previous))
    except UnreadableRecord:
        return []
    if state.run is None or state.run.updated_at < clock.now() - RECENT_SECONDS:
        return []
    parts: list[e.Said | e.Shown] = []
    for entry in _gist(state)[-_MOST_ENTRIES:]:
        by = e.Person(id="", name=entry.speaker)
        parts.append(e.Said(by=by, text=entry.text, kind="background" if entry.kind == "person" else "quoted"))
    if not incoming.shown:
        read = {source.id for source in state.sources.sources if source.read != "unread"}
        read -= {id_ for id_, found in state.extracted.items() if found.problem}  # Withdrawn since.
        parts += [shown for shown in state.shown.values() if shown.where and shown.id in read]
    return [part.model_copy(update={"id": f"{copy.id}:{n}"}) for n, part in enumerate(parts)]


def _gist(state: Snapshot) -> list[Entry]:
    """Returns the entries worth copying: all but tool calls, and the agents' turns that a card sums up."""
    closings = [place for place, entry in enumerate(state.entries) if entry.kind == "closing"]
    last_card = max(closings, default=-1)
    return [
        entry
        for place, entry in enumerate(state.entries)
        if entry.kind != "tool" and (entry.kind != "agent" or place > last_card)
    ]
