"""From Slack's events to threads' inboxes. Everything here happens before the event is acknowledged."""

import asyncio
import time
from dataclasses import dataclass, field

from bot.slack.api import Identity, Json
from bot.slack.reading import mentioned_users, message_text, readable, without_mention
from bot.store import threads
from bot.store.database import Database, Thread
from bot.store.incoming import Incoming
from bot.store.jobs import Jobs
from bot.store.schedule import Schedule
from groupchat.commands import Command, read_command

_FROM_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_STOP_SIGNS = ("octagonal_sign", "stop_sign")


def is_from_person(message: Json, me: Identity) -> bool:
    user = message.get("user")
    by_bot = message.get("bot_id") or user in (None, me.user, "USLACKBOT")
    return not by_bot and message.get("subtype") in _FROM_PEOPLE


def from_message(message: Json, me: Identity) -> Incoming:
    text = message_text(message).encode(errors="replace").decode()
    return Incoming(
        kind="message",
        id=message["ts"],
        sent=float(message["ts"]),
        user=message.get("user") or "",
        text=without_mention(text, me.user),
        mentioned=me.user in mentioned_users(message.get("text") or ""),
    )


def says_stop(incoming: Incoming) -> bool:
    return incoming.kind == "message" and read_command(readable(incoming.text, {})) == Command("stop")


@dataclass(frozen=True)
class Intake:
    me: Identity
    db: Database
    schedule: Schedule
    jobs: Jobs
    lease_seconds: float
    _storing: dict[tuple[Thread, Incoming, bool], asyncio.Task[None]] = field(default_factory=dict)

    async def event(self, event: Json) -> None:
        match event:
            case {"type": "message" | "app_mention", "channel": str(channel), "ts": str()} if is_from_person(
                event, self.me
            ):
                await self._message(channel, event)
            case {
                "type": "reaction_added",
                "item": {"channel": str(channel), "ts": str(ts)},
                "user": str(user),
            }:
                if event.get("reaction") in _STOP_SIGNS and user != self.me.user:
                    stop = _act("stop", event.get("event_ts"), user)
                    await self.store(await threads.thread_of(self.db, channel, ts), stop)
            case {"type": "message", "channel": str(channel), "message": {"subtype": "tombstone", "ts": str(root)}}:
                # Slack repeats this whenever the thread gains a reply, so all of them count as one.
                await self.store(Thread(channel, root), _act("removed", event.get("event_ts"), id_="tombstone"))
            case {"type": "channel_left" | "group_left", "channel": str(channel)}:
                await self.to_all(channel, _act("removed", event.get("event_ts")))

    async def click(self, body: Json) -> None:
        action, message = body["actions"][0], body.get("message") or {}
        container = body.get("container") or {}
        channel = (body.get("channel") or {}).get("id") or container.get("channel_id")
        root = message.get("thread_ts") or container.get("thread_ts")
        ts = message.get("ts") or container.get("message_ts") or ""
        if channel and (root or ts) and action.get("value"):
            thread = Thread(channel, root) if root else await threads.thread_of(self.db, channel, ts)
            await self.store(thread, _act("click", action.get("action_ts"), body["user"]["id"], action["value"]))

    async def _message(self, channel: str, message: Json) -> None:
        incoming = from_message(message, self.me)
        thread = Thread(channel, message.get("thread_ts") or message["ts"])
        if thread.ts == incoming.id:
            if not incoming.mentioned:
                return
            if says_stop(incoming) and await self.to_all(channel, _act("stop", incoming.id, incoming.user)):
                # Its twin event may come after those runs have ended, and must not be told that none is running.
                await threads.mark_seen(self.db, thread, incoming.id)
                return
        await self.store(thread, incoming, opens=incoming.mentioned)

    async def to_all(self, channel: str, incoming: Incoming) -> int:
        """To every thread in the channel that has a run going. Returns how many there are."""
        active = await self.schedule.active(channel)
        for thread in active:
            await self.store(thread, incoming)
        return len(active)

    async def store(self, thread: Thread, incoming: Incoming, *, opens: bool = False) -> None:
        """A mention comes as two events at once. They share one write and one job, and fail together."""
        key = (thread, incoming, opens)
        if key not in self._storing:
            self._storing[key] = asyncio.create_task(self._store(thread, incoming, opens))
            self._storing[key].add_done_callback(lambda _: self._storing.pop(key))
        await asyncio.shield(self._storing[key])

    async def _store(self, thread: Thread, incoming: Incoming, opens: bool) -> None:
        """A duplicate wakes the thread too: the first delivery may have died between storing and waking."""
        if await threads.put(self.db, thread, incoming, opens=opens):
            await self.schedule.nudge(thread)
            await self.schedule.set([thread], time.time() + self.lease_seconds)
            await self.jobs.add(thread)


def _act(kind: str, ts: str | None, user: str = "", text: str = "", *, id_: str = "") -> Incoming:
    sent = float(ts or time.time())
    id_ = id_ or f"{kind}:{user}:{ts or sent}:{text}"
    return Incoming.model_validate({"kind": kind, "id": id_, "sent": sent, "user": user, "text": text})
