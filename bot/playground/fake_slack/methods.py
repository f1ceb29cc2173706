"""The Web API's methods. To add one, write its handler and give it a row in `METHODS`."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.playground.fake_slack import limits
from bot.playground.fake_slack.markup import URL, glyph
from bot.playground.fake_slack.rates import POSTS_IN_A_CHANNEL, SEVERAL_HUNDRED, TIER_2, TIER_3, TIER_4, Rate
from bot.playground.fake_slack.slack import FakeSlack
from bot.playground.fake_slack.workspace import (
    APP,
    BOT_ID,
    BOT_NAME,
    BOT_USER,
    GENERAL,
    SCOPE_PREFIXES,
    TEAM,
    Channel,
    Json,
    Member,
    Refusal,
    is_reply,
    without,
)

CUSTOMIZE = "chat:write.customize"
CANVAS = "application/vnd.slack-docs"

_PERSONA = ("username", "icon_emoji", "icon_url")
_AS_ITSELF = {"user": BOT_USER, "bot_profile": {"id": BOT_ID, "app_id": APP, "name": BOT_NAME}}
# Some workspaces refuse an edit's text from this length, well under the documented limit.
_AWKWARD_EDIT_LIMIT = 3_000
_AWKWARD_PAGE = 15


@dataclass(frozen=True)
class Method:
    """A Web API method, with what a call must have before its handler runs."""

    handler: Callable[[FakeSlack, Json], Json]
    rates: tuple[Rate, ...]
    scope: str | None = None
    required: tuple[str, ...] = ()
    app_level: bool = False  # takes the app's token, not the bot's
    reads_json: bool = True

    def scope_in(self, kind: str) -> str | None:
        """The scope for this kind of channel. For a private one, `channels:read` becomes `groups:read`."""
        return self.scope and self.scope.replace("channels:", f"{SCOPE_PREFIXES[kind]}:")


def _auth_test(slack: FakeSlack, args: Json) -> Json:
    who = {"user": BOT_NAME.lower(), "user_id": BOT_USER, "bot_id": BOT_ID}
    return {"url": slack.url, "team": "Playground", "team_id": TEAM, "is_enterprise_install": False, **who}


def _open_connection(slack: FakeSlack, args: Json) -> Json:
    return {"url": f"ws{slack.url.removeprefix('http')}link?ticket={slack.delivery.issue_ticket()}"}


def _post_message(slack: FakeSlack, args: Json) -> Json:
    if args["channel"] in slack.workspace.people:
        args = {**args, "channel": slack.workspace.direct_channel(args["channel"]).id}
    channel = _joined_channel(slack, args)
    content = _content(args, limits.MAX_TEXT) | _author(slack, args)
    if args.get("thread_ts") and _flag(args, "reply_broadcast"):
        content = without(content, *_PERSONA) | {"subtype": "thread_broadcast"}
    message = slack.workspace.post(channel, content, args.get("thread_ts"))
    unfurls = _flag(args, "unfurl_links", default=True) or _flag(args, "unfurl_media", default=True)
    link = URL.search(json.dumps(content.get("blocks") or content["text"])) if unfurls else None
    slack.events.posted(channel, message)
    slack.events.after_post(channel, message, link[0].partition('"')[0] if link else None)
    return {"channel": channel.id, "ts": message["ts"], "message": message}


def _post_ephemeral(slack: FakeSlack, args: Json) -> Json:
    channel = _joined_channel(slack, args)
    if args["user"] not in slack.workspace.people:
        raise Refusal("user_not_in_channel")
    thread = args.get("thread_ts")
    message = _content(args, limits.MAX_TEXT) | _author(slack, args)
    # In a thread with no replies yet the call succeeds, and nobody sees the message.
    if thread and not channel.replies.get(thread):
        return {"message_ts": slack.workspace.next_ts()}
    return {"message_ts": slack.workspace.post_ephemeral(channel.id, args["user"], message, thread)}


def _update(slack: FakeSlack, args: Json) -> Json:
    channel = _joined_channel(slack, args)
    before = _message(channel, args["ts"])
    if before.get("bot_id") != BOT_ID:
        raise Refusal("cant_update_message")
    content = _content(args, _AWKWARD_EDIT_LIMIT if slack.awkward else limits.MAX_TEXT)
    dropped = ["blocks", *(key for key in ("metadata", "attachments") if key in args)]
    if slack.awkward:
        dropped += _PERSONA
    after = without(before, *dropped) | content
    after["edited"] = {"user": BOT_ID, "ts": slack.workspace.next_ts()}
    slack.workspace.replace(channel, after)
    slack.events.edited(channel, before, after)
    return {"channel": channel.id, "ts": after["ts"], "text": after["text"], "message": after}


def _delete(slack: FakeSlack, args: Json) -> Json:
    channel = _joined_channel(slack, args)
    message = _message(channel, args["ts"])
    if message.get("bot_id") != BOT_ID:
        raise Refusal("cant_delete_message")
    slack.events.deleted(channel, message, slack.workspace.remove(channel, message["ts"]))
    return {"channel": channel.id, "ts": message["ts"]}


def _permalink(slack: FakeSlack, args: Json) -> Json:
    channel = _channel(slack, args)
    message = _message(channel, args["message_ts"])
    link = f"{slack.url}archives/{channel.id}/p{message['ts'].replace('.', '')}"
    if is_reply(message):
        link += f"?thread_ts={message['thread_ts']}&cid={channel.id}"
    return {"channel": channel.id, "permalink": link}


def _replies(slack: FakeSlack, args: Json) -> Json:
    """Returns one page of a thread. Every page opens with the root, whatever the cursor and the time range."""
    thread = _joined_channel(slack, args).thread(args["ts"])
    if not thread:
        raise Refusal("thread_not_found")
    oldest, latest = _time(args, "oldest", 0), _time(args, "latest", float("inf"))
    after, inclusive = _cursor(args), _flag(args, "inclusive")
    rest = [
        reply
        for reply in thread[1:]
        if reply["ts"] > after
        and (oldest < (at := float(reply["ts"])) < latest or (inclusive and at in (oldest, latest)))
    ]
    limit = str(args.get("limit", ""))
    size = min(int(limit), 1000) if limit.isdecimal() and int(limit) else 1000
    if slack.awkward:
        size = min(size, slack.chance.randint(_AWKWARD_PAGE, 2 * _AWKWARD_PAGE))
    hidden = ["icon_emoji", "icon_url"]
    if slack.awkward:
        hidden.append("username")
    if not _flag(args, "include_all_metadata"):
        hidden.append("metadata")
    page = [without(message, *hidden) for message in (thread[0], *rest[:size])]
    if len(rest) <= size:
        return {"messages": page, "has_more": False}
    cursor = base64.b64encode(f"after:{page[-1]['ts']}".encode()).decode()
    return {"messages": page, "has_more": True, "response_metadata": {"next_cursor": cursor}}


def _channel_info(slack: FakeSlack, args: Json) -> Json:
    channel = _channel(slack, args)
    if channel.im_with:
        return {"channel": {"id": channel.id, "is_im": True, "user": channel.im_with, "is_archived": False}}
    kind = {"is_channel": not channel.private, "is_group": channel.private, "is_private": channel.private}
    kind["is_mpim"] = channel.group_dm
    never = dict.fromkeys(("is_im", "is_archived"), False)
    shared = dict.fromkeys(("is_shared", "is_ext_shared"), channel.shared)
    state = {"is_member": channel.has_bot, "is_general": channel.id == GENERAL, "context_team_id": TEAM}
    return {"channel": {"id": channel.id, "name": channel.name, **kind, **never, **shared, **state}}


def _members(slack: FakeSlack, args: Json) -> Json:
    channel = _channel(slack, args)
    return {"members": [person.id for person in slack.workspace.people.values() if channel.is_open_to(person)]}


def _canvas_content(slack: FakeSlack, args: Json) -> Json:
    file = slack.workspace.files.get(str(args["canvas_id"]))
    if not file or file.mimetype != CANVAS:
        raise Refusal("canvas_not_found")
    return {"content": file.content.decode(errors="replace")}


def _user_info(slack: FakeSlack, args: Json) -> Json:
    person = _person(slack, args)
    user = {"id": person.id, "team_id": person.team, "name": person.name.lower(), "real_name": person.name}
    usual = dict.fromkeys(("deleted", "is_bot", "is_admin", "is_owner", "is_restricted"), False)
    profile = {"display_name": person.name, "real_name": person.name}
    return {"user": {**user, **usual, "profile": profile, **person.traits}}


def _user_channels(slack: FakeSlack, args: Json) -> Json:
    person = _person(slack, args)
    visible = (each for each in slack.workspace.channels.values() if each.has_bot or not each.private)
    channels = (each for each in visible if each.kind in ("channel", "group"))
    return {"channels": [{"id": each.id} for each in channels if each.is_open_to(person)]}


def _set_reaction(slack: FakeSlack, args: Json, present: bool) -> Json:
    channel, name = _joined_channel(slack, args), args["name"]
    ts = _message(channel, args["timestamp"])["ts"]
    if name.startswith(":") or not glyph(name):
        raise Refusal("invalid_name")
    if not slack.workspace.set_reaction(channel, ts, name, BOT_USER, present):
        raise Refusal("already_reacted" if present else "no_reaction")
    slack.events.reacted(channel, ts, name, BOT_USER, present)
    return {}


def _begin_upload(slack: FakeSlack, args: Json) -> Json:
    return slack.files.begin_upload(str(args["filename"]), str(args["length"]))


def _complete_upload(slack: FakeSlack, args: Json) -> Json:
    channel = _joined_channel(slack, {"channel": args["channel_id"]}) if args.get("channel_id") else None
    files = slack.files.complete_uploads(args["files"])
    if channel:
        content = {"text": str(args.get("initial_comment", "")), "files": files, "upload": False}
        message = slack.workspace.post(channel, content | _author(slack, {}), args.get("thread_ts"))
        slack.events.posted(channel, message | {"subtype": "file_share"})
        slack.events.after_post(channel, message, None)
    return {"files": files}


def _file_info(slack: FakeSlack, args: Json) -> Json:
    if not (file := slack.files.described.get(str(args["file"]))):
        raise Refusal("file_not_found")
    return {"file": file}


def _delete_file(slack: FakeSlack, args: Json) -> Json:
    slack.files.delete(str(args["file"]))
    return {}


def _set_session_status(slack: FakeSlack, args: Json) -> Json:
    _message(_joined_channel(slack, {"channel": args["channel_id"]}), args["thread_ts"])
    if args["status"] not in ("processing", "suspended", "active", "closed"):
        raise Refusal("invalid_arguments", "status must be processing, suspended, active or closed")
    if "agent_session_stopped" not in slack.events.subscriptions:
        return {"warning": "missing_agent_session_stopped_event_subscription"}
    return {}


def _publish_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.publish(args["user_id"], args["view"], args.get("hash"))}


def _open_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.open(args["trigger_id"], args["view"])}


def _update_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.update(args["view_id"], args["view"], args.get("hash"))}


_REACTION = ("channel", "timestamp", "name")

METHODS = {
    "auth.test": Method(_auth_test, (SEVERAL_HUNDRED,)),
    "apps.connections.open": Method(_open_connection, (TIER_3,), app_level=True),
    "chat.postMessage": Method(
        _post_message, (POSTS_IN_A_CHANNEL, SEVERAL_HUNDRED), "chat:write", required=("channel",)
    ),
    "chat.postEphemeral": Method(_post_ephemeral, (TIER_4,), "chat:write", required=("channel", "user")),
    "chat.update": Method(_update, (TIER_3,), "chat:write", required=("channel", "ts")),
    "chat.delete": Method(_delete, (TIER_3,), "chat:write", required=("channel", "ts")),
    "chat.getPermalink": Method(_permalink, (SEVERAL_HUNDRED,), required=("channel", "message_ts"), reads_json=False),
    "conversations.replies": Method(_replies, (TIER_3,), "channels:history", ("channel", "ts"), reads_json=False),
    "conversations.info": Method(_channel_info, (TIER_3,), "channels:read", ("channel",), reads_json=False),
    "conversations.members": Method(_members, (TIER_4,), "channels:read", ("channel",), reads_json=False),
    "canvases.getContent": Method(_canvas_content, (TIER_3,), "canvases:read", required=("canvas_id",)),
    "users.info": Method(_user_info, (TIER_4,), "users:read", required=("user",), reads_json=False),
    "users.conversations": Method(_user_channels, (TIER_3,), "channels:read", required=("user",), reads_json=False),
    "reactions.add": Method(partial(_set_reaction, present=True), (TIER_3,), "reactions:write", _REACTION),
    "reactions.remove": Method(partial(_set_reaction, present=False), (TIER_2,), "reactions:write", _REACTION),
    "files.getUploadURLExternal": Method(
        _begin_upload, (TIER_4,), "files:write", required=("filename", "length"), reads_json=False
    ),
    "files.completeUploadExternal": Method(_complete_upload, (TIER_4,), "files:write", required=("files",)),
    "files.info": Method(_file_info, (TIER_4,), "files:read", required=("file",), reads_json=False),
    "files.delete": Method(_delete_file, (TIER_3,), "files:write", required=("file",)),
    "agents.sessions.setStatus": Method(
        _set_session_status, (SEVERAL_HUNDRED,), "assistant:write", required=("channel_id", "thread_ts", "status")
    ),
    "views.publish": Method(_publish_view, (TIER_4,), required=("user_id", "view")),
    "views.open": Method(_open_view, (TIER_4,), required=("trigger_id", "view")),
    "views.update": Method(_update_view, (TIER_4,), required=("view_id", "view")),
}


def _channel(slack: FakeSlack, args: Json) -> Channel:
    channel = slack.workspace.channels.get(args["channel"])
    if not channel or (channel.private and not channel.has_bot):
        raise Refusal("channel_not_found")
    return channel


def _joined_channel(slack: FakeSlack, args: Json) -> Channel:
    channel = _channel(slack, args)
    if not channel.has_bot:
        raise Refusal("not_in_channel")
    return channel


def _person(slack: FakeSlack, args: Json) -> Member:
    if args["user"] not in slack.workspace.people:
        raise Refusal("user_not_found")
    return slack.workspace.people[args["user"]]


def _message(channel: Channel, ts: str) -> Json:
    if ts not in channel.messages:
        raise Refusal("message_not_found")
    return channel.messages[ts]


def _author(slack: FakeSlack, args: Json) -> Json:
    persona = {key: str(args[key]) for key in _PERSONA if args.get(key) and CUSTOMIZE in slack.scopes}
    if persona:
        return {"bot_id": BOT_ID, "app_id": APP, "subtype": "bot_message", **persona}
    return {"bot_id": BOT_ID, "app_id": APP, **_AS_ITSELF}


def _content(args: Json, max_text: int) -> Json:
    text, blocks, attachments = str(args.get("text", "")), args.get("blocks"), args.get("attachments")
    if "markdown_text" in args:
        if text or blocks:
            raise Refusal("markdown_text_conflict")
        blocks = [{"type": "markdown", "text": args["markdown_text"]}]
    if not (text.strip() or blocks or attachments):
        raise Refusal("no_text")
    if len(text) > max_text:
        raise Refusal("msg_too_long")
    content: Json = {"text": text}
    if blocks:
        limits.check_blocks(blocks)
        content["blocks"] = [_with_ids(block, index) for index, block in enumerate(blocks)]
    if attachments:
        if not limits.is_list_of_objects(attachments):
            raise Refusal("invalid_attachments")
        content["attachments"] = attachments
    if args.get("metadata"):
        limits.check_metadata(args["metadata"])
        content["metadata"] = args["metadata"]
    return content


def _with_ids(block: Json, index: int) -> Json:
    """Fills in the ids that the app left out of an actions block, as Slack does."""
    if block["type"] != "actions":
        return block
    elements = [{"action_id": f"action{index}.{at}", **each} for at, each in enumerate(block["elements"])]
    return {"block_id": f"block{index}", **block, "elements": elements}


def _flag(args: Json, key: str, default: bool = False) -> bool:
    return str(args.get(key, default)).lower() in ("1", "true")


def _time(args: Json, key: str, default: float) -> float:
    try:
        return float(args.get(key) or default)
    except ValueError:
        raise Refusal(f"invalid_ts_{key}") from None


def _cursor(args: Json) -> str:
    if not args.get("cursor"):
        return ""
    try:
        _, ts = base64.b64decode(args["cursor"]).decode().split(":")
    except ValueError:
        raise Refusal("invalid_cursor") from None
    return ts
