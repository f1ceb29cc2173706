"""The stand-in's delivery of events, with a record of each, Slack's retries, and signed HTTP on request."""

import asyncio
import hashlib
import hmac
import ipaddress
import json
import secrets
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

import aiohttp

from bot.playground.fake_slack.delivery import Delivery, Envelope, is_set_within, offer
from bot.playground.fake_slack.workspace import HISTORY

MAX_SOCKETS = 10


@dataclass
class WatchedEnvelope(Envelope):
    retry_attempt: int = 0
    # Both by `time.monotonic()`. There is one entry in `sent_at` for each attempt.
    sent_at: list[float] = field(default_factory=list)
    acked_at: float | None = None

    def frame(self):
        if self.type != "events_api":
            return super().frame()
        reason = "timeout" if self.retry_attempt else ""
        return super().frame() | {"retry_attempt": self.retry_attempt, "retry_reason": reason}


class WatchedDelivery(Delivery):
    def __init__(self, chance, changed):
        super().__init__(changed)
        self.retry_delays = (0, 60, 300)
        self.signing_secret = secrets.token_hex(16)
        self.envelopes = deque(maxlen=HISTORY)
        self.unacked = 0
        self.events_url = None
        self._chance = chance
        self._session = None

    @property
    def reachable(self):
        return bool(self.events_url or self.sockets)

    def send(self, envelope):
        super().send(self._watch(envelope))

    async def ask(self, envelope):
        watched = self._watch(envelope)
        acked = await super().ask(watched)
        envelope.response = watched.response
        return acked

    async def close(self):
        await super().close()
        if self._session:
            await self._session.close()

    def _watch(self, envelope):
        self.envelopes.append(WatchedEnvelope(**vars(envelope)))
        self.unacked += 1
        return self.envelopes[-1]

    async def _listen(self, socket, request):
        if len(self.sockets) < MAX_SOCKETS:
            await super()._listen(socket, request)
        else:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            await socket.close()

    def _acknowledge(self, envelope_id, response):
        if envelope_id in self._open:
            self._open[envelope_id].acked_at = time.monotonic()
            self.unacked -= 1
        super()._acknowledge(envelope_id, response)

    async def _attempt(self, envelope):
        await super()._attempt(envelope)
        # Slack never repeats a click: it shows the person a warning instead.
        while envelope.type == "events_api" and envelope.retry_attempt < len(self.retry_delays):
            if envelope.acked.is_set() or await is_set_within(
                envelope.acked, self.retry_delays[envelope.retry_attempt]
            ):
                return
            envelope.retry_attempt += 1
            await super()._attempt(envelope)

    async def _transmit(self, envelope):
        envelope.sent_at.append(time.monotonic())
        if self.events_url:
            await self._post(self.events_url, envelope)
        else:
            await offer(self._chance.choice(list(self.sockets)), envelope.frame())
            await is_set_within(envelope.acked, self.ack_timeout)

    def use_url(self, url: str | None) -> None:
        if url is not None and not _is_loopback(url):
            raise ValueError(f"events_url must be an http URL on loopback, not {url!r}")
        self.events_url = url
        self._routes_changed()

    def drop_sockets(self) -> None:
        for request in self.sockets.values():
            if request.transport:
                request.transport.abort()
        self.sockets.clear()
        self._routes_changed()

    def ask_reconnect(self) -> None:
        for socket in self.sockets:
            self.spawn(offer(socket, {"type": "disconnect", "reason": "refresh_requested"}))

    async def _post(self, url: str, envelope: WatchedEnvelope) -> None:
        self._session = self._session or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        body, headers = _signed(envelope, self.signing_secret)
        with suppress(aiohttp.ClientError, TimeoutError):
            async with (
                asyncio.timeout(self.ack_timeout),
                self._session.post(url, data=body, headers=headers, allow_redirects=False) as response,
            ):
                answer = await response.text(errors="replace")
                if 200 <= response.status < 300:
                    self._acknowledge(envelope.id, _parsed(answer))


def _parsed(answer: str) -> object:
    """An answer that is not JSON is the text of a message."""
    try:
        return json.loads(answer)
    except ValueError:
        return {"text": answer} if answer else None


def _signed(envelope: WatchedEnvelope, secret: str) -> tuple[bytes, dict[str, str]]:
    body, content_type = json.dumps(envelope.payload), "application/json"
    if envelope.type != "events_api":
        fields = {"payload": body} if envelope.type == "interactive" else envelope.payload
        body, content_type = urlencode(fields), "application/x-www-form-urlencoded"
    now = str(int(time.time()))
    digest = hmac.new(secret.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": content_type,
        "X-Slack-Request-Timestamp": now,
        "X-Slack-Signature": f"v0={digest}",
    }
    if envelope.retry_attempt:
        headers |= {"X-Slack-Retry-Num": str(envelope.retry_attempt), "X-Slack-Retry-Reason": "http_timeout"}
    return body.encode(), headers


def _is_loopback(url: str) -> bool:
    parts = urlsplit(url)
    try:
        local = parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False
    return local and parts.scheme == "http"
