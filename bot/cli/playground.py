"""The playground: the stand-in for Slack, with the same bot that `serve` runs connected to it."""

import asyncio
import os
import sys
import threading
import webbrowser
from contextlib import AsyncExitStack

from aiohttp import web
from pydantic import SecretStr

from bot.cli.console import progress_bar
from bot.embedded.progress import Progress
from bot.errors import SetupError
from bot.playground import Notice, StandIn
from bot.playground.fake_slack.workspace import ADMIN
from bot.serve import Bot, load_panels, running_bot
from bot.setup.settings import Settings


async def playground(settings: Settings, *, browser: bool) -> None:
    config, panel_set = load_panels(settings)
    config = config.model_copy(update={"admins": (*config.admins, ADMIN)})
    prefix, folder = settings.store(playground=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot make {folder} ({error.strerror}). Set ROUNDTABLE_DATA_DIR.") from None
    bot: Bot | None = None

    async def health(request: web.Request) -> web.Response:
        if bot:
            return await bot.health(request)
        return web.json_response({"ok": False}, status=503)

    async with AsyncExitStack() as stack:
        slack = StandIn(settings.port, state_file=folder / "workspace.json", routes=[web.get("/healthz", health)])
        await stack.enter_async_context(slack)
        slack.show(Notice("Starting"))
        print(f"The playground is at {slack.url} (Ctrl-C ends it)", flush=True)
        # With no desktop, a text-mode browser would take over the terminal.
        has_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
        if browser and has_desktop and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(slack.url,), daemon=True).start()
        in_terminal, notice = progress_bar(), ""

        def report(progress: Progress) -> None:
            nonlocal notice
            in_terminal(progress)
            notice = progress.notice or notice
            detail = f"{notice} You can ask already.".strip()
            slack.show(Notice(progress.what, detail, progress.done_bytes, progress.total_bytes))

        # Its own tokens, folder and keys: it can never take a real bot's work, even on the same Redis.
        own = {
            "slack_bot_token": SecretStr(slack.bot_token),
            "slack_app_token": SecretStr(slack.app_token),
            "slack_signing_secret": None,
            "slack_api_url": slack.api_url,
            "key_prefix": prefix,
        }
        try:
            bot = await stack.enter_async_context(
                running_bot(settings.model_copy(update=own), config, panel_set, report, folder)
            )
        except SetupError as error:
            slack.show(Notice("The bot could not start", str(error), state="failed"))
            await asyncio.sleep(0.5)
            raise
        slack.show(Notice(bot.model, bot.caveat, state="ready"))
        print(f"Ready, with {bot.model}. {bot.caveat}".strip(), flush=True)
        await bot.watch()
