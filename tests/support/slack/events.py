"""The stand-in's events, with everything that an app would rather not hear."""

from bot.playground.fake_slack.events import Events, events_of_post, mentions_bot
from bot.playground.fake_slack.workspace import BOT_ID, BOT_USER, Channel, Json
from tests.support.slack.delivery import WatchedEnvelope

# Each kind of channel, and how the names of its scopes and message events spell it.
SCOPE_PREFIXES = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}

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


class AwkwardEvents(Events):
    """Sends only the events that the app has subscribed to. `awkward` adds echoes, duplicates and reordering."""

    def __init__(self, slack):
        super().__init__(slack.workspace, slack.delivery)
        self.subscriptions = set(EVENT_SCOPES)
        self.awkward, self.chance = slack.awkward, slack.chance
        self._slack = slack

    def posted(self, channel, message, retry=0):
        if self._is_muted_echo(message):
            return
        events = events_of_post(channel, message)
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

    def edited(self, channel, before, after):
        if self._is_muted_echo(before):
            return
        super().edited(channel, before, after)
        if self.awkward and mentions_bot(channel, before) and mentions_bot(channel, after):
            self._send(channel, after | {"type": "app_mention", "channel": channel.id})

    def deleted(self, channel, before, tombstone):
        if not self._is_muted_echo(before):
            super().deleted(channel, before, tombstone)

    def reacted(self, channel, ts, name, user, present):
        if user != BOT_USER or self.awkward:
            super().reacted(channel, ts, name, user, present)

    def bot_removed(self, channel: Channel, actor: str) -> None:
        self._send(channel, {"type": f"{channel.kind}_left", "channel": channel.id, "actor_id": actor})

    def session_stopped(self, channel: Channel, thread: str, user: str) -> None:
        event = {"type": "agent_session_stopped", "channel": channel.id, "thread_ts": thread, "user": user}
        self._send(channel, {**event, "streaming_message_ts": []})

    def _is_muted_echo(self, message: Json) -> bool:
        return message.get("bot_id") == BOT_ID and not self.awkward

    def _send(self, channel: Channel, event: Json, retry: int = 0) -> None:
        name = f"message.{SCOPE_PREFIXES[channel.kind]}" if event["type"] == "message" else event["type"]
        if (
            channel.id in self._slack.removed_from
            or name not in self.subscriptions
            or EVENT_SCOPES[name] not in (None, *self._slack.scopes)
        ):
            return
        if name == "app_home_opened" and (view := self._slack.home(event["user"])):
            event = event | {"view": view}
        payload = self._payload(channel, event)
        self.delivery.send(WatchedEnvelope("events_api", payload, retry_attempt=retry))
        if self.awkward and self.chance.random() < DUPLICATE_CHANCE:
            self.delivery.send(WatchedEnvelope("events_api", payload, retry_attempt=retry + 1))
