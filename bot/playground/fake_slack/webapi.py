"""The Web API's front door: it reads a call's arguments and checks its token, and then the method runs."""

import json

from aiohttp import web

from bot.playground.fake_slack.methods import METHODS
from bot.playground.fake_slack.slack import FakeSlack
from bot.playground.fake_slack.workspace import Json, Refusal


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
