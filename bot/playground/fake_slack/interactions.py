"""What people do with the app itself: its command, shortcuts, Home tab and modals."""

from collections.abc import Mapping

from bot.playground.fake_slack.delivery import Delivery, Envelope
from bot.playground.fake_slack.events import Events, interaction
from bot.playground.fake_slack.files import Files
from bot.playground.fake_slack.form import Incomplete, OpenView
from bot.playground.fake_slack.limits import check_blocks
from bot.playground.fake_slack.people import PeopleActions, buttons_in
from bot.playground.fake_slack.refusal import Refusal
from bot.playground.fake_slack.surfaces import Surfaces
from bot.playground.fake_slack.workspace import APP, BOT_ID, BOT_USER, GENERAL, TEAM, YOU, Json, Workspace, without

COMMAND = "/roundtable"
COMMAND_SCOPE = "commands"

_TROUBLE = "We had some trouble connecting. Try again?"


class Interactions(PeopleActions):
    def __init__(
        self,
        workspace: Workspace,
        events: Events,
        files: Files,
        surfaces: Surfaces,
        delivery: Delivery,
        scopes: set[str],
    ) -> None:
        super().__init__(workspace, events, files)
        # The message menu: each callback id, and its label.
        self.shortcuts = {"ask_a_panel": "Ask a panel"}
        self.surfaces = surfaces
        self._delivery = delivery
        self._scopes = scopes

    async def command(self, text: str, user: str = YOU, channel: str = GENERAL) -> Json | None:
        """Send the slash command with this text after it. The app's answer is shown, and returned."""
        person, place = self.workspace.people[user], self.workspace.channels[channel]
        if COMMAND_SCOPE not in self._scopes:
            self._tell(f"{COMMAND} is not a valid command.", user, channel)
            return None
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
        if not await self._delivery.ask(envelope):
            self._tell(f"{COMMAND} failed because the app did not respond.", user, channel)
        elif envelope.response:
            self._show_answer(envelope.response, user, channel)
        return envelope.response

    def _tell(self, text: str, user: str, channel: str) -> None:
        """Slack's own word to one person."""
        self.workspace.whisper(channel, user, {"username": "Slackbot", "text": text})

    def shortcut(self, channel: str, ts: str, callback_id: str = "ask_a_panel", user: str = YOU) -> None:
        if COMMAND_SCOPE not in self._scopes:
            raise LookupError(f"An app has no shortcuts without the scope {COMMAND_SCOPE!r}.")
        place = self.workspace.channels[channel]
        payload = self._interaction("message_action", user) | {
            "callback_id": callback_id,
            "channel": {"id": channel, "name": place.name_for_apps},
            "message": place.messages[ts],
            "message_ts": ts,
            "action_ts": self.workspace.next_ts(),
        }
        self._delivery.send(Envelope("interactive", payload))

    def open_home(self, user: str = YOU) -> None:
        self._events.home_opened(self.workspace.channels[self.dm(user)], user, self.home(user))

    def home(self, user: str = YOU) -> Json | None:
        form = self.surfaces.homes.get(user)
        return form.with_state() if form else None

    def fill(self, values: Mapping[str, str], user: str = YOU) -> None:
        """Enter values, by block id, and send nothing."""
        self._in_front(user).fill(values)

    def press(self, block_id: str, action_id: str, user: str = YOU) -> None:
        view = self._in_front(user).with_state()
        button = {(block, each["action_id"]): each for block, each in buttons_in(view)}[block_id, action_id]
        action = {**without(button, "confirm", "url"), "block_id": block_id, "action_ts": self.workspace.next_ts()}
        where = {"container": {"type": "view", "view_id": view["id"]}, "view": view, "actions": [action]}
        self._delivery.send(Envelope("interactive", self._interaction("block_actions", user) | where))

    async def submit(self, values: Mapping[str, str], user: str = YOU) -> Json | None:
        """Fill in the open modal and send it. Raises `Incomplete` where Slack would not let it go."""
        form = self.surfaces.modals.get(user)
        if not form or "submit" not in form.view:
            raise LookupError(f"{user} has no modal open that can be submitted.")
        form.fill(values)
        form.errors, form.trouble = form.mistakes(), ""
        self.workspace.changed()
        if form.errors:
            raise Incomplete(form.errors)
        payload = self._interaction("view_submission", user) | {"view": form.with_state(), "response_urls": []}
        envelope = Envelope("interactive", payload)
        if not await self._delivery.ask(envelope):
            form.trouble = _TROUBLE
        elif self.surfaces.modals.get(user) is form:
            self._follow(envelope.response or {}, form, user)
        self.workspace.changed()
        return envelope.response

    def close_modal(self, user: str = YOU) -> None:
        form = self.surfaces.modals.pop(user, None)
        self.workspace.changed()
        if form and form.view.get("notify_on_close"):
            closed = {"view": form.with_state(), "is_cleared": False}
            self._delivery.send(
                Envelope("interactive", interaction("view_closed", self.workspace.people[user]) | closed)
            )

    def _interaction(self, kind: str, user: str) -> Json:
        return interaction(kind, self.workspace.people[user]) | {"trigger_id": self.surfaces.issue_trigger(user)}

    def _in_front(self, user: str) -> OpenView:
        form = self.surfaces.modals.get(user) or self.surfaces.homes.get(user)
        if not form:
            raise LookupError(f"{user} has no modal open, and no Home tab has been published for them.")
        return form

    def _show_answer(self, answer: Json, user: str, channel: str) -> None:
        content: Json = {"text": str(answer.get("text") or ""), "bot_id": BOT_ID, "user": BOT_USER, "team": TEAM}
        if answer.get("blocks"):
            try:
                check_blocks(answer["blocks"])
            except Refusal as refusal:
                self._tell(f'{COMMAND} failed with the error "{refusal.error}"', user, channel)
                return
            content["blocks"] = answer["blocks"]
        if content["text"] or "blocks" in content:
            self.workspace.whisper(channel, user, content)

    def _follow(self, answer: Json, form: OpenView, user: str) -> None:
        match answer:
            case {"response_action": "errors", "errors": dict(errors)} if errors.keys() <= form.inputs.keys():
                form.errors = {key: str(why) for key, why in errors.items()}
            case {"response_action": "errors"}:
                form.trouble = _TROUBLE
            case {"response_action": "update"}:
                try:
                    self.surfaces.redraw(form, answer.get("view"))
                except Refusal as refusal:
                    form.trouble = f"{_TROUBLE} ({refusal.reason or refusal.error})"
            case _:
                del self.surfaces.modals[user]
