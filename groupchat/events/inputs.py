"""What people do."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from groupchat.cards import SummaryCard
from groupchat.events.base import Input, Person
from groupchat.events.setup import Setup
from groupchat.values import AboutSeats, Holds, ModelsWords, PersonsWords, Plain, SeatName, Value


class Opened(Input):
    """A run begins. This is the request as it was made, and never changes."""

    type: Literal["opened"] = "opened"
    text: PersonsWords = ""
    """The topic."""
    source: Plain = ""
    """The id of the earlier message that the topic is from, if this one only asks to go on."""
    about: Plain = ""
    """The id of the message that the topic is a question about."""
    mentioned: tuple[Person, ...] = ()
    """The people whom the topic mentions, if the host can poll them."""
    brief: Plain = ""
    seed: int
    output: Annotated[dict[str, Any] | None, Holds.NO_WORDS] = None
    """The JSON schema of the model that a program wants filled in at the end."""
    resumes: bool = False
    """It takes up the run before it, which failed, where that one broke."""
    setup: Setup
    """How the run starts out. `Run.setup` is how it stands now."""

    @property
    def question_id(self) -> str:
        """The id of the message that has the topic."""
        return self.source or self.id

    def _message_id(self) -> str:
        return self.question_id


class Said(Input):
    """A message in the discussion's thread."""

    type: Literal["said"] = "said"
    text: PersonsWords = ""
    to: SeatName | None = None
    kind: Literal["reply", "background", "quoted"] = "reply"
    """Only a reply asks for an answer. Background is people's other talk; quoted is not from a person."""
    seat: SeatName | None = None
    """The seat whose turn this is."""
    redo: bool = False
    """The turn under way is thrown away, to be written again with this reply."""
    resumes: bool = False
    """It ends the pause that its author asked for."""
    may_steer: bool = False
    """A small call is to find out whether it asks something of the bot."""
    answers: bool = True
    """It gives what the panel is waiting for, unless that call finds otherwise."""
    is_for_the_bot: bool = False

    def _message_id(self) -> str:
        return self.id


class Edited(Input):
    """The message `target` now reads `text`, or was deleted.

    The host changes the words where it keeps them, and folds the log again. This only has a draft redone.
    """

    type: Literal["edited"] = "edited"
    target: Plain
    text: PersonsWords = ""
    redo: bool = True
    """The turn under way is thrown away, to be written again with the new words."""
    keeps_its_name: bool = False
    """The target is a source that stays on the list. Only what was read of it goes, so it is fetched again."""

    def _message_id(self) -> str:
        return self.target


class Commanded(Input):
    """A person has told the run what to do."""

    type: Literal["commanded"] = "commanded"
    command: Literal["pause", "hold", "continue", "next", "summary"]
    """A `hold` is a pause until its author replies."""
    to: SeatName | None = None
    redo: bool = False
    """The turn under way is thrown away, so that `to` speaks at once."""


class Requested(Input):
    """A reply after a failure has turned out to ask for a run, which the host is to open."""

    type: Literal["requested"] = "requested"
    run: int
    """The run that failed."""
    resumes: bool
    """That run is to be taken up. Otherwise the reply is a follow-up."""


class Extended(Input):
    """People want this many more turns. If the talk has ended, it is reopened for them."""

    type: Literal["extended"] = "extended"
    turns: int


class Seated(Input):
    """People have added a seat."""

    type: Literal["seated"] = "seated"
    setup: Setup


class Answered(Input):
    """A wait is over: someone made a choice, or its deadline passed."""

    type: Literal["answered"] = "answered"
    wait: int
    choice: SeatName | None
    """None is the time-out."""
    by_replying: bool = False
    """They wrote something else while a call waited for approval, so it is withdrawn and may be proposed again."""


class Voted(Input):
    """A person pressed the button for one of the latest verdict's options. A typed vote is only a `Said`."""

    type: Literal["voted"] = "voted"
    option: ModelsWords


class Shared(Input):
    """A person has had the verdict of that run posted in the channel."""

    type: Literal["shared"] = "shared"
    run: int


class Button(Value):
    """A command that can be given with one click."""

    label: Plain
    command: Plain


class Noted(Input):
    """Something that the bot tells people. No agent sees it. An empty one only marks its input as dealt with."""

    type: Literal["noted"] = "noted"
    note: AboutSeats
    broadcast: bool = False
    card: SummaryCard | None = None
    """The data that `note` was laid out from, if it is a summary. Its shape may change between releases."""
    speaker: Plain = ""
    """The chair, if these are its words."""
    from_question: bool = False
    """It names roles or options that were taken from the question."""
    only_for: Person | None = None
    """The one person who is to see it, where a host can show it privately."""
    button: Button | None = None

    def _holdings(self) -> Mapping[str, Holds]:
        return {**super()._holdings(), "note": Holds.QUESTION} if self.from_question else super()._holdings()
