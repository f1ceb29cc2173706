"""Measures the engine against its peers and prints the results as Markdown. Needs `uv` on PATH."""

import argparse
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers import measures, plain_call, report
from benchmarks.peers.arena import Disqualified, running_stub
from benchmarks.peers.entrants import FLOOR, OURS, PEERS, UV

_OPEN_FILES = 4096


def _measure(effort: measures.Effort) -> list[str]:
    entrants = (OURS, *PEERS, FLOOR)
    with running_stub() as stub:
        paced = measures.paced(stub, entrants, effort)
        figures = {entrant: measures.per_turn(stub, entrant, effort) | paced[entrant] for entrant in entrants}
        whole, bounded = (measures.growth(stub, effort, bounded=bounded) for bounded in (False, True))
        # These are the slow trials, and nothing in them is timed.
        with ThreadPoolExecutor(2) as pool:
            peaks = pool.map(lambda entrant: measures.peak_megabytes(stub, entrant, effort), entrants)
            for entrant, peak in zip(entrants, peaks, strict=True):
                figures[entrant]["memory"] = peak
    return [report.comparison(figures, effort), report.long_run(whole, bounded, effort), report.method(effort)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose times and memory mean little")
    effort = measures.QUICK if parser.parse_args().quick else measures.FULL
    if not shutil.which(UV):
        sys.exit("The peers are installed with uv, which was not found. Run: make bench-peers")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES, hard))
    try:
        print(*_measure(effort), plain_call.report(), report.setting(), sep="\n\n")
    except (Disqualified, subprocess.SubprocessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
