"""A real Redis for the tests, whether or not one is installed."""

import asyncio
import functools
import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from bot.embedded.child import Child, free_port
from bot.embedded.valkey import find_server

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "roundtable-tests"
"""Downloads that are kept between test runs."""


@functools.cache
def server_program() -> Path:
    # A thread of its own, because the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, find_server(CACHE)).result()


class RedisServer:
    """A server on a free loopback port. Started again, it has the same port and the same data."""

    def __init__(self, folder: Path, *extra_args: str) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._extra_args = extra_args
        self._child: Child | None = None
        self._pid = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def client(self) -> redis.Redis:
        return redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0), socket_timeout=5)

    def start(self) -> None:
        assert self._child is None, "already started"
        self.folder.mkdir(parents=True, exist_ok=True)
        pid_file = self.folder.absolute() / "server.pid"
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--pidfile", str(pid_file)]
        options += ["--appendonly", "yes", "--save", "", *self._extra_args]
        self._child = child = Child([server_program(), *options], self.folder / "server.log")
        deadline = time.monotonic() + 20
        while not self._answers():
            if not child.running or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"Redis did not start. {child.last_words()}")
            time.sleep(0.01)
        self._pid = int(pid_file.read_text())

    def stop(self) -> None:
        """Shut down in good order. Does nothing if the server is down."""
        if self._child is not None:
            self._child.release()
            self._child.wait()
            self._child = None

    def kill(self) -> None:
        """Crash, as with `kill -9`."""
        assert self._child is not None and self._child.running, "not running"
        os.kill(self._pid, signal.SIGKILL)
        self._child.wait()
        self.stop()

    def _answers(self) -> bool:
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[RedisServer]:
    """Shared by a worker's tests. A test that stops or kills Redis makes a `RedisServer` of its own."""
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server: RedisServer) -> str:
    """The URL of an empty Redis."""
    with redis_server.client() as client:
        client.flushall()
    return redis_server.url
