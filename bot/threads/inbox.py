"""A thread's unread input, in the order that it is acted on: a stop first, and the rest as it came.

Slack delivers late and out of order, so an act counts for the moment at which it was sent.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from bot.services import Services
from bot.slack.api import Json, is_direct
from bot.slack.messages import CommandButton, parse_button
from bot.slack.reading import from_message, typed
from bot.store import threads
from bot.store.database import Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease
from bot.store.threads import Put
from groupchat import events as e
from groupchat.host import Overtaken, RunSnapshot, acts

REQUESTED = "requested:"
"""Comes before a reply's id, in the id of the item that opens a run for it."""


class Leaving(Exception):
    """This process is shutting down, and another should take the thread."""


class Inbox:
    """Gives out a thread's input. The thread's posts wait with it too, so no wait outlasts a stop or a shutdown."""

    def __init__(self, lease: Lease, live: Callable[[], RunSnapshot | None], leaving: asyncio.Event) -> None:
        self._lease, self._live, self._leaving = lease, live, leaving
        self._nudged = asyncio.Event()
        self._not_stops: set[tuple[int, str]] = set()
        """Each run's number with the items that do not stop it, so that a flood is looked through once."""

    def nudge(self) -> None:
        self._lease.may_have_input = True
        self._nudged.set()

    def raise_if_leaving(self) -> None:
        if self._leaving.is_set():
            raise Leaving

    async def next(self) -> Incoming | None:
        return await self._stop() or await self._lease.oldest_unread()

    async def _stop(self) -> Incoming | None:
        if (run := self._live()) is None:
            return None
        for incoming in await self._lease.unread():
            if (run.number, incoming.id) not in self._not_stops:
                if stops(incoming, run, self._lease.thread.channel):
                    return incoming
                self._not_stops.add((run.number, incoming.id))
        return None

    async def heed_stops(self) -> None:
        if await self._stop():
            raise Overtaken

    async def pause(self, seconds: float, *, heeding_stops: bool) -> None:
        until = time.monotonic() + seconds
        while True:
            self._nudged.clear()
            self.raise_if_leaving()
            if heeding_stops:
                await self.heed_stops()
            if time.monotonic() >= until:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await self._nudged.wait()


def stops(incoming: Incoming, run: RunSnapshot, channel: str) -> bool:
    """Whether the item stops this run. A stop belongs to the run that was going when it was sent."""
    if incoming.workflow:
        return False
    if incoming.kind == "click":
        return parse_button(incoming.text) == CommandButton(run.number, "stop")
    line = acts.Typed(typed(incoming), incoming.mentioned, private=is_direct(channel))
    is_stop = incoming.kind == "stop" or run.is_stopped_by(line)
    return is_stop and not predates(incoming, run)


def predates(incoming: Incoming, run: RunSnapshot) -> bool:
    """Whether the item was sent before the run began. A click never counts, since its button names its run."""
    return incoming.kind != "click" and incoming.sent < run.opened.sent


def is_stale(incoming: Incoming, meaning: acts.Meaning, run: RunSnapshot | None) -> bool:
    if run is None or isinstance(meaning, acts.HostCommand):
        return False
    if isinstance(meaning, list) and len(meaning) == 1 and isinstance(meaning[0], e.Said):
        return False  # A vote counts whenever it arrives.
    if incoming.kind == "click" and isinstance(meaning, acts.Opening):
        return False
    if run.ended:
        # It was meant for the run that is over. The next run reads it from the thread.
        return incoming.sent <= max(run.opened.sent, run.ended.sent)
    match meaning:
        case [e.Commanded(command="pause" | "hold" | "continue"), *_] if incoming.sent < run.steered_at:
            return True  # Of a pause and a continue, the one sent last wins.
        case [e.Commanded() | e.Answered() | e.Extended() | e.TalkEnded() | e.Ended(), *_] | [_, e.Seated(), *_]:
            return predates(incoming, run)
    return False


def as_input(request: e.Requested) -> Incoming:
    """Makes the inbox item that opens the run which a reply asked for. It is stored once, however often it is made."""
    assert request.by
    item = Incoming(kind="message", id=f"{REQUESTED}{request.id}", sent=request.sent, user=request.by.id)
    if request.resumes:
        return item.model_copy(update={"kind": "click", "text": str(CommandButton(request.run, "continue"))})
    return item


async def catch_up(services: Services, thread: Thread, messages: list[Json], sent: float, *, again: bool) -> None:
    """Puts people's messages after `sent` in the inbox. `again` includes those that came before their run did."""
    stored = Put.REFUSED
    for message in messages:
        if float(message["ts"]) > sent and await services.access.takes_part(message):
            incoming = from_message(message, thread.channel, services.slack.me)
            stored = await threads.put(services.db, thread, incoming, opens=False, again=again)
    await services.wake(thread, stored)
