"""Daily caps, applied to a run's calls as they are logged, and the report of what was spent."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from bot.setup.config import DailyCaps
from bot.slack import words
from bot.store import ledger
from bot.store.database import Database
from bot.store.lease import Lease
from bot.store.ledger import WORKSPACE, Amount
from groupchat.host import OverBudget, Run
from groupchat.host import events as e
from groupchat.host import words as engine_words


def accounts(caps: DailyCaps, person: str, channel: str) -> dict[str, Amount]:
    capped = {f"person:{person}": caps.person, f"channel:{channel}": caps.channel, WORKSPACE: caps.workspace}
    return {account: Amount(cap.tokens, cap.usd) for account, cap in capped.items()}


class DailyBudget:
    """A run is charged to whoever started it, to its channel and to the workspace."""

    def __init__(self, lease: Lease, caps: DailyCaps, run: Run) -> None:
        self._lease, self._run = lease, run
        self._payer = run.opened.by or e.Person(id="", name="")
        self._caps = accounts(caps, self._payer.id, lease.thread.channel)

    async def _charge(self, call: e.CallStarted, amount: Amount, *, settling: bool) -> ledger.Overdrawn | None:
        lease = self._lease
        id_ = f"{lease.birth}:{lease.thread}:{call.call}"
        return await ledger.charge(lease.db, ledger.day_of(call.at), id_, amount, self._caps, settling=settling)

    async def reserve(self, calls: Sequence[e.CallStarted]) -> None:
        """All of them, or none and `OverBudget`."""
        for count, call in enumerate(calls):
            if over := await self._charge(call, Amount(call.tokens, call.usd or 0), settling=False):
                await self.refund(calls[:count])
                cap = self._caps[over.account]
                limit = engine_words.dollars(cap.usd) if over.unit == "usd" else f"{cap.tokens:,} tokens"
                whose = over.account.partition(":")[0]
                raise OverBudget(words.over_daily_cap(whose, self._payer.name, limit, 86_400 - call.at % 86_400))

    async def refund(self, calls: Sequence[e.CallStarted]) -> None:
        for call in calls:
            await self._charge(call, Amount(), settling=True)

    async def settle(self, events: Sequence[e.Event]) -> None:
        for event in events:
            if isinstance(event, e.CallEnded) and (call := self._run.calls.unsettled.get(event.call)):
                await self._charge(
                    call, Amount(event.input_tokens + event.output_tokens, event.usd or 0), settling=True
                )


async def by_day(db: Database, days: int) -> dict[date, dict[str, Amount]]:
    """The latest first."""
    today = ledger.day_of(time.time())
    return {day: await ledger.spent_on(db, day) for day in (today - timedelta(back) for back in range(days))}


def totals(days: Mapping[date, Mapping[str, Amount]]) -> dict[str, Amount]:
    """The biggest spender first."""
    sums: dict[str, Amount] = {}
    for account, amount in (pair for day in days.values() for pair in day.items()):
        before = sums.get(account, Amount())
        sums[account] = Amount(before.tokens + amount.tokens, before.usd + amount.usd)
    return dict(sorted(sums.items(), key=lambda pair: (pair[1].usd, pair[1].tokens), reverse=True))


def of_kind(sums: Mapping[str, Amount], kind: str) -> Iterator[tuple[str, Amount]]:
    return ((account.partition(":")[2], sum_) for account, sum_ in sums.items() if account.startswith(f"{kind}:"))
