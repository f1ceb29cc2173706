"""The Web API's methods as tests meet them: the playground's, with Slack's checks and echoes, and some more."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.playground.fake_slack.markup import URL, glyph
from bot.playground.fake_slack.webapi import METHODS as PLAIN
from bot.playground.fake_slack.webapi import PERSONA, channel_in, message_in
from bot.playground.fake_slack.workspace import BOT_ID, BOT_USER, Json, Refusal, is_reply, without
from tests.support.slack import limits
from tests.support.slack.events import SCOPE_PREFIXES
from tests.support.slack.rates import POSTS_IN_A_CHANNEL, SEVERAL_HUNDRED, TIER_2, TIER_3, TIER_4, Rate

CUSTOMIZE = "chat:write.customize"
CANVAS = "application/vnd.slack-docs"

# Some workspaces refuse an edit's text from this length, well under the documented limit.
_AWKWARD_EDIT_LIMIT = 3_000
_AWKWARD_PAGE = 15
_USUAL_PAGE, _LARGEST_PAGE = 100, 999


@dataclass(frozen=True)
class Method:
    """A Web API method, with what a call must have before its handler runs."""

    handler: Callable[..., Json]
    rates: tuple[Rate, ...]
    scope: str | None = None
    required: tuple[str, ...] = ()
    app_level: bool = False  # takes the app's token, not the bot's
    reads_json: bool = True

    def scope_in(self, kind: str) -> str | None:
        """The scope for this kind of channel. For a private one, `channels:read` becomes `groups:read`."""
        return self.scope and self.scope.replace("channels:", f"{SCOPE_PREFIXES[kind]}:")


def _post_message(slack, args):
    if args["channel"] in slack.workspace.people:
        args = {**args, "channel": slack.dm(args["channel"])}
    _joined_channel(slack, args)
    checked = _checked(slack, args, limits.MAX_TEXT) | {"reply_broadcast": _flag(args, "reply_broadcast")}
    answer = PLAIN["chat.postMessage"](slack, checked)
    channel, message = slack.workspace.channels[answer["channel"]], answer["message"]
    unfurls = _flag(args, "unfurl_links", default=True) or _flag(args, "unfurl_media", default=True)
    link = URL.search(json.dumps(message.get("blocks") or message["text"])) if unfurls else None
    slack.events.posted(channel, message)
    slack.events.after_post(channel, message, link[0].partition('"')[0] if link else None)
    return answer


def _post_ephemeral(slack, args):
    _joined_channel(slack, args)
    if args["user"] not in slack.workspace.people:
        raise Refusal("user_not_in_channel")
    return PLAIN["chat.postEphemeral"](slack, _checked(slack, args, limits.MAX_TEXT))


def _update(slack, args):
    channel = _joined_channel(slack, args)
    before = message_in(channel, args["ts"])
    if before.get("bot_id") != BOT_ID:
        raise Refusal("cant_update_message")
    checked = _checked(slack, args, _AWKWARD_EDIT_LIMIT if slack.awkward else limits.MAX_TEXT)
    answer = PLAIN["chat.update"](slack, checked)
    if slack.awkward and before.keys() & PERSONA:
        answer["message"] = without(answer["message"], *PERSONA)
        slack.workspace.replace(channel, answer["message"])
    slack.events.edited(channel, before, answer["message"])
    return answer


def _delete(slack, args):
    channel = _joined_channel(slack, args)
    message = message_in(channel, args["ts"])
    if message.get("bot_id") != BOT_ID:
        raise Refusal("cant_delete_message")
    answer = PLAIN["chat.delete"](slack, args)
    slack.events.deleted(channel, message, channel.messages.get(message["ts"]))
    return answer


def _permalink(slack, args):
    channel = _visible_channel(slack, args)
    message = message_in(channel, args["message_ts"])
    link = f"{slack.url}archives/{channel.id}/p{message['ts'].replace('.', '')}"
    if is_reply(message):
        link += f"?thread_ts={message['thread_ts']}&cid={channel.id}"
    return {"channel": channel.id, "permalink": link}


def _replies(slack, args):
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
    cursor = _cursor_after(page[-1]["ts"])
    return {"messages": page, "has_more": True, "response_metadata": {"next_cursor": cursor}}


def _history(slack, args):
    _joined_channel(slack, args)
    before = _cursor(args)
    rest = [one for one in PLAIN["conversations.history"](slack, args)["messages"] if not before or one["ts"] < before]
    size = min(_limit(args), _AWKWARD_PAGE * 2 if slack.awkward else _LARGEST_PAGE)
    if len(rest) <= size:
        return {"messages": rest, "has_more": False}
    cursor = _cursor_after(rest[size - 1]["ts"])
    return {"messages": rest[:size], "has_more": True, "response_metadata": {"next_cursor": cursor}}


def _channel_info(slack, args):
    channel = _visible_channel(slack, args)
    answer = PLAIN["conversations.info"](slack, args)
    answer["channel"]["is_archived"] = channel.id in slack.archived
    if not channel.im_with:
        answer["channel"]["is_member"] = channel.id not in slack.removed_from
    return answer


def _members(slack, args):
    _visible_channel(slack, args)
    members, onward = _page(slack, args, PLAIN["conversations.members"](slack, args)["members"])
    return {"members": members, **onward}


def _user_channels(slack, args):
    """Channels are left out after the page is cut, so a page can be empty and still not be the last."""
    hidden = {each for each in slack.removed_from if slack.workspace.channels[each].private}
    if _flag(args, "exclude_archived"):
        hidden |= slack.archived
    ids, onward = _page(slack, args, [each["id"] for each in PLAIN["users.conversations"](slack, args)["channels"]])
    return {
        "channels": [{"id": id_, "is_archived": id_ in slack.archived} for id_ in ids if id_ not in hidden],
        **onward,
    }


def _page(slack, args, ids):
    """Returns one page of these ids, and the field with the next page's cursor, which is empty after the last."""
    after, size = _cursor(args), _limit(args)
    if slack.awkward:
        size = slack.chance.randint((size + 1) // 2, size)
    rest = sorted(id_ for id_ in ids if id_ > after)
    cursor = _cursor_after(rest[size - 1]) if len(rest) > size else ""
    return rest[:size], {"response_metadata": {"next_cursor": cursor}}


def _canvas_content(slack, args):
    file = slack.workspace.files.get(str(args["canvas_id"]))
    if not file or file.mimetype != CANVAS:
        raise Refusal("canvas_not_found")
    return {"content": file.content.decode(errors="replace")}


def _set_reaction(slack, args, present):
    channel, name = _joined_channel(slack, args), args["name"]
    ts = message_in(channel, args["timestamp"])["ts"]
    if name.startswith(":") or not glyph(name):
        raise Refusal("invalid_name")
    if not slack.workspace.set_reaction(channel, ts, name, BOT_USER, present):
        raise Refusal("already_reacted" if present else "no_reaction")
    slack.events.reacted(channel, ts, name, BOT_USER, present)
    return {}


def _begin_upload(slack, args):
    return slack.files.begin_upload_of(str(args["filename"]), str(args["length"]))


def _complete_upload(slack, args):
    if args.get("channel_id"):
        _joined_channel(slack, {"channel": args["channel_id"]})
    answer = PLAIN["files.completeUploadExternal"](slack, args)
    if channel := slack.workspace.channels.get(args.get("channel_id")):
        message = next(reversed(channel.messages.values()))
        slack.events.posted(channel, message | {"subtype": "file_share"})
        slack.events.after_post(channel, message, None)
    return answer


def _delete_file(slack, args):
    slack.files.delete(str(args["file"]))
    return {}


def _set_session_status(slack, args):
    message_in(_joined_channel(slack, {"channel": args["channel_id"]}), args["thread_ts"])
    if args["status"] not in ("processing", "suspended", "active", "closed"):
        raise Refusal("invalid_arguments", "status must be processing, suspended, active or closed")
    if "agent_session_stopped" not in slack.events.subscriptions:
        return {"warning": "missing_agent_session_stopped_event_subscription"}
    return {}


_REACTION = ("channel", "timestamp", "name")

METHODS = {
    "auth.test": Method(PLAIN["auth.test"], (SEVERAL_HUNDRED,)),
    "apps.connections.open": Method(PLAIN["apps.connections.open"], (TIER_3,), app_level=True),
    "chat.postMessage": Method(
        _post_message, (POSTS_IN_A_CHANNEL, SEVERAL_HUNDRED), "chat:write", required=("channel",)
    ),
    "chat.postEphemeral": Method(_post_ephemeral, (TIER_4,), "chat:write", required=("channel", "user")),
    "chat.update": Method(_update, (TIER_3,), "chat:write", required=("channel", "ts")),
    "chat.delete": Method(_delete, (TIER_3,), "chat:write", required=("channel", "ts")),
    "chat.getPermalink": Method(_permalink, (SEVERAL_HUNDRED,), required=("channel", "message_ts"), reads_json=False),
    "conversations.history": Method(_history, (TIER_3,), "channels:history", ("channel",), reads_json=False),
    "conversations.replies": Method(_replies, (TIER_3,), "channels:history", ("channel", "ts"), reads_json=False),
    "conversations.info": Method(_channel_info, (TIER_3,), "channels:read", ("channel",), reads_json=False),
    "conversations.members": Method(_members, (TIER_4,), "channels:read", ("channel",), reads_json=False),
    "canvases.getContent": Method(_canvas_content, (TIER_3,), "canvases:read", required=("canvas_id",)),
    "users.info": Method(PLAIN["users.info"], (TIER_4,), "users:read", required=("user",), reads_json=False),
    "users.conversations": Method(_user_channels, (TIER_3,), "channels:read", required=("user",), reads_json=False),
    "reactions.add": Method(partial(_set_reaction, present=True), (TIER_3,), "reactions:write", _REACTION),
    "reactions.remove": Method(partial(_set_reaction, present=False), (TIER_2,), "reactions:write", _REACTION),
    "files.getUploadURLExternal": Method(
        _begin_upload, (TIER_4,), "files:write", required=("filename", "length"), reads_json=False
    ),
    "files.completeUploadExternal": Method(_complete_upload, (TIER_4,), "files:write", required=("files",)),
    "files.info": Method(PLAIN["files.info"], (TIER_4,), "files:read", required=("file",), reads_json=False),
    "files.delete": Method(_delete_file, (TIER_3,), "files:write", required=("file",)),
    "agents.sessions.setStatus": Method(
        _set_session_status, (SEVERAL_HUNDRED,), "assistant:write", required=("channel_id", "thread_ts", "status")
    ),
    "views.publish": Method(PLAIN["views.publish"], (TIER_4,), required=("user_id", "view")),
    "views.open": Method(PLAIN["views.open"], (TIER_4,), required=("trigger_id", "view")),
    "views.update": Method(PLAIN["views.update"], (TIER_4,), required=("view_id", "view")),
}


def _visible_channel(slack, args):
    channel = channel_in(slack, args)
    if channel.private and channel.id in slack.removed_from:
        raise Refusal("channel_not_found")
    return channel


def _joined_channel(slack, args):
    channel = _visible_channel(slack, args)
    if channel.id in slack.removed_from:
        raise Refusal("not_in_channel")
    return channel


def _checked(slack, args, max_text):
    """Refuses a message that Slack would refuse, and returns the arguments that Slack would heed."""
    text, blocks, attachments = str(args.get("text", "")), args.get("blocks"), args.get("attachments")
    if "markdown_text" in args:
        if text or blocks:
            raise Refusal("markdown_text_conflict")
        blocks = [{"type": "markdown", "text": args["markdown_text"]}]
    if not (text.strip() or blocks or attachments):
        raise Refusal("no_text")
    if len(text) > max_text:
        raise Refusal("msg_too_long")
    if blocks:
        limits.check_blocks(blocks)
        blocks = [_with_ids(block, index) for index, block in enumerate(blocks)]
    if attachments and not limits.is_list_of_objects(attachments):
        raise Refusal("invalid_attachments")
    if args.get("metadata"):
        limits.check_metadata(args["metadata"])
    heeded = args if CUSTOMIZE in slack.scopes else without(args, *PERSONA)
    return heeded | {"blocks": blocks}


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


def _limit(args: Json) -> int:
    return min(int(args.get("limit") or 0) or _USUAL_PAGE, _LARGEST_PAGE)


def _cursor_after(last: str) -> str:
    return base64.b64encode(f"after:{last}".encode()).decode()


def _cursor(args: Json) -> str:
    if not args.get("cursor"):
        return ""
    try:
        _, last = base64.b64decode(args["cursor"]).decode().split(":")
    except ValueError:
        raise Refusal("invalid_cursor") from None
    return last
