"""The Bolt app, and the two ways that events reach it."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.errors import SetupError
from bot.listeners import decision_form
from bot.listeners.events import Intake
from bot.listeners.home import Home
from bot.listeners.slash import Entrances
from bot.services import Services
from bot.slack.manifest import SHORTCUT
from bot.store.database import RedisUnavailable
from groupchat.host import is_loopback

log = logging.getLogger(__name__)
_ANY = re.compile("")


def bolt_app(services: Services, signing_secret: str) -> AsyncApp:
    client, me = services.slack.client, services.slack.me
    # Bolt turns to OAuth if it finds this, and then refuses the token that we were given.
    os.environ.pop("SLACK_CLIENT_ID", None)
    quiet = logging.getLogger("slack_bolt")
    quiet.setLevel(logging.ERROR)

    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=me.enterprise,
            team_id=me.team,
            bot_user_id=me.user,
            bot_id=me.bot,
            bot_token=client.token,
        )

    app = AsyncApp(
        name="roundtable",
        logger=quiet,
        client=client,
        authorize=authorize,
        signing_secret=signing_secret,
        # An event is acknowledged only once it is stored, so that Slack retries what we could not keep.
        process_before_response=True,
        ignoring_self_events_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    _listen(app, services)
    return app


def _listen(app: AsyncApp, services: Services) -> None:
    intake = Intake(services)
    home, entrances = Home(services, intake), Entrances(services, intake)
    decision = decision_form.DecisionForm(services, intake)
    forms = {SHORTCUT: entrances.submission, decision_form.CALLBACK: decision.submission}

    @app.event(_ANY)
    async def on_event(event: dict[str, Any], body: dict[str, Any]) -> None:
        if event["type"] != "app_home_opened":
            await intake.event(event, shared=bool(body.get("is_ext_shared_channel")))
        elif event.get("tab") == "home":
            await home.opened(event["user"])

    @app.action(_ANY)
    async def on_click(ack: AsyncAck, body: dict[str, Any]) -> None:
        if body.get("view"):
            await home.action(body)
        elif decision_form.opens_it(body["actions"][0].get("value", "")):
            await decision.open(body)
        else:
            await intake.click(body)
        await ack()

    @app.command(_ANY)
    async def on_command(ack: AsyncAck, body: dict[str, Any]) -> None:
        await ack(**await entrances.command(body))

    @app.shortcut(SHORTCUT)
    async def on_shortcut(ack: AsyncAck, body: dict[str, Any]) -> None:
        await entrances.shortcut(body)
        await ack()

    @app.view(_ANY)
    async def on_submission(ack: AsyncAck, body: dict[str, Any]) -> None:
        submit = forms.get(body["view"]["callback_id"], home.submission)
        await ack(**await submit(body) or {})

    @app.error
    async def on_error(error: Exception) -> None:
        if isinstance(error, RedisUnavailable):
            log.warning("An event was left for Slack to retry, because Redis is out of reach.")
        else:
            log.error("An event could not be handled.", exc_info=error)


def http_handler(app: AsyncApp) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def handle(request: web.Request) -> web.Response:
        try:
            response = await app.async_dispatch(await to_bolt_request(request))
        except (ValueError, AttributeError, TypeError):
            # Bolt reads the body before it checks the signature.
            return web.Response(status=400)
        return await to_aiohttp_response(response)

    return handle


@asynccontextmanager
async def socket_mode(app: AsyncApp, app_token: str) -> AsyncIterator[Callable[[], Awaitable[bool]]]:
    """Gives a way to ask whether the socket is up."""
    handler = AsyncSocketModeHandler(app, app_token, logger=_one_line_logger(), ping_interval=3)
    if is_loopback(app.client.base_url):
        handler.client.proxy = None
    try:
        try:
            async with asyncio.timeout(10):
                await handler.client.connect()  # type: ignore[no-untyped-call]
        except TimeoutError:
            raise SetupError(
                "Slack's socket cannot be reached. Check that WebSockets can leave this network."
            ) from None
        yield handler.client.is_connected
    finally:
        await handler.client.close()  # type: ignore[no-untyped-call]


def _one_line_logger() -> logging.Logger:
    """The socket client logs each failed attempt with a traceback and the message that it was sending."""

    def shorten(record: logging.LogRecord) -> bool:
        record.msg, record.args, record.exc_info = re.split(r"[(:]", record.getMessage())[0].strip(), (), None
        return True

    logger = logging.getLogger("slack_socket")
    logger.setLevel(logging.WARNING)
    logger.filters = [shorten]
    return logger
