"""Reads the messages above a question in its channel, as one source, with their files as others.

Everyone who can see the thread can read those messages, so no check on access is needed.
"""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

from bot.dates import zone_of
from bot.services import Services
from bot.slack.api import Json, SlackError, is_direct
from bot.slack.reading import attachments, from_message, is_ours
from bot.sources import words
from bot.sources.linked import transcribed
from bot.store import copies
from bot.store.copies import Copy
from bot.store.database import Thread
from groupchat import events as e
from groupchat.host import Snapshot, read_command
from groupchat.sources.documents import Document, Unread

MOST_MESSAGES = 50
LONGEST_SILENCE = 2 * 3600
"""Messages from before a longer silence are another conversation."""
MESSAGES = "above:messages"
"""The source's id. It is in a thread's log once the channel has been looked at, even if nothing was there."""

_FILES_OF = "above:files:"
_SAID = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
_MOST_PAGES, _PAGE = 3, 200


def may_be_read(thread: Thread, state: Snapshot, question: str) -> bool:
    """In a thread, "the above" is the thread. A direct message is given the one before it in another way."""
    return question == thread.ts and not is_direct(thread.channel) and MESSAGES not in state.inputs


async def shown_above(services: Services, thread: Thread, asker: str, *, only_if_recent: bool) -> list[e.Event]:
    """Returns the events for the latest run of messages, or none if there is no such run."""
    try:
        messages = _latest_run(await _history(services, thread.channel, latest=thread.ts), thread, only_if_recent)
    except SlackError as error:
        failed = e.Extracted(source=MESSAGES, problem=words.channel_not_given(error))
        return [] if only_if_recent else [e.Shown(id=MESSAGES, name=words.MESSAGES_ABOVE, kind="channel"), failed]
    if not messages:
        return []
    by, span = e.Person(id=asker, name=""), f"{messages[0]['ts']} {messages[-1]['ts']}"
    shown: list[e.Event] = [e.Shown(id=MESSAGES, by=by, name=words.MESSAGES_ABOVE, where=span, kind="channel")]
    held = [(message, MESSAGES) for message in messages]
    held += [(message, _FILES_OF + message["ts"]) for message in messages if attachments(message)]
    await asyncio.gather(*(_note_copy(services, thread, message, id_) for message, id_ in held))
    return shown + [file for message in messages for file in _files(message, by)]


async def _note_copy(services: Services, thread: Thread, message: Json, id_: str) -> None:
    origin = Thread(thread.channel, message.get("thread_ts") or message["ts"])
    await copies.note(services.db, origin, Copy(copies.message(message["ts"]), thread, id_))


def _files(message: Json, by: e.Person | None) -> list[e.Event]:
    return [
        e.Shown(id=f"{_FILES_OF}{message['ts']}:{file.id}", by=by, name=file.name, where=file.model_dump_json())
        for file in attachments(message)
    ]


async def files_that_remain(services: Services, thread: Thread, copy: str) -> list[e.Event]:
    """Looks at a message that has changed, if `copy` stands for its files. In doubt, none of them remain."""
    if not copy.startswith(_FILES_OF):
        return []
    ts = copy.removeprefix(_FILES_OF)
    try:
        messages = await _history(services, thread.channel, oldest=ts, latest=ts, inclusive="true")
    except SlackError:
        return []
    return [file for message in messages for file in _files(message, None)]


async def read(services: Services, thread: Thread, shown: e.Shown) -> Document:
    """Reads the same stretch of the channel as it stands now, or raises `Unread`."""
    oldest, latest = shown.where.split()
    try:
        messages = await _history(services, thread.channel, oldest=oldest, latest=latest, inclusive="true")
    except SlackError as error:
        raise Unread(words.channel_not_given(error)) from None
    if not messages:
        raise Unread(words.WITHDRAWN)
    is_a_person = shown.by and shown.by.id.startswith(("U", "W"))
    zone = zone_of(await services.people.profile(shown.by.id) if shown.by and is_a_person else {})
    asked_on = datetime.fromtimestamp(float(thread.ts), zone).date()

    def when(message: Json) -> str:
        sent = datetime.fromtimestamp(float(message["ts"]), zone)
        return f"{sent:%H:%M}{' UTC' if zone is UTC else ''}{'' if sent.date() == asked_on else f' on {sent.date()}'}"

    said = [await transcribed(services.people, message, words.written_at(when(message))) for message in messages]
    remark = words.NOT_THEIR_THREADS if any(message.get("reply_count") for message in messages) else ""
    name = words.messages_since(len(messages), when(messages[0]))
    return replace(Document.of("\n\n".join(said), remark=remark), name=name)


async def _history(services: Services, channel: str, **span: str) -> list[Json]:
    """Fetches the latest messages in a span, oldest first, without our own posts, commands and Slack's notices."""
    found: list[Json] = []
    pages = services.slack.pages("conversations.history", limit=_PAGE, attempts=3, patience=5, channel=channel, **span)
    for _ in range(_MOST_PAGES):
        if len(found) >= MOST_MESSAGES or (page := await anext(pages, None)) is None:
            break
        found += [message for message in page.get("messages", ()) if _is_talk(services, channel, message)]
    return sorted(found, key=lambda message: float(message["ts"]))[-MOST_MESSAGES:]


def _is_talk(services: Services, channel: str, message: Json) -> bool:
    me = services.slack.me
    if message.get("subtype") not in _SAID or is_ours(message, me):
        return False
    incoming = from_message(message, channel, me)
    return bool(incoming.text or incoming.shown) and not (incoming.mentioned and read_command(incoming.text))


def _latest_run(messages: list[Json], thread: Thread, only_if_recent: bool) -> list[Json]:
    times = [float(message["ts"]) for message in messages]
    if not times or (only_if_recent and float(thread.ts) - times[-1] > LONGEST_SILENCE):
        return []
    starts = (place for place in range(1, len(times)) if times[place] - times[place - 1] > LONGEST_SILENCE)
    return messages[max(starts, default=0) :]
