"""The last release's code, for tests that run it beside this one."""

import io
import subprocess
import tarfile

import pytest

from tests.support.world import ROOT

LAST_RELEASE = "0f47909"


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    archive = subprocess.run(["git", "archive", LAST_RELEASE, "bot", "groupchat"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout's history does not reach back to {LAST_RELEASE}.")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")
    return folder
