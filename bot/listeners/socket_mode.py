"""Takes Slack's requests over Socket Mode.

The SDK's client retries one URL for ever, though a URL soon expires. Here each attempt asks Slack for its own.
"""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from bot.errors import SetupError
from bot.listeners.app import Listeners
from bot.slack import identity
from bot.slack.api import Json, SlackError

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 1
# A ping follows this much silence, and a socket that does not answer in half as long again is closed.
_HEARTBEAT_SECONDS = 5
# Between the starts of two attempts. At the longest, ten copies stay inside Slack's 50 URLs a minute.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15.0
_STEADY_SECONDS = 5

_UNREACHABLE = "Slack's socket cannot be reached. Check that WebSockets can leave this network."
_NO_URL = "Slack gives no address for its socket. Check the network, any proxy, and Slack's status page."
_CLOSED = "Slack's socket has closed, and is being opened again."
_DISCONNECTS = {
    "link_disabled": "Socket Mode is off for the Slack app. Turn it on in the app's settings.",
    "too_many_websockets": "Slack allows an app ten sockets. Start further copies with serve --worker-only.",
}


class Socket:
    """Keeps one WebSocket to Slack open, and passes what comes over it to the listeners."""

    def __init__(self, listeners: Listeners, client: AsyncWebClient, app_token: str) -> None:
        self._listeners, self._client, self._app_token = listeners, client, app_token
        self._problem: str | None = _UNREACHABLE
        self._greeted = asyncio.Event()
        self._pause = _FIRST_PAUSE
        self._answering: set[asyncio.Task[None]] = set()

    async def problem(self) -> str | None:
        """Returns why the socket is down. It is None from Slack's greeting until it closes or misses a ping."""
        return self._problem

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Opens the socket, waits until it is up, and yields the task that keeps it open."""
        async with aiohttp.ClientSession() as session:
            task = asyncio.create_task(self._keep_open(session))
            try:
                try:
                    await asyncio.wait_for(self._greeted.wait(), _CONNECT_SECONDS)
                except TimeoutError:
                    raise SetupError(self._problem) from None
                yield task
            finally:
                task.cancel()
                await asyncio.wait([task])
                for answer in self._answering:
                    answer.cancel()

    async def _keep_open(self, session: aiohttp.ClientSession) -> None:
        while True:
            began, retry_after = time.monotonic(), 0.0
            try:
                await self._connect(session)
            except SlackError as error:
                self._problem = identity.refusal(identity.APP_TOKEN, error) or _NO_URL
                retry_after = error.retry_after
            except (aiohttp.ClientError, OSError, ValueError):
                self._problem = _UNREACHABLE
            due = began + self._pause * random.uniform(1, 1.25)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            await asyncio.sleep(max(retry_after, due - time.monotonic()))

    async def _connect(self, session: aiohttp.ClientSession) -> None:
        ticket = await identity.try_token(self._client, identity.APP_TOKEN, self._app_token)
        url, proxy = ticket["url"], self._client.proxy
        closing = aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS)
        async with asyncio.timeout(_CONNECT_SECONDS):
            socket = await session.ws_connect(url, heartbeat=_HEARTBEAT_SECONDS, proxy=proxy, timeout=closing)
        async with socket:
            opened = time.monotonic()
            try:
                self._problem = await self._read(socket)
            finally:
                # An event is acknowledged on the socket that brought it.
                if self._answering:
                    await asyncio.wait(self._answering, timeout=_CLOSE_SECONDS)
                if time.monotonic() - opened > _STEADY_SECONDS:
                    self._pause = _FIRST_PAUSE

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> str:
        """Reads frames until the socket closes, and returns why it closed."""
        async for frame in socket:
            if frame.type is not aiohttp.WSMsgType.TEXT or not frame.data.startswith("{"):
                continue
            match json.loads(frame.data):
                case {"type": "hello"}:
                    self._problem = None
                    self._greeted.set()
                case {"type": "disconnect"} as notice:
                    return _DISCONNECTS.get(notice.get("reason", ""), _CLOSED)
                case {"envelope_id": envelope_id, "payload": payload}:
                    answer = asyncio.create_task(self._answer(socket, envelope_id, payload))
                    self._answering.add(answer)
                    answer.add_done_callback(self._answering.discard)
        return _CLOSED

    async def _answer(self, socket: aiohttp.ClientWebSocketResponse, envelope_id: str, payload: Json) -> None:
        """Handles a request and acknowledges it. Slack sends an event again if it is not acknowledged."""
        if (body := await self._listeners.answer(payload)) is None:
            return
        ack: dict[str, object] = {"envelope_id": envelope_id}
        if body:
            ack["payload"] = body
        with suppress(ConnectionError):
            await socket.send_json(ack)
