"""What people do."""

from typing import Any, Literal

from groupchat.events.base import Input, Value
from groupchat.panel.stored import LoggedPanel


class Offer(Value):
    """A panel that framing may pick."""

    name: str
    about: str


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
    frames: Literal["", "question", "panel", "follow_up"] = ""
    """What a small call is to settle first: how to take a question, which panel gets it, or who answers a follow-up."""
    offers: tuple[Offer, ...] = ()
    may_cast: bool = False
    """The topic may name roles, and a model is to read it for them."""
    updates: bool = False
    """It has no talk, and votes again on the latest verdict's question."""
    output: dict[str, Any] | None = None
    """The JSON schema of the model that a program wants filled in at the end."""

    # The run's copy of this event learns the rest as the panel is settled.
    why: str = ""
    """Framing's reason for this panel."""
    short: bool = False
    """The question gets one short answer."""
    options: tuple[str, ...] = ()
    """Those that the asker named, or that were on the ballot before an update."""
    compared: tuple[str, ...] = ()
    """Those that the panel's advocates were seated for. The vote is on these."""
    language: str = ""
    reseated: bool = False
    """The seats are no longer those of the panel's file."""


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
    resumes: bool = False
    """It ends the pause that its author asked for."""
    may_steer: bool = False
    """A small call is to find out whether it asks something of the bot."""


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
    command: Literal["pause", "hold", "continue", "wrap_up", "next", "summary"]
    """A `hold` is a pause until its author replies. Only format 1 has `wrap_up`, which is now a `TalkEnded`."""
    to: str | None = None
    redo: bool = False
    """The turn under way is thrown away, so that `to` speaks at once."""


class Extended(Input):
    """People want this many more turns. If the talk has ended, it is reopened for them."""

    type: Literal["extended"] = "extended"
    turns: int


class Seated(Input):
    """People have added a seat, so that this is now the panel."""

    type: Literal["seated"] = "seated"
    panel: LoggedPanel


class Answered(Input):
    type: Literal["answered"] = "answered"
    wait: int
    choice: str | None
    """None is the time-out."""


class Voted(Input):
    """A person's vote on the latest verdict's options. It takes the place of their earlier one."""

    type: Literal["voted"] = "voted"
    option: str


class Noted(Input):
    """Something that the bot tells people. No agent sees it. An empty one only marks its input as dealt with."""

    type: Literal["noted"] = "noted"
    note: str
    broadcast: bool = False
    speaker: str = ""
    """The chair, if these are its words."""
