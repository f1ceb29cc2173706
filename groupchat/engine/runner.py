"""The one loop that runs a discussion, for the library, the terminal and Slack alike.

Each time round it asks the plan what is wanted, cancels whatever is in flight and not wanted, and starts what
is wanted and not in flight. A stop, a pause and a redo are all just that.

Invariants:
- Only this loop writes to the log, so `snapshot` always stands for exactly what is stored.
- A decision is logged only if no input is unread, and a call starts only once its start is logged. So nothing
  starts after a stop was stored, and no turn is released over a reply that it has not seen.
- Every call that starts is settled in the log, by this runner or else by the next.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from groupchat import clock
from groupchat import events as e
from groupchat.budget import allotting, reserving
from groupchat.budget.reserving import NotYet, OverBudget, Shortfall
from groupchat.engine import tracing
from groupchat.engine.calls import ModelCall, choose, consult, fetch, interrupted, run_tool, runnable, validate, vet
from groupchat.engine.plan import next_steps
from groupchat.host.snapshot import Snapshot, state_of
from groupchat.host.supplied import Display, Fetcher, Inviter, Journal, Overtaken, PanelFinder, no_polls
from groupchat.models import ModelError, Models, Usage
from groupchat.models.client import asking_for_windows
from groupchat.panel import Panel
from groupchat.sources.views import for_the_sandbox
from groupchat.state import Run, State
from groupchat.state.steps import (
    Allot,
    Ask,
    Consult,
    Convene,
    Fetch,
    Invite,
    Record,
    Select,
    Steps,
    UseTool,
    Validate,
    Wait,
)
from groupchat.tools import Toolbox

_SlowStep = Ask | Fetch | Select | UseTool | Consult


@dataclass(frozen=True)
class _Job:
    """A step that is being carried out in a task of its own."""

    step: _SlowStep
    task: asyncio.Task[e.Event]
    dropped: Callable[[], e.Event] | None
    """Gives the event to log if the task is cancelled."""

    @property
    def reads_a_source(self) -> bool:
        return isinstance(self.step, Fetch | Select) or (isinstance(self.step, Ask) and self.step.excerpt is not None)


class Runner:
    """Carries out a discussion's plan, for a host that supplies its log and its display."""

    def __init__(
        self,
        snapshot: Snapshot,
        journal: Journal,
        display: Display,
        models: Models,
        toolbox: Toolbox,
        fetcher: Fetcher,
        find_panel: PanelFinder,
        *,
        output: type[BaseModel] | None = None,
        name: str = "",
        invite: Inviter = no_polls,
    ) -> None:
        """`name` is the discussion's, for traces."""
        self.spans = tracing.spans_for(name)
        self._output, self._invite = output, invite
        self.snapshot, self._fetcher, self._find_panel = snapshot, fetcher, find_panel
        self._journal, self._display, self._models, self._toolbox = journal, display, models, toolbox
        self._jobs: dict[str, _Job] = {}
        self.unshown: list[e.Event] = []
        """The last of the log, which the display has yet to show."""
        self._unread = True
        self._woken = asyncio.Event()
        self._windows_known_for: Panel | None = None

    @property
    def _state(self) -> State:
        return state_of(self.snapshot)

    def nudge(self) -> None:
        """There may be new input."""
        self._unread = True
        self._woken.set()

    async def run(self) -> float | None:
        """Works until nothing is left but to wait for people. Returns the next deadline, or None if there is none."""
        self._unread = True
        await self._settle_orphans()
        planned_for, steps = self._state, next_steps(self._state)
        try:
            while True:
                self._woken.clear()
                if self._state is not planned_for:
                    planned_for, steps = self._state, next_steps(self._state)
                if await self._collect(steps) or await self._show() or await self._hear():
                    continue
                waits = [step for step in steps if isinstance(step, Wait)]
                if late := [wait for wait in waits if wait.deadline <= clock.now()]:
                    await self._commit([late[0].then])
                elif len(waits) == len(steps):
                    return min((wait.deadline for wait in waits), default=None)
                elif (until := await self._start(steps)) is not None:
                    await self._sleep(min([until, *(wait.deadline for wait in waits)]))
        finally:
            await self._cancel(list(self._jobs))

    async def wind_up(self) -> None:
        """After `run` has raised: logs the answers that had come in, and what the calls that it cut off had used."""
        # Whether a tool's call is made again is for the next runner to say.
        self._jobs = {key: job for key, job in self._jobs.items() if isinstance(job.step, Ask)}
        await self._collect(next_steps(self._state))

    async def _settle_orphans(self) -> None:
        """A call whose process died was sent its prompt. Nobody saw how much it wrote."""
        run = self._state.run
        if run and (orphans := [self._orphaned(call) for call in run.calls.unsettled.values()]):
            await self._commit(orphans, unless_unread=False)

    def _orphaned(self, call: e.CallStarted) -> e.CallEnded:
        usd = None
        with suppress(ModelError):
            usd = self._models.describe(call.model).cost(Usage(call.estimate))
        return e.CallEnded(call=call.call, input_tokens=call.estimate, usd=usd)

    async def _collect(self, steps: Steps) -> bool:
        """Logs the answers that have come in, and drops the work that is no longer wanted."""
        wanted = {step.key for step in steps if isinstance(step, _SlowStep)}
        over = [key for key, job in self._jobs.items() if job.task.done() or key not in wanted]
        await self._cancel(over)
        events = []
        for key in over:
            job = self._jobs.pop(key)
            # A source that is no longer wanted may have been deleted, so nothing more of it is stored.
            if not job.task.cancelled() and (key in wanted or not job.reads_a_source):
                events.append(job.task.result())
            elif job.dropped:
                events.append(job.dropped())
        return bool(events) and await self._commit(events, unless_unread=False)

    async def _cancel(self, keys: list[str]) -> None:
        if running := [self._jobs[key].task for key in keys if self._jobs[key].task.cancel()]:
            await asyncio.wait(running)

    async def _show(self) -> bool:
        if not self.unshown:
            return False
        try:
            await self._display.show(self.unshown, self.snapshot)
        except Overtaken:
            self._unread = True
            await self._hear()
        else:
            self.unshown = []
        return True

    async def _hear(self) -> bool:
        if not self._unread:
            return False
        self._unread = False
        events = await self._journal.take(self.snapshot)
        if events is None:
            return False
        self._unread = True
        self.adopt(events)
        return True

    async def _start(self, steps: Steps) -> float | None:
        """Starts what is not yet in flight. Returns the time until which there is nothing more to do."""
        run = self._state.run
        assert run
        until = clock.now() + 60
        if record := next((step for step in steps if isinstance(step, Record)), None):
            until = await self._due(record)
            if until <= clock.now():
                await self._commit(record.events)
                return None
        asks = []
        for step in steps:
            if isinstance(step, Allot | Ask) and self._awaits_windows(run.panel):
                return until
            if isinstance(step, Record | Wait) or (isinstance(step, _SlowStep) and step.key in self._jobs):
                continue
            if isinstance(step, Ask):
                asks.append(step)
            elif isinstance(step, Consult):
                self._launch(step, consult(step, self._state, run))
            else:
                await self._carry_out(run, step)
                return None
        now = clock.now()
        try:
            if (ready := [ask for ask in asks if ask.not_before <= now]) and await self._call(run, ready):
                return None
        except NotYet as wait:
            until = min(until, now + wait.seconds)
        return min([until, *(ask.not_before for ask in asks if ask.not_before > now)])

    def _awaits_windows(self, panel: Panel) -> bool:
        """Whether a provider has yet to say how much one of the panel's models can read. No stop waits for that."""
        if self._windows_known_for is not panel:
            if asking := asking_for_windows(self._models, {one.model for one in (*panel.personas, panel.moderator)}):
                asking.add_done_callback(lambda _: self._woken.set())
                return True
            self._windows_known_for = panel
        return False

    async def _carry_out(self, run: Run, step: UseTool | Fetch | Select | Validate | Allot | Convene | Invite) -> None:
        """Each of these steps writes to the log at once, so the plan has to be asked again after it."""
        match step:
            case UseTool(use, action="vet"):
                await self._commit([vet(use, run.panel, self._toolbox)])
            case UseTool(use):
                if isinstance(tool := runnable(use, run.panel, self._toolbox), e.ToolEnded):
                    await self._commit([tool])
                elif await self._commit([e.ToolStarted(use=use.id)]):
                    sources = for_the_sandbox(self._state, run) if tool.takes_sources else {}
                    self._launch(step, run_tool(use, tool, sources), lambda: interrupted(use))
            case Fetch() | Select():
                try:
                    if await self._commit([step.progress]):
                        self._launch(step, self._work_on_sources(run, step))
                except OverBudget as refusal:
                    await self._commit([e.Ended(reason=e.Reason.BUDGET, detail=str(refusal))])
            case Validate():
                await self._commit([validate(step, self._output)])
            case Allot():
                async with self._failing_if_missing():
                    left = await self._journal.left()
                    await self._commit(
                        [allotting.allot(self._state, run, step, self._models.describe, self._toolbox, left)]
                    )
            case Invite(request):
                await self._commit(await self._invite(run.opened.by, request))
            case Convene():
                if panel := await self._find_panel(step.name):
                    setup = replace(step.setup, panel=panel, seats=(), origin=panel.name)
                else:
                    setup = replace(step.setup, why="")
                await self._commit([e.Framed(setup=setup)])

    def _work_on_sources(self, run: Run, step: Fetch | Select) -> Coroutine[Any, Any, e.Event]:
        if isinstance(step, Fetch):
            return fetch(step, self._fetcher)
        return choose(step, self._state, run, self._models.describe)

    async def _due(self, record: Record) -> float:
        first = record.events[0]
        if record.not_before > clock.now() or not isinstance(first, e.Turn | e.Closing):
            return record.not_before
        return await self._display.due(self.snapshot, first)

    async def _call(self, run: Run, asks: list[Ask]) -> bool:
        """False if it has to wait for the calls in flight, whose reservations will mostly come back."""
        excerpt = asks[0].excerpt
        if excerpt or asks[0].kind.is_side_call:
            asks = asks[:1]
        async with self._failing_if_missing(asks[0]):
            try:
                if excerpt or asks[0].small:
                    calls = [reserving.admit_apart(self._state, run, asks[0], self._models.describe)]
                else:
                    calls = reserving.admit(self._state, run, asks, self._models.describe, self._toolbox)
                if not calls:
                    return False
                calls = await self._log_starts(calls, *([excerpt.progress] if excerpt else []))
            except OverBudget as refusal:
                if excerpt and any(job.reads_a_source for job in self._jobs.values()):
                    return False
                refused = e.Refused(keys=tuple(ask.key for ask in asks), purpose=asks[0].purpose, message=str(refusal))
                await self._commit([await self._with_less_of_the_sources(run, asks[0]) or refused])
                return True
            for call in calls:
                if self.spans:
                    self.spans.called(run, call, clock.now())
                performed = ModelCall(call, self._models, self._state, self._display.on_delta)
                self._launch(call.ask, performed.perform(), performed.dropped)
        return True

    async def _with_less_of_the_sources(self, run: Run, refused: Ask) -> e.Allotted | None:
        if refused.kind.optional or run.reading.allotted is None:
            return None
        left = await self._journal.left()
        return allotting.with_less(self._state, run, self._models.describe, self._toolbox, left)

    async def _log_starts(self, calls: list[reserving.Call], *beside: e.Event) -> list[reserving.Call]:
        """Returns the calls as the host has let them through, or no calls if there is input to read first."""
        while True:
            try:
                return calls if await self._commit([*(call.started for call in calls), *beside]) else []
            except Shortfall as left:
                calls = reserving.shortened(calls, left)

    @asynccontextmanager
    async def _failing_if_missing(self, ask: Ask | None = None) -> AsyncIterator[None]:
        """Ends the run if the panel names a model or a tool that is not there. A side call is only refused."""
        try:
            yield
        except (ModelError, LookupError) as error:
            if ask and ask.kind.is_side_call:
                await self._commit([e.Refused(keys=(ask.key,), purpose=ask.purpose, message=str(error))])
            else:
                await self._commit([e.Ended(reason=e.Reason.FAILED, detail=str(error))])

    def _launch(
        self, step: _SlowStep, work: Coroutine[Any, Any, e.Event], dropped: Callable[[], e.Event] | None = None
    ) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._woken.set())
        self._jobs[step.key] = _Job(step, task, dropped)

    async def _sleep(self, until: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(until - clock.now()):
                await self._woken.wait()

    async def _commit(self, events: Sequence[e.Event], *, unless_unread: bool = True) -> bool:
        stamped = [e.stamped(event) for event in events]
        if not await self._journal.append(stamped, unless_unread=unless_unread):
            self._unread = True
            return False
        self.adopt(stamped)
        return True

    def adopt(self, events: Sequence[e.Event]) -> None:
        """Takes in events that have been logged. A host may log some itself, while this is not running."""
        if self.spans:
            self.spans.follow(events, self._state)
        self.snapshot = self.snapshot.after(events)
        self.unshown += events
