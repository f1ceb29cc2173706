"""The commands that Redis ran, from its MONITOR feed, with a script's own commands put down to that script."""

import asyncio
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

_LINE = re.compile(r'\+\S+ \[\d+ (\S+)\] "(\w+)"(.*)')
_ARGUMENT = re.compile(r'"((?:[^"\\]+|\\.)*)"')
_WORKSPACE = re.compile(r"^roundtable:T\w+:")
_IDENTIFIER = re.compile(r"[\w.-]*\d[\w.-]*")
_END = b"end-of-traffic"


@dataclass
class Traffic:
    """By kind, which is a command or a script with the shape of its first key."""

    sent: Counter[str] = field(default_factory=Counter)
    inside: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The commands that each kind of script ran."""

    @property
    def total_inside(self) -> int:
        return sum(commands.total() for commands in self.inside.values())

    def read(self, feed: Iterable[str]) -> None:
        """A script is listed before the commands that it runs, and nothing comes between them."""
        kind = ""
        for line in feed:
            if not (found := _LINE.match(line)):
                continue
            client, command = found[1], found[2].upper()
            if client == "lua":
                self.inside[kind][command] += 1
            else:
                kind = _kind(command, _ARGUMENT.findall(found[3]))
                self.sent[kind] += 1

    def breakdown(self, per: float) -> Iterator[str]:
        yield "    sent  inside"
        for kind, count in self.sent.most_common():
            inside = self.inside.get(kind, Counter())
            yield f"{count / per:8.2f}{inside.total() / per:8.2f}  {kind}  {' '.join(inside)}".rstrip()


def _kind(command: str, arguments: list[str]) -> str:
    if command == "EVAL":
        source = arguments[0].encode().decode("unicode_escape").encode("latin-1")
        command, arguments[0] = "EVALSHA", hashlib.sha1(source, usedforsecurity=False).hexdigest()
    if command == "EVALSHA":
        command = f"script {arguments[0][:7]}"
    key = next((argument for argument in arguments if _WORKSPACE.match(argument)), "")
    return f"{command} {_IDENTIFIER.sub('*', _WORKSPACE.sub('', key))}".rstrip()


@asynccontextmanager
async def monitoring(port: int, traffic: Traffic) -> AsyncIterator[None]:
    """The feed is only kept while it runs, and read afterwards, so as to take little CPU from the bot."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**30)
    writer.write(b"MONITOR\r\n")
    await reader.readline()
    try:
        yield
        writer.write(b"ECHO " + _END + b"\r\n")
        feed = await reader.readuntil(b"\r\n" + _END)
    finally:
        writer.close()
    traffic.read(feed.decode().split("\r\n"))
