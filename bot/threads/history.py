"""Reading a thread from Slack: what came before a mention, and what Slack's events failed to bring."""

from typing import Literal

from bot.services import Services
from bot.slack import words as slack_words
from bot.slack.api import Json
from bot.slack.people import team_of
from bot.slack.reading import from_message
from bot.sources import shown as sources
from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.threads import Put
from bot.threads import words
from groupchat import events as e
from groupchat.host import Snapshot, read_command

MOST_MESSAGES = 500
"""Of a longer thread, the root and the latest are read."""


async def before(
    services: Services, thread: Thread, messages: list[Json], mention: Incoming, state: Snapshot
) -> list[e.Event]:
    """What the log lacks of the thread up to the mention, with the sources there."""
    me = services.slack.me
    earlier = [
        message
        for message in messages
        if float(message["ts"]) < mention.sent
        and message["ts"] != mention.id
        and message["ts"] not in state.inputs
        and message.get("subtype") != "tombstone"
        and (message["ts"] == mention.about or (message.get("user") != me.user and message.get("bot_id") != me.bot))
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
        kind: Literal["background", "quoted"] = "background" if await _takes_part(services, message) else "quoted"
        found.append(e.Said(id=incoming.id, sent=incoming.sent, by=by, text=text, kind=kind))
        found += await sources.shown_in(services, thread, incoming.id, incoming)
    return found


def _is_a_command(text: str, incoming: Incoming, state: Snapshot) -> bool:
    """Before the bot was called, "hold on" and "hi" were talk between colleagues."""
    order = read_command(text)
    if order is None or incoming.mentioned:
        return order is not None
    was_listening = any(opened.sent < incoming.sent for opened in state.openings)
    return not order.could_be_talk or (was_listening and not order.command.takes_words)


async def _takes_part(services: Services, message: Json) -> bool:
    human = await services.people.wrote(message)
    return human and not await services.access.refusal(message["user"], team=team_of(message))


async def catch_up(services: Services, thread: Thread, messages: list[Json], sent: float, *, again: bool) -> None:
    """Puts people's messages after `sent` in the inbox. `again` includes those that came before their run did."""
    stored = Put.REFUSED
    for message in messages:
        if float(message["ts"]) > sent and await _takes_part(services, message):
            incoming = from_message(message, thread.channel, services.slack.me)
            stored = await threads.put(services.db, thread, incoming, opens=False, again=again)
    await services.wake(thread, stored)
