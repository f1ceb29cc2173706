"""Daily caps, applied to a thread's calls as they are logged. The log is the truth, and the ledger follows it."""

import asyncio
from collections.abc import Mapping, Sequence

from bot.services import Services
from bot.store import ledger
from bot.store.lease import Lease
from bot.store.ledger import Amount
from bot.threads import words
from bot.workspace.spending import accounts
from groupchat import clock
from groupchat import events as e
from groupchat.cost import dollars
from groupchat.host import RunSnapshot, Shortfall, at_most
from groupchat.models import Usage

_SMALLEST_TURN = Usage(1000, 150)
_DAY = 86_400


def _id(call: e.CallStarted) -> str:
    """With its time, because a call that never reached the log leaves its number to another."""
    return f"{call.call}@{call.at:.6f}"


def _used(ended: e.CallEnded) -> Amount:
    return Amount(ended.input_tokens + ended.output_tokens, ended.usd or 0)


class DailyBudget:
    """A run is charged to whoever started it, to its channel and to the workspace."""

    def __init__(self, services: Services, lease: Lease) -> None:
        self._services, self._lease, self._log = services, lease, f"{lease.log_id}:{lease.thread}"
        self._settling: list[asyncio.Task[None]] = []

    def _caps(self, run: RunSnapshot) -> dict[str, Amount]:
        payer = run.opened.by.id if run.opened.by else ""
        return accounts(self._services.config.daily_caps, payer, self._lease.thread.channel)

    async def reserve(self, run: RunSnapshot, calls: Sequence[e.CallStarted]) -> bool:
        """All of them or none. False if only other calls' reservations are in the way, and `Shortfall` if more is."""
        describe = self._services.models.describe
        worst = {_id(call): Amount(*at_most(call, describe(call.model))) for call in calls}
        return await self._reserve(run, calls[0].at, worst)

    async def check(self, run: RunSnapshot) -> None:
        """Raises `Shortfall` if not even a short turn could be paid for."""
        price = self._services.models.describe(run.panel.personas[0].model).price if run.panel.personas else None
        least = Amount(_SMALLEST_TURN.tokens, price.of(_SMALLEST_TURN) if price else 0)
        await self._reserve(run, clock.now(), {"": least}, only_asking=True)

    async def _reserve(
        self, run: RunSnapshot, at: float, calls: Mapping[str, Amount], *, only_asking: bool = False
    ) -> bool:
        await self.settled()
        db, caps = self._lease.db, self._caps(run)
        try:
            return await ledger.reserve(db, ledger.day_of(at), self._log, calls, caps, only_asking=only_asking)
        except ledger.Overdrawn as over:
            cap, left = caps[over.account], over.left
            amounts = (f"{cap.tokens:,} tokens", f"{left.tokens:,}")
            if over.unit == "usd":
                amounts = (dollars(cap.usd), dollars(left.usd))
            whose, name = over.account.partition(":")[0], e.author(run.opened)
            raise Shortfall(words.over_daily_cap(whose, name, *amounts, _DAY - at % _DAY), *left) from None

    def refund(self, run: RunSnapshot, calls: Sequence[e.CallStarted]) -> None:
        for call in calls:
            self._settle(run, call.at, {_id(call): Amount()})

    def settle(self, run: RunSnapshot, events: Sequence[e.Event]) -> None:
        for event in events:
            if isinstance(event, e.CallEnded) and (call := run.calls_in_flight.get(event.call)):
                self._settle(run, call.at, {_id(call): _used(event)})

    def _settle(self, run: RunSnapshot, at: float, calls: Mapping[str, Amount]) -> None:
        """Beside the thread's next step, so that it costs no round trip of its own."""
        settling = ledger.settle(self._lease.db, ledger.day_of(at), self._log, calls)
        self._settling.append(asyncio.create_task(settling))

    async def settled(self) -> None:
        """Raises if a settlement may not have been stored."""
        settling, self._settling = self._settling, []
        await asyncio.gather(*settling)

    async def square(self, run: RunSnapshot, log: Sequence[e.Event]) -> None:
        """Settles what an earlier worker reserved and then did not log, or logged as ended and did not settle."""
        started = {event.call: _id(event) for event in log if isinstance(event, e.CallStarted)}
        used = {started.get(event.call): _used(event) for event in log if isinstance(event, e.CallEnded)}
        in_flight = set(map(_id, run.calls_in_flight.values()))
        for at in (clock.now(), clock.now() - _DAY):
            if calls := set(await ledger.open_calls(self._lease.db, ledger.day_of(at), self._log)) - in_flight:
                await self._lease.check()  # Or they might be a successor's.
                self._settle(run, at, {call: used.get(call, Amount()) for call in calls})
