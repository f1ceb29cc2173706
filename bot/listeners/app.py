"""Routes each request from Slack to its handler, and takes such requests over signed HTTP."""

import json
import logging
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.typedefs import Handler
from slack_sdk.signature import SignatureVerifier

from bot.decisions.form import DecisionForm
from bot.decisions.review_form import ReviewForm
from bot.home.controller import Home
from bot.intake import Intake
from bot.listeners.slash import SlashAndShortcut
from bot.poll.form import PollForm
from bot.services import Services
from bot.slack.api import Json
from bot.slack.manifest import SHORTCUT
from bot.slack.messages import parse_button
from bot.store.database import RedisUnavailable

log = logging.getLogger(__name__)


class Listeners:
    """The handlers of Slack's requests, which are the same over HTTP and over Socket Mode."""

    def __init__(self, services: Services) -> None:
        self._intake = Intake(services)
        self._home = Home(services, self._intake)
        self._slash = SlashAndShortcut(services, self._intake)
        self._forms: list[DecisionForm | ReviewForm | PollForm] = [
            form(services, self._intake) for form in (DecisionForm, ReviewForm, PollForm)
        ]

    async def aclose(self) -> None:
        """Ends the work that goes on after a request has been acknowledged."""
        await self._home.aclose()

    async def answer(self, request: Json) -> Json | None:
        """Handles a request, and returns the body of its acknowledgement, or None if it must not be acknowledged.

        An event is acknowledged only once it is stored, so that Slack retries what we could not keep.
        """
        try:
            return await self._route(request) or {}
        except RedisUnavailable as error:
            log.warning("An event was left for Slack to retry. %s", error)
        except Exception:
            log.exception("An event could not be handled.")
        return None

    async def _route(self, request: Json) -> Json | None:
        match request:
            case {"type": "event_callback", "event": {"type": "app_home_opened", "tab": "home", "user": user}}:
                await self._home.opened(user)
            case {"type": "event_callback", "event": event}:
                await self._intake.event(event, shared=bool(request.get("is_ext_shared_channel")))
            case {"type": "block_actions", "view": dict()}:
                await self._home.action(request)
            case {"type": "block_actions", "actions": [action, *_]}:
                openers = (form.open for form in self._forms if form.opens_on(parse_button(action.get("value", ""))))
                await next(openers, self._intake.click)(request)
            case {"type": "message_action", "callback_id": shortcut} if shortcut == SHORTCUT:
                await self._slash.shortcut(request)
            case {"type": "view_submission", "view": {"callback_id": callback}}:
                submit = {SHORTCUT: self._slash.submission} | {form.callback: form.submission for form in self._forms}
                return await submit.get(callback, self._home.submission)(request)
            case {"type": "url_verification", "challenge": challenge}:
                return {"challenge": challenge}
            case {"command": str()}:
                return await self._slash.command(request)
        return None


def http_handler(listeners: Listeners, signing_secret: str) -> Handler:
    """Builds the handler of `/slack/events`. It passes on only what Slack signed in the last five minutes."""
    verifier = SignatureVerifier(signing_secret)

    async def handle(request: web.Request) -> web.Response:
        body = (await request.read()).decode(errors="replace")
        if not verifier.is_valid_request(body, request.headers):
            # Slack checks the certificate with a request that it does not sign.
            return web.Response(status=200 if "ssl_check=1" in body.split("&") else 401)
        try:
            parsed = _parse(body)
        except (ValueError, RecursionError):
            return web.Response(status=400)
        answer = await listeners.answer(parsed)
        if answer is None:
            return web.Response(status=500)
        return web.json_response(answer) if answer else web.Response()

    return handle


def _parse(body: str) -> Json:
    """Reads a request: an event is JSON, a slash command is a form, and the rest are JSON in a form's `payload`."""
    if not body.startswith("{"):
        form = dict(parse_qsl(body, keep_blank_values=True))
        if "payload" not in form:
            return form
        body = form["payload"]
    request = json.loads(body)
    if not isinstance(request, dict):
        raise ValueError("The request is not a JSON object.")
    return request
