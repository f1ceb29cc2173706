"""Calls Slack's Web API, and sorts its failures by what can be done about them."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from bot.store.database import Thread
from bot.store.rates import Cooldowns, Rates, SharedCooldowns
from bot.telemetry import SLACK_ERRORS
from groupchat import clock
from groupchat.models.provider import is_loopback

Json = Mapping[str, Any]

_REPLIES = "conversations.replies"
_PATIENCE = 120
_LARGEST_PAGE = 999
_UNCLEAR = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "no_answer"}
_SHUT_OUT = {
    "account_inactive",
    "cannot_reply_to_message",
    "channel_not_found",
    "ekm_access_denied",
    "invalid_auth",
    "is_archived",
    "not_in_channel",
    "restricted_action",
    "restricted_action_non_threadable_channel",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "team_access_not_granted",
    "thread_not_found",
    "token_expired",
    "token_revoked",
}
_READS = {
    "conversations.info",
    "conversations.members",
    "conversations.history",
    "conversations.replies",
    "files.info",
    "users.conversations",
    "users.info",
}
_FORMS = {"canvases.getContent", "files.getUploadURLExternal", "files.completeUploadExternal"}
_HOSTS = ("files.slack.com", "files-origin.slack.com", "files.slack-gov.com", "files-origin.slack-gov.com")


class SlackError(Exception):
    """A failed call. `code` is Slack's name for the error, or `no_answer`.

    With `missing_scope`, `lacking` names the scope that Slack asks for, such as `mpim:read`.
    """

    def __init__(self, code: str, retry_after: float = 0, lacking: str = "") -> None:
        super().__init__(code)
        self.code, self.retry_after, self.lacking = code, retry_after, lacking

    @property
    def unclear(self) -> bool:
        """Whether Slack may have carried out the call despite the error."""
        return self.code in _UNCLEAR

    @property
    def transient(self) -> bool:
        return self.unclear or self.code == "ratelimited"

    @property
    def shut_out(self) -> bool:
        """Whether the bot can no longer post in that thread."""
        return self.code in _SHUT_OUT


@dataclass(frozen=True)
class Identity:
    """Who the bot is in its workspace, and which scopes its token has."""

    team: str
    user: str
    bot: str
    name: str
    url: str
    enterprise: str | None
    scopes: frozenset[str] | None
    """None if Slack did not say."""

    def can(self, scope: str) -> bool:
        return self.scopes is None or scope in self.scopes


@asynccontextmanager
async def web_client(token: str, base_url: str) -> AsyncIterator[AsyncWebClient]:
    timeout = aiohttp.ClientTimeout(total=15, sock_connect=5)
    async with aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(limit=0)) as session:
        # The SDK's own retry after a dropped connection would post twice.
        client = AsyncWebClient(token, base_url.rstrip("/") + "/", session=session, retry_handlers=[])
        if is_loopback(base_url):
            client.proxy = None
        yield client


async def request(client: AsyncWebClient, method: str, **args: Any) -> AsyncSlackResponse:
    """Makes one attempt at a call, and turns every failure into a `SlackError`."""
    args = {name: value for name, value in args.items() if value is not None}
    try:
        if method in _READS:
            return await client.api_call(method, http_verb="GET", params=args)
        if method in _FORMS:
            return await client.api_call(method, params=args)
        return await client.api_call(method, json=args)
    except SlackApiError as error:
        response = error.response
        if not isinstance(response, AsyncSlackResponse):
            raise SlackError("no_answer") from None
        code = response.data.get("error") if isinstance(response.data, dict) else None
        if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
            wait = str(response.headers.get("Retry-After", ""))
            raise SlackError("ratelimited", float(wait) if wait.replace(".", "", 1).isdigit() else 1) from None
        if code == "missing_scope":
            raise SlackError(code, lacking=_lacking(response)) from None
        raise SlackError(str(code) if code and response.status_code < 500 else "no_answer") from None
    except (aiohttp.ClientError, SlackClientError, TimeoutError, OSError, AttributeError) as error:
        # The SDK raises AttributeError for a body that is plain text.
        raise SlackError("no_answer") from error


def _lacking(response: AsyncSlackResponse) -> str:
    """Names the scope that a refusal asks for. Slack may list all of a method's scopes, even those that we have."""
    needed, provided = (str(response.get(key) or "").split(",") for key in ("needed", "provided"))
    return " or ".join(scope for scope in needed if scope not in provided)


class SlackClock:
    """Estimates Slack's time, by which people's acts are ordered. A slash command and a form carry no time.

    It is this machine's clock, moved by as little as it takes to agree with all that Slack has said.
    """

    def __init__(self) -> None:
        self._offset = 0.0

    def now(self) -> float:
        return clock.now() + self._offset

    def saw(self, ts: float) -> None:
        """Moves the clock forward, if need be, to a time that Slack has given for an event."""
        self._offset = max(self._offset, ts - clock.now())

    def answered(self, asked: float, date: str) -> None:
        """Corrects the clock by a response's `Date`: the whole second of some moment between `asked` and now."""
        with suppress(ValueError):
            second = parsedate_to_datetime(date).timestamp()
            self._offset = min(self._offset, second + 1 - asked)
            self.saw(second)


class WebApi:
    """Makes calls that obey Retry-After. It needs no Redis, so the `check` command can use it."""

    def __init__(self, client: AsyncWebClient, me: Identity, cooldowns: Cooldowns) -> None:
        self.client, self.me, self.cooldowns = client, me, cooldowns
        self.clock = SlackClock()

    async def send(self, method: str, **args: Any) -> Json:
        """Makes one attempt at once, even if Slack has asked us to wait."""
        asked = clock.now()
        try:
            response = await request(self.client, method, **args)
        except SlackError as error:
            SLACK_ERRORS.labels(method, error.code).inc()
            if error.retry_after:
                await self.cooldowns.add(method, error.retry_after)
            raise
        self.clock.answered(asked, response.headers.get("Date", ""))
        return response.data if isinstance(response.data, dict) else {}

    async def call(
        self, method: str, *, attempts: int = 6, patience: float = _PATIENCE, repeatable: bool = True, **args: Any
    ) -> Json:
        """Calls with retries, and waits out a Retry-After of up to `patience` seconds.

        A call that Slack may have carried out is tried again only if it is `repeatable`.
        """
        for attempt in range(attempts):
            while cooldown := self.cooldowns.left(method):
                if cooldown > patience:
                    raise SlackError("ratelimited", cooldown)
                await asyncio.sleep(cooldown)
            try:
                return await self.send(method, **args)
            except SlackError as error:
                if not error.transient or (error.unclear and not repeatable) or attempt == attempts - 1:
                    raise
                if error.unclear:
                    await asyncio.sleep(0.25 * 2**attempt)
        raise SlackError("no_answer")

    async def attempt(self, method: str, **args: Any) -> Json | None:
        """Like `call`, but returns None on failure. It is for calls that we can do without."""
        try:
            return await self.call(method, **{"attempts": 3, "patience": 5, **args})
        except SlackError:
            return None

    async def pages(self, method: str, *, limit: int = _LARGEST_PAGE, **args: Any) -> AsyncIterator[Json]:
        """Yields every page. Slack's rates count calls, so pages are large, but any may come back short or empty."""
        cursor = None
        while True:
            yield (page := await self.call(method, cursor=cursor, limit=limit, **args))
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return

    async def messages_in(self, channel: str, ts: str, oldest: str | None = None) -> dict[str, Json]:
        """Fetches a thread's messages. They are keyed by `ts`, since every page repeats the root."""
        pages = self.pages(_REPLIES, channel=channel, ts=ts, oldest=oldest, include_all_metadata="true")
        return {message["ts"]: message async for page in pages for message in page.get("messages", ())}

    def link(self, channel: str, ts: str, thread: str) -> str:
        """Builds a message's permalink in the form that chat.getPermalink gives, without calling Slack."""
        base = self.me.url.rstrip("/")
        return f"{base}/archives/{channel}/p{ts.replace('.', '')}?thread_ts={thread}&cid={channel}"


class Slack(WebApi):
    """The Web API under the rate limits that all processes share."""

    def __init__(self, client: AsyncWebClient, me: Identity, rates: Rates, cooldowns: SharedCooldowns) -> None:
        super().__init__(client, me, cooldowns)
        self.rates = rates

    async def replies(self, channel: str, ts: str, oldest: str | None = None, *, if_spare: bool = False) -> list[Json]:
        """Fetches a thread's messages, oldest first.

        Slack allows 50 such calls a minute. A call made `if_spare` is refused unless it leaves 30 for the others.
        Once begun, it waits for each page like any other. If a long thread started over, it might never be read.
        """
        if if_spare and (wait := self.cooldowns.left(_REPLIES)):
            raise SlackError("ratelimited", wait)
        if (wait := await self.rates.reserve(_REPLIES, 1.2, 20, now_or_never=if_spare)) and if_spare:
            raise SlackError("ratelimited", wait)
        found = await self.messages_in(channel, ts, oldest)
        return sorted(found.values(), key=lambda message: float(message["ts"]))


def is_slack_address(slack: WebApi, address: str) -> bool:
    """Whether the address is Slack's own. The token goes with a download, so no other host may be asked."""
    try:
        url = URL(address)
        return (url.scheme == "https" and url.host in _HOSTS) or url.origin() == URL(slack.client.base_url).origin()
    except ValueError:
        return False


async def upload(slack: WebApi, thread: Thread, name: str, data: bytes) -> str:
    """Posts `data` in the thread as a file, and returns the file's id."""
    client = slack.client
    assert client.session
    call = partial(slack.call, attempts=3, patience=10)
    ticket = await call("files.getUploadURLExternal", filename=name, length=len(data))
    address = ticket["upload_url"]
    if not is_slack_address(slack, address):
        raise SlackError("unexpected_upload_host")
    try:
        async with client.session.post(address, data=data, allow_redirects=False, proxy=client.proxy) as sent:
            sent.raise_for_status()
    except (aiohttp.ClientError, TimeoutError):
        raise SlackError("no_answer") from None
    files = json.dumps([{"id": ticket["file_id"], "title": name}])
    await call("files.completeUploadExternal", files=files, channel_id=thread.channel, thread_ts=thread.ts)
    return str(ticket["file_id"])


def is_direct(channel: str) -> bool:
    return channel.startswith("D")
