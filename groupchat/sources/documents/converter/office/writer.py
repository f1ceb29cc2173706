"""Turns the headings, paragraphs, tables and pictures that a reader meets into sections, each at its place."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .. import images
from ..found import Found, Place, Section
from ..words import BAD_PICTURE
from . import words
from .looks import written

HEADER = "Header or footer"
_INSERT = re.compile("\ufdd4([0-9]+)\ufdd5")
_NOT_IN_A_PLACE = re.compile(r"~~.*?~~|\^\S+?\^")
_LOGO_SIDE, _LOGO_LENGTH, _RULE_SIDE = 150, 400, 10
"""In pixels. A logo or an icon is both narrow and short, and a rule is too thin to hold a line of text."""


class Writer:
    def __init__(self, found: Found) -> None:
        self.found = found
        self.place = Place()
        self._paragraphs: list[str] = []
        self._inserts: list[Callable[[], None]] = []
        self._headers = {"Page"}  # It is all that is left of a footer that only numbers the pages.
        self._pictures: set[int] = set()

    def later(self, write: Callable[[], None]) -> str:
        """Returns a mark to put in text. `write` is called after the paragraph or the table that has the mark."""
        self._inserts.append(write)
        return f"\ufdd4{len(self._inserts) - 1}\ufdd5"

    def move_to(self, place: Place) -> None:
        self.flush()
        self.place = place

    def slide(self, number: int, title: str) -> None:
        self.move_to(Place(slide=number))
        self.heading(title)

    def heading(self, text: str, level: int = 1) -> None:
        if title := " ".join(shown(text).split()):
            self.move_to(replace(self.place, heading=" ".join(_NOT_IN_A_PLACE.sub("", title).split()) or title))
            self._paragraphs.append(f"{'#' * level} {title}")
        self._write_inserts(text)

    def paragraph(self, text: str) -> None:
        if paragraph := shown(text):
            self._paragraphs.append(paragraph)
        self._write_inserts(text)

    def table(self, rows: Mapping[int, Sequence[str]]) -> None:
        self.flush()
        cells = {number: [shown(cell) for cell in row] for number, row in rows.items()}
        self.found.add_table({number: row for number, row in cells.items() if any(row)}, self.place)
        self._write_inserts("".join(cell for row in rows.values() for cell in row))

    def chart(self, title: str, rows: Sequence[Sequence[str]]) -> None:
        """Adds the numbers that a chart draws. Its rows are not those of a sheet, so they have no numbers."""
        self.flush()
        start = len(self.found.sections)
        place = replace(self.place, aside="Chart")
        self.found.add(Section(shown(title), place))
        self.found.add_table(dict(enumerate(rows)), place)
        self.found.sections[start:] = [replace(section, rows=()) for section in self.found.sections[start:]]

    def aside(self, label: str, text: str) -> None:
        """Adds what stands beside the main text. A header that many pages share is given once."""
        if (aside := shown(text)) and not (label == HEADER and aside in self._headers):
            self.flush()
            self.found.add(Section(aside, replace(self.place, aside=label)))
            if label == HEADER:
                self._headers.add(aside)
        self._write_inserts(text)

    def picture(self, data: bytes) -> None:
        """Adds a picture, unless it is decoration or came before. A picture with no data is only linked."""
        if hash(data) in self._pictures:
            return
        self._pictures.add(hash(data))
        try:
            if (image := images.try_open(data)) is None:
                self.found.gaps.append(BAD_PICTURE if data else words.LINKED_PICTURE)
            elif min(image.size) >= _LOGO_SIDE or (max(image.size) >= _LOGO_LENGTH and min(image.size) >= _RULE_SIDE):
                self.flush()
                self.found.add_picture(f"picture {len(self.found.pictures) + 1}", image.copy, self.place)
        except OSError:
            self.found.gaps.append(BAD_PICTURE)

    def flush(self) -> None:
        """Ends the section of prose that is being written."""
        if self._paragraphs:
            self.found.add(Section("\n\n".join(self._paragraphs), self.place))
            self._paragraphs = []

    def _write_inserts(self, text: str) -> None:
        for number in dict.fromkeys(_INSERT.findall(text)):
            write, self._inserts[int(number)] = self._inserts[int(number)], lambda: None
            write()


def shown(text: str) -> str:
    """Returns marked text as a section has it."""
    return text.strip() if text.isascii() else written(_INSERT.sub("", text)).strip()
