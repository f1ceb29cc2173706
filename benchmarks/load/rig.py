"""A fresh `serve` process with all that it talks to, and what Linux and Redis say that it has used."""

import asyncio
import os
import re
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import web
from ruamel.yaml import YAML

from benchmarks.load.model import Model
from groupchat.files import dump_yaml
from tests.support.redis_server import RedisServer
from tests.support.slack.scripted import ScriptedSlack

ROOT = Path(__file__).parents[2]


class Unfinished(Exception):
    """The bot did not do the work, so there is nothing to report."""


async def until(condition: Callable[[], object], what: str, timeout: float = 150) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise Unfinished(f"Gave up after {timeout} s of waiting for {what}.")
        await asyncio.sleep(0.1)


@dataclass(frozen=True)
class Rig:
    slack: ScriptedSlack
    model: Model
    redis: RedisServer
    pid: int

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def round_trips(self) -> int:
        """As Redis counts its reads from clients, so a script or a pipeline is one."""
        with self.redis.client() as client:
            stats: Any = client.info("stats")
        return int(stats["total_reads_processed"])


def _write_panel(folder: Path, turns: int) -> None:
    agents = [{"name": name, "instructions": f"Argue as the {name}."} for name in ("Advocate", "Skeptic", "Pragmatist")]
    panel = {"name": "load", "agents": agents, "closing": "none", "max_turns": turns, "pace": 0}
    (folder / "panels").mkdir()
    (folder / "panels" / "load.yml").write_text(dump_yaml(panel))
    (folder / "config.yml").write_text(dump_yaml({"default_panel": "load"}))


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
async def _bot(folder: Path, settings: dict[str, str]) -> AsyncIterator[int]:
    ours = re.compile("SLACK_|OPENAI_|ROUNDTABLE_|REDIS_")
    environment = {name: value for name, value in os.environ.items() if not ours.match(name)} | settings
    log = folder / "bot.log"
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", "serve", cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        await until(lambda: "Ready on" in log.read_text() or process.returncode is not None, "the bot to start")
        if process.returncode is not None:
            raise Unfinished("The bot did not start.")
        yield process.pid
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        sys.stderr.writelines(line for line in log.read_text().splitlines(True) if not re.match(r"\{|\S+ INFO", line))


@asynccontextmanager
async def open_rig(model: Model, turns: int) -> AsyncIterator[Rig]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        _write_panel(folder, turns)
        redis = stack.enter_context(RedisServer(folder / "redis"))
        slack = await stack.enter_async_context(ScriptedSlack(rates=False, seed=1))
        manifest = YAML(typ="safe").load(ROOT / "manifest.yml")
        slack.subscriptions = manifest["settings"]["event_subscriptions"]["bot_events"]
        slack.scopes = manifest["oauth_config"]["scopes"]["bot"]
        settings = {
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "SLACK_API_URL": slack.api_url,
            "OPENAI_BASE_URL": await stack.enter_async_context(_serving(model)),
            "OPENAI_API_KEY": "unused",
            "REDIS_URL": redis.url,
            "ROUNDTABLE_MODEL": "stub",
            "ROUNDTABLE_PANELS": str(folder / "panels"),
            "ROUNDTABLE_CONFIG": str(folder / "config.yml"),
            "ROUNDTABLE_DATA_DIR": str(folder / "data"),
            "ROUNDTABLE_PORT": "0",
            "ROUNDTABLE_PACE_SLACK": "off",
        }
        pid = await stack.enter_async_context(_bot(folder, settings))
        try:
            yield Rig(slack, model, redis, pid)
        except Unfinished as error:
            calls = Counter(map(len, model.requests.values()))
            raise Unfinished(f"{error} Discussions by their number of model calls: {dict(calls)}.") from None
