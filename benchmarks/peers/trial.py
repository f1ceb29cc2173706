"""What runs in a contender's process: it takes a trial as its argument, and prints what that cost as JSON."""

import asyncio
import json
import resource
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict, dataclass
from typing import Literal

from benchmarks.peers.scenario import TURNS, document, topic

PATIENCE = 900
"""Every client's time-out in seconds. A crowded event loop can miss the SDK's default of five for connecting."""

Selection = Literal["round_robin", "model", "auto"]
Discuss = Callable[[str], Awaitable[int]]
"""Holds one discussion of a topic, and returns how many characters reached it: as deltas, if it is watched."""


@dataclass(frozen=True)
class Trial:
    selection: Selection = "round_robin"
    repeats: int = 1
    at_once: int = 1
    turns: int = TURNS
    words_per_chunk: int = 1
    gap: float = 0
    """Seconds between chunks. With none, a turn's chunks reach the socket together."""
    watched: bool = True
    """Whether deltas are wanted. Only our contender can stream without passing them on."""
    context_tokens: int | None = None
    document: Literal["", "pasted", "attached"] = ""
    """How the scenario's document is given, if it is: after the topic, or as a file."""
    url: str = ""

    @classmethod
    def from_argument(cls) -> "Trial":
        return cls(**json.loads(sys.argv[1]))


@dataclass(frozen=True)
class Cost:
    cpu_seconds: list[float]
    """Of each repeat, in all threads."""
    streamed: list[int]
    """Characters, in each discussion."""
    peak_bytes: int


Contender = Callable[[Trial], AbstractAsyncContextManager[Discuss]]


async def perform(contender: Contender, trial: Trial) -> Cost:
    seconds: list[float] = []
    streamed: list[int] = []
    pasted = f"\n\n{document()}" if trial.document == "pasted" else ""
    async with contender(trial) as discuss:
        for repeat in range(trial.repeats):
            cases = range(repeat * trial.at_once, (repeat + 1) * trial.at_once)
            before = time.process_time()
            streamed += await asyncio.gather(*(discuss(topic(case) + pasted) for case in cases))
            seconds.append(time.process_time() - before)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, streamed, peak if sys.platform == "darwin" else peak * 1024)


def main(contender: Contender) -> None:
    print(json.dumps(asdict(asyncio.run(perform(contender, Trial.from_argument())))))
