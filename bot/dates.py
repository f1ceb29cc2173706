"""The day of a review and the deadline of a poll, as people write them and in their own time zone."""

import asyncio
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from groupchat import clock
from groupchat.names import canonical

_MORNING, _END_OF_THE_DAY = time(9), time(23, 59)
_LONGEST = 60
_QUARTERS = re.compile(r"(?:in )?(?:(\d{1,3})|an?|one|next) quarters?")
_WEEKDAY = re.compile(r"(?:on )?(?:next |this )?(?:mon|tues?|wed|wednes|thu|thurs?|fri|sat|satur|sun)(?:day)?")
_SHORT_YEAR = re.compile(r"\d\d?\W\d\d?\W\d\d?")
_A_WHILE = re.compile(r"(?:(?:with)?in )?([\w. ]*[\d ](?:second|min|minute|h|hour|day|week)s?)(?: from now)?")
_FROM_TODAY = re.compile(r"today|tomorrow|yesterday|next \w+|in \w+ (?:day|week|month|year)s?")
"""Only these are counted from today, since dateparser would pass over the rest of "tomorrow morning"."""
_TIME = re.compile(
    r"""
    (?:\bat\ |(?<=\d)t|(?<![\w.:/-]))
    (?: (?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))?\ ?(?P<half>[ap])\.?m\b\.?
      | (?P<hour24>\d\d?)[:h](?P<minute24>\d\d)(?::(?P<second>[0-5]\d))?\b
      | (?P<word>noon|midday|midnight|eod|(?:the\ )?end\ of\ (?:the\ )?day)\b )
    (?P<utc>\ ?(?:utc|gmt)\b)?
    """,
    re.VERBOSE,
)
_UNREADABLE_DEADLINE = (
    'I cannot read that deadline. Write it like "Thursday 17:00", "14 March" or "in 2 hours", in your own time zone.'
)
_ONE_AT_A_TIME = threading.Lock()
"""dateparser keeps its settings and caches in globals."""


class BadDate(ValueError):
    """The text is not one day or time that is still to come. The message is for the person who wrote it."""


def zone_of(profile: Mapping[str, Any]) -> tzinfo:
    """Gives the time zone of the person with this Slack profile. Only its name knows when the clocks change."""
    offset = timedelta(seconds=profile.get("tz_offset") or 0)
    with suppress(ZoneInfoNotFoundError, ValueError):
        if datetime.now(zone := ZoneInfo(profile.get("tz") or "")).utcoffset() == offset:
            return zone
    return timezone(offset) if "tz_offset" in profile else UTC


def day(when: date | float) -> str:
    if not isinstance(when, date):
        when = datetime.fromtimestamp(when, UTC).date()
    return f"{when.day} {when:%B %Y}"


def moment(at: float, zone: tzinfo) -> str:
    when = datetime.fromtimestamp(at, zone)
    return f"{when:%A} {day(when)}, {when:%H:%M} ({zone})"


async def review_on(text: str, profile: Mapping[str, Any]) -> tuple[date, float]:
    """Gives the day and when it is due, in the time zone of the person with this profile. Raises `BadDate`."""
    zone = zone_of(profile)
    found = await asyncio.to_thread(read_date, text, _today(zone))
    return found, due_at(found, zone)


async def deadline(text: str, zone: tzinfo) -> float:
    """Gives the time that is meant, or raises `BadDate`."""
    return (await asyncio.to_thread(read_deadline, text, datetime.fromtimestamp(clock.now(), zone))).timestamp()


def _today(zone: tzinfo) -> date:
    return datetime.fromtimestamp(clock.now(), zone).date()


def due_at(when: date, zone: tzinfo) -> float:
    """Gives the morning of that day in the time zone, or now if the day is today."""
    return clock.now() if when <= _today(zone) else datetime.combine(when, _MORNING, zone).timestamp()


def read_date(text: str, today: date) -> date:
    """Reads a date in English, or raises `BadDate`. The first call that needs dateparser blocks while that loads."""
    example = today + timedelta(90)
    unreadable = f'I cannot read that as a date. Write it like {example}, "{day(example)}" or "in 3 months".'
    if (found := _the_day(text, today, unreadable)) < today:
        raise BadDate(f"{day(found)} has passed. Give today or a later day.")
    return found


def read_deadline(text: str, now: datetime) -> datetime:
    """Reads a day, a time, both or a length of time, in English. Raises `BadDate`. `now` has the time zone."""
    if len(text) > _LONGEST:
        raise BadDate(_UNREADABLE_DEADLINE)
    said, start = " ".join(text.casefold().split()).strip("*_.").removeprefix("by "), now.replace(tzinfo=None)
    if (length := _A_WHILE.fullmatch(said)) and (end := _parsed(f"in {length[1]}", start, PARSERS=["relative-time"])):
        found = datetime.fromtimestamp(now.timestamp() + (end - start).total_seconds(), now.tzinfo)
    else:
        found = _day_and_time(said, now)
    if found <= now:
        raise BadDate(f"That deadline has passed: it is {day(found)}, {found:%H:%M}. Give a later one.")
    return found


def _day_and_time(said: str, now: datetime) -> datetime:
    """A day alone lasts to its end. A time, a weekday or a date with no year is the first that is still to come."""
    hour = _END_OF_THE_DAY
    if given := _TIME.search(said):
        hour, now = _time_in(given), now.astimezone(UTC) if given["utc"] else now
        said = f"{said[: given.start()]} {said[given.end() :]}".strip(" ,")
    said, today = said.replace("tonight", "today"), now.date()
    first = today if hour > now.time() else today + timedelta(1)
    if _FROM_TODAY.fullmatch(said):
        when = _the_day(said, today, _UNREADABLE_DEADLINE)
    else:
        when = _the_day(said, first - timedelta(1), _UNREADABLE_DEADLINE, relative=False) if said else first
    return datetime.combine(when, hour, now.tzinfo)


def _time_in(given: re.Match[str]) -> time:
    if given["word"]:
        return time(12) if given["word"] in ("noon", "midday") else _END_OF_THE_DAY
    hour, minute = int(given["hour"] or given["hour24"]), int(given["minute"] or given["minute24"] or 0)
    if minute > 59 or hour > (12 if given["half"] else 23):
        raise BadDate(_UNREADABLE_DEADLINE)
    return time(hour % 12 + 12 * (given["half"] == "p") if given["half"] else hour, minute, int(given["second"] or 0))


def _the_day(text: str, today: date, unreadable: str, *, relative: bool = True) -> date:
    days = sorted(_meanings(text, today, relative=relative)) if len(text) <= _LONGEST else []
    if not days:
        raise BadDate(unreadable)
    if len(days) > 1:
        raise BadDate(f"That could be {day(days[0])} or {day(days[1])}. Write {days[0]} or {days[1]}.")
    return days[0]


def _meanings(text: str, today: date, *, relative: bool) -> set[date]:
    """Gives every day that the text could mean. A weekday, or a date with no year, is the next such day."""
    with suppress(ValueError):
        return {date.fromisoformat(text)}
    said = canonical(text).replace("from today", "from now").replace("coming ", "")  # dateparser misreads these.
    if quarters := _QUARTERS.fullmatch(said):
        said = f"in {3 * int(quarters[1] or 1)} months"
    if _SHORT_YEAR.fullmatch(said):
        return set()
    # Otherwise it makes up what is missing from "March" or "5".
    parts = [] if _WEEKDAY.fullmatch(said) else ["day", "month"]
    orders, midnight = ("YMD",) if said[:4].isdecimal() else ("DMY", "MDY"), datetime.combine(today, time())
    parsers = ["relative-time", "absolute-time"] if relative else ["absolute-time"]
    found = (_parsed(said, midnight, REQUIRE_PARTS=parts, DATE_ORDER=order, PARSERS=parsers) for order in orders)
    return {each.date() for each in found if each}


def _parsed(said: str, start: datetime, **settings: Any) -> datetime | None:
    """Gives None for a text that names a time zone too, since "CST" or "IST" can be one of several."""
    import dateparser

    usual: Any = {
        "RELATIVE_BASE": start,
        "TIMEZONE": "UTC",
        "PREFER_DATES_FROM": "future",
    }
    with _ONE_AT_A_TIME, suppress(ValueError, OverflowError):
        parsed = dateparser.parse(said, languages=["en"], settings=usual | settings)
        return None if parsed and parsed.tzinfo else parsed
    return None
