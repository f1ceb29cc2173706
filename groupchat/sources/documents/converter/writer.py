"""Turns the headings, paragraphs, tables and pictures that a reader meets into sections, each at its place."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

from . import images, words
from .found import Found, Place, Section
from .looks import written
from .words import HEADER

Cells = dict[int, dict[int, str]]
"""The text of the cells that have any, by row and then by column."""
Spans = dict[tuple[int, int], tuple[int, int]]
"""The height and the width of cells, by their row and column."""
FIGURE = re.compile(r"(?:[A-Z]{3} )?\W*\d[\d\W]*(?:[A-Z]{3}|[kKmM]|kr\.?|zł|Kč)?\W*")
_INSERT, _HEADING, KEPT_SPACE = re.compile("\ufdd4([0-9]+)\ufdd5"), "\ufdd6", "\ufdd7"
"""Marks, like those in `looks`, for what is written later, each level of a heading, and a space that indents code."""
_NOT_IN_A_PLACE = re.compile(r"~~.*?~~|\^\S+?\^|\[(.*?)\]\(\S+\)")
"""Struck and raised words, and a link but for its label."""
_LONGEST_LABEL, _LONGEST_PLACE = 120, 200
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Writer:
    def __init__(self, found: Found) -> None:
        self.found, self.place = found, Place()
        self._paragraphs: list[str] = []
        self._inserts: list[Callable[[], None]] = []
        self._headers = {"Page"}  # It is all that is left of a footer that only numbers the pages.
        self._pictures: set[int] = set()

    def later(self, write: Callable[..., None], *arguments: object) -> str:
        """Returns a mark to put in text. `write` is called after the paragraph or the table that has the mark."""
        self._inserts.append(partial(write, *arguments))
        return f"\ufdd4{len(self._inserts) - 1}\ufdd5"

    def move_to(self, place: Place) -> None:
        self.flush()
        self.place = place

    def write(self, text: str) -> None:
        """Writes marked text, which has a blank line between its paragraphs."""
        for paragraph in re.split(r"\n\s*\n", written(text)):
            if (line := shown(paragraph)) and (level := paragraph.count(_HEADING)):
                plain = " ".join(_NOT_IN_A_PLACE.sub(r"\1", line).split()) or line
                self.move_to(replace(self.place, heading=plain[:_LONGEST_PLACE]))
                line = f"{'#' * level} {line}"
            if line:
                self._paragraphs.append(line)
            self._write_inserts(paragraph)

    def table(self, texts: Mapping[tuple[int, int], str], spans: Spans, aside: str = "") -> None:
        """Adds a table, given the text at each row and column."""
        cells: Cells = {}
        for (row, column), text in texts.items():
            if cell := shown(text):
                cells.setdefault(row, {})[column] = cell
        repeat_merged(cells, spans, self.found)
        self.flush()
        self.found.add_table(as_rows(cells), replace(self.place, aside=aside))
        self._write_inserts("".join(texts.values()))

    def aside(self, label: str, text: str) -> None:
        """Adds what stands beside the main text. A header that many pages share is given once."""
        aside = re.sub(r"\s+", " ", shown(text)) if label == HEADER else re.sub(r"\n\s*", "\n", shown(text))
        if aside and (label != HEADER or aside not in self._headers):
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
                self.found.gaps.append(words.BAD_PICTURE if data else words.LINKED_PICTURES)
            elif not images.is_decoration(*image.size):
                self.flush()
                self.found.add_picture(f"picture {len(self.found.pictures) + 1}", image.copy, self.place)
        except OSError:
            self.found.gaps.append(words.BAD_PICTURE)

    def flush(self) -> None:
        """Ends the section of prose that is being written."""
        if self._paragraphs:
            self.found.add(Section("\n\n".join(self._paragraphs), self.place))
            self._paragraphs = []

    def _write_inserts(self, text: str) -> None:
        for number in map(int, _INSERT.findall(text)):
            write, self._inserts[number] = self._inserts[number], lambda: None
            write()


def shown(text: str) -> str:
    """Returns marked text as a section has it."""
    if text.isascii():
        return text.strip()
    return written(_INSERT.sub("", text).replace(_HEADING, "")).strip().replace(KEPT_SPACE, " ")


def heading(text: str, level: int) -> str:
    return _HEADING * level + " ".join(text.split())


def item(label: str, text: str) -> str:
    """Puts a list item's number or bullet before its text, if it shows any."""
    return f"{label.strip()} {text.lstrip()}" if label and shown(text) else text


def link(label: str, address: str) -> str:
    if shown(label) in ("", address, address.removeprefix("mailto:")):
        return label
    return re.sub(r"\S(?:.*\S)?", lambda line: f"[{line[0]}]({address})", written(label))


def numeral(number: int, form: str) -> str:
    """Writes an item's number in the form that is named by its first numeral: "1", "a", "A", "i" or "I"."""
    text = ""
    if form in ("a", "A") and number > 0:
        text = chr(ord("a") + (number - 1) % 26) * min(1 + (number - 1) // 26, 10)
    elif form in ("i", "I") and 0 < number < 400:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    return (text.upper() if form.isupper() else text) or str(number)


def repeat_merged(cells: Cells, spans: Spans, found: Found) -> None:
    """Copies each merged cell's label over the cells under it, in the rows and columns that hold anything else.

    A title across the table is not copied. A copy of a number says that it is one, so that no sum counts it twice.
    """
    rows, columns = sorted(cells), sorted(set().union(*cells.values()))
    for (top, left), (height, width) in spans.items():
        label = cells.get(top, {}).get(left, "")
        copy = f"{label} (merged)" if FIGURE.fullmatch(label) else label
        is_copied = label and not (width > 1 and len(cells[top]) == 1 and left == columns[0])
        down = rows[bisect_left(rows, top) : bisect_left(rows, top + height)]
        across = columns[bisect_left(columns, left) : bisect_left(columns, left + width)]
        for row, column in (at for at in product(down, across) if at != (top, left)):
            if cells[row].pop(column, label) != label:
                found.gaps.append(words.HIDDEN_TEXT)
            if is_copied:
                cells[row][column] = copy if len(label) <= _LONGEST_LABEL else "(merged)"


def as_rows(cells: Cells) -> dict[int, list[str]]:
    """Returns rows of equal length, without the columns that are empty in all of them."""
    columns = sorted(set().union(*cells.values()))
    return {number: [cells[number].get(column, "") for column in columns] for number in sorted(cells)}
