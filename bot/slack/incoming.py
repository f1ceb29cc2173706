"""From Slack's messages to the items in a thread's inbox."""

from bot.slack.access import is_direct
from bot.slack.api import Identity, Json
from bot.slack.files import attachments
from bot.slack.reading import mentioned_users, message_text, quotes, readable, without_mention
from bot.store.incoming import Incoming, Quote
from groupchat.host import is_stop


def from_message(message: Json, channel: str, me: Identity) -> Incoming:
    return Incoming(
        kind="message",
        id=message["ts"],
        sent=float(message["ts"]),
        user=message.get("user") or "",
        text=without_mention(_storable(message_text(message)), me.user),
        mentioned=is_direct(channel) or mentions(message, me),
        files=attachments(message),
        quotes=tuple(Quote(name=_storable(name), text=_storable(text)) for name, text in quotes(message)),
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def mentions(message: Json, me: Identity) -> bool:
    """An app may put its words in blocks or attachments. A message that was forwarded is someone else's words."""
    own = message.get("attachments") if message.get("bot_id") else None
    return me.user in mentioned_users(f"{message.get('text')}\n{message_text({**message, 'attachments': own})}")


def typed(incoming: Incoming) -> str:
    """A message's text with no name looked up, which is enough to tell a command."""
    return readable(incoming.text, {}) if incoming.kind == "message" else ""


def says_stop(incoming: Incoming) -> bool:
    return is_stop(typed(incoming))
