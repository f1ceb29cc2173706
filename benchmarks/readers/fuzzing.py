"""Feeds a reader ever longer texts of one pattern, and judges how its CPU time grows.

Twice the text takes a linear reader twice the time, and a quadratic one four times. A reader is faulted only if it is
nearer to four at each of two doublings in a row, and slow enough for that to be no noise. So one step up in cost,
where a short cut ends, is no fault, and neither is growth that a bound soon ends.
"""

import gc
import random
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice, pairwise

COUNTER = "§"
"""In a unit, this stands for the number of the repeat, so that no two are alike."""

_SHORTEST = 500
_MEASURABLE = 0.02
_FLOOR = 0.2
_A_STALL = 1
_PATIENCE = 10
"""Seconds of CPU: enough to see a growth; to fault it at the limit; to fault it sooner; and too much for any text."""
_STEEP = 2.9
_TRIES = 3


@dataclass(frozen=True)
class Syntax:
    """What a kind of reader cares about."""

    pieces: tuple[str, ...]
    openings: tuple[str, ...] = ("",)
    """What takes a reader past its first test."""


@dataclass(frozen=True)
class Reader:
    name: str
    read: Callable[[str], object]
    limit: int
    """The most characters that it can be given."""
    syntax: Syntax
    refusals: tuple[type[Exception], ...] = ()
    """What it raises on purpose."""


@dataclass(frozen=True)
class Pattern:
    prefix: str
    unit: str
    suffix: str = ""
    then: str = ""
    """A second unit, repeated as often as the first and after it, as closing brackets are."""

    def text(self, size: int) -> str:
        width = len((self.unit + self.then).replace(COUNTER, str(size // 10)))
        repeats = max(0, size - len(self.prefix) - len(self.suffix)) // width
        if COUNTER in self.unit:
            body = "".join(self.unit.replace(COUNTER, str(number)) for number in range(repeats))
        else:
            body = self.unit * repeats
        return self.prefix + body + self.then * repeats + self.suffix


@dataclass(frozen=True)
class Trial:
    pattern: Pattern
    size: int
    seconds: float
    fault: str = ""


def patterns(reader: Reader, seed: int) -> Iterator[Pattern]:
    dice, syntax = random.Random(f"{seed}/{reader.name}"), reader.syntax

    def some(counts: Sequence[int]) -> str:
        return "".join(dice.choices(syntax.pieces, k=dice.choice(counts)))

    for _ in count():
        prefix = dice.choice(syntax.openings) + some((0, 0, 1, 2))
        yield Pattern(prefix, some((1, 1, 1, 2, 2, 3, 4)), some((0, 1, 1, 2)), some((0, 0, 0, 1)))


def fuzz(reader: Reader, seed: int, most: int) -> list[Trial]:
    return [pump(reader, pattern) for pattern in islice(patterns(reader, seed), most)]


def pump(reader: Reader, pattern: Pattern) -> Trial:
    """Doubles the text up to the reader's limit, or until its growth is plain."""
    sizes = [reader.limit]
    while len(sizes) < 3 or sizes[0] >= 2 * _SHORTEST:
        sizes.insert(0, sizes[0] // 2)
    trials: list[Trial] = []
    for size in sizes:
        trials.append(trial := measure(reader, pattern, size))
        if trial.fault:
            return trial
        if len(trials) < 3 or trial.seconds < _MEASURABLE:
            continue
        if trial.seconds < _STEEP * trials[-2].seconds:
            break
        if trial.seconds >= (_FLOOR if size == reader.limit else _A_STALL) and _stays_steep(reader, trials[-3:]):
            growth = trial.seconds / trials[-3].seconds
            return Trial(pattern, size, trial.seconds, f"{growth:.0f} times as long as for a quarter of the text")
    return trials[-1]


def _stays_steep(reader: Reader, trials: Sequence[Trial]) -> bool:
    """Noise only ever adds time, so the best of several tries counts. Each has another length, to miss any cache."""
    best = [trial.seconds for trial in trials]
    for attempt in range(1, _TRIES):
        if not _is_steep(best):
            return False
        again = [measure(reader, trial.pattern, trial.size - attempt * trial.size // 100) for trial in trials]
        best = [min(seconds, trial.seconds) for seconds, trial in zip(best, again, strict=True)]
    return _is_steep(best)


def _is_steep(times: Sequence[float]) -> bool:
    return all(longer >= _STEEP * shorter for shorter, longer in pairwise(times))


def measure(reader: Reader, pattern: Pattern, size: int) -> Trial:
    text, fault = pattern.text(size), ""
    began = time.thread_time()
    try:
        with _undisturbed(), suppress(*reader.refusals):
            reader.read(text)
    except _OutOfPatience:
        fault = "did not finish"
    except Exception as error:
        fault = f"raised {error!r:.200}"
    return Trial(pattern, size, time.thread_time() - began, fault)


class _OutOfPatience(BaseException):
    """No reader catches it."""


@contextmanager
def _undisturbed() -> Iterator[None]:
    """With no garbage collection, whose cost depends on the rest of the process, and with an end."""

    def interrupt(*_: object) -> None:
        raise _OutOfPatience

    handler = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
