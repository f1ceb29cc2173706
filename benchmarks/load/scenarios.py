"""What the people do, and the check that every thread ended as it should have."""

import asyncio
import random
import time
from dataclasses import dataclass

from benchmarks.load.model import WORDS, Model, opening_words, topic
from benchmarks.load.rig import Rig, Unfinished, open_rig, until
from bot.playground.fake_slack.workspace import Json

MODEL_SECONDS = 2


class Discussion:
    """One mention, in a channel and from a person of its own. Times are by `time.time()`, as a Slack `ts` is."""

    def __init__(self, rig: Rig, number: int) -> None:
        self._slack, self._number = rig.slack, number
        self._channel, self._user = rig.slack.add_channel(f"room-{number}"), rig.slack.add_person(f"Person {number}")
        self._ts = ""
        self.requests = rig.model.requests[number]
        self.stopped: float | None = None

    def mention(self) -> None:
        text = f"<@{self._slack.bot_user_id}> {topic(self._number)}"
        self._ts = self._slack.say(text, channel=self._channel, user=self._user, raw=True)

    def stop(self) -> None:
        self.stopped = float(self._slack.say("stop", channel=self._channel, user=self._user, thread=self._ts, raw=True))

    def _posts(self) -> list[Json]:
        return [message for message in self._slack.thread(self._ts, self._channel) if message.get("bot_id")]

    def _turns(self) -> list[Json]:
        return [post for post in self._posts() if post.get("username")]

    def ended(self) -> bool:
        return any("Ended" in status["text"] for status in self._posts()[:1])

    def verify(self, turns: int) -> None:
        """Each answer that the model finished is in the thread whole, once and in order, and nothing else was asked."""
        texts = [turn["blocks"][0]["text"] for turn in self._turns()]
        found = [(" ".join(text.split()[:2]), len(text.split())) for text in texts]
        wanted = [(opening_words(self._number, turn), WORDS) for turn in range(1, turns + 1)]
        closed = [request.closed is not None for request in self.requests]
        status = self._posts()[0]["text"]
        reason, cut_off = ("stopped", [True]) if self.stopped else ("all turns taken", [])
        if found != wanted or closed != [False] * turns + cut_off or reason not in status:
            raise Unfinished(f"Discussion {self._number} shows {status!r} and {found}. Requests cut off: {closed}.")

    def first_sign(self) -> float:
        return float(self._posts()[0]["ts"]) - float(self._ts)

    def token_to_post(self) -> list[float]:
        finished = [request.last_token for request in self.requests if request.last_token]
        return [float(turn["ts"]) - at for turn, at in zip(self._turns(), finished, strict=True)]

    def stop_to_close(self) -> float:
        closed = self.requests[-1].closed
        assert closed and self.stopped
        return closed - self.stopped


@dataclass(frozen=True)
class Result:
    discussions: list[Discussion]
    most_at_once: int
    """Model requests that were open at the same moment."""
    turns: int
    megabytes: float
    cpu_seconds: float
    round_trips: int


class _Meter:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._cpu, self._trips = rig, rig.cpu_seconds(), rig.round_trips()

    async def finish(self, discussions: list[Discussion], turns: int) -> Result:
        rig = self._rig
        await until(lambda: all(each.ended() for each in discussions), "every discussion to end")
        for discussion in discussions:
            discussion.verify(turns)
        cpu, trips = rig.cpu_seconds() - self._cpu, rig.round_trips() - self._trips
        return Result(discussions, rig.model.most_open, turns * len(discussions), rig.peak_megabytes(), cpu, trips)


async def _warm_up(rig: Rig) -> None:
    """A bot that has been up for a while has already made its first model call."""
    discussion = Discussion(rig, 0)
    discussion.mention()
    await until(lambda: discussion.requests, "the first model call")
    discussion.stop()
    await until(discussion.ended, "the first discussion to stop")


async def _arrive(discussions: list[Discussion], over: float) -> None:
    start = time.time()
    for number, discussion in enumerate(discussions):
        if (wait := start + over * number / len(discussions) - time.time()) > 0:
            await asyncio.sleep(wait)
        discussion.mention()


async def crowd(count: int, turns: int, over: float, words_per_write: int) -> Result:
    """No first turn finishes until every discussion has its model request open."""
    model = Model(MODEL_SECONDS, words_per_write, turns)
    async with open_rig(model, turns) as rig:
        await _warm_up(rig)
        discussions = [Discussion(rig, number) for number in range(1, count + 1)]
        meter = _Meter(rig)
        model.may_finish.clear()
        await _arrive(discussions, over)
        await until(lambda: model.open >= count, f"{count} open model requests")
        model.may_finish.set()
        return await meter.finish(discussions, turns)


async def interrupted(count: int, turns: int, over: float, words_per_write: int) -> Result:
    """Every discussion posts `turns` turns, and is stopped at a random moment in the first half of the next."""
    model, chance = Model(MODEL_SECONDS, words_per_write, turns), random.Random(1)

    async def interrupt(discussion: Discussion, after: float) -> None:
        await until(lambda: len(discussion.requests) > turns, "the turn that is to be stopped")
        await asyncio.sleep(discussion.requests[turns].started + after - time.time())
        discussion.stop()

    async with open_rig(model, turns + 1) as rig:
        await _warm_up(rig)
        discussions = [Discussion(rig, number) for number in range(1, count + 1)]
        meter = _Meter(rig)
        stops = [interrupt(each, chance.uniform(0.1, MODEL_SECONDS / 2)) for each in discussions]
        await asyncio.gather(_arrive(discussions, over), *stops)
        return await meter.finish(discussions, turns)
