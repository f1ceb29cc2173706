"""Showing a discussion in the terminal: for people to read, or as one line of JSON for each update."""

import asyncio
import json
import sys

from rich.console import Console
from rich.markdown import Markdown

from groupchat import (
    Closing,
    Convened,
    Delta,
    Discussion,
    Ended,
    Noted,
    Panel,
    Passed,
    Reading,
    Sources,
    Started,
    Tabulated,
    ToolEnded,
    Turn,
    Update,
    Waiting,
    wording,
)
from groupchat.cost import Spent, cost
from groupchat.host import COMMANDS
from groupchat.markdown.fences import missing_fence
from groupchat.markdown.inert import inert

QUIET_SECONDS = 3.0
"""How long nothing may be printed before a line says what the panel is doing."""
_DROPPED = " … (draft dropped)"
_INTERNAL_FIELDS = {"v", "at", "id", "sent", "by", "key", "withheld", "note", "cut", "is_news", "questions"}
_INTERNAL_FIELDS |= {"question_id", "quotes_given", "quotes_found"}
_INTERNAL_FIELDS |= {"said", "card", "language", "question", "disputes", "has_failed", "ruled_out", "team"}
_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


class Screen:
    """Streams a draft while it is the only one being written, and otherwise prints turns whole."""

    def __init__(self, discussion: Discussion, panel: Panel | None, model: str) -> None:
        """`panel` is None while framing has yet to pick one."""
        self._discussion, self._chair = discussion, ""
        self._executors: set[str] = set()
        self._speakers: list[str] = []
        """Everyone who has a colour, in the order of the colours."""
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, tab_size=4)
        self._writing: set[str] = set()
        self._streamed: str | None = None
        self._roster = ""
        self._reading = ""
        """The last line on reading, which a retry would repeat."""
        self._is_quiet = False
        """Whether nothing has been printed since `show_progress` last looked."""
        self._print_dim(f"{self._take_panel(panel) if panel else 'Choosing who should answer'} · {model}")
        if sys.stdin and sys.stdin.isatty():
            steering = ", ".join(command.usage for command in COMMANDS if command.steers and command.help)
            self._print_dim(f"Type a line to join in, or: {steering}")

    async def show_progress(self) -> None:
        """Names each step that leaves the screen still, until cancelled. It prints to stderr, unlike the rest."""
        errors, named = Console(stderr=True, markup=False, highlight=False, emoji=False), ""
        while True:
            self._is_quiet = True
            await asyncio.sleep(QUIET_SECONDS)
            activity = self._discussion.activity
            # The other activities are waits for a person, which have a prompt of their own.
            if self._is_quiet and self._streamed is None and activity.endswith("…") and activity != named:
                errors.print(f"\n{activity}", style="dim")
                named = activity

    def _take_panel(self, panel: Panel) -> str:
        self._chair = panel.moderator.name
        self._executors = {agent.name for agent in panel.agents if agent.seat == "executor"}
        self._speakers = list(dict.fromkeys((*self._speakers, *panel.names)))
        self._roster = f"{panel.name} · {', '.join(panel.names)}"
        return self._roster

    def tell(self, text: str) -> None:
        """Prints the answer to a typed line."""
        self._print_dim(f"\n{text}")

    def invite_follow_up(self) -> None:
        self._print_dim("\nType a follow-up question, or continue for a new full run. To leave: stop, or Ctrl-D.")

    def show(self, update: Update) -> None:
        self._is_quiet = self._is_quiet and isinstance(update, Started | Delta)
        match update:
            case Convened():
                before = self._roster
                if self._take_panel(update.panel) != before:
                    self._end_draft()
                    self._print_dim(" · ".join(filter(None, (self._roster, update.why))))
            case Noted():
                self._end_draft("")
                self._console.print(self._as_source(f"\n{update.note}"), style=None if update.speaker else "dim")
            case Started():
                self._end_draft()
                self._writing.add(update.speaker)
            case Delta() if not self._console.is_terminal and any(sign in update.text for sign in "<[@"):
                self._writing.clear()  # The rest waits until the whole turn can be made inert.
            case Delta() if self._writing == {update.speaker} and update.speaker != self._chair:
                if update.replaces:
                    self._end_draft()
                if self._streamed is None:
                    self._heading(update.speaker)
                self._streamed = (self._streamed or "") + update.text
                print(update.text, end="", flush=True)
            case Reading() if wording.reading_progress(update) != self._reading:
                self._end_draft()
                self._reading = wording.reading_progress(update)
                self._print_dim(self._reading)
            case Sources(is_news=True):
                self._end_draft()
                self._writing.clear()
                self._print_markdown(update.text, rendered=self._console.is_terminal)
                if update.offer:
                    self._print_dim(f"{update.offer}: type `read it all` as a follow-up.")
            case Tabulated():
                self._end_draft()
                self._heading(update.speaker)
                self._print_markdown(update.text, rendered=self._console.is_terminal)
            case Turn() | Closing():
                self._finish(update)
            case ToolEnded() if update.speaker not in self._executors:
                self._end_draft("")
                self._print_dim(f"\n{wording.tool_call(update)}")
            case Passed():
                self._end_draft("")
                self._writing.clear()  # The start of any other opening has not been shown, so it is printed whole.
                self._print_dim(f"\n{update.speaker} has nothing to add.")
            case Waiting():
                self._end_draft("" if update.call else _DROPPED)
                self._console.print(f"\n{update.prompt}", style="bold")
                if update.choices:
                    self._console.print(f"Type {' or '.join(update.choices)}.", style="bold")
            case Ended():
                self._end_draft()
                done = self._discussion.transcript
                spent = cost(Spent(done.tokens, done.usd or 0, done.usd is None))
                self._print_dim(f"\nEnded: {wording.ENDINGS[update.reason]} · {spent}")
                if update.detail:
                    print(update.detail, file=sys.stderr)

    def _finish(self, said: Turn | Closing) -> None:
        if self._streamed is not None and (text := self._as_source(said.text)).startswith(self._streamed.rstrip()):
            print(text[len(self._streamed) :], flush=True)
            self._streamed = None
        else:
            self._end_draft()
            self._heading(said.speaker)
            rendered = isinstance(said, Closing) and self._console.is_terminal and said.draft is None
            self._print_markdown(said.text, rendered=rendered)
        self._writing.clear()

    def _print_markdown(self, text: str, *, rendered: bool) -> None:
        shown = Markdown(inert(text), hyperlinks=False) if rendered else self._as_source(text)
        self._console.print(shown, soft_wrap=not rendered)

    def _as_source(self, text: str) -> str:
        """Output that is saved may be opened as Markdown, so it is made inert as it will stand: under a name."""
        if self._console.is_terminal:
            return text
        return inert(f"Name\n{text}{missing_fence(text)}").partition("\n")[2]

    def _end_draft(self, why: str = _DROPPED) -> None:
        """Ends the draft that is being streamed, if there is one, with `why` after it."""
        if self._streamed is not None:
            self._print_dim(why)
            self._writing.clear()
        self._streamed = None

    def _heading(self, speaker: str) -> None:
        colour = ""
        if speaker != self._chair:
            if speaker not in self._speakers:
                self._speakers.append(speaker)
            colour = _COLOURS[self._speakers.index(speaker) % len(_COLOURS)]
        self._console.print(f"\n{speaker}", style=f"bold {colour}")

    def _print_dim(self, text: str) -> None:
        self._console.print(text, style="dim")


class JsonLines:
    """Prints each update as one line of JSON, for a program to read."""

    def __init__(self, discussion: Discussion) -> None:
        self._discussion = discussion

    def show(self, update: Update) -> None:
        line = update.model_dump(mode="json", exclude=_INTERNAL_FIELDS, exclude_none=True)
        if isinstance(update, Noted):
            line = {"type": line["type"], "note": update.note}
        if isinstance(update, Convened):
            line |= {"panel": update.panel.name, "agents": update.panel.names}
        if isinstance(update, Ended):
            line |= {"tokens": self._discussion.transcript.tokens, "usd": self._discussion.transcript.usd}
        print(json.dumps(line), flush=True)

    def tell(self, text: str) -> None:
        print(json.dumps({"type": "noted", "note": text}), flush=True)

    async def show_progress(self) -> None:
        """A program knows from `started` and `reading` what it is waiting for."""

    def invite_follow_up(self) -> None:
        """A program knows from `ended` that it may write one."""
