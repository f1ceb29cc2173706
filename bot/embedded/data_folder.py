"""The data folder: its private subfolders, their locks, and the programs that are fetched into it from conda-forge."""

import asyncio
import math
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from bot.embedded.progress import Progress, Report, from_any_thread
from bot.errors import SetupError

CHANNEL = "conda-forge"
_SOLVE_SECONDS = 60
_INSTALL_SECONDS = 900
_REPORT_BYTES = 2**19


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

    The kernel releases it when its holder dies. A child that inherits the yielded descriptor holds it until it exits.
    That is why the file is only closed: a `FileLock` would unlock it, for the child too.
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


def fetched_path(data_dir: Path, program: str) -> Path:
    """Give the path that `program` has once it is fetched."""
    return data_dir / "programs" / program / "bin" / program


async def fetch(data_dir: Path, program: str, spec: str, report: Report, *, otherwise: str) -> Path:
    """Install the package `spec`, which holds `program`. `otherwise` tells an operator what else to do.

    An install is built in a scratch folder and renamed into place, so one that exists is whole.
    """
    path = fetched_path(data_dir, program)
    prefix = path.parents[1]
    programs = prefix.parent
    waiting = Progress(f"Waiting for another command to download {program}")
    async with locked(programs / f"{program}.lock", on_wait=lambda: report(waiting)):
        if path.exists():
            return path
        with writing_to(programs):
            for leftover in (prefix, *programs.glob(f"{program}.partial-*")):
                shutil.rmtree(leftover, ignore_errors=True)
            scratch = Path(tempfile.mkdtemp(prefix=f"{program}.partial-", dir=programs))
        try:
            await _install(program, spec, scratch, prefix, report)
        except Exception as error:  # rattler's errors share no base class.
            reason = "it took too long" if isinstance(error, TimeoutError) else str(error).partition("\n")[0]
            raise SetupError(
                f"Could not download {program} from conda-forge ({reason}). "
                f"Check the network and try again, or {otherwise}."
            ) from error
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return path


async def _install(program: str, spec: str, scratch: Path, prefix: Path, report: Report) -> None:
    import rattler
    from rattler.install import InstallerReporter

    report(Progress(f"Looking for {program} on conda-forge"))
    async with asyncio.timeout(_SOLVE_SECONDS):
        records = await rattler.solve(
            [CHANNEL],
            [spec],
            gateway=rattler.Gateway(cache_dir=scratch / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )

    what = f"Downloading {program}"
    total = sum(record.size or 0 for record in records)
    forward = from_any_thread(report)
    received: list[int] = []
    guard = threading.Lock()

    class Downloads(InstallerReporter):
        def on_download_start(self, cache_entry: int) -> int:
            with guard:
                received.append(0)
                return len(received) - 1

        def on_download_progress(self, download_idx: int, progress: int, total_of_one: int | None) -> None:
            with guard:
                before, received[download_idx] = received[download_idx], progress
                if progress // _REPORT_BYTES > before // _REPORT_BYTES:
                    forward(Progress(what, min(sum(received), total), total))

    report(Progress(what, 0, total))
    async with asyncio.timeout(_INSTALL_SECONDS):
        await rattler.install(
            records,
            scratch / "prefix",
            cache_dir=scratch / "packages",
            alternative_target_prefix=prefix,
            reporter=Downloads(),  # type: ignore[abstract]  # The other callbacks default to nothing.
        )
    (scratch / "prefix").rename(prefix)
    report(Progress(what, total, total))
