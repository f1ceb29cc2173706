"""Fuzzes each reader for its share of the time, and prints the slowest first as Markdown. A fault fails the run."""

import argparse
import sys
import time

from benchmarks.readers.fuzzing import Pattern, Reader, Trial, measure, patterns, pump
from benchmarks.readers.table import READERS


def _fuzzed(reader: Reader, seed: int, seconds: float) -> list[Trial]:
    trials, end = [], time.process_time() + seconds
    for pattern in patterns(reader, seed):
        trials.append(pump(reader, pattern))
        if time.process_time() > end:
            break
    return trials


def _shown(pattern: Pattern) -> str:
    parts = [(pattern.prefix, ""), (pattern.unit, " * n"), (pattern.then, " * n"), (pattern.suffix, "")]
    return " + ".join(f"{text!a:.50}{times}" for text, times in parts if text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=200, help="of CPU to search for, shared among the readers")
    parser.add_argument("--only", default="", metavar="TEXT", help="the readers with this in their names")
    options = parser.parse_args()
    readers = [reader for name, reader in READERS.items() if options.only in name]
    if not readers:
        parser.error(f"the readers are: {'; '.join(READERS)}")

    rows, faults = [], []
    for reader in readers:
        trials = _fuzzed(reader, options.seed, options.seconds / len(readers))
        dearest = max(trials, key=lambda trial: trial.seconds / trial.size)
        slowest = measure(reader, dearest.pattern, reader.limit)
        rows.append((reader, len(trials), slowest))
        faults += [(reader, trial) for trial in (*trials, slowest) if trial.fault]

    print("| Reader | Patterns | Limit, characters | Slowest at the limit, ms | Its text |\n|---|---|---|---|---|")
    for reader, tried, slowest in sorted(rows, key=lambda row: -row[2].seconds):
        text = _shown(slowest.pattern).replace("|", "\\|")
        print(f"| {reader.name} | {tried} | {reader.limit:,} | {slowest.seconds * 1000:,.0f} | ```` {text} ```` |")
    for reader, trial in faults:
        where = f"{_shown(trial.pattern)}, {trial.size:,} characters, {trial.seconds:.2f} s"
        print(f"{reader.name}: {trial.fault} ({where})", file=sys.stderr)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
