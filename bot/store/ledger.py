"""What each person, each channel and the workspace has spent today, and the caps on that.

A call is charged its worst case in the same step that checks the caps, so calls that start together cannot pass
a cap together. It is settled afterwards. One that never is stays charged. A day is a day in UTC.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from bot.store.database import Database, pairs

KEPT_DAYS = 90
WORKSPACE = "workspace"

_CHARGE = """
local held = redis.call('HGET', spent, 'held:' .. call)
if settling and not held then return {} end
local before = held and cjson.decode(held) or {0, 0}
local more = {tokens = tokens - before[1], usd = usd - before[2]}
if not settling then
    for _, cap in ipairs(caps) do
        for _, unit in ipairs({'tokens', 'usd'}) do
            local so_far = tonumber(redis.call('HGET', spent, unit .. ':' .. cap.account) or 0)
            if more[unit] > 0 and so_far + more[unit] > cap[unit] then return {cap.account, unit} end
        end
    end
end
for _, cap in ipairs(caps) do
    for unit, amount in pairs(more) do redis.call('HINCRBYFLOAT', spent, unit .. ':' .. cap.account, amount) end
end
if settling then
    redis.call('HDEL', spent, 'held:' .. call)
else
    redis.call('HSET', spent, 'held:' .. call, string.format('[%.17g,%.17g]', tokens, usd))
end
redis.call('HSET', spent, 'v', 1)
redis.call('EXPIRE', spent, kept_for)
return {}
"""


class Amount(NamedTuple):
    tokens: int = 0
    usd: float = 0


class Overdrawn(NamedTuple):
    account: str
    unit: str


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


async def charge(
    db: Database, day: date, call: str, amount: Amount, caps: Mapping[str, Amount], *, settling: bool
) -> Overdrawn | None:
    """`caps` is by account: `person:ID`, `channel:ID` or `workspace`. Nothing is charged if one would be passed."""
    refusal = await db.script(
        _CHARGE,
        {"spent": db.key("spent", day)},
        call=call,
        tokens=amount.tokens,
        usd=amount.usd,
        settling=settling,
        caps=[{"account": account, **cap._asdict()} for account, cap in caps.items()],
        kept_for=KEPT_DAYS * 86_400,
    )
    return Overdrawn(*refusal) if refusal else None


async def spent_on(db: Database, day: date) -> dict[str, Amount]:
    flat = await db.script("return redis.call('HGETALL', spent)", {"spent": db.key("spent", day)})
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for field, value in pairs(flat).items():
        unit, _, account = field.partition(":")
        if unit in Amount._fields:
            found[account][unit] = float(value)
    return {account: Amount(round(sums["tokens"]), max(0.0, round(sums["usd"], 6))) for account, sums in found.items()}
