"""Running a panel from Python, with the log in memory."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from groupchat import events as e
from groupchat import names
from groupchat.models import Models
from groupchat.panel import Panel, check_topic
from groupchat.runtime.calls import Delta
from groupchat.runtime.runner import Runner
from groupchat.state import Entry, State, fold
from groupchat.text.commands import addressee, is_aside, read_command
from groupchat.tools import Toolbox

_YES_NO = {"y": "approve", "yes": "approve", "n": "deny", "no": "deny"}


class Started(e.Value):
    """A speaker has begun a draft. If it comes again before their turn does, the draft is being redone."""

    type: Literal["started"] = "started"
    speaker: str


Update = Started | Delta | e.Turn | e.Passed | e.ToolEnded | e.Waiting | e.Closing | e.Ended


@dataclass(frozen=True)
class Transcript:
    entries: tuple[Entry, ...]
    """Everything said, in all runs. The other fields are of the latest run."""
    reason: e.Reason | None
    """None until it has ended."""
    detail: str
    closing: e.Closing | None
    tokens: int
    usd: float | None
    """None if a model's price is not known."""


class _Memory:
    def __init__(self, log: list[e.Event]) -> None:
        self.log = log
        self.inbox: deque[e.Event] = deque()

    async def take(self, state: State) -> Sequence[e.Event] | None:
        return self.read(state) if self.inbox else None

    def read(self, state: State) -> Sequence[e.Event]:
        """Once a run is over there is nothing to command, so a second stop is not a second ending."""
        event = self.inbox.popleft()
        if not state.live and not isinstance(event, e.Opened | e.Said):
            return ()
        self.log.append(event.model_copy(update={"at": time.time()}))
        return self.log[-1:]

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        if unless_unread and self.inbox:
            return False
        self.log += events
        return True


class _Feed:
    """The run keeps step with its reader, so that what the reader does about an update comes before the next."""

    def __init__(self) -> None:
        self.updates: asyncio.Queue[Update | None] = asyncio.Queue()
        self.on_delta: Callable[[Delta], None] | None = self.updates.put_nowait

    async def due(self, state: State, event: e.Turn | e.Closing) -> float:
        await self.updates.join()
        return 0

    async def show(self, events: Sequence[e.Event], state: State) -> None:
        # All at once, so that a speaker's start comes before the first piece of their draft.
        for event in events:
            if isinstance(event, e.CallStarted) and event.purpose in ("turn", "closing"):
                self.updates.put_nowait(Started(speaker=event.speaker))
            elif isinstance(event, Update):
                self.updates.put_nowait(event)
        if any(isinstance(event, Update) for event in events):
            await self.updates.join()


class Discussion:
    """A panel and what it has said so far. Pass an earlier discussion's `log` to take up where it was."""

    def __init__(
        self, panel: Panel, models: Models, *, toolbox: Toolbox | None = None, log: Iterable[str] = ()
    ) -> None:
        self._panel, self._models, self._toolbox = panel, models, toolbox or Toolbox()
        self._memory = _Memory([self._with_functions(e.parse_event(record)) for record in log])
        self._state = fold(self._memory.log)
        self._runner: Runner | None = None
        self._typed = asyncio.Event()
        self._attended = True

    def _with_functions(self, event: e.Event) -> e.Event:
        """A log holds only the names of a panel's functions, and a lambda cannot be found by its name."""
        same = isinstance(event, e.Opened) and event.panel.model_dump() == self._panel.model_dump()
        return event.model_copy(update={"panel": self._panel}) if same else event

    @property
    def _now(self) -> State:
        return self._runner.state if self._runner else self._state

    @property
    def log(self) -> list[str]:
        """Every event so far, each as one line of JSON."""
        return [event.model_dump_json() for event in self._memory.log]

    @property
    def transcript(self) -> Transcript:
        entries, run = self._now.entries, self._now.run
        if run is None:
            return Transcript(entries, None, "", None, 0, 0)
        reason, detail = (run.ended.reason, run.ended.detail) if run.ended else (None, "")
        spent = run.spent
        return Transcript(entries, reason, detail, run.closing, spent.tokens, None if spent.unpriced else spent.usd)

    async def run(self, topic: str | None = None, *, seed: int | None = None) -> Transcript:
        """Runs to the end. With no topic, finishes the run that the log left unfinished."""
        async for _ in self.stream(topic, seed=seed):
            pass
        return self.transcript

    async def stream(self, topic: str | None = None, *, seed: int | None = None) -> AsyncGenerator[Update]:
        """Like `run`, but yields each update as it happens. The last is `Ended`."""
        self._open(topic, seed)
        feed = _Feed()
        runner = self._runner = Runner(self._state, self._memory, feed, self._models, self._toolbox)
        for waiting in self._state.live.waits.values() if self._state.live else ():
            feed.updates.put_nowait(waiting)
        task = asyncio.create_task(self._drive(runner))
        task.add_done_callback(lambda _: feed.updates.put_nowait(None))
        try:
            while update := await feed.updates.get():
                yield update
                feed.updates.task_done()
            await task
        finally:
            task.cancel()
            await asyncio.wait([task])
            self._state, self._runner = runner.state, None
            self._catch_up()

    def _catch_up(self) -> None:
        """Input that no runner was there to read belongs to the run that it was meant for, never to the next."""
        while self._memory.inbox:
            self._state = fold(self._memory.read(self._state), self._state)

    def _open(self, topic: str | None, seed: int | None) -> None:
        if self._runner:
            raise RuntimeError("This discussion is already running.")
        if topic is None:
            if not self._state.live:
                raise ValueError("There is no unfinished run to take up; give a topic.")
            return
        check_topic(topic)
        seed = secrets.randbits(32) if seed is None else seed
        if self._state.live:
            self.stop()
            self._catch_up()
        self._memory.inbox.appendleft(e.Opened(text=topic.strip(), panel=self._panel, seed=seed, by=_person("User")))

    async def _drive(self, runner: Runner) -> None:
        while (deadline := await runner.run()) is not None:
            self._typed.clear()
            if not self._attended and not self._memory.inbox and runner.state.live:
                self._put(e.Answered(wait=next(iter(runner.state.live.waits.values())).id, choice=None))
            if not self._memory.inbox:
                with suppress(TimeoutError):
                    async with asyncio.timeout(deadline - time.time()):
                        await self._typed.wait()

    def _put(self, event: e.Event) -> None:
        """Outside a run there is nothing to command, and a stop must not wait around for the next one."""
        if self._runner or self._state.live or isinstance(event, e.Said):
            self._memory.inbox.append(event)
            self._typed.set()
        if self._runner:
            self._runner.nudge()

    @property
    def _names(self) -> tuple[str, ...]:
        return (self._now.live.panel if self._now.live else self._panel).names

    def reply(self, text: str, *, name: str = "User") -> None:
        """A person's contribution. The turn under way is redone with it."""
        if not text.strip():
            raise ValueError("The reply is empty.")
        self._put(e.Said(text=text.strip(), by=_person(name), to=addressee(text, self._names)))

    def send(self, text: str, *, name: str = "User") -> None:
        """A line as typed in a chat: the answer to a wait, a command, an aside or a reply."""
        for waiting in self._now.live.waits.values() if self._now.live else ():
            if choice := names.find(text, waiting.choices) or (waiting.call and _YES_NO.get(names.canonical(text))):
                return self.answer(waiting, choice, name=name)
        if command := read_command(text, self._names):
            if command.verb == "stop":
                return self.stop()
            return self._put(e.Commanded(command=command.verb, to=command.agent, by=_person(name)))
        if is_aside(text):
            return self._put(e.Said(text=text, by=_person(name), kind="background"))
        return self.reply(text, name=name) if text.strip() else None

    def answer(self, waiting: e.Waiting, choice: str, *, name: str = "User") -> None:
        if choice not in waiting.choices:
            raise ValueError(f"{choice!r} is not one of {waiting.choices}.")
        self._put(e.Answered(wait=waiting.id, choice=choice, by=_person(name)))

    def stop(self) -> None:
        self._put(e.Ended(reason=e.Reason.STOPPED))

    def close_input(self) -> None:
        """Nobody is there to answer, so every wait times out at once."""
        self._attended = False
        self._typed.set()


def _person(name: str) -> e.Person:
    return e.Person(id=name, name=name)
