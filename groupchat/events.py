"""The log's vocabulary. A discussion is a sequence of these, and nothing else is stored.

An event says what happened and what was decided about it, so that the fold has nothing left to decide.

Every record carries its format as `v`. A field may be added with a default if an earlier release does no harm by
ignoring it. Any other change needs a new `FORMAT`, and a step in `groupchat.migrations`.
"""

from enum import StrEnum
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from groupchat.documents import Picture
from groupchat.models import Fault, ToolCall
from groupchat.panel.stored import LoggedPanel
from groupchat.tools import Outcome

FORMAT: Final = 4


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


class Mark(StrEnum):
    """What people must be told about a model's answer, because it is not simply what the speaker said."""

    LENGTH = "length"
    REPETITION = "repetition"
    DIALOGUE = "dialogue"
    THINKING = "thinking"
    TOOL_CALL = "tool_call"
    ECHO = "echo"
    OTHER_NAMES = "other_names"
    """Nothing was left out, but some lines could be taken for another speaker's."""


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Person(Value):
    id: str
    name: str


class Logged(Value):
    v: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    at: float = 0
    """When it was logged, in seconds since the epoch. This is the only clock that the flow reads."""


# What people do. Each has the `id` of its message and the time that it was `sent`, where it has them.


class Input(Logged):
    id: str = ""
    sent: float = 0
    by: Person | None = None


def author(event: Input) -> str:
    return event.by.name if event.by else "Someone"


class Opened(Input):
    """A run begins on the topic `text`, with its own copy of the panel."""

    type: Literal["opened"] = "opened"
    text: str = ""
    source: str = ""
    """The id of the earlier message that the topic is from, if this one only asks to go on."""
    about: str = ""
    """The id of the message that the topic is a question about."""
    panel: LoggedPanel
    origin: str = ""
    """The name that the panel was called by. A follow-up's or a cast's panel is derived from that one."""
    seed: int
    brief: str = ""
    to: str | None = None
    follow_up: bool = False
    cast: tuple[str, ...] = ()
    """Roles to write personas for, who then take the agents' place."""
    resumes: bool = False
    """It takes up the run before it, which failed, where that one broke."""


class Said(Input):
    type: Literal["said"] = "said"
    text: str = ""
    to: str | None = None
    kind: Literal["reply", "background", "quoted"] = "reply"
    """Only a reply asks for an answer. Background is people's other talk; quoted is not from a person."""
    seat: str | None = None
    """The seat whose turn this is."""
    redo: bool = False
    """The turn under way is thrown away, to be written again with this reply."""


class Edited(Input):
    """The message `target` now reads `text`, or was deleted.

    The host changes the words where it keeps them, and folds the log again. This only has a draft redone.
    """

    type: Literal["edited"] = "edited"
    target: str
    text: str = ""
    redo: bool = True
    """The turn under way is thrown away, to be written again with the new words."""


class Commanded(Input):
    type: Literal["commanded"] = "commanded"
    command: Literal["pause", "continue", "wrap_up", "next"]
    """Only format 1 has `wrap_up`. It is now logged as the `TalkEnded` that it causes."""
    to: str | None = None
    redo: bool = False
    """The turn under way is thrown away, so that `to` speaks at once."""


class Answered(Input):
    type: Literal["answered"] = "answered"
    wait: int
    choice: str | None
    """None is the time-out."""


class Noted(Input):
    """Something that the host tells people. No agent sees it. An empty one only marks its input as dealt with."""

    type: Literal["noted"] = "noted"
    note: str
    broadcast: bool = False


# Sources: material, as against talk. Their text is in `Extracted` and `CallEnded`, and a host may keep it apart.


class Shown(Input):
    """Someone put a source before the panel. Its `id` is its message's, a colon and more. An `Edited` removes it."""

    type: Literal["shown"] = "shown"
    name: str
    where: str = ""
    """What the host needs to fetch it."""
    link: str = ""
    """The link in the message that it stands for."""


class Extracted(Logged):
    """What a source holds, or the `problem` that keeps it from being read."""

    type: Literal["extracted"] = "extracted"
    source: str
    text: str = ""
    tokens: int = 0
    pictures: tuple[Picture, ...] = ()
    gaps: tuple[str, ...] = ()
    remark: str = ""
    is_table: bool = False
    name: str = ""
    problem: str = ""


class Reading(Logged):
    """Work on a source has begun: opening it, or else one of the `parts` that each take a model call."""

    type: Literal["reading"] = "reading"
    name: str
    part: int = 0
    parts: int = 0


class Allotted(Logged):
    """How the room for sources is shared. One that has no share goes in whole."""

    type: Literal["allotted"] = "allotted"
    basis: str
    """Stands for all that this was decided on. When that changes, the sources are read again."""
    shares: dict[str, int] = {}
    """In tokens, by source."""
    part: int = 0
    """The tokens that one call reads for notes."""
    limited_by: Literal["window", "budget"] = "window"


Extent = Literal["whole", "notes", "part", "unread"]


class SourceRead(Value):
    id: str
    name: str
    read: Extent
    note: str = ""
    """The reason and the remedy, or anything else to know."""


class Sources(Logged):
    """What the panel has of each source from here on. `text` says it in one line of Markdown."""

    type: Literal["sources"] = "sources"
    text: str
    sources: tuple[SourceRead, ...] = ()
    links: tuple[str, ...] = ()
    """Those that were not opened."""
    is_news: bool = True
    """False if the last such line in this discussion said the same."""


# Calls. Each is reserved at its worst case when it starts, and settled once.


class CallStarted(Logged):
    type: Literal["call_started"] = "call_started"
    call: int
    key: str
    purpose: str
    speaker: str
    model: str
    estimate: int
    """Our own count of the prompt's tokens."""
    tokens: int
    usd: float | None
    left_out: int = 0
    """How many of people's messages its prompt had no room for, or had only in part."""


class CallEnded(Logged):
    """With an answer, with a fault, or with neither if it was dropped."""

    type: Literal["call_ended"] = "call_ended"
    call: int
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0
    text: str | None = None
    marks: tuple[Mark, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    carry: str = ""
    """What the provider wants sent back with the tools' results."""
    fault: Fault | None = None
    message: str = ""
    retry_after: float = 0
    source: str = ""
    """The source that `text` describes or takes notes on. A host keeps and erases it with that source's text."""
    part: str = ""

    @property
    def cut(self) -> bool:
        """The answer did not reach an end of its own."""
        return Mark.LENGTH in self.marks or Mark.REPETITION in self.marks


class Refused(Logged):
    """The budget did not let these calls through."""

    type: Literal["refused"] = "refused"
    keys: tuple[str, ...]
    message: str


class Consulted(Logged):
    """What one of the panel's Python functions returned."""

    type: Literal["consulted"] = "consulted"
    key: str
    value: bool | str | None = None
    error: str | None = None


# Tools. A call's `use` is the id of its proposal and its place there.


class ToolsProposed(Logged):
    type: Literal["tools_proposed"] = "tools_proposed"
    id: int
    speaker: str
    calls: tuple[ToolCall, ...]
    key: str = ""
    """Of the model call that asked for them."""


class ToolVetted(Logged):
    type: Literal["tool_vetted"] = "tool_vetted"
    use: str
    approval: bool


class ToolStarted(Logged):
    type: Literal["tool_started"] = "tool_started"
    use: str


class ToolEnded(Logged):
    """A tool call and what came of it."""

    type: Literal["tool_ended"] = "tool_ended"
    use: str
    speaker: str
    call: ToolCall
    outcome: Outcome
    text: str


# The course of a run.


class Cast(Logged):
    type: Literal["cast"] = "cast"
    panel: LoggedPanel


class Chosen(Logged):
    type: Literal["chosen"] = "chosen"
    speaker: str
    why: str
    slot: int | None = None
    """The place in the panel's pattern that this choice fills."""


class Check(Value):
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


class Passed(Logged):
    type: Literal["passed"] = "passed"
    speaker: str


WaitKind = Literal["pause", "pick", "feedback", "ending", "seat", "approval"]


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
    voter: str
    option: str | None
    """None is an abstention."""
    reason: str = ""


class Verdict(Value):
    options: tuple[str, ...]
    ballots: tuple[Ballot, ...]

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


class Ended(Input):
    type: Literal["ended"] = "ended"
    reason: Reason
    detail: str = ""
    withheld: bool = False
    """The last turn or the closing had been released, but this ending came before anyone saw it."""


Event = (
    Opened
    | Said
    | Edited
    | Commanded
    | Answered
    | Noted
    | Shown
    | Extracted
    | Reading
    | Allotted
    | Sources
    | CallStarted
    | CallEnded
    | Refused
    | Consulted
    | ToolsProposed
    | ToolVetted
    | ToolStarted
    | ToolEnded
    | Cast
    | Chosen
    | Turn
    | Passed
    | Waiting
    | TalkEnded
    | Reopened
    | Closing
    | Ended
)
_EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class UnreadableRecord(ValueError):
    """A stored record is from a later release, or is damaged."""


def parse_event(record: str | bytes) -> Event:
    """The event as it was stored. One in an earlier format must pass through `migrations.upgrade` to be folded."""
    try:
        return _EVENTS.validate_json(record)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
        raise UnreadableRecord(
            f"A record cannot be read ({cause[:200]}). If a later release of Roundtable wrote it, upgrade."
        ) from None
