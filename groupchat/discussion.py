"""Running a panel from Python, with the log in memory."""

import asyncio
import os
import secrets
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from pydantic import BaseModel

from groupchat import clock
from groupchat import events as e
from groupchat.acts import Act, Asked, Chose, HostCommand, InputContext, Meaning, Notice, Opening, Pressed, Typed
from groupchat.catalog import PanelSet
from groupchat.engine.runner import Runner
from groupchat.host.snapshot import Snapshot, state_of
from groupchat.migrations import upgrade
from groupchat.models import Models
from groupchat.names import canonical
from groupchat.panel import MAX_TOPIC, Panel
from groupchat.panel.copies import with_functions_of
from groupchat.panel.definition import check_topic
from groupchat.sources.documents import Document, LinkRule, Space, read_file, read_link
from groupchat.state import Run, State, fold
from groupchat.steering import replies as steering
from groupchat.steering import words as steering_words
from groupchat.steering.commands import command_help, read_command
from groupchat.steering.inputs import interpret
from groupchat.tools import Toolbox
from groupchat.transcript import Transcript
from groupchat.updates import Feed, Update
from groupchat.verdict import output as verdict_output
from groupchat.verdict.output import accepted
from groupchat.yaml_files import read_start

Documents = Iterable[str | os.PathLike[str]]


class _Memory:
    """The runner's journal. Its inbox holds events, because each act is interpreted at the moment that it is made."""

    def __init__(self) -> None:
        self.log: list[e.Event] = []
        self.inbox: deque[Sequence[e.Event]] = deque()

    async def take(self, snapshot: Snapshot) -> Sequence[e.Event] | None:
        return self.read() if self.inbox else None

    def read(self) -> Sequence[e.Event]:
        """All that one act meant, together."""
        events = [e.stamped(event) for event in self.inbox.popleft()]
        self.log += events
        return events

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        if unless_unread and self.inbox:
            return False
        self.log += events
        return True

    async def left(self) -> None:
        return None


@dataclass(frozen=True)
class _Line:
    """Something said between runs. What it means depends on how the next run is started."""

    text: str
    name: str
    typed: bool
    opens: bool = False
    """Whether it asks for a follow-up."""


class Discussion:
    """A panel and what it has said so far. Pass an earlier discussion's `log` to take up where it was.

    With `steering`, a small call reads each short line that is sent for a request, such as for a pause. With
    `framing`, one reads each topic for the roles and the options that it names. With `choose_from`, that call also
    picks among these and `panel`, or has a question of fact answered in short.
    With `wait_for_answers`, a run waits for the answer when an agent asks people a question. Without it, the run
    goes on unless you reply as you handle the `Waiting`.
    `links` is "public" to fetch the web pages that the topic or a reply links to, or the only hosts to fetch from.
    """

    def __init__(
        self,
        panel: Panel,
        models: Models,
        *,
        toolbox: Toolbox | None = None,
        log: Iterable[str] = (),
        steering: bool = False,
        framing: bool = False,
        choose_from: Iterable[Panel] = (),
        wait_for_answers: bool = False,
        links: str = "off",
    ) -> None:
        self._panel, self._models, self._toolbox = panel, models, toolbox or Toolbox()
        others = {canonical(other.name): other for other in choose_from}
        panels = others | {canonical(panel.name): panel}
        self._panels = PanelSet(panels, {}, panel, framing=bool(others), reads_questions=framing or bool(others))
        self._steering, self._wait_for_answers = steering, wait_for_answers
        self._links = LinkRule.parse(links)
        self._earlier = [record.strip() for record in log]
        self._memory = _Memory()
        self._state = fold(map(self._with_functions, upgrade(self._earlier)))
        self._ahead = self._state
        """The state once the inbox has been read. Only while that holds something."""
        self._between_runs: list[_Line] = []
        self._runner: Runner | None = None
        self._typed = asyncio.Event()
        self._attended = True
        self._output: BaseModel | None = None
        if self._state.run:
            self._panels = replace(self._panels, brief=self._state.run.opened.brief)

    def _with_functions(self, event: e.Event) -> e.Event:
        if isinstance(event, e.Opened | e.Framed | e.Cast | e.Seated):
            stored = event.setup.panel
            panel = with_functions_of(self._panels.get(stored.name) or self._panel, stored)
            return event.model_copy(update={"setup": replace(event.setup, panel=panel)})
        return event

    @property
    def _logged(self) -> State:
        return state_of(self._runner.snapshot) if self._runner else self._state

    @property
    def _latest(self) -> State:
        """What the next act is judged against. The runner can decide nothing while input is unread."""
        return self._ahead if self._memory.inbox else self._logged

    @property
    def log(self) -> list[str]:
        """Every event so far, each as one line of JSON."""
        return [*self._earlier, *map(e.as_record, self._memory.log)]

    @property
    def transcript(self) -> Transcript:
        entries, run = self._logged.entries, self._logged.run
        if run is None:
            return Transcript(entries, None, "", None, 0, 0)
        usd = None if run.spent.unpriced else run.spent.usd
        reason, detail = (run.ended.reason, run.ended.detail) if run.ended else (None, "")
        closing, sources = run.ending.closing, run.reading.done
        return Transcript(entries, reason, detail, closing, run.spent.tokens, usd, sources, self._output)

    @property
    def activity(self) -> str:
        """What the run is doing now, in words for a status line. Empty if there is no run in progress."""
        run = Snapshot(self._logged).live
        return run.activity if run else ""

    @property
    def has_follow_up(self) -> bool:
        """Whether `send` was given one, which `run` or `stream` with no topic would take up."""
        return any(line.opens for line in self._between_runs)

    async def run(
        self,
        topic: str | None = None,
        *,
        seed: int | None = None,
        documents: Documents = (),
        output: type[BaseModel] | None = None,
        brief: str | None = None,
    ) -> Transcript:
        """Runs to the end. With no topic, finishes an unfinished run, or runs the follow-up that `send` was given.

        `documents` are the paths of files for the panel to read. One that cannot be opened raises `FileError`.
        `output` comes back filled in as `Transcript.output`. `brief` is background, for this run and later ones.
        """
        async for _ in self._updates(topic, seed, documents, output, brief, watched=False):
            pass
        return self.transcript

    def stream(
        self,
        topic: str | None = None,
        *,
        seed: int | None = None,
        documents: Documents = (),
        output: type[BaseModel] | None = None,
        brief: str | None = None,
    ) -> AsyncGenerator[Update]:
        """Like `run`, but yields each update as it happens. The last is `Ended`."""
        return self._updates(topic, seed, documents, output, brief, watched=True)

    async def _updates(
        self,
        topic: str | None,
        seed: int | None,
        documents: Documents,
        output: type[BaseModel] | None,
        brief: str | None,
        *,
        watched: bool,
    ) -> AsyncGenerator[Update]:
        shown = _shown(documents)
        self._open(topic, seed, None if output is None else verdict_output.schema_of(output), brief)
        self._put(shown)
        snapshot = Snapshot(self._state)
        feed, self._output = Feed(snapshot, watched=watched), None
        runner = self._runner = Runner(
            snapshot, self._memory, feed, self._models, self._toolbox, self._fetch, self._find_panel, output=output
        )
        task = asyncio.create_task(self._drive(runner))
        task.add_done_callback(lambda _: feed.updates.put_nowait(None))
        try:
            while update := await feed.updates.get():
                if output and isinstance(update, e.Ended) and self._logged.run:
                    answer = accepted(self._logged.run)
                    self._output = None if answer is None else verdict_output.filled_in(output, answer)
                yield update
                feed.updates.task_done()
            await task
        finally:
            task.cancel()
            await asyncio.wait([task])
            if runner.spans:
                runner.spans.close(clock.now())
            self._state, self._runner = self._logged, None
            self._catch_up()

    def reply(self, text: str, *, name: str = "User") -> None:
        """A person's contribution, whatever it says. The turn under way is redone with it."""
        if not text.strip():
            raise ValueError("The reply is empty.")
        if self._latest.live or self._runner:
            self._put(steering.reply(self._context(name), Typed(text.strip())))
        else:
            self._between_runs.append(_Line(text.strip(), name, typed=False))

    def send(self, text: str, *, name: str = "User") -> str | None:
        """A line as typed in a chat: the answer to a wait, a command, an aside or a reply.

        Between runs it is a follow-up, which `run` or `stream` with no topic then takes up.
        Returns what to tell the person, if the line was for the bot itself or could not be acted on.
        """
        if not (text := text.strip()):
            return None
        live = self._latest.live
        meaning = interpret(self._context(name), Typed(text, addressed=not live))
        if live:
            self._put(meaning)
        elif isinstance(meaning, Opening) or not read_command(text):
            self._between_runs.append(_Line(text, name, typed=True, opens=isinstance(meaning, Opening)))
        return _answer_to(meaning)

    def answer(self, waiting: e.Waiting, choice: str, *, name: str = "User") -> None:
        """Settles a wait with one of its `choices`."""
        if choice not in waiting.choices:
            raise ValueError(f"{choice!r} is not one of {waiting.choices}.")
        self._act(Chose(waiting.id, choice), name)

    def stop(self) -> None:
        """Ends the run, and closes any request in flight."""
        self._act(Pressed("stop"), "User")

    def close_input(self) -> None:
        """Nobody is there to answer, so every wait times out at once."""
        self._attended = False
        self._typed.set()

    def _open(self, topic: str | None, seed: int | None, output: dict[str, Any] | None, brief: str | None) -> None:
        if self._runner:
            raise RuntimeError("This discussion is already running.")
        if topic is not None:
            check_topic(topic)
        elif not self.has_follow_up:
            _check_resumable(self._state.live, output, brief)
        if brief is not None:
            self._panels = replace(self._panels, brief=_checked_brief(brief))
        if topic is not None:
            self.stop()
            self._catch_up()
            self._start(Asked(topic.strip(), self._panel, open_to_framing=True), "User", seed, output)
        elif self.has_follow_up:
            self._open_follow_up(seed, output)
        # What else was said between runs joins this one, but a command from before it began is not for it.
        lines, self._between_runs = self._between_runs, []
        for line in lines:
            if not line.typed:
                self.reply(line.text, name=line.name)
            elif not read_command(line.text, self._panel.names):
                self.send(line.text, name=line.name)

    def _open_follow_up(self, seed: int | None, output: dict[str, Any] | None) -> None:
        """As in a Slack thread, what was said before it is background."""
        self._catch_up()
        while not (line := self._between_runs.pop(0)).opens:
            self._put(steering.reply(self._context(line.name), Typed(line.text)))
        self._start(Typed(line.text, addressed=True), line.name, seed, output)

    def _start(self, act: Act, name: str, seed: int | None, output: dict[str, Any] | None) -> None:
        meaning = interpret(self._context(name, seed), act)
        if isinstance(meaning, Opening):
            meaning = replace(meaning, opened=meaning.opened.model_copy(update={"output": output}))
        self._put(meaning)

    def _context(self, name: str, seed: int | None = None) -> InputContext:
        """The program that holds a discussion decides who reaches it, so everyone who does is an admin."""
        if seed is None:
            seed = secrets.randbits(32)
        by = e.Person(id=name, name=name)
        return InputContext(by, self._panels, seed, admin=True, listens=self._steering, state=self._latest)

    async def _find_panel(self, name: str | None) -> Panel | None:
        return self._panels.get(name) if name else self._panel

    def _pages_in(self, text: str) -> list[e.Shown]:
        """A question that is put again has had its links read."""
        links = self._links.to_fetch(text)
        if links and any(entry.text == text for entry in self._latest.entries):
            return []
        return list(map(_page, links))

    async def _fetch(self, shown: e.Shown, space: Space) -> Document:
        if shown.kind == "page":
            return await read_link(shown.link, self._links, space)
        return await read_file(os.fsdecode(unquote_to_bytes(urlsplit(shown.where).path)), space)

    def _act(self, act: Act, name: str) -> None:
        self._put(interpret(self._context(name), act))

    def _put(self, meaning: Meaning) -> None:
        if isinstance(meaning, Opening):
            meaning = [*filter(None, [meaning.said]), meaning.opened]
        if not isinstance(meaning, list) or not meaning:
            return
        texts = (event.text for event in meaning if isinstance(event, e.Said | e.Opened))
        meaning = [*(page for text in texts for page in self._pages_in(text)), *meaning]
        self._ahead = fold(meaning, self._latest)
        self._memory.inbox.append(meaning)
        self._typed.set()
        if self._runner:
            self._runner.nudge()

    def _catch_up(self) -> None:
        """Input that no runner was there to read belongs to the run that it was meant for, never to the next."""
        while self._memory.inbox:
            self._state = fold(self._memory.read(), self._state)

    def _is_attended(self, run: Run | None) -> bool:
        """Whether someone may yet answer the open waits."""
        if run and run.audience.wait_of("question") and not (self._wait_for_answers or run.audience.paused):
            return False
        return self._attended

    async def _drive(self, runner: Runner) -> None:
        while (deadline := await runner.run()) is not None:
            self._typed.clear()
            if not self._memory.inbox and not self._is_attended(self._logged.live):
                self._put([e.Answered(wait=self._logged.open_waits[0].id, choice=None)])
            if not self._memory.inbox:
                with suppress(TimeoutError):
                    async with asyncio.timeout(deadline - clock.now()):
                        await self._typed.wait()


def _check_resumable(run: Run | None, output: dict[str, Any] | None, brief: str | None) -> None:
    if run is None:
        raise ValueError("There is no unfinished run to take up, and no follow-up; give a topic.")
    if output != run.opened.output:
        begun = f"output={run.opened.output['title']}" if run.opened.output else "no output"
        raise ValueError(f"The unfinished run was begun with {begun}. Take it up with the same, or give a topic.")
    if brief is not None and brief.strip() != run.opened.brief:
        raise ValueError("The unfinished run keeps the brief that it was begun with. Leave it out, or give a topic.")


def _checked_brief(brief: str) -> str:
    if len(brief) > MAX_TOPIC:
        raise ValueError(f"The brief has {len(brief):,} characters; the limit is {MAX_TOPIC:,}. Give it as a document.")
    return brief.strip()


def _shown(documents: Documents) -> list[e.Event]:
    """What is said here has no id, so each id starts with the colon."""
    paths = [documents] if isinstance(documents, str | os.PathLike) else list(documents)
    for path in paths:
        read_start(path, 0)
    shown: list[e.Event] = []
    for path in dict.fromkeys(Path(path).absolute() for path in paths):
        name = path.name.encode(errors="replace").decode()
        shown.append(e.Shown(id=f":file:{secrets.token_hex(8)}", name=name, where=path.as_uri()))
    return shown


def _page(link: str) -> e.Shown:
    return e.Shown(id=f":page:{secrets.token_hex(8)}", name=link, where=link, link=link, kind="page")


def _answer_to(meaning: Meaning) -> str | None:
    match meaning:
        case Notice():
            return meaning.text
        case HostCommand(name="help"):
            return command_help(steers=True)
        case HostCommand():
            return steering_words.ONLY_IN_SLACK
    return None
