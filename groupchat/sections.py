"""How a source's text is kept: in sections, each of which has one place in the source and one origin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from groupchat.values import Label, SourceText


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reader finds something in a source. A field that does not apply is empty, or 0."""

    file: Label = ""
    """A file inside the source: an attachment of a mail, a member of a zip, or the file that a diff changes."""
    page: int = 0
    slide: int = 0
    sheet: Label = ""
    heading: Label = ""
    row: int = 0
    line: int = 0
    aside: Label = ""
    """What it is, if it stands beside the main text: "Comment on B2", "Header or footer", "Speaker notes"."""


NOWHERE = Place()


@dataclass(frozen=True, slots=True)
class Section:
    """A run of passages that share a place, such as the prose of a page, a table, or all of a text file.

    A log or a sheet can have a million passages, so they are not stored one by one. In prose and in a table, struck-out
    words stand between `~~`, and raised ones between `^`.
    """

    text: SourceText
    place: Place = NOWHERE
    """If it has a `line`, that is the number of the first line."""
    form: Literal["prose", "table", "code"] = "prose"
    """A passage is a paragraph of prose, a row of a table, or a line of code or of a log."""
    columns: SourceText = ""
    """The row of a table that names its columns."""
    rows: tuple[int, ...] = ()
    """The number that each line of a table has in its sheet."""
    describes: Label = ""
    """The label of a picture, if the text is a model's description of that picture and not the document's own."""

    @property
    def is_csv(self) -> bool:
        return self.form == "table" and not self.text.startswith("|")


def written_out(sections: Iterable[Section]) -> str:
    """Returns the text that models and the sandbox get, which marks each new place and each origin."""
    return "".join(piece for head, section, tail in _framed(sections) for piece in (head, section.text, tail) if piece)


def _framed(sections: Iterable[Section]) -> Iterator[tuple[str, Section, str]]:
    """Yields each section with what is written before it and after it."""
    before: Place | None = None
    for section in sections:
        head = "\n\n" if before else ""
        head += "".join(_marks(section.place, before or NOWHERE))
        if section.describes:
            yield f"{head}[A model's description of {section.describes}]\n", section, "\n[End of the description]"
        elif section.place.aside:
            yield f"{head}[{section.place.aside}: ", section, "]"
        else:
            yield head, section, ""
        before = section.place


def _marks(place: Place, before: Place) -> Iterator[str]:
    """A heading needs no mark, since it is part of the text."""
    if place.file and place.file != before.file:
        yield f"[File {place.file}]\n"
        before = NOWHERE
    if place.page and place.page != before.page:
        yield f"[Page {place.page}]\n"
    if place.slide and place.slide != before.slide:
        yield f"[Slide {place.slide}]\n"
    if place.sheet and place.sheet != before.sheet:
        yield f"## {place.sheet}\n"
