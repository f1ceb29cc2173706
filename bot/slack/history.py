"""Reading a thread from Slack: what came before a mention, and what Slack's events failed to bring."""

import logging

from bot.services import Services
from bot.slack.api import Json, SlackError
from bot.slack.intake import from_message, is_from_person
from bot.slack.reading import message_text
from bot.store import threads
from bot.store.database import Thread
from groupchat import events as e
from groupchat.commands import read_command
from groupchat.state import State

log = logging.getLogger(__name__)

MOST_MESSAGES = 500
"""Of a longer thread, the root and the latest are read. No prompt holds more."""


async def read(services: Services, thread: Thread, oldest: str | None = None) -> list[Json] | None:
    try:
        return await services.slack.replies(*thread, oldest)
    except SlackError as error:
        log.warning("Could not read thread %s (%s).", thread, error.code)
        return None


async def before(services: Services, messages: list[Json], sent: float, state: State) -> list[e.Event]:
    """What the log lacks of the thread up to `sent`."""
    me = services.slack.me
    earlier = [
        message
        for message in messages
        if float(message["ts"]) < sent
        and message["ts"] not in state.inputs
        and message.get("subtype") != "tombstone"
        and message.get("bot_id") != me.bot
    ]
    found: list[e.Event] = []
    for message in earlier[:1] + earlier[1:][-MOST_MESSAGES:]:
        human = is_from_person(message, me)
        text = await services.people.plain(from_message(message, me).text if human else message_text(message))
        if not text or (human and read_command(text)):
            continue
        name = message.get("username") or (message.get("bot_profile") or {}).get("name") or "An app"
        by = await services.people.person(message["user"]) if human else e.Person(id="", name=name)
        ts = message["ts"]
        found.append(e.Said(id=ts, sent=float(ts), by=by, text=text, kind="background" if human else "quoted"))
    return found


async def catch_up(services: Services, thread: Thread, messages: list[Json], sent: float, *, again: bool) -> None:
    """Puts people's messages after `sent` in the inbox. `again` includes those that came before their run did."""
    me = services.slack.me
    for message in messages:
        if float(message["ts"]) > sent and is_from_person(message, me):
            await threads.put(services.db, thread, from_message(message, me), opens=False, again=again)
