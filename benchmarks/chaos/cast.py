"""The people: what they say and attach, and their own record of it."""

import asyncio
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from aiohttp import web

from benchmarks.chaos.model import AT_LENGTH
from bot.playground.fake_slack.workspace import MAYA, OMAR, YOU, Json
from tests.support.slack.scripted import ScriptedSlack

_AGENTS = [{"name": name, "instructions": f"Duty of {name}."} for name in ("Ann", "Bob", "Cy")]
PANELS: list[dict[str, Any]] = [
    {"name": "ring", "agents": _AGENTS, "selection": "round_robin", "closing": "none", "max_turns": 6, "pace": 0},
    {"name": "blind", "agents": _AGENTS, "opening": "blind", "closing": "summary", "max_turns": 6, "pace": 0.3},
]
VERDICT = PANELS[0] | {"name": "verdict", "closing": "verdict", "voters": "judges", "max_turns": 1}
_PEOPLE = (YOU, MAYA, OMAR)
_FLOOD = 30


class Plot(Enum):
    """What sets a discussion apart. They take these in turn, so that even a short run has them all."""

    PLAIN = auto()
    LONG_TURN = auto()
    FILE_WITH_MENTION = auto()
    FLOOD = auto()
    FILE_WITH_REPLY = auto()


async def _slow_file(request: web.Request) -> web.Response:
    await asyncio.sleep(float(request.query["seconds"]))
    return web.Response(text=request.match_info["text"])


SLOW_FILES = web.get("/slow/{text}", _slow_file)
"""For the stand-in to serve, since the bot fetches files only from Slack's own host."""


@dataclass
class Discussion:
    """Its people follow a script that depends only on the seed."""

    number: int
    channel: str
    chance: random.Random
    slack: ScriptedSlack
    injected: Counter[str]
    ts: str = ""
    said: dict[str, str] = field(default_factory=dict)
    """Replies and stops, by `ts`."""
    attached: dict[str, str] = field(default_factory=dict)
    """What each file holds, by the words that it came with."""
    _deliveries: asyncio.TaskGroup = field(default_factory=asyncio.TaskGroup)

    async def play(self) -> None:
        chance = self.chance
        cycle, place = divmod(self.number, len(Plot))
        plot, is_slow = list(Plot)[place], cycle % 2 == 0
        question, panel = f"Question {self.number}?", chance.choice(PANELS)["name"]
        async with self._deliveries:
            if plot is Plot.LONG_TURN:
                self._say(f"@roundtable ring: {question} {AT_LENGTH}")
                await self._interrupt_the_long_turn()
                return
            files = self._attach(question, is_slow) if plot is Plot.FILE_WITH_MENTION else []
            self._say(f"@roundtable {panel}: {question}", files)
            for _ in range(chance.randint(0, 3)):
                await asyncio.sleep(chance.uniform(0.1, 3))
                self._say(self._remark())
            if plot is Plot.FILE_WITH_REPLY:
                await asyncio.sleep(chance.uniform(0.1, 2))
                self._say(self._remark(), self._attach(self._remark(), is_slow))
            if plot is Plot.FLOOD:
                self.injected["flood of replies"] += 1
                for _ in range(_FLOOD):
                    await asyncio.sleep(0.03)
                    self._say(self._remark())
            if chance.random() < 0.3:
                await asyncio.sleep(chance.uniform(0.1, 3))
                self._say("stop")

    @property
    def is_over(self) -> bool:
        return any("Ended" in message["text"] for message in self.slack.thread(self.ts, self.channel))

    def _remark(self) -> str:
        return f"Remark {self.number}-{len(self.said)}."

    async def _interrupt_the_long_turn(self) -> None:
        def has_begun() -> bool:
            return any("Detail" in message["text"] for message in self.slack.thread(self.ts, self.channel))

        with suppress(TimeoutError):
            await self.slack.until(lambda: has_begun() or self.is_over, 60)
        if has_begun() and (self.number < len(Plot) or self.chance.random() < 0.5):
            self.injected["stop during a long turn"] += 1
            self._say("stop")

    def _attach(self, words: str, is_slow: bool) -> list[object]:
        text = self.attached[words] = f"Figures-{self.number}-{len(self.said)}."
        if not is_slow:
            self.injected["file attached"] += 1
            return [("figures.txt", text.encode(), "text/plain")]
        self.injected["file attached that is slow to download"] += 1
        url = f"{self.slack.url}slow/{text}?seconds={self.chance.uniform(2, 8)}"
        described: Json = {"id": f"F{self.number}", "name": "figures.txt", "mimetype": "text/plain", "size": len(text)}
        return [described | {"url_private_download": url}]

    def _say(self, text: str, files: list[object] | None = None, user: str = "") -> str:
        how = {"user": user or self.chance.choice(_PEOPLE), "channel": self.channel, "thread": self.ts or None}
        ts = self.slack.say(text, files=files or (), deliver=False, **how)
        if self.ts:
            self.said[ts] = text
        else:
            self.ts = ts
        self._deliveries.create_task(self._deliver(ts, self._delays()))
        return ts

    def _delays(self) -> list[float]:
        """Before each delivery of a message. One that is held back may be overtaken by the next."""
        first = self.chance.uniform(1, 4) if self.chance.random() < 0.25 else 0
        return [first, self.chance.uniform(0, 4)] if self.chance.random() < 0.25 else [first]

    async def _deliver(self, ts: str, delays: list[float]) -> None:
        for retry, delay in enumerate(delays):
            await asyncio.sleep(delay)
            self.slack.deliver(self.channel, ts, retry)
            self.injected["message delivered again later"] += retry
