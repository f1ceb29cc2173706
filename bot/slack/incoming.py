"""From Slack's messages to the items in a thread's inbox."""

from bot.slack.access import is_direct
from bot.slack.api import Identity, Json
from bot.slack.files import attachments
from bot.slack.reading import mentioned_users, message_text, readable, without_mention
from bot.store.incoming import Incoming
from groupchat.host import is_stop

_FROM_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")


def is_from_person(message: Json, me: Identity) -> bool:
    user = message.get("user")
    by_bot = message.get("bot_id") or user in (None, me.user, "USLACKBOT")
    return not by_bot and message.get("subtype") in _FROM_PEOPLE


def from_message(message: Json, channel: str, me: Identity) -> Incoming:
    text = message_text(message).encode(errors="replace").decode()
    return Incoming(
        kind="message",
        id=message["ts"],
        sent=float(message["ts"]),
        user=message.get("user") or "",
        text=without_mention(text, me.user),
        mentioned=is_direct(channel) or me.user in mentioned_users(message.get("text") or ""),
        files=attachments(message),
    )


def says_stop(incoming: Incoming) -> bool:
    return incoming.kind == "message" and is_stop(readable(incoming.text, {}))
