"""A real, tiny model for the tests. It is downloaded once and kept between runs."""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import pytest

from bot.embedded import local_model as embedded
from bot.embedded.local_model import LocalModel
from bot.errors import SetupError
from tests.support.redis_server import CACHE

TEST_WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""A command under test needs this as ROUNDTABLE_LOCAL_MODEL, or it downloads the large default."""


@contextmanager
def _running(data_dir: Path) -> Iterator[LocalModel]:
    # A loop and a thread of its own, so that it serves tests on any loop or on none.
    stack = AsyncExitStack()
    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:
        try:
            start = stack.enter_async_context(embedded.local_model(data_dir, TEST_WEIGHTS))
            yield thread.submit(runner.run, start).result()
        finally:
            thread.submit(runner.run, stack.aclose()).result()
            thread.submit(runner.close).result()


@pytest.fixture(scope="session")
def local_model_dir() -> Path:
    """A data folder with `TEST_WEIGHTS` ready. All workers share it: see `share_local_model`."""
    try:
        with _running(CACHE):
            return CACHE
    except SetupError as fault:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"No local model: {fault}")


@pytest.fixture(scope="session")
def local_model(local_model_dir: Path) -> Iterator[LocalModel]:
    with _running(local_model_dir) as model:
        yield model


def share_local_model(local_model_dir: Path, data_dir: Path) -> Path:
    """Make the model ready in `data_dir` too, for a command that also keeps a Redis there."""
    data_dir.mkdir(parents=True, exist_ok=True)
    for name in ("models", "programs"):
        if (local_model_dir / name).exists():
            (data_dir / name).symlink_to(local_model_dir / name)
    return data_dir
