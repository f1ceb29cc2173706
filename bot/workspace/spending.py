"""The accounts that daily caps apply to, and the report of what was spent."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from bot.setup.config import DailyCaps
from bot.store import ledger
from bot.store.database import Database
from bot.store.ledger import WORKSPACE, Amount
from groupchat import clock


def accounts(caps: DailyCaps, person: str, channel: str) -> dict[str, Amount]:
    capped = {f"person:{person}": caps.person, f"channel:{channel}": caps.channel, WORKSPACE: caps.workspace}
    return {account: Amount(cap.tokens, cap.usd) for account, cap in capped.items()}


async def by_day(db: Database, days: int) -> dict[date, dict[str, Amount]]:
    """Gives each day's spending by account, the latest day first."""
    today = ledger.day_of(clock.now())
    return {day: await ledger.spent_on(db, day) for day in (today - timedelta(back) for back in range(days))}


def totals(days: Mapping[date, Mapping[str, Amount]]) -> dict[str, Amount]:
    """Adds up the days for each account, the biggest spender first."""
    sums: dict[str, Amount] = {}
    for account, amount in (pair for day in days.values() for pair in day.items()):
        before = sums.get(account, Amount())
        sums[account] = Amount(before.tokens + amount.tokens, before.usd + amount.usd)
    return dict(sorted(sums.items(), key=lambda pair: (pair[1].usd, pair[1].tokens), reverse=True))


def of_kind(sums: Mapping[str, Amount], kind: str) -> Iterator[tuple[str, Amount]]:
    return ((account.partition(":")[2], sum_) for account, sum_ in sums.items() if account.startswith(f"{kind}:"))
