"""What one person does in one thread, and the check that it ended as it should have."""

import asyncio
from collections.abc import Callable

from benchmarks.load.model import WORDS, opening_words, topic
from benchmarks.load.rig import Rig
from benchmarks.load.workers import PATIENCE, Unfinished
from bot.playground.fake_slack.workspace import Json


class Discussion:
    """In a channel and from a person of its own. Times are by `time.time()`, as a Slack `ts` is."""

    def __init__(self, rig: Rig, number: int) -> None:
        self._slack, self._number = rig.slack, number
        self._channel, self._user = rig.slack.add_channel(f"room-{number}"), rig.slack.add_person(f"Person {number}")
        self._ts, self._runs = "", 0
        self._calls = rig.model.calls[number]
        rig.watchers[self._channel] = self._calls.changed
        self.requests = self._calls.requests
        self.stopped: float | None = None

    def mention(self) -> None:
        self._ts = self._ask(topic(self._number))

    async def follow_up(self) -> None:
        """It names an agent, so it takes one call and one turn."""
        self._ask(f"Skeptic, what speaks against point {self._runs}?")
        await self.ends()

    def stop(self) -> None:
        self.stopped = float(self._say("stop"))

    async def start_and_hold(self) -> None:
        """Leaves it waiting for the last words of its first turn."""
        self._calls.gate = asyncio.Event()
        self.mention()
        await self.calls(1)

    async def let_finish(self) -> None:
        assert self._calls.gate
        self._calls.gate.set()
        await self.ends()

    @property
    def is_waiting(self) -> bool:
        return [request.state for request in self.requests if not request.closed] == ["open"]

    async def calls(self, count: int) -> None:
        await self._until(lambda: len(self.requests) >= count, f"model call {count}")

    async def ends(self) -> None:
        await self._until(lambda: len(self._endings()) == self._runs, f"the end of run {self._runs}")

    def verify(self, turns: int, *, may_ask_again: bool = False) -> None:
        """Each turn is in the thread whole, once and in order, and nothing else was asked of the model."""
        texts = [turn["blocks"][0]["text"] for turn in self._turns()]
        found = [(" ".join(text.split()[:2]), len(text.split())) for text in texts]
        wanted = [(opening_words(self._number, turn), WORDS) for turn in range(1, turns + 1)]
        requests, endings = [request.state for request in self.requests], self._endings()
        reason, cut_off = ("stopped", ["closed"]) if self.stopped else ("all turns taken", [])
        asked_rightly = may_ask_again or requests == ["answered"] * turns + cut_off
        if found != wanted or not asked_rightly or not all(reason in ending for ending in endings):
            raise Unfinished(f"Discussion {self._number} shows {endings} and {found}. Its requests: {requests}.")

    def first_sign(self) -> float:
        return float(self._posts()[0]["ts"]) - float(self._ts)

    def token_to_post(self) -> list[float]:
        finished = [request.last_token for request in self.requests if request.last_token]
        return [float(turn["ts"]) - at for turn, at in zip(self._turns(), finished, strict=True)]

    def stop_to_close(self) -> float:
        closed = self.requests[-1].closed
        assert closed and self.stopped
        return closed - self.stopped

    def _ask(self, question: str) -> str:
        self._runs += 1
        return self._say(f"<@{self._slack.bot_user_id}> {question}")

    def _say(self, text: str) -> str:
        return self._slack.say(text, channel=self._channel, user=self._user, thread=self._ts or None, raw=True)

    def _posts(self) -> list[Json]:
        return [message for message in self._slack.thread(self._ts, self._channel) if message.get("bot_id")]

    def _turns(self) -> list[Json]:
        return [post for post in self._posts() if post.get("username")]

    def _endings(self) -> list[str]:
        return [post["text"] for post in self._posts() if "Ended" in post["text"]]

    async def _until(self, condition: Callable[[], bool], what: str) -> None:
        try:
            async with asyncio.timeout(PATIENCE):
                while not condition():
                    self._calls.changed.clear()
                    await self._calls.changed.wait()
        except TimeoutError:
            shown = [post["text"][:100] for post in self._posts()[-3:]]
            seen = f"It shows {shown}, and its last requests are {[each.state for each in self.requests[-3:]]}."
            raise Unfinished(f"Discussion {self._number} waited {PATIENCE} s for {what}. {seen}") from None
