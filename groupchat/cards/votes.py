"""The panel's vote: the options and every ballot."""

from typing import Literal

from groupchat.values import ModelsWords, SeatName, Value


class Ballot(Value):
    """One voter's choice, with their reason."""

    voter: SeatName
    option: ModelsWords | None
    """None is an abstention."""
    reason: ModelsWords = ""


class Verdict(Value):
    """The options and every ballot. The reasons for the result are on the card."""

    options: tuple[ModelsWords, ...]
    ballots: tuple[Ballot, ...]
    voters: Literal["panel", "judges"] = "judges"
    assumptions: tuple[ModelsWords, ...] = ()
    would_change: ModelsWords = ""

    def votes(self, option: str) -> int:
        return sum(ballot.option == option for ballot in self.ballots)

    @property
    def leaders(self) -> tuple[str, ...]:
        """The options with the most votes: one is a recommendation, more are a tie, none means no vote."""
        most = max(map(self.votes, self.options))
        return tuple(option for option in self.options if most and self.votes(option) == most)

    @property
    def winner(self) -> str | None:
        """The recommended option. None after a tie, or if nobody voted."""
        return self.leaders[0] if len(self.leaders) == 1 else None
