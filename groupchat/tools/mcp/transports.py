"""Opens the SDK's client on a child process or on HTTP. Importing this module imports the SDK, which is slow."""

import asyncio
import logging
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from groupchat.models.environment import expanded
from groupchat.models.provider import is_loopback
from groupchat.tools.mcp.servers import McpServer, Unreachable, server_secrets
from groupchat.tools.results import redact, without_invisibles

logger = logging.getLogger(__name__)

_LARGEST_EVENT = 64 * 2**20
_STDERR_KEPT = 2_000
# The SDK makes the child the leader of a process group. A watcher in that group ends it once we or the server are
# gone, which covers our being killed while the server is too stuck to notice that its input has closed.
_KILL_WHEN_ORPHANED = (
    "(while kill -0 $PPID && kill -0 $$; do command -p sleep 1; done; kill -s KILL -- -$$)"
    ' </dev/null >/dev/null 2>&1 & exec "$@"'
)


@asynccontextmanager
async def open_client(name: str, server: McpServer) -> AsyncIterator[Client]:
    refusals: list[int] = []

    async def note_refusal(response: httpx2.Response) -> None:
        if response.status_code in (401, 403):
            refusals.append(response.status_code)

    async with AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(
                headers=expanded(server.headers),
                timeout=httpx2.Timeout(None, connect=10),
                trust_env=not is_loopback(server.url),
                event_hooks={"response": [note_refusal]},
            )
            transport = streamable_http_client(
                server.url,
                http_client=await stack.enter_async_context(http),
                max_sse_event_size=_LARGEST_EVENT,
                keep_open_on_network_error=True,
            )
        else:
            transport = stdio_client(_child(server), errlog=stack.enter_context(_stderr(name, server)))
        try:
            client = await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))
        except Exception as error:
            if refusals:
                raise Unreachable(f"It refused access (HTTP {refusals[-1]}). Check its headers.") from error
            raise
        yield client


def _child(server: McpServer) -> StdioServerParameters:
    env = expanded(server.env)
    program = shutil.which(server.command or "", path=env.get("PATH"))
    if program is None:
        raise Unreachable(f"The program {server.command} was not found. Install it, or give its full path.")
    return StdioServerParameters(
        command="/bin/sh", args=["-c", _KILL_WHEN_ORPHANED, "sh", program, *server.args], env=env
    )


@contextmanager
def _stderr(name: str, server: McpServer) -> Iterator[TextIO]:
    """Drains a child's stderr, and logs only its last words, only if the connection fails."""
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    kept = bytearray()

    def drain() -> None:
        with suppress(BlockingIOError):
            kept.extend(os.read(reading, 65_536))
        del kept[: -2 * _STDERR_KEPT]

    loop = asyncio.get_running_loop()
    loop.add_reader(reading, drain)
    with os.fdopen(writing, "w") as sink:
        try:
            yield sink
        except Exception:
            drain()
            if words := redact(kept.decode(errors="replace"), server_secrets(server))[-_STDERR_KEPT:].strip():
                logger.warning("The MCP server %s last wrote: %s", name, without_invisibles(words))
            raise
        finally:
            loop.remove_reader(reading)
            os.close(reading)
