"""Runs three `serve` processes on one Redis under faults, and exits 1 if any guarantee was broken.

The seed fixes what people say and when, and the order of the faults. How the processes interleave is up to the machine.
"""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.chaos.launcher import Safeguard
from benchmarks.chaos.run import run
from benchmarks.chaos.violations import Kind

_EXAMPLES = 3
"""Of each kind of violation."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--discussions", type=int, default=50)
    parser.add_argument("--without", type=Safeguard, choices=list(Safeguard), help="take a safeguard out")
    parser.add_argument("--no-rates", action="store_true", help="lift Slack's rate limits and the bot's pacing")
    options = parser.parse_args()
    if options.discussions < 1:
        parser.error("--discussions must be at least 1")

    folder, began = Path(tempfile.mkdtemp(prefix="roundtable-chaos-")), time.monotonic()
    without = f", without the {options.without}" if options.without else ""
    print(f"Seed {options.seed}, {options.discussions} discussions{without}, in {folder}", flush=True)
    report = asyncio.run(run(folder, options.seed, options.discussions, options.without, rates=not options.no_rates))

    found = Counter(violation.kind for violation in report.violations)
    sections = {
        "Faults injected": sorted(report.injected.items()),
        "Results": sorted(report.tally.items()),
        "Violations": [(kind.value, found[kind]) for kind in Kind],
    }
    for title, rows in sections.items():
        print(f"\n{title}", *(f"{count:7}  {name}" for name, count in rows), sep="\n")
    print(f"\n{len(report.violations)} violations in {time.monotonic() - began:.0f} s.")
    if not report.violations:
        shutil.rmtree(folder)
        return 0
    for kind in found:
        for violation in [each for each in report.violations if each.kind is kind][:_EXAMPLES]:
            print(f"  {violation.where}: {violation.kind}: {violation.detail}")
    print(f"The evidence and the workers' logs are kept in {folder}.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
