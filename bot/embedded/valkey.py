"""The Redis that runs when REDIS_URL is not set: a real server, private to one process and one folder."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

import anyio
from redis.asyncio import Redis, RedisError

from bot.embedded.child import GRACE_SECONDS, Child, supervised
from bot.embedded.data_folder import fetch, fetched_path, locked, write_whole, writing_to
from bot.embedded.progress import Progress, Report, unreported
from bot.errors import SetupError

_OLDEST = (6, 2)  # pydocket needs XAUTOCLAIM.
_LONGEST_SOCKET_PATH = 100  # The kernel allows 104 bytes on macOS and 108 on Linux.
_LOAD_SECONDS = 120

_OPTIONS = (
    *("--port", "0"),
    *("--unixsocketperm", "600"),
    *("--appendonly", "yes"),
    *("--appendfsync", "always"),
    *("--save", ""),
    *("--maxmemory-policy", "noeviction"),
)


@dataclass(frozen=True)
class _Build:
    """A server's make and version. Valkey and Redis cannot read each other's files, nor those of a later release."""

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

    def can_read_data_of(self, earlier: "_Build | None") -> bool:
        if earlier is None:
            return self.version >= _OLDEST
        return self.family == earlier.family and self.version >= earlier.version


@asynccontextmanager
async def embedded_redis(data_dir: Path, report: Report = unreported) -> AsyncIterator[str]:
    """Run a server on the data in `data_dir`, and yield its `unix://` URL."""
    folder = data_dir.absolute() / "redis"
    async with _claim(folder, report) as server_lock:
        program = await find_server(data_dir, report)
        with _socket_path(folder) as socket:
            with writing_to(folder):
                child = Child(
                    [program, *_OPTIONS, "--unixsocket", socket], folder / "server.log", inherit=[server_lock]
                )
            remedy = f"Fix that, move {folder} away to start with no discussions, or set REDIS_URL."
            answers = partial(_answers, socket)
            async with supervised(child, "The embedded Redis", answers, patience=_LOAD_SECONDS, remedy=remedy):
                write_whole(folder / "written-by", await _banner(program))
                write_whole(folder / "socket-path", str(socket))
                yield _url(socket)


async def running_url(data_dir: Path) -> str | None:
    """Give the URL of the server that another command is running on this data folder, if there is one."""
    record = data_dir / "redis" / "socket-path"
    if record.exists() and await _answers(socket := record.read_text(encoding="utf-8")):
        return _url(socket)
    return None


async def find_server(data_dir: Path, report: Report = unreported) -> Path:
    """Find a server that can read the data in `data_dir`, and fetch one into that folder if there is none."""
    data_dir = data_dir.absolute()
    record = data_dir / "redis" / "written-by"
    earlier = _Build.parse(record.read_text(encoding="utf-8")) if record.exists() else None

    async def suits(program: Path) -> bool:
        build = _Build.parse(await _banner(program))
        return build is not None and build.can_read_data_of(earlier)

    # One was fetched only if this folder chose it, so it outranks whatever has been installed since.
    fetched = fetched_path(data_dir, "valkey-server")
    for candidate in (fetched, shutil.which("valkey-server"), shutil.which("redis-server")):
        if candidate and await suits(Path(candidate)):
            return Path(candidate).absolute()

    if earlier is None or earlier.family == "Valkey":
        spec = f"valkey-server >={earlier.release}" if earlier else "valkey-server"
        otherwise = "install valkey-server or redis-server, or set REDIS_URL"
        await fetch(data_dir, "valkey-server", spec, report, otherwise=otherwise)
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


async def _banner(program: Path) -> str:
    """Ask `program` what it is. Gives an empty text if it does not run."""
    try:
        with anyio.fail_after(10):
            answer = await anyio.run_process([program, "--version"], stdin=subprocess.DEVNULL)
    except (OSError, subprocess.SubprocessError):
        return ""
    return answer.stdout.decode(errors="replace")


@asynccontextmanager
async def _claim(folder: Path, report: Report) -> AsyncIterator[int]:
    """Take the folder, and yield the lock that the server is to inherit.

    Two locks tell a live owner, which is an error at once, from the server of a killed owner, which is on
    its way out and worth waiting for.
    """
    waiting = partial(report, Progress("Waiting for the last run's Redis to stop"))
    in_use = (
        f"Another Roundtable process is using {folder.parent}. Stop it, or give this one its own "
        "ROUNDTABLE_DATA_DIR. To have several processes share the work, set REDIS_URL to one Redis."
    )
    left_open = (
        f"A Redis server from an earlier run still has {folder} open. Stop it (its process id is "
        "at the start of each line of server.log there), or set REDIS_URL."
    )
    async with (
        locked(folder / "owner.lock", patience=1, if_busy=in_use),
        locked(folder / "server.lock", on_wait=waiting, patience=GRACE_SECONDS + 5, if_busy=left_open) as server_lock,
    ):
        yield server_lock


@contextmanager
def _socket_path(folder: Path) -> Iterator[str]:
    beside_data = str(folder / "redis.sock")
    if len(os.fsencode(beside_data)) <= _LONGEST_SOCKET_PATH:
        yield beside_data
        return
    # TMPDIR can be too long as well.
    with tempfile.TemporaryDirectory(prefix="roundtable-", dir="/tmp") as short:
        yield f"{short}/redis.sock"


def _url(socket: str) -> str:
    return f"unix://{quote(socket)}"


async def _answers(socket: str) -> bool:
    """Ping the server. One that is still loading its file accepts connections, but answers with an error."""
    try:
        async with Redis.from_url(_url(socket), socket_timeout=2) as redis:
            return bool(await redis.ping())
    except RedisError:
        return False
