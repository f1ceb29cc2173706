"""Slack's clock, by which people's acts are ordered. A slash command and a form come with no time of their own."""

from contextlib import suppress
from email.utils import parsedate_to_datetime

from groupchat import clock


class SlackClock:
    """This machine's clock, moved by as little as it takes to agree with all that Slack has said."""

    def __init__(self) -> None:
        self._offset = 0.0

    def now(self) -> float:
        return clock.now() + self._offset

    def saw(self, ts: float) -> None:
        """Something happened at that time."""
        self._offset = max(self._offset, ts - clock.now())

    def answered(self, asked: float, date: str) -> None:
        """Slack's `Date` is the whole second of some moment between our asking and now."""
        with suppress(ValueError):
            second = parsedate_to_datetime(date).timestamp()
            self._offset = min(self._offset, second + 1 - asked)
            self.saw(second)
