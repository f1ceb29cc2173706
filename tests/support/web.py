"""A web site on loopback, which is the only one that a test may fetch from."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer


class Site:
    def __init__(self):
        self.requests, self._answers = [], {}
        self.host = ""

    def has(self, path, body="", kind="text/html", *, status=200, **headers):
        """Serves `body` at the path, and returns its link."""
        self._answers[path] = (
            body.encode() if isinstance(body, str) else body,
            status,
            {"Content-Type": kind, **headers},
        )
        return f"http://{self.host}{path}"

    def redirects(self, path, to, **headers):
        return self.has(path, status=302, Location=to, **headers)

    @property
    def paths(self):
        return [request.path for request in self.requests]

    async def answer(self, request):
        self.requests.append(request)
        body, status, headers = self._answers.get(request.path, (b"", 404, {}))
        return web.Response(body=body, status=status, headers=headers)


@pytest.fixture
async def site():
    made, app = Site(), web.Application()
    app.router.add_get("/{path:.*}", made.answer)
    async with TestServer(app, host="127.0.0.1") as server:
        made.host = f"127.0.0.1:{server.port}"
        yield made
