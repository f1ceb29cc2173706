"""Slack's rate limits, as token buckets."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.playground.fake_slack.workspace import Refusal


@dataclass(frozen=True)
class Rate:
    per_minute: int
    burst: int
    per_channel: bool = False


TIER_2 = Rate(20, burst=20)
TIER_3 = Rate(50, burst=50)
TIER_4 = Rate(100, burst=100)
SEVERAL_HUNDRED = Rate(300, burst=300)
POSTS_IN_A_CHANNEL = Rate(60, burst=5, per_channel=True)


class RateLimited(Refusal):
    def __init__(self, retry_after: int) -> None:
        super().__init__("ratelimited")
        self.retry_after = retry_after


class Buckets:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._full_at: dict[tuple[str, str | None], float] = {}

    def take(self, method: str, channel: str, rates: tuple[Rate, ...]) -> None:
        """Spend one call from every bucket, or from none."""
        now = self._clock()
        spent, wait = {}, 0.0
        for rate in rates:
            key = (method, channel if rate.per_channel else None)
            interval = 60 / rate.per_minute
            full_at = max(self._full_at.get(key, now), now)
            wait = max(wait, full_at - now - (rate.burst - 1) * interval)
            spent[key] = full_at + interval
        if wait > 0:
            raise RateLimited(math.ceil(wait))
        self._full_at |= spent
