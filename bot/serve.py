"""Putting the bot together, in the order that finds an operator's mistakes soonest."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from bot import health, telemetry
from bot.embedded.progress import Report
from bot.embedded.valkey import embedded_redis
from bot.errors import SetupError
from bot.listeners.app import Listeners, http_handler
from bot.listeners.socket_mode import Socket
from bot.services import Services
from bot.setup import models as providers
from bot.setup import slow_model
from bot.setup.config import Config, load_config, load_panel_set
from bot.setup.settings import Settings
from bot.slack import identity
from bot.slack.api import web_client
from bot.store.database import Database, RedisUnavailable
from bot.store.jobs import open_jobs
from bot.threads.memory import give_back_large_blocks
from bot.threads.worker import Worker
from bot.watchdog import exiting_if_stuck
from bot.workspace.panels import rename_clashing_panels
from groupchat.catalog import PanelSet
from groupchat.events import FORMAT

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 8


@dataclass(frozen=True)
class Bot:
    model: str
    caveat: str
    tasks: list[asyncio.Task[None]]
    health: Callable[[web.Request], Awaitable[web.Response]]
    routes: list[web.RouteDef]

    async def watch(self) -> None:
        """Raises if a part that should run for ever has stopped."""
        done, _ = await asyncio.wait(self.tasks, return_when=asyncio.FIRST_COMPLETED)
        raise RuntimeError("A part of the bot stopped.") from done.pop().exception()


def load_panels(settings: Settings) -> tuple[Config, PanelSet]:
    config = load_config(settings)
    panel_set = load_panel_set(settings, config)
    for error in panel_set.broken.values():
        log.error("This panel is left out until its file is mended:\n%s", error)
    return config, panel_set


@asynccontextmanager
async def running_bot(
    settings: Settings, config: Config, panel_set: PanelSet, report: Report, state_dir: Path, *, listens: bool = True
) -> AsyncIterator[Bot]:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        bot_token = identity.bot_token(settings, listens=listens)
        client = await enter(web_client(bot_token, settings.slack_api_url))
        me = await identity.identify(client)
        app_token = settings.slack_app_token.get_secret_value() if listens and settings.slack_app_token else None
        if app_token:
            await identity.check_app_token(client, app_token)

        url = settings.redis_url.get_secret_value() if settings.redis_url else None
        # A queue for each format, so that no job of ours goes to a worker that could not read its thread.
        queue = f"{settings.key_prefix}:{me.team}:jobs:v{FORMAT}"
        jobs = await enter(open_jobs(url or await enter(embedded_redis(state_dir, report)), queue))
        db = Database(jobs.client, settings.key_prefix, me.team, config.retention)
        await db.check()
        await db.register()
        token_warnings = identity.token_warnings(bot_token)
        for warning in (*token_warnings, *identity.limitations(me), *await db.risks()):
            log.warning("%s", warning)

        opened = await enter(providers.open_models(settings, config, report))
        models, loaded = opened.models, panel_set
        if opened.is_slow:
            config, panel_set = slow_model.lightened(config, panel_set)
        await providers.check_default(models)
        models.warm()
        toolbox = await enter(config.open_toolbox())

        services = Services(settings, config, panel_set, models, toolbox, client, me, db, jobs)
        try:
            await rename_clashing_panels(services, loaded)
        except RedisUnavailable as error:
            raise SetupError(str(error)) from None
        tasks = await enter(Worker(services).running())
        parts = [health.of_redis(db), health.of_token(client, identity.BOT_TOKEN, bot_token)]
        token = settings.metrics_token.get_secret_value() if settings.metrics_token else None
        metrics = telemetry.metrics_handler(token, port_is_public=listens and not app_token)
        routes = [web.get("/metrics", metrics)]

        secret = settings.slack_signing_secret.get_secret_value() if settings.slack_signing_secret else ""
        listeners = await enter(aclosing(Listeners(services)))
        if app_token:
            socket = Socket(listeners, client, app_token)
            tasks.append(await enter(socket.running()))
            parts += [health.of_socket(socket.problem), health.of_token(client, identity.APP_TOKEN, app_token)]
        elif listens:
            routes.append(web.post("/slack/events", http_handler(listeners, secret)))
        monitor = health.Health(parts, token_warnings)
        tasks += await enter(monitor.watching())
        yield Bot(opened.label, opened.caveats, tasks, monitor.answer, routes)


@asynccontextmanager
async def _http(settings: Settings, routes: list[web.RouteDef]) -> AsyncIterator[int]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). "
                "Change ROUNDTABLE_PORT or ROUNDTABLE_HOST; port 0 picks a free one."
            ) from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def serve(settings: Settings, report: Report, *, listens: bool = True) -> None:
    identity.bot_token(settings, listens=listens)
    if not providers.is_configured(settings):
        raise SetupError(providers.NO_MODEL)
    config, panel_set = load_panels(settings)
    async with (
        exiting_if_stuck(settings.lease_seconds),
        running_bot(settings, config, panel_set, report, settings.data_dir, listens=listens) as bot,
        _http(settings, [web.get("/healthz", bot.health), *bot.routes]) as port,
    ):
        # What start-up made stays for good, and walking it again would stall every thread at once.
        gc.freeze()
        gc.set_threshold(20_000)
        give_back_large_blocks()
        events = "over Socket Mode" if settings.slack_app_token else "at /slack/events"
        role = f"taking events {events}" if listens else "as a worker only"
        log.info("Ready on http://%s:%d with %s, %s.", settings.host, port, bot.model, role)
        if bot.caveat:
            log.warning("%s", bot.caveat)
        await bot.watch()


async def until_signalled(work: Coroutine[Any, Any, None]) -> None:
    """The first SIGTERM or Ctrl-C unwinds `work` in order. If that hangs, it is cut short."""
    task = asyncio.create_task(work)
    loop = asyncio.get_running_loop()

    def unwind() -> None:
        task.cancel()
        loop.call_later(SHUTDOWN_SECONDS, os._exit, 1)

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, unwind)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
