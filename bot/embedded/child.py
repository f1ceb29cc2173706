"""A server process that lives no longer than the process that started it.

The server runs under a shell that reads a pipe whose other end only we hold. The kernel closes that end
however we die, `kill -9` included, and the shell then stops the server. An orderly stop closes the same
pipe, so there is one way out. The shell leads a session of its own: a terminal's Ctrl-C reaches only us,
and the server stays up while we finish with it.
"""

import asyncio
import logging
import socket
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from bot.errors import SetupError

logger = logging.getLogger(__name__)

GRACE_SECONDS = 10
_LONGEST_RESTART_SECONDS = 60

# The last line ends the whole group: the watcher, and whatever the server forked and left behind.
_TETHER = f"""
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
(read -r _ <&3; kill -s TERM $server; sleep {GRACE_SECONDS}; kill -s KILL -- -$$) &
wait $server
kill -s KILL -- -$$
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Child:
    """A server, started at once, with its output in `log`. It inherits the file descriptors in `inherit`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        inherit: Sequence[int] = (),
    ) -> None:
        self._command, self._log, self._env, self._inherit = command, log, env, inherit
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as output:
            self._log_start = output.tell()
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "tether", *self._command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=self._log.parent,
                env=self._env,
                pass_fds=self._inherit,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self._shell.poll() is None

    def release(self) -> None:
        """Ask the server to stop, without waiting for it."""
        assert self._shell.stdin is not None
        self._shell.stdin.close()

    def wait(self) -> None:
        self._shell.wait(GRACE_SECONDS + 5)

    def last_words(self) -> str:
        """Quote the last line of the log, as a sentence for an error message."""
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            lines = log.read().decode(errors="replace").strip().splitlines()
        if lines:
            return f"Its log, {self._log}, ends: {lines[-1][:400]}"
        return f"{self._log} says nothing."


@asynccontextmanager
async def supervised(
    child: Child, name: str, answers: Callable[[], Awaitable[object]], *, patience: float, remedy: str
) -> AsyncIterator[None]:
    """Wait until `child` answers, keep it running, and stop it on the way out. Raises SetupError with `remedy`."""
    watcher = None
    try:
        deadline = time.monotonic() + patience
        while not await answers():
            if not child.running or time.monotonic() > deadline:
                cause = f"it did not answer in {patience:.0f} seconds" if child.running else "it exited"
                raise SetupError(f"{name} did not start: {cause}. {child.last_words()}\n{remedy}")
            await asyncio.sleep(0.02)
        watcher = asyncio.create_task(_restart_when_dead(child, name))
        yield
    finally:
        if watcher:
            watcher.cancel()
        child.release()
        await asyncio.to_thread(child.wait)


async def _restart_when_dead(child: Child, name: str) -> None:
    """Start `child` again whenever it dies, at the same address, so that its clients need only reconnect."""
    pause = 0.5
    while True:
        await asyncio.sleep(pause)
        if child.running:
            pause = 0.5
            continue
        pause = min(2 * pause, _LONGEST_RESTART_SECONDS)
        try:
            logger.warning("%s has stopped, and is being started again. %s", name, child.last_words())
            child.release()
            child.start()
        except OSError as error:
            logger.error("%s has stopped, and cannot be started again: %s.", name, error)
