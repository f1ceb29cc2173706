"""What people and other apps do in the workspace. Each act returns at once; its events follow."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from bot.playground.fake_slack.events import Events
from bot.playground.fake_slack.files import Attachment, Files
from bot.playground.fake_slack.markup import URL, from_typed
from bot.playground.fake_slack.workspace import GENERAL, TEAM, YOU, Json, Workspace


class People:
    def __init__(self, workspace: Workspace, events: Events, files: Files) -> None:
        self.workspace = workspace
        self._events = events
        self._files = files
        # A late or repeated event carries the message as it was first said.
        self._as_said: dict[tuple[str, str], Json] = {}

    def add_person(self, name: str, *, team: str = TEAM, **traits: Any) -> str:
        """Traits, such as `is_admin=True`, appear in `users.info`. Another team makes an outsider."""
        return self.workspace.add_person(name, team, traits)

    def add_channel(self, name: str, *, private: bool = False) -> str:
        return self.workspace.add_channel(name, private)

    def dm(self, user: str = YOU) -> str:
        """The channel of this person's direct messages with the app."""
        return self.workspace.direct_channel(user).id

    def remove_bot(self, channel: str = GENERAL, user: str = YOU) -> None:
        place = self.workspace.channels[channel]
        self._events.bot_removed(place, user)
        place.has_bot = False
        self.workspace.changed()

    def say(
        self,
        text: str,
        *,
        user: str = YOU,
        channel: str = GENERAL,
        thread: str | None = None,
        deliver: bool = True,
        raw: bool = False,
        files: Sequence[Attachment | Json] = (),
        **extra: Any,
    ) -> str:
        """A file is a name, its bytes and a media type, or a description to pass on as it is."""
        team = self.workspace.people[user].team
        content: Json = {"user": user, "team": team, "text": self._as_sent(text, raw)}
        if team != TEAM:
            content |= {"user_team": team, "source_team": team}
        if files:
            described = [each if isinstance(each, dict) else self._files.attach(each, user) for each in files]
            content |= {"subtype": "file_share", "files": described, "upload": False}
        return self._post(channel, content | extra, thread, deliver)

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
        content |= {"text": self._as_sent(text, raw), "bot_profile": {"id": bot_id, "name": name}}
        if attachments:
            content["attachments"] = attachments
        return self._post(channel, content | extra, thread, deliver=True)

    def run_workflow(self, text: str, channel: str = GENERAL) -> str:
        """Post as a step of Workflow Builder does."""
        bot = {"id": "B0WORKFLOW", "name": "Workflow", "is_workflow_bot": True}
        ids: Json = {"bot_id": bot["id"], "app_id": "A0WORKFLOW", "workflow_id": "Wf0WORKFLOW", "bot_profile": bot}
        return self.say_as_bot(text, name="Workflow", channel=channel, **ids)

    def deliver(self, channel: str, ts: str, retry: int = 0) -> None:
        """Send a message's events, for the first time or again."""
        place = self.workspace.channels[channel]
        self._events.posted(place, self._as_said.get((channel, ts)) or place.messages[ts], retry)

    def edit(self, channel: str, ts: str, text: str, *, raw: bool = False) -> None:
        place = self.workspace.channels[channel]
        before = place.messages[ts]
        edited = {"user": before.get("user"), "ts": self.workspace.next_ts()}
        after = {**before, "text": self._as_sent(text, raw), "edited": edited}
        self.workspace.replace(place, after)
        self._events.edited(place, before, after)

    def delete(self, channel: str, ts: str) -> None:
        place = self.workspace.channels[channel]
        before = place.messages[ts]
        self._events.deleted(place, before, self.workspace.remove(place, ts))

    def react(self, channel: str, ts: str, name: str, user: str = YOU, *, present: bool = True) -> None:
        """Add a reaction, or with `present=False` take it back."""
        place, name = self.workspace.channels[channel], name.strip(":")
        if self.workspace.set_reaction(place, ts, name, user, present):
            self._events.reacted(place, ts, name, user, present)

    def click(self, channel: str, ts: str, label: str, user: str = YOU, *, as_seen: Json | None = None) -> None:
        """Press the button with this text or action id. `as_seen` is an older copy of the message."""
        place = self.workspace.channels[channel]
        ephemeral = (each for each in self.workspace.ephemerals if each["ts"] == ts)
        message = as_seen or place.messages.get(ts) or next(ephemeral, {})
        found = list(buttons_in(message))
        for block_id, button in found:
            if label in (button["text"]["text"], button.get("action_id")):
                self._events.clicked(place, message, block_id, button, self.workspace.people[user])
                return
        labels = [button["text"]["text"] for _, button in found]
        raise LookupError(f"Message {ts} has no button {label!r}. It has {labels}.")

    def _as_sent(self, text: str, raw: bool) -> str:
        return text if raw else from_typed(text, self.workspace.people.values())

    def _post(self, channel: str, content: Json, thread: str | None, deliver: bool) -> str:
        place = self.workspace.channels[channel]
        message = self.workspace.post(place, content, thread)
        ts: str = message["ts"]
        self._as_said[channel, ts] = message
        if deliver:
            link = URL.search(message["text"])
            self._events.posted(place, message)
            self._events.settled(place, message, link[0] if link else None)
        return ts


def buttons_in(message: Json) -> Iterator[tuple[str, Json]]:
    for index, block in enumerate(message.get("blocks", ())):
        for element in (*block.get("elements", ()), block.get("accessory", {})):
            if element.get("type") == "button":
                yield block.get("block_id", f"block{index}"), element
