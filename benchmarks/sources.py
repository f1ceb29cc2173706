"""Measures what long sources cost a real `serve` process, in CPU, memory and money, and prints that as Markdown.

Each row has a process of its own, with a real Redis, the stand-in Slack and a scripted model at $3 and $15 a million.
"""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from benchmarks.load.workers import Worker, peak_megabytes
from groupchat import events as e
from tests.support.documents import service_log, text_file, varied
from tests.support.reader import DEAR, reading
from tests.support.redis_server import RedisServer
from tests.support.scripted_model import ScriptedModel
from tests.support.slack.scripted import ScriptedSlack
from tests.support.world import Talk, World, held, panel

MEGABYTES = (2, 20)
MESSAGES = (50, 200, 500)
AT_ONCE = 6
FILES: dict[str, Callable[[int], str]] = {
    "a.log": lambda size: service_log(size // 80, errors_from=size // 160)[:size],
    "a.txt": lambda size: varied("Clause", size * 11 // 10)[:size],
}
_DEBATE = {"opening": "blind", "closing": "verdict", "max_turns": 7, "budget": {"tokens": 5_000_000, "usd": 1}}
_PATIENCE = 300


@asynccontextmanager
async def _serving() -> AsyncIterator[tuple[Any, Worker]]:
    """Gives a bot that has had one small discussion, so that its imports are behind it."""
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        async with ScriptedSlack(rates=False) as slack, ScriptedModel() as model:
            world = World(slack, model, redis.url, Path(folder))
            world.forks = False
            config = {
                "providers": {"wide": {"base_url": model.url, "context_tokens": 400_000}},
                "prices": {"wide:scripted": DEAR},
                "daily_caps": {"person": {"usd": 100}},
            }
            settings = {"ROUNDTABLE_MODEL": "wide:scripted", "ROUNDTABLE_LEASE_SECONDS": 15}
            program = await world.serve(panel(**_DEBATE), config=config, **settings)
            try:
                reading(model)
                await world.mention("sign?", files=[text_file("small.txt", "It costs 40.")]).ends()
                yield world, Worker(program.process.pid, is_profiled=False)
            finally:
                await program.kill()


def _megabytes_now(worker: Worker) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[0]) * 1024 / 1e6


async def _spent(world: Any, talk: Talk) -> float:
    return sum(event.usd or 0 for event in await world.log(talk) if isinstance(event, e.CallEnded))


async def _one_file(name: str, megabytes: int) -> str:
    async with _serving() as (world, worker):
        cpu, memory = worker.cpu_seconds(), _megabytes_now(worker)
        talk = world.mention("is there a penalty?", files=[text_file(name, FILES[name](megabytes * 10**6))])
        await talk.ends(timeout=_PATIENCE)
        first, peak, usd = worker.cpu_seconds() - cpu, peak_megabytes(worker.pid) - memory, await _spent(world, talk)
        talk.say("@roundtable Ann, what about the notice period?")
        await talk.ends(run=2, timeout=_PATIENCE)
        again, more = worker.cpu_seconds() - cpu - first, await _spent(world, talk) - usd
    return f"| {megabytes} MB, `{name}` | {first:.1f} | {peak:.0f} | ${usd:.2f} | {again:.1f} | ${more:.3f} |"


async def _many_messages(count: int) -> str:
    async with _serving() as (world, worker):
        talk = Talk(world.slack, world.slack.say("Checkout is failing."))
        for number in range(count):
            world.slack.say_as_bot(f"Alert {number}\n{service_log(45, errors_from=number % 45)}", thread=talk.ts)
        await world.settled()
        cpu, memory = worker.cpu_seconds(), _megabytes_now(worker)
        talk.say("@roundtable roll back?")
        await talk.ends(timeout=_PATIENCE)
        cpu, peak, usd = worker.cpu_seconds() - cpu, peak_megabytes(worker.pid) - memory, await _spent(world, talk)
    return f"| {count} alerts of 4 KB | {cpu:.1f} | {peak:.0f} | ${usd:.2f} | | |"


async def _held_by_each() -> float:
    """Starts threads one after another, and leaves each in the middle of a turn. The first also pays for the heap."""
    async with _serving() as (world, worker):
        world.model.respond, sizes = lambda call: held(), []
        for _ in range(1 + AT_ONCE):
            calls = len(world.model.calls)
            world.mention("why?", files=[text_file("a.log", FILES["a.log"](max(MEGABYTES) * 10**6))])
            await world.model.until(lambda calls=calls: len(world.model.calls) > calls, _PATIENCE)
            sizes.append(_megabytes_now(worker))
    return (sizes[-1] - sizes[0]) / AT_ONCE


async def main() -> None:
    print("| Source | CPU, s | Peak MB | Cost | A follow-up's CPU, s | Its cost |\n|---|---|---|---|---|---|")
    for name in FILES:
        for megabytes in MEGABYTES:
            print(await _one_file(name, megabytes), flush=True)
    for count in MESSAGES:
        print(await _many_messages(count), flush=True)
    print(f"\nEach further running thread on a {max(MEGABYTES)} MB log holds {await _held_by_each():.0f} MB.")


if __name__ == "__main__":
    asyncio.run(main())
