"""Slack's way of saying no."""

from typing import Any


class Refusal(Exception):
    """An answer with `ok: false`. The reason goes where Slack puts its own, in `response_metadata`."""

    def __init__(self, error: str, reason: str = "", **fields: Any) -> None:
        super().__init__(error)
        self.error = error
        self.reason = reason
        self.body = {"ok": False, "error": error, **fields}
        if reason:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {reason}"]}


class RateLimited(Refusal):
    def __init__(self, retry_after: int) -> None:
        super().__init__("ratelimited")
        self.retry_after = retry_after
