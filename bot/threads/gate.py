"""What a thread must pass before it calls a model or fetches a file: its place, the model's hold and the daily caps."""

import random
import time
from collections.abc import Sequence

from bot.services import Services
from bot.store.admission import Queued
from bot.store.lease import Lease
from bot.threads import words
from bot.threads.daily_budget import DailyBudget
from groupchat import ModelError
from groupchat import events as e
from groupchat.host import NotYet, OverBudget, RunSnapshot
from groupchat.retries import OUTAGE_SECONDS

_LEAST_HOLD = 1.0
"""Seconds, for an outage that did not say how long it would last."""
_FOR_RESERVATIONS = 600
"""Seconds. Only a reservation whose thread was lost stays for that long."""


class InQueue(Exception):
    """As many discussions are running as may."""

    def __init__(self, queued: Queued) -> None:
        self.queued = queued


class Gate:
    def __init__(self, services: Services, lease: Lease) -> None:
        self._services, self._thread = services, lease.thread
        self.budget = DailyBudget(services, lease)
        self.has_place = False
        self.waiting_for = ""
        """What the latest calls were held back for, in words for the status."""
        self._held_since: float | None = None
        self._short_since: float | None = None

    async def before(self, run: RunSnapshot, events: Sequence[e.Event]) -> None:
        """Returns if the events may be logged. Their calls are then reserved."""
        calls = [event for event in events if isinstance(event, e.CallStarted)]
        if not calls and not any(isinstance(event, e.Reading) for event in events):
            return
        if not self.has_place:
            if queued := await self._services.admission.enter(self._thread, run.opened.by.id if run.opened.by else ""):
                raise InQueue(queued)
            self.has_place = True
        if calls:
            self._wait_for_the_models(calls)
            await self._reserve(run, calls)
        else:
            await self._refuse_if_over_a_cap(run)
        self.waiting_for = ""

    async def after(self, run: RunSnapshot, events: Sequence[e.Event], *, logged: bool) -> None:
        if not logged:
            self.budget.refund(run, [event for event in events if isinstance(event, e.CallStarted)])
            return
        self.budget.settle(run, events)
        for event in events:
            if isinstance(event, e.CallEnded) and (call := run.calls_in_flight.get(event.call)):
                if not event.outage:
                    self._held_since = None
                elif event.retry_after <= OUTAGE_SECONDS:
                    await self._services.cooldowns.add(f"model:{call.model}", event.retry_after or _LEAST_HOLD)

    def _wait_for_the_models(self, calls: Sequence[e.CallStarted]) -> None:
        """Other threads can keep a hold going, so at last this one tries for itself, and fails if it has to."""
        if held := max(self._services.cooldowns.left(f"model:{call.model}") for call in calls):
            self._held_since = self._held_since or time.monotonic()
            if time.monotonic() - self._held_since < OUTAGE_SECONDS:
                self._wait(held, words.WAITING_FOR_THE_MODEL)

    async def _reserve(self, run: RunSnapshot, calls: Sequence[e.CallStarted]) -> None:
        if await self.budget.reserve(run, calls):
            self._short_since = None
            return
        self._short_since = self._short_since or time.monotonic()
        waited = time.monotonic() - self._short_since
        if waited > _FOR_RESERVATIONS:
            raise OverBudget(words.CAP_IS_RESERVED)
        self._wait(min(5, waited / 4), words.WAITING_FOR_THE_CAP)

    async def _refuse_if_over_a_cap(self, run: RunSnapshot) -> None:
        try:
            await self.budget.check(run)
        except ModelError:
            return  # The first call says that the model is missing.

    def _wait(self, seconds: float, why: str) -> None:
        self.waiting_for = why
        raise NotYet(seconds + random.uniform(0.1, 1))
