"""Runs trials: the stub in one process, and each contender in a fresh one."""

import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from benchmarks.peers.entrants import Entrant, interpreter
from benchmarks.peers.trial import PATIENCE, Trial
from benchmarks.peers.witness import Seen, shortfall

_ROOT = Path(__file__).parents[2]
_NO_TELEMETRY = {
    "OTEL_SDK_DISABLED": "true",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "ENABLE_INSTRUMENTATION": "false",
}


class Disqualified(Exception):
    """A contender failed, or did other work than was set."""


@contextmanager
def running_stub() -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.peers.stub"]
    with subprocess.Popen(command, cwd=_ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def hold(stub: str, entrant: Entrant, trial: Trial) -> tuple[dict[str, Any], Seen]:
    """What the contender printed, and what the stub saw."""
    began = time.monotonic()
    trial = replace(trial, url=_fetch(f"{stub}/trials", json.dumps(asdict(trial)).encode()))
    finished = subprocess.run(
        [interpreter(entrant), "-m", f"benchmarks.peers.contenders.{entrant.module}", json.dumps(asdict(trial))],
        cwd=_ROOT,
        # Nothing is inherited, so no real key, proxy or exporter can be picked up.
        env={**_NO_TELEMETRY, "OPENAI_BASE_URL": trial.url},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    if finished.returncode:
        raise Disqualified(f"{entrant.title} failed:\n{finished.stderr[-3000:]}")
    printed, seen = json.loads(finished.stdout.splitlines()[-1]), Seen(**_fetch(trial.url))
    if problem := shortfall(trial, seen, printed["streamed"]):
        raise Disqualified(f"{entrant.title} {problem}.")
    work = f"{trial.repeats} × {trial.at_once} × {trial.turns} turns, {trial.selection}"
    print(f"{entrant.title}: {work}, in {time.monotonic() - began:.0f} s", file=sys.stderr)
    return printed, seen


def _fetch(url: str, body: bytes | None = None) -> Any:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body) as response:
        return json.load(response)
