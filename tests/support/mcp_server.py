"""A real MCP server, made with the official SDK. Run it as a script: over stdio, or with `--http PORT`."""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("notes", log_level="ERROR")


def write(line: str) -> None:
    with Path(os.environ["NOTES_FILE"]).open("a") as notes:
        notes.write(line + "\n")


@server.tool()
def add_note(text: str) -> str:
    """Appends a line to the notes."""
    write(text)
    return f"Noted: {text}"


@server.tool()
async def hang() -> str:
    """Never answers. Notes when it starts and when it is cancelled."""
    write("hanging")
    try:
        await asyncio.Event().wait()
    finally:
        write("cancelled")
    return "unreachable"


@server.tool()
async def freeze() -> str:
    """Blocks the whole server."""
    write("freezing")
    time.sleep(120)  # noqa: ASYNC251
    return "thawed"


@server.tool()
def die() -> str:
    """Exits in the middle of the call."""
    write("dying")
    os._exit(1)


@server.tool(structured_output=False)
def flood() -> str:
    """Returns 10 MB, and writes 1 MB to stderr."""
    print("noise " * 170_000, file=sys.stderr)
    return "start " + "x" * 10_000_000 + " end"


@server.tool()
def fail() -> str:
    """Raises an error."""
    raise ValueError("the notebook is full")


@server.tool()
def pid() -> int:
    """The server's process id."""
    return os.getpid()


@server.tool(structured_output=False)
def environment() -> str:
    """The server's environment, as JSON."""
    return json.dumps(dict(os.environ))


@server.tool()
def authorization(context: Context) -> str:
    """The Authorization header of this request."""
    return str(context.request_context.request.headers.get("authorization"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--http", type=int, metavar="PORT")
    if port := parser.parse_args().http:
        server.run("streamable-http", host="127.0.0.1", port=port)
    else:
        server.run()
