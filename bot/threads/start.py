"""Begins a run in Slack. The engine has decided what to open, and this adds what the thread already holds."""

import asyncio
import re
from dataclasses import replace
from typing import Literal

from bot.decisions import search
from bot.poll import tally_words
from bot.services import Services
from bot.slack import words as slack_words
from bot.slack.api import Json
from bot.slack.reading import from_message, is_ours
from bot.sources import channel
from bot.sources import shown as sources
from bot.store import team, threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.queue import Reread
from bot.thread_input import ThreadInput
from bot.threads import reconcile, words
from bot.threads.inbox import catch_up
from bot.workspace import info
from groupchat import events as e
from groupchat.host import Snapshot, acts, read_command

MOST_MESSAGES = 500
"""In a longer thread, only the root and this many of the latest messages are read."""
_NO_WORDS = re.compile(r"(?:[\s.,?!^↑☝👆⬆\ufe0f]|:(?:point_up|point_up_2|arrow_up):)*+")


def is_bare(incoming: Incoming) -> bool:
    """Whether it is a mention and nothing else, but for signs that point upwards."""
    is_a_message = incoming.mentioned and not (incoming.about or incoming.workflow)
    return is_a_message and not incoming.shown and bool(_NO_WORDS.fullmatch(incoming.text))


async def with_thread(given: ThreadInput, opening: acts.Opening) -> list[e.Event]:
    """Returns the earlier messages, the sources and the opening. With no topic, what they hold is the topic."""
    services, incoming, thread, opened = given.services, given.incoming, given.lease.thread, opening.opened
    messages, is_needed = await _read(given)
    overtaken = await _overtaken_mentions(given, messages or []) if opened.setup.kind == "follow_up" else []
    others = [message for message in messages or [] if message not in overtaken]
    earlier = await _earlier_messages(services, thread, others, incoming, given.state)
    # Slack adds previews and transcripts a moment after it sends a message.
    copies = (
        from_message(each, thread.channel, services.slack.me) for each in messages or () if each["ts"] == incoming.id
    )
    fresh = next((copy for copy in copies if copy.shown and copy.text == incoming.text), incoming)
    own = await sources.shown_in(services, thread, incoming.id, fresh, is_for_us=not incoming.workflow)
    if opened.setup.kind == "update" and not _is_worth_a_new_vote(given.state.after([*earlier, *own])):
        return given.whisper(tally_words.NOTHING_NEW)
    known = {entry.id: entry.text for entry in given.state.entries}
    known |= {event.id: event.text for event in earlier if isinstance(event, e.Said)}
    # What is typed into a form leaves no message of its own.
    asked = [e.Noted(note=slack_words.asked(e.author(opened), opened.text))] if opened.text and incoming.about else []
    if topic := opened.text or known.get(opened.source):
        opened = opened.model_copy(update={"text": topic})
    elif known or own:
        stand_in = slack_words.SHOWN_AS_TOPIC if own else slack_words.THREAD_AS_TOPIC
        opened = opened.model_copy(update={"text": stand_in, "source": ""})
    elif channel.may_be_read(thread, given.state, incoming.id) and (
        earlier := await channel.shown_above(services, thread, incoming.user, only_if_recent=True)
    ):
        setup = replace(opened.setup, above=True)
        opened = opened.model_copy(update={"text": slack_words.CHANNEL_AS_TOPIC, "source": "", "setup": setup})
    elif is_bare(incoming):
        return given.note(await info.help_text(services, thread.channel))
    else:
        return given.note(words.ask_for_topic(given.bot_name, opened.setup.panel))
    await catch_up(services, thread, messages or [], incoming.sent, again=True)
    if overtaken:
        await catch_up(services, thread, overtaken, 0, again=False)
    if not given.state.entries:
        earlier = [*await sources.copies_of_previous(services, thread, incoming), *earlier]
    (decisions, told), _ = await asyncio.gather(
        search.brought_into(given, opened, topic or next(iter(known.values()), "")), _remember(given, opened)
    )
    events = [*decisions, *sources.not_yet_in(given.state, [*earlier, *own]), *asked]
    events += filter(None, (opening.said, opened, told))
    if messages is not None:
        given.lease.read_to = max(given.lease.read_to, incoming.sent)
    elif is_needed:
        events.append(e.Noted(note=words.COULD_NOT_READ))
    return events


async def _overtaken_mentions(given: ThreadInput, messages: list[Json]) -> list[Json]:
    """Finds the mentions from just before this one that are still to be read. Slack may deliver them later."""
    services, lease, sent, found = given.services, given.lease, given.incoming.sent, []
    for message in messages:
        ts = message["ts"]
        if ts in given.state.inputs or not sent - threads.RETRY_SECONDS < float(ts) < sent:
            continue
        is_a_mention = from_message(message, lease.thread.channel, services.slack.me).mentioned
        if is_a_mention and await services.access.takes_part(message) and await lease.has_or_expects(ts):
            found.append(message)
    return found


async def _remember(given: ThreadInput, opened: e.Opened) -> None:
    """Lists the thread among the person's discussions. One that may be a stray reply is listed once it is framed."""
    if not opened.setup.beside:
        await team.remember(given.services.db, given.incoming.user, given.lease.thread, opened.setup.panel.name)


async def _read(given: ThreadInput) -> tuple[list[Json] | None, bool]:
    """Returns the thread's messages, and whether it is known to have more than the mention.

    Only then is a busy Slack waited for. A read that is not made now is queued, since early replies were dropped.
    """
    services, incoming, thread, read_to = given.services, given.incoming, given.lease.thread, given.lease.read_to
    reread = Reread(thread=thread, since=incoming.sent)
    if incoming.id == thread.ts and not incoming.mention_is_new:
        messages = await reconcile.read_now_or_later(services, reread)
        if messages is not None or not await threads.missed_a_reply(services.db, thread):
            return messages, False
    # An earlier run has read the thread so far. But a shortcut, or an edit, can be about any message.
    is_new = 0 < read_to < incoming.sent and not (incoming.about or incoming.mention_is_new)
    if (messages := await services.read_thread(thread, f"{read_to:.6f}" if is_new else None)) is None:
        await services.queue.add(reread)
    return messages, True


def _is_worth_a_new_vote(state: Snapshot) -> bool:
    """With no news it is a second throw of the dice, which is of use only if the first could not be read."""
    tally = state.tally
    return tally is not None and (tally.has_news or tally.was_unreadable)


async def _earlier_messages(
    services: Services, thread: Thread, messages: list[Json], mention: Incoming, state: Snapshot
) -> list[e.Event]:
    """Returns the messages before the mention that the log lacks, with their sources."""
    me = services.slack.me
    earlier = [
        message
        for message in messages
        if float(message["ts"]) < mention.sent
        and message["ts"] != mention.id
        and message["ts"] not in state.inputs
        and message.get("subtype") != "tombstone"
        and (message["ts"] == mention.about or not is_ours(message, me))
    ]
    found: list[e.Event] = []
    if (skipped := len(earlier) - 1 - MOST_MESSAGES) > 0 and (id_ := f"{thread.ts}-earlier") not in state.inputs:
        problem = words.only_the_latest(MOST_MESSAGES)
        found += [e.Shown(id=id_, name=words.earlier_messages(skipped)), e.Extracted(source=id_, problem=problem)]
    for message in earlier[:1] + earlier[1:][-MOST_MESSAGES:]:
        human, incoming = await services.people.wrote(message), from_message(message, thread.channel, me)
        text = await services.people.plain(incoming.text) or slack_words.see_attached(incoming.shown)
        # What was said to the bot itself is not for the panel, and may yet arrive as an event to be acted on.
        if not text or (human and _is_a_command(text, incoming, state)):
            continue
        by = await services.people.author(message)
        kind: Literal["background", "quoted"] = "background" if await services.access.takes_part(message) else "quoted"
        names = await services.people.names_in(incoming) if human else ()
        found.append(e.Said(id=incoming.id, sent=incoming.sent, by=by, names=names, text=text, kind=kind))
        is_for_us = kind == "background" and (incoming.id == mention.about or sources.is_for_us(state, incoming.id))
        found += await sources.shown_in(services, thread, incoming.id, incoming, is_for_us=is_for_us)
    return found


def _is_a_command(text: str, incoming: Incoming, state: Snapshot) -> bool:
    """Whether an earlier message was a command. Before the bot was called, "hold on" was talk between colleagues."""
    order = read_command(text)
    if order is None or incoming.mentioned:
        return order is not None
    was_listening = any(opened.sent < incoming.sent for opened in state.openings)
    return not order.could_be_talk or (was_listening and not order.command.takes_words)
