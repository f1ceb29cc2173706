"""What each person, each channel and the workspace has spent today, and the caps on that.

A batch of calls is charged its worst case in the same step that checks the caps, so calls that start together cannot
pass a cap together. Each is settled afterwards, which is safe to repeat. A day is a day in UTC.

A day's hash has `UNIT:ACCOUNT`, which includes the open reservations, and `reserved:UNIT:ACCOUNT`, which is only those.
`held:LOG` has one thread's reservations, by call.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from bot.store.database import Database
from groupchat import clock

KEPT_DAYS = 90
WORKSPACE = "workspace"

# Amounts are kept as text, because Lua's JSON would round them.
_PRELUDE = """
local units = {'tokens', 'usd'}
local reservations = cjson.decode(redis.call('HGET', spent, 'held:' .. log) or '{}')
local function add(prefix, accounts, place, amount)
    for _, account in ipairs(accounts) do
        redis.call('HINCRBYFLOAT', spent, prefix .. units[place] .. ':' .. account, string.format('%.17g', amount))
    end
end
local function save()
    if next(reservations) then
        redis.call('HSET', spent, 'held:' .. log, cjson.encode(reservations))
    else
        redis.call('HDEL', spent, 'held:' .. log)
    end
end
"""

# Works out what the caps have `left`, and which of them, if any, is `short` of the calls' total.
_WEIGH = """
local total, short, left, is_blocked = {0, 0}, nil, {math.huge, math.huge}, false
for call, amount in pairs(calls) do
    if reservations[call] then return {} end
    for place in ipairs(units) do total[place] = total[place] + amount[place] end
end
for number, account in ipairs(accounts) do
    for place, unit in ipairs(units) do
        local field = unit .. ':' .. account
        local so_far, reserved = unpack(redis.call('HMGET', spent, field, 'reserved:' .. field))
        local free = caps[number][place] - (so_far or 0)
        local unspent = free + (reserved or 0)
        if total[place] > math.max(0, unspent) and unspent < left[place] then short = {account, unit} end
        left[place] = math.min(left[place], unspent)
        is_blocked = is_blocked or total[place] > math.max(0, free)
    end
end
"""

_RESERVE = """
if short then return {tostring(left[1]), tostring(left[2]), unpack(short)} end
if only_asking then return {} end
if is_blocked then return 'reserved' end
for call, amount in pairs(calls) do reservations[call] = {amount[1], amount[2], accounts} end
for place in ipairs(units) do
    add('', accounts, place, total[place])
    add('reserved:', accounts, place, total[place])
end
save()
redis.call('HSET', spent, 'v', 1)
redis.call('EXPIRE', spent, kept_for)
return {}
"""

_SETTLE = """
for call, amount in pairs(calls) do
    local reservation = reservations[call]
    reservations[call] = nil
    for place in ipairs(reservation and units or {}) do
        add('reserved:', reservation[3], place, -reservation[place])
        add('', reservation[3], place, amount[place] - reservation[place])
    end
end
save()
"""


class Amount(NamedTuple):
    tokens: int = 0
    usd: float = 0


class Overdrawn(Exception):
    """Less is `left` under the caps than was asked for, even if every reservation comes back."""

    def __init__(self, account: str, unit: str, left: Amount) -> None:
        self.account, self.unit, self.left = account, unit, left


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


def _as_text(calls: Mapping[str, Amount]) -> dict[str, list[str]]:
    return {call: list(map(str, amount)) for call, amount in calls.items()}


def _as_amount(tokens: str, usd: str) -> Amount:
    return Amount(max(0, int(float(tokens))), max(0.0, float(usd)))


async def reserve(
    db: Database,
    day: date,
    log: str,
    calls: Mapping[str, Amount],
    caps: Mapping[str, Amount],
    *,
    only_asking: bool = False,
) -> bool:
    """Reserves all of the calls or none. Gives False if only other reservations are in the way, or raises `Overdrawn`.

    `caps` is by account: `person:ID`, `channel:ID` or `workspace`.
    """
    reply = await db.script(
        _PRELUDE + _WEIGH + _RESERVE,
        {"spent": db.key("spent", day)},
        log=log,
        calls=_as_text(calls),
        accounts=list(caps),
        caps=list(caps.values()),
        only_asking=only_asking,
        kept_for=KEPT_DAYS * 86_400,
    )
    if reply and isinstance(reply, list):
        tokens, usd, account, unit = reply
        raise Overdrawn(account, unit, _as_amount(tokens, usd))
    return not reply


async def settle(db: Database, day: date, log: str, calls: Mapping[str, Amount]) -> None:
    """Replaces the calls' reservations with what they really cost. A call with no reservation is passed over."""
    await db.script(_PRELUDE + _SETTLE, {"spent": db.key("spent", day)}, log=log, calls=_as_text(calls))


async def left(db: Database, day: date, caps: Mapping[str, Amount]) -> Amount:
    """Gives the least that any of the caps has left, if every reservation comes back."""
    source = _PRELUDE + _WEIGH + "return {tostring(left[1]), tostring(left[2])}"
    keys = {"spent": db.key("spent", day)}
    return _as_amount(*await db.script(source, keys, log="", calls={}, accounts=list(caps), caps=list(caps.values())))


async def open_calls(db: Database, day: date, log: str) -> list[str]:
    """Gives the log's calls that are reserved and not yet settled."""
    return list(json.loads(await db.call("HGET", db.key("spent", day), f"held:{log}") or "{}"))


async def spent_on(db: Database, day: date) -> dict[str, Amount]:
    """Gives the day's spending by account, open reservations included."""
    found: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for field, value in (await db.fields_of(db.key("spent", day))).items():
        unit, _, account = field.partition(":")
        if unit in Amount._fields:
            found[account][unit] = float(value)
    return {account: Amount(round(sums["tokens"]), max(0.0, round(sums["usd"], 6))) for account, sums in found.items()}


async def by_day(db: Database, days: int) -> dict[date, dict[str, Amount]]:
    """Gives each day's spending by account, the latest day first."""
    today = day_of(clock.now())
    return {day: await spent_on(db, day) for day in (today - timedelta(back) for back in range(days))}


def totals(days: Mapping[date, Mapping[str, Amount]]) -> dict[str, Amount]:
    """Adds up the days for each account, the biggest spender first."""
    sums: dict[str, Amount] = {}
    for account, amount in (pair for day in days.values() for pair in day.items()):
        before = sums.get(account, Amount())
        sums[account] = Amount(before.tokens + amount.tokens, before.usd + amount.usd)
    return dict(sorted(sums.items(), key=lambda pair: (pair[1].usd, pair[1].tokens), reverse=True))


def of_kind(sums: Mapping[str, Amount], kind: str) -> list[tuple[str, Amount]]:
    return [(account.partition(":")[2], sum_) for account, sum_ in sums.items() if account.startswith(f"{kind}:")]
