"""Sources: material, as against talk. Their text is in `Extracted` and `CallEnded`, and a host may keep it apart."""

from typing import Annotated, Literal

from groupchat.events.base import Input, Logged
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


class Extracted(Logged):
    """What a source holds, or the `problem` that keeps it from being read."""

    type: Literal["extracted"] = "extracted"
    source: Plain
    sections: Annotated[tuple[Section, ...], Holds.SOURCE] = ()
    """Each picture has an empty section, in the same order, where its description will stand."""
    tokens: int = 0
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


class Allotted(Logged):
    """How the room for sources is shared. One that has no share goes in whole."""

    type: Literal["allotted"] = "allotted"
    basis: Plain
    """A digest of all that the shares were worked out from. When it changes, the sources are read again."""
    shares: dict[Plain, int] = {}
    """Each source's share, in tokens."""
    part: int = 0
    """The tokens that one call reads for notes."""
    limited_by: Literal["window", "budget"] = "window"


Extent = Literal["whole", "notes", "part", "unread"]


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


def picture_part(place: int) -> str:
    return f"picture {place}"
