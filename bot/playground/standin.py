"""The stand-in as a whole: one loopback server, and what its launcher can do there."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.errors import SetupError
from bot.playground.fake_slack.files import MAX_UPLOAD
from bot.playground.fake_slack.slack import FakeSlack
from bot.playground.fake_slack.statefile import StateFile
from bot.playground.fake_slack.webapi import WebApi
from bot.playground.ui.page import Notice, Page


class StandIn(FakeSlack):
    """A small Slack on a loopback port. Use it with `async with`, and only from that event loop.

    `routes` are served beside its own.
    """

    def __init__(
        self, port: int = 0, state_file: str | Path | None = None, routes: Iterable[web.RouteDef] = ()
    ) -> None:
        super().__init__()
        self._routes = list(routes)
        self._api = WebApi(self)
        self._page = Page(self)
        self._state = StateFile(Path(state_file), self.workspace) if state_file else None
        self._port = port

    async def __aenter__(self) -> Self:
        app = web.Application(middlewares=[self._only_our_own_page], client_max_size=MAX_UPLOAD + 1)
        app.router.add_route("*", "/api/{method}", self._api.serve)
        app.router.add_get("/link", self.delivery.serve_socket)
        app.add_routes(self._routes)
        self.files.add_to(app)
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
        self.url = self.files.url = f"http://127.0.0.1:{self._port}/"
        return self

    async def __aexit__(self, *exception: object) -> None:
        assert self._runner.server
        # Otherwise cleaning up would wait for the page's sockets and the app's.
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()
        await self.delivery.close()
        if self._state:
            await self._state.close()

    @web.middleware
    async def _only_our_own_page(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuses other sites. Any that is open in the browser can reach loopback, even under a name of its own."""
        host = request.headers.get("Host", "")
        ours = host in (f"127.0.0.1:{self._port}", f"localhost:{self._port}")
        if not ours or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text=f"The playground answers only at {self.url}")
        return await handler(request)

    @property
    def api_url(self) -> str:
        return f"{self.url}api/"

    def show(self, notice: Notice) -> None:
        self._page.notice = notice
        self.workspace.changed()
