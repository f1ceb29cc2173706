"""Holds every tool that a program has, and finds those that an agent's grants name."""

import asyncio
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from groupchat.functions import Function
from groupchat.tools.calls import Tool
from groupchat.tools.mcp.connection import ServerConnection
from groupchat.tools.mcp.servers import McpServer
from groupchat.tools.sandbox import Sandbox, python_tool
from groupchat.tools.typed import function_tool

_DEFAULT_SANDBOX = Sandbox()


@dataclass(frozen=True)
class Granted:
    """The tools that one agent may call."""

    tools: Mapping[str, Tool]
    """The tools, by the name that a model calls."""
    unavailable: tuple[str, ...] = ()
    """The grants whose servers are down."""


class Toolbox:
    """The tools that agents can be granted: functions, MCP servers and the `python` sandbox.

    Enter it with `async with` to connect the servers. With none it holds nothing open, and need not be entered.
    """

    def __init__(
        self,
        functions: Iterable[Callable[..., Any] | Function] = (),
        *,
        mcp_servers: Mapping[str, McpServer] = {},
        sandbox: Sandbox = _DEFAULT_SANDBOX,
    ) -> None:
        self._connections = {name: ServerConnection(name, server) for name, server in mcp_servers.items()}
        self._cached_tool = lru_cache(maxsize=256)(function_tool)
        self._named = {"python": python_tool(sandbox)}
        self._referenced: dict[str, Tool] = {}
        self._entries = 0
        for function in (Function.read(each, None) for each in functions):
            tool = self._tool_of(function.resolve())
            _add(self._named, tool)
            self._referenced[function.reference] = tool

    async def __aenter__(self) -> Self:
        self._entries += 1
        if self._entries == 1:
            try:
                await asyncio.gather(*(each.open() for each in self._connections.values()))
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._entries -= 1
        if self._entries == 0:
            await asyncio.gather(*(each.close() for each in self._connections.values()))

    @property
    def failures(self) -> Mapping[str, str]:
        """The servers that are down now, each with what to do about it."""
        return {name: each.failure for name, each in self._connections.items() if each.failure}

    def granted(self, grants: Sequence[str | Function]) -> Granted:
        """Finds the granted tools. Raises a readable `LookupError` if a grant names nothing or two share a name."""
        tools: dict[str, Tool] = {}
        unavailable: dict[str, None] = {}
        remote: set[tuple[str, str]] = set()
        for grant in grants:
            if isinstance(grant, Function):
                _add(tools, self._resolved(grant))
            elif grant in self._named:
                _add(tools, self._named[grant])
            elif (connection := self._connection_for(grant)).failure:
                unavailable[grant] = None
            else:
                for listed in connection.offered(grant.removeprefix(f"{connection.name}.")):
                    if (connection.name, listed.name) not in remote:
                        remote.add((connection.name, listed.name))
                        _add(tools, connection.tool(listed))
        return Granted(tools, tuple(unavailable))

    def _connection_for(self, grant: str) -> ServerConnection:
        servers = [name for name in self._connections if grant.startswith(f"{name}.")]
        if not servers:
            known = ", ".join([*self._named, *(f"{name}.*" for name in self._connections)])
            raise LookupError(f"There is no tool named {grant}. The tools are: {known}.")
        return self._connections[max(servers, key=len)]

    def _resolved(self, function: Function) -> Tool:
        # A closure that comes back from a log is only a reference, which no import can follow.
        if function.given is None and function.reference in self._referenced:
            return self._referenced[function.reference]
        try:
            return self._tool_of(function.resolve())
        except Exception as error:
            raise LookupError(f"The tool {function.reference} could not be loaded: {error}") from error

    def _tool_of(self, function: Callable[..., Any]) -> Tool:
        if isinstance(function, Hashable):
            return self._cached_tool(function)
        return function_tool(function)


def _add(tools: dict[str, Tool], tool: Tool) -> None:
    if tools.setdefault(tool.spec.name, tool) is not tool:
        raise LookupError(f"Two tools are named {tool.spec.name}. Rename one, or leave one out.")
