"""A stand-in, and the real SDK's clients pointed at it."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack

import pytest
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse
from slack_sdk.web.async_client import AsyncWebClient

from tests.support.browser import page  # noqa: F401
from tests.support.slack.scripted import ScriptedSlack


class App:
    """The least that a Slack app can be: it listens, keeps what it hears, and acks unless told not to."""

    def __init__(self, slack: ScriptedSlack, client: AsyncWebClient) -> None:
        self.requests = []
        self.acks = True
        self.answer = None  # goes with each ack that can carry one
        self.socket = SocketModeClient(slack.app_token, web_client=client, ping_interval=0.2)
        self.socket.proxy = None
        self.socket.socket_mode_request_listeners.append(self._hear)

    async def _hear(self, socket, request) -> None:
        self.requests.append(request)
        if self.acks:
            answer = self.answer if request.accepts_response_payload else None
            await socket.send_socket_mode_response(SocketModeResponse(request.envelope_id, answer))

    def payloads(self, kind: str) -> list[dict]:
        return [each.payload for each in self.requests if each.payload.get("type", each.type) == kind]

    def events(self, kind: str | None = None) -> list[dict]:
        """Each event once, optionally only those of one subtype or, lacking that, type."""
        unique = {r.payload["event_id"]: r.payload["event"] for r in self.requests if r.type == "events_api"}
        return [event for event in unique.values() if kind in (None, event.get("subtype", event["type"]))]


@pytest.fixture
def options(request) -> dict:
    return {"rates": False, "seed": 1} | getattr(request, "param", {})


@pytest.fixture
async def slack(options) -> AsyncIterator[ScriptedSlack]:
    async with ScriptedSlack(**options) as standin:
        yield standin


@pytest.fixture
def client(slack) -> AsyncWebClient:
    client = AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])
    client.proxy = None
    return client


@pytest.fixture
async def connect(slack, client) -> AsyncIterator[Callable]:
    async with AsyncExitStack() as stack:

        async def connect() -> App:
            app, before = App(slack, client), slack.connections
            stack.push_async_callback(app.socket.close)
            await app.socket.connect()
            await slack.until(lambda: slack.connections > before)
            return app

        yield connect


@pytest.fixture
async def app(connect) -> App:
    return await connect()
