"""The stand-in's parts, and what people do there: with messages, and with the app's command, buttons and views."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.playground.fake_slack.delivery import Delivery, Envelope
from bot.playground.fake_slack.events import Events
from bot.playground.fake_slack.files import Attachment, Files
from bot.playground.fake_slack.markup import from_typed, personas_in
from bot.playground.fake_slack.surfaces import OpenView, Surfaces
from bot.playground.fake_slack.workspace import (
    APP,
    BOT_ID,
    BOT_USER,
    GENERAL,
    TEAM,
    YOU,
    Change,
    Channel,
    Json,
    Refusal,
    Workspace,
    without,
)

# What the app is told that it may do. It is not declared an agent, so `assistant:write` is not among them.
SCOPES = (
    "app_mentions:read",
    "canvases:read",
    "chat:write",
    "chat:write.customize",
    "commands",
    "files:read",
    "files:write",
    "reactions:read",
    "reactions:write",
    "users:read",
    "im:history",
    *(f"{kind}:{right}" for kind in ("channels", "groups", "mpim") for right in ("history", "read")),
)

COMMAND = "/roundtable"
# The message menu: each callback id, and its label.
SHORTCUTS = {"ask_a_panel": "Ask a panel"}

TROUBLE = "We had some trouble connecting. Try again?"


class FakeSlack:
    """Everything that a Web API method or a person may read or change. A person's act returns before its events go."""

    def __init__(self) -> None:
        self.scopes = set(SCOPES)
        self.url = ""
        self.bot_token = f"xoxb-{secrets.token_hex(16)}"
        self.app_token = f"xapp-{secrets.token_hex(16)}"
        self.workspace = Workspace()
        self.delivery = Delivery(self.workspace.changed)
        self.events = Events(self.workspace, self.delivery)
        self.files = Files(self.workspace, self.bot_token)
        self.surfaces = Surfaces()

    def dm(self, user: str = YOU) -> str:
        """The channel of this person's direct messages with the app."""
        return self.workspace.direct_channel(user).id

    def say(
        self,
        text: str,
        *,
        user: str = YOU,
        channel: str = GENERAL,
        thread: str | None = None,
        files: Sequence[Attachment] = (),
    ) -> str:
        place = self.workspace.channels[channel]
        described = [self.files.attach(each, user) for each in files]
        content = self._content(self._as_sent(text, channel, thread), user, described)
        message = self.workspace.post(place, content, thread)
        self.events.posted(place, message)
        return str(message["ts"])

    def edit(self, channel: str, ts: str, text: str) -> None:
        place = self.workspace.channels[channel]
        before = place.messages[ts]
        edited = {"user": before.get("user"), "ts": self.workspace.next_ts()}
        after = {**before, "text": self._as_sent(text, channel, before.get("thread_ts")), "edited": edited}
        self.workspace.replace(place, after)
        self.events.edited(place, before, after)

    def delete(self, channel: str, ts: str) -> None:
        place = self.workspace.channels[channel]
        before = place.messages[ts]
        self.events.deleted(place, before, self.workspace.remove(place, ts))

    def react(self, channel: str, ts: str, name: str, user: str = YOU, *, present: bool = True) -> None:
        """Add a reaction, or with `present=False` take it back."""
        place, name = self.workspace.channels[channel], name.strip(":")
        if self.workspace.set_reaction(place, ts, name, user, present):
            self.events.reacted(place, ts, name, user, present)

    def invite(self, name: str, channel: str) -> None:
        """Adds the person with this name to a channel, as Slack's `/invite` does."""
        place = self.workspace.channels[channel]
        person = next((each for each in self.workspace.people.values() if each.name.lower() == name.lower()), None)
        if not person or person.invited_to is None or place.im_with or place.is_open_to(person):
            raise Refusal("cant_invite", f"{name} is here already, or cannot be added here.")
        self.workspace.apply(Change(people=[replace(person, invited_to=[*person.invited_to, channel])]))
        joined = {"subtype": "channel_join", "user": person.id, "text": f"<@{person.id}> has joined the channel"}
        self.events.posted(place, self.workspace.post(place, joined, None))

    def _as_sent(self, text: str, channel: str = GENERAL, thread: str | None = None) -> str:
        messages = self.workspace.channels[channel].thread(thread) if thread else []
        personas = {name for message in messages for name in personas_in(message)}
        return from_typed(text, self.workspace.people.values(), personas)

    def _content(self, text: str, user: str, files: list[Json]) -> Json:
        team = self.workspace.people[user].team
        content: Json = {"user": user, "team": team, "text": text}
        if team != TEAM:
            content |= {"user_team": team, "source_team": team}
        if files:
            content |= {"subtype": "file_share", "files": files, "upload": False}
        return content

    async def command(self, text: str, user: str = YOU, channel: str = GENERAL) -> Json | None:
        """Send the slash command with this text after it. The app's answer is shown, and returned."""
        person, place = self.workspace.people[user], self.workspace.channels[channel]
        payload = {
            "command": COMMAND,
            # As with `should_escape` in the manifest.
            "text": self._as_sent(text),
            "api_app_id": APP,
            "team_id": person.team,
            "team_domain": "playground",
            "is_enterprise_install": "false",
            "channel_id": channel,
            "channel_name": place.name_for_apps,
            "user_id": user,
            "user_name": person.name.lower(),
            "trigger_id": self.surfaces.issue_trigger(user),
        }
        envelope = Envelope("slash_commands", payload)
        if not await self.delivery.ask(envelope):
            self._say_as_slackbot(f"{COMMAND} failed because the app did not respond.", user, channel)
        elif envelope.response:
            self._show_answer(envelope.response, user, channel)
        return envelope.response

    def _say_as_slackbot(self, text: str, user: str, channel: str) -> None:
        self.workspace.post_ephemeral(channel, user, {"username": "Slackbot", "text": text})

    def click(self, channel: str, ts: str, action_id: str, user: str = YOU) -> None:
        place = self.workspace.channels[channel]
        ephemeral = (each for each in self.workspace.ephemerals if each["ts"] == ts)
        self._click(place, place.messages.get(ts) or next(ephemeral, {}), action_id, user)

    def _click(self, place: Channel, message: Json, action_id: str, user: str) -> None:
        block_id, button = {each["action_id"]: (block, each) for block, each in buttons_in(message)}[action_id]
        ephemeral = "visible_to" in message
        container = {"type": "message", "message_ts": message["ts"], "channel_id": place.id, "is_ephemeral": ephemeral}
        if "thread_ts" in message:
            container["thread_ts"] = message["thread_ts"]
        where = {"channel": {"id": place.id, "name": place.name_for_apps}, "container": container}
        if not ephemeral:
            where["message"] = message
        self._send_click(block_id, button, user, state={"values": {}}, **where)

    def _send_click(self, block_id: str, button: Json, user: str, **where: object) -> None:
        action = {**without(button, "confirm", "url"), "block_id": block_id, "action_ts": self.workspace.next_ts()}
        self.delivery.send(self._interaction("block_actions", user, actions=[action], **where))

    def shortcut(self, channel: str, ts: str, callback_id: str = "ask_a_panel", user: str = YOU) -> None:
        place = self.workspace.channels[channel]
        fields = {
            "callback_id": callback_id,
            "channel": {"id": channel, "name": place.name_for_apps},
            "message": place.messages[ts],
            "message_ts": ts,
            "action_ts": self.workspace.next_ts(),
        }
        self.delivery.send(self._interaction("message_action", user, **fields))

    def open_home(self, user: str = YOU) -> None:
        self.events.home_opened(self.workspace.channels[self.dm(user)], user)

    def fill(self, values: Mapping[str, str], user: str = YOU) -> None:
        """Enter values, by block id, and send nothing."""
        self._in_front(user).typed |= values

    def press(self, block_id: str, action_id: str, user: str = YOU) -> None:
        """Press a button in the open modal, or else on the Home tab."""
        view = self._in_front(user).with_state()
        button = {(block, each["action_id"]): each for block, each in buttons_in(view)}[block_id, action_id]
        self._send_click(block_id, button, user, container={"type": "view", "view_id": view["id"]}, view=view)

    async def submit(self, values: Mapping[str, str], user: str = YOU) -> Json | None:
        """Fill in the open modal and send it. Where Slack would not let it go, the form shows why."""
        form = self.surfaces.modals.get(user)
        if not form or "submit" not in form.view:
            raise LookupError(f"{user} has no modal open that can be submitted.")
        self.fill(values, user)
        form.errors, form.trouble = form.mistakes(), ""
        self.workspace.changed()
        if form.errors:
            return None
        envelope = self._interaction("view_submission", user, view=form.with_state(), response_urls=[])
        if not await self.delivery.ask(envelope):
            form.trouble = TROUBLE
        elif self.surfaces.modals.get(user) is form:
            self._apply_response(envelope.response or {}, form, user)
        self.workspace.changed()
        return envelope.response

    def close_modal(self, user: str = YOU) -> None:
        self.surfaces.modals.pop(user, None)
        self.workspace.changed()

    def _interaction(self, kind: str, user: str, **fields: object) -> Envelope:
        person = self.workspace.people[user]
        handle = person.name.lower()
        payload = {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "playground"},
            "enterprise": None,
            "is_enterprise_install": False,
            "user": {"id": user, "username": handle, "name": handle, "team_id": person.team},
            "trigger_id": self.surfaces.issue_trigger(user),
        }
        return Envelope("interactive", {**payload, **fields})

    def _in_front(self, user: str) -> OpenView:
        form = self.surfaces.modals.get(user) or self.surfaces.homes.get(user)
        if not form:
            raise LookupError(f"{user} has no modal open, and no Home tab has been published for them.")
        return form

    def _show_answer(self, answer: Json, user: str, channel: str) -> None:
        content: Json = {"text": str(answer.get("text") or ""), "bot_id": BOT_ID, "user": BOT_USER, "team": TEAM}
        if answer.get("blocks"):
            content["blocks"] = answer["blocks"]
        if content["text"] or "blocks" in content:
            self.workspace.post_ephemeral(channel, user, content)

    def _apply_response(self, answer: Json, form: OpenView, user: str) -> None:
        match answer:
            case {"response_action": "errors", "errors": errors}:
                form.errors = errors
            case {"response_action": "update", "view": view}:
                self.surfaces.redraw(form, view)
            case _:
                del self.surfaces.modals[user]


def buttons_in(message: Json) -> Iterator[tuple[str, Json]]:
    """Yields each button of a message or a view, with the id of its block."""
    for index, block in enumerate(message.get("blocks", ())):
        for element in (*block.get("elements", ()), block.get("accessory", {})):
            if element.get("type") == "button":
                yield block.get("block_id", f"block{index}"), element
