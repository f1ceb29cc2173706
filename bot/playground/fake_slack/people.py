"""What people do with messages. Each act returns at once; its events follow."""

from collections.abc import Iterator, Sequence

from bot.playground.fake_slack.backend import Backend
from bot.playground.fake_slack.files import Attachment
from bot.playground.fake_slack.markup import URL, from_typed
from bot.playground.fake_slack.personas import personas_in
from bot.playground.fake_slack.workspace import GENERAL, TEAM, YOU, Channel, Json


class PeopleActions:
    def __init__(self, backend: Backend) -> None:
        self.workspace = backend.workspace
        self.surfaces = backend.surfaces
        self._backend = backend
        self._delivery = backend.delivery
        self._events = backend.events
        self._files = backend.files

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
        described = [self._files.attach(each, user) for each in files]
        content = self._content(self._as_sent(text, channel, thread), user, described)
        message = self.workspace.post(place, content, thread)
        self._announce(place, message)
        return str(message["ts"])

    def edit(self, channel: str, ts: str, text: str) -> None:
        place = self.workspace.channels[channel]
        before = place.messages[ts]
        edited = {"user": before.get("user"), "ts": self.workspace.next_ts()}
        after = {**before, "text": self._as_sent(text, channel, before.get("thread_ts")), "edited": edited}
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

    def _announce(self, place: Channel, message: Json) -> None:
        link = URL.search(message["text"])
        self._events.posted(place, message)
        self._events.after_post(place, message, link[0] if link else None)


def buttons_in(message: Json) -> Iterator[tuple[str, Json]]:
    """Yields each button of a message or a view, with the id of its block."""
    for index, block in enumerate(message.get("blocks", ())):
        for element in (*block.get("elements", ()), block.get("accessory", {})):
            if element.get("type") == "button":
                yield block.get("block_id", f"block{index}"), element
