"""One thing that a person did, as it waits in a thread's inbox."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Attachment(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    mimetype: str
    size: int
    url: str


class Incoming(BaseModel):
    model_config = ConfigDict(frozen=True)

    v: Literal[1] = 1
    kind: Literal["message", "edit", "click", "stop", "removed"]
    id: str
    """The same for every delivery of the same act. For a message, its `ts`."""
    sent: float
    """Slack's time for it."""
    user: str = ""
    text: str = ""
    """As Slack sends it, less the mention of the bot. For a click, the button's value."""
    mentioned: bool = False
    files: tuple[Attachment, ...] = ()
    about: str = ""
    """The message that an edit changes, or that a shortcut was used on."""
    workflow: str = ""
    """Its name, if a workflow wrote this and not a person."""
