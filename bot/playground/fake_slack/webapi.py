"""The Web API's front door: encodings, tokens, scopes and rates, then the method."""

import json
from contextlib import suppress

from aiohttp import web

from bot.playground.fake_slack.methods import METHODS, Method
from bot.playground.fake_slack.rates import Buckets, RateLimited
from bot.playground.fake_slack.slack import FakeSlack
from bot.playground.fake_slack.workspace import Json, Refusal

_STRUCTURED = ("blocks", "attachments", "metadata", "view", "files")
_IDENTIFIERS = (
    "channel",
    "user",
    "ts",
    "thread_ts",
    "message_ts",
    "timestamp",
    "name",
    "channel_id",
    "user_id",
    "trigger_id",
)


class WebApi:
    def __init__(self, slack: FakeSlack, rates: bool) -> None:
        self._slack = slack
        self._buckets = Buckets() if rates else None

    async def serve(self, request: web.Request) -> web.Response:
        try:
            response = web.json_response({"ok": True, **await self._answer(request)})
        except Refusal as refusal:
            response = web.json_response(refusal.body)
            if isinstance(refusal, RateLimited):
                response.set_status(429)
                response.headers["Retry-After"] = str(refusal.retry_after)
        response.headers["x-oauth-scopes"] = ",".join(sorted(self._slack.scopes))
        self._slack.workspace.changed()
        return response

    async def _answer(self, request: web.Request) -> Json:
        name = request.match_info["method"]
        if name not in METHODS:
            raise Refusal("unknown_method", req_method=name)
        args = await _arguments(request, METHODS[name])
        self._admit(request, name, args)
        return self._perform(request, name, args)

    def _admit(self, request: web.Request, name: str, args: Json) -> None:
        method, in_body = METHODS[name], args.pop("token", "")
        self._check_token(method, request.headers.get("Authorization", "").removeprefix("Bearer ") or in_body)
        _check_arguments(method, args)
        self._check_scope(method, args)
        if self._buckets:
            self._buckets.take(name, str(args.get("channel")), method.rates)

    def _perform(self, request: web.Request, name: str, args: Json) -> Json:
        return METHODS[name].handler(self._slack, args)

    def _check_token(self, method: Method, token: object) -> None:
        if not token:
            raise Refusal("not_authed")
        if token not in (self._slack.bot_token, self._slack.app_token):
            raise Refusal("invalid_auth")
        if (token == self._slack.app_token) != method.app_level:
            raise Refusal("not_allowed_token_type")

    def _check_scope(self, method: Method, args: Json) -> None:
        channel = self._slack.workspace.channels.get(args.get("channel", ""))
        needed = method.scope_in(channel.kind) if channel else method.scope
        if needed and needed not in self._slack.scopes:
            raise Refusal("missing_scope", needed=needed, provided=",".join(sorted(self._slack.scopes)))


async def _arguments(request: web.Request, method: Method) -> Json:
    args: Json = dict(request.query)
    if request.content_type != "application/json":
        args.update(await request.post())
    elif method.reads_json and (raw := await request.read()):
        try:
            body = json.loads(raw)
        except ValueError:
            raise Refusal("invalid_json") from None
        if not isinstance(body, dict):
            raise Refusal("json_not_object")
        args |= body
    for key in _STRUCTURED:
        if isinstance(args.get(key), str):
            # What does not parse stays text, and the method refuses it under its own name for that.
            with suppress(ValueError):
                args[key] = json.loads(args[key])
    return {key: value for key, value in args.items() if value is not None}


def _check_arguments(method: Method, args: Json) -> None:
    for key in method.required:
        if not args.get(key):
            raise Refusal("invalid_arguments", f"missing required field: {key}")
    for key in _IDENTIFIERS:
        if not isinstance(args.get(key, ""), str):
            raise Refusal("invalid_arguments", f"{key} must be a string")
