"""What a decision is, and how a thread's decisions are stored together. A decision belongs to one question."""

import hashlib
import math
from collections.abc import Container, Sequence
from datetime import date
from itertools import pairwise
from typing import Literal, Self

from pydantic import Field

from bot.store.database import Thread
from bot.store.incoming import Advice, Outcome, Pointer, Version
from bot.store.records import Record
from groupchat import Person, clock
from groupchat import events as e
from groupchat.speech.terms import terms as terms_in

STEMMING = "#2"
"""A term that stands for the way in which terms are made. Change it with that, and decisions are indexed again."""
_FIRST_RETRY_SECONDS = 5


class Post(e.Value):
    """One of our messages that shows a version of a decision, its review or one of its outcomes."""

    ts: str
    version: str
    is_review: bool = False
    outcome: str = ""
    """The id of the outcome that it announces, if it does."""


class Decision(e.Value):
    """What people recorded as the answer to one question, with every amendment."""

    id: str
    thread: Thread
    place: str
    """The id of the channel that may see it, or for a direct message, of the person."""
    starter: Person
    """Who started the thread's first discussion, or else who recorded its first decision."""
    versions: tuple[Version, ...]
    """Oldest first."""
    outcomes: tuple[Outcome, ...] = ()
    """Oldest first. The last one stands."""
    replaced_by: Pointer | None = None
    reviewed: date | None = None
    """The last review date that was announced."""
    review_refused_at: float = 0
    """When Slack first refused the review that is due."""
    posts: tuple[Post, ...] = ()
    announced: dict[str, Post] = Field(default_factory=dict)
    """Posts that may have gone out, by name. They have no `ts` yet, so after a crash they are looked up in Slack."""
    has_unknown_posts: bool = False
    """The last release posted it, and kept no list of those posts."""
    indexed: tuple[str, ...] = Field((), exclude=True)
    """The terms that it was stored with, if it is its thread's only decision."""

    @classmethod
    def of(cls, version: Version, thread: Thread, place: str, starter: Person) -> Self:
        """Makes a decision from its first version. Its id is short enough for a button, and is never used again."""
        id_ = hashlib.sha256(version.id.encode()).hexdigest()[:10]
        return cls(id=id_, thread=thread, place=place, starter=starter, versions=(version,))

    @property
    def current(self) -> Version:
        return self.versions[-1]

    def version(self, id_: str | None) -> Version | None:
        return next((version for version in self.versions if version.id == id_), None)

    @property
    def pointer(self) -> Pointer:
        return Pointer(thread=self.thread, id=self.id, at=self.versions[0].at)

    @property
    def outcome(self) -> Outcome | None:
        return self.outcomes[-1] if self.outcomes else None

    def outcome_with(self, id_: str) -> Outcome | None:
        return next((outcome for outcome in self.outcomes if outcome.id == id_), None)

    @property
    def substance(self) -> tuple[object, ...]:
        """All that a copy of it may show."""
        return self.versions, self.outcomes, self.replaced_by

    def with_outcome(self, outcome: Outcome) -> Self:
        """Adds an outcome. One from a message that has been edited keeps that message's place."""
        first = self.outcome_with(outcome.id)
        placed = outcome.model_copy(
            update={"at": first.at, "review": first.review} if first else {"review": self.reviewed}
        )
        return self.model_copy(update={"outcomes": tuple({one.id: one for one in (*self.outcomes, placed)}.values())})

    def amended(self, version: Version) -> Self:
        versions = sorted((*self.versions, version), key=lambda each: each.at)
        return self.model_copy(update={"versions": tuple(versions), "review_refused_at": 0})

    def with_post(self, post: Post) -> Self:
        """Lists a post that has gone out. If that is the review, the review is done."""
        posts = tuple({each.ts: each for each in (*self.posts, post)}.values())
        reviewed = {"reviewed": self.current.review, "review_refused_at": 0} if post.is_review else {}
        return self.model_copy(update={"posts": posts, **reviewed})

    @property
    def may_be_two(self) -> bool:
        """Whether a typed line replaced the choice. Its writer may have meant it as a second decision."""
        if len(self.versions) < 2 or not self.current.message or self.outcomes:
            return False
        earlier = self.versions[-2]
        return earlier.message != self.current.message and earlier.choice != self.current.choice

    @property
    def awaits_review(self) -> bool:
        return self.stands and self.current.review not in (None, self.reviewed)

    @property
    def stands(self) -> bool:
        return self.replaced_by is None and not (self.outcome and self.outcome.result == "reversed")

    @property
    def awaits_outcome(self) -> bool:
        """Whether its review has been posted, and neither answered nor put off."""
        is_posted = self.reviewed is not None and self.reviewed == self.current.review
        return self.stands and is_posted and all(outcome.review != self.reviewed for outcome in self.outcomes)

    @property
    def reviewer(self) -> Person:
        """Whom a review asks."""
        return self.current.owner or self.versions[0].by

    @property
    def review_posted(self) -> float:
        return max((float(post.ts) for post in self.posts if post.is_review), default=0)

    @property
    def seconds_to_review(self) -> float:
        """A review that Slack has refused is tried again, the less often the longer that has gone on."""
        wait = self.current.review_at - clock.now()
        if wait <= 0 and self.review_refused_at:
            return max(_FIRST_RETRY_SECONDS, (clock.now() - self.review_refused_at) / 4)
        return max(0, wait)

    def who_may_delete(self, admins: Container[str]) -> list[Person]:
        """Lists them, apart from the admins. The owner is one only if named by someone who had that right."""
        always = (self.starter, self.versions[0].by)
        owner = self.versions[0].owner
        for before, version in pairwise(self.versions):
            if _id_of(version.owner) != _id_of(before.owner):
                had_the_right = version.by.id in admins or version.by.id in map(_id_of, (*always, owner))
                owner = version.owner if had_the_right else None
        return list({person.id: person for person in (*always, owner) if person}.values())

    def terms(self) -> tuple[str, ...]:
        """Gives the terms by which it is found. What it was amended from still finds it."""
        current = self.current
        texts = [text for version in self.versions for text in (version.advice.question, version.choice)]
        texts += [current.reason, current.owner.name if current.owner else ""]
        texts += (self.outcome.result, self.outcome.note) if self.outcome else ()
        return (STEMMING, *terms_in(" ".join(texts)), *([awaits(self.reviewer.id)] if self.awaits_outcome else ()))

    def count_of(self, terms: Sequence[str]) -> int:
        """Says how many of these terms it has."""
        return len(set(terms).intersection(self.indexed if STEMMING in self.indexed else self.terms()))


def awaits(user: str) -> str:
    """Gives the term of the decisions whose review awaits this person. No word has such a term."""
    return f"@{user}"


def _id_of(person: Person | None) -> str:
    return person.id if person else ""


def on_question(decisions: Sequence[Decision], advice: Advice) -> Decision | None:
    """Finds the latest, since one that has had its outcome may have been replaced."""
    return next((each for each in reversed(decisions) if each.current.advice.has_same_question(advice)), None)


def meant_by(decisions: Sequence[Decision], id_: str, posted: str) -> Decision | None:
    """Finds the decision that a button belongs to. The last release's have no id, so the post's time tells."""
    if id_:
        return next((each for each in decisions if each.id == id_), None)
    earlier = [
        (version.at, each) for each in decisions for version in each.versions if version.at <= float(posted or 0)
    ]
    return max(earlier, key=lambda pair: pair[0])[1] if earlier else None


class Outline(e.Value):
    """What a thread's record has in every version, which is enough to delete it."""

    place: str = ""
    starter: Person | None = None
    indexed: tuple[str, ...] = ()
    """Its terms as they were when it was saved, so that a release that makes them differently can still remove them."""
    indexed_at: int = 0


class ThreadDecisions(Outline, Record):
    """The stored record of a thread's decisions."""

    v: Literal[2] = 2  # type: ignore[assignment]
    decisions: tuple[Decision, ...]


class _Version1(Outline, Record):
    """A thread's one decision, in which a later question's answer took the place of an earlier one's."""

    thread: Thread
    starter: Person
    versions: tuple[Version, ...]
    reviewed: date | None = None

    def split(self) -> tuple[Decision, ...]:
        by_question: dict[str, Decision] = {}
        replaced_at = [*(version.at for version in self.versions[1:]), -math.inf]
        for version, until in zip(self.versions, replaced_at, strict=True):
            earlier = by_question.get(version.advice.question)
            made = earlier.amended(version) if earlier else Decision.of(version, self.thread, self.place, self.starter)
            was_announced = version.review == self.reviewed or version.review_at < until
            fields = {"reviewed": version.review if was_announced else None, "has_unknown_posts": True}
            by_question[version.advice.question] = made.model_copy(update=fields)
        return tuple(by_question.values())


def read(text: str) -> list[Decision] | None:
    """Gives the decisions in a stored record, oldest first, or None if a later release wrote it."""
    record = ThreadDecisions.read(text) or _Version1.read(text)
    if record is None:
        return None
    decisions = record.split() if isinstance(record, _Version1) else record.decisions
    if len(decisions) == 1:
        return [decisions[0].model_copy(update={"indexed": record.indexed})]
    return list(decisions)


def write(decisions: Sequence[Decision]) -> str:
    """Gives the record to store for a thread's decisions. It is empty if there are none."""
    if not decisions:
        return ""
    return ThreadDecisions(
        place=decisions[0].place,
        starter=decisions[0].starter,
        indexed=terms_of(decisions),
        indexed_at=int(max(decision.current.at for decision in decisions)),
        decisions=tuple(decisions),
    ).model_dump_json()


def terms_of(decisions: Sequence[Decision]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for decision in decisions for term in decision.terms()))
