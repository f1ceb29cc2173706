"""How the embedded parts tell a terminal or a page what a first start is waiting for."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """The state of the current step. A step with no known size has no byte counts."""

    what: str
    done_bytes: int | None = None
    total_bytes: int | None = None
    notice: str = ""
    """What people should know before this step and those that follow it."""


Report = Callable[[Progress], None]
"""Shows progress. It is always called on the event loop's thread."""


def unreported(progress: Progress) -> None:
    """Show nothing. This is the default `Report`."""


def from_any_thread(report: Report) -> Report:
    """Wrap `report` for libraries that call back on threads of their own."""
    loop = asyncio.get_running_loop()

    def forward(progress: Progress) -> None:
        # An abandoned download can outlive the loop.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(report, progress)

    return forward
