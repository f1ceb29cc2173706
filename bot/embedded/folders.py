"""Private folders, and locks in them that the kernel releases when their holder dies."""

import asyncio
import math
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from bot.errors import SetupError


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Create `folder` for its owner alone, and explain a disk that refuses what is written there."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise SetupError(
            f"Could not write to {folder}: {error.strerror or error}. "
            "Set ROUNDTABLE_DATA_DIR to a folder that you can write to and that has free space."
        ) from error


def write_whole(path: Path, text: str) -> None:
    """Write so that a reader sees the old text or the new, never a part. The caller holds a lock."""
    draft = path.with_name(f"{path.name}.new")
    with writing_to(path.parent):
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


@asynccontextmanager
async def locked(
    path: Path, *, on_wait: Callable[[], None] | None = None, patience: float = math.inf, if_busy: str = ""
) -> AsyncIterator[int]:
    """Hold the lock at `path`, or raise SetupError with the message `if_busy` after `patience` seconds.

    A child that inherits the yielded descriptor holds the lock until it exits. That is why the file is only closed:
    a `FileLock` would unlock it, for the child too.
    """
    if sys.platform == "win32":
        raise SetupError(
            "The embedded Redis and the local model need Linux or macOS. "
            "Use WSL or Docker, or set REDIS_URL and OPENAI_API_KEY."
        )
    from filelock import lock_descriptor

    with writing_to(path.parent):
        file = path.open("ab")
    with file:
        if on_wait and not lock_descriptor(file.fileno(), blocking=False):
            on_wait()
        deadline = time.monotonic() + patience
        while not lock_descriptor(file.fileno(), blocking=False):
            if time.monotonic() >= deadline:
                raise SetupError(if_busy)
            await asyncio.sleep(0.05)
        yield file.fileno()
