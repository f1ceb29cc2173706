"""Finds a model's files, on disk or on Hugging Face, and downloads those that are not here."""

import asyncio
import io
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, TypeVar

from bot.embedded.progress import Progress, Report, from_any_thread
from bot.errors import SetupError

T = TypeVar("T")

_ANSWER_SECONDS = 10
_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q4_0", "q5_k_m", "q8_0")


class WeightsUnavailable(SetupError):
    """The hub did not give us a model. `reason` is a clause that fits into a longer sentence."""

    def __init__(self, repo: str, reason: str) -> None:
        super().__init__(
            f"Could not download {repo}: {reason}. Check the name and the network (a gated model needs "
            "HF_TOKEN), or set ROUNDTABLE_LOCAL_MODEL to a .gguf file or a model's folder."
        )
        self.reason = reason


def choose(names: Sequence[str]) -> list[str]:
    """Pick the files to import: one GGUF, or else safetensors with their configuration, or else none."""
    ggufs = sorted(
        name
        for name in names
        # Ollama imports neither a GGUF in parts nor a vision projector alone.
        if name.lower().endswith(".gguf") and "-of-0" not in name and "mmproj" not in name.lower()
    )
    if ggufs:
        preferred = (name for kind in _QUANTISATIONS for name in ggufs if kind in name.lower())
        return [next(preferred, ggufs[0])]
    top = sorted(name for name in names if "/" not in name)
    tensors = [name for name in top if name.startswith("model") and name.endswith(".safetensors")]
    if not tensors:
        return []
    return tensors + [name for name in top if name.endswith((".json", ".jinja", "tokenizer.model"))]


def on_disk(path: Path) -> list[Path]:
    """Pick the files to import from a folder, or take one GGUF file. Raises SetupError."""
    try:
        files = list(path.iterdir()) if path.is_dir() else [path]
    except OSError as error:
        raise SetupError(f"Could not read {path}: {error.strerror}. Check ROUNDTABLE_LOCAL_MODEL.") from None
    by_name = {file.name: file for file in files if file.is_file()}
    chosen = [by_name[name] for name in choose(list(by_name))]
    if not chosen or (not path.is_dir() and path.suffix.lower() != ".gguf"):
        raise SetupError(
            f"There is no model at {path}. Set ROUNDTABLE_LOCAL_MODEL to a .gguf file, a folder that holds "
            "one or holds safetensors, or a Hugging Face repository as OWNER/NAME."
        )
    return chosen


async def download(repo: str, folder: Path, report: Report) -> list[Path]:
    """Download straight into `folder`, so that the hub's own cache keeps no second copy."""
    report(Progress(f"Looking for {repo} on Hugging Face"))
    forward = from_any_thread(report)
    abandoned = threading.Event()

    def advance(done: int, total: int) -> None:
        if abandoned.is_set():
            raise CancelledError
        forward(Progress(f"Downloading {repo}", min(done, total), total or None))

    try:
        async with asyncio.timeout(2 * _ANSWER_SECONDS):
            sizes = await _in_background(lambda: _sizes(repo))
        # The import makes a copy before the download is deleted.
        needed = 2 * sum(sizes.values())
        if shutil.disk_usage(folder).free < needed:
            raise WeightsUnavailable(repo, f"setting it up needs {needed / 1e9:.1f} GB free in {folder.parent}")
        return await _in_background(lambda: _fetch(repo, sizes, folder, advance))
    except WeightsUnavailable:
        raise
    except Exception as error:  # The hub's client lets through the errors of each of its transports.
        raise WeightsUnavailable(repo, _reason(error)) from error
    finally:
        abandoned.set()


def _sizes(repo: str) -> dict[str, int]:
    """Ask the hub for the files to download, with their sizes in bytes."""
    from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_url

    endpoint = os.environ.get("HF_ENDPOINT")
    info = HfApi(endpoint).model_info(repo, files_metadata=True, timeout=_ANSWER_SECONDS)
    listed = {file.rfilename: file.size for file in info.siblings or []}
    sizes = {}
    for name in choose(list(listed)):
        # Some mirrors list no sizes.
        url = hf_hub_url(repo, name, endpoint=endpoint)
        sizes[name] = listed[name] or get_hf_file_metadata(url, timeout=_ANSWER_SECONDS, endpoint=endpoint).size or 0
    if not sizes:
        raise WeightsUnavailable(repo, "it holds neither a GGUF file nor safetensors")
    return sizes


def _fetch(repo: str, sizes: dict[str, int], folder: Path, advance: Callable[[int, int], None]) -> list[Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    total = sum(sizes.values())
    finished = 0

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            advance(finished + int(self.n), total)

    paths = []
    advance(0, total)
    for name, size in sizes.items():
        path = hf_hub_download(repo, name, local_dir=folder, endpoint=os.environ.get("HF_ENDPOINT"), tqdm_class=Bar)
        paths.append(Path(path))
        finished += size
        advance(finished, total)
    return paths


def _reason(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status is not None:
        return f"Hugging Face answered {status}"
    if isinstance(error, TimeoutError):
        return "Hugging Face did not answer in time"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} could not be written ({error.strerror})"
    return f"the request to Hugging Face failed with {type(error).__name__}"


async def _in_background(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, except that Ctrl-C does not wait for a download to end."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
