"""`roundtable ask`: a discussion in the terminal, which typed lines join."""

import asyncio
import io
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bot.cli.console import progress_bar
from bot.cli.screen import JsonLines, Screen
from bot.errors import SetupError
from bot.setup import models as providers
from bot.setup import slow_model
from bot.setup.config import Config, choose_panel, find_panel, load_config, load_panel_set
from bot.setup.settings import Settings
from groupchat import Discussion, Panel, Reason
from groupchat.host import is_stop
from groupchat.panel.definition import check_topic
from groupchat.yaml_files import read_start


async def ask(
    settings: Settings, topic: str, panel_name: str | None, files: list[Path], *, as_json: bool, follow_ups: bool
) -> int:
    """Runs the discussion and any follow-ups, and returns the exit status."""
    config = load_config(settings)
    panel, candidates = _panels(settings, config, panel_name)
    try:
        check_topic(topic)
    except ValueError as error:
        raise SetupError(str(error)) from None
    for file in files:
        read_start(file, 0)  # A mistyped path is reported before any model is loaded.
    async with (
        providers.open_models(settings, config, progress_bar()) as opened,
        config.open_toolbox(None if candidates else panel) as toolbox,
    ):
        if opened.caveats:
            print(opened.caveats, file=sys.stderr)
        if opened.is_slow:
            config, panel = slow_model.without_small_calls(config), slow_model.shortened(panel)
            candidates = [slow_model.shortened(each) for each in candidates if config.framing]
        discussion = Discussion(
            panel,
            opened.models,
            toolbox=toolbox,
            steering=config.steering,
            framing=config.framing,
            choose_from=candidates,
            wait_for_answers=True,
            links=settings.links,
        )
        output = JsonLines(discussion) if as_json else Screen(discussion, None if candidates else panel, opened.label)
        keyboard = _Keyboard(discussion, output.tell)
        progress = asyncio.create_task(output.show_progress())
        try:
            async for update in discussion.stream(topic, documents=files):
                output.show(update)
            while follow_ups and await keyboard.wait_for_follow_up(output.invite_follow_up):
                async for update in discussion.stream():
                    output.show(update)
        finally:
            progress.cancel()
    return int(discussion.transcript.reason in (Reason.FAILED, Reason.UNREAD))


def _panels(settings: Settings, config: Config, name: str | None) -> tuple[Panel, list[Panel]]:
    """Like `choose_panel`, but the name may be a path. A file that is named `auto` comes before framing."""
    if not name or (name == "auto" and not Path(name).is_file()):
        return choose_panel(load_panel_set(settings, config), config, name)
    return find_panel(settings, config, name), []


class _Keyboard:
    """Gives the discussion each typed line, and Ctrl-C."""

    def __init__(self, discussion: Discussion, tell: Callable[[str], None]) -> None:
        self._discussion, self._tell = discussion, tell
        self._changed = asyncio.Event()
        self._leaving = self._closed = self._between_runs = False
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._leave)
        # On a thread, because standard input may be a file or closed, which an event loop cannot watch.
        threading.Thread(target=self._read, args=(loop,), daemon=True).start()

    async def wait_for_follow_up(self, invite: Callable[[], None]) -> bool:
        """Waits until a follow-up is typed. Returns False if the person leaves instead."""
        if not (self._leaving or self._closed):
            invite()
        self._between_runs = True
        while not (self._discussion.has_follow_up or self._leaving or self._closed):
            self._changed.clear()
            await self._changed.wait()
        self._between_runs = False
        return self._discussion.has_follow_up and not self._leaving

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            if sys.stdin:
                with suppress(OSError), io.FileIO(0, closefd=False) as lines:
                    for line in lines:
                        loop.call_soon_threadsafe(self._typed, line.decode(errors="replace"))
            loop.call_soon_threadsafe(self._close)

    def _typed(self, line: str) -> None:
        if self._between_runs and is_stop(line):
            self._leave()
        elif answer := self._discussion.send(line):
            self._tell(answer)
        self._changed.set()

    def _close(self) -> None:
        self._closed = True
        self._discussion.close_input()
        self._changed.set()

    def _leave(self) -> None:
        self._leaving = True
        self._discussion.stop()
        self._changed.set()
