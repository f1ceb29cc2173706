"""Gets events to the app over Socket Mode. What is sent while it is not connected waits until it is."""

import asyncio
import json
import secrets
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from bot.playground.fake_slack.workspace import APP, Json


@dataclass
class Envelope:
    """An event, a click or a command on its way to the app."""

    type: Literal["events_api", "interactive", "slash_commands"]
    payload: Json
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    acked: asyncio.Event = field(default_factory=asyncio.Event)
    # What came with the ack.
    response: Json | None = None

    def frame(self) -> Json:
        frame = {"envelope_id": self.id, "type": self.type, "payload": self.payload}
        answerable = self.type == "slash_commands" or self.payload.get("type") == "view_submission"
        return {**frame, "accepts_response_payload": answerable}


class Delivery:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.ack_timeout = 3.0
        self.sockets: dict[web.WebSocketResponse, web.Request] = {}
        self._changed = changed
        self._tickets: set[str] = set()
        self._reachable = asyncio.Event()
        self._open: dict[str, Envelope] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def reachable(self) -> bool:
        return bool(self.sockets)

    def send(self, envelope: Envelope) -> None:
        self.spawn(self._deliver(envelope))

    async def ask(self, envelope: Envelope) -> bool:
        """Send once, for a person who is waiting. Returns whether the ack came in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.ack_timeout):
                await self._deliver(envelope)
        return envelope.acked.is_set()

    def issue_ticket(self) -> str:
        ticket = secrets.token_urlsafe(16)
        self._tickets.add(ticket)
        return ticket

    async def serve_socket(self, request: web.Request) -> web.StreamResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets:
            raise web.HTTPUnauthorized(text="Each URL from apps.connections.open works once.")
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(timeout=1, compress=False)
        await socket.prepare(request)
        await self._listen(socket, request)
        return socket

    async def _listen(self, socket: web.WebSocketResponse, request: web.Request) -> None:
        self.sockets[socket] = request
        try:
            hello = {"num_connections": len(self.sockets), "connection_info": {"app_id": APP}}
            await offer(socket, {"type": "hello", **hello})
            self._routes_changed()
            async for frame in socket:
                with suppress(ValueError, KeyError, TypeError):
                    ack = json.loads(frame.data)
                    self._acknowledge(ack["envelope_id"], ack.get("payload"))
        finally:
            self.sockets.pop(socket, None)
            self._routes_changed()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs work that waits on the app, until it is done or the stand-in closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _routes_changed(self) -> None:
        if self.reachable:
            self._reachable.set()
        else:
            self._reachable.clear()
        self._changed()

    def _acknowledge(self, envelope_id: str, response: object) -> None:
        if envelope := self._open.pop(envelope_id, None):
            envelope.response = response if isinstance(response, dict) and response else None
            envelope.acked.set()
            self._changed()

    async def _deliver(self, envelope: Envelope) -> None:
        self._open[envelope.id] = envelope
        try:
            await self._attempt(envelope)
        finally:
            self._open.pop(envelope.id, None)

    async def _attempt(self, envelope: Envelope) -> None:
        while not self.reachable:
            await self._reachable.wait()
        await self._transmit(envelope)

    async def _transmit(self, envelope: Envelope) -> None:
        await offer(next(reversed(self.sockets)), envelope.frame())
        await is_set_within(envelope.acked, self.ack_timeout)


async def offer(socket: web.WebSocketResponse, frame: Json) -> None:
    """Sends a frame. One that is lost with its socket is no error: it goes unacknowledged, like any other."""
    with suppress(ConnectionError):
        await socket.send_json(frame)


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
