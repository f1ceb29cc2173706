"""Puts uv at the path given, with nothing but the standard library.

pip does the download, as it knows the platform and the operator's index and proxy. Where Python comes
without pip, as on Debian, pip runs from its own wheel, which is checked against a known hash.
"""

import hashlib
import html
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

UV = "uv>=0.13,<0.14"
PIP_WHEEL = "pip-25.2-py3-none-any.whl"
PIP_SHA256 = "6d67a2b4e7f14d8b31b8b52648866fa717f45a1eb70e83002f4331d07e953717"


def pip_command(scratch: Path) -> list[str]:
    if importlib.util.find_spec("pip") is not None:
        return [sys.executable, "-m", "pip"]
    listing = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/") + "/pip/"
    with urllib.request.urlopen(listing, timeout=30) as page:
        link = re.search(rf'href="([^"]*{re.escape(PIP_WHEEL)})', page.read().decode())
    if link is None:
        raise OSError(f"the package index does not list {PIP_WHEEL}")
    with urllib.request.urlopen(urllib.parse.urljoin(listing, html.unescape(link[1])), timeout=30) as answer:
        wheel = answer.read()
    if hashlib.sha256(wheel).hexdigest() != PIP_SHA256:
        raise OSError(f"{PIP_WHEEL} does not have the expected hash")
    (scratch / PIP_WHEEL).write_bytes(wheel)
    return [sys.executable, str(scratch / PIP_WHEEL / "pip")]


def install(destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        scratch = Path(folder)
        options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", "--target", folder]
        quiet = {
            **os.environ,
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_REQUIRE_VIRTUALENV": "0",
            "PIP_USER": "0",
        }
        if subprocess.run([*pip_command(scratch), "install", *options, UV], env=quiet).returncode:
            raise OSError("pip failed, as it says above")
        (scratch / "bin" / "uv").replace(destination)


if __name__ == "__main__":
    print(f"Getting uv into {sys.argv[1]}", flush=True)
    try:
        install(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(
            f"Could not get uv: {error}.\n"
            "Check the network, or install uv yourself (https://docs.astral.sh/uv/) and run make again."
        )
