"""The faults in the processes, Redis, Slack and the provider. Each is counted when it happens, not when planned."""

import asyncio
import itertools
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from benchmarks.chaos.fleet import Fleet, Process
from benchmarks.chaos.model import Model
from bot.playground.fake_slack.workspace import Json
from tests.support.redis_server import RedisServer
from tests.support.scripted_model import Failure
from tests.support.slack.scripted import ScriptedSlack

LEASE_SECONDS = 3

_POST = "chat.postMessage"
_AT_START_UP = ("auth.test", "apps.connections.open")
# A 429 holds up every worker for a second, so more of them would leave little else to happen.
_REFUSALS = {"429": 0.01, "500": 0.03, "drop_before": 0.01}
_AFTER_POSTING = {"drop_after": 0.04, "internal_error_after": 0.01}
_NAMES = {
    "429": "Slack answered 429",
    "500": "Slack answered 500",
    "drop_before": "Slack dropped a request",
    "drop_after": "Slack took a post and dropped the connection",
    "internal_error_after": "Slack took a post and answered internal_error",
}


class Havoc:
    def __init__(
        self, seed: int, slack: ScriptedSlack, redis: RedisServer, fleet: Fleet, model: Model, injected: Counter[str]
    ) -> None:
        self._plan, self._chance = random.Random(f"{seed} plan"), random.Random(f"{seed} havoc")
        self._slack, self._redis, self._fleet, self._injected = slack, redis, fleet, injected
        self._model, self._one_outage = model, asyncio.Lock()
        self._at_next_post: list[Callable[[], None]] = []
        self.freezes: list[tuple[float, float]] = []

    async def wreak(self, over: Callable[[], bool]) -> None:
        """Deals whole rounds of every fault until it is `over`, and returns with everything mended."""
        self._slack.fault_hook = self._slack_fault
        deck = [self._kill, self._terminate, self._freeze, self._freeze, self._crash_redis, self._drop_sockets]
        deck += [self._overload_provider, self._limit_provider]
        while not over():
            async with asyncio.TaskGroup() as under_way:
                for fault in self._plan.sample(deck, len(deck)):
                    await asyncio.sleep(self._plan.uniform(1, 2.5))
                    under_way.create_task(fault(self._plan.random()))
        self._slack.fault_hook = None

    def _slack_fault(self, method: str, _: Json) -> str | None:
        if method in _AT_START_UP:
            return None
        while method == _POST and self._at_next_post:
            self._at_next_post.pop()()
        odds = _REFUSALS | (_AFTER_POSTING if method == _POST else {})
        roll = self._chance.random()
        for how, bound in zip(odds, itertools.accumulate(odds.values()), strict=True):
            if roll < bound:
                self._injected[_NAMES[how]] += 1
                return how
        return None

    async def _mid_post(self, act: Callable[[], None]) -> None:
        """Acts while Slack holds a post that it has not yet answered, which is the worst moment, if one comes soon."""
        done = asyncio.Event()

        def once() -> None:
            if not done.is_set():
                done.set()
                act()

        self._at_next_post.append(once)
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), 1)
        once()

    async def _strike(self, blow: Callable[[Process], None]) -> Process:
        """Waits until it would leave a worker standing."""
        struck: list[Process] = []

        def strike() -> None:
            if len(serving := self._fleet.serving) > 1:
                struck.append(self._chance.choice(serving))
                blow(struck[0])

        while not struck:
            await self._mid_post(strike)
        return struck[0]

    async def _kill(self, _: float) -> None:
        await self._strike(Process.kill)
        self._injected["worker killed"] += 1

    async def _terminate(self, _: float) -> None:
        await self._strike(Process.terminate)
        self._injected["worker sent SIGTERM"] += 1

    async def _freeze(self, severity: float) -> None:
        """From half a lease to two and a half, so that most wake to find their threads taken."""
        process = await self._strike(Process.freeze)
        since = time.time()
        await asyncio.sleep(LEASE_SECONDS * (0.5 + 2 * severity))
        self.freezes.append((since, time.time()))
        process.thaw()
        self._injected["worker frozen and thawed"] += 1

    async def _crash_redis(self, severity: float) -> None:
        await self._mid_post(self._redis.kill)
        await asyncio.sleep(LEASE_SECONDS * (0.1 + 1.2 * severity))
        await asyncio.to_thread(self._redis.start)  # Slack's clock must not stop meanwhile.
        self._injected["Redis killed and restarted"] += 1

    async def _drop_sockets(self, _: float) -> None:
        await self._slack.until(lambda: self._slack.connections, 60)
        self._injected["socket dropped"] += self._slack.connections
        self._slack.drop_sockets()

    async def _overload_provider(self, severity: float) -> None:
        """For longer than a few quick retries would last."""
        await self._outage(Failure(503), 7 + 3 * severity)

    async def _limit_provider(self, severity: float) -> None:
        seconds = round(2 + 3 * severity)
        await self._outage(Failure(429, headers={"Retry-After": str(seconds)}), seconds)

    async def _outage(self, answer: Failure, seconds: float) -> None:
        async with self._one_outage:
            self._model.outage = answer
            await asyncio.sleep(seconds)
            self._model.outage = None
        self._injected[f"provider's outage with {answer.status}"] += 1
