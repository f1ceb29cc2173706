"""A `serve` process from any revision's source, and what Linux says that it has used."""

import asyncio
import compileall
import ctypes
import io
import os
import re
import signal
import subprocess
import sys
import tarfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 150
"""Seconds for any one thing that the bot should do."""


class Unfinished(Exception):
    """The bot did not do the work, so there is nothing to report."""


def unpack(revision: str, folder: Path) -> None:
    """It is compiled too, or the first process to run it would pay for that."""
    command = ["git", "archive", "--end-of-options", revision, "bot", "groupchat"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise Unfinished(f"Cannot unpack {revision} ({archive.stderr.decode().strip()}). Pass --alone to do without.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")
    compileall.compile_dir(folder, quiet=1)


@dataclass(frozen=True)
class Worker:
    pid: int
    is_profiled: bool

    def cpu_seconds(self) -> float:
        """User and system time, in all of its threads."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise Unfinished("A worker has died.")
        return time.clock_gettime(clock.value)

    def peak_megabytes(self) -> float:
        return peak_megabytes(self.pid)

    @contextmanager
    def profiling(self) -> Iterator[None]:
        if self.is_profiled:
            os.kill(self.pid, signal.SIGUSR1)
        yield
        if self.is_profiled:
            os.kill(self.pid, signal.SIGUSR2)


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@asynccontextmanager
async def running_worker(
    source: Path, log: Path, settings: Mapping[str, str], profile: Path | None
) -> AsyncIterator[Worker]:
    ours = re.compile("SLACK_|OPENAI_|ROUNDTABLE_|REDIS_")
    environment = {name: value for name, value in os.environ.items() if not ours.match(name)}
    environment |= {**settings, "PYTHONPATH": str(source)}
    program = ["-m", "bot"]
    if profile:
        program = ["-P", str(Path(__file__).with_name("profiled.py")), str(profile)]
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            sys.executable, *program, "serve", cwd=log.parent, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while "Ready on" not in log.read_text():
            if process.returncode is not None or time.monotonic() > deadline:
                raise Unfinished("The bot did not start.")
            await asyncio.sleep(0.1)
        yield Worker(process.pid, profile is not None)
    finally:
        if process.returncode is None:
            # One that is profiled may still be writing its file.
            process.send_signal(signal.SIGTERM if profile else signal.SIGKILL)
        await process.wait()
        complaints = [line for line in log.read_text().splitlines(True) if not re.match(r"\{|\S+ INFO", line)]
        sys.stderr.writelines(complaints[:200])
