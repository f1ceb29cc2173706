"""The day on which a decision is to be reviewed, as people write it."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone

from bot.decisions import words
from bot.slack.api import Json
from groupchat import clock
from groupchat.names import canonical

_HOUR = 9
_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_NAMED = {"today": "0 days", "tomorrow": "1 day"}
_FROM_NOW = re.compile(r"(?:in )?(\d{1,3}|an?|one|next) (day|week|month|quarter|year)s?")
_DAYS, _MONTHS = {"day": 1, "week": 7}, {"month": 1, "quarter": 3, "year": 12}


class BadDate(ValueError):
    """Its text is for the person who wrote it."""


def review_on(text: str, profile: Json) -> tuple[date, float]:
    """The day and when it is due, in the time zone of the person with this profile. Raises `BadDate`."""
    zone = timezone(timedelta(seconds=profile.get("tz_offset") or 0))
    day = read_date(text, datetime.now(zone).date())
    return day, due_at(day, zone)


def due_at(day: date, zone: timezone) -> float:
    """In the morning there, or at once if that is today."""
    if day <= datetime.now(zone).date():
        return clock.now()
    return datetime(day.year, day.month, day.day, _HOUR, tzinfo=zone).timestamp()


def read_date(text: str, today: date) -> date:
    said = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[./,]|\bof\b", " ", canonical(text)).split())
    days = _from_now(_NAMED.get(said, said), today) or _dated(said, today)
    if not days:
        raise BadDate(words.unreadable_date(_months_later(today, 3)))
    if len(days) > 1:
        raise BadDate(words.ambiguous_date(*days[:2]))
    if days[0] < today:
        raise BadDate(words.past_date(days[0]))
    return days[0]


def _from_now(said: str, today: date) -> list[date]:
    if (match := _FROM_NOW.fullmatch(said)) is None:
        return []
    count, unit = int(match[1]) if match[1].isdecimal() else 1, match[2]
    return [today + timedelta(count * _DAYS[unit]) if unit in _DAYS else _months_later(today, count * _MONTHS[unit])]


def _dated(said: str, today: date) -> list[date]:
    """Every day that it could mean. With no year, it is the next such day."""
    for year in ("", f" {today.year}", f" {today.year + 1}"):
        days = set()
        for form in _FORMATS:
            with suppress(ValueError):
                days.add(datetime.strptime(said + year, form).date())
        if days and (not year or min(days) >= today):
            return sorted(days)
    return []


def _months_later(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
