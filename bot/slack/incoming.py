"""Turns Slack's messages into the items in a thread's inbox."""

from bot.slack.access import is_direct
from bot.slack.api import Identity, Json
from bot.slack.reading import files_in, mentioned_users, message_text, quotes, readable, without_mention
from bot.store.incoming import Attachment, Incoming, Quote
from groupchat.host import is_stop

CANVAS = "application/vnd.slack-docs"


def from_message(message: Json, channel: str, me: Identity, *, workflow: str = "") -> Incoming:
    """Builds the inbox item for a message. `workflow` is the name of the workflow that wrote it, if one did."""
    return Incoming(
        kind="message",
        id=message["ts"],
        sent=float(message["ts"]),
        user=message.get("bot_id" if workflow else "user") or "",
        workflow=workflow,
        text=without_mention(_storable(message_text(message)), me.user),
        mentioned=is_direct(channel) or mentions(message, me),
        files=attachments(message),
        quotes=tuple(Quote(name=_storable(name), text=_storable(text)) for name, text in quotes(message)),
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def mentions(message: Json, me: Identity) -> bool:
    """Whether the message mentions the bot. Only an app's attachments count: a person's are forwarded words."""
    own = message.get("attachments") if message.get("bot_id") else None
    return me.user in mentioned_users(f"{message.get('text')}\n{message_text({**message, 'attachments': own})}")


def typed(incoming: Incoming) -> str:
    """Returns a message's text without looking up any names, which is enough to recognise a command."""
    return readable(incoming.text, {}) if incoming.kind == "message" else ""


def says_stop(incoming: Incoming) -> bool:
    return is_stop(typed(incoming))


def attachments(message: Json) -> tuple[Attachment, ...]:
    return tuple(as_attachment(file) for file in files_in(message) if file.get("mode") != "tombstone")


def as_attachment(file: Json) -> Attachment:
    is_canvas = file.get("filetype") in ("quip", "canvas") or file.get("mimetype") == CANVAS
    name = (is_canvas and file.get("title")) or file.get("name") or file.get("title") or "a file"
    start, has_more = transcribed(file)
    return Attachment(
        id=str(file.get("id")),
        name=_shortened(" ".join(str(name).split())),
        mimetype=CANVAS if is_canvas else file.get("mimetype") or "",
        size=file.get("size") or 0,
        url=file.get("url_private_download") or file.get("url_private") or "",
        transcript="" if has_more else start,
    )


def _shortened(name: str) -> str:
    return name if len(name) <= 100 else f"{name[:88]}…{name[-10:]}"


def transcribed(file: Json) -> tuple[str, bool]:
    """Returns the start of a clip's transcript, and whether there is more."""
    preview = (file.get("transcription") or {}).get("preview") or {}
    return str(preview.get("content") or ""), bool(preview.get("has_more"))
