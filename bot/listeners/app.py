"""The Bolt app, and taking events for it over HTTP."""

import logging
import os
import re
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult

from bot.decisions import form as decision_form
from bot.home import Home
from bot.intake import Intake
from bot.listeners.slash import Entrances
from bot.services import Services
from bot.slack.api import Json
from bot.slack.manifest import SHORTCUT
from bot.store.database import RedisUnavailable

log = logging.getLogger(__name__)
_ANY = re.compile("")


class Listeners:
    def __init__(self, services: Services, signing_secret: str) -> None:
        self._intake = Intake(services)
        self._home = Home(services, self._intake)
        self.app = _bolt_app(services, signing_secret)
        self.app.event(_ANY)(self._on_event)
        self.app.error(_report)
        _listen(self.app, services, self._intake, self._home)

    async def _on_event(self, body: Json) -> None:
        event = body["event"]
        if event["type"] != "app_home_opened":
            await self._intake.event(event, shared=bool(body.get("is_ext_shared_channel")))
        elif event.get("tab") == "home":
            await self._home.opened(event["user"])

    async def answer(self, payload: Json) -> str | None:
        """The body of the acknowledgement of what came over the socket. None if it is not to be acknowledged."""
        if payload.get("type") != "event_callback":
            response = await self.app.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=dict(payload)))
            return response.body if response.status == 200 else None
        # Events are most of what comes, and Bolt's routing would cost more than all that is done with one.
        try:
            await self._on_event(payload)
        except Exception as error:
            await _report(error)
            return None
        return ""


async def _report(error: Exception) -> None:
    if isinstance(error, RedisUnavailable):
        log.warning("An event was left for Slack to retry. %s", error)
    else:
        log.error("An event could not be handled.", exc_info=error)


def _bolt_app(services: Services, signing_secret: str) -> AsyncApp:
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

    return AsyncApp(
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


def _listen(app: AsyncApp, services: Services, intake: Intake, home: Home) -> None:
    entrances = Entrances(services, intake)
    decision = decision_form.DecisionForm(services, intake)
    forms = {SHORTCUT: entrances.submission, decision_form.CALLBACK: decision.submission}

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


def http_handler(app: AsyncApp) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def handle(request: web.Request) -> web.Response:
        try:
            response = await app.async_dispatch(await to_bolt_request(request))
        except (ValueError, AttributeError, TypeError):
            # Bolt reads the body before it checks the signature.
            return web.Response(status=400)
        return await to_aiohttp_response(response)

    return handle
