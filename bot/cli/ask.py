"""`roundtable ask`: a discussion in the terminal, which typed lines join."""

import asyncio
import io
import json
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from rich.console import Console
from rich.markdown import Markdown

from bot.cli.console import progress_bar
from bot.errors import SetupError
from bot.setup import models as providers
from bot.setup.config import load_config
from bot.setup.panels import find_panel
from bot.setup.settings import Settings
from groupchat import (
    Closing,
    Delta,
    Discussion,
    Ended,
    Panel,
    Passed,
    Reason,
    Started,
    ToolEnded,
    Turn,
    Update,
    Waiting,
)
from groupchat.host import Spent, check_topic
from groupchat.host import words as engine_words

_DROPPED = " … (draft dropped)"
_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


async def ask(settings: Settings, topic: str, panel_name: str | None, *, as_json: bool) -> int:
    config = load_config(settings)
    panel = find_panel(settings, config, panel_name)
    try:
        check_topic(topic)
    except ValueError as error:
        raise SetupError(str(error)) from None
    async with AsyncExitStack() as stack:
        models, model, caveat = await stack.enter_async_context(providers.open_models(settings, config, progress_bar()))
        toolbox = await stack.enter_async_context(config.open_toolbox(panel))
        if caveat:
            print(caveat, file=sys.stderr)
        discussion = Discussion(panel, models, toolbox=toolbox)
        show = _json_lines(discussion) if as_json else _Screen(discussion, panel, model).show
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, discussion.stop)
        _listen(discussion)
        async for update in discussion.stream(topic):
            show(update)
    return int(discussion.transcript.reason is Reason.FAILED)


def _listen(discussion: Discussion) -> None:
    """On a thread, because standard input may be a file or closed, which an event loop cannot watch."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError), io.FileIO(0, closefd=False) as lines:
                for line in lines if sys.stdin else ():
                    loop.call_soon_threadsafe(discussion.send, line.decode(errors="replace").strip())
            loop.call_soon_threadsafe(discussion.close_input)

    threading.Thread(target=read, daemon=True).start()


def _json_lines(discussion: Discussion) -> Callable[[Update], None]:
    def show(update: Update) -> None:
        line = update.model_dump(
            mode="json", exclude={"v", "at", "id", "sent", "by", "key", "withheld"}, exclude_none=True
        )
        if isinstance(update, Ended):
            line |= {"tokens": discussion.transcript.tokens, "usd": discussion.transcript.usd}
        print(json.dumps(line), flush=True)

    return show


class _Screen:
    """Streams a draft while it is the only one being written, and otherwise prints turns whole."""

    def __init__(self, discussion: Discussion, panel: Panel, model: str) -> None:
        self._discussion, self._panel = discussion, panel
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._writing: set[str] = set()
        self._streamed: str | None = None
        self._aside(f"{panel.name} · {', '.join(panel.names)} · {model}")
        if sys.stdin and sys.stdin.isatty():
            self._aside("Type a line to join in, or: stop, pause, continue, wrap up, next NAME")

    def show(self, update: Update) -> None:
        match update:
            case Started():
                self._break_off()
                self._writing.add(update.speaker)
            case Delta() if self._writing == {update.speaker} and update.speaker in self._panel.names:
                if update.replaces:
                    self._break_off()
                if self._streamed is None:
                    self._heading(update.speaker)
                self._streamed = (self._streamed or "") + update.text
                print(update.text, end="", flush=True)
            case Turn() | Closing():
                self._finish(update)
            case ToolEnded() if self._panel.agent(update.speaker).seat == "model":
                self._break_off("")
                self._aside(f"\n{engine_words.tool_call(update)}")
            case Passed():
                self._writing.discard(update.speaker)
                self._aside(f"\n{update.speaker} has nothing to add.")
            case Waiting():
                self._break_off("" if update.call else _DROPPED)
                self._console.print(f"\n{_question(update)}", style="bold")
            case Ended():
                self._break_off()
                done = self._discussion.transcript
                cost = engine_words.cost(Spent(done.tokens, done.usd or 0, done.usd is None))
                self._aside(f"\nEnded: {engine_words.ending(update)} · {cost}")
                if update.detail:
                    print(update.detail, file=sys.stderr)

    def _finish(self, said: Turn | Closing) -> None:
        if self._streamed is not None and said.text.startswith(self._streamed.rstrip()):
            print(said.text[len(self._streamed) :], flush=True)
            self._streamed = None
        else:
            self._break_off()
            self._heading(said.speaker)
            rendered = isinstance(said, Closing) and self._console.is_terminal and said.draft is None
            self._console.print(Markdown(said.text) if rendered else said.text, soft_wrap=not rendered)
        self._writing.clear()

    def _break_off(self, why: str = _DROPPED) -> None:
        if self._streamed is not None:
            self._aside(why)
            self._writing.clear()
        self._streamed = None

    def _heading(self, speaker: str) -> None:
        names = self._panel.names
        colour = _COLOURS[names.index(speaker) % len(_COLOURS)] if speaker in names else ""
        self._console.print(f"\n{speaker}", style=f"bold {colour}")

    def _aside(self, text: str) -> None:
        self._console.print(text, style="dim")


def _question(waiting: Waiting) -> str:
    if waiting.call and waiting.speaker:
        return f"{engine_words.approval_wanted(waiting.speaker, waiting.call)}\nType approve or deny."
    return {
        "pause": "Paused. Type continue to go on.",
        "pick": f"Who speaks next? Type one of: {', '.join(waiting.choices)}",
        "feedback": "Type your feedback, or continue.",
        "ending": "The panel is about to finish. Type a reply to go on, or finish.",
        "seat": f"Your turn, as {waiting.speaker}. Type your line, or wrap up.",
    }[waiting.kind]
