"""The one loop that runs a discussion, for the library, the terminal and Slack alike.

Each time round it asks the flow what is wanted, cancels whatever is in flight and not wanted, and starts what
is wanted and not in flight. A stop, a pause and a redo are all just that.

Invariants:
- Only this loop writes to the log, so `state` is always the fold of exactly what is stored.
- A decision is logged only if no input is unread, and a call starts only once its start is logged. So nothing
  starts after a stop was stored, and no turn is released over a reply that it has not seen.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from groupchat import events as e
from groupchat.flow.plan import next_steps
from groupchat.models import ModelError, Models
from groupchat.panel import Panel
from groupchat.runtime import budget, room, tool_calls
from groupchat.runtime.budget import OverBudget
from groupchat.runtime.calls import Delta, Fetcher, ModelCall, consult, fetch
from groupchat.state import Run, State, fold
from groupchat.state.errands import ERRAND
from groupchat.state.steps import Allot, Ask, Consult, Convene, Fetch, Record, Steps, UseTool, Wait
from groupchat.text.sources import for_the_sandbox
from groupchat.tools import Toolbox


class Journal(Protocol):
    """Where a discussion's log and its unread input are kept."""

    async def take(self, state: State) -> Sequence[e.Event] | None:
        """Moves the oldest unread input to the log and returns the events that it became. None if there is none."""

    async def append(self, events: Sequence[e.Event], *, unless_unread: bool) -> bool:
        """Adds to the log. False if it refused because of unread input. It may raise `OverBudget` for calls."""


class Display(Protocol):
    """Where a discussion is shown."""

    @property
    def on_delta(self) -> Callable[[Delta], None] | None: ...

    async def due(self, state: State, event: e.Turn | e.Closing) -> float:
        """The earliest time at which this may be released."""

    async def show(self, events: Sequence[e.Event], state: State) -> None:
        """Gets every event once, in order. They are the last of the log that `state` is the fold of."""


PanelFinder = Callable[[str | None], Awaitable[Panel | None]]
"""How a host gets the panel of this name, or its default, if that may run here now."""


@dataclass(frozen=True)
class _Flight:
    task: asyncio.Task[e.Event]
    dropped: Callable[[], e.Event] | None
    reads_a_source: bool


class Runner:
    def __init__(
        self,
        state: State,
        journal: Journal,
        display: Display,
        models: Models,
        toolbox: Toolbox,
        fetcher: Fetcher,
        find_panel: PanelFinder,
    ) -> None:
        self.state, self._fetcher, self._find_panel = state, fetcher, find_panel
        self._journal, self._display, self._models, self._toolbox = journal, display, models, toolbox
        self._flights: dict[str, _Flight] = {}
        self._unshown: list[e.Event] = []
        self._unread = True
        self._woken = asyncio.Event()

    def nudge(self) -> None:
        """There may be new input."""
        self._unread = True
        self._woken.set()

    async def run(self) -> float | None:
        """Works until the run is over, or waits only for people: then it returns when to call again."""
        self._unread = True
        planned_for, steps = self.state, next_steps(self.state)
        try:
            while True:
                self._woken.clear()
                if self.state is not planned_for:
                    planned_for, steps = self.state, next_steps(self.state)
                if await self._land(steps) or await self._show() or await self._hear():
                    continue
                waits = [step.waiting for step in steps if isinstance(step, Wait)]
                if late := [wait for wait in waits if wait.deadline <= time.time()]:
                    await self._commit([e.Answered(wait=late[0].id, choice=None)])
                elif len(waits) == len(steps):
                    return min((wait.deadline for wait in waits), default=None)
                elif (until := await self._start(steps)) is not None:
                    await self._sleep(min([until, *(wait.deadline for wait in waits)]))
        finally:
            await self._cancel(list(self._flights))

    async def _land(self, steps: Steps) -> bool:
        """Logs the answers that have come in, and drops the work that is no longer wanted."""
        wanted = {step.key for step in steps if isinstance(step, Ask | Fetch | UseTool | Consult)}
        over = [key for key, flight in self._flights.items() if flight.task.done() or key not in wanted]
        events = []
        for key, flight in zip(over, await self._cancel(over), strict=True):
            # A source that is no longer wanted may have been deleted, so nothing more of it is stored.
            if not flight.task.cancelled() and (key in wanted or not flight.reads_a_source):
                events.append(flight.task.result())
            elif flight.dropped:
                events.append(flight.dropped())
        return bool(events) and await self._commit(events, unless_unread=False)

    async def _cancel(self, keys: list[str]) -> list[_Flight]:
        flights = [self._flights.pop(key) for key in keys]
        if running := [flight.task for flight in flights if flight.task.cancel()]:
            await asyncio.wait(running)
        return flights

    async def _show(self) -> bool:
        unshown, self._unshown = self._unshown, []
        if unshown:
            await self._display.show(unshown, self.state)
        return bool(unshown)

    async def _hear(self) -> bool:
        if not self._unread:
            return False
        self._unread = False
        events = await self._journal.take(self.state)
        if events is None:
            return False
        self._unread = True
        self._fold(events)
        return True

    async def _start(self, steps: Steps) -> float | None:
        """Starts what is not yet in flight. Returns the time until which there is nothing more to do."""
        run = self.state.live
        assert run
        until = time.time() + 60
        if record := next((step for step in steps if isinstance(step, Record)), None):
            until = await self._due(record)
            if until <= time.time():
                await self._commit(record.events)
                return None
        asks = []
        for step in steps:
            if isinstance(step, Consult) and step.key not in self._flights:
                self._fly(step.key, consult(step, self.state, run))
            elif isinstance(step, UseTool) and step.key not in self._flights:
                await self._use(run, step)
                return None
            elif isinstance(step, Fetch) and step.key not in self._flights:
                if await self._commit([step.progress]):
                    self._fly(step.key, fetch(step, self._fetcher), reads_a_source=True)
                return None
            elif isinstance(step, Allot):
                async with self._failing_if_missing():
                    await self._commit([room.allot(self.state, run, step.basis, self._models.describe, self._toolbox)])
                return None
            elif isinstance(step, Convene):
                await self._convene(step)
                return None
            elif isinstance(step, Ask) and step.key not in self._flights:
                asks.append(step)
        now = time.time()
        if (ready := [ask for ask in asks if ask.not_before <= now]) and await self._call(run, ready):
            return None
        return min([until, *(ask.not_before for ask in asks if ask.not_before > now)])

    async def _convene(self, step: Convene) -> None:
        panel = await self._find_panel(step.name)
        changes = {"panel": panel, "origin": panel.name} if panel else {"why": ""}
        await self._commit([step.framed.model_copy(update=changes)])

    async def _due(self, record: Record) -> float:
        first = record.events[0]
        if record.not_before > time.time() or not isinstance(first, e.Turn | e.Closing):
            return record.not_before
        return await self._display.due(self.state, first)

    async def _call(self, run: Run, asks: list[Ask]) -> bool:
        """False if it has to wait for the calls in flight, whose reservations will mostly come back."""
        excerpt, small = asks[0].excerpt, asks[0].small
        if excerpt or asks[0].key.startswith(ERRAND):
            asks = asks[:1]
        async with self._failing_if_missing():
            try:
                if excerpt:
                    calls = [budget.admit_reading(self.state, run, asks[0], excerpt, self._models.describe)]
                    admitted = await self._commit([calls[0].started, excerpt.progress])
                elif small:
                    calls = [budget.admit_small(self.state, run, asks[0], small, self._models.describe)]
                    admitted = await self._commit([calls[0].started])
                else:
                    calls = budget.admit(self.state, run, asks, self._models.describe, self._toolbox)
                    admitted = await self._commit([call.started for call in calls])
            except OverBudget as refusal:
                if excerpt and any(flight.reads_a_source for flight in self._flights.values()):
                    return False
                await self._commit([e.Refused(keys=tuple(ask.key for ask in asks), message=str(refusal))])
                return True
            for call in calls if admitted else ():
                performed = ModelCall(call, self._models, self.state, self._display.on_delta)
                self._fly(call.ask.key, performed.perform(), performed.dropped, reads_a_source=bool(excerpt))
        return True

    @asynccontextmanager
    async def _failing_if_missing(self) -> AsyncIterator[None]:
        """Ends the run if the panel names a model or a tool that is not there."""
        try:
            yield
        except (ModelError, LookupError) as error:
            await self._commit([e.Ended(reason=e.Reason.FAILED, detail=str(error))])

    async def _use(self, run: Run, step: UseTool) -> None:
        use = step.use
        if step.action == "vet":
            await self._commit([tool_calls.vet(use, run.panel, self._toolbox)])
        elif isinstance(tool := tool_calls.runnable(use, run.panel, self._toolbox), e.ToolEnded):
            await self._commit([tool])
        elif await self._commit([e.ToolStarted(use=use.id)]):
            sources = for_the_sandbox(self.state, run) if tool.takes_sources else {}
            self._fly(step.key, tool_calls.run(use, tool, sources), lambda: tool_calls.interrupted(use))

    def _fly(
        self,
        key: str,
        work: Coroutine[Any, Any, e.Event],
        dropped: Callable[[], e.Event] | None = None,
        *,
        reads_a_source: bool = False,
    ) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._woken.set())
        self._flights[key] = _Flight(task, dropped, reads_a_source)

    async def _sleep(self, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.time()):
                await self._woken.wait()

    async def _commit(self, events: Sequence[e.Event], *, unless_unread: bool = True) -> bool:
        stamped = [event.model_copy(update={"at": time.time()}) for event in events]
        if not await self._journal.append(stamped, unless_unread=unless_unread):
            self._unread = True
            return False
        self._fold(stamped)
        return True

    def _fold(self, events: Sequence[e.Event]) -> None:
        self.state = fold(events, self.state)
        self._unshown += events
