"""A Chromium page for tests. Import `page` into a test module or a conftest."""

import os
import shutil
from collections.abc import AsyncIterator

import pytest
from playwright.async_api import Page, async_playwright, expect

_PATIENCE_MS = 60_000
"""For every step and expectation. It only tells a hang from a busy machine, since no test is about speed."""
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def find_chromium() -> str:
    names = (os.environ["CHROMIUM"],) if os.environ.get("CHROMIUM") else _NAMES
    for name in names:
        if path := shutil.which(name):
            return path
    reason = f"No browser found as {', '.join(names)}. Install Chromium, or set CHROMIUM to its path."
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture
async def page() -> AsyncIterator[Page]:
    """A page that reaches loopback only. An uncaught error or a breach of its policy fails the test."""
    executable = find_chromium()
    problems: list[str] = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable, args=_OFFLINE)
        page = await browser.new_page(viewport={"width": 1360, "height": 860})
        page.set_default_timeout(_PATIENCE_MS)
        expect.set_options(timeout=_PATIENCE_MS)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: problems.append(line.text) if "Security Policy" in line.text else None)
        yield page
        await browser.close()
    assert not problems
