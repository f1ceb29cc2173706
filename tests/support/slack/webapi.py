"""The stand-in's Web API, with Slack's checks of each call, a record of the calls, and failures on request."""

import asyncio
import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from bot.playground.fake_slack.webapi import WebApi, kinds_in
from bot.playground.fake_slack.workspace import HISTORY, Json, Refusal
from tests.support.slack.faults import Faults
from tests.support.slack.methods import METHODS, Method
from tests.support.slack.pings import Ping, live_mentions
from tests.support.slack.rates import Buckets, RateLimited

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
_AFTER_THE_WORK = ("drop_after", "internal_error_after")


@dataclass
class Call:
    method: str
    args: Json
    time: float  # by `time.monotonic()`
    error: str | None = None  # Slack's name for it, or the fault that was ordered


_CALL = web.RequestKey("call", Call)
_RETRY_AFTER = web.RequestKey("retry_after", int)


class WatchedApi(WebApi):
    def __init__(self, slack, rates):
        super().__init__(slack)
        self._buckets = Buckets() if rates else None
        self.calls = deque(maxlen=HISTORY)
        self.deleted = deque(maxlen=HISTORY)
        self.pings = []
        self.faults = Faults()
        self.closing = asyncio.Event()

    async def serve(self, request):
        call = request[_CALL] = Call(request.match_info["method"], {}, time.monotonic())
        response = await super().serve(request)
        self.calls.append(call)
        if _RETRY_AFTER in request:
            response.set_status(429)
            response.headers["Retry-After"] = str(request[_RETRY_AFTER])
        if call.error == "500":
            return web.Response(status=500, text="Internal Server Error")
        if call.error == "stall":
            await self.closing.wait()
        if call.error in ("drop_before", "drop_after", "stall") and request.transport:
            request.transport.abort()
        return response

    async def _answer(self, request):
        call = request[_CALL]
        try:
            if call.method not in METHODS:
                raise Refusal("unknown_method", req_method=call.method)
            call.args = await _arguments(request, METHODS[call.method])
            self._admit(request, call.method, call.args)
            return self._perform(request, call.method, call.args)
        except Refusal as refusal:
            call.error = call.error or refusal.error
            if isinstance(refusal, RateLimited):
                request[_RETRY_AFTER] = refusal.retry_after
            raise

    def _admit(self, request, name, args):
        method = METHODS[name]
        if (self._check_token(request, args) == self._slack.app_token) != method.app_level:
            raise Refusal("not_allowed_token_type")
        _check_arguments(method, args)
        self._check_scopes(name, args)
        if self._buckets:
            self._buckets.take(name, str(args.get("channel")), method.rates)

    def _check_scopes(self, name: str, args: Json) -> None:
        """A call needs a scope for each kind of channel that it reads."""
        channel = self._slack.workspace.channels.get(args.get("channel", ""))
        kinds = [channel.kind if channel else "channel"]
        if name == "users.conversations":
            kinds = kinds_in(args)
        for needed in map(METHODS[name].scope_in, kinds):
            if needed and needed not in self._slack.scopes:
                raise Refusal("missing_scope", needed=needed, provided=",".join(sorted(self._slack.scopes)))

    def _perform(self, request, name, args):
        fault = self.faults.next_for(name, args)
        if fault == "429":
            raise RateLimited(retry_after=1)
        if fault and fault not in _AFTER_THE_WORK:
            raise Refusal(fault)
        channel = self._slack.workspace.channels.get(args.get("channel") or args.get("channel_id"))
        before = channel and channel.messages.get(args.get("ts"))
        answer = METHODS[name].handler(self._slack, args)
        if name == "chat.delete":
            self.deleted.append({**before, "channel": channel.id})
        elif name in ("chat.postMessage", "chat.update"):
            self._note_pings(answer["channel"], answer["message"])
        elif name == "files.completeUploadExternal" and channel:
            self._note_pings(channel.id, channel.messages[max(channel.messages)])
        if fault:
            request[_CALL].error = fault
            raise Refusal("internal_error")
        return answer

    def _note_pings(self, channel, message):
        self.pings += (Ping(channel, message["ts"], target) for target in live_mentions(message))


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
