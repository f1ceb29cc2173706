"""The stand-in's delivery of events, with a record of each, and over signed HTTP on request."""

import asyncio
import hashlib
import hmac
import ipaddress
import json
import secrets
import time
from collections import deque
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

import aiohttp

from bot.playground.fake_slack.delivery import Delivery, Envelope, _offer
from bot.playground.fake_slack.workspace import HISTORY


class WatchedDelivery(Delivery):
    def __init__(self, chance, changed):
        super().__init__(chance, changed)
        self.signing_secret = secrets.token_hex(16)
        self.envelopes = deque(maxlen=HISTORY)
        self.unacked = 0
        self.events_url = None
        self._session = None

    @property
    def reachable(self):
        return bool(self.events_url or self.sockets)

    def send(self, envelope):
        self._note(envelope)
        super().send(envelope)

    async def ask(self, envelope):
        self._note(envelope)
        return await super().ask(envelope)

    async def close(self):
        await super().close()
        if self._session:
            await self._session.close()

    def _note(self, envelope):
        self.envelopes.append(envelope)
        self.unacked += 1

    def _acknowledge(self, envelope_id, response):
        if envelope_id in self._open:
            self.unacked -= 1
        super()._acknowledge(envelope_id, response)

    async def _transmit(self, envelope, acked):
        if not self.events_url:
            return await super()._transmit(envelope, acked)
        await self._post(self.events_url, envelope)
        return acked.is_set()

    def use_url(self, url: str | None) -> None:
        if url is not None and not _is_loopback(url):
            raise ValueError(f"events_url must be an http URL on loopback, not {url!r}")
        self.events_url = url
        self._routes_changed()

    def ask_reconnect(self) -> None:
        for socket in self.sockets:
            self._spawn(_offer(socket, {"type": "disconnect", "reason": "refresh_requested"}))

    async def _post(self, url: str, envelope: Envelope) -> None:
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


def _signed(envelope: Envelope, secret: str) -> tuple[bytes, dict[str, str]]:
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
