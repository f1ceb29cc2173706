"""What a thread passes before it calls a model or fetches a file: its place, any cooldown and the daily caps."""

import asyncio
import random
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from bot.services import Services
from bot.store import ledger
from bot.store.admission import Queued
from bot.store.lease import Lease
from bot.store.ledger import Amount
from bot.threads import words
from bot.workspace.rules import accounts
from groupchat import ModelError, clock
from groupchat import events as e
from groupchat.cost import Spent, dollars
from groupchat.host import NotYet, OverBudget, RunSnapshot, Shortfall, at_most
from groupchat.models import Usage
from groupchat.retries import OUTAGE_SECONDS

_LEAST_COOLDOWN = 1.0
"""Seconds, for an outage that did not say how long it would last."""
_RESERVATION_PATIENCE = 600
"""Seconds. Only a reservation whose thread was lost stays for that long."""
_SMALLEST_TURN = Usage(1000, 150)
_DAY = 86_400


class InQueue(Exception):
    """As many discussions are running as may, or their sources take all the memory that they may have."""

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
        self._next_try = 0.0

    async def before(self, run: RunSnapshot, events: Sequence[e.Event]) -> None:
        """Returns if the events may be logged. Their calls are then reserved."""
        calls = [event for event in events if isinstance(event, e.CallStarted)]
        if not calls and not any(isinstance(event, e.Reading) for event in events):
            return
        # A paused or failed run has given up its place, and a reply to it must not queue to be read.
        if not self.has_place and not (calls and all(call.purpose == "steering" for call in calls)):
            if queued := await self._services.admission.enter(self._thread, run.opened.by.id if run.opened.by else ""):
                raise InQueue(queued)
            self.has_place = True
        if calls:
            self._wait_for_the_models(calls)
            await self._reserve(run, calls)
        else:
            with suppress(ModelError):  # The first call says that the model is missing.
                await self.budget.check(run)
        self.waiting_for = ""

    @property
    def seconds_held(self) -> float:
        """How long the latest calls have been held back, with the wait that is still to come."""
        since = min(filter(None, (self._held_since, self._short_since)), default=None)
        return self._next_try - since if since and self.waiting_for else 0

    async def after(self, run: RunSnapshot, events: Sequence[e.Event], *, logged: bool) -> None:
        self.budget.settle(run, events, logged=logged)
        if not logged:
            return
        for event in events:
            if isinstance(event, e.CallEnded) and (call := run.calls_in_flight.get(event.call)):
                if not event.outage:
                    self._held_since = None
                elif event.retry_after <= OUTAGE_SECONDS:
                    await self._services.cooldowns.add(f"model:{call.model}", event.retry_after or _LEAST_COOLDOWN)

    def _wait_for_the_models(self, calls: Sequence[e.CallStarted]) -> None:
        """Waits out a model's cooldown. Other threads can keep one going, so in the end this one tries for itself."""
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
        if waited > _RESERVATION_PATIENCE:
            raise OverBudget(words.CAP_IS_RESERVED)
        self._wait(min(5, waited / 4), words.WAITING_FOR_THE_CAP)

    def _wait(self, seconds: float, why: str) -> None:
        self.waiting_for, self._next_try = why, time.monotonic() + seconds
        raise NotYet(seconds + random.uniform(0.1, 1))


def _reservation_id(call: e.CallStarted) -> str:
    """Names a call in the ledger. The time is part of it, since a call that was never logged frees its number."""
    return f"{call.call}@{call.at:.6f}"


def _used(ended: e.CallEnded) -> Amount:
    return Amount(ended.input_tokens + ended.output_tokens - ended.discount, ended.usd or 0)


class DailyBudget:
    """Charges a run to whoever started it, to its channel and to the workspace. The ledger follows the log."""

    def __init__(self, services: Services, lease: Lease) -> None:
        self._services, self._lease, self._log = services, lease, f"{lease.log_id}:{lease.thread}"
        self._settling: list[asyncio.Task[None]] = []

    async def reserve(self, run: RunSnapshot, calls: Sequence[e.CallStarted]) -> bool:
        """Reserves every call or none. False means others' reservations are in the way, and `Shortfall` the cap."""
        describe = self._services.models.describe
        worst = {_reservation_id(call): Amount(*at_most(call, describe(call.model))) for call in calls}
        return await self._reserve(run.opened.by, calls[0].at, worst)

    async def check(self, run: RunSnapshot) -> None:
        """Raises `Shortfall` if not even a short turn could be paid for."""
        price = self._services.models.describe(run.panel.personas[0].model).price if run.panel.personas else None
        await self.check_for(run.opened.by, Amount(_SMALLEST_TURN.tokens, price.of(_SMALLEST_TURN) if price else 0))

    async def check_for(self, payer: e.Person | None, amount: Amount) -> None:
        """Raises `Shortfall` if this person's caps have less than this left."""
        await self._reserve(payer, clock.now(), {"": amount}, only_asking=True)

    async def left(self, run: RunSnapshot) -> Spent:
        await self.settled()
        return Spent(*await ledger.left(self._lease.db, ledger.day_of(clock.now()), self._caps(run.opened.by)))

    def _caps(self, payer: e.Person | None) -> Mapping[str, Amount]:
        return accounts(self._services.config.daily_caps, payer.id if payer else "", self._lease.thread.channel)

    async def _reserve(
        self, payer: e.Person | None, at: float, calls: Mapping[str, Amount], *, only_asking: bool = False
    ) -> bool:
        await self.settled()
        caps = self._caps(payer)
        try:
            return await ledger.reserve(
                self._lease.db, ledger.day_of(at), self._log, calls, caps, only_asking=only_asking
            )
        except ledger.Overdrawn as over:
            cap, left = caps[over.account], over.left
            amounts = (f"{cap.tokens:,} tokens", f"{left.tokens:,}")
            if over.unit == "usd":
                amounts = (dollars(cap.usd), dollars(left.usd))
            whose, name = over.account.partition(":")[0], payer.name if payer else "Someone"
            raise Shortfall(words.over_daily_cap(whose, name, *amounts, _DAY - at % _DAY), *left) from None

    def settle(self, run: RunSnapshot, events: Sequence[e.Event], *, logged: bool) -> None:
        """Charges the calls whose end was logged, and refunds those whose start was not."""
        for event in events:
            if not logged and isinstance(event, e.CallStarted):
                self._settle(event.at, {_reservation_id(event): Amount()})
            elif logged and isinstance(event, e.CallEnded) and (call := run.calls_in_flight.get(event.call)):
                self._settle(call.at, {_reservation_id(call): _used(event)})

    def _settle(self, at: float, calls: Mapping[str, Amount]) -> None:
        """Writes to the ledger during the thread's next step, so that it costs no round trip of its own."""
        settling = ledger.settle(self._lease.db, ledger.day_of(at), self._log, calls)
        self._settling.append(asyncio.create_task(settling))

    async def settled(self) -> None:
        """Waits for the writes to the ledger, and raises if one may not have been stored."""
        settling, self._settling = self._settling, []
        await asyncio.gather(*settling)

    async def reconcile(self, run: RunSnapshot, log: Sequence[e.Event]) -> None:
        """Settles what an earlier worker reserved and then did not log, or logged as ended and did not settle."""
        started = {event.call: _reservation_id(event) for event in log if isinstance(event, e.CallStarted)}
        used = {started.get(event.call): _used(event) for event in log if isinstance(event, e.CallEnded)}
        in_flight = set(map(_reservation_id, run.calls_in_flight.values()))
        for at in (clock.now(), clock.now() - _DAY):
            if calls := set(await ledger.open_calls(self._lease.db, ledger.day_of(at), self._log)) - in_flight:
                await self._lease.check()  # Or they might be a successor's.
                self._settle(at, {call: used.get(call, Amount()) for call in calls})
