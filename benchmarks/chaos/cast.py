"""The people and the model: what they say, and their own record of it."""

import asyncio
import itertools
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from benchmarks.chaos.evidence import Call
from bot.playground.fake_slack.workspace import MAYA, OMAR, YOU
from tests.support import scripted_model
from tests.support.scripted_model import Failure, Raw, Reply, Scripted, event
from tests.support.slack.scripted import ScriptedSlack

MODEL_TIMEOUT = 4

_AGENTS = [{"name": name, "instructions": f"Duty of {name}."} for name in ("Ann", "Bob", "Cy")]
PANELS: list[dict[str, Any]] = [
    {"name": "ring", "agents": _AGENTS, "selection": "round_robin", "closing": "none", "max_turns": 6, "pace": 0},
    {"name": "blind", "agents": _AGENTS, "opening": "blind", "closing": "summary", "max_turns": 6, "pace": 0.3},
]


@dataclass
class Discussion:
    """Its people follow a script that depends only on the seed."""

    number: int
    channel: str
    chance: random.Random
    ts: str = ""
    said: dict[str, str] = field(default_factory=dict)
    """Replies and stops, by `ts`."""

    async def play(self, slack: ScriptedSlack, injected: Counter[str]) -> None:
        chance = self.chance
        script = [f"Remark {self.number}-{count}." for count in range(chance.randint(0, 3))]
        script += ["stop"] * (chance.random() < 0.3)
        async with asyncio.TaskGroup() as deliveries:
            mention = f"@roundtable {chance.choice(PANELS)['name']}: Question {self.number}?"
            self.ts = slack.say(mention, channel=self.channel, deliver=False)
            deliveries.create_task(self._deliver(slack, self.ts, self._delays(), injected))
            for text in script:
                await asyncio.sleep(chance.uniform(0.1, 3))
                user = chance.choice((YOU, MAYA, OMAR))
                ts = slack.say(text, user=user, channel=self.channel, thread=self.ts, deliver=False)
                self.said[ts] = text
                deliveries.create_task(self._deliver(slack, ts, self._delays(), injected))

    def is_over(self, slack: ScriptedSlack) -> bool:
        return any("Ended" in message["text"] for message in slack.thread(self.ts, self.channel))

    def _delays(self) -> list[float]:
        """Before each delivery of a message. One that is held back may be overtaken by the next."""
        first = self.chance.uniform(1, 4) if self.chance.random() < 0.25 else 0
        return [first, self.chance.uniform(0, 4)] if self.chance.random() < 0.25 else [first]

    async def _deliver(self, slack: ScriptedSlack, ts: str, delays: list[float], injected: Counter[str]) -> None:
        for retry, delay in enumerate(delays):
            await asyncio.sleep(delay)
            slack.deliver(self.channel, ts, retry)
            injected["message delivered again later"] += retry


class Model:
    def __init__(self, chance: random.Random, injected: Counter[str]) -> None:
        self._chance, self._injected = chance, injected
        self._serial = itertools.count(1)
        self.calls: dict[int, list[Call]] = defaultdict(list)
        """By the number of their discussion."""
        self.faulty = True

    def respond(self, call: scripted_model.Call) -> Scripted:
        question = re.search(r"Question (\d+)\?", call.system)
        speaker = re.search(r"<task>\nYou are (\w+)", call.user)
        assert question and speaker, call.prompt
        text = f"{'Summary' if speaker[1] == 'Chair' else 'Point'} {next(self._serial)}."
        fault = self._fault(text) if self.faulty and self._chance.random() < 0.08 else None
        self.calls[int(question[1])].append(Call(time.time(), speaker[1], call.prompt, None if fault else text))
        return fault or Reply(text, delay=self._chance.uniform(0.1, 0.6), gap=self._chance.uniform(0.1, 0.4))

    def _fault(self, text: str) -> Scripted:
        faults: dict[str, Scripted] = {
            "model stalled": Raw(event({"content": text}), then="hang"),
            "model broke off": Raw(event({"content": text}), then="drop", gap=0.2),
            "model answered 500": Failure(500),
        }
        name = self._chance.choice(list(faults))
        self._injected[name] += 1
        return faults[name]
