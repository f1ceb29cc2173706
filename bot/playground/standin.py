"""The stand-in as a whole: one loopback server, and what a test or a launcher can see and do there."""

import asyncio
import inspect
import os
import random
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.errors import SetupError
from bot.playground.fake_slack.delivery import Delivery, Envelope
from bot.playground.fake_slack.events import EVENT_SCOPES, Events
from bot.playground.fake_slack.faults import Fault, FaultHook
from bot.playground.fake_slack.files import MAX_UPLOAD, READ_SCOPE, Files
from bot.playground.fake_slack.interactions import COMMAND_SCOPE, Interactions
from bot.playground.fake_slack.methods import CUSTOMIZE, METHODS, Backend
from bot.playground.fake_slack.pings import Ping
from bot.playground.fake_slack.statefile import StateFile
from bot.playground.fake_slack.surfaces import Surfaces
from bot.playground.fake_slack.transcript import describe
from bot.playground.fake_slack.webapi import Call, WebApi
from bot.playground.fake_slack.workspace import BOT_ID, BOT_USER, GENERAL, TEAM, Json, Workspace
from bot.playground.ui.notice import Notice
from bot.playground.ui.page import Page

ALL_SCOPES = frozenset(
    {CUSTOMIZE, COMMAND_SCOPE, READ_SCOPE, *filter(None, EVENT_SCOPES.values())}
    | {scope for method in METHODS.values() for scope in (method.scope, method.private_scope, method.im_scope) if scope}
)

POLL_SECONDS = 0.05


class StandIn(Interactions):
    """A small, strict Slack. Use it with `async with`, and only from that event loop.

    `rates` enforces Slack's rate limits. `awkward` adds its duplicates, echoes, reordering and short
    pages, by a chance that `seed` makes repeatable. `routes` are served beside its own.
    """

    team_id = TEAM
    bot_user_id = BOT_USER
    bot_id = BOT_ID

    def __init__(
        self,
        port: int = 0,
        rates: bool = True,
        awkward: bool = True,
        scopes: Iterable[str] | None = None,
        state_file: str | Path | None = None,
        seed: int | None = None,
        routes: Iterable[web.RouteDef] = (),
    ) -> None:
        self._routes = list(routes)
        self.seed = random.randrange(1_000_000) if seed is None else seed
        chance, workspace = random.Random(self.seed), Workspace()
        granted = set(ALL_SCOPES if scopes is None else scopes)
        delivery, files, surfaces = Delivery(chance, workspace.changed), Files(workspace, granted), Surfaces(workspace)
        events = Events(workspace, delivery, granted, awkward, chance, surfaces.issue_trigger)
        super().__init__(workspace, events, files, surfaces, delivery, granted)
        self._backend = Backend(workspace, events, delivery, granted, awkward, chance, files, surfaces)
        self._api = WebApi(self._backend, rates)
        self._page = Page(self, self._delivery)
        self._state = StateFile(Path(state_file), workspace) if state_file else None
        self._port = port
        self.bot_token = files.bot_token = self._api.bot_token
        self.app_token = self._api.app_token
        self.signing_secret = self._delivery.signing_secret

    async def __aenter__(self) -> Self:
        app = web.Application(middlewares=[self._only_our_own_page], client_max_size=MAX_UPLOAD + 1)
        app.router.add_route("*", "/api/{method}", self._api.serve)
        app.router.add_get("/link", self._delivery.serve_socket)
        app.add_routes(self._routes)
        self._files.add_to(app)
        self._page.add_to(app)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        except OSError as error:
            await self._runner.cleanup()
            why = os.strerror(error.errno) if error.errno else error
            raise SetupError(
                f"The playground cannot listen on port {self._port}: {why}. "
                "Set ROUNDTABLE_PORT to another, or to 0 for any free one."
            ) from None
        self._port = self._runner.addresses[0][1]
        self._backend.url = self._files.url = f"http://127.0.0.1:{self._port}/"
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._api.closing.set()
        self._page.close()
        self._delivery.drop_sockets()
        await self._runner.cleanup()
        await self._delivery.close()
        if self._state:
            await self._state.close()

    @web.middleware
    async def _only_our_own_page(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any site open in the same browser can reach loopback, directly or under a name of its own."""
        host = request.headers.get("Host", "")
        ours = host in (f"127.0.0.1:{self._port}", f"localhost:{self._port}")
        if not ours or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text=f"The playground answers only at {self.url}")
        return await handler(request)

    # Where it is, and how the app is installed.

    @property
    def url(self) -> str:
        return self._backend.url

    @property
    def api_url(self) -> str:
        return f"{self.url}api/"

    @property
    def scopes(self) -> set[str]:
        return self._backend.scopes

    @scopes.setter
    def scopes(self, scopes: Iterable[str]) -> None:
        granted = set(scopes)
        self._backend.scopes.clear()
        self._backend.scopes.update(granted)

    @property
    def subscriptions(self) -> set[str]:
        """The events that the app gets, under their names in a manifest. By default, all."""
        return self._events.subscriptions

    @subscriptions.setter
    def subscriptions(self, names: Iterable[str]) -> None:
        self._events.subscriptions = set(names)

    @property
    def events_url(self) -> str | None:
        """When set, events go here as signed HTTP instead of over Socket Mode."""
        return self._delivery.events_url

    @events_url.setter
    def events_url(self, url: str | None) -> None:
        self._delivery.use_url(url)

    @property
    def retry_delays(self) -> Sequence[float]:
        return self._delivery.retry_delays

    @retry_delays.setter
    def retry_delays(self, seconds: Sequence[float]) -> None:
        self._delivery.retry_delays = seconds

    @property
    def ack_timeout(self) -> float:
        return self._delivery.ack_timeout

    @ack_timeout.setter
    def ack_timeout(self, seconds: float) -> None:
        self._delivery.ack_timeout = seconds

    # The page.

    def show(self, notice: Notice) -> None:
        self._page.notice = notice
        self.workspace.changed()

    @property
    def starters(self) -> list[str]:
        return self._page.starters

    @starters.setter
    def starters(self, messages: Iterable[str]) -> None:
        self._page.starters = list(messages)
        self.workspace.changed()

    # What has happened.

    def thread(self, ts: str, channel: str = GENERAL) -> list[Json]:
        return self.workspace.channels[channel].thread(ts)

    def messages(self, channel: str = GENERAL) -> list[Json]:
        return self.workspace.channels[channel].top_level()

    def file_content(self, file_id: str) -> bytes:
        return self.workspace.files[file_id].content

    @property
    def ephemerals(self) -> list[Json]:
        """Those that someone could see, each with its `channel` and `visible_to`."""
        return list(self.workspace.ephemerals)

    @property
    def deleted(self) -> list[Json]:
        return list(self._backend.deleted)

    @property
    def calls(self) -> list[Call]:
        return list(self._api.calls)

    @property
    def pings(self) -> list[Ping]:
        return list(self._backend.pings)

    @property
    def envelopes(self) -> list[Envelope]:
        return list(self._delivery.envelopes)

    @property
    def connections(self) -> int:
        return len(self._delivery.sockets)

    @property
    def unacked(self) -> int:
        """Envelopes that are waiting, in flight, or were given up on."""
        return self._delivery.unacked

    async def until(self, predicate: Callable[[], Any | Awaitable[Any]], timeout: float = 20) -> Any:
        """Wait for the predicate to give something true, and return that."""
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        deadline = loop.time() + timeout

        def wake(channel: str | None, ts: str | None) -> None:
            changed.set()

        self.workspace.watchers.append(wake)
        try:
            while True:
                changed.clear()
                result = predicate()
                if result := await result if inspect.isawaitable(result) else result:
                    return result
                if loop.time() >= deadline:
                    state = f"seed {self.seed}, {self.connections} sockets, {self.unacked} unacked"
                    seen = describe(self.workspace, self.calls)
                    raise TimeoutError(f"Still not so after {timeout} s ({state}).\n{seen}")
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await changed.wait()
        finally:
            self.workspace.watchers.remove(wake)

    # Trouble on request.

    def fail(self, method: str, how: str, times: float = 1, when: Callable[[Json], object] | None = None) -> None:
        """Make the next calls of a method fail, if `when` holds for their arguments.

        `how` is one of Slack's error names, "429" or "500", or: "drop_before" (the connection drops),
        "stall" (no answer ever comes), "drop_after" or "internal_error_after" (the work is done first).
        """
        if method not in METHODS:
            raise ValueError(f"The stand-in has no method {method!r}.")
        self._api.faults.planned.append(Fault(method, how, times, when))

    @property
    def fault_hook(self) -> FaultHook | None:
        return self._api.faults.hook

    @fault_hook.setter
    def fault_hook(self, hook: FaultHook | None) -> None:
        self._api.faults.hook = hook

    def drop_sockets(self) -> None:
        self._delivery.drop_sockets()

    def ask_reconnect(self) -> None:
        self._delivery.ask_reconnect()
