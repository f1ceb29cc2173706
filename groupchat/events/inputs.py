"""What people do."""

from typing import Literal

from groupchat.events.base import Input
from groupchat.panel.stored import LoggedPanel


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
