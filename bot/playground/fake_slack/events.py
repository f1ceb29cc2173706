"""What Slack tells the app about each thing that a person does."""

from dataclasses import dataclass

from bot.playground.fake_slack.delivery import Delivery, Envelope
from bot.playground.fake_slack.workspace import APP, BOT_USER, TEAM, Channel, Json, Workspace

_AUTHORIZATION = {
    "enterprise_id": None,
    "team_id": TEAM,
    "user_id": BOT_USER,
    "is_bot": True,
    "is_enterprise_install": False,
}


@dataclass
class Events:
    workspace: Workspace
    delivery: Delivery

    def posted(self, channel: Channel, message: Json) -> None:
        for event in events_of_post(channel, message):
            self._send(channel, event)

    def edited(self, channel: Channel, before: Json, after: Json) -> None:
        self._send_change(channel, before, after)
        if mentions_bot(channel, after) and not mentions_bot(channel, before):
            self._send(channel, after | {"type": "app_mention", "channel": channel.id})

    def deleted(self, channel: Channel, before: Json, tombstone: Json | None) -> None:
        if tombstone:
            self.edited(channel, before, tombstone)
        else:
            self._send_hidden(channel, subtype="message_deleted", deleted_ts=before["ts"], previous_message=before)

    def reacted(self, channel: Channel, ts: str, name: str, user: str, present: bool) -> None:
        event = {
            "type": "reaction_added" if present else "reaction_removed",
            "user": user,
            "reaction": name,
            "item": {"type": "message", "channel": channel.id, "ts": ts},
        }
        if author := channel.messages[ts].get("user"):
            event["item_user"] = author
        self._send(channel, event)

    def home_opened(self, channel: Channel, user: str) -> None:
        self._send(channel, {"type": "app_home_opened", "user": user, "channel": channel.id, "tab": "home"})

    def _send_change(self, channel: Channel, before: Json, after: Json) -> None:
        self._send_hidden(channel, subtype="message_changed", message=after, previous_message=before)

    def _send_hidden(self, channel: Channel, **fields: object) -> None:
        now = self.workspace.next_ts()
        where = {"channel": channel.id, "channel_type": channel.kind, "ts": now, "event_ts": now}
        self._send(channel, {"type": "message", "hidden": True, **where, **fields})

    def _send(self, channel: Channel, event: Json) -> None:
        self.delivery.send(Envelope("events_api", self._payload(channel, event)))

    def _payload(self, channel: Channel, event: Json) -> Json:
        event = {"event_ts": self.workspace.next_ts(), **event}
        seconds, _, fraction = event["event_ts"].partition(".")
        return {
            "type": "event_callback",
            # For someone from a Slack Connect partner, this is their team and not ours.
            "team_id": event.get("user_team", TEAM),
            "api_app_id": APP,
            "event": event,
            # Derived, so that an event sent again has the same id.
            "event_id": f"Ev{event['type'][0].upper()}{seconds}{fraction}",
            "event_time": int(seconds),
            "authorizations": [_AUTHORIZATION],
            "is_ext_shared_channel": channel.shared or "user_team" in event,
        }


def events_of_post(channel: Channel, message: Json) -> list[Json]:
    event = {**message, "channel": channel.id, "event_ts": message["ts"]}
    events = [{**event, "channel_type": channel.kind}]
    if mentions_bot(channel, message):
        events.append({**event, "type": "app_mention"})
    return events


def mentions_bot(channel: Channel, message: Json) -> bool:
    """Nothing in a direct message counts as a mention."""
    return not channel.im_with and any(f"<@{BOT_USER}{end}" in message.get("text", "") for end in ">|")
