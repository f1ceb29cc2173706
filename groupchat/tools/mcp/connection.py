"""The connection to one MCP server, shared by every discussion, and the tools that call through it.

One task opens and closes it, because the SDK's cancel scopes must be left by the task that entered them. Callers
only borrow its client. A call is sent once at most: whatever is retried here happens before it is sent.
"""

import asyncio
import importlib
import json
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio

from groupchat.models import ToolSpec
from groupchat.models.environment import Unset
from groupchat.tools.calls import Tool, check_schema, spec_name
from groupchat.tools.mcp.servers import McpServer, Unreachable, server_secrets
from groupchat.tools.results import MAX_ERROR, Outcome, Result, cut_middle, redact, without_invisibles

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, ContentBlock
    from mcp.types import Tool as Listed

logger = logging.getLogger(__name__)

_START_SECONDS = 10
# Long enough for a launcher such as npx to download the server first.
_CONNECT_SECONDS = 60
_PROBE_SECONDS = 5
_LONGEST_PAUSE = 60
_MOST_PAGES = 100
_LONGEST_DESCRIPTION = 2_000
_UNSURE = "The call may have had an effect, so check before repeating it."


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
        self._listed: list[Listed] = []
        self.failure: str | None = "It is not connected. Enter the Toolbox with `async with`."
        self._link: _Link | None = None
        self._scope: anyio.CancelScope | None = None
        self._owner: asyncio.Task[None] | None = None
        self._attempted = asyncio.Event()
        self._wanted = asyncio.Event()
        self._closing = False

    async def open(self) -> None:
        """Starts connecting, and waits a while for the first attempt, which then goes on in the background."""
        self._closing = False
        self._attempted, self._wanted = asyncio.Event(), asyncio.Event()
        self.failure = "It has not answered yet. If that lasts, check that it is an MCP server and can start."
        self._owner = asyncio.create_task(self._keep_connected(), name=f"mcp {self.name}")
        with suppress(TimeoutError):
            await asyncio.wait_for(self._attempted.wait(), _START_SECONDS)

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

    def offered(self, wanted: str) -> "list[Listed]":
        """Returns the server's tool of that name, or for `*` all that can be called."""
        usable = [listed for listed in self._listed if not _why_not_callable(listed)]
        if wanted == "*":
            return usable
        for listed in self._listed:
            if listed.name == wanted:
                if why := _why_not_callable(listed):
                    raise LookupError(f"The tool {wanted} of the server {self.name} cannot be used: {why}.")
                return [listed]
        has = ", ".join(listed.name for listed in usable) or "none"
        raise LookupError(f"The server {self.name} has no tool named {wanted}. It has: {has}.")

    def tool(self, listed: "Listed") -> Tool:
        """Makes a tool of one that the server lists. Only the operator waives approval, never the server's hints."""
        description = cut_middle(redact(listed.description or "", server_secrets(self.server)), _LONGEST_DESCRIPTION)
        parameters = {"type": "object", "properties": {}, **listed.input_schema}
        return Tool(
            ToolSpec(spec_name(f"{self.name}__{listed.name}"), without_invisibles(description), parameters),
            approval=self.server.approval and listed.name not in self.server.no_approval,
            repeatable=False,
            check=partial(check_schema, parameters),
            perform=partial(self._call, listed.name),
        )

    async def _call(self, tool: str, arguments: dict[str, Any]) -> Result:
        subject = f"The server {self.name}"
        secrets = server_secrets(self.server)
        link = await self._working_link()
        if link is None:
            advice = "Go on without it, or try later."
            return Result(Outcome.FAILED, f"{subject} is down, so the call was not sent. {advice}")
        link.calls += 1
        try:
            async with asyncio.timeout(self.server.timeout):
                answer = await link.client.call_tool(tool, arguments)
        except Exception as error:
            link.suspect = True
            if isinstance(error, TimeoutError):
                return Result(Outcome.UNKNOWN, f"{subject} gave no answer in {self.server.timeout:g} s. {_UNSURE}")
            if _is_refusal(error):
                reason = cut_middle(redact(str(error), secrets), MAX_ERROR)
                return Result(Outcome.FAILED, f"{subject} refused: {reason}")
            return Result(Outcome.UNKNOWN, f"{subject} failed during the call. {_UNSURE}")
        finally:
            link.calls -= 1
        text = redact(_text_of(answer), secrets)
        if answer.is_error:
            return Result(Outcome.FAILED, cut_middle(text, MAX_ERROR) or "The tool failed and gave no reason.")
        return Result(Outcome.OK, text or "Done.")

    async def _working_link(self) -> _Link | None:
        if (link := self._link) and not await self._is_responsive(link):
            link.scope.cancel()
            if self._link is link:
                self._link = None
        if self._link is None and self._owner:
            self._wanted.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._attempted.wait(), _CONNECT_SECONDS)
        return self._link

    async def _is_responsive(self, link: _Link) -> bool:
        """Finds a dead or stuck server before a call is risked on it. One that is only busy is left to work."""
        if link.calls and not link.suspect:
            return True
        try:
            async with asyncio.timeout(min(self.server.timeout, _PROBE_SECONDS)):
                self._listed = await _list_tools(link.client)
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
                    self._listed = await _list_tools(client)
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
        return f"It needs the environment variable {error}. Set it and restart."
    if server.url:
        return "No MCP server answered at its url. Check that it is running, and the url's path (often /mcp)."
    return "It exited or did not speak MCP. Check its command, args and env; the log has what it last wrote."


def _why_not_callable(listed: "Listed") -> str | None:
    if listed.execution and listed.execution.task_support == "required":
        return "it runs only as an MCP task, which Roundtable does not start"
    match listed.meta:
        case {"ui": {"visibility": list(audiences)}} if "model" not in audiences:
            return "its server keeps it for its own interface, and not for models"
    return None


def _is_refusal(error: Exception) -> bool:
    """Whether the error shows that the tool never ran. Any other may be a gateway's, or an answer that was lost."""
    from mcp import MCPError, SessionNotFoundError
    from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND

    if isinstance(error, SessionNotFoundError):
        return True
    return isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND)


def _text_of(answer: "CallToolResult") -> str:
    if not answer.content and answer.structured_content is not None:
        return json.dumps(answer.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, answer.content))


def _block_text(block: "ContentBlock") -> str:
    match block.type:
        case "text":
            return block.text
        case "resource":
            return getattr(block.resource, "text", f"[a file that is not text: {block.resource.uri}]")
        case "resource_link":
            return f"[{block.name}: {block.uri}]"
        case _:
            return f"[{block.type}, which cannot be shown]"
