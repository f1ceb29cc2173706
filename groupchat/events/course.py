"""The course of a run."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import computed_field

from groupchat.cards import Card, Check, DraftCard, TextCard, Verdict, VerdictCard
from groupchat.cards.citations import stated
from groupchat.cards.table import Table
from groupchat.cards.table_text import as_a_post
from groupchat.events.base import Input, Logged, Person
from groupchat.events.setup import Setup, WaitKind
from groupchat.languages import card_words
from groupchat.markdown.text import paragraphs
from groupchat.models import ToolCall
from groupchat.values import AboutSeats, FromQuestion, Holds, ModelsWords, PersonsWords, Plain, SeatName


class Reason(StrEnum):
    """Why a run ended."""

    MAX_TURNS = "max_turns"
    BUDGET = "budget"
    TIME_LIMIT = "time_limit"
    STOP_PHRASE = "stop_phrase"
    CONSENSUS = "consensus"
    CONVERGED = "converged"
    CONDITION = "condition"
    MODERATOR = "moderator"
    CHOOSER = "chooser"
    DEAD_END = "dead_end"
    APPROVED = "approved"
    NOT_APPROVED = "not_approved"
    WRAPPED_UP = "wrapped_up"
    TIMED_OUT = "timed_out"
    STOPPED = "stopped"
    ABANDONED = "abandoned"
    FAILED = "failed"
    UNREAD = "unread"
    UPDATED = "updated"
    MISPLACED = "misplaced"
    NOT_POLLED = "not_polled"


class Framed(Logged):
    """Framing has settled how the question is taken."""

    type: Literal["framed"] = "framed"
    setup: Setup


class Cast(Logged):
    """The roles that were asked for have their seats, or each option has its advocate."""

    type: Literal["cast"] = "cast"
    setup: Setup


class Language(Logged):
    """A model has named the asker's language."""

    type: Literal["language"] = "language"
    code: Plain


class SideCallDone(Logged):
    """A side call has been acted on. Whatever came of it is logged along with this."""

    type: Literal["side_call_done"] = "side_call_done"
    key: Plain
    answers: bool = True
    """The reply that it read answers the questions that were open. After a failure, it is for the panel to hear."""
    to: SeatName | None = None
    """The agent whom that reply turned out to be put to."""
    redo: bool = False
    """The turn under way is thrown away, so that `to` speaks at once."""


class Tabulated(Logged):
    """The table of options against criteria has been made, or made again."""

    type: Literal["tabulated"] = "tabulated"
    speaker: Plain
    table: Table | None
    """None if there was nothing to compare, or if it `has_failed`."""
    earlier: Table | None = None
    """The table that people saw last."""
    has_failed: bool = False
    is_news: bool = False
    """People are to be shown it now. One that is made for the closing is shown on the card."""
    language: Plain = ""
    ruled_out: tuple[SeatName, ...] = ()
    """The advocates whose options are ruled out."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """The table in Markdown, with what is ruled out and what has changed."""
        if self.table:
            return as_a_post(self.table, self.earlier, self.language)
        return card_words(self.language)["no_table"] if self.has_failed else ""


class Chosen(Logged):
    """A seat has been given the floor."""

    type: Literal["chosen"] = "chosen"
    speaker: SeatName
    why: Plain
    slot: int | None = None
    """The place in the panel's pattern that this choice fills."""


class Turn(Logged):
    """A finished turn, released for everyone to see."""

    type: Literal["turn"] = "turn"
    speaker: SeatName
    said: ModelsWords
    """The speaker's own words."""
    note: AboutSeats = ""
    """Our words after them, which say what was left out."""
    check: Check | None = None
    succeeded: bool | None = None
    """Whether the turn's last tool call worked, if it made any."""
    cut: bool = False
    """The speaker's words break off."""
    questions: tuple[ModelsWords, ...] = ()
    """The questions at the end of the turn that the run will stop for."""
    disputes: bool = False
    """It says that a cell of the table is wrong."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """What people read: `said`, and then `note`."""
        return self.said + self.note


class Passed(Logged):
    """A speaker had nothing to add."""

    type: Literal["passed"] = "passed"
    speaker: SeatName


class Waiting(Logged):
    """The run needs a person. The first answer, or the deadline, settles it.

    It holds all that it takes to show it, so a host need not look at its `kind`.
    """

    type: Literal["waiting"] = "waiting"
    id: int
    key: Plain
    kind: WaitKind
    deadline: float
    prompt: AboutSeats = ""
    """What to show people, in Markdown."""
    choices: tuple[SeatName, ...] = ()
    labels: tuple[SeatName, ...] = ()
    """What to call each of the choices."""
    is_question: bool = True
    """False if people asked for the wait themselves, as they do for a pause."""
    speaker: SeatName | None = None
    who: Person | None = None
    """The one person who may answer, apart from those whom the host puts in charge. None is anyone."""
    call: Annotated[ToolCall | None, Holds.MODEL] = None


class TalkEnded(Input):
    """The closing begins. It is `by` a person if they asked to wrap up."""

    type: Literal["talk_ended"] = "talk_ended"
    reason: Reason
    detail: Plain = ""
    final: bool = False
    """Replies that no turn has answered are left to the closing, and reopen nothing."""


class Reopened(Logged):
    """A reply came too late for the last turn, and earns this many more."""

    type: Literal["reopened"] = "reopened"
    turns: int = 1


class Closing(Logged):
    """The card that closes a run."""

    type: Literal["closing"] = "closing"
    speaker: Plain
    card: Card
    """The data that `text` is laid out from. Its shape may change between releases."""
    language: Plain = ""
    question: PersonsWords = ""
    """The question, if the card starts by repeating it."""
    question_id: Plain = ""
    """The id of the message that has the question."""
    team: FromQuestion = ""
    """How the team answered its poll, in Markdown. It comes before the panel's advice."""
    note: ModelsWords = ""
    """The end of `text`, which says what was left out."""
    quotes_given: int = 0
    quotes_found: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """All of the card, in Markdown."""
        return self.body + self.note

    @property
    def body(self) -> str:
        """`text` without the `note`."""
        return paragraphs(self._heading, self.answer)

    @property
    def answer(self) -> str:
        """`body` without the question."""
        return paragraphs(self.team, self.card.markdown(self.language, paragraphs(self._heading, self.team)))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict | None:
        """The vote, if the run closed with one."""
        return self.card.verdict if isinstance(self.card, VerdictCard | TextCard) else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def draft(self) -> str | None:
        """The text to copy, if the run closed with a final draft."""
        return self.card.draft if isinstance(self.card, DraftCard | TextCard) else None

    @property
    def _heading(self) -> str:
        if not self.question:
            return ""
        return f"**{card_words(self.language)['question']}:** {stated(self.question)}"

    def _message_id(self) -> str:
        return self.question_id


class Ended(Input):
    """The run is over. `detail` says what fell short, and what to do about it."""

    type: Literal["ended"] = "ended"
    reason: Reason
    detail: Plain = ""
    withheld: bool = False
    """The last turn or the closing had been released, but this ending came before anyone saw it."""
