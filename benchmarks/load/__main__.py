"""Measures today's code beside an earlier revision, by turns and on the same rig. It needs Linux."""

import argparse
import asyncio
import gc
import os
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import scenarios
from benchmarks.load.model import WORDS
from benchmarks.load.rig import Subject
from benchmarks.load.scenarios import FOLLOW_UP_SECONDS, MODEL_SECONDS, RAMP_SECONDS, Figures, Sizes
from benchmarks.load.workers import Unfinished, unpack

RELEASED = "0f47909"


@dataclass(frozen=True)
class Measure:
    scenario: Callable[[Subject, Sizes], Coroutine[None, None, Figures]]
    title: str
    """With sizes in braces."""
    rounds: int = 1
    is_compared: bool = True


MEASURES = {
    "cost": Measure(scenarios.cost, f"{{discussions}} discussions, mentioned over {RAMP_SECONDS} s", rounds=3),
    "burst": Measure(scenarios.burst, "{discussions} discussions, mentioned in one instant", rounds=3),
    "waiting": Measure(scenarios.waiting, "{discussions} discussions that wait on a model"),
    "follow-ups": Measure(scenarios.follow_ups, "{threads} threads of {follow_ups} follow-ups"),
    "memory": Measure(scenarios.memory, "{crowd} discussions at once"),
    "scale": Measure(
        scenarios.scale, "{scale} at once on two workers, then ending {ending_at_a_time} at a time", is_compared=False
    ),
}
_SIZES = {
    "discussions": "in cost, burst and waiting",
    "turns": "before each is stopped, in cost and burst",
    "seconds": "for which commands are counted, in waiting",
    "threads": "in follow-ups",
    "follow_ups": "in each thread; the first fifth is set against the last",
    "crowd": "discussions in memory",
    "scale": "discussions in scale",
    "ending_at_a_time": "of those, how many the model goes on answering at a time once all are running",
    "words_per_write": "how many events the model sends at a time",
}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    add = parser.add_argument
    add("--only", choices=MEASURES, action="append", help="take only this measure; cost is CPU and round trips")
    add("--beside", default=RELEASED, metavar="REV", help="the git revision to compare with (%(default)s)")
    add("--alone", action="store_true", help="measure only today's code")
    add("--rounds", type=_positive, metavar="N", help="give the median of this many (3 for cost and burst, else 1)")
    add("--breakdown", action="store_true", help="list Redis's commands and scripts, which slows it")
    add("--profile", type=Path, metavar="FILE", help="run today's code once under cProfile, for one measure")
    for name, default in asdict(Sizes()).items():
        flag = f"--{name.replace('_', '-')}"
        add(flag, type=_positive, default=default, metavar="N", help=f"{_SIZES[name]} ({default})")
    options = parser.parse_args()
    if options.profile:
        if len(options.only or ()) != 1:
            parser.error("--profile needs one --only")
        if not options.profile.parent.is_dir():
            parser.error(f"--profile: there is no folder {options.profile.parent}")
        options.profile, options.alone, options.rounds = options.profile.absolute(), True, 1
    return options


def _take(measure: Measure, subjects: list[Subject], sizes: Sizes, rounds: int) -> list[Figures]:
    """The medians for each subject. Whichever went second in one round goes first in the next."""
    taken: dict[Subject, list[Figures]] = {subject: [] for subject in subjects}
    for number in range(rounds):
        for subject in reversed(subjects) if number % 2 else subjects:
            began = time.monotonic()
            try:
                figures = asyncio.run(measure.scenario(subject, sizes))
            except Unfinished as error:
                raise Unfinished(f"{subject.name}: {error}") from None
            gc.collect()
            taken[subject].append(figures)
            values = ", ".join(map(_number, figures.values()))
            print(f"  {subject.name}: {values} (in {time.monotonic() - began:.0f} s)", file=sys.stderr)
    return [{name: statistics.median(run[name] for run in runs) for name in runs[0]} for runs in taken.values()]


def _number(value: float) -> str:
    if value >= 100 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _table(title: str, subjects: list[Subject], figures: list[Figures]) -> Iterator[str]:
    today, *others = figures
    head = [title, *(subject.name for subject in subjects), *(f"Today ÷ {other.name}" for other in subjects[1:])]
    rows = [head, ["---"] * len(head)]
    for name, value in today.items():
        ratios = [f"{value / other[name]:.2f}" if other[name] > 0 else "" for other in others]
        rows.append([name, *(_number(each[name]) for each in figures), *ratios])
    return (f"| {' | '.join(row)} |" for row in rows)


def _hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Python {platform.python_version()}"


def _run(options: argparse.Namespace, folder: Path) -> None:
    sizes = Sizes(**{name: getattr(options, name) for name in _SIZES})
    measures = [MEASURES[name] for name in options.only or MEASURES]
    subjects = [Subject("Today", profile=options.profile, breakdown=options.breakdown)]
    if not options.alone and any(measure.is_compared for measure in measures):
        unpack(options.beside, folder)
        subjects.append(Subject(options.beside, folder, breakdown=options.breakdown))
    load = os.getloadavg()[0]
    for measure in measures:
        title = measure.title.format(**asdict(sizes))
        print(f"Running: {title}", file=sys.stderr)
        measured = subjects if measure.is_compared else subjects[:1]
        figures = _take(measure, measured, sizes, options.rounds or measure.rounds)
        print(*_table(title, measured, figures), "", sep="\n", flush=True)
    print(
        f"Turns of {WORDS} words, {sizes.words_per_write} to a write, streamed over {MODEL_SECONDS} s "
        f"({FOLLOW_UP_SECONDS} s in follow-ups). Costs per turn include starting and ending each discussion.\n"
        "A round trip is one read by Redis from any of the bot's connections, so a script or a pipeline is one. "
        "Commands for each waiting discussion are what they add to the idle process's, by Redis's MONITOR.\n"
        f"{_hardware()}, shared by the bot, Redis, the stand-in and the model. Load average at the start: {load:.1f}."
    )


def main() -> None:
    options = _options()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    gc.disable()  # A pause in this process would be counted against the bot.
    with TemporaryDirectory() as folder:
        try:
            _run(options, Path(folder))
        except Unfinished as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
