"""The one clock for the time of day. Tests set it; code that measures a length of time uses `time.monotonic`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_source: Callable[[], float] = time.time


def now() -> float:
    """Seconds since the epoch."""
    return _source()


@contextmanager
def set_to(source: Callable[[], float]) -> Iterator[None]:
    """Makes `now` read `source` for the length of the block, in every task of this process."""
    global _source
    before, _source = _source, source
    try:
        yield
    finally:
        _source = before
