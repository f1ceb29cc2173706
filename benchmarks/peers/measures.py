"""The trials that are held, and the figures that are drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean, median

from benchmarks.peers.arena import hold
from benchmarks.peers.entrants import FLOOR, LONG_RUN, OURS, Entrant
from benchmarks.peers.scenario import DOCUMENT, EARLY_TURN, TURNS, WINDOW
from benchmarks.peers.trial import Cost, Trial

GAP = 0.001
CROWD_WORDS_PER_CHUNK = 50
"""A word per chunk would keep each peer busy for minutes."""
_SMALL_CONTEXT = 8000
"""Full before the early turn, so that from there on the prompt no longer grows."""


@dataclass(frozen=True)
class Effort:
    repeats: int
    """Not counting the warm-up."""
    slow_repeats: int
    """With chunks apart, in each of the `rounds`."""
    rounds: int
    at_once: int
    late_turn: int


FULL = Effort(repeats=5, slow_repeats=3, rounds=5, at_once=500, late_turn=200)
QUICK = Effort(repeats=1, slow_repeats=1, rounds=1, at_once=10, late_turn=40)


@dataclass(frozen=True)
class Growth:
    """Pairs are of the early turn and the late one."""

    turn_ms: tuple[float, float]
    prompt_sizes: tuple[float, float]
    resume_ms: float


def paced(stub: str, entrants: Sequence[Entrant], effort: Effort) -> dict[Entrant, dict[str, float]]:
    """Measures CPU with chunks apart. It drifts with the machine, so the entrants take turns, in several rounds."""
    trial = Trial(repeats=1 + effort.slow_repeats, gap=GAP)
    times: dict[Entrant, list[float]] = {entrant: [] for entrant in entrants}
    for _ in range(effort.rounds):
        for entrant in entrants:
            times[entrant].append(_turn_ms(Cost(**hold(stub, entrant, trial)[0])))
    figures = {entrant: dict.fromkeys(("cpu_paced", "cpu_unwatched"), median(times[entrant])) for entrant in entrants}
    unwatched, _ = hold(stub, OURS, replace(trial, watched=False))
    figures[OURS]["cpu_unwatched"] = _turn_ms(Cost(**unwatched))
    return figures


def per_turn(stub: str, entrant: Entrant, effort: Effort) -> dict[str, float]:
    printed, seen = hold(stub, entrant, Trial(repeats=1 + effort.repeats))
    _, reading = hold(stub, entrant, Trial(document="attached" if entrant is OURS else "pasted"))
    figures = {
        "uncached_document": reading.uncached / DOCUMENT,
        "uncached_in_turn": seen.uncached,
        "cpu": _turn_ms(Cost(**printed)),
    }
    if entrant is not FLOOR:
        _, seen = hold(stub, entrant, Trial("model"))
        figures["calls"] = figures["calls_by_model"] = seen.calls / TURNS
        figures["uncached_chosen"] = seen.uncached
        figures["uncached_with_schema"] = seen.uncached_with_schema
    if entrant is OURS:
        _, seen = hold(stub, entrant, Trial("auto"))
        figures["calls"] = seen.calls / TURNS
    return figures


def _turn_ms(cost: Cost) -> float:
    return median(cost.cpu_seconds[1:]) / TURNS * 1000


def peak_megabytes(stub: str, entrant: Entrant, effort: Effort) -> float:
    printed, _ = hold(stub, entrant, Trial(at_once=effort.at_once, words_per_chunk=CROWD_WORDS_PER_CHUNK))
    return Cost(**printed).peak_bytes / 1e6


def growth(stub: str, effort: Effort, *, bounded: bool) -> Growth:
    context = _SMALL_CONTEXT if bounded else None
    trial = Trial("auto", repeats=1 + effort.repeats, turns=effort.late_turn, context_tokens=context)
    printed, seen = hold(stub, LONG_RUN, trial)
    windows = [slice(turn - WINDOW, turn) for turn in (EARLY_TURN, effort.late_turn)]
    early, late = (median(printed[when]) * 1000 for when in ("early", "late"))
    small, large = (mean(seen.prompt_sizes[at]) for at in windows)
    return Growth((early, late), (small, large), median(printed["resume_seconds"][1:]) * 1000)
