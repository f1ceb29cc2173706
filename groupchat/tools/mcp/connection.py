"""The connection to one MCP server, shared by every discussion.

One task opens and closes it, because the SDK's cancel scopes must be left by the task that entered them. Callers
only borrow its client. A call is sent once at most: whatever is retried here happens before it is sent.
"""

import asyncio
import importlib
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import anyio

from groupchat.models.variables import Unset
from groupchat.tools.mcp.servers import McpServer, Unreachable

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult
    from mcp.types import Tool as Listed

logger = logging.getLogger(__name__)

# Long enough for a launcher such as npx to download the server first.
_CONNECT_SECONDS = 60
_PROBE_SECONDS = 5
_LONGEST_PAUSE = 60
_MOST_PAGES = 100


class NotSent(Exception):
    """The server could not be reached, so the call had no effect."""


@dataclass
class _Link:
    client: "Client"
    scope: anyio.CancelScope
    calls: int = 0
    suspect: bool = False


class ServerConnection:
    def __init__(self, name: str, server: McpServer) -> None:
        self.name = name
        self.server = server
        self.listed: list[Listed] = []
        self.failure: str | None = "It is not connected. Enter the Toolbox with `async with`."
        self._link: _Link | None = None
        self._scope: anyio.CancelScope | None = None
        self._owner: asyncio.Task[None] | None = None
        self._attempted = asyncio.Event()
        self._wanted = asyncio.Event()
        self._closing = False

    async def open(self, seconds: float) -> None:
        """Starts connecting, and waits up to `seconds` for the first attempt, which then goes on in the background."""
        self._closing = False
        self._attempted, self._wanted = asyncio.Event(), asyncio.Event()
        self.failure = "It has not answered yet. If that lasts, check that it is an MCP server and can start."
        self._owner = asyncio.create_task(self._keep_connected(), name=f"mcp {self.name}")
        with suppress(TimeoutError):
            await asyncio.wait_for(self._attempted.wait(), seconds)

    async def close(self) -> None:
        self._closing = True
        self._link = None
        self._wanted.set()
        if self._scope:
            self._scope.cancel()
        if self._owner:
            await asyncio.shield(self._owner)
        self._owner = None
        self._end_attempt("Its connection has been closed.")

    async def call(self, tool: str, arguments: dict[str, Any]) -> "CallToolResult":
        """Calls a tool. Raises `NotSent`, or else whatever went wrong after the call was sent."""
        link = await self._working_link()
        link.calls += 1
        try:
            async with asyncio.timeout(self.server.timeout):
                return await link.client.call_tool(tool, arguments)
        except Exception:
            link.suspect = True
            raise
        finally:
            link.calls -= 1

    async def _working_link(self) -> _Link:
        if (link := self._link) and not await self._is_responsive(link):
            link.scope.cancel()
            if self._link is link:
                self._link = None
        if self._link is None and self._owner:
            self._wanted.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._attempted.wait(), _CONNECT_SECONDS)
        if self._link is None:
            raise NotSent
        return self._link

    async def _is_responsive(self, link: _Link) -> bool:
        """Finds a dead or stuck server before a call is risked on it. One that is only busy is left to work."""
        if link.calls and not link.suspect:
            return True
        try:
            async with asyncio.timeout(min(self.server.timeout, _PROBE_SECONDS)):
                self.listed = await _list_tools(link.client)
        except Exception:
            return False
        link.suspect = False
        return True

    async def _keep_connected(self) -> None:
        await asyncio.to_thread(importlib.import_module, "groupchat.tools.mcp.transports")
        pause = 1
        while not self._closing:
            try:
                await self._connect_and_wait()
                pause = 1
            except Exception as error:
                failure = _advice(error, self.server)
                if failure != self.failure:
                    logger.warning("The MCP server %s is down. %s", self.name, failure)
                self._end_attempt(failure)
                if not self._closing:
                    self._wanted.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._wanted.wait(), pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    async def _connect_and_wait(self) -> None:
        """Connects, and returns once the link is given up."""
        from groupchat.tools.mcp.transports import open_client

        connected = False
        try:
            with anyio.move_on_after(_CONNECT_SECONDS) as self._scope:
                async with open_client(self.name, self.server) as client:
                    self.listed = await _list_tools(client)
                    self._scope.deadline = math.inf
                    self._link, connected = _Link(client, self._scope), True
                    self._end_attempt(None)
                    await anyio.sleep_forever()
        except Exception:
            if not (connected and self._scope and self._scope.cancel_called):
                raise
        finally:
            self._link = self._scope = None
        if not connected and not self._closing:
            raise Unreachable(f"It gave no answer in {_CONNECT_SECONDS} s. Check that it is an MCP server.")

    def _end_attempt(self, failure: str | None) -> None:
        self.failure = failure
        self._attempted.set()
        self._attempted = asyncio.Event()


async def _list_tools(client: "Client") -> "list[Listed]":
    tools: list[Listed] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _advice(error: BaseException, server: McpServer) -> str:
    """Tells the operator what to check, in our own words, since an error's text can quote a header or the URL."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Unreachable):
        return str(error)
    if isinstance(error, Unset):
        return f"It needs the environment variable {error.name}. Set it and restart."
    if server.url:
        return "No MCP server answered at its url. Check that it is running, and the url's path (often /mcp)."
    return "It exited or did not speak MCP. Check its command, args and env; the log has what it last wrote."
