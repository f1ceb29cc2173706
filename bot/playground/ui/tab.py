"""One open tab of the page: whose it is, where it is, and what it may ask for."""

import asyncio
import base64
import json
import re
from collections.abc import Coroutine
from typing import Any

from bot.playground.fake_slack.files import Attachment
from bot.playground.fake_slack.slack import COMMAND, SHORTCUTS, FakeSlack
from bot.playground.fake_slack.workspace import BOT_NAME, BOT_USER, GENERAL, TEAM, YOU, Json, Refusal

# Stands in for a channel's id while the Home tab is showing.
HOME = "home"
MAX_TYPED = 40_000

_IMPOSSIBLE = "That is no longer possible here."
_COMMAND = re.compile(rf"{COMMAND}(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_INVITE = re.compile(r"/invite\s+@?(\w+)\s*", re.IGNORECASE)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


class Tab:
    def __init__(self, slack: FakeSlack) -> None:
        self.viewer = YOU
        self.channel = GENERAL
        # The page counts the places that it opens, so that it can drop messages meant for an earlier one.
        self.visit: int | None = None
        # What the tab has not been sent yet: its whole channel, some of its messages, answers to its requests.
        self.needs_channel = False
        self.stale: set[str] = set()
        self.answers: list[Json] = []
        self.wake = asyncio.Event()
        self._slack = slack
        self._workspace = slack.workspace

    def on_change(self, channel: str | None, ts: str | None) -> None:
        if channel == self.channel and ts:
            self.stale.add(ts)
        self.wake.set()

    def receive(self, data: str) -> None:
        """Does what the page asks. Each request gets one answer, under its `number`, once it is saved or refused."""
        request: Json = {}
        try:
            request |= json.loads(data)
            answer = self._act(request) or {"type": "done"}
        except Refusal as error:
            answer = _problem(error.reason)
        except (LookupError, ValueError, TypeError):
            answer = _problem(_IMPOSSIBLE)
        self._answer(answer | {"number": request.get("number")})

    def _answer(self, answer: Json) -> None:
        self.answers.append(answer)
        self.wake.set()

    def _act(self, request: Json) -> Json | None:
        slack = self._slack
        match request:
            case {"type": "open", "channel": str(channel), "viewer": str() | None as viewer}:
                self._open(channel, viewer)
                self.visit = request.get("visit")
            case {"type": "say", "text": str(text), "thread": str() | None as thread, "files": list(files)}:
                return self._say(text[:MAX_TYPED], thread, [_attachment(each) for each in files])
            case {"type": "edit", "ts": str(ts), "text": str(text)} if self._is_own_message(ts) and text.strip():
                slack.edit(self.channel, ts, text[:MAX_TYPED])
            case {"type": "delete", "ts": str(ts)} if self._is_own_message(ts):
                slack.delete(self.channel, ts)
            case {"type": "react", "ts": str(ts), "name": str(name), "present": bool(present)}:
                slack.react(self.channel, ts, name, self.viewer, present=present)
            case {"type": "click", "ts": str(ts), "id": str(action)}:
                slack.click(self.channel, ts, action, self.viewer)
            case {"type": "shortcut", "ts": str(ts), "id": str(callback)} if callback in SHORTCUTS:
                slack.shortcut(self.channel, ts, callback, self.viewer)
            case {"type": "press", "block": str(block), "id": str(action), "values": dict(values)}:
                slack.fill(_texts(values), self.viewer)
                slack.press(block, action, self.viewer)
            case {"type": "submit", "values": dict(values)}:
                self._in_background(self._submit(_texts(values)))
            case {"type": "close"}:
                slack.close_modal(self.viewer)
            case _:
                raise ValueError("not a request that the page makes")
        return None

    def _open(self, channel: str, viewer: str | None) -> None:
        person = self._workspace.people.get(viewer or YOU) or self._workspace.people[YOU]
        self.viewer, self.needs_channel = person.id, True
        if person.team == TEAM:
            self._slack.dm(person.id)
        if channel == HOME and person.team == TEAM:
            self.channel = HOME
            self._slack.open_home(person.id)
        else:
            place = self._workspace.channels.get(channel)
            if place and place.im_with and person.team == TEAM:
                place = self._workspace.direct_channel(person.id)
            self.channel = place.id if place and place.is_open_to(person) else GENERAL

    def _say(self, text: str, thread: str | None, files: list[Attachment]) -> Json | None:
        place, command = self._workspace.channels[self.channel], _COMMAND.fullmatch(text)
        if command and thread:
            return _problem(f"{COMMAND} is not supported in threads. Mention @{BOT_NAME} instead.")
        if command and files:
            return _problem(f"{COMMAND} cannot carry a file. Remove it, or mention @{BOT_NAME} instead.")
        if command:
            self._in_background(self._slack.command(command[1] or "", self.viewer, place.id))
        elif invited := _INVITE.fullmatch(text):
            self._slack.invite(invited[1], place.id)
        elif text.strip() or files:
            ts = self._slack.say(text, user=self.viewer, channel=place.id, thread=thread, files=files)
            called = bool(place.im_with) or f"<@{BOT_USER}>" in place.messages[ts]["text"]
            return {"type": "said", "ts": ts, "thread": thread, "calledBot": called}
        return None

    async def _submit(self, values: dict[str, str]) -> None:
        try:
            await self._slack.submit(values, self.viewer)
        finally:
            self._answer({"type": "submitted"})

    def _is_own_message(self, ts: str) -> bool:
        return self._workspace.channels[self.channel].messages[ts].get("user") == self.viewer

    def _in_background(self, work: Coroutine[Any, Any, object]) -> None:
        async def run() -> None:
            try:
                await work
            except LookupError:
                self._answer(_problem(_IMPOSSIBLE))

        self._slack.delivery.spawn(run())


def _problem(text: str) -> Json:
    return {"type": "problem", "text": text}


def _texts(values: Json) -> dict[str, str]:
    return {key: str(value) for key, value in values.items()}


def _attachment(file: Json) -> Attachment:
    mimetype = file["type"] if _MEDIA_TYPE.fullmatch(file["type"]) else "application/octet-stream"
    return str(file["name"]), base64.b64decode(file["content"]), mimetype
