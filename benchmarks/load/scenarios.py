"""The loads, each on a rig of its own. Every thread is verified before a figure is given."""

import asyncio
import math
import random
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from benchmarks.load.discussion import Discussion
from benchmarks.load.model import Model
from benchmarks.load.rig import Rig, Subject, Usage, open_rig
from benchmarks.load.traffic import Traffic
from benchmarks.load.workers import Unfinished, peak_megabytes

MODEL_SECONDS = 2
FOLLOW_UP_SECONDS = 0.2
RAMP_SECONDS = 4
STARTING_AT_A_TIME = 100

Figures = dict[str, float]


@dataclass(frozen=True)
class Sizes:
    discussions: int = 100
    turns: int = 6
    seconds: int = 15
    threads: int = 10
    follow_ups: int = 50
    crowd: int = 500
    scale: int = 5000
    ending_at_a_time: int = 200
    words_per_write: int = 5


async def cost(subject: Subject, sizes: Sizes) -> Figures:
    discussions, usage = await _interrupted(subject, sizes, RAMP_SECONDS)
    turns = sizes.turns * len(discussions)
    return {
        "CPU per turn, ms": 1000 * usage.cpu_seconds / turns,
        "Redis round trips per turn": usage.round_trips / turns,
        **_delays(discussions),
    }


async def burst(subject: Subject, sizes: Sizes) -> Figures:
    discussions, _ = await _interrupted(subject, sizes, 0)
    return _delays(discussions)


async def waiting(subject: Subject, sizes: Sizes) -> Figures:
    idle, busy = Traffic(), Traffic()
    async with open_rig(subject, Model(0, sizes.words_per_write, 1), 1, sizes.discussions) as rig:
        discussions = await _prepare(rig, sizes.discussions)
        async with rig.metered(Usage(traffic=idle), profiled=False):
            await asyncio.sleep(sizes.seconds)
        await _each(discussions, Discussion.start_and_hold, STARTING_AT_A_TIME)
        await asyncio.sleep(2)  # Their status messages are still catching up.
        async with rig.metered(Usage(traffic=busy)):
            await asyncio.sleep(sizes.seconds)
        await _finish_held(discussions, len(discussions))
        _verify(discussions, 1)
    _explain(subject, "a second, idle", idle, sizes.seconds)
    _explain(subject, f"a second, with {len(discussions)} waiting", busy, sizes.seconds)
    sent, inside = busy.sent.total() - idle.sent.total(), busy.total_inside - idle.total_inside
    waited = sizes.seconds * len(discussions)
    return {
        "Redis commands a second for each, as sent": sent / waited,
        "The same, with those that scripts run": (sent + inside) / waited,
        "Redis commands a second of an idle process, as sent": idle.sent.total() / sizes.seconds,
        "The same when idle, with those that scripts run": (idle.sent.total() + idle.total_inside) / sizes.seconds,
    }


async def follow_ups(subject: Subject, sizes: Sizes) -> Figures:
    """The first fifth in new threads and the last fifth in old ones take turns, so the machine's drift cancels out."""
    turns, last, compared = 3, sizes.follow_ups, math.ceil(sizes.follow_ups / 5)
    early, late = Usage(), Usage(traffic=Traffic() if subject.breakdown else None)
    model = Model(FOLLOW_UP_SECONDS, sizes.words_per_write, turns + last)
    async with open_rig(subject, model, turns, 2 * sizes.threads) as rig:
        discussions = await _prepare(rig, 2 * sizes.threads)
        new, old = discussions[: sizes.threads], discussions[sizes.threads :]
        for discussion in discussions:
            discussion.mention()
        await _each(discussions, Discussion.ends)
        for _ in range(last - compared):
            await _each(old, Discussion.follow_up)
        await asyncio.sleep(0.5)
        for _ in range(compared):
            for group, usage in ((new, early), (old, late)):
                async with rig.metered(usage, profiled=usage is late):
                    await _each(group, Discussion.follow_up)
        _verify(new, turns + compared)
        _verify(old, turns + last)
    measured = compared * sizes.threads
    _explain(subject, "per late follow-up", late.traffic, measured)
    return {
        f"CPU per turn in follow-ups 1 to {compared}, ms": 1000 * early.cpu_seconds / measured,
        f"CPU per turn in follow-ups {last - compared + 1} to {last}, ms": 1000 * late.cpu_seconds / measured,
        "Late ÷ early": late.cpu_seconds / early.cpu_seconds,
    }


async def memory(subject: Subject, sizes: Sizes) -> Figures:
    turns = 3
    async with open_rig(subject, Model(MODEL_SECONDS, sizes.words_per_write, turns), turns, sizes.crowd) as rig:
        await _crowd(subject, rig, sizes.crowd, turns, sizes.crowd)
        return {"Peak memory, MB": rig.workers[0].peak_megabytes()}


async def scale(subject: Subject, sizes: Sizes) -> Figures:
    turns = 2
    model = Model(MODEL_SECONDS, sizes.words_per_write, turns)
    async with open_rig(subject, model, turns, sizes.scale, size=2) as rig:
        starting, ending = await _crowd(subject, rig, sizes.scale, turns, sizes.ending_at_a_time)
        peaks = [worker.peak_megabytes() for worker in rig.workers]
        requests = sum(len(model.calls[number].requests) for number in range(1, sizes.scale + 1))
        return {
            "Model requests that were made again": requests - turns * sizes.scale,
            "Seconds until all have a model request open": starting,
            "Seconds more until all have ended": ending,
            "Peak memory of the larger worker, MB": max(peaks),
            "Peak memory of the smaller worker, MB": min(peaks),
            "Peak memory of Redis, MB": peak_megabytes(rig.info("server")["process_id"]),
        }


async def _prepare(rig: Rig, count: int) -> list[Discussion]:
    """A bot that has been up for a while has already made its first model call."""
    first = Discussion(rig, 0)
    await first.start_and_hold()
    first.stop()
    await first.ends()
    await asyncio.sleep(0.5)
    return [Discussion(rig, number) for number in range(1, count + 1)]


async def _each(
    discussions: list[Discussion], act: Callable[[Discussion], Awaitable[None]], at_a_time: int | None = None
) -> None:
    waiting_their_turn = iter(discussions)

    async def work() -> None:
        for discussion in waiting_their_turn:
            await act(discussion)

    await asyncio.gather(*(work() for _ in range(at_a_time or len(discussions))))


def _verify(discussions: list[Discussion], turns: int) -> None:
    for discussion in discussions:
        discussion.verify(turns)


async def _finish_held(discussions: list[Discussion], at_a_time: int) -> None:
    if gone := sum(not discussion.is_waiting for discussion in discussions):
        raise Unfinished(f"{gone} discussions do not have their first turn's request open.")
    await _each(discussions, Discussion.let_finish, at_a_time)


async def _crowd(subject: Subject, rig: Rig, count: int, turns: int, ending_at_a_time: int) -> tuple[float, float]:
    """No first turn finishes until every discussion has its request open. Gives the seconds before and after that."""
    discussions, usage = await _prepare(rig, count), Usage(traffic=Traffic() if subject.breakdown else None)
    async with rig.metered(usage):
        began = time.monotonic()
        await _each(discussions, Discussion.start_and_hold, STARTING_AT_A_TIME)
        all_open = time.monotonic()
        await _finish_held(discussions, ending_at_a_time)
        ended = time.monotonic()
    for discussion in discussions:
        discussion.verify(turns, may_ask_again=True)  # A worker that is short of CPU may have a thread taken over.
    _explain(subject, "per turn", usage.traffic, count * turns)
    return all_open - began, ended - all_open


async def _interrupted(subject: Subject, sizes: Sizes, over: float) -> tuple[list[Discussion], Usage]:
    """Every discussion posts its turns, and is stopped at a random moment in the first half of one more."""
    turns, chance = sizes.turns, random.Random(1)
    usage = Usage(traffic=Traffic() if subject.breakdown else None)

    async def play(discussion: Discussion, arrives_in: float, stops_after: float) -> None:
        await asyncio.sleep(arrives_in)
        discussion.mention()
        await discussion.calls(turns + 1)
        await asyncio.sleep(discussion.requests[turns].started + stops_after - time.time())
        discussion.stop()
        await discussion.ends()

    model = Model(MODEL_SECONDS, sizes.words_per_write, turns)
    async with open_rig(subject, model, turns + 1, sizes.discussions) as rig:
        discussions = await _prepare(rig, sizes.discussions)
        async with rig.metered(usage):
            plays = [
                play(discussion, over * number / len(discussions), chance.uniform(0.1, MODEL_SECONDS / 2))
                for number, discussion in enumerate(discussions)
            ]
            await asyncio.gather(*plays)
        _verify(discussions, turns)
    _explain(subject, "per turn", usage.traffic, turns * len(discussions))
    return discussions, usage


def _delays(discussions: list[Discussion]) -> Figures:
    return {
        "Mention to first sign of life, p95 ms": _p95([each.first_sign() for each in discussions]),
        "Last token to post, p95 ms": _p95([wait for each in discussions for wait in each.token_to_post()]),
        "Stop to closed model request, p95 ms": _p95([each.stop_to_close() for each in discussions]),
    }


def _p95(seconds: list[float]) -> float:
    """By nearest rank, in milliseconds."""
    return 1000 * sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]


def _explain(subject: Subject, unit: str, traffic: Traffic | None, per: float) -> None:
    if subject.breakdown and traffic:
        print(f"{subject.name}: Redis commands {unit}", *traffic.breakdown(per), "", sep="\n", file=sys.stderr)
