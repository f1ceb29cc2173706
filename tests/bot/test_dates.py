"""Review dates and deadlines, as people write them."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from bot.dates import BadDate, due_at, read_date, read_deadline, zone_of

TODAY = date(2026, 12, 31)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *(
            (text, date(2027, 3, 14))
            for text in (
                "2027-03-14",
                " 2027/3/14 ",
                "14.03.2027",
                "3/14/2027",
                "14 March",
                "Mar 14th, 2027",
                "２０２７-03-14",
            )
        ),
        ("Today", TODAY),
        ("tomorrow", date(2027, 1, 1)),
        ("in 2 weeks", date(2027, 1, 14)),
        ("in 2 months", date(2027, 2, 28)),
        ("a year", date(2027, 12, 31)),
        ("2027/03/04", date(2027, 3, 4)),
        ("03/03/2027", date(2027, 3, 3)),
        ("4 March 2027", date(2027, 3, 4)),
        ("the 4th of March", date(2027, 3, 4)),
        ("March 4", date(2027, 3, 4)),
        ("next Friday", date(2027, 1, 1)),
        ("next Thursday", date(2027, 1, 7)),
        ("Wednesday", date(2027, 1, 6)),
        ("on Tue", date(2027, 1, 5)),
        ("this coming Monday", date(2027, 1, 4)),
        ("Friday, 8 January", date(2027, 1, 8)),
        ("in two weeks", date(2027, 1, 14)),
        ("a week from today", date(2027, 1, 7)),
        ("in a fortnight", date(2027, 1, 14)),
        ("next month", date(2027, 1, 31)),
        ("next quarter", date(2027, 3, 31)),
        ("in 2 quarters", date(2027, 6, 30)),
    ],
)
def test_a_date_is_read(text, day):
    assert read_date(text, TODAY) == day


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("03/04/2027", "4 March 2027 or 3 April 2027"),
        ("3.4.", "4 March 2027 or 3 April 2027"),
        ("2026-12-30", "has passed"),
        ("two weeks ago", "has passed"),
        *((text, "cannot read") for text in ("5pm", "1798560332", "may", "", "tomorrow" + " " * 1000)),
        *(
            (text, "cannot read")
            for text in ("2027-02-30", "5", "March", "March 2027", "Q2", "in 9999 years", "27-03-14")
        ),
    ],
)
def test_one_that_is_unclear_is_refused_with_the_cause(text, why):
    with pytest.raises(BadDate, match=why):
        read_date(text, TODAY)


def test_a_review_is_due_in_the_morning_of_whoever_set_it():
    tokyo = timezone(timedelta(hours=9))
    assert due_at(date(2999, 1, 1), tokyo) == datetime.fromisoformat("2999-01-01T00:00Z").timestamp()


NOW = datetime.fromisoformat("2026-12-31T12:00+01:00")  # A Thursday.


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Thursday 17:00", "2026-12-31T17:00+01:00"),
        ("Thursday 11:00", "2027-01-07T11:00+01:00"),
        ("next Thursday at 5pm", "2027-01-07T17:00+01:00"),
        ("5:30 p.m. on Fri", "2027-01-01T17:30+01:00"),
        ("Monday", "2027-01-04T23:59+01:00"),
        ("Thursday", "2026-12-31T23:59+01:00"),
        ("9am", "2027-01-01T09:00+01:00"),
        ("12am tomorrow", "2027-01-01T00:00+01:00"),
        ("tomorrow noon", "2027-01-01T12:00+01:00"),
        ("tonight", "2026-12-31T23:59+01:00"),
        ("EOD", "2026-12-31T23:59+01:00"),
        ("end of day Friday", "2027-01-01T23:59+01:00"),
        ("14 January, 9:15", "2027-01-14T09:15+01:00"),
        ("Jan 14 5pm", "2027-01-14T17:00+01:00"),
        ("Thursday 14 January 17:00", "2027-01-14T17:00+01:00"),
        ("14.01.2027 17:00", "2027-01-14T17:00+01:00"),
        ("2027-01-14T17:00", "2027-01-14T17:00+01:00"),
        ("2027-01-14 17:00:30", "2027-01-14T17:00:30+01:00"),
        ("2027-01-14 17:00 UTC", "2027-01-14T17:00Z"),
        ("in two hours", "2026-12-31T14:00+01:00"),
        ("within 90 minutes", "2026-12-31T13:30+01:00"),
        ("14 January 17h00", "2027-01-14T17:00+01:00"),
        ("31 Dec", "2026-12-31T23:59+01:00"),
        ("in 2 hours 30 minutes", "2026-12-31T14:30+01:00"),
        ("in 1.5h", "2026-12-31T13:30+01:00"),
        ("in a week", "2027-01-07T12:00+01:00"),
    ],
)
def test_a_deadline_is_read(text, meant):
    assert read_deadline(text, NOW) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        *((text, "has passed") for text in ("yesterday", "today 09:00", "2026-12-30", "in 0 hours")),
        *(
            (text, "cannot read")
            for text in ("soon", "25:00", "13pm", "March", "5", "14 Jan 5pm EST", "Friday 17:00 CET")
        ),
        *((text, "cannot read") for text in ("Friday morning", "tomorrow 17", "tomorrow evening")),
        ("03/04/2027", "could be"),
    ],
)
def test_a_deadline_that_is_unclear_or_past_is_refused(text, why):
    with pytest.raises(BadDate, match=why):
        read_deadline(text, NOW)


def test_a_deadline_after_the_clocks_change_keeps_its_hour():
    offset = datetime.now(ZoneInfo("Europe/Berlin")).utcoffset().total_seconds()
    zone = zone_of({"tz": "Europe/Berlin", "tz_offset": offset})
    assert read_deadline("Monday 17:00", datetime(2027, 3, 26, tzinfo=zone)) == datetime.fromisoformat(
        "2027-03-29T15:00Z"
    )
