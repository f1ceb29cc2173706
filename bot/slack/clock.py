"""Estimates Slack's time, by which people's acts are ordered. A slash command and a form carry no time."""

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
        """Moves the clock forward, if need be, to a time that Slack has given for an event."""
        self._offset = max(self._offset, ts - clock.now())

    def answered(self, asked: float, date: str) -> None:
        """Corrects the clock by a response's `Date`: the whole second of some moment between `asked` and now."""
        with suppress(ValueError):
            second = parsedate_to_datetime(date).timestamp()
            self._offset = min(self._offset, second + 1 - asked)
            self.saw(second)
