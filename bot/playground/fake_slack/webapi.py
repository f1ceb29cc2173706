"""The Web API's methods that the bot calls. To add one, write its handler and give it a row in `METHODS`."""

import json
from collections.abc import Callable

from aiohttp import web

from bot.playground.fake_slack.slack import FakeSlack
from bot.playground.fake_slack.workspace import (
    APP,
    BOT_ID,
    BOT_NAME,
    BOT_USER,
    GENERAL,
    TEAM,
    Channel,
    Json,
    Member,
    Refusal,
    is_reply,
    without,
)

PERSONA = ("username", "icon_emoji", "icon_url")
_KINDS = {"public_channel": "channel", "private_channel": "group", "mpim": "mpim", "im": "im"}
_AS_ITSELF = {"user": BOT_USER, "bot_profile": {"id": BOT_ID, "app_id": APP, "name": BOT_NAME}}


class WebApi:
    def __init__(self, slack: FakeSlack) -> None:
        self._slack = slack

    async def serve(self, request: web.Request) -> web.Response:
        try:
            body = {"ok": True, **await self._answer(request)}
        except Refusal as refusal:
            body = refusal.body
        self._slack.workspace.changed()
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(sorted(self._slack.scopes))})

    async def _answer(self, request: web.Request) -> Json:
        name = request.match_info["method"]
        if name not in METHODS:
            raise Refusal("unknown_method", req_method=name)
        args = await _arguments(request)
        self._check_token(request, args)
        return METHODS[name](self._slack, args)

    def _check_token(self, request: web.Request, args: Json) -> str:
        """Returns the call's token, which must be the bot's or the app's."""
        in_body = args.pop("token", "")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or in_body
        if not token:
            raise Refusal("not_authed")
        if token not in (self._slack.bot_token, self._slack.app_token):
            raise Refusal("invalid_auth")
        return token


async def _arguments(request: web.Request) -> Json:
    args: Json = {**request.query, **await request.post()}
    if "files" in args:
        args["files"] = json.loads(args["files"])
    if request.content_type == "application/json" and request.body_exists:
        args |= await request.json()
    return args


def _auth_test(slack: FakeSlack, args: Json) -> Json:
    who = {"user": BOT_NAME.lower(), "user_id": BOT_USER, "bot_id": BOT_ID}
    return {"url": slack.url, "team": "Playground", "team_id": TEAM, "is_enterprise_install": False, **who}


def _open_connection(slack: FakeSlack, args: Json) -> Json:
    return {"url": f"ws{slack.url.removeprefix('http')}link?ticket={slack.delivery.issue_ticket()}"}


def _post_message(slack: FakeSlack, args: Json) -> Json:
    if args["channel"] in slack.workspace.people:
        args = {**args, "channel": slack.workspace.direct_channel(args["channel"]).id}
    channel = channel_in(slack, args)
    content = _content(args) | _author(args)
    if args.get("thread_ts") and args.get("reply_broadcast"):
        content = without(content, *PERSONA) | {"subtype": "thread_broadcast"}
    message = slack.workspace.post(channel, content, args.get("thread_ts"))
    return {"channel": channel.id, "ts": message["ts"], "message": message}


def _post_ephemeral(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    thread = args.get("thread_ts")
    message = _content(args) | _author(args)
    # In a thread with no replies yet the call succeeds, and nobody sees the message.
    if thread and not channel.replies.get(thread):
        return {"message_ts": slack.workspace.next_ts()}
    return {"message_ts": slack.workspace.post_ephemeral(channel.id, args["user"], message, thread)}


def _update(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    dropped = ["blocks", *(key for key in ("metadata", "attachments") if key in args)]
    after = without(message_in(channel, args["ts"]), *dropped) | _content(args)
    after["edited"] = {"user": BOT_ID, "ts": slack.workspace.next_ts()}
    slack.workspace.replace(channel, after)
    return {"channel": channel.id, "ts": after["ts"], "text": after["text"], "message": after}


def _delete(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    message = message_in(channel, args["ts"])
    slack.workspace.remove(channel, message["ts"])
    return {"channel": channel.id, "ts": message["ts"]}


def _replies(slack: FakeSlack, args: Json) -> Json:
    """Returns a thread as one page. It opens with the root, however old that is."""
    thread = channel_in(slack, args).thread(args["ts"])
    if not thread:
        raise Refusal("thread_not_found")
    oldest = float(args.get("oldest") or 0)
    return {"messages": [thread[0], *(reply for reply in thread[1:] if float(reply["ts"]) > oldest)], "has_more": False}


def _history(slack: FakeSlack, args: Json) -> Json:
    """Returns a channel's own messages as one page, newest first."""
    oldest, latest = float(args.get("oldest") or 0), float(args.get("latest") or "inf")
    edges = (oldest, latest) if str(args.get("inclusive")).lower() in ("true", "1") else ()
    messages = sorted(channel_in(slack, args).messages.values(), key=lambda message: -float(message["ts"]))
    in_span = (one for one in messages if oldest < float(one["ts"]) < latest or float(one["ts"]) in edges)
    shown = [one for one in in_span if not is_reply(one) or one.get("subtype") == "thread_broadcast"]
    return {"messages": shown, "has_more": False}


def _channel_info(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    if channel.im_with:
        return {"channel": {"id": channel.id, "is_im": True, "user": channel.im_with, "is_archived": False}}
    kind = {"is_channel": not channel.private, "is_group": channel.private, "is_private": channel.private}
    kind["is_mpim"] = channel.group_dm
    never = dict.fromkeys(("is_im", "is_archived"), False)
    shared = dict.fromkeys(("is_shared", "is_ext_shared"), channel.shared)
    state = {"is_member": True, "is_general": channel.id == GENERAL, "context_team_id": TEAM}
    return {"channel": {"id": channel.id, "name": channel.name, **kind, **never, **shared, **state}}


def _members(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    return {"members": [person.id for person in slack.workspace.people.values() if channel.is_open_to(person)]}


def _user_info(slack: FakeSlack, args: Json) -> Json:
    person = _person(slack, args)
    user = {"id": person.id, "team_id": person.team, "name": person.name.lower(), "real_name": person.name}
    usual = dict.fromkeys(("deleted", "is_bot", "is_admin", "is_owner", "is_restricted"), False)
    profile = {"display_name": person.name, "real_name": person.name}
    return {"user": {**user, **usual, "profile": profile, **person.traits}}


def _user_channels(slack: FakeSlack, args: Json) -> Json:
    person, kinds = _person(slack, args), kinds_in(args)
    channels = (each for each in slack.workspace.channels.values() if each.kind in kinds)
    return {"channels": [{"id": each.id} for each in channels if each.is_open_to(person)]}


def _add_reaction(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, args)
    ts = message_in(channel, args["timestamp"])["ts"]
    if not slack.workspace.set_reaction(channel, ts, args["name"], BOT_USER, present=True):
        raise Refusal("already_reacted")
    return {}


def _begin_upload(slack: FakeSlack, args: Json) -> Json:
    return slack.files.begin_upload(args["filename"])


def _complete_upload(slack: FakeSlack, args: Json) -> Json:
    channel = channel_in(slack, {"channel": args["channel_id"]}) if args.get("channel_id") else None
    files = slack.files.complete_uploads(args["files"])
    if channel:
        content = {"text": str(args.get("initial_comment", "")), "files": files, "upload": False}
        slack.workspace.post(channel, content | _author({}), args.get("thread_ts"))
    return {"files": files}


def _file_info(slack: FakeSlack, args: Json) -> Json:
    if not (file := slack.files.described.get(str(args["file"]))):
        raise Refusal("file_not_found")
    return {"file": file}


def _publish_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.publish(args["user_id"], args["view"], args.get("hash"))}


def _open_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.open(args["trigger_id"], args["view"])}


def _update_view(slack: FakeSlack, args: Json) -> Json:
    return {"view": slack.surfaces.update(args["view_id"], args["view"], args.get("hash"))}


METHODS: dict[str, Callable[[FakeSlack, Json], Json]] = {
    "auth.test": _auth_test,
    "apps.connections.open": _open_connection,
    "chat.postMessage": _post_message,
    "chat.postEphemeral": _post_ephemeral,
    "chat.update": _update,
    "chat.delete": _delete,
    "conversations.history": _history,
    "conversations.replies": _replies,
    "conversations.info": _channel_info,
    "conversations.members": _members,
    "users.info": _user_info,
    "users.conversations": _user_channels,
    "reactions.add": _add_reaction,
    "files.getUploadURLExternal": _begin_upload,
    "files.completeUploadExternal": _complete_upload,
    "files.info": _file_info,
    "views.publish": _publish_view,
    "views.open": _open_view,
    "views.update": _update_view,
}


def channel_in(slack: FakeSlack, args: Json) -> Channel:
    if args["channel"] not in slack.workspace.channels:
        raise Refusal("channel_not_found")
    return slack.workspace.channels[args["channel"]]


def kinds_in(args: Json) -> list[str]:
    """Returns the kinds of channel that a listing asks for with `types`. By default it asks for public ones."""
    try:
        return [_KINDS[name.strip()] for name in str(args.get("types") or "public_channel").split(",")]
    except KeyError:
        raise Refusal("invalid_types") from None


def _person(slack: FakeSlack, args: Json) -> Member:
    if args["user"] not in slack.workspace.people:
        raise Refusal("user_not_found")
    return slack.workspace.people[args["user"]]


def message_in(channel: Channel, ts: str) -> Json:
    if ts not in channel.messages:
        raise Refusal("message_not_found")
    return channel.messages[ts]


def _author(args: Json) -> Json:
    persona = {key: str(args[key]) for key in PERSONA if args.get(key)}
    if persona:
        return {"bot_id": BOT_ID, "app_id": APP, "subtype": "bot_message", **persona}
    return {"bot_id": BOT_ID, "app_id": APP, **_AS_ITSELF}


def _content(args: Json) -> Json:
    given = {key: args[key] for key in ("blocks", "attachments", "metadata") if args.get(key)}
    return {"text": str(args.get("text", "")), **given}
