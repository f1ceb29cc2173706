"""The Redis that runs when REDIS_URL is not set: a real server, private to one process and one folder."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from bot.embedded import conda
from bot.embedded.child import GRACE_SECONDS, Child, DidNotStart, kept_up, stopping
from bot.embedded.folders import LockBusy, locked, write_whole, writing_to
from bot.embedded.progress import Progress, Report, unreported
from bot.errors import SetupError

_OLDEST = (6, 2)  # pydocket needs XAUTOCLAIM.
_LONGEST_SOCKET_PATH = 100  # The kernel allows 104 bytes on macOS and 108 on Linux.
_LOAD_SECONDS = 120

_SETTINGS = {
    "port": "0",
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "save": "",
    "maxmemory-policy": "noeviction",
}


@dataclass(frozen=True)
class _Build:
    """Valkey and Redis cannot read each other's files, nor can a release read those of a later one."""

    family: str
    version: tuple[int, int]

    @classmethod
    def parse(cls, banner: str) -> "_Build | None":
        found = re.search(r"server v=(\d+)\.(\d+)", banner, re.IGNORECASE)
        if found is None:
            return None
        return cls("Redis" if banner.startswith("Redis") else "Valkey", (int(found[1]), int(found[2])))

    @property
    def release(self) -> str:
        return "{}.{}".format(*self.version)

    def can_follow(self, earlier: "_Build | None") -> bool:
        if earlier is None:
            return self.version >= _OLDEST
        return self.family == earlier.family and self.version >= earlier.version


@asynccontextmanager
async def embedded_redis(data_dir: Path, report: Report | None = None) -> AsyncIterator[str]:
    """Run a server on the data in `data_dir`, and yield its `unix://` URL."""
    report = report or unreported
    data_dir = data_dir.expanduser().absolute()
    folder = data_dir / "redis"
    async with AsyncExitStack() as stack:
        server_lock = await stack.enter_async_context(_claim(folder, report))
        program = await find_server(data_dir, report)
        socket = stack.enter_context(_socket_path(folder))
        settings = {**_SETTINGS, "unixsocket": str(socket)}
        options = [word for name, value in settings.items() for word in (f"--{name}", value)]
        with writing_to(folder):
            child = Child([program, *options], folder / "server.log", inherit=[server_lock])
        await stack.enter_async_context(stopping(child))
        try:
            await child.until(lambda: _answers(socket), patience=_LOAD_SECONDS)
        except DidNotStart as fault:
            raise SetupError(
                f"The embedded Redis did not start: {fault}\n"
                f"Fix that, move {folder} away to start with no discussions, or set REDIS_URL."
            ) from None
        write_whole(_record(data_dir), await _banner(program))
        write_whole(folder / "socket-path", str(socket))
        await stack.enter_async_context(kept_up(child, "The embedded Redis"))
        yield f"unix://{quote(str(socket))}"


async def running_url(data_dir: Path) -> str | None:
    """The URL of the server that another command is running on this data folder, if there is one."""
    record = data_dir / "redis" / "socket-path"
    socket = Path(record.read_text(encoding="utf-8")) if record.exists() else None
    if socket and await _answers(socket):
        return f"unix://{quote(str(socket))}"
    return None


async def find_server(folder: Path, report: Report | None = None) -> Path:
    """A server that can read the data in the data folder `folder`, fetched into it if there is none."""
    folder = folder.expanduser().absolute()
    record = _record(folder)
    earlier = _Build.parse(record.read_text(encoding="utf-8")) if record.exists() else None

    async def suits(program: Path) -> bool:
        build = _Build.parse(await _banner(program))
        return build is not None and build.can_follow(earlier)

    # One was fetched only if this folder chose it, so it outranks whatever has been installed since.
    fetched = conda.fetched_path(folder, "valkey-server")
    for candidate in (fetched, shutil.which("valkey-server"), shutil.which("redis-server")):
        if candidate and await suits(Path(candidate)):
            return Path(candidate).absolute()

    if earlier is None or earlier.family == "Valkey":
        spec = f"valkey-server >={earlier.release}" if earlier else "valkey-server"
        otherwise = "install valkey-server or redis-server, or set REDIS_URL"
        await conda.fetch(folder, "valkey-server", spec, report or unreported, otherwise=otherwise)
        if await suits(fetched):
            return fetched
    if earlier is None:
        raise SetupError(
            f"{fetched} does not run. Delete {fetched.parents[1]} to download it again, "
            "install valkey-server or redis-server, or set REDIS_URL."
        )
    raise SetupError(
        f"The data in {record.parent} was written by {earlier.family} {earlier.release}, and no server here "
        f"can read it. Put {earlier.family.lower()}-server {earlier.release} or later on PATH, "
        "move that folder away to start with no discussions, or set REDIS_URL."
    )


def _record(data_dir: Path) -> Path:
    return data_dir / "redis" / "written-by"


async def _banner(program: Path) -> str:
    """What `program` says that it is, or nothing if it does not run."""

    def ask() -> bytes:
        return subprocess.check_output(
            [program, "--version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=10
        )

    try:
        return (await asyncio.to_thread(ask)).decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return ""


@asynccontextmanager
async def _claim(folder: Path, report: Report) -> AsyncIterator[int]:
    """Take the folder, and yield the lock that the server is to inherit.

    Two locks tell a live owner, which is an error at once, from the server of a killed owner, which is on
    its way out and worth waiting for.
    """
    waiting = Progress("Waiting for the last run's Redis to stop")
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(locked(folder / "owner.lock", patience=1))
        except LockBusy:
            raise SetupError(
                f"Another Roundtable process is using {folder.parent}. Stop it, or give this one its own "
                "ROUNDTABLE_DATA_DIR. To have several processes share the work, set REDIS_URL to one Redis."
            ) from None
        try:
            server_lock = await stack.enter_async_context(
                locked(folder / "server.lock", patience=GRACE_SECONDS + 5, on_wait=lambda: report(waiting))
            )
        except LockBusy:
            raise SetupError(
                f"A Redis server from an earlier run still has {folder} open. Stop it (its process id is "
                "at the start of each line of server.log there), or set REDIS_URL."
            ) from None
        yield server_lock


@contextmanager
def _socket_path(folder: Path) -> Iterator[Path]:
    beside_data = folder / "redis.sock"
    if len(os.fsencode(beside_data)) <= _LONGEST_SOCKET_PATH:
        yield beside_data
        return
    # TMPDIR can be too long as well.
    with tempfile.TemporaryDirectory(prefix="roundtable-", dir="/tmp") as short:
        yield Path(short) / "redis.sock"


async def _answers(socket: Path) -> bool:
    """A server that is still loading its file accepts connections, but does not say PONG."""
    try:
        async with asyncio.timeout(2):
            reader, writer = await asyncio.open_unix_connection(socket)
            try:
                writer.write(b"PING\r\n")
                return await reader.readline() == b"+PONG\r\n"
            finally:
                writer.close()
    except OSError:
        return False
