"""Times finding decisions among 10,000, all in one channel, and prints the results as Markdown."""

import asyncio
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from itertools import accumulate
from pathlib import Path
from statistics import median
from string import ascii_lowercase

from redis.asyncio import Redis

from bot.decisions import search as decisions
from bot.decisions.record import Decision
from bot.decisions.store import everything, save
from bot.embedded.valkey import embedded_redis
from bot.store.database import Database, Thread
from bot.store.incoming import Advice, Version
from groupchat import Person

SIZES = (1_000, 10_000)
REPEATS = 21
CHANNEL = "C0BUSY"

_chance = random.Random(1)
_WORDS = ["".join(_chance.choices(ascii_lowercase, k=7)) for _ in range(20_000)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def _prose(words: int) -> str:
    """Some words are in nearly every decision and most are in few, as in a language."""
    return " ".join(_chance.choices(_WORDS, cum_weights=_WEIGHTS, k=words))


def _decision(number: int) -> Decision:
    by, at = Person(id="U1", name="Someone"), 1_700_000_000 + number
    choice = f"{_prose(8)} case{number} {('north', 'south')[number % 2]}"
    advice = Advice(question=_prose(15), assumptions=(_prose(15), _prose(15)), would_change=_prose(15))
    version = Version(id=str(number), at=at, by=by, choice=choice, reason=_prose(30), advice=advice)
    return Decision.of(version, Thread(CHANNEL, f"{at}.000000"), CHANNEL, by)


def _jobs(db: Database) -> dict[str, tuple[Callable[[], Awaitable[list[Decision]]], int]]:
    """Each with how many decisions it must give."""
    question, channels = _prose(20), [CHANNEL, *(f"C{number}" for number in range(199))]

    async def search(words: str, places: list[str] = channels[:1]) -> list[Decision]:
        return (await decisions.search(db, places, words)).decisions

    async def in_the_terminal() -> list[Decision]:
        matches = decisions.matching("case7")
        return [each async for each in everything(db) if each and matches(each)]

    return {
        "The latest": (lambda: search(""), 10),
        "A word that one has": (lambda: search("case7"), 1),
        "Two words that most have": (lambda: search(" ".join(_WORDS[:2])), 10),
        "Two words that half have, never together": (lambda: search("north south"), 3),
        "A word, for someone in 200 channels": (lambda: search("north", channels), 10),
        "Those related to a question of 20 words": (lambda: decisions.related(db, CHANNEL, question), 3),
        "`roundtable decisions WORD`, which reads them all": (in_the_terminal, 1),
    }


async def _milliseconds(job: Callable[[], Awaitable[list[Decision]]], expected: int) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        found = await job()
        times.append(time.perf_counter() - began)
        if len(found) != expected:
            sys.exit(f"A search gave {len(found)} decisions, and should have given {expected}.")
    return 1000 * median(times)


async def main(folder: Path) -> None:
    rows: dict[str, list[float]] = {}
    async with embedded_redis(folder) as url, Redis.from_url(url) as client:
        db = Database(client, "bench", "T1", 86_400)
        for start, size in zip((0, *SIZES), SIZES, strict=False):
            for number in range(start, size):
                decision = _decision(number)
                await save(db, decision.thread, [], [decision])
            for name, job in _jobs(db).items():
                rows.setdefault(name, []).append(await _milliseconds(*job))
        megabytes = (await client.info("memory"))["used_memory"] / 1e6
    print(f"| Median ms | {' | '.join(f'{size:,} decisions' for size in SIZES)} |\n|---{'|---' * len(SIZES)}|")
    for name, times in rows.items():
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in times)} |")
    print(f"\nRedis holds {megabytes:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
