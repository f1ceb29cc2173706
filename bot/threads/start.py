"""Beginning a run in Slack: the engine has decided what to open, and this adds what the thread already holds."""

import asyncio

from bot.decisions import related
from bot.poll import words as poll_words
from bot.slack import words as slack_words
from bot.slack.api import Json
from bot.slack.reading import from_message
from bot.sources import shown as sources
from bot.store import team, threads
from bot.store.queue import Reread
from bot.thread_input import ThreadInput
from bot.threads import history, reconcile, words
from groupchat import events as e
from groupchat.host import Snapshot, acts


async def with_thread(given: ThreadInput, opening: acts.Opening) -> list[e.Event]:
    """The earlier messages and the sources, and then the opening. With no topic, what they hold is one."""
    services, incoming, thread, opened = given.services, given.incoming, given.lease.thread, opening.opened
    messages, is_needed = await _read(given)
    earlier = await history.before(services, thread, messages or [], incoming, given.state)
    # Slack adds previews and transcripts a moment after it sends a message.
    copies = (
        from_message(each, thread.channel, services.slack.me) for each in messages or () if each["ts"] == incoming.id
    )
    fresh = next((copy for copy in copies if copy.shown and copy.text == incoming.text), incoming)
    own = await sources.shown_in(services, thread, incoming.id, fresh)
    if opened.setup.kind == "update" and not (earlier or own or _may_have_news(given.state)):
        return given.whisper(poll_words.NOTHING_NEW)
    known = {entry.id: entry.text for entry in given.state.entries}
    known |= {event.id: event.text for event in earlier if isinstance(event, e.Said)}
    # What is typed into a form leaves no message of its own.
    asked = [e.Noted(note=slack_words.asked(e.author(opened), opened.text))] if opened.text and incoming.about else []
    if topic := opened.text or known.get(opened.source):
        opened = opened.model_copy(update={"text": topic})
    elif known or own:
        opened = opened.model_copy(
            update={"text": slack_words.SHOWN_AS_TOPIC if own else slack_words.THREAD_AS_TOPIC, "source": ""}
        )
    else:
        return given.note(words.ask_for_topic(given.bot_name, opened.setup.panel))
    await history.catch_up(services, thread, messages or [], incoming.sent, again=True)
    if not given.state.entries:
        earlier = [*await sources.copies_of_previous(services, thread, incoming), *earlier]
    (decisions, told), _ = await asyncio.gather(
        related.brought_into(given, opened, topic or next(iter(known.values()), "")),
        team.remember(services.db, incoming.user, thread, opened.setup.panel.name),
    )
    events = [*decisions, *sources.not_yet_in(given.state, [*earlier, *own]), *asked]
    events += filter(None, (opening.said, opened, told))
    if messages is not None:
        given.lease.read_to = max(given.lease.read_to, incoming.sent)
    elif is_needed:
        events.append(e.Noted(note=words.COULD_NOT_READ))
    return events


async def _read(given: ThreadInput) -> tuple[list[Json] | None, bool]:
    """The messages, and whether there are known to be more than the mention. Only then is a busy Slack waited for.

    Replies that came before the thread was ours were dropped, so a read that is not made now is queued.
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


def _may_have_news(state: Snapshot) -> bool:
    """With none, a second vote would only be a second throw of the dice. That is of use if the first gave no answer."""
    return state.poll is not None and (state.poll.has_news or not state.poll.verdict.leaders)
