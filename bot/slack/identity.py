"""Finds out whether Slack accepts our tokens, and what they allow."""

import asyncio
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.errors import SetupError
from bot.setup.settings import Settings
from bot.slack.api import Identity, SlackError, request

REQUIRED_SCOPES = ("app_mentions:read", "channels:history", "chat:write")
OPTIONAL_SCOPES = {
    "canvases:read": "canvases are not read",
    "channels:read": (
        "no poll can be opened, App Home cannot set channel defaults, links to other channels' threads are not read, "
        "App Home lists no channel's decisions, and removal from a channel is noticed late"
    ),
    "chat:write.customize": "agents post under the app's name and icon, with their own name in the text",
    "commands": "the slash command and the message shortcut are not offered",
    "files:read": "attached files are not read",
    "files:write": "export uploads nothing",
    "groups:history": "replies in private channels are not heard",
    "groups:read": (
        "in a private channel no poll can be opened and links to other channels' threads are not read, "
        "App Home cannot set channel defaults and lists no channel's decisions, "
        "and removal from a private channel is noticed late"
    ),
    "im:history": "direct messages are not heard",
    "mpim:history": "replies in group direct messages are not heard",
    "mpim:read": "in a group direct message, no poll can be opened and links to other channels' threads are not read",
    "reactions:read": "a stop-sign reaction does not stop a discussion",
    "reactions:write": "replies get no reaction",
    "users:read": (
        "people appear under their Slack ids, only their team tells outsiders apart, "
        "and what they send through another app is not heard"
    ),
}
_ADD_SCOPE = "Add it under OAuth & Permissions, then reinstall the app."
_GET_BOT_TOKEN = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page."
_GET_APP_TOKEN = "Make one (xapp-…) with the scope connections:write under Basic Information → App-Level Tokens."
_NO_ROTATION = "Roundtable does not refresh tokens, so use an app that has token rotation off."
# Slack gives these for a while when a workspace joins an organisation.
_MIGRATING = ("org_login_required", "team_added_to_org")
_PATIENCE_SECONDS = 6


@dataclass(frozen=True)
class TokenKind:
    """One of the two tokens: its setting, the API method that tests it, and how to get a new one."""

    setting: str
    tried_with: str
    fix: str


BOT_TOKEN = TokenKind("SLACK_BOT_TOKEN", "auth.test", _GET_BOT_TOKEN)
APP_TOKEN = TokenKind("SLACK_APP_TOKEN", "apps.connections.open", _GET_APP_TOKEN)


def bot_token(settings: Settings, *, listens: bool = True) -> str:
    """Returns the bot token, or raises `SetupError` if a Slack setting is missing or malformed."""
    if not settings.slack_bot_token:
        raise SetupError(
            f"SLACK_BOT_TOKEN is not set. {_GET_BOT_TOKEN} To try the bot without Slack, run: roundtable playground"
        )
    token = settings.slack_bot_token.get_secret_value()
    if token.startswith(("xapp-", "xoxp-")) or not (token.isascii() and token.isprintable()):
        raise SetupError(f"SLACK_BOT_TOKEN holds something other than a bot token. {_GET_BOT_TOKEN}")
    if listens and not settings.slack_app_token and not settings.slack_signing_secret:
        raise SetupError(
            f"SLACK_APP_TOKEN is not set. {_GET_APP_TOKEN} To take events over HTTP instead, set SLACK_SIGNING_SECRET."
        )
    if not settings.slack_api_url.startswith(("http://", "https://")):
        raise SetupError("SLACK_API_URL must be an http or https URL, such as https://slack.com/api/.")
    return token


def token_warnings(token: str) -> list[str]:
    if token.startswith("xoxe."):
        return [f"SLACK_BOT_TOKEN is a rotating token, which expires within 12 hours. {_NO_ROTATION}"]
    return []


def refusal(kind: TokenKind, error: SlackError) -> str | None:
    """Explains why Slack refused a token and how to fix it. Returns None if the error is not about the token."""
    if error.transient or error.code in _MIGRATING:
        return None
    refused = f"Slack refused {kind.setting} ({error.code})."
    if error.code == "token_expired":
        refused += f" {_NO_ROTATION}"
    return f"{refused} {kind.fix} Then start Roundtable with it."


async def try_token(client: AsyncWebClient, kind: TokenKind, token: str | None) -> AsyncSlackResponse:
    """Calls the method that tests the token. For the app token, the answer has a socket URL that works once."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await request(client, kind.tried_with, token=token)
    except TimeoutError:
        raise SlackError("no_answer") from None


async def problem_with(client: AsyncWebClient, kind: TokenKind, token: str) -> str | None:
    """Returns why Slack refuses the token, or None if it accepts it. Raises `SlackError` if that is unclear."""
    try:
        await try_token(client, kind, token)
    except SlackError as error:
        if refused := refusal(kind, error):
            return refused
        raise
    return None


async def _require_accepted(client: AsyncWebClient, kind: TokenKind, token: str | None = None) -> AsyncSlackResponse:
    try:
        return await try_token(client, kind, token)
    except SlackError as error:
        silent = f"Slack does not answer at {client.base_url}. Check the network, any proxy, and SLACK_API_URL."
        raise SetupError(refusal(kind, error) or silent) from None


async def identify(client: AsyncWebClient) -> Identity:
    answer = await _require_accepted(client, BOT_TOKEN)
    if not answer.get("bot_id"):
        raise SetupError(f"SLACK_BOT_TOKEN belongs to a person, not to a bot. {_GET_BOT_TOKEN}")
    granted = answer.headers.get("x-oauth-scopes")
    me = Identity(
        team=answer["team_id"],
        user=answer["user_id"],
        bot=answer["bot_id"],
        name=answer.get("user") or "roundtable",
        url=answer.get("url") or "https://slack.com/",
        enterprise=answer.get("enterprise_id"),
        scopes=None if granted is None else frozenset(scope.strip() for scope in granted.split(",")),
    )
    if missing := [scope for scope in REQUIRED_SCOPES if not me.can(scope)]:
        raise SetupError(f"The Slack app lacks the scope {', '.join(missing)}. {_ADD_SCOPE}")
    return me


def limitations(me: Identity) -> list[str]:
    return [
        f"The Slack app lacks the scope {scope}, so {effect}. {_ADD_SCOPE}"
        for scope, effect in OPTIONAL_SCOPES.items()
        if not me.can(scope)
    ]


async def check_app_token(client: AsyncWebClient, app_token: str) -> None:
    if not (app_token.isascii() and app_token.isprintable()):
        raise SetupError(f"SLACK_APP_TOKEN holds something other than a token. {_GET_APP_TOKEN}")
    await _require_accepted(client, APP_TOKEN, app_token)
