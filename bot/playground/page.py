"""Serves the page, keeps each open tab up to date over a socket, and does what its person asks."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from aiohttp import web

from bot.playground.delivery import Delivery
from bot.playground.notice import Notice
from bot.playground.people import People
from bot.playground.views import message_view
from bot.playground.workspace import BOT_USER, GENERAL, YOU, Json

STARTERS = (
    "@roundtable should we move billing to usage-based pricing next quarter?",
    "@roundtable should a team of eight rewrite its monolith as services?",
    "@roundtable is a four-day week worth trying at a 30-person company?",
)

MAX_TYPED = 40_000
FRAME_SECONDS = 0.03

_STATIC = Path(__file__).with_name("static")
# Named here because some systems map .js to a type that browsers refuse for modules.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@dataclass(eq=False)
class _Tab:
    request: web.Request
    viewer: str = YOU
    channel: str = GENERAL
    # What the tab has not been sent yet: its whole channel, some of its messages, answers to its requests.
    needs_channel: bool = False
    stale: set[str] = field(default_factory=set)
    answers: list[Json] = field(default_factory=list)
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    def on_change(self, channel: str | None, ts: str | None) -> None:
        if channel == self.channel and ts:
            self.stale.add(ts)
        self.wake.set()


class Page:
    def __init__(self, people: People, delivery: Delivery) -> None:
        self.notice: Notice | None = None
        self.starters = list(STARTERS)
        self._people = people
        self._workspace = people.workspace
        self._delivery = delivery
        self._tabs: set[_Tab] = set()

    def add_to(self, app: web.Application) -> None:
        for path in ("/", "/archives/{channel}", "/archives/{channel}/{message}", "/static/{name}"):
            app.router.add_get(path, _serve_file)
        app.router.add_get("/page", self._serve_socket)

    def close(self) -> None:
        for tab in self._tabs:
            if tab.request.transport:
                tab.request.transport.abort()

    async def _serve_socket(self, request: web.Request) -> web.StreamResponse:
        socket, tab = web.WebSocketResponse(compress=False), _Tab(request)
        await socket.prepare(request)
        self._tabs.add(tab)
        self._workspace.watchers.append(tab.on_change)
        sender = asyncio.create_task(self._keep_current(tab, socket))
        try:
            async for frame in socket:
                try:
                    self._act(tab, json.loads(frame.data))
                except (LookupError, ValueError, TypeError):
                    tab.answers.append({"type": "problem", "text": "That is no longer possible here."})
                tab.wake.set()
        finally:
            sender.cancel()
            self._workspace.watchers.remove(tab.on_change)
            self._tabs.remove(tab)
        return socket

    def _act(self, tab: _Tab, request: object) -> None:
        match request:
            case {"type": "open", "channel": str(channel)}:
                tab.channel = channel if channel in self._workspace.channels else GENERAL
                tab.needs_channel = True
            case {"type": "say", "text": str(text), "thread": str() | None as thread} if text.strip():
                ts = self._people.say(text[:MAX_TYPED], user=tab.viewer, channel=tab.channel, thread=thread)
                called = f"<@{BOT_USER}>" in self._workspace.channels[tab.channel].messages[ts]["text"]
                tab.answers.append({"type": "said", "ts": ts, "thread": thread, "calledBot": called})
            case {"type": "react", "ts": str(ts), "name": str(name), "present": bool(present)}:
                self._people.react(tab.channel, ts, name, tab.viewer, present=present)
            case {"type": "click", "ts": str(ts), "id": str(action)}:
                self._people.click(tab.channel, ts, action, tab.viewer)
            case _:
                raise ValueError("not a request that the page makes")

    async def _keep_current(self, tab: _Tab, socket: web.WebSocketResponse) -> None:
        shown = None
        with suppress(ConnectionError):
            while True:
                await tab.wake.wait()
                tab.wake.clear()
                overview = self._overview(tab)
                frames = [overview] if overview != shown else []
                frames += [*self._message_frames(tab), *tab.answers]
                shown, tab.answers = overview, []
                for frame in frames:
                    await socket.send_json(frame)
                await asyncio.sleep(FRAME_SECONDS)

    def _overview(self, tab: _Tab) -> Json:
        people, channels = self._workspace.people.values(), self._workspace.channels.values()
        return {
            "type": "overview",
            "botConnected": self._delivery.reachable,
            "notice": asdict(self.notice) if self.notice else None,
            "starters": list(self.starters),
            "channels": [{"id": each.id, "name": each.name, "private": each.private} for each in channels],
            "people": [{"name": each.name, "app": each.id == BOT_USER} for each in people if each.id != tab.viewer],
        }

    def _message_frames(self, tab: _Tab) -> list[Json]:
        whole, stale = tab.needs_channel, tab.stale
        tab.needs_channel, tab.stale = False, set()
        if not (whole or stale):
            return []
        channel = self._workspace.channels[tab.channel]
        visible = channel.messages | {
            each["ts"]: each
            for each in self._workspace.ephemerals
            if (each["channel"], each["visible_to"]) == (channel.id, tab.viewer)
        }
        changed = sorted(visible if whole else stale & visible.keys())
        views = [message_view(self._workspace, channel, visible[ts], tab.viewer) for ts in changed]
        gone = list(stale - visible.keys())
        return [{"type": "messages", "channel": channel.id, "whole": whole, "changed": views, "gone": gone}]


async def _serve_file(request: web.Request) -> web.Response:
    name = request.match_info.get("name", "index.html")
    for path in _STATIC.iterdir():
        if path.name == name and path.suffix in _TYPES:
            body = path.read_bytes()
            return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)
    raise web.HTTPNotFound
