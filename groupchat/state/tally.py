"""The team's own vote on the latest verdict. It is part of the fold, so it decides nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from groupchat import events as e
from groupchat.cards import VerdictCard
from groupchat.names import find
from groupchat.speech.typed import is_thanks
from groupchat.speech.votes import vote_in
from groupchat.state.poll import Poll
from groupchat.state.run import Run


@dataclass(frozen=True, slots=True)
class Voiced:
    """A message or a press that may be a vote."""

    event: e.Said | e.Opened | e.Voted
    question: str
    """The id of the question that it is about. It is empty if no verdict had been given or was on its way."""
    in_the_tally: tuple[str, ...] = ()
    """The options that had letters at the time."""


@dataclass(frozen=True)
class Tally:
    """The latest verdict, with people's own votes on its options. Those are counted apart from the panel's."""

    run: int
    """The number of the run that closed with the verdict."""
    opened: e.Opened
    setup: e.Setup
    closing: e.Closing
    voiced: tuple[Voiced, ...] = ()
    """Votes are counted from these as they read now, so an edit or a deletion changes the count."""
    has_news: bool = False
    """Something other than a vote or thanks has been said, shown or edited since the card."""
    small_talk: frozenset[str] = frozenset()
    """The ids of the votes and the thanks since the card."""
    superseded: "Tally | None" = None
    """The tally on the verdict before this one."""
    poll: Poll | None = None
    """The poll that came before the panel, if anyone answered it. Those answers are the vote, and no other counts."""

    @property
    def id(self) -> int:
        """Unlike the run's number, it is not used again after the thread has been erased."""
        return self.opened.seed

    @property
    def verdict(self) -> e.Verdict:
        assert self.closing.verdict, "only a verdict has a tally"
        return self.closing.verdict

    @property
    def lacks_its_table(self) -> bool:
        return isinstance(self.closing.card, VerdictCard) and self.closing.card.lacks_its_table

    @property
    def was_unreadable(self) -> bool:
        """Whether the model's table, or every one of its ballots, came to nothing."""
        ballots = self.verdict.ballots
        return self.lacks_its_table or (bool(ballots) and not any(one.option or one.chose_none for one in ballots))

    @cached_property
    def votes(self) -> Mapping[str, e.Voted]:
        """Each person's vote, by their id. The one that they sent last counts."""
        if self.poll:
            chosen = ((option, person) for option, people in self.poll.count.items() for person in people)
            return {person.id: e.Voted(by=person, option=option) for option, person in chosen}
        latest = {}
        for one in sorted(self.voiced, key=lambda one: one.event.sent):
            event, options = one.event, self.verdict.options
            option = event.option if isinstance(event, e.Voted) else vote_in(event.text, options, one.in_the_tally)
            if option and event.by and event.by.id:
                latest[event.by.id] = e.Voted(id=event.id, sent=event.sent, by=event.by, option=option)
        return {person: vote for person, vote in latest.items() if vote.option in self.verdict.options}

    @property
    def count(self) -> dict[str, list[e.Person]]:
        """Who voted for each option. A poll's options need not be the verdict's."""
        options = self.poll.count if self.poll else self.verdict.options
        return {one: [vote.by for vote in self.votes.values() if vote.option == one and vote.by] for one in options}


def voiced_by(event: e.Event, run: Run | None, tally: Tally | None) -> tuple[Voiced, ...]:
    """Files a message under the question that is on its way to a verdict, or else under the latest verdict's."""
    live = run if run and not run.ended and run.setup.kind != "follow_up" else None
    match event:
        case e.Said(kind="reply" | "background") if live and (
            live.setup.awaits_a_panel or live.panel.closing == "verdict"
        ):
            question = live.opened.question_id
        case e.Said(kind="reply" | "background") | e.Voted() | e.Opened(setup=e.Setup(kind="follow_up")):
            question = tally.opened.question_id if tally else ""
        case _:
            return ()
    return (Voiced(event, question, tally.verdict.options if tally and tally.opened.question_id == question else ()),)


def tally_after(
    tally: Tally | None, run: Run | None, earlier: tuple[Voiced, ...], event: e.Event, new: tuple[Voiced, ...]
) -> Tally | None:
    """`earlier` is all that may have been a vote before this event, and `new` is what the event adds to that."""
    if run and isinstance(event, e.Closing) and event.verdict:
        questions = (run.opened.question_id,) if tally else (run.opened.question_id, "")
        voiced = tuple(one for one in earlier if one.question in questions)
        if tally and tally.opened.question_id == run.opened.question_id:
            voiced = tally.voiced
        before = tally and replace(tally, superseded=None)
        poll = run.poll if run.poll and run.poll.answers else None
        return Tally(run.number, run.opened, run.setup, event, voiced, superseded=before, poll=poll)
    if tally is None:
        return None
    if new and new[0].question == tally.opened.question_id:
        tally = replace(tally, voiced=tally.voiced + new)
    match event:
        case e.Edited():
            # Format 7 also logged a typed vote as a press, under the id of its message.
            kept = (one for one in tally.voiced if one.event.id != event.target or not isinstance(one.event, e.Voted))
            is_news = not event.keeps_its_name and event.target not in tally.small_talk
            return replace(tally, voiced=tuple(kept), has_news=tally.has_news or is_news)
        case e.Said() if _is_small_talk(event.text, tally.verdict.options):
            return replace(tally, small_talk=tally.small_talk | {event.id})
        case e.Said() | e.Shown() | e.Turn() | e.PollClosed():
            return replace(tally, has_news=True)
        case e.Ended(withheld=True) if run and run.ending.closing and run.ending.closing.verdict:
            return tally.superseded
    return tally


def _is_small_talk(text: str, options: tuple[str, ...]) -> bool:
    return not text or is_thanks(text) or bool(vote_in(text, options, options) or find(text, options))
