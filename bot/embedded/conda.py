"""Fetches a program from conda-forge into the data folder, once.

An install is built in a scratch folder and renamed into place, so one that exists is whole.
"""

import asyncio
import shutil
import tempfile
import threading
from pathlib import Path

from bot.embedded.folders import locked, writing_to
from bot.embedded.progress import Progress, Report, from_any_thread
from bot.errors import SetupError

CHANNEL = "conda-forge"
_SOLVE_SECONDS = 60
_INSTALL_SECONDS = 900
_REPORT_BYTES = 2**19


def fetched_path(data_dir: Path, program: str) -> Path:
    """Give the path that `program` has once it is fetched."""
    return data_dir / "programs" / program / "bin" / program


async def fetch(data_dir: Path, program: str, spec: str, report: Report, *, otherwise: str) -> Path:
    """Install the package `spec`, which holds `program`. `otherwise` tells an operator what else to do."""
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
