"""One chaos run, from an empty folder to a report."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.chaos import aof, audit, judge, team, witness
from benchmarks.chaos.cast import PANELS, SLOW_FILES, VERDICT, Discussion
from benchmarks.chaos.evidence import Evidence, Stored
from benchmarks.chaos.fleet import SIZE, Fleet
from benchmarks.chaos.havoc import LEASE_SECONDS, Havoc
from benchmarks.chaos.launcher import Safeguard
from benchmarks.chaos.model import MODEL_TIMEOUT, Model
from benchmarks.chaos.violations import Kind, Violation
from groupchat.yaml_files import dump_yaml
from tests.support.redis_server import RedisServer
from tests.support.scripted_model import ScriptedModel
from tests.support.slack.scripted import ScriptedSlack

SECONDS_APART = 1
AT_ONCE = 20
"""Unfinished discussions. Without a bound, a slow machine would measure its own overload and not the faults."""
PATIENCE = 180
"""Seconds for the workers to start, and again for them to finish once the faults are over."""
_MODEL = "chaos:scripted"


@dataclass
class Report:
    injected: Counter[str] = field(default_factory=Counter)
    tally: Counter[str] = field(default_factory=Counter)
    violations: list[Violation] = field(default_factory=list)


async def run(folder: Path, seed: int, count: int, without: Safeguard | None = None, *, rates: bool = True) -> Report:
    report = Report()
    model = Model(random.Random(f"{seed} model"), report.injected)
    async with asyncio.timeout(10 * count + 3 * PATIENCE), AsyncExitStack() as stack:
        redis = stack.enter_context(RedisServer(folder / "redis", *aof.REDIS_OPTIONS))
        slack = await stack.enter_async_context(ScriptedSlack(rates=rates, seed=seed, routes=[SLOW_FILES]))
        slack.retry_delays = (0, 1, 2, *[4] * 20)
        server = await stack.enter_async_context(ScriptedModel())
        server.respond = server.understand = model.respond
        fleet = Fleet(folder, _settings(folder, slack, server.url, redis.url, rates), without)
        havoc, file = Havoc(seed, slack, redis, fleet, model, report.injected), aof.AppendOnlyFile(redis.folder)
        # A number that shares no factor with that of the plots, so that each channel has them all.
        channels = [slack.add_channel(f"room-{number}") for number in range(7)]
        discussions = [
            (team.Meeting if n % team.ONE_IN == 0 else Discussion)(
                n, channels[n % len(channels)], random.Random(f"{seed} {n}"), slack, report.injected
            )
            for n in range(count)
        ]

        async with _meanwhile(file.watch()), _meanwhile(fleet.supervise()):
            await slack.until(lambda: len(fleet.serving) == SIZE, PATIENCE)
            async with asyncio.TaskGroup() as group:
                playing = group.create_task(_play(discussions))
                await havoc.wreak(playing.done)
            model.faulty = False
            if left := await _come_to_rest(slack, redis, discussions):
                report.violations.append(Violation(Kind.RESTLESS, "Redis and Slack", ", ".join(left)))
            report.violations += (Violation(Kind.CRASH, "workers", crash) for crash in fleet.crashes())

        lasting, spent, decisions = witness.lasting_keys(redis), witness.spent(redis), witness.decisions(redis)
        redis.stop()
        stored, deliveries, cases = file.read(), witness.Deliveries(slack), []
        for discussion in discussions:
            thread = f"{discussion.channel}:{discussion.ts}"
            keys = [key for key in lasting if thread in key or f":post:{discussion.channel}:" in key]
            lasting = [key for key in lasting if key not in keys]
            seen = witness.posts(slack, discussion), deliveries.remarks(discussion), model.calls[discussion.number]
            cases.append(
                Evidence(thread, *seen, stored.get(thread, Stored()), keys, discussion.attached, havoc.freezes)
            )
            report.injected.update(deliveries.disorder(discussion))
            if isinstance(discussion, team.Meeting):
                found = team.findings(discussion.intent, seen[0], decisions.get(thread, ()))
                report.violations += (Violation(kind, thread, detail) for kind, detail in found)
        report.injected.update(witness.rate_limits(slack))
    for case in cases:
        _judge(case, report, folder / "evidence.txt")
    report.violations += audit.ledger(spent, cases)
    return report


def _judge(case: Evidence, report: Report, record: Path) -> None:
    report.tally.update(judge.tally(case))
    if found := judge.violations(case):
        report.violations += found
        with record.open("a") as file:
            print(*found, *case.posts, *case.remarks, *case.calls, *case.stored.log, sep="\n", file=file)
            print(case.stored.stop, *case.stored.announcements, f"Frozen: {case.freezes}", "", sep="\n", file=file)


async def _play(discussions: list[Discussion]) -> None:
    going: dict[int, float] = {}
    async with asyncio.TaskGroup() as group:
        for discussion in discussions:
            await asyncio.sleep(SECONDS_APART)
            while len(going) >= AT_ONCE:
                # One that never ends gives up its place all the same, and the judge has its say later.
                now = time.monotonic()
                going = {n: at for n, at in going.items() if now < at + 120 and not discussions[n].is_over}
                await asyncio.sleep(0.1)
            going[discussion.number] = time.monotonic()
            group.create_task(discussion.play())


def _settings(folder: Path, slack: ScriptedSlack, model_url: str, redis_url: str, rates: bool) -> dict[str, object]:
    (folder / "panels").mkdir()
    for panel in (*PANELS, VERDICT):
        (folder / "panels" / f"{panel['name']}.yml").write_text(dump_yaml(panel))
    config = {
        "providers": {"chaos": {"base_url": model_url, "timeout_seconds": MODEL_TIMEOUT, "context_tokens": 100_000}},
        "prices": {_MODEL: audit.PRICE.model_dump(exclude_none=True)},
        "daily_caps": {account: {"tokens": 10**9, "usd": 1000} for account in ("person", "channel", "workspace")},
    }
    (folder / "config.yml").write_text(dump_yaml(config))
    return {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "SLACK_API_URL": slack.api_url,
        "OPENAI_BASE_URL": model_url,
        "REDIS_URL": redis_url,
        "ROUNDTABLE_MODEL": _MODEL,
        "ROUNDTABLE_CONFIG": folder / "config.yml",
        "ROUNDTABLE_PANELS": folder / "panels",
        "ROUNDTABLE_DATA_DIR": folder / "data",
        "ROUNDTABLE_PORT": 0,
        "ROUNDTABLE_LINKS": "off",
        "ROUNDTABLE_LEASE_SECONDS": LEASE_SECONDS,
        "ROUNDTABLE_PACE_SLACK": rates,
    }


@asynccontextmanager
async def _meanwhile(work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def _come_to_rest(slack: ScriptedSlack, redis: RedisServer, discussions: list[Discussion]) -> list[str]:
    """Waits until nothing has been left to do for two seconds. Returns what still is, if that never happens."""
    busy_at = began = time.monotonic()
    with redis.client() as client:
        while time.monotonic() < busy_at + 2:
            keys = [key.decode() for key in client.scan_iter(count=1000)]
            left = [key for key in keys if key.endswith((":inbox", ":due", ":records"))]
            left += [key for key in keys if key.endswith(":meta") and client.hexists(key, "fence")]
            left += [f"the last edit of {each.channel}:{each.ts}" for each in discussions if not each.is_over]
            unacked = sum(each.type == "events_api" and not each.acked_at for each in slack.envelopes)
            if left := left + [f"{unacked} unacked events"] * bool(unacked):
                busy_at = time.monotonic()
                if busy_at > began + PATIENCE:
                    return left
            await asyncio.sleep(0.25)
    return []
