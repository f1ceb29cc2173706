"""`python -m benchmarks.load` prints each target as met or missed. It reads /proc, so it needs Linux."""

import argparse
import asyncio
import gc
import math
import os
import platform
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.load.model import WORDS
from benchmarks.load.rig import Unfinished
from benchmarks.load.scenarios import MODEL_SECONDS, Result, crowd, interrupted

SCENARIOS = {
    "crowd": ("500 at once", crowd, 500, 3, 5),
    "ramp": ("100, arriving over 4 s", interrupted, 100, 6, 4),
    "half": ("50, arriving over 4 s", interrupted, 50, 6, 4),
    "burst": ("100, arriving in one burst", interrupted, 100, 6, 0),
}
"""The title, what happens, and then the discussions, turns in each, and seconds over which the mentions arrive."""


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _percentile(seconds: list[float], share: float) -> float:
    """By nearest rank, in milliseconds."""
    return 1000 * sorted(seconds)[math.ceil(share * len(seconds)) - 1]


def _targets(title: str, result: Result) -> Iterator[str]:
    discussions = result.discussions
    if not any(each.stopped for each in discussions):
        verdict = "met" if result.megabytes < 400 else "missed"
        yield _row(title, "Peak memory", f"{result.megabytes:.0f} MB", "under 400 MB", verdict)
        return
    for name, seconds, target in (
        ("Mention to first sign of life", [each.first_sign() for each in discussions], 500),
        ("Last token to post", [wait for each in discussions for wait in each.token_to_post()], 150),
        ("Stop to closed model request", [each.stop_to_close() for each in discussions], 150),
    ):
        median, p95 = _percentile(seconds, 0.5), _percentile(seconds, 0.95)
        measured = f"{p95:.0f} ms (median {median:.0f})"
        yield _row(title, f"{name}, p95", measured, f"under {target} ms", "met" if p95 < target else "missed")


def _costs(title: str, result: Result) -> str:
    cpu, trips = 1000 * result.cpu_seconds / result.turns, result.round_trips / result.turns
    return _row(title, result.most_at_once, result.turns, f"{cpu:.1f} ms", f"{trips:.1f}", f"{result.megabytes:.0f} MB")


def _hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Python {platform.python_version()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--only", choices=SCENARIOS, action="append", help="run only this scenario")
    parser.add_argument("--words-per-write", type=int, default=5, help="how many events the model sends at a time")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    gc.disable()  # A pause in this process would be counted against the bot.
    load, results = os.getloadavg()[0], {}
    for name in options.only or SCENARIOS:
        title, scenario, count, turns, over = SCENARIOS[name]
        print(f"Running: {title}", file=sys.stderr)
        try:
            results[title] = asyncio.run(scenario(count, turns, over, options.words_per_write))
        except Unfinished as error:
            sys.exit(str(error))
        gc.collect()

    print(_row("Discussions", "Measure", "Result", "Target", ""), _row(*["---"] * 5), sep="\n")
    print(*(row for title, result in results.items() for row in _targets(title, result)), "", sep="\n")
    costs = ("Most model requests open", "Turns posted", "Bot's CPU per turn", "Redis round trips per turn")
    print(_row("Discussions", *costs, "Peak memory"), _row(*["---"] * 6), sep="\n")
    print(*(_costs(title, result) for title, result in results.items()), "", sep="\n")
    print(
        f"Turns of {WORDS} words, streamed over {MODEL_SECONDS} s, {options.words_per_write} to a write. "
        "Costs per turn include starting and ending each discussion.\n"
        f"{_hardware()}, shared by the bot, Redis, the stand-in and the model. Load average at the start: {load:.1f}."
    )


if __name__ == "__main__":
    main()
