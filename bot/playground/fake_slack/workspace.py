"""The stand-in's one workspace: its people, channels and messages.

A stored message is never changed in place, only replaced, so an event or a test may keep the one it saw.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TEAM = "T0PLAYGROUND"
PARTNER_TEAM = "T0PARTNER"
APP = "A0ROUNDTABLE"
BOT_ID = "B0ROUNDTABLE"
BOT_USER = "U0ROUNDTABLE"
BOT_NAME = "Roundtable"

YOU = "U0YOU"
MAYA = "U0MAYA"
OMAR = "U0OMAR"
ADMIN = "U0ADMIN"
OUTSIDER = "U0OUTSIDER"

GENERAL = "C0GENERAL"
LEADS = "G0LEADS"

# How many calls, envelopes and the like are remembered, so that a long run does not grow without end.
HISTORY = 20_000

_THREAD_SUMMARY = ("thread_ts", "reply_count", "latest_reply")


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    team: str = TEAM
    # Merged into the answer of `users.info`: is_admin, is_restricted, is_stranger and so on.
    traits: Json = field(default_factory=dict)

    @property
    def role(self) -> str:
        if self.team != TEAM:
            return "outsider"
        return "admin" if self.traits.get("is_admin") else "member"


@dataclass(frozen=True)
class StoredFile:
    name: str
    mimetype: str
    content: bytes


@dataclass
class Channel:
    id: str
    name: str
    private: bool = False
    has_bot: bool = True
    # For a direct message, the person whom the app is talking to.
    im_with: str | None = None
    group_dm: bool = False
    messages: dict[str, Json] = field(default_factory=dict)
    replies: dict[str, list[str]] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        if self.im_with:
            return "im"
        if self.group_dm:
            return "mpim"
        return "group" if self.private else "channel"

    @property
    def name_for_apps(self) -> str:
        return {"im": "directmessage", "group": "privategroup"}.get(self.kind, self.name)

    @property
    def shared(self) -> bool:
        """Whether another organisation is in it, through Slack Connect."""
        return self.id == GENERAL

    def is_open_to(self, person: Member) -> bool:
        if person.team == TEAM:
            return self.im_with in (None, person.id)
        return self.shared

    def top_level(self) -> list[Json]:
        return [message for message in self.messages.values() if in_channel(message)]

    def thread(self, ts: str) -> list[Json]:
        if ts not in self.messages:
            return []
        return [self.messages[each] for each in (ts, *self.replies.get(ts, ()))]

    def root_of(self, ts: str | None) -> str | None:
        """The thread that a reply to `ts` joins: none if that message is gone."""
        message = self.messages.get(ts or "")
        return str(message.get("thread_ts", ts)) if message else None


def is_reply(message: Json) -> bool:
    return bool(message.get("thread_ts", message["ts"]) != message["ts"])


def in_channel(message: Json) -> bool:
    return not is_reply(message) or message.get("subtype") == "thread_broadcast"


def without(message: Json, *keys: str) -> Json:
    return {key: value for key, value in message.items() if key not in keys}


class Workspace:
    def __init__(self) -> None:
        self.people = {
            YOU: Member(YOU, "You"),
            MAYA: Member(MAYA, "Maya"),
            OMAR: Member(OMAR, "Omar"),
            ADMIN: Member(ADMIN, "Ada", traits={"is_admin": True}),
            OUTSIDER: Member(OUTSIDER, "Victor", PARTNER_TEAM, {"is_stranger": True}),
            BOT_USER: Member(BOT_USER, BOT_NAME, traits={"is_bot": True}),
        }
        self.channels = {GENERAL: Channel(GENERAL, "general"), LEADS: Channel(LEADS, "leads", private=True)}
        self.files: dict[str, StoredFile] = {}
        self.ephemerals: deque[Json] = deque(maxlen=HISTORY)
        # Called with the channel and ts of a message that changed, or with neither for any other change.
        self.watchers: list[Callable[[str | None, str | None], None]] = []
        self._last_microsecond = 0

    def changed(self, channel: str | None = None, ts: str | None = None) -> None:
        for watcher in self.watchers:
            watcher(channel, ts)

    def next_ts(self) -> str:
        """The time in Slack's form, never the same twice. The width is fixed, so they sort as text."""
        self._last_microsecond = max(time.time_ns() // 1000, self._last_microsecond + 1)
        seconds, fraction = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{fraction:06d}"

    def author_of(self, message: Json) -> str:
        if person := self.people.get(message.get("user", "")):
            return person.name
        return str(message.get("username") or (BOT_NAME if message.get("bot_id") == BOT_ID else "Someone"))

    def add_person(self, name: str, team: str, traits: Json) -> str:
        person = Member(f"U1{len(self.people):07d}", name, team, traits)
        self.people[person.id] = person
        self.changed()
        return person.id

    def add_channel(self, name: str, private: bool = False, *, group_dm: bool = False) -> str:
        private = private or group_dm
        channel = Channel(f"{'G' if private else 'C'}1{len(self.channels):07d}", name, private, group_dm=group_dm)
        self.channels[channel.id] = channel
        self.changed()
        return channel.id

    def direct_channel(self, user: str) -> Channel:
        channel_id = f"D{user[1:]}"
        if channel_id not in self.channels:
            self.channels[channel_id] = Channel(channel_id, self.people[user].name, private=True, im_with=user)
            self.changed()
        return self.channels[channel_id]

    def whisper(self, channel: str, user: str, content: Json, thread: str | None = None) -> str:
        """Show a message to one person only."""
        ts = self.next_ts()
        message = {**content, "type": "message", "ts": ts, "channel": channel, "visible_to": user}
        if thread:
            message["thread_ts"] = thread
        self.ephemerals.append(message)
        self.changed(channel, ts)
        return ts

    def post(self, channel: Channel, content: Json, thread: str | None) -> Json:
        message = {"type": "message", "ts": self.next_ts(), **content}
        if root := channel.root_of(thread):
            message["thread_ts"] = root
            if starter := channel.messages[root].get("user"):
                message["parent_user_id"] = starter
        self.insert(channel, message)
        return message

    def insert(self, channel: Channel, message: Json) -> None:
        self.replace(channel, message)
        if is_reply(message):
            channel.replies.setdefault(message["thread_ts"], []).append(message["ts"])
            self._summarise(channel, message["thread_ts"])

    def replace(self, channel: Channel, message: Json) -> None:
        channel.messages[message["ts"]] = message
        self.changed(channel.id, message["ts"])

    def remove(self, channel: Channel, ts: str) -> Json | None:
        """Delete a message. A root with replies leaves a tombstone, which is returned."""
        message = channel.messages[ts]
        for file in message.get("files", ()):
            self.files.pop(file.get("id"), None)
        if channel.replies.get(ts):
            tombstone = {key: message[key] for key in ("type", "ts", *_THREAD_SUMMARY)}
            tombstone |= {"subtype": "tombstone", "text": "This message was deleted.", "user": "USLACKBOT"}
            self.replace(channel, tombstone)
            return tombstone
        del channel.messages[ts]
        self.changed(channel.id, ts)
        if is_reply(message):
            channel.replies[message["thread_ts"]].remove(ts)
            self._summarise(channel, message["thread_ts"])
        return None

    def set_reaction(self, channel: Channel, ts: str, name: str, user: str, present: bool) -> bool:
        """Add or take away one person's reaction. False if it was already so."""
        message = channel.messages[ts]
        users = {reaction["name"]: reaction["users"] for reaction in message.get("reactions", ())}
        before = users.get(name, [])
        if (user in before) == present:
            return False
        users[name] = [*before, user] if present else [other for other in before if other != user]
        reactions = [{"name": key, "users": who, "count": len(who)} for key, who in users.items() if who]
        message = without(message, "reactions")
        if reactions:
            message["reactions"] = reactions
        self.replace(channel, message)
        return True

    def _summarise(self, channel: Channel, ts: str) -> None:
        root = without(channel.messages[ts], *_THREAD_SUMMARY)
        if replies := channel.replies[ts]:
            root |= {"thread_ts": ts, "reply_count": len(replies), "latest_reply": replies[-1]}
        elif root.get("subtype") == "tombstone":
            self.remove(channel, ts)
            return
        self.replace(channel, root)
