"""A team that votes on a verdict and records its decision, and the checks that all of it was kept as they meant it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.chaos.cast import Discussion
from benchmarks.chaos.evidence import Post
from benchmarks.chaos.model import OPTIONS
from benchmarks.chaos.violations import Findings, Kind
from bot.decisions.record import Decision
from bot.playground.fake_slack.workspace import Json
from tests.support.world import body, buttons

ONE_IN = 6
"""One discussion in so many is a meeting."""
_ACTS = 10
_PATIENCE = 240
_REASON = "Trains."


class Vote(NamedTuple):
    sent: float
    by: str
    option: str | None
    """None for a line that must not be counted."""


@dataclass
class Intent:
    """What a team meant to leave behind."""

    votes: dict[str, Vote] = field(default_factory=dict)
    """By the `ts` of a typed vote, or by the time of a press."""
    choices: list[str] = field(default_factory=list)
    """Each version of its decision, in order."""
    question: str = ""
    is_deleted: bool = False

    def voters_for(self, option: str) -> set[str]:
        latest = {vote.by: vote.option for vote in sorted(self.votes.values()) if vote.option}
        return {by for by, voted in latest.items() if voted == option}


@dataclass
class Meeting(Discussion):
    """A discussion that ends in a verdict. It has people of its own, since a person has one form open at a time."""

    intent: Intent = field(default_factory=Intent)
    _people: dict[str, str] = field(default_factory=dict)

    async def play(self) -> None:
        names = [f"{name}{self.number}" for name in ("Ida", "Jo", "Kai")]
        self._people = {name: self.slack.add_person(name) for name in names}
        async with self._deliveries:
            self._say(f"@roundtable verdict: Question {self.number}?", user=self._people[names[0]])
            await self._until(lambda: self.is_over)
            if await self._until(lambda: self._post_with("Your team's vote"), 30):
                for _ in range(_ACTS):
                    await asyncio.sleep(self.chance.uniform(0, 0.6))
                    await self._vote(self.chance.choice(names), self.chance.choice(OPTIONS))
                await self._decide(*names)

    async def _vote(self, name: str, option: str) -> None:
        votes, user = self.intent.votes, self._people[name]
        own = [ts for ts, vote in votes.items() if vote.by == name and not ts.startswith("press")]
        act = self.chance.choice(["pressed", "typed", "typed with a condition", *(["edited", "deleted"] * bool(own))])
        self.injected[f"vote {act}"] += 1
        if act == "pressed":
            await self._press("Your team's vote", f"Vote {'AB'[OPTIONS.index(option)]}: {option}", user)
            now = self.slack.workspace.next_ts()
            votes[f"press {now}"] = Vote(float(now), name, option)
        elif act == "edited":
            counts, ts = self.chance.random() < 0.5, self.chance.choice(own)
            self.slack.edit(self.channel, ts, f"I vote {option}" if counts else "Never mind.")
            votes[ts] = Vote(float(ts), name, option if counts else None)
        elif act == "deleted":
            self.slack.delete(self.channel, ts := self.chance.choice(own))
            del votes[ts]
        else:
            ts = self._say(f"I vote {option}" if act == "typed" else f"I vote {option}, if it is cheap", user=user)
            votes[ts] = Vote(float(ts), name, option if act == "typed" else None)

    async def _decide(self, first: str, second: str, third: str) -> None:
        intent, people = self.intent, self._people
        intent.question = f"Question {self.number}?"
        await self._type_decision(f"Plan {self.number}, owner @{second}", people[first])
        intent.choices.append(intent.choices[0])
        while not self._post_with(_REASON):
            await self._press("Recorded by", "Amend", people[second])
            if await self._until(lambda: self.slack.modal(people[second]), 5):
                while self.slack.modal(people[second]) and not self._post_with(_REASON):
                    await self.slack.submit({"reason": _REASON}, people[second])
                    await asyncio.sleep(0.5)
                await self._until(lambda: self._post_with(_REASON))
        await self._type_decision(f"Another plan {self.number}, review today", people[third])
        self.injected["decision recorded and amended twice"] += 1
        await self._until(lambda: self._post_with("due for review"))
        ending = (1 + self.number // ONE_IN) % 3
        if ending == 1:
            self.slack.delete(self.channel, self.ts)
            intent.question = ""
            self.injected["question of a decision deleted"] += 1
        elif ending == 2:
            await self._press("Another plan", "Delete", people[second])
            intent.is_deleted = True
            self.injected["decision deleted"] += 1

    async def _type_decision(self, text: str, user: str) -> None:
        self.intent.choices.append(text)
        self._say(f"@roundtable decided: {text}", user=user)
        await self._until(lambda: self._post_with(text))

    async def _press(self, text: str, label: str, user: str) -> None:
        """Presses until the bot acknowledges it. Slack never sends a click again, but shows the person a warning."""
        while (post := self._post_with(text)) and label in buttons(post):
            self.slack.click(self.channel, post["ts"], label, user)
            sent = self.slack.delivery.envelopes[-1]
            if await self._until(lambda sent=sent: sent.acked_at, 4):
                return
            self.injected["click that was not acknowledged"] += 1

    def _post_with(self, text: str) -> Json | None:
        posts = (one for one in reversed(self.slack.thread(self.ts, self.channel)) if one.get("bot_id"))
        return next((one for one in posts if text in body(one)), None)

    async def _until(self, predicate: Callable[..., object], seconds: float = _PATIENCE) -> bool:
        with suppress(TimeoutError):
            return bool(await self.slack.until(predicate, seconds))
        return False


def findings(intent: Intent, posts: Sequence[Post], stored: Sequence[Decision]) -> Findings:
    if intent.choices:
        shown = [post for post in posts if not post.deleted]
        yield from _tally(intent, shown)
        yield from _decision(intent, stored)
        yield from _decision_posts(intent, shown)


def _tally(intent: Intent, posts: Sequence[Post]) -> Findings:
    lines = next(post.text for post in posts if post.name.startswith("tally-")).splitlines()
    for option in OPTIONS:
        line, voters = next(line for line in lines if f". {option} — " in line), intent.voters_for(option)
        if f"*{len(voters)}*" not in line or not all(voter in line for voter in voters):
            yield Kind.MISCOUNTED, f"the tally has {line!r}, and its voters are {sorted(voters)}"


def _decision(intent: Intent, stored: Sequence[Decision]) -> Findings:
    choices = [[version.choice for version in decision.versions] for decision in stored]
    if choices != ([] if intent.is_deleted else [intent.choices]):
        yield Kind.DECISION_WRONG, f"it has the versions {choices}, and people recorded {intent}"
    for decision in stored:
        questions = {version.advice.question for version in decision.versions}
        if decision.current.reason != _REASON or not decision.current.owner or questions != {intent.question}:
            yield Kind.DECISION_WRONG, f"it is now {decision.current}"


def _decision_posts(intent: Intent, posts: Sequence[Post]) -> Findings:
    """Each version and the review are posted once. Only the last version and its review may look current."""
    ours = [post for post in posts if post.name.startswith(("decision-", "review-"))]
    kinds = Counter(post.name.partition("-")[0] for post in ours)
    if kinds != {"decision": len(intent.choices), "review": 1}:
        yield Kind.DECISION_WRONG, f"its posts are {dict(kinds)}"
    for place, post in enumerate(ours):
        is_current = place >= len(intent.choices) - 1 and not intent.is_deleted
        is_marked = "No longer current" in post.text or "has been deleted" in post.text
        if post.has_buttons != is_current or is_marked == is_current:
            yield Kind.STALE_POST, f"post {post.name} reads {post.text!r}"
    if not intent.question and (repeats := [post.name for post in posts if "Question:* Question" in post.text]):
        yield Kind.STALE_POST, f"posts {repeats} still have the deleted question"
