"""The course of a run."""

from typing import Literal

from groupchat.events.base import Input, Logged, Person, Reason, Value
from groupchat.models import ToolCall
from groupchat.panel.stored import LoggedPanel


class Framed(Logged):
    """What framing settled. Each field takes the place of the one in `Opened`."""

    type: Literal["framed"] = "framed"
    panel: LoggedPanel
    origin: str
    why: str = ""
    short: bool = False
    follow_up: bool = False
    to: str | None = None
    options: tuple[str, ...] = ()
    cast: tuple[str, ...] = ()
    may_cast: bool = False


class Cast(Logged):
    """The panel, with the roles that were asked for or with an advocate for each option that is `compared`."""

    type: Literal["cast"] = "cast"
    panel: LoggedPanel
    compared: tuple[str, ...] = ()


class Language(Logged):
    """A model has named the asker's language."""

    type: Literal["language"] = "language"
    code: str


class ErrandDone(Logged):
    """Whatever came of it is logged along with this."""

    type: Literal["errand_done"] = "errand_done"
    key: str


class Chosen(Logged):
    type: Literal["chosen"] = "chosen"
    speaker: str
    why: str
    slot: int | None = None
    """The place in the panel's pattern that this choice fills."""


class Check(Value):
    """What a checker made of a draft."""

    approved: bool
    open_points: tuple[str, ...] = ()


class Turn(Logged):
    """A finished turn, released for everyone to see."""

    type: Literal["turn"] = "turn"
    speaker: str
    text: str
    check: Check | None = None
    succeeded: bool | None = None
    """Whether the turn's last tool call worked, if it made any."""
    note: str = ""
    """The end of `text` that is ours and not the speaker's. It says what was left out."""
    cut: bool = False
    """The speaker's words break off."""
    questions: tuple[str, ...] = ()
    """Those at the end of `text` that the run will stop for."""


class Passed(Logged):
    """A speaker had nothing to add."""

    type: Literal["passed"] = "passed"
    speaker: str


WaitKind = Literal["pause", "pick", "feedback", "ending", "seat", "approval", "question"]


class Waiting(Logged):
    """The run needs a person. The first answer, or the deadline, settles it.

    It holds all that it takes to show it, so a host need not look at its `kind`.
    """

    type: Literal["waiting"] = "waiting"
    id: int
    key: str
    kind: WaitKind
    deadline: float
    prompt: str = ""
    """What to show people, in Markdown."""
    choices: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """What to call each of the choices."""
    is_question: bool = True
    """False if people asked for the wait themselves, so that it needs no message of its own."""
    speaker: str | None = None
    who: Person | None = None
    """The one person who may answer, apart from those whom the host puts in charge. None is anyone."""
    call: ToolCall | None = None


class TalkEnded(Input):
    """The closing begins. It is `by` a person if they asked to wrap up."""

    type: Literal["talk_ended"] = "talk_ended"
    reason: Reason
    detail: str = ""
    final: bool = False
    """Replies that no turn has answered are left to the closing, and reopen nothing."""


class Reopened(Logged):
    """A reply came too late for the last turn, and earns this many more."""

    type: Literal["reopened"] = "reopened"
    turns: int = 1


class Ballot(Value):
    """One voter's choice, with their reason."""

    voter: str
    option: str | None
    """None is an abstention."""
    reason: str = ""


class Verdict(Value):
    """The options and every ballot. The reasons for the result are on the card."""

    options: tuple[str, ...]
    ballots: tuple[Ballot, ...]
    voters: Literal["panel", "judges"] = "judges"
    assumptions: tuple[str, ...] = ()
    would_change: str = ""

    def votes(self, option: str) -> int:
        return sum(ballot.option == option for ballot in self.ballots)

    @property
    def leaders(self) -> tuple[str, ...]:
        """The options with the most votes: one is a recommendation, more are a tie, none means no vote."""
        most = max(map(self.votes, self.options))
        return tuple(option for option in self.options if most and self.votes(option) == most)


class Closing(Logged):
    """The card that closes a run. `text` is all of it, in Markdown."""

    type: Literal["closing"] = "closing"
    speaker: str
    text: str
    verdict: Verdict | None = None
    draft: str | None = None
    note: str = ""
    """The end of `text` that is about the card. It says what was left out."""
    question_id: str = ""
    """Of the message that the card's first paragraph repeats. A host keeps those words where an edit reaches them."""
    quotes_given: int = 0
    quotes_found: int = 0


class Ended(Input):
    """The run is over. `detail` says what fell short, and what to do about it."""

    type: Literal["ended"] = "ended"
    reason: Reason
    detail: str = ""
    withheld: bool = False
    """The last turn or the closing had been released, but this ending came before anyone saw it."""
