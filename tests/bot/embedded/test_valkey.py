import asyncio
import os
import signal
import socket
import stat
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
from docket import Docket, Worker
from redis.asyncio import Redis

from bot.embedded import data_folder
from bot.embedded.progress import Progress
from bot.embedded.valkey import embedded_redis, find_server
from bot.errors import SetupError
from tests.support.redis_server import RedisServer, server_program

OWNER = """
import asyncio, pathlib, signal, sys
from redis.asyncio import Redis
from bot.embedded.valkey import embedded_redis

async def main():
    async with embedded_redis(pathlib.Path(sys.argv[1])) as url, Redis.from_url(url) as redis:
        await redis.set("acknowledged", "yes")
        try:
            print(url, flush=True)
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.3)  # Time for a server that got the signal too to act on it.
            await redis.set("farewell", "yes")

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job inherits it as ignored.
asyncio.run(main())
"""


@pytest.fixture
def on_path(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The only folder on PATH, empty."""
    server_program()
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "sleep").symlink_to("/bin/sleep")
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def data_dir(tmp_path: Path, on_path: Path) -> Path:
    """A new data folder on a machine that has a server installed."""
    (on_path / "valkey-server").symlink_to(server_program())
    return tmp_path / "data"


@pytest.fixture
def no_channel(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(data_folder, "CHANNEL", (tmp_path / "no-channel").as_uri())


def pretend_server(path: Path, banner: str) -> Path:
    path.write_text(f"#!/bin/sh\necho '{banner}'\n")
    path.chmod(0o755)
    return path


@asynccontextmanager
async def owner(data_dir: Path) -> AsyncIterator[tuple[asyncio.subprocess.Process, str]]:
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", OWNER, data_dir, stdout=asyncio.subprocess.PIPE, start_new_session=True
    )
    try:
        assert process.stdout is not None
        yield process, (await process.stdout.readline()).decode().strip()
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def socket_of(url: str) -> Path:
    return Path(unquote(url.removeprefix("unix://")))


def listens(url: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(socket_of(url))) == 0


async def stored(data_dir: Path, key: str) -> object:
    async with embedded_redis(data_dir) as url, Redis.from_url(url) as redis:
        return await redis.get(key)


async def test_the_server_is_private_durable_and_gone_afterwards(data_dir: Path) -> None:
    async with embedded_redis(data_dir) as url, Redis.from_url(url) as redis:
        config = await redis.config_get("*")
        assert stat.S_IMODE(socket_of(url).stat().st_mode) == 0o600
    assert (config["port"], config["maxmemory-policy"]) == ("0", "noeviction")
    assert (config["appendonly"], config["appendfsync"]) == ("yes", "always")
    assert not listens(url)


@pytest.mark.parametrize("name", ["a b#?%41é", "long" * 40], ids=["odd", "long"])
async def test_jobs_run_whatever_the_folder_is_called(data_dir: Path, name: str) -> None:
    done: list[str] = []

    async def job(word: str) -> None:
        done.append(word)

    async with embedded_redis(data_dir.parent / name) as url, Docket(url=url) as docket:
        await docket.add(job)("hello")
        async with Worker(docket) as worker:
            await worker.run_until_finished()
    assert done == ["hello"]


async def test_a_second_process_is_pointed_to_redis_url(data_dir: Path) -> None:
    async with owner(data_dir) as (_, url):
        with pytest.raises(SetupError, match=r"Another Roundtable process.*REDIS_URL"):
            await stored(data_dir, "anything")
        assert listens(url)


async def test_the_server_dies_with_a_killed_owner(data_dir: Path) -> None:
    async with owner(data_dir) as (process, url), asyncio.timeout(10):
        assert listens(url)
        process.kill()
        while listens(url):  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_a_restart_right_after_a_kill_has_what_was_acknowledged(data_dir: Path) -> None:
    async with owner(data_dir) as (process, _):
        process.kill()
        assert await stored(data_dir, "acknowledged") == b"yes"


async def test_ctrl_c_leaves_the_server_up_until_its_owner_is_done(data_dir: Path) -> None:
    async with owner(data_dir) as (process, _), asyncio.timeout(30):
        os.killpg(process.pid, signal.SIGINT)
        await process.wait()
    assert await stored(data_dir, "farewell") == b"yes"


async def test_damaged_data_is_explained_and_left_alone(data_dir: Path) -> None:
    await stored(data_dir, "anything")
    files = list((data_dir / "redis").rglob("*.aof"))
    for file in files:
        file.write_text("nonsense\n")
    with pytest.raises(SetupError, match=r"did not start: it exited.*server\.log"):
        await stored(data_dir, "anything")
    assert {file.read_text() for file in files} == {"nonsense\n"}


async def test_a_data_folder_that_cannot_be_made_names_the_setting(data_dir: Path) -> None:
    data_dir.write_text("a file")
    with pytest.raises(SetupError, match="ROUNDTABLE_DATA_DIR"):
        await stored(data_dir, "anything")


@pytest.mark.usefixtures("no_channel")
async def test_a_server_too_old_for_the_jobs_is_passed_over(tmp_path: Path, on_path: Path) -> None:
    pretend_server(on_path / "redis-server", "Redis server v=6.0.16")
    with pytest.raises(SetupError, match=r"Could not download valkey-server.*REDIS_URL"):
        await find_server(tmp_path)
    recent = pretend_server(on_path / "redis-server", "Redis server v=6.2.0")
    assert await find_server(tmp_path) == recent


@pytest.mark.usefixtures("no_channel")
async def test_a_folder_keeps_to_the_kind_of_server_that_wrote_it(tmp_path: Path, on_path: Path) -> None:
    (tmp_path / "redis").mkdir()
    (tmp_path / "redis" / "written-by").write_text("Redis server v=7.4.1")
    pretend_server(on_path / "valkey-server", "Valkey server v=9.1.0")
    redis = pretend_server(on_path / "redis-server", "Redis server v=8.0.2")
    assert await find_server(tmp_path) == redis

    pretend_server(redis, "Redis server v=7.0.15")
    with pytest.raises(SetupError, match=r"written by Redis 7\.4"):
        await find_server(tmp_path)


@pytest.mark.slow
async def test_with_none_installed_one_is_fetched_even_after_an_interruption(
    tmp_path: Path, on_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    # In a process of its own, because a cancelled download's threads go on writing for as long as theirs lives.
    interrupted = (
        "import asyncio, os, pathlib, sys; from bot.embedded.valkey import find_server;"
        "asyncio.run(find_server(pathlib.Path(sys.argv[1]), lambda progress: progress.done_bytes and os._exit(9)))"
    )
    first_try = await asyncio.create_subprocess_exec(sys.executable, "-c", interrupted, tmp_path)
    if await first_try.wait() != 9 and not os.environ.get("CI"):
        pytest.skip("Valkey cannot be downloaded here.")
    assert list((tmp_path / "programs").glob("*.partial-*"))
    assert not data_folder.fetched_path(tmp_path, "valkey-server").exists()

    seen: list[tuple[Progress, threading.Thread]] = []
    async with (
        embedded_redis(tmp_path, lambda progress: seen.append((progress, threading.current_thread()))) as url,
        Redis.from_url(url) as redis,
    ):
        await redis.set("kept", "yes")
    assert {thread for _, thread in seen} == {threading.current_thread()}
    last = seen[-1][0]
    assert last.total_bytes and last.done_bytes == last.total_bytes
    assert not list((tmp_path / "programs").glob("*.partial-*"))

    monkeypatch.setattr(data_folder, "CHANNEL", (tmp_path / "no-channel").as_uri())
    pretend_server(on_path / "valkey-server", "Valkey server v=99.0.0")
    assert await stored(tmp_path, "kept") == b"yes"


def test_the_test_server_comes_back_from_a_crash_with_its_data(tmp_path: Path) -> None:
    with RedisServer(tmp_path, "--appendfsync", "always") as server:
        with server.client() as client:
            client.set("kept", "yes")
        server.kill()
        server.start()
        with server.client() as client:
            assert client.get("kept") == b"yes"
