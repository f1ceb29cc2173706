"""The stand-in's Web API, with a record of its calls and failures on request."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from bot.playground.fake_slack.rates import RateLimited
from bot.playground.fake_slack.webapi import WebApi
from bot.playground.fake_slack.workspace import HISTORY, Json, Refusal
from tests.support.slack.faults import Faults
from tests.support.slack.pings import Ping, live_mentions

_AFTER_THE_WORK = ("drop_after", "internal_error_after")


@dataclass
class Call:
    method: str
    args: Json
    time: float  # by `time.monotonic()`
    error: str | None = None  # Slack's name for it, or the fault that was ordered


_CALL = web.RequestKey("call", Call)


class WatchedApi(WebApi):
    def __init__(self, slack, rates):
        super().__init__(slack, rates)
        self.calls = deque(maxlen=HISTORY)
        self.deleted = deque(maxlen=HISTORY)
        self.pings = []
        self.faults = Faults()
        self.closing = asyncio.Event()

    async def serve(self, request):
        call = request[_CALL] = Call(request.match_info["method"], {}, time.monotonic())
        response = await super().serve(request)
        self.calls.append(call)
        if call.error == "500":
            return web.Response(status=500, text="Internal Server Error")
        if call.error == "stall":
            await self.closing.wait()
        if call.error in ("drop_before", "drop_after", "stall") and request.transport:
            request.transport.abort()
        return response

    async def _answer(self, request):
        try:
            return await super()._answer(request)
        except Refusal as refusal:
            request[_CALL].error = request[_CALL].error or refusal.error
            raise

    def _admit(self, request, name, args):
        request[_CALL].args = args
        super()._admit(request, name, args)

    def _perform(self, request, name, args):
        fault = self.faults.next_for(name, args)
        if fault == "429":
            raise RateLimited(retry_after=1)
        if fault and fault not in _AFTER_THE_WORK:
            raise Refusal(fault)
        channel = self._slack.workspace.channels.get(args.get("channel") or args.get("channel_id"))
        before = channel and channel.messages.get(args.get("ts"))
        answer = super()._perform(request, name, args)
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
