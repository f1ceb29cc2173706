"""Gets events to the app, over Socket Mode, and retries those that it does not acknowledge."""

import asyncio
import json
import random
import secrets
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from bot.playground.fake_slack.workspace import APP, Json

MAX_SOCKETS = 10


@dataclass
class Envelope:
    """An event, a click or a command on its way to the app."""

    type: Literal["events_api", "interactive", "slash_commands"]
    payload: Json
    retry_attempt: int = 0
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    # Both by `time.monotonic()`. There is one entry in `sent_at` for each attempt.
    sent_at: list[float] = field(default_factory=list)
    acked_at: float | None = None
    # What came with the ack.
    response: Json | None = None


class Delivery:
    def __init__(self, chance: random.Random, changed: Callable[[], None]) -> None:
        self.retry_delays: Sequence[float] = (0, 60, 300)
        self.ack_timeout = 3.0
        self.sockets: dict[web.WebSocketResponse, web.Request] = {}
        self._chance = chance
        self._changed = changed
        self._tickets: set[str] = set()
        self._reachable = asyncio.Event()
        self._open: dict[str, tuple[Envelope, asyncio.Event]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def reachable(self) -> bool:
        return bool(self.sockets)

    def send(self, envelope: Envelope) -> None:
        self._spawn(self._send_until_acked(envelope))

    async def ask(self, envelope: Envelope) -> bool:
        """Send once, for a person who is waiting. Returns whether the ack came in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.ack_timeout):
                await self._send_until_acked(envelope)
        return envelope.acked_at is not None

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
        if len(self.sockets) >= MAX_SOCKETS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            await socket.close()
            return socket
        self.sockets[socket] = request
        try:
            hello = {"num_connections": len(self.sockets), "connection_info": {"app_id": APP}}
            await _offer(socket, {"type": "hello", **hello})
            self._routes_changed()
            async for frame in socket:
                with suppress(ValueError, KeyError, TypeError):
                    ack = json.loads(frame.data)
                    self._acknowledge(ack["envelope_id"], ack.get("payload"))
        finally:
            self.sockets.pop(socket, None)
            self._routes_changed()
        return socket

    def drop_sockets(self) -> None:
        for request in self.sockets.values():
            if request.transport:
                request.transport.abort()
        self.sockets.clear()
        self._routes_changed()

    async def close(self) -> None:
        self.drop_sockets()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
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
        if envelope_id in self._open:
            envelope, acked = self._open.pop(envelope_id)
            envelope.acked_at = time.monotonic()
            envelope.response = response if isinstance(response, dict) and response else None
            acked.set()
            self._changed()

    async def _send_until_acked(self, envelope: Envelope) -> None:
        acked = asyncio.Event()
        self._open[envelope.id] = (envelope, acked)
        try:
            while not await self._attempt(envelope, acked):
                # Slack never repeats a click: it shows the person a warning instead.
                if envelope.type != "events_api" or envelope.retry_attempt >= len(self.retry_delays):
                    return
                if await _is_set_within(acked, self.retry_delays[envelope.retry_attempt]):
                    return
                envelope.retry_attempt += 1
        finally:
            self._open.pop(envelope.id, None)

    async def _attempt(self, envelope: Envelope, acked: asyncio.Event) -> bool:
        while not self.reachable:
            await self._reachable.wait()
        envelope.sent_at.append(time.monotonic())
        return await self._transmit(envelope, acked)

    async def _transmit(self, envelope: Envelope, acked: asyncio.Event) -> bool:
        await _offer(self._chance.choice(list(self.sockets)), _frame(envelope))
        return await _is_set_within(acked, self.ack_timeout)


def _frame(envelope: Envelope) -> Json:
    frame = {"envelope_id": envelope.id, "type": envelope.type, "payload": envelope.payload}
    retry = {
        "retry_attempt": envelope.retry_attempt,
        "retry_reason": "timeout" if envelope.retry_attempt else "",
    }
    answerable = envelope.type == "slash_commands" or envelope.payload.get("type") == "view_submission"
    return {**frame, "accepts_response_payload": answerable, **(retry if envelope.type == "events_api" else {})}


async def _offer(socket: web.WebSocketResponse, frame: Json) -> None:
    """Sends a frame. One that is lost with its socket is no error: it goes unacknowledged, like any other."""
    with suppress(ConnectionError):
        await socket.send_json(frame)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
