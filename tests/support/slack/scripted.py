"""The playground's stand-in for Slack, with all that a test needs to watch it and to make trouble."""

import asyncio
import inspect
import random
import zlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from bot.playground import StandIn
from bot.playground.fake_slack.markup import URL
from bot.playground.fake_slack.slack import COMMAND, TROUBLE, buttons_in
from bot.playground.fake_slack.workspace import (
    BOT_ID,
    BOT_USER,
    GENERAL,
    TEAM,
    YOU,
    Change,
    Channel,
    Json,
    Member,
    Refusal,
    in_channel,
)
from tests.support.slack.delivery import WatchedDelivery, WatchedEnvelope
from tests.support.slack.events import AwkwardEvents
from tests.support.slack.faults import FaultHook, PlannedFault
from tests.support.slack.files import StrictFiles
from tests.support.slack.limits import check_blocks
from tests.support.slack.methods import METHODS
from tests.support.slack.pings import Ping
from tests.support.slack.surfaces import StrictSurfaces
from tests.support.slack.transcript import describe
from tests.support.slack.viewlimits import why_impossible
from tests.support.slack.webapi import Call, WatchedApi

POLL_SECONDS = 0.05


class Incomplete(LookupError):
    """Slack's own client would not send this form."""


class ScriptedSlack(StandIn):
    team_id = TEAM
    bot_user_id = BOT_USER
    bot_id = BOT_ID

    def __init__(self, *, rates=True, awkward=True, scopes=None, seed=None, **options):
        """`rates` enforces Slack's rate limits.

        `awkward` adds its duplicates, echoes, reordering and short pages, by a chance that `seed` makes repeatable.
        """
        super().__init__(**options)
        self.seed = random.randrange(1_000_000) if seed is None else seed
        self.awkward, self.chance = awkward, random.Random(self.seed)
        if scopes is not None:
            self.scopes = scopes
        self.delivery = WatchedDelivery(self.chance, self.workspace.changed)
        self.events = AwkwardEvents(self)
        self.files = StrictFiles(self)
        self.surfaces = StrictSurfaces(self.workspace)
        self._api = WatchedApi(self, rates)
        self.signing_secret = self.delivery.signing_secret
        self.removed_from = set()
        self.archived = set()
        # A late or repeated event carries the message as it was first said.
        self._as_said = {}

    async def __aexit__(self, *exception):
        self._api.closing.set()
        await super().__aexit__(*exception)

    # What people and other apps do.

    def say(self, text, *, user=YOU, channel=GENERAL, thread=None, deliver=True, raw=False, files=(), **extra):
        """A file is a name, its bytes and a media type, or a description to pass on as it is."""
        described = [each if isinstance(each, dict) else self.files.attach(each, user) for each in files]
        content = self._content(text if raw else self._as_sent(text, channel, thread), user, described)
        return self._post(channel, content | extra, thread, deliver)

    def click(self, channel, ts, label, user=YOU, *, as_seen=None):
        """Press a button by its text or its action id. `as_seen` is an older copy of the message."""
        if as_seen:
            self._click(self.workspace.channels[channel], as_seen, label, user)
        else:
            super().click(channel, ts, label, user)

    def _click(self, place, message, label, user):
        buttons = [button for _, button in buttons_in(message)]
        for button in buttons:
            if label in (button["text"]["text"], button["action_id"]):
                return super()._click(place, message, button["action_id"], user)
        labels = [button["text"]["text"] for button in buttons]
        raise LookupError(f"Message {message.get('ts')} has no button {label!r}. It has {labels}.")

    def press_slacks_stop(self, thread, channel=GENERAL, user=YOU):
        self.events.session_stopped(self.workspace.channels[channel], thread, user)

    def add_person(self, name: str, *, team: str = TEAM, **traits: Any) -> str:
        """Traits, such as `is_admin=True`, appear in `users.info`. Another team makes an outsider."""
        person = Member(f"U1{len(self.workspace.people):07d}", name, team, traits)
        self.workspace.apply(Change(people=[person]))
        return person.id

    def add_channel(self, name: str, *, private: bool = False, group_dm: bool = False) -> str:
        private, number = private or group_dm, len(self.workspace.channels)
        channel = Channel(f"{'G' if private else 'C'}1{number:07d}", name, private, group_dm=group_dm)
        self.workspace.apply(Change(channel))
        return channel.id

    def remove_bot(self, channel: str = GENERAL, user: str = YOU) -> None:
        place = self.workspace.channels[channel]
        self.events.bot_removed(place, user)
        self.removed_from.add(channel)
        self.workspace.changed()

    def say_as_bot(
        self,
        text: str,
        *,
        name: str = "Another app",
        channel: str = GENERAL,
        thread: str | None = None,
        attachments: list[Json] | None = None,
        raw: bool = False,
        **extra: Any,
    ) -> str:
        bot_id = f"B1{zlib.crc32(name.encode()):08X}"
        content: Json = {"subtype": "bot_message", "bot_id": bot_id, "username": name}
        content |= {"text": text if raw else self._as_sent(text), "bot_profile": {"id": bot_id, "name": name}}
        if attachments:
            content["attachments"] = attachments
        return self._post(channel, content | extra, thread, deliver=True)

    def say_through_app(self, text: str, *, app: str = "Another app", **how: Any) -> str:
        """Post as a person does through another app, which holds their token. `how` is as for `say`."""
        number = f"{zlib.crc32(app.encode()):08X}"
        profile = {"id": f"B1{number}", "app_id": f"A1{number}", "name": app}
        return self.say(text, bot_id=profile["id"], app_id=profile["app_id"], bot_profile=profile, **how)

    def say_as_slack(self, text: str, *, channel: str = GENERAL, thread: str | None = None, **extra: Any) -> str:
        """Post one of Slack's own notices."""
        content = {"user": "USLACK", "team": TEAM, "text": self._as_sent(text)}
        return self._post(channel, content | extra, thread, deliver=True)

    def run_workflow(self, text: str, channel: str = GENERAL) -> str:
        """Post as a step of Workflow Builder does."""
        bot = {"id": "B0WORKFLOW", "name": "Workflow", "is_workflow_bot": True}
        ids: Json = {"bot_id": bot["id"], "app_id": "A0WORKFLOW", "workflow_id": "Wf0WORKFLOW", "bot_profile": bot}
        return self.say_as_bot(text, name="Workflow", channel=channel, **ids)

    def deliver(self, channel: str, ts: str, retry: int = 0) -> None:
        """Send a message's events, for the first time or again."""
        place = self.workspace.channels[channel]
        self.events.posted(place, self._as_said.get((channel, ts)) or place.messages[ts], retry)

    def home(self, user: str = YOU) -> Json | None:
        form = self.surfaces.homes.get(user)
        return form.with_state() if form else None

    def modal(self, user: str = YOU) -> Json | None:
        form = self.surfaces.modals.get(user)
        return form.with_state() if form else None

    def click_view(self, label: str, user: str = YOU, value: str | None = None) -> None:
        """Press a button, by its text or action id, in the open modal or else on the Home tab."""
        found = list(buttons_in(self._in_front(user).view))
        for block_id, button in found:
            if label in (button["text"]["text"], button["action_id"]) and value in (None, button.get("value")):
                self.press(block_id, button["action_id"], user)
                return
        labels = [(button["text"]["text"], button.get("value")) for _, button in found]
        raise LookupError(f"The view has no button {label!r} with the value {value!r}. It has {labels}.")

    def _post(self, channel, content, thread, deliver):
        place = self.workspace.channels[channel]
        message = self.workspace.post(place, content, thread)
        self._as_said[channel, message["ts"]] = message
        if deliver:
            link = URL.search(message["text"])
            self.events.posted(place, message)
            self.events.after_post(place, message, link[0] if link else None)
        return message["ts"]

    # What Slack checks when people use the app.

    async def command(self, text, user=YOU, channel=GENERAL):
        if "commands" not in self.scopes:
            self._say_as_slackbot(f"{COMMAND} is not a valid command.", user, channel)
            return None
        return await super().command(text, user, channel)

    def shortcut(self, *where, **how):
        if "commands" not in self.scopes:
            raise LookupError("An app has no shortcuts without the scope 'commands'.")
        super().shortcut(*where, **how)

    def fill(self, values, user=YOU):
        inputs = self._in_front(user).inputs
        for key, value in values.items():
            if key not in inputs:
                raise LookupError(f"The view has no input {key!r}. It has {list(inputs)}.")
            if why := why_impossible(inputs[key]["element"], value):
                raise LookupError(f"The input {key!r} {why}.")
        super().fill(values, user)

    async def submit(self, values, user=YOU):
        """Raises `Incomplete` where Slack would not let the form go."""
        form = self.surfaces.modals.get(user)
        if form and "submit" in form.view:
            self.fill(values, user)
            if mistakes := form.mistakes():
                await super().submit(values, user)
                raise Incomplete(mistakes)
        return await super().submit(values, user)

    def _show_answer(self, answer, user, channel):
        try:
            if answer.get("blocks"):
                check_blocks(answer["blocks"])
        except Refusal as refusal:
            self._say_as_slackbot(f'{COMMAND} failed with the error "{refusal.error}"', user, channel)
        else:
            super()._show_answer(answer, user, channel)

    def _apply_response(self, answer, form, user):
        action, errors = answer.get("response_action"), answer.get("errors")
        if action == "errors" and not (isinstance(errors, dict) and errors.keys() <= form.inputs.keys()):
            form.trouble = TROUBLE
            return
        try:
            super()._apply_response({"view": None, **answer}, form, user)
        except Refusal as refusal:
            form.trouble = f"{TROUBLE} ({refusal.reason or refusal.error})"

    # How the app is installed.

    @property
    def scopes(self) -> set[str]:
        return self._scopes

    @scopes.setter
    def scopes(self, scopes: Iterable[str]) -> None:
        self._scopes = set(scopes)

    @property
    def subscriptions(self) -> set[str]:
        """The events that the app gets, under their names in a manifest. By default, all."""
        return self.events.subscriptions

    @subscriptions.setter
    def subscriptions(self, names: Iterable[str]) -> None:
        self.events.subscriptions = set(names)

    @property
    def events_url(self) -> str | None:
        """When set, events go here as signed HTTP instead of over Socket Mode."""
        return self.delivery.events_url

    @events_url.setter
    def events_url(self, url: str | None) -> None:
        self.delivery.use_url(url)

    @property
    def retry_delays(self) -> Sequence[float]:
        return self.delivery.retry_delays

    @retry_delays.setter
    def retry_delays(self, seconds: Sequence[float]) -> None:
        self.delivery.retry_delays = seconds

    @property
    def ack_timeout(self) -> float:
        return self.delivery.ack_timeout

    @ack_timeout.setter
    def ack_timeout(self, seconds: float) -> None:
        self.delivery.ack_timeout = seconds

    # What has happened.

    def thread(self, ts: str, channel: str = GENERAL) -> list[Json]:
        return self.workspace.channels[channel].thread(ts)

    def messages(self, channel: str = GENERAL) -> list[Json]:
        return list(filter(in_channel, self.workspace.channels[channel].messages.values()))

    def file_content(self, file_id: str) -> bytes:
        return self.workspace.files[file_id].content

    @property
    def ephemerals(self) -> list[Json]:
        """Those that someone could see, each with its `channel` and `visible_to`."""
        return list(self.workspace.ephemerals)

    @property
    def deleted(self) -> list[Json]:
        return list(self._api.deleted)

    @property
    def calls(self) -> list[Call]:
        return list(self._api.calls)

    @property
    def pings(self) -> list[Ping]:
        return list(self._api.pings)

    @property
    def envelopes(self) -> list[WatchedEnvelope]:
        return list(self.delivery.envelopes)

    @property
    def connections(self) -> int:
        return len(self.delivery.sockets)

    @property
    def unacked(self) -> int:
        """Envelopes that are waiting, in flight, or were given up on."""
        return self.delivery.unacked

    async def until(self, predicate: Callable[[], Any | Awaitable[Any]], timeout: float = 20) -> Any:
        """Wait for the predicate to give something true, and return that."""
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        deadline = loop.time() + timeout

        def wake(channel: str | None, ts: str | None) -> None:
            changed.set()

        self.workspace.watchers.append(wake)
        try:
            while True:
                changed.clear()
                result = predicate()
                if result := await result if inspect.isawaitable(result) else result:
                    return result
                if loop.time() >= deadline:
                    state = f"seed {self.seed}, {self.connections} sockets, {self.unacked} unacked"
                    seen = describe(self.workspace, self.calls)
                    raise TimeoutError(f"Still not so after {timeout} s ({state}).\n{seen}")
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await changed.wait()
        finally:
            self.workspace.watchers.remove(wake)

    # Trouble on request.

    def fail(self, method: str, how: str, times: float = 1, when: Callable[[Json], object] | None = None) -> None:
        """Make the next calls of a method fail, if `when` holds for their arguments.

        `how` is one of Slack's error names, "429" or "500", or: "drop_before" (the connection drops),
        "stall" (no answer ever comes), "drop_after" or "internal_error_after" (the work is done first).
        """
        if method not in METHODS:
            raise ValueError(f"The stand-in has no method {method!r}.")
        self._api.faults.planned.append(PlannedFault(method, how, times, when))

    @property
    def fault_hook(self) -> FaultHook | None:
        return self._api.faults.hook

    @fault_hook.setter
    def fault_hook(self, hook: FaultHook | None) -> None:
        self._api.faults.hook = hook

    def drop_sockets(self) -> None:
        self.delivery.drop_sockets()

    def ask_reconnect(self) -> None:
        self.delivery.ask_reconnect()
