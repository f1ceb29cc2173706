"""The day on which a decision is to be reviewed, as people write it."""

import asyncio
import re
import threading
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from typing import Any

from bot.decisions import words
from bot.slack.api import Json
from groupchat import clock
from groupchat.names import canonical

_MORNING = time(9)
_LONGEST = 60
_QUARTERS = re.compile(r"(?:in )?(?:(\d{1,3})|an?|one|next) quarters?")
_WEEKDAY = re.compile(r"(?:on )?(?:next |this )?(?:mon|tues?|wed|wednes|thu|thurs?|fri|sat|satur|sun)(?:day)?")
_SHORT_YEAR = re.compile(r"\d\d?\W\d\d?\W\d\d?")
_ONE_AT_A_TIME = threading.Lock()
"""dateparser keeps its settings and caches in globals."""


class BadDate(ValueError):
    """The text is not one day that is still to come. The message is for the person who wrote it."""


async def review_on(text: str, profile: Json) -> tuple[date, float]:
    """Gives the day and when it is due, in the time zone of the person with this profile. Raises `BadDate`."""
    zone = timezone(timedelta(seconds=profile.get("tz_offset") or 0))
    day = await asyncio.to_thread(read_date, text, _today(zone))
    return day, due_at(day, zone)


def _today(zone: timezone) -> date:
    return datetime.fromtimestamp(clock.now(), zone).date()


def due_at(day: date, zone: timezone) -> float:
    """Gives the morning of that day in the time zone, or now if the day is today."""
    return clock.now() if day <= _today(zone) else datetime.combine(day, _MORNING, zone).timestamp()


def read_date(text: str, today: date) -> date:
    """Reads a date in English, or raises `BadDate`. The first call that needs dateparser blocks while that loads."""
    days = sorted(_meanings(text, today)) if len(text) <= _LONGEST else []
    if not days:
        raise BadDate(words.unreadable_date(today + timedelta(90)))
    if len(days) > 1:
        raise BadDate(words.ambiguous_date(*days))
    if days[0] < today:
        raise BadDate(words.past_date(days[0]))
    return days[0]


def _meanings(text: str, today: date) -> set[date]:
    """Gives every day that the text could mean. A weekday, or a date with no year, is the next such day."""
    with suppress(ValueError):
        return {date.fromisoformat(text)}
    import dateparser

    said = canonical(text).replace("from today", "from now").replace("coming ", "")  # dateparser misreads these.
    if quarters := _QUARTERS.fullmatch(said):
        said = f"in {3 * int(quarters[1] or 1)} months"
    if _SHORT_YEAR.fullmatch(said):
        return set()
    settings: Any = {
        "RELATIVE_BASE": datetime.combine(today, time()),
        "TIMEZONE": "UTC",
        "PARSERS": ["relative-time", "absolute-time"],
        "PREFER_DATES_FROM": "future",
        # Otherwise it makes up what is missing from "March" or "5".
        "REQUIRE_PARTS": [] if _WEEKDAY.fullmatch(said) else ["day", "month"],
    }
    days = set()
    for order in ("YMD",) if said[:4].isdecimal() else ("DMY", "MDY"):
        with _ONE_AT_A_TIME, suppress(ValueError, OverflowError):
            if parsed := dateparser.parse(said, languages=["en"], settings=settings | {"DATE_ORDER": order}):
                days.add(parsed.date())
    return days
