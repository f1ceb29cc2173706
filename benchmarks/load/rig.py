"""Fresh workers with all that they talk to, and a meter for what they use."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import web
from redis import Redis
from ruamel.yaml import YAML

from benchmarks.load.model import Model
from benchmarks.load.traffic import Traffic, monitoring
from benchmarks.load.workers import ROOT, Unfinished, Worker, running_worker
from groupchat.yaml_files import dump_yaml
from tests.support.redis_server import RedisServer
from tests.support.slack.scripted import ScriptedSlack

_TRAILING_SECONDS = 0.1
"""For what a worker still does after the last thing that Slack sees."""


@dataclass(frozen=True)
class Subject:
    """The code to measure, and how to watch it."""

    name: str
    source: Path = ROOT
    profile: Path | None = None
    breakdown: bool = False


@dataclass
class Usage:
    cpu_seconds: float = 0
    round_trips: int = 0
    """As Redis counts its reads from all clients, so a script or a pipeline is one."""
    traffic: Traffic | None = None
    """Filled in, if there is one."""


@dataclass(frozen=True)
class Rig:
    slack: ScriptedSlack
    model: Model
    redis: RedisServer
    client: Redis
    workers: list[Worker]
    watchers: dict[str, asyncio.Event] = field(default_factory=dict)
    """By channel, each set when a message there changes."""

    def info(self, section: str) -> Any:
        return self.client.info(section)

    @asynccontextmanager
    async def metered(self, usage: Usage, *, profiled: bool = True) -> AsyncIterator[None]:
        """Adds what is used meanwhile to `usage`."""
        async with AsyncExitStack() as stack:
            if usage.traffic:
                await stack.enter_async_context(monitoring(self.redis.port, usage.traffic))
            if profiled:
                stack.enter_context(self.workers[0].profiling())
            cpu, reads = self._cpu_seconds(), self._reads()
            yield
            await asyncio.sleep(_TRAILING_SECONDS)
            usage.cpu_seconds += self._cpu_seconds() - cpu
            usage.round_trips += self._reads() - reads - 1  # The second reading is one itself.
        if usage.traffic:
            del usage.traffic.sent["INFO"]

    def _cpu_seconds(self) -> float:
        return sum(worker.cpu_seconds() for worker in self.workers)

    def _reads(self) -> int:
        return int(self.info("stats")["total_reads_processed"])

    def wake(self, channel: str | None, _: str | None) -> None:
        if channel in self.watchers:
            self.watchers[channel].set()


def _write_config(folder: Path, model_url: str, turns: int, discussions: int) -> None:
    """No limit may be what is measured. Only keys that every revision knows can be used."""
    agents = [{"name": name, "instructions": f"Argue as the {name}."} for name in ("Advocate", "Skeptic", "Pragmatist")]
    panel = {"name": "load", "agents": agents, "closing": "none", "max_turns": turns, "pace": 0}
    (folder / "panels").mkdir()
    (folder / "panels" / "load.yml").write_text(dump_yaml(panel))
    config = {
        "default_panel": "load",
        "framing": False,  # The stub answers only turns.
        "providers": {"load": {"base_url": model_url, "timeout_seconds": 3600}},
        "max_running": max(500, discussions) + 1,
        "daily_caps": {account: {"tokens": 10**9} for account in ("person", "channel", "workspace")},
    }
    (folder / "config.yml").write_text(dump_yaml(config))


@asynccontextmanager
async def _serving(model: Model) -> AsyncIterator[str]:
    app = web.Application()
    app.add_routes(model.routes())
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def open_rig(subject: Subject, model: Model, turns: int, discussions: int, size: int = 1) -> AsyncIterator[Rig]:
    """For that many discussions at once, of that many turns, on `size` workers. Only the first can be profiled."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        model_url = await stack.enter_async_context(_serving(model))
        _write_config(folder, model_url, turns, discussions)
        redis = stack.enter_context(RedisServer(folder / "redis"))
        slack = await stack.enter_async_context(ScriptedSlack(rates=False, seed=1))
        manifest = YAML(typ="safe").load(ROOT / "manifest.yml")
        slack.subscriptions = manifest["settings"]["event_subscriptions"]["bot_events"]
        slack.scopes = manifest["oauth_config"]["scopes"]["bot"]
        settings = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "OPENAI_BASE_URL": model_url,
            "OPENAI_API_KEY": "unused",
            "REDIS_URL": redis.url,
            "ROUNDTABLE_MODEL": "load:stub",
            "ROUNDTABLE_PANELS": str(folder / "panels"),
            "ROUNDTABLE_CONFIG": str(folder / "config.yml"),
            "ROUNDTABLE_DATA_DIR": str(folder / "data"),
            "ROUNDTABLE_PORT": "0",
            "ROUNDTABLE_LINKS": "off",
            "ROUNDTABLE_PACE_SLACK": "off",
        }
        rig = Rig(slack, model, redis, stack.enter_context(redis.client()), [])
        slack.workspace.watchers.append(rig.wake)
        for number in range(size):
            profile = subject.profile if number == 0 else None
            worker = running_worker(subject.source, folder / f"worker-{number}.log", settings, profile)
            rig.workers.append(await stack.enter_async_context(worker))
        try:
            yield rig
        except Unfinished as error:
            calls = Counter(" ".join(request.state for request in each.requests[-3:]) for each in model.calls.values())
            raise Unfinished(f"{error} Discussions by their last model requests: {dict(calls)}.") from None
