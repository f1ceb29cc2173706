"""The latest verdict, and people's own votes on its options. Those are counted apart from the panel's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from groupchat import events as e
from groupchat.state.run import Run


@dataclass(frozen=True, slots=True)
class Poll:
    """A verdict, with the team's own votes on it."""

    run: int
    """The number of the run that closed with the verdict."""
    opened: e.Opened
    setup: e.Setup
    closing: e.Closing
    is_second_card: bool
    """A late reply reopened its run, which so closed twice."""
    votes: Mapping[str, e.Voted] = field(default_factory=dict)
    """Each person's vote, by their id."""
    has_news: bool = False
    """Something has been said, shown or edited since the card."""
    superseded: "Poll | None" = None
    """The poll on the verdict before this one."""

    @property
    def id(self) -> int:
        """Unlike the run's number, it is not used again after the thread has been erased."""
        return self.opened.seed

    @property
    def verdict(self) -> e.Verdict:
        assert self.closing.verdict, "only a verdict has a poll"
        return self.closing.verdict

    @property
    def recommendation(self) -> str | None:
        return self.verdict.winner

    def voters_for(self, option: str) -> list[e.Person]:
        return [vote.by for vote in self.votes.values() if vote.option == option and vote.by]


def poll_after(poll: Poll | None, event: e.Event, run: Run | None) -> Poll | None:
    """`run` is as it was before the event."""
    if run and isinstance(event, e.Closing) and event.verdict:
        votes = poll.votes if poll and (run.setup.kind == "update" or poll.run == run.number) else {}
        kept = {person: vote for person, vote in votes.items() if vote.option in event.verdict.options}
        before = poll and replace(poll, superseded=None)
        return Poll(run.number, run.opened, run.setup, event, bool(run.ending.reopened), kept, False, before)
    if poll is None:
        return None
    match event:
        case e.Voted(by=e.Person(id=person)):
            return replace(poll, votes={**poll.votes, person: event})
        case e.Said() | e.Shown() | e.Edited() | e.Turn():
            return replace(poll, has_news=True)
        case e.Ended(withheld=True) if run and run.ending.closing and run.ending.closing.verdict:
            return poll.superseded
    return poll
