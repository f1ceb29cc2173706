"""The stand-in's one workspace: its people, channels and messages.

A stored message is never changed in place, only replaced, so an event or a test may keep the one it saw.
Whatever must outlive a restart is a `Change`, which is saved before it takes effect. So nobody is shown or told
anything that a crash could take back.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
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
PRIYA = "U0PRIYA"
GUEST = "U0GUEST"

GENERAL = "C0GENERAL"
PRODUCT = "C0PRODUCT"
SALES = "C0SALES"
LEADS = "G0LEADS"

# How many ephemeral messages and the like are remembered, so that a long run does not grow without end.
HISTORY = 20_000

_THREAD_SUMMARY = ("thread_ts", "reply_count", "latest_reply")


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    team: str = TEAM
    # Merged into the answer of `users.info`: is_admin, is_restricted, is_stranger and so on.
    traits: Json = field(default_factory=dict)
    # The private channels that they are in, and for a guest the public ones too. None stands for all of them.
    invited_to: Sequence[str] | None = None

    @property
    def role(self) -> str:
        if self.team != TEAM:
            return "outsider"
        if self.traits.get("is_restricted"):
            return "guest"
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
        if person.team != TEAM:
            return self.shared
        if self.im_with:
            return self.im_with == person.id
        needs_invitation = self.private or person.role == "guest"
        return not needs_invitation or person.invited_to is None or self.id in person.invited_to

    def thread(self, ts: str) -> list[Json]:
        if ts not in self.messages:
            return []
        return [self.messages[each] for each in (ts, *self.replies.get(ts, ()))]

    def root_of(self, ts: str | None) -> str | None:
        """Finds the thread that a reply to `ts` joins. There is none if that message is gone."""
        message = self.messages.get(ts or "")
        return str(message.get("thread_ts", ts)) if message else None

    def put(self, ts: str, message: Json | None) -> None:
        before = self.messages.get(ts)
        if message:
            self.messages[ts] = message
            if not before and is_reply(message):
                self.replies.setdefault(message["thread_ts"], []).append(ts)
        elif before:
            del self.messages[ts]
            if is_reply(before):
                self.replies[before["thread_ts"]].remove(ts)


@dataclass(frozen=True)
class Change:
    """An edit of the workspace: new values by ts or id, with None for what is gone. It is safe to apply twice."""

    channel: Channel | None = None
    messages: Mapping[str, Json | None] = field(default_factory=dict)
    files: Mapping[str, StoredFile | None] = field(default_factory=dict)
    people: Sequence[Member] = ()


class Refusal(Exception):
    """An answer with `ok: false`. The reason goes where Slack puts its own, in `response_metadata`."""

    def __init__(self, error: str, reason: str = "", **fields: Any) -> None:
        super().__init__(error)
        self.error = error
        self.reason = reason
        self.body = {"ok": False, "error": error, **fields}
        if reason:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {reason}"]}


def is_reply(message: Json) -> bool:
    return bool(message.get("thread_ts", message["ts"]) != message["ts"])


def in_channel(message: Json) -> bool:
    return not is_reply(message) or message.get("subtype") == "thread_broadcast"


def without(message: Json, *keys: str) -> Json:
    return {key: value for key, value in message.items() if key not in keys}


class Workspace:
    def __init__(self) -> None:
        self.people = {
            YOU: Member(YOU, "Jamie"),
            MAYA: Member(MAYA, "Maya"),
            OMAR: Member(OMAR, "Omar"),
            ADMIN: Member(ADMIN, "Ada", traits={"is_admin": True}),
            PRIYA: Member(PRIYA, "Priya", invited_to=[]),
            GUEST: Member(GUEST, "Noor", traits={"is_restricted": True}, invited_to=[GENERAL]),
            OUTSIDER: Member(OUTSIDER, "Victor", PARTNER_TEAM, {"is_stranger": True}),
            BOT_USER: Member(BOT_USER, BOT_NAME, traits={"is_bot": True}),
        }
        names = {GENERAL: "general", PRODUCT: "product", SALES: "sales", LEADS: "leads"}
        self.channels = {id_: Channel(id_, name, private=id_ == LEADS) for id_, name in names.items()}
        self.files: dict[str, StoredFile] = {}
        self.ephemerals: deque[Json] = deque(maxlen=HISTORY)
        # Called with the channel and ts of a message that changed, or with neither for any other change.
        self.watchers: list[Callable[[str | None, str | None], None]] = []
        # Called with each change before it is made. It raises a Refusal if it cannot store it.
        self.save: Callable[[Change], None] | None = None
        self._last_microsecond = 0

    def apply(self, change: Change) -> None:
        if self.save:
            self.save(change)
        self.people |= {person.id: person for person in change.people}
        for file_id, file in change.files.items():
            if file:
                self.files[file_id] = file
            else:
                self.files.pop(file_id, None)
        if change.channel:
            channel = self.channels.setdefault(change.channel.id, change.channel)
            for ts, message in change.messages.items():
                channel.put(ts, message)
                self.changed(channel.id, ts)
        self.changed()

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

    def direct_channel(self, user: str) -> Channel:
        channel_id = f"D{user[1:]}"
        if channel_id not in self.channels:
            self.channels[channel_id] = Channel(channel_id, self.people[user].name, private=True, im_with=user)
            self.changed()
        return self.channels[channel_id]

    def post_ephemeral(self, channel: str, user: str, content: Json, thread: str | None = None) -> str:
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
        messages: dict[str, Json | None] = {message["ts"]: message}
        if root := channel.root_of(thread):
            message["thread_ts"] = root
            if starter := channel.messages[root].get("user"):
                message["parent_user_id"] = starter
            messages[root] = _with_replies(channel.messages[root], [*channel.replies.get(root, ()), message["ts"]])
        self.apply(Change(channel, messages))
        return message

    def replace(self, channel: Channel, message: Json) -> None:
        self.apply(Change(channel, {message["ts"]: message}))

    def remove(self, channel: Channel, ts: str) -> Json | None:
        """Delete a message. A root with replies leaves a tombstone, which is returned."""
        message, tombstone = channel.messages[ts], None
        if channel.replies.get(ts):
            tombstone = {key: message[key] for key in ("type", "ts", *_THREAD_SUMMARY)}
            tombstone |= {"subtype": "tombstone", "text": "This message was deleted.", "user": "USLACKBOT"}
        messages = {ts: tombstone}
        if is_reply(message):
            root = message["thread_ts"]
            remaining = [each for each in channel.replies[root] if each != ts]
            messages[root] = _with_replies(channel.messages[root], remaining)
        files = {file["id"]: None for file in message.get("files", ()) if file.get("id") in self.files}
        self.apply(Change(channel, messages, files))
        return tombstone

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


def _with_replies(root: Json, replies: list[str]) -> Json | None:
    """Returns a thread's root as it is with these replies. A tombstone is deleted with its last reply."""
    bare = without(root, *_THREAD_SUMMARY)
    if replies:
        return bare | {"thread_ts": root["ts"], "reply_count": len(replies), "latest_reply": replies[-1]}
    return None if root.get("subtype") == "tombstone" else bare
