"""One chaos run, from an empty folder to a report."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.chaos import judge, ledger, witness
from benchmarks.chaos.cast import MODEL_TIMEOUT, PANELS, Discussion, Model
from benchmarks.chaos.evidence import Evidence, Stored
from benchmarks.chaos.fleet import SIZE, Fleet
from benchmarks.chaos.havoc import LEASE_SECONDS, Havoc
from benchmarks.chaos.judge import Kind, Violation
from benchmarks.chaos.launcher import Safeguard
from groupchat.files import dump_yaml
from tests.support.redis_server import RedisServer
from tests.support.scripted_model import ScriptedModel
from tests.support.slack.scripted import ScriptedSlack

SECONDS_APART = 0.35
AT_ONCE = 30
"""Unfinished discussions. Without a bound, a slow machine would measure its own overload and not the faults."""
PATIENCE = 60
"""Seconds for the workers to start, and again for them to finish once the faults are over."""


@dataclass
class Report:
    injected: Counter[str] = field(default_factory=Counter)
    tally: Counter[str] = field(default_factory=Counter)
    violations: list[Violation] = field(default_factory=list)


async def run(folder: Path, seed: int, count: int, without: Safeguard | None = None) -> Report:
    report = Report()
    model = Model(random.Random(f"{seed} model"), report.injected)
    async with asyncio.timeout(2 * count + 3 * PATIENCE), AsyncExitStack() as stack:
        redis = stack.enter_context(RedisServer(folder / "redis", *ledger.REDIS_OPTIONS))
        slack = await stack.enter_async_context(ScriptedSlack(rates=False, seed=seed))
        slack.retry_delays = (0, 1, 2, *[4] * 20)
        server = await stack.enter_async_context(ScriptedModel())
        server.respond = model.respond
        fleet = Fleet(folder, _settings(folder, slack, server.url, redis.url), without)
        channels = [slack.add_channel(f"room-{number}") for number in range(10)]
        discussions = [Discussion(n, channels[n % 10], random.Random(f"{seed} {n}")) for n in range(count)]

        async with _running(fleet):
            await slack.until(lambda: len(fleet.serving) == SIZE, PATIENCE)
            async with asyncio.TaskGroup() as group:
                group.create_task(_play(discussions, slack, report.injected))
                await Havoc(seed, slack, redis, fleet, report.injected).wreak(lambda: bool(discussions[-1].ts))
            model.faulty = False
            if left := await _come_to_rest(slack, redis):
                report.violations.append(Violation(Kind.RESTLESS, "Redis and Slack", ", ".join(left)))
        report.violations += (Violation(Kind.CRASH, "workers", crash) for crash in fleet.crashes())

        with redis.client() as client:
            lasting = [key.decode() for key in client.scan_iter(count=1000) if client.ttl(key) == -1]
        redis.stop()
        stored, deliveries = ledger.read(redis.folder), witness.Deliveries(slack)
        for discussion in discussions:
            thread = f"{discussion.channel}:{discussion.ts}"
            posts = witness.posts(slack, discussion)
            keys = [key for key in lasting if thread in key or f":post:{discussion.channel}:" in key]
            lasting = [key for key in lasting if key not in keys]
            remarks, calls = deliveries.remarks(discussion), model.calls[discussion.number]
            case = Evidence(thread, posts, remarks, calls, stored.get(thread, Stored()), keys)
            report.injected.update(deliveries.disorder(discussion))
            report.tally.update(judge.tally(case))
            if found := judge.violations(case):
                report.violations += found
                with (folder / "evidence.txt").open("a") as file:
                    print(*found, *posts, *remarks, *calls, *case.stored.log, case.stored.stop, sep="\n", file=file)
                    print(*case.stored.announcements, "", sep="\n", file=file)
    return report


async def _play(discussions: list[Discussion], slack: ScriptedSlack, injected: Counter[str]) -> None:
    going: dict[int, float] = {}
    async with asyncio.TaskGroup() as group:
        for discussion in discussions:
            await asyncio.sleep(SECONDS_APART)
            while len(going) >= AT_ONCE:
                # One that never ends gives up its place all the same, and the judge has its say later.
                now = time.monotonic()
                going = {n: at for n, at in going.items() if now < at + 30 and not discussions[n].is_over(slack)}
                await asyncio.sleep(0.1)
            going[discussion.number] = time.monotonic()
            group.create_task(discussion.play(slack, injected))


def _settings(folder: Path, slack: ScriptedSlack, model_url: str, redis_url: str) -> dict[str, object]:
    (folder / "panels").mkdir()
    for panel in PANELS:
        (folder / "panels" / f"{panel['name']}.yml").write_text(dump_yaml(panel))
    provider = {"base_url": model_url, "timeout_seconds": MODEL_TIMEOUT}
    (folder / "config.yml").write_text(dump_yaml({"retention": ledger.RETENTION, "providers": {"chaos": provider}}))
    return {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "SLACK_API_URL": slack.api_url,
        "OPENAI_BASE_URL": model_url,
        "REDIS_URL": redis_url,
        "ROUNDTABLE_MODEL": "chaos:scripted",
        "ROUNDTABLE_CONFIG": folder / "config.yml",
        "ROUNDTABLE_PANELS": folder / "panels",
        "ROUNDTABLE_DATA_DIR": folder / "data",
        "ROUNDTABLE_PORT": 0,
        "ROUNDTABLE_LEASE_SECONDS": LEASE_SECONDS,
        "ROUNDTABLE_PACE_SLACK": "off",
    }


@asynccontextmanager
async def _running(fleet: Fleet) -> AsyncIterator[None]:
    supervisor = asyncio.create_task(fleet.supervise())
    try:
        yield
    finally:
        supervisor.cancel()
        with suppress(asyncio.CancelledError):
            await supervisor


async def _come_to_rest(slack: ScriptedSlack, redis: RedisServer) -> list[str]:
    """Waits until nothing has been left to do for two seconds. Returns what still is, if that never happens."""
    busy_at = began = time.monotonic()
    with redis.client() as client:
        while time.monotonic() < busy_at + 2:
            keys = [key.decode() for key in client.scan_iter(count=1000)]
            left = [key for key in keys if key.endswith((":inbox", ":due", ":waiters"))]
            left += [key for key in keys if key.endswith(":meta") and client.hexists(key, "fence")]
            if left := left + [f"{slack.unacked} unacked events"] * bool(slack.unacked):
                busy_at = time.monotonic()
                if busy_at > began + PATIENCE:
                    return left
            await asyncio.sleep(0.25)
    return []
