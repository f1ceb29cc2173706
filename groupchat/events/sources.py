"""Sources: material, as against talk. A host may keep their text apart from the events that hold it."""

from dataclasses import dataclass
from typing import Annotated, Literal

from groupchat.cost import Spent
from groupchat.events.base import Input, Logged
from groupchat.events.setup import ReadItAll
from groupchat.sections import Section
from groupchat.values import Holds, Label, Plain, SourceText, Value


class Picture(Value):
    """Something that only a model that sees can read."""

    label: Plain
    jpeg: SourceText = ""
    """The picture, in base64."""


class Shown(Input):
    """Someone put a source before the panel. Its `id` is its message's, a colon and more. An `Edited` removes it."""

    type: Literal["shown"] = "shown"
    name: Label
    where: Label = ""
    """What the host needs to fetch it."""
    link: Label = ""
    """The link in the message that it stands for."""
    related: bool = False
    """The host added it unasked, so the question does not rest on it."""
    kind: Literal["file", "page", "channel"] = "file"
    """A page is on the web, and a channel is what people wrote before the question. All else counts as a file."""


class Extracted(Logged):
    """What a source holds, or the `problem` that keeps it from being read."""

    type: Literal["extracted"] = "extracted"
    source: Plain
    sections: Annotated[tuple[Section, ...], Holds.SOURCE] = ()
    """Each picture has an empty section, in the same order, where its description will stand."""
    tokens: int = 0
    memory: int = 0
    """The bytes that its text and pictures take up in a running process."""
    pictures: tuple[Picture, ...] = ()
    gaps: tuple[Label, ...] = ()
    remark: Label = ""
    is_table: bool = False
    files: int = 1
    """How many files it counts as. Those inside a mail or a zip count too."""
    name: Label = ""
    problem: Label = ""

    @property
    def characters(self) -> int:
        return sum(len(section.text) for section in self.sections)

    def emptied(self) -> "Extracted":
        """This event without the source's text and pictures."""
        labels = tuple(Picture(label=picture.label) for picture in self.pictures)
        return self.model_copy(update={"sections": (), "pictures": labels})


class Reading(Logged):
    """Work on a source has begun: opening it, or else one of the `parts` that each take a model call."""

    type: Literal["reading"] = "reading"
    name: Label
    part: int = 0
    parts: int = 0


Limit = Literal["window", "budget", "day"]
"""What sets the room for sources: a model's window, the run's budget, or what is left of the daily caps."""


class Allotted(Logged):
    """How the room for sources is shared. Those that are not `shortened` go in whole."""

    type: Literal["allotted"] = "allotted"
    basis: Plain
    """A digest of all that this was worked out from. When it changes, the sources are read again."""
    shortened: tuple[Plain, ...] = ()
    room: int = 0
    """The tokens that their passages may take together."""
    part: int = 0
    """The tokens that a model looks through in one call."""
    may_read: bool = False
    """A model is to look through them first. The room is then shared out again, from what that has left."""
    limited_by: Limit = "window"
    fits_the_window: bool = False
    """With more money, all of them could go in whole."""
    daily_limit: Spent | None = None
    """What the run may spend in all under the host's own caps, if it has any."""


@dataclass(frozen=True)
class Part:
    """The text of a source between two offsets, which a model looks through in one call."""

    source: Plain
    start: int
    end: int
    tokens: int


class Selected(Logged):
    """The passages that the panel gets of the sources that do not fit. A share is of all those that are not `whole`."""

    type: Literal["selected"] = "selected"
    texts: Annotated[dict[str, str], Holds.SOURCE]
    """What a prompt has of each source, by its id. It is empty if nothing of that source was chosen."""
    whole: tuple[Plain, ...] = ()
    """The sources that have turned out to fit."""
    shown: float = 0
    counts: tuple[int, ...] = ()
    """How many lines each of the largest folds has. A card may state these, since code worked them out."""
    looked_through: float = 0
    """The share that a model has looked through."""
    unread_tokens: int = 0
    to_read: tuple[Part, ...] = ()
    """The parts that a model is to look through, the best first."""
    read_it_all: ReadItAll | None = None

    def emptied(self) -> "Selected":
        """This event without the sources' text."""
        return self.model_copy(update={"texts": dict.fromkeys(self.texts, "")})


PASSAGES = "passages"
"""The name under which a source's chosen passages are kept, beside its pictures' descriptions."""

Extent = Literal["whole", "notes", "part", "unread"]
"""Only logs of earlier releases have `notes`."""


class SourceRead(Value):
    """How much of one source the panel has."""

    id: Plain
    name: Label
    read: Extent
    note: Label = ""
    """The reason and the remedy, or anything else to know."""


class Sources(Logged):
    """What the panel has of each source from here on. `text` says it in one line of Markdown."""

    type: Literal["sources"] = "sources"
    text: Label
    sources: tuple[SourceRead, ...] = ()
    links: tuple[Label, ...] = ()
    """The links that were not opened."""
    is_news: bool = True
    """False if the last such line in this discussion said the same."""
    offer: Plain = ""
    """The label of a button that has all of it read, such as "Read it all for about $0.80", if there is one."""


def picture_part(place: int) -> str:
    return f"picture {place}"
