"""A message or a view as the page draws it: parts of safe HTML, buttons, inputs and reactions."""

from collections.abc import Iterator

from bot.playground.fake_slack.markup import as_typed, glyph, personas_in
from bot.playground.fake_slack.surfaces import OpenView
from bot.playground.fake_slack.workspace import BOT_ID, Channel, Json, Workspace, in_channel, is_reply
from bot.playground.ui.render import is_safe, markdown_html, mrkdwn_html, plain_html

_MOST_AVATARS = 4
_CONTROLS = {"plain_text_input": "input", "datepicker": "date"}


def message_view(workspace: Workspace, channel: Channel, message: Json, viewer: str) -> Json:
    replies = [channel.messages[ts] for ts in channel.replies.get(message["ts"], ())]
    repliers = {workspace.author_of(reply): reply for reply in replies}
    mine = message.get("user") == viewer
    return {
        "source": as_typed(message.get("text", ""), workspace.people.values()) if mine else None,
        "files": [_file(workspace, each) for each in message.get("files", ())],
        "ts": message["ts"],
        "mine": mine,
        "thread": message["thread_ts"] if is_reply(message) else None,
        "inChannel": in_channel(message),
        "author": _author(workspace, message),
        "personas": personas_in(message),
        "parts": list(_parts(workspace, message)),
        "edited": "edited" in message and "bot_id" not in message,
        "ephemeral": "visible_to" in message,
        "tombstone": message.get("subtype") == "tombstone",
        "reactions": [_reaction(workspace, each, viewer) for each in message.get("reactions", ())],
        "replies": len(replies),
        "repliers": [_author(workspace, reply) for reply in list(repliers.values())[:_MOST_AVATARS]],
    }


def form_view(workspace: Workspace, form: OpenView, viewer: str) -> Json:
    parts: list[Json] = []
    for block in form.view["blocks"]:
        if block["type"] == "input":
            parts.append(_input(workspace, form, block, viewer))
        else:
            parts += _block_parts(workspace, block)
    words = {key: _words(form.view, key) for key in ("title", "submit", "close")}
    return {"id": form.view["id"], **words, "parts": parts, "trouble": form.trouble}


def _file(workspace: Workspace, file: Json) -> Json:
    url = f"/downloads/{file['id']}" if file.get("id") in workspace.files else None
    return {"name": str(file.get("name", "File")), "size": file.get("size", 0), "url": url}


def _author(workspace: Workspace, message: Json) -> Json:
    icon_url = str(message.get("icon_url", ""))
    return {
        "name": workspace.author_of(message),
        "app": "bot_id" in message,
        "role": person.role if (person := workspace.people.get(message.get("user", ""))) else None,
        "logo": message.get("bot_id") == BOT_ID and "username" not in message,
        "emoji": glyph(message.get("icon_emoji", "")),
        "image": icon_url if icon_url.startswith("https://") else None,
    }


def _reaction(workspace: Workspace, reaction: Json, viewer: str) -> Json:
    return {
        "name": reaction["name"],
        "emoji": glyph(reaction["name"]) or f":{reaction['name']}:",
        "people": ["You" if user == viewer else workspace.author_of({"user": user}) for user in reaction["users"]],
        "mine": viewer in reaction["users"],
    }


def _parts(workspace: Workspace, message: Json) -> Iterator[Json]:
    for block in message.get("blocks", ()):
        yield from _block_parts(workspace, block)
    if not message.get("blocks") and message.get("text"):
        yield {"kind": "text", "html": mrkdwn_html(message["text"], workspace)}


def _block_parts(workspace: Workspace, block: Json) -> Iterator[Json]:
    def texts(objects: list[Json]) -> list[str]:
        return [_html(workspace, each) for each in objects if each.get("type") in ("mrkdwn", "plain_text")]

    match kind := block["type"]:
        case "markdown":
            yield {"kind": kind, "html": markdown_html(block["text"], workspace)}
        case "section" | "header":
            text = "".join(texts([block.get("text", {})]))
            if "accessory" in block:
                yield {
                    "kind": "accessorised",
                    "html": text,
                    "buttons": _buttons(workspace, block, [block["accessory"]]),
                }
            elif text:
                yield {"kind": kind, "html": text}
            if fields := texts(block.get("fields", [])):
                yield {"kind": "fields", "html": "".join(f"<div>{field}</div>" for field in fields)}
        case "context":
            yield {"kind": kind, "html": "".join(f"<div>{text}</div>" for text in texts(block["elements"]))}
        case "actions":
            yield {"kind": kind, "buttons": _buttons(workspace, block, block["elements"])}
        case "divider":
            yield {"kind": kind, "html": "<hr>"}
        case _:
            yield {"kind": "context", "html": plain_html(f"The playground does not draw {kind} blocks.")}


def _html(workspace: Workspace, text: Json) -> str:
    if text["type"] == "mrkdwn":
        return mrkdwn_html(text["text"], workspace)
    return plain_html(text["text"])


def _words(parent: Json, key: str) -> str:
    return str(parent.get(key, {}).get("text", ""))


def _buttons(workspace: Workspace, block: Json, elements: list[Json]) -> list[Json]:
    return [
        {
            "id": element["action_id"],
            "block": block.get("block_id"),
            "html": plain_html(element["text"]["text"]),
            "style": element.get("style", "default"),
            "url": element["url"] if is_safe(element.get("url", "")) else None,
            "confirm": _confirm(workspace, element["confirm"]) if "confirm" in element else None,
        }
        for element in elements
        if element["type"] == "button"
    ]


def _confirm(workspace: Workspace, dialog: Json) -> Json:
    words = {key: _words(dialog, key) for key in ("title", "confirm", "deny")}
    return {**words, "html": _html(workspace, dialog["text"]), "danger": dialog.get("style") == "danger"}


def _input(workspace: Workspace, form: OpenView, block: Json, viewer: str) -> Json:
    element = block["element"]
    options = [[option["value"], _words(option, "text")] for option in element.get("options", ())]
    if element["type"] == "conversations_select":
        places = (each for each in workspace.channels.values() if each.is_open_to(workspace.people[viewer]))
        options = [[each.id, each.name if each.private else f"#{each.name}"] for each in places if not each.im_with]
    if element["type"] == "users_select":
        options = [[each.id, each.name] for each in workspace.people.values()]
    control = _CONTROLS.get(element["type"], "select")
    return {
        "kind": "input",
        "block": block["block_id"],
        "id": element["action_id"],
        "control": "textarea" if element.get("multiline") else control,
        "label": _words(block, "label"),
        "hint": _words(block, "hint"),
        "placeholder": _words(element, "placeholder"),
        "optional": bool(block.get("optional")),
        "options": options,
        "value": form.value_of(block),
        "error": form.errors.get(block["block_id"], ""),
    }
