"""What Slack tells an app about each change, including everything that an app would rather not hear."""

import random
from dataclasses import dataclass, field

from bot.playground.fake_slack.delivery import Delivery, Envelope
from bot.playground.fake_slack.workspace import APP, BOT_ID, BOT_USER, SCOPE_PREFIXES, TEAM, Channel, Json, Workspace

# Each event that an app can subscribe to, and the scope without which it does not arrive.
EVENT_SCOPES = {
    "agent_session_stopped": "chat:write",
    "app_home_opened": None,
    "app_mention": "app_mentions:read",
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "message.mpim": "mpim:history",
    "reaction_added": "reactions:read",
    "reaction_removed": "reactions:read",
    "channel_left": "channels:read",
    "group_left": "groups:read",
}

DUPLICATE_CHANCE = 0.1

_AUTHORIZATION = {
    "enterprise_id": None,
    "team_id": TEAM,
    "user_id": BOT_USER,
    "is_bot": True,
    "is_enterprise_install": False,
}


@dataclass
class Events:
    """Sends the events that the app has subscribed to. `awkward` adds echoes, duplicates and reordering."""

    workspace: Workspace
    delivery: Delivery
    scopes: set[str]
    awkward: bool
    chance: random.Random
    subscriptions: set[str] = field(default_factory=lambda: set(EVENT_SCOPES))

    def posted(self, channel: Channel, message: Json, retry: int = 0) -> None:
        if self._is_muted_echo(message):
            return
        event = {**message, "channel": channel.id, "event_ts": message["ts"]}
        events = [{**event, "channel_type": channel.kind}]
        if _mentions_bot(message) and not channel.im_with:
            events.append({**event, "type": "app_mention"})
        if self.awkward:
            self.chance.shuffle(events)
        for each in events:
            self._send(channel, each, retry)

    def after_post(self, channel: Channel, message: Json, unfurl: str | None) -> None:
        """Sends the changes that Slack itself makes after a post: to its thread's root, and to add a link's preview."""
        if not self.awkward:
            return
        if root := channel.messages.get(message.get("thread_ts", "")):
            self._send_change(channel, root, root)
        if unfurl:
            preview = {"id": 1, "from_url": unfurl, "original_url": unfurl, "fallback": unfurl}
            unfurled = {**message, "attachments": [*message.get("attachments", ()), preview]}
            self.workspace.replace(channel, unfurled)
            self._send_change(channel, message, unfurled)

    def edited(self, channel: Channel, before: Json, after: Json) -> None:
        if self._is_muted_echo(before):
            return
        self._send_change(channel, before, after)
        if _mentions_bot(after) and not channel.im_with and (self.awkward or not _mentions_bot(before)):
            self._send(channel, after | {"type": "app_mention", "channel": channel.id})

    def deleted(self, channel: Channel, before: Json, tombstone: Json | None) -> None:
        if tombstone:
            self.edited(channel, before, tombstone)
        elif not self._is_muted_echo(before):
            self._send_hidden(channel, subtype="message_deleted", deleted_ts=before["ts"], previous_message=before)

    def reacted(self, channel: Channel, ts: str, name: str, user: str, present: bool) -> None:
        if user == BOT_USER and not self.awkward:
            return
        event = {
            "type": "reaction_added" if present else "reaction_removed",
            "user": user,
            "reaction": name,
            "item": {"type": "message", "channel": channel.id, "ts": ts},
        }
        if author := channel.messages[ts].get("user"):
            event["item_user"] = author
        self._send(channel, event)

    def bot_removed(self, channel: Channel, actor: str) -> None:
        self._send(channel, {"type": f"{channel.kind}_left", "channel": channel.id, "actor_id": actor})

    def session_stopped(self, channel: Channel, thread: str, user: str) -> None:
        event = {"type": "agent_session_stopped", "channel": channel.id, "thread_ts": thread, "user": user}
        self._send(channel, {**event, "streaming_message_ts": []})

    def home_opened(self, channel: Channel, user: str, view: Json | None) -> None:
        event: Json = {"type": "app_home_opened", "user": user, "channel": channel.id, "tab": "home"}
        if view:
            event["view"] = view
        self._send(channel, event)

    def _is_muted_echo(self, message: Json) -> bool:
        return message.get("bot_id") == BOT_ID and not self.awkward

    def _send_change(self, channel: Channel, before: Json, after: Json) -> None:
        self._send_hidden(channel, subtype="message_changed", message=after, previous_message=before)

    def _send_hidden(self, channel: Channel, **fields: object) -> None:
        now = self.workspace.next_ts()
        where = {"channel": channel.id, "channel_type": channel.kind, "ts": now, "event_ts": now}
        self._send(channel, {"type": "message", "hidden": True, **where, **fields})

    def _send(self, channel: Channel, event: Json, retry: int = 0) -> None:
        name = f"message.{SCOPE_PREFIXES[channel.kind]}" if event["type"] == "message" else event["type"]
        if not channel.has_bot or name not in self.subscriptions or EVENT_SCOPES[name] not in (None, *self.scopes):
            return
        event = {"event_ts": self.workspace.next_ts(), **event}
        seconds, _, fraction = event["event_ts"].partition(".")
        payload = {
            "type": "event_callback",
            # For someone from a Slack Connect partner, this is their team and not ours.
            "team_id": event.get("user_team", TEAM),
            "api_app_id": APP,
            "event": event,
            # Derived, so that an event sent again has the same id.
            "event_id": f"Ev{name[0].upper()}{seconds}{fraction}",
            "event_time": int(seconds),
            "authorizations": [_AUTHORIZATION],
            "is_ext_shared_channel": channel.shared or "user_team" in event,
        }
        self.delivery.send(Envelope("events_api", payload, retry))
        if self.awkward and self.chance.random() < DUPLICATE_CHANCE:
            self.delivery.send(Envelope("events_api", payload, retry + 1))


def _mentions_bot(message: Json) -> bool:
    return any(f"<@{BOT_USER}{end}" in message.get("text", "") for end in ">|")
