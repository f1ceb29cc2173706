import asyncio
import fcntl
from pathlib import Path

import pytest

from bot.embedded.data_folder import locked
from bot.errors import SetupError


async def is_free(path: Path) -> bool:
    try:
        async with locked(path, patience=0):
            return True
    except SetupError:
        return False


async def test_it_contends_with_the_plain_flock_that_earlier_releases_take(tmp_path: Path) -> None:
    with (tmp_path / "lock").open("ab") as theirs:
        async with locked(tmp_path / "lock"):
            with pytest.raises(BlockingIOError):
                fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert not await is_free(tmp_path / "lock")
        async with locked(tmp_path / "lock", on_wait=theirs.close, patience=1):
            assert theirs.closed


async def test_a_child_that_inherits_the_lock_holds_it_until_it_exits(tmp_path: Path) -> None:
    async with locked(tmp_path / "lock") as descriptor:
        child = await asyncio.create_subprocess_exec("cat", stdin=asyncio.subprocess.PIPE, pass_fds=[descriptor])
    assert not await is_free(tmp_path / "lock")
    child.terminate()
    await child.wait()
    assert await is_free(tmp_path / "lock")
