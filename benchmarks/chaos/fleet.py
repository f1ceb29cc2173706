"""The worker processes, and a supervisor that replaces those that die."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.chaos.launcher import Safeguard

ROOT = Path(__file__).parents[2]
SIZE = 3
_LEAVING_SECONDS = 30
"""A worker promises eight, and may be starved of CPU meanwhile."""


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log: Path
    frozen: bool = False
    killed: bool = False
    terminated_at: float | None = None

    @property
    def was_ready(self) -> bool:
        return "Ready on" in self.log.read_text()

    def kill(self) -> None:
        self.killed = True
        self.child.kill()

    def terminate(self) -> None:
        self.terminated_at = time.monotonic()
        self.child.terminate()

    @property
    def is_dismissed(self) -> bool:
        return self.killed or self.terminated_at is not None

    @property
    def lingers(self) -> bool:
        if self.terminated_at is None or self.child.poll() is not None:
            return False
        return time.monotonic() > self.terminated_at + _LEAVING_SECONDS

    def freeze(self) -> None:
        self.frozen = True
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.frozen = False
        self.child.send_signal(signal.SIGCONT)


class Fleet:
    def __init__(self, folder: Path, settings: Mapping[str, object], without: Safeguard | None) -> None:
        self._folder = folder
        self._command = [sys.executable, "-m", "benchmarks.chaos.launcher", *filter(None, [without])]
        ours = ("SLACK_", "OPENAI_", "ROUNDTABLE_", "REDIS_")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self._env |= {name: str(value) for name, value in settings.items()} | {"PYTHONPATH": str(ROOT)}
        self._all: list[Process] = []

    @property
    def _alive(self) -> list[Process]:
        return [process for process in self._all if not process.is_dismissed and process.child.poll() is None]

    @property
    def serving(self) -> list[Process]:
        return [process for process in self._alive if not process.frozen and process.was_ready]

    async def supervise(self) -> None:
        """Cancelling it ends every process."""
        try:
            while True:
                for _ in range(SIZE - len(self._alive)):
                    self._start()
                await asyncio.sleep(0.2)
        finally:
            for process in self._all:
                process.kill()
            for process in self._all:
                process.child.wait()

    def _start(self) -> None:
        log = self._folder / f"worker-{len(self._all)}.log"
        with log.open("wb") as output:
            # A session of its own, or the kernel hangs up on a frozen worker when the shell that began the run exits.
            child = subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._all.append(Process(child, log))

    def crashes(self) -> list[str]:
        """Refusing to start while Redis is down is not one. Ask while they are still supervised."""
        found = []
        for process in self._all:
            if "Traceback" in process.log.read_text():
                found.append(f"{process.log.name} has a traceback")
            elif process.lingers:
                found.append(f"{process.log.name} is still running {_LEAVING_SECONDS} s after SIGTERM")
            elif process.was_ready and not process.is_dismissed and process.child.poll() is not None:
                found.append(f"{process.log.name} ends with exit status {process.child.returncode}")
        return found
