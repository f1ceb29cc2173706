"""Review dates, as people write them."""

from datetime import date, datetime, timedelta, timezone

import pytest

from bot.dates import BadDate, due_at, read_date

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
