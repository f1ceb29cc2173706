"""What each person, each channel and the workspace has spent today, and the caps on that.

A call is charged its worst case in the same step that checks the caps, so calls that start together cannot pass
a cap together. It is settled afterwards. One that never is stays charged. A day is a day in UTC.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from bot.store.database import Database

KEPT_DAYS = 90
WORKSPACE = "workspace"

_CHARGE = """
local held = redis.call('HGET', KEYS[1], 'held:' .. ARGV[2])
local settling = ARGV[5] == '1'
if settling and not held then return {} end
local before = held and cjson.decode(held) or {0, 0}
local more = {tokens = ARGV[3] - before[1], usd = ARGV[4] - before[2]}
for at = 6, settling and 0 or #ARGV, 3 do
    for offset, unit in ipairs({'tokens', 'usd'}) do
        local spent = tonumber(redis.call('HGET', KEYS[1], unit .. ':' .. ARGV[at]) or 0)
        if more[unit] > 0 and spent + more[unit] > tonumber(ARGV[at + offset]) then return {ARGV[at], unit} end
    end
end
for at = 6, #ARGV, 3 do
    for unit, amount in pairs(more) do redis.call('HINCRBYFLOAT', KEYS[1], unit .. ':' .. ARGV[at], amount) end
end
if settling then redis.call('HDEL', KEYS[1], 'held:' .. ARGV[2])
else redis.call('HSET', KEYS[1], 'held:' .. ARGV[2], '[' .. ARGV[3] .. ',' .. ARGV[4] .. ']') end
redis.call('HSET', KEYS[1], 'v', 1)
redis.call('EXPIRE', KEYS[1], ARGV[1])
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
    accounts = [word for account, cap in caps.items() for word in (account, *cap)]
    args = (KEPT_DAYS * 86_400, call, *amount, int(settling), *accounts)
    refusal = await db.script(_CHARGE, [db.key("spent", day)], *args)
    return Overdrawn(*refusal) if refusal else None


async def spent_on(db: Database, day: date) -> dict[str, Amount]:
    flat = await db.script("return redis.call('HGETALL', KEYS[1])", [db.key("spent", day)])
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for field, value in zip(flat[::2], flat[1::2], strict=True):
        unit, _, account = field.partition(":")
        if unit in Amount._fields:
            found[account][unit] = float(value)
    return {account: Amount(round(sums["tokens"]), max(0.0, round(sums["usd"], 6))) for account, sums in found.items()}
