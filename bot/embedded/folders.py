"""Private folders, and locks in them that the kernel releases when their holder dies."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from bot.errors import SetupError


class LockBusy(Exception):
    """Another process held the lock for longer than the caller would wait."""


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
    path: Path, *, patience: float = float("inf"), on_wait: Callable[[], None] | None = None
) -> AsyncIterator[int]:
    """Hold the lock at `path`. A child that inherits the yielded descriptor holds it until it exits."""
    if sys.platform == "win32":
        raise SetupError(
            "The embedded Redis and the local model need Linux or macOS. "
            "Use WSL or Docker, or set REDIS_URL and OPENAI_API_KEY."
        )
    import fcntl

    with writing_to(path.parent):
        file = path.open("ab")
    with file:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise LockBusy(path) from None
            if on_wait is not None:
                on_wait()
                on_wait = None
            await asyncio.sleep(0.05)
        yield file.fileno()
