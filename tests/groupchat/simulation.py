"""The real runner between a journal in memory, a model in process and a clock that never has to be waited for."""

import asyncio
import json
import random
from collections import deque
from unittest.mock import patch

from groupchat import clock
from groupchat import events as e
from groupchat.acts import Chose, InputContext, Typed
from groupchat.catalog import PanelSet, builtin_panel
from groupchat.engine.runner import Runner
from groupchat.host.snapshot import Snapshot, state_of
from groupchat.models import Completion, Fault, ModelError, ModelInfo, Price, ToolCall, Usage, estimate_tokens
from groupchat.sections import Section
from groupchat.sources.documents import Document, Picture, Unread
from groupchat.steering.inputs import interpret
from groupchat.tools import Toolbox, tool

LINES = (
    "PASS",
    "Thanks!",
    "Fine.\nAGREED",
    "DONE",
    "A bug, @Bob?",
    "@Ann?",
    "APPROVED",
    "NOT APPROVED",
    "",
    "Hm.\nASK: When?",
    "ASK: Who?",
    "✋ May is wrong.",
)
DANA = e.Person(id="U1", name="Dana")
COMPARING = {key: value for key, value in builtin_panel("compare") if key != "budget"}
LONGEST_LOG = 1500


async def look() -> str:
    await asyncio.sleep(0)
    return "Seen. " * 500


@tool(approval=True)
async def pay() -> str:
    return "Paid."


class Simulation:
    """It is the runner's journal, display, models and clock at once.

    `inputs` are (events to let pass, act). A number is a reply with a file of that size.
    """

    on_delta = None

    def __init__(self, log, inputs, seed, failures):
        self.log, self.inbox, self.billed = list(log), deque(), []
        self.stop_stored_at = None
        """The length of the log when a stop reached the inbox."""
        self._inputs, self._since = deque(inputs), len(log)
        self._dice, self._failures = random.Random(seed), failures
        self._tokens_per_estimated = (1, 3)[seed % 2]
        self._now = max(event.at for event in log)
        self.runner = Runner(Snapshot().after(log), self, self, self, Toolbox([look, pay]), self.fetch, self.find_panel)

    def play(self):
        async def drive():
            async with asyncio.timeout(20):
                while (deadline := await self.runner.run()) is not None:
                    if self._inputs:
                        self._deliver()
                    else:
                        self._now = deadline

        with clock.set_to(self.time), patch("groupchat.retries._LONGEST_DELAY", 2):
            asyncio.run(drive())
        return self

    def time(self):
        self._now += 3  # Longer than any pause between retries.
        return self._now

    def _deliver(self):
        _, act = self._inputs.popleft()
        if act == Typed("stop") and self.stop_stored_at is None:
            self.stop_stored_at = len(self.log)
        self.inbox.append(act)
        self._since = len(self.log)

    def _people_write(self):
        while self._inputs and len(self.log) - self._since >= self._inputs[0][0]:
            self._deliver()
            if self._dice.random() < 0.7:  # A nudge can be lost.
                self.runner.nudge()

    @property
    def state(self):
        return state_of(self.runner.snapshot)

    async def left(self):
        return None

    async def take(self, snapshot):
        if not self.inbox:
            return None
        meaning = self._meaning(self.inbox.popleft(), self.state)
        events = [event.model_copy(update={"at": self.time()}) for event in meaning]
        self.log += events
        return events

    def _meaning(self, act, state):
        """A choice becomes one of those that are open, or a time-out."""
        if isinstance(act, Chose) and state.live and state.live.audience.waits:
            waiting = self._dice.choice(list(state.live.audience.waits.values()))
            act = Chose(waiting.id, self._dice.choice([*waiting.choices, *waiting.choices, None]))
            if act.choice is None:
                return [e.Answered(wait=waiting.id, choice=None)]
        if isinstance(act, int):
            shown = e.Shown(id=f"{len(self.log)}:file", name="plan.txt", where=str(act))
            return [shown, *self._meaning(Typed("See this."), state)]
        meaning = interpret(InputContext(DANA, PanelSet({}, {}, state.run.panel), 0, listens=True, state=state), act)
        return meaning if isinstance(meaning, list) else []

    async def append(self, events, *, unless_unread):
        assert len(self.log) < LONGEST_LOG, "The discussion does not end."
        self._people_write()
        if unless_unread and self.inbox:
            return False
        self.log += events
        return True

    async def due(self, state, event):
        return 0

    async def show(self, events, state):
        self._people_write()

    async def fetch(self, shown, space):
        """A source's `where` is its length."""
        await asyncio.sleep(0)
        if self._dice.random() < 0.2:
            raise Unread("it is damaged")
        pictures = (Picture(label="a scan", jpeg="AAAA"),) * self._dice.choice([0, 0, 2])
        text = Document.of("A line of it.\n" * (int(shown.where) // 14)).sections
        return Document((*text, *(Section("", describes=picture.label) for picture in pictures)), pictures)

    async def find_panel(self, name):
        panel = self.state.run.panel
        return self._dice.choice([None, panel, panel.model_copy(update=COMPARING)])

    def describe(self, name):
        prices = {"plain": Price(input=2, output=8), "dear": Price(input=15, output=75), "unpriced": None}
        return ModelInfo(name or "plain", prices[name or "plain"], 8000, 600)

    async def complete(self, request, on_delta):
        for _ in range(self._dice.randrange(4)):
            await asyncio.sleep(0)
        if self._dice.random() < self._failures:
            fault, billed = self._dice.choice(list(Fault)), self._dice.random() < 0.5
            outage = fault in (Fault.BUSY, Fault.UNREACHABLE) and not billed
            raise ModelError(fault, "It failed.", billed=billed, outage=outage)
        read = sum(map(estimate_tokens, (request.system, *request.transcript, request.task)))
        read *= self._tokens_per_estimated
        usage = Usage(read, self._dice.choice([min(20, request.max_tokens), request.max_tokens]))
        self.billed.append((usage, self.describe(request.model).price))
        if request.tools and self._dice.random() < 0.6:
            names = self._dice.choices(["look", "pay", "nothing"], k=self._dice.randint(1, 3))
            return Completion("", usage, tool_calls=tuple(ToolCall(str(n), name, "{}") for n, name in enumerate(names)))
        return Completion(self._answer(request.schema), usage)

    def _answer(self, schema):
        pick = self._dice.choice
        if not schema or self._dice.random() < 0.2:
            return pick(LINES) if self._dice.random() < 0.4 else f"Point {len(self.log)}."
        if schema["title"] == "table":
            cell = {"criterion": "Ready", "quote": "do we launch"}
            cells = [{**cell, "option": option, "value": pick(["yes", "no", ""])} for option in ("May", "June")]
            return json.dumps({"criteria": [{"name": "Ready", "kind": "must"}], "cells": cells})
        choices = {key: pick(field["enum"]) for key, field in schema["properties"].items() if "enum" in field}
        if choices:
            choices |= {"role": pick(["Nurse", "Ann", "Chair", ""]), "roles": pick([[], [], ["we"], ["we", "do"]])}
            choices["answers"] = pick([True, False, None])
        return json.dumps(choices or {"options": ["May", "June"], "criteria": [{"met": pick([True, False])}]})
