"""Serves the page, keeps each open tab up to date over a socket, and does what its person asks."""

import asyncio
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from aiohttp import web

from bot.playground.fake_slack.slack import SHORTCUTS, FakeSlack
from bot.playground.fake_slack.workspace import BOT_USER, TEAM, Json
from bot.playground.ui.tab import HOME, Tab
from bot.playground.ui.views import form_view, message_view

STARTERS = (
    "@roundtable should we move billing to usage-based pricing next quarter?",
    "@roundtable Postgres, MySQL or SQLite for our internal tools?",
    "@roundtable incident: checkout errors jumped at 14:05, ten minutes after a deploy. What is going on?",
    "@roundtable should we open in Berlin? with a CFO, a works council rep and a customer",
    "@roundtable premortem: we launch the new app in May",
    "@roundtable brainstorm ways to get new users to their first success sooner",
    "@roundtable roleplay: I ask my manager for a raise",
    "@roundtable what can you do?",
)
"""Each works without framing, which is off on a slow local model."""

MAX_REQUEST = 72_000_000
"""This leaves room for the 50 MB of files that a message may carry, in base64."""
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


@dataclass(frozen=True)
class Notice:
    """What the page says about the model, and about the progress of its download."""

    title: str
    detail: str = ""
    done_bytes: int | None = None
    total_bytes: int | None = None
    state: Literal["working", "ready", "failed"] = "working"


class Page:
    def __init__(self, slack: FakeSlack) -> None:
        self.notice: Notice | None = None
        self._slack = slack
        self._workspace = slack.workspace

    def add_to(self, app: web.Application) -> None:
        for path in ("/", "/home", "/archives/{channel}", "/archives/{channel}/{message}", "/static/{name}"):
            app.router.add_get(path, _serve_file)
        app.router.add_get("/page", self._serve_socket)

    async def _serve_socket(self, request: web.Request) -> web.StreamResponse:
        socket, tab = web.WebSocketResponse(compress=False, max_msg_size=MAX_REQUEST), Tab(self._slack)
        await socket.prepare(request)
        self._workspace.watchers.append(tab.on_change)
        sender = asyncio.create_task(self._keep_current(tab, socket))
        try:
            async for frame in socket:
                tab.receive(frame.data)
        finally:
            sender.cancel()
            self._workspace.watchers.remove(tab.on_change)
        return socket

    async def _keep_current(self, tab: Tab, socket: web.WebSocketResponse) -> None:
        shown: list[Json] = []
        with suppress(ConnectionError):
            while True:
                await tab.wake.wait()
                tab.wake.clear()
                state = [self._overview(tab), self._surfaces(tab)]
                frames = [frame for frame in state if frame not in shown]
                frames += [*self._message_frames(tab), *tab.answers]
                shown, tab.answers = state, []
                for frame in frames:
                    await socket.send_json(frame)
                await asyncio.sleep(FRAME_SECONDS)

    def _overview(self, tab: Tab) -> Json:
        people, viewer = self._workspace.people.values(), self._workspace.people[tab.viewer]
        channels = [each for each in self._workspace.channels.values() if each.is_open_to(viewer)]
        return {
            "type": "overview",
            "botConnected": self._slack.delivery.reachable,
            "notice": asdict(self.notice) if self.notice else None,
            "starters": STARTERS,
            "shortcuts": list(SHORTCUTS.items()) if viewer.team == TEAM else [],
            "channels": [
                {"id": each.id, "name": each.name, "private": each.private} for each in channels if not each.im_with
            ],
            "dm": next((each.id for each in channels if each.im_with), None),
            "people": [{"name": each.name, "app": each.id == BOT_USER} for each in people if each != viewer],
            "viewer": viewer.id,
            "viewers": [
                {"id": each.id, "name": each.name, "role": each.role} for each in people if each.id != BOT_USER
            ],
        }

    def _surfaces(self, tab: Tab) -> Json:
        surfaces = self._slack.surfaces
        home = surfaces.homes.get(tab.viewer) if tab.channel == HOME else None
        forms = {"home": home, "modal": surfaces.modals.get(tab.viewer)}
        drawn = {key: form and form_view(self._workspace, form, tab.viewer) for key, form in forms.items()}
        return {"type": "surfaces", **drawn}

    def _message_frames(self, tab: Tab) -> list[Json]:
        whole, stale = tab.needs_channel, tab.stale
        tab.needs_channel, tab.stale = False, set()
        if tab.channel == HOME or not (whole or stale):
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
        where = {"channel": channel.id, "visit": tab.visit}
        return [{"type": "messages", **where, "whole": whole, "changed": views, "gone": gone}]


async def _serve_file(request: web.Request) -> web.Response:
    name = request.match_info.get("name", "index.html")
    for path in _STATIC.iterdir():
        if path.name == name and path.suffix in _TYPES:
            body = path.read_bytes()
            return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)
    raise web.HTTPNotFound
