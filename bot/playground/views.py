"""A message as the page draws it: an author, parts of safe HTML, buttons and reactions."""

from collections.abc import Iterator

from bot.playground.markup import glyph
from bot.playground.render import markdown_html, mrkdwn_html, plain_html
from bot.playground.workspace import BOT_ID, Channel, Json, Workspace, in_channel, is_reply

_FACES = 4


def message_view(workspace: Workspace, channel: Channel, message: Json, viewer: str) -> Json:
    replies = [channel.messages[ts] for ts in channel.replies.get(message["ts"], ())]
    repliers = {workspace.author_of(reply): reply for reply in replies}
    return {
        "ts": message["ts"],
        "thread": message["thread_ts"] if is_reply(message) else None,
        "inChannel": in_channel(message),
        "author": _author(workspace, message),
        "parts": list(_parts(workspace, message)),
        "edited": "edited" in message and "bot_id" not in message,
        "ephemeral": "visible_to" in message,
        "tombstone": message.get("subtype") == "tombstone",
        "reactions": [_reaction(workspace, each, viewer) for each in message.get("reactions", ())],
        "replies": len(replies),
        "repliers": [_author(workspace, reply) for reply in list(repliers.values())[:_FACES]],
    }


def _author(workspace: Workspace, message: Json) -> Json:
    icon_url = str(message.get("icon_url", ""))
    return {
        "name": workspace.author_of(message),
        "app": "bot_id" in message,
        "logo": message.get("bot_id") == BOT_ID and "username" not in message,
        "emoji": glyph(message.get("icon_emoji", "")),
        "image": icon_url if icon_url.startswith("https://") else None,
    }


def _reaction(workspace: Workspace, reaction: Json, viewer: str) -> Json:
    return {
        "name": reaction["name"],
        "emoji": glyph(reaction["name"]) or f":{reaction['name']}:",
        "people": [workspace.author_of({"user": user}) for user in reaction["users"]],
        "mine": viewer in reaction["users"],
    }


def _parts(workspace: Workspace, message: Json) -> Iterator[Json]:
    for block in message.get("blocks", ()):
        yield from _block_parts(workspace, block)
    if not message.get("blocks") and message.get("text"):
        yield {"kind": "text", "html": mrkdwn_html(message["text"], workspace)}
    for attachment in message.get("attachments", ()):
        if lines := [str(attachment[key]) for key in ("pretext", "title", "text") if attachment.get(key)]:
            yield {"kind": "attachment", "html": mrkdwn_html("\n".join(lines), workspace)}


def _block_parts(workspace: Workspace, block: Json) -> Iterator[Json]:
    def texts(objects: list[Json]) -> list[str]:
        return [
            mrkdwn_html(each["text"], workspace) if each["type"] == "mrkdwn" else plain_html(each["text"])
            for each in objects
            if each.get("type") in ("mrkdwn", "plain_text")
        ]

    match kind := block["type"]:
        case "markdown":
            yield {"kind": kind, "html": markdown_html(block["text"], workspace)}
        case "section" | "header":
            for text in texts([block.get("text", {})]):
                yield {"kind": kind, "html": text}
            if fields := texts(block.get("fields", [])):
                yield {"kind": "fields", "html": "".join(f"<div>{field}</div>" for field in fields)}
            if "accessory" in block:
                yield _buttons([block["accessory"]])
        case "context":
            yield {"kind": kind, "html": "".join(f"<div>{text}</div>" for text in texts(block["elements"]))}
        case "actions":
            yield _buttons(block["elements"])
        case "divider":
            yield {"kind": kind, "html": "<hr>"}
        case _:
            yield {"kind": "context", "html": plain_html(f"The playground does not draw {kind} blocks.")}


def _buttons(elements: list[Json]) -> Json:
    buttons = [
        {
            "id": element.get("action_id", element["text"]["text"]),
            "html": plain_html(element["text"]["text"]),
            "style": element.get("style", "default"),
        }
        for element in elements
        if element["type"] == "button"
    ]
    return {"kind": "actions", "buttons": buttons}
