"""Puts Slack's events into threads' inboxes. Everything here happens before the event is acknowledged."""

import asyncio
from functools import partial
from typing import Literal

from cachetools import TTLCache

from bot.services import Services
from bot.slack import manifest, replies, words
from bot.slack.api import Json, is_direct
from bot.slack.messages import DecisionButton, parse_button
from bot.slack.people import team_of
from bot.slack.poster import kind_of
from bot.slack.reading import attachments, from_message, mentions, message_text, quotes, typed
from bot.store import copies, polls, threads
from bot.store.database import Thread
from bot.store.incoming import EditId, Incoming
from groupchat import clock
from groupchat.host import acts, command_in, is_a_stop, tries_to_steer

_TWIN_SECONDS = 5
_STOP_SIGNS = ("octagonal_sign", "stop_sign")
_COUNTERS = ("status", "tally", "poll")
"""These posts of ours change all the time, and repeat nobody's words."""
_ActKind = Literal["click", "stop", "removed"]


class Intake:
    """Checks who sent each event or click, and stores it for the thread's worker."""

    def __init__(self, services: Services) -> None:
        self._services, self.me, self.db, self.queue = services, services.slack.me, services.db, services.queue
        self._storing: TTLCache[tuple[Thread, str, bool], asyncio.Task[bool]] = TTLCache(10_000, _TWIN_SECONDS)

    async def event(self, event: Json, *, shared: bool) -> None:
        """Takes one event. `shared` says that the channel has people from outside the organisation."""
        match event:
            case {"subtype": "message_changed", "channel": str(channel), "message": {"subtype": "tombstone"} as gone}:
                await self._deleted(channel, gone["ts"], gone["ts"], event)
            case {"subtype": "message_changed", "channel": str(channel), "message": dict(message)}:
                await self._edited(channel, message, event, shared)
            case {"subtype": "message_deleted", "channel": str(channel), "deleted_ts": str(ts)}:
                await self._deleted(channel, (event.get("previous_message") or {}).get("thread_ts") or ts, ts, event)
            case {"type": "message" | "app_mention", "channel": str(channel), "ts": str()}:
                await self._message(channel, event, shared)
            case {"type": "reaction_added", "item": {"channel": str(channel), "ts": str(ts)}, "user": str(user)}:
                if event.get("reaction") in _STOP_SIGNS and user != self.me.user:
                    thread = await threads.thread_of(self.db, channel, ts)
                    await self._if_allowed(thread, act("stop", event.get("event_ts"), user), None, shared)
            case {"type": manifest.STOPPED, "channel": str(channel), "thread_ts": str(ts), "user": str(user)}:
                # Slack's own stop button stays up until Slack is told otherwise, even if nothing is running.
                thread = Thread(channel, ts)
                if thread not in await self.queue.active_threads(channel):
                    self._services.sessions.set(thread, "active")
                await self._if_allowed(thread, act("stop", event.get("event_ts"), user), None, shared)
            case {"type": "channel_left" | "group_left", "channel": str(channel)}:
                await self.to_all(channel, act("removed", event.get("event_ts")))

    async def click(self, body: Json) -> None:
        if click := await self.read_click(body):
            await self._if_allowed(*click, body["user"].get("team_id"), shared=False)

    async def read_click(self, body: Json) -> tuple[Thread, Incoming] | None:
        action, message, container = body["actions"][0], body.get("message") or {}, body.get("container") or {}
        channel = (body.get("channel") or {}).get("id") or container.get("channel_id")
        root = message.get("thread_ts") or container.get("thread_ts")
        ts = message.get("ts") or container.get("message_ts") or ""
        if not (channel and (root or ts) and action.get("value")):
            return None
        thread = Thread(channel, root) if root else await threads.thread_of(self.db, channel, ts)
        # A decision outlasts its thread's record, so its buttons open one as a mention does.
        opens = isinstance(parse_button(action["value"]), DecisionButton)
        click = act("click", action.get("action_ts"), body["user"]["id"], action["value"], mentioned=opens)
        return thread, click.model_copy(update={"about": ts}) if opens else click

    async def open_form(self, body: Json, view: Json) -> None:
        """Opens a form for the click in `body`. Its trigger lasts three seconds, so there is no second try."""
        await self._services.slack.attempt(
            "views.open", attempts=1, patience=0, trigger_id=body["trigger_id"], view=view
        )

    async def _message(self, channel: str, message: Json, shared: bool) -> None:
        if message.get("bot_id") == self.me.bot:
            return  # Each of our posts comes back as an event, and is not worth reading.
        thread, access = Thread(channel, message.get("thread_ts") or message["ts"]), self._services.access
        incoming = from_message(message, channel, self.me)
        self._services.slack.clock.saw(incoming.sent)
        if not incoming.mentioned and thread.ts == incoming.id:
            return
        if await self._services.people.wrote(message):
            await self._if_allowed(thread, incoming, team_of(message), shared)
        elif incoming.mentioned and access.takes_workflow(message) and not access.channel_refusal(channel):
            name = str(message.get("username") or words.A_WORKFLOW)
            await self.store(thread, from_message(message, channel, self.me, workflow=name), opens=True)

    async def _if_allowed(self, thread: Thread, incoming: Incoming, team: str | None, shared: bool) -> None:
        """Stores the item if its sender may take part. If not, they are told so when they addressed the bot."""
        access = self._services.access
        is_known = incoming.mentioned or await threads.wants(self.db, thread, incoming)
        # A review outlasts its thread's record, and a reply to it may be its outcome.
        reopens = not is_known and incoming.kind == "message" and await threads.has_decisions(self.db, thread)
        if not (is_known or reopens):
            if incoming.kind == "click":
                await self.tell(thread, incoming, words.NOTHING_STORED)
            elif incoming.kind == "stop" and not await access.refusal(incoming.user, thread.channel, shared=shared):
                await self.store(thread, incoming, may_be_early=True)
        elif refusal := await access.refusal(incoming.user, thread.channel, team, shared=shared):
            if incoming.mentioned or incoming.kind != "message" or tries_to_steer(typed(incoming)):
                await self.tell(thread, incoming, refusal)
        elif thread.ts != incoming.id or not await self._steers_the_channel(thread, incoming):
            await self.store(thread, incoming, opens=incoming.mentioned or reopens)

    async def _steers_the_channel(self, thread: Thread, incoming: Incoming) -> bool:
        """Handles steering outside any thread, and returns whether it did. Only `stop` acts, on every run here."""
        order = command_in(acts.Typed(typed(incoming), addressed=True))
        if order is None or not order.command.steers:
            return False
        if order.in_other_words and is_direct(thread.channel):
            return False  # It may be an answer or a line in a role play, which only the run can tell.
        if is_a_stop(order):
            running = await self.to_all(thread.channel, act("stop", incoming.id, incoming.user))
            answer = words.stopping(running)
        else:
            running, answer = len(await self.queue.active_threads(thread.channel)), words.ONLY_IN_A_THREAD
        if not running:
            return False
        # Its twin event may come after those runs have ended, and must not be told that none is running.
        await threads.mark_seen(self.db, thread, incoming.id)
        await self.tell(thread, incoming, answer)
        return True

    async def tell(self, thread: Thread, incoming: Incoming, text: str) -> None:
        await replies.tell_once(self._services.slack, self.db, thread, incoming, text, within=threads.RETRY_SECONDS)

    async def _edited(self, channel: str, message: Json, event: Json, shared: bool) -> None:
        """Stores an edit. Slack also reports a change when a message gains a reply or an empty preview."""
        before = event.get("previous_message") or {}
        is_same = all(message.get(part) == before.get(part) for part in ("text", "blocks", "attachments", "files"))
        if is_same or kind_of(self._services.slack, message) in _COUNTERS:
            return
        same_words = message_text(message) == message_text(before)
        if same_words and _attached(message) == _attached(before):
            return
        thread = Thread(channel, message.get("thread_ts") or message["ts"])
        only_adds = same_words and _attached(message) >= _attached(before)  # As when Slack adds a preview.
        had_said = None if only_adds else await self._reach_copies(thread, message["ts"], before)
        made = float(event.get("event_ts") or event.get("ts") or clock.now())
        mention_is_new = bool(before) and mentions(message, self.me) and not mentions(before, self.me)
        opens, may_be_early = had_said is not None, self._may_be_on_its_way(channel, before, made)
        is_for_us = mention_is_new or opens or may_be_early or await threads.is_known(self.db, thread)
        if message.get("bot_id") == self.me.bot or not is_for_us:
            return
        incoming = from_message(message, channel, self.me)
        id_ = str(EditId(incoming.id, made))
        edit = partial(Incoming, kind="edit", id=id_, sent=made, about=incoming.id, before=had_said or "")
        if not await self._services.people.wrote(message):
            await self.store(
                thread, edit(text=incoming.text, files=incoming.files, quotes=incoming.quotes), opens=opens
            )
        elif refusal := await self._services.access.refusal(incoming.user, channel, team_of(message), shared=shared):
            if mention_is_new:
                await self.tell(thread, incoming, refusal)
            if not only_adds:  # They can take their words back, but not put new ones before the panel.
                await self.store(thread, edit(user=incoming.user), opens=opens)
        else:
            edited = edit(
                user=incoming.user,
                text=incoming.text,
                mentioned=incoming.mentioned,
                mention_is_new=mention_is_new,
                files=incoming.files,
                quotes=incoming.quotes,
            )
            await self.store(thread, edited, opens=opens or mention_is_new, may_be_early=may_be_early)

    async def _deleted(self, channel: str, root: str, ts: str, event: Json) -> None:
        """Stores a deletion, whoever wrote the message and however often Slack reports it."""
        thread, before = Thread(channel, root), event.get("previous_message") or {}
        had_said = await self._reach_copies(thread, ts, before)
        if before.get("bot_id") != self.me.bot or root == ts:
            deletion = Incoming.deletion(ts, float(event.get("event_ts") or clock.now()), had_said or "")
            may_be_early = self._may_be_on_its_way(channel, before, deletion.sent)
            await self.store(thread, deletion, opens=had_said is not None, may_be_early=may_be_early)

    def _may_be_on_its_way(self, channel: str, message: Json, now: float) -> bool:
        """Whether the message is a mention that Slack may still be trying to deliver."""
        is_recent = now < float(message.get("ts") or 0) + threads.RETRY_SECONDS
        return is_recent and from_message(message, channel, self.me).mentioned

    async def _reach_copies(self, thread: Thread, ts: str, before: Json) -> str | None:
        """Withdraws other threads' copies of a message that has changed.

        Its own thread may have one in a decision, which outlasts the log. Then this gives what the message had said.
        """
        # A link to a reply need not name its thread, and is then filed under the reply itself.
        withdrawals = (
            self._services.withdraw_copies(one, copies.message(ts)) for one in {thread, thread._replace(ts=ts)}
        )
        has_decisions, _ = await asyncio.gather(threads.has_decisions(self.db, thread), asyncio.gather(*withdrawals))
        return from_message({**before, "ts": ts}, thread.channel, self.me).text if has_decisions else None

    async def to_all(self, channel: str, incoming: Incoming) -> int:
        """Stores the item for every thread in the channel that has a run going, and returns how many there are.

        A stop passes over open polls. They cost nothing, and it would throw people's answers away.
        """
        spared = await polls.all_open(self.db) if incoming.kind == "stop" else {}
        active = [thread for thread in await self.queue.active_threads(channel) if thread not in spared]
        for thread in active:
            await self.store(thread, incoming)
        return len(active)

    async def store(
        self, thread: Thread, incoming: Incoming, *, opens: bool = False, may_be_early: bool = False
    ) -> bool:
        """Stores the item, and returns whether it was kept. A mention's two events share one write and one job."""
        key = (thread, incoming.model_dump_json(), opens)
        storing = self._storing.get(key)
        if storing is None or (storing.done() and (storing.exception() or not storing.result())):
            delivery = self._services.deliver(thread, incoming, opens=opens, may_be_early=may_be_early)
            storing = self._storing[key] = asyncio.create_task(delivery)
        return await asyncio.shield(storing)


def _attached(message: Json) -> set[object]:
    return {*(file.id for file in attachments(message)), *quotes(message)}


def act(kind: _ActKind, ts: str | None, user: str = "", text: str = "", *, mentioned: bool = False) -> Incoming:
    """Builds the inbox item for something that is not a message. Its id is the same at every delivery."""
    sent = float(ts or clock.now())
    id_ = f"{kind}:{user}:{ts or sent}:{text}"
    return Incoming(kind=kind, id=id_, sent=sent, user=user, text=text, mentioned=mentioned)
