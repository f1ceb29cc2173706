"""The one function that posts, and what it takes to post exactly once through an API with no idempotency key.

Each post carries its id in `metadata`. It is announced in Redis before it is sent and confirmed after. Whoever
finds a post announced but not confirmed looks for that id in the thread before sending it again.
"""

from typing import Protocol

from bot.slack.api import Json, Slack, SlackError
from bot.slack.markup import mrkdwn
from bot.slack.messages import Message
from bot.store.lease import Lease
from groupchat import clock

SETTLE_SECONDS = 0.5
"""How long a request that is already on its way is given to show up in the thread."""

_EVENT_TYPE = "roundtable_post"
_METHOD = "chat.postMessage"
_PLAIN_PART = 750
"""Characters that stay under Slack's 4,000 even if every one has to be escaped."""


class Watch(Protocol):
    """Lets a stop call off a post that is waiting. Either method raises to do so."""

    async def pause(self, seconds: float, *, heeding_stops: bool) -> None: ...

    async def heed_stops(self) -> None: ...


def metadata_for(id_: str) -> Json:
    return {"event_type": _EVENT_TYPE, "event_payload": {"id": id_}}


def post_id(message: Json) -> str | None:
    metadata = message.get("metadata") or {}
    if metadata.get("event_type") == _EVENT_TYPE:
        return (metadata.get("event_payload") or {}).get("id")
    return None


def name_of(slack: Slack, message: Json) -> str:
    """Returns a post's name, whichever log it was for. Empty if it is not ours."""
    return (post_id(message) or "").partition(".")[2] if message.get("bot_id") == slack.me.bot else ""


def kind_of(slack: Slack, message: Json) -> str:
    """Returns the first word of a post's name, such as "status"."""
    return name_of(slack, message).partition("-")[0]


def ours(slack: Slack, messages: list[Json], log_id: str) -> list[tuple[str, str]]:
    """Returns the name and `ts` of each message that was posted for the given log."""
    prefix = f"{log_id}."
    ids = ((post_id(message), message["ts"]) for message in messages if message.get("bot_id") == slack.me.bot)
    return [(id_.removeprefix(prefix), ts) for id_, ts in ids if id_ and id_.startswith(prefix)]


async def delete(slack: Slack, channel: str, ts: str) -> None:
    await slack.attempt("chat.delete", channel=channel, ts=ts, attempts=6, patience=60)


class Poster:
    """Posts a thread's messages, each exactly once, within the channel's rate limit."""

    def __init__(self, slack: Slack, lease: Lease, watch: Watch) -> None:
        self._slack, self._lease, self._watch = slack, lease, watch
        self._slot: float | None = None
        self._is_urgent = False
        self.last_posted = 0.0

    def hurry(self, is_urgent: bool) -> None:
        """Turns urgency on or off. Urgent posts have their own queue, in the part of Slack's burst that is left."""
        if is_urgent != self._is_urgent:
            self._is_urgent, self._slot = is_urgent, None

    async def slot(self) -> float:
        """Returns when this thread's next post may go out: about one a second in a channel, after a short burst."""
        if self._slot is None:
            channel = self._lease.thread.channel
            queue, burst = (f"{channel}:urgent", 2) if self._is_urgent else (channel, 3)
            wait = await self._slack.rates.reserve(queue, 1.05, burst)
            self._slot = clock.now() + wait
        cooldown = self._slack.cooldowns.left(_METHOD)
        return max(self._slot, clock.now() + cooldown) if cooldown else self._slot

    async def post(self, name: str, message: Message, *, is_spoken: bool = False) -> str:
        """Posts a message and returns its `ts`.

        A stop ends any wait for a slot. A message that `is_spoken` by an agent never goes out after a stop.
        """
        try:
            return await self._post(name, message, is_spoken)
        except SlackError as error:
            if error.shut_out or not message.source:
                raise
        # Slack's limits on blocks are not all documented. Plain text at least arrives.
        starts = range(0, len(message.source), _PLAIN_PART)
        pieces = [Message(mrkdwn(message.source[at : at + _PLAIN_PART]), [], "", message.username) for at in starts]
        sent = [await self._post(f"{name}.{n}", piece, is_spoken) for n, piece in enumerate(pieces)]
        return await self._lease.confirm(name, sent[0])

    async def look_for_unconfirmed(self) -> None:
        """Records the last worker's post if it went out. Call this before passing over it for another post."""
        if (name := self._lease.unconfirmed) and (found := await self._look(name)):
            await self._lease.confirm(name, found)

    async def _post(self, name: str, message: Message, is_spoken: bool) -> str:
        lease = self._lease
        settle = lease.unconfirmed_for + SETTLE_SECONDS if lease.unconfirmed == name else None
        failures = 0
        while name not in lease.posts:
            if settle is not None:
                await self._watch.pause(settle, heeding_stops=False)  # A stop must know whether this one went out.
                if found := await self._look(name):
                    return await lease.confirm(name, found)
                settle = None
            while (wait := await self.slot() - clock.now()) > 0:
                await self._watch.pause(wait, heeding_stops=True)
            if not lease.may_send(name):
                await lease.announce(name)
            if is_spoken:
                await self._watch.heed_stops()
            if not lease.may_send(name):
                continue
            self._slot = None
            try:
                ts = await self._send(name, message)
            except SlackError as error:
                if not error.transient:
                    raise
                lease.may_have_input = True  # The announcement may still be valid, but input may have come since.
                if error.unclear:
                    lease.needs_reconcile, settle, failures = True, min(SETTLE_SECONDS * 2**failures, 30), failures + 1
                continue
            self.last_posted = clock.now()
            if await lease.confirm(name, ts) != ts:
                await delete(self._slack, lease.thread.channel, ts)
        return lease.posts[name]

    async def _send(self, name: str, message: Message) -> str:
        thread = self._lease.thread
        answer = await self._slack.send(
            _METHOD,
            channel=thread.channel,
            thread_ts=thread.ts,
            metadata=metadata_for(f"{self._lease.log_id}.{name}"),
            unfurl_links=False,
            unfurl_media=False,
            **message.arguments(),
        )
        if answer.get("message") and not answer["message"].get("thread_ts"):
            # The root is gone, and Slack has put the reply in the channel itself.
            await delete(self._slack, thread.channel, answer["ts"])
            raise SlackError("thread_not_found")
        return str(answer["ts"])

    async def _look(self, name: str) -> str | None:
        while True:
            try:
                messages = await self._slack.replies(*self._lease.thread)
                return next(
                    (ts for found, ts in ours(self._slack, messages, self._lease.log_id) if found == name), None
                )
            except SlackError as error:
                if error.shut_out:
                    raise
                if not error.transient:
                    return None
                await self._watch.pause(5, heeding_stops=False)
