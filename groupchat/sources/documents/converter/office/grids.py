"""Lays out cells as rows: repeats the labels of merged cells, and finds the tables that a sheet holds."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..found import Found, Place, Section, as_row, heading_row
from . import words
from .writer import shown

Cells = dict[int, dict[int, str]]
"""The text of the cells that have any, by row and then by column."""
_NUMBER = re.compile(r"(?:[A-Z]{3} )?\W*\d[\d\W]*(?:[A-Z]{3}|[kKmM]|kr\.?|zł|Kč)?\W*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST_LABEL = 120
_HEADER_CODES = re.compile(r'&&|&(?:"[^"]*"|K\w\w[\w+-]\w{3}|\d+|[A-Z])')


class Span(NamedTuple):
    """A rectangle of cells, with its last row and column included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """A sheet's cells, whatever its format. Rows and columns count from 1."""

    name: str
    cells: Cells = field(default_factory=dict)
    merged: list[Span] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    bold_rows: set[int] = field(default_factory=set)

    def shows(self, row: int, column: int) -> bool:
        return row not in self.hidden_rows and column not in self.hidden_columns


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def header_text(coded: str) -> str:
    """Returns the words of a sheet's printed header or footer, without Excel's codes for fonts and page numbers."""
    return " ".join(_HEADER_CODES.sub(lambda code: "&" if code[0] == "&&" else " ", coded).split())


def repeat_merged(cells: Cells, merged: Iterable[Span]) -> None:
    """Copies each merged cell's label to the cells under it, in the rows and columns that hold anything else.

    A title across the table is not copied. A copy of a number says that it is one, so that no sum counts it twice.
    """
    rows, columns = sorted(cells), _columns(cells)
    for span in sorted(merged):
        if not (label := cells.get(span.top, {}).get(span.left)):
            continue
        if len(cells[span.top]) == 1 and span.left == columns[0] and span.right > span.left:
            continue
        copy = label
        if _NUMBER.fullmatch(shown(label)):
            copy = f"{label} (merged)"
        elif len(label) > _LONGEST_LABEL:
            copy = "(merged)"
        for row in rows[bisect_left(rows, span.top) : bisect_right(rows, span.bottom)]:
            for column in columns[bisect_left(columns, span.left) : bisect_right(columns, span.right)]:
                cells[row].setdefault(column, copy)


def as_rows(cells: Cells) -> dict[int, list[str]]:
    """Returns rows of equal length, without the columns that are empty in all of them."""
    columns = _columns(cells)
    return {number: [cells[number].get(column, "") for column in columns] for number in sorted(cells)}


def add_sheet(sheet: Sheet, found: Found) -> None:
    _drop_covered(sheet, found)
    repeat_merged(sheet.cells, sheet.merged)
    _drop_hidden(sheet, found)
    place = Place(sheet=sheet.name)
    for cells in (part for table in _tables(sheet) for part in _side_by_side(table)):
        rows = as_rows(cells)
        is_table = len(rows) > 1 and any(len(row) > 1 for row in cells.values())
        titles = list(rows)[: heading_row(list(rows.values())) if is_table else None]
        lines = [re.sub(r"(?:  \|)+$", "", as_row(rows.pop(number))) for number in titles]
        found.add(Section("\n".join(lines), place, "table", rows=tuple(titles)))
        found.add_table(rows, place)


def _columns(cells: Cells) -> list[int]:
    return sorted(set().union(*cells.values()))


def _drop_covered(sheet: Sheet, found: Found) -> None:
    """Drops the values that cells still hold under a merged cell."""
    rows = sorted(sheet.cells)
    for span in sheet.merged:
        label = sheet.cells.get(span.top, {}).get(span.left)
        for number in rows[bisect_left(rows, span.top) : bisect_right(rows, span.bottom)]:
            row, first = sheet.cells[number], span.left + (number == span.top)
            if {row.pop(column) for column in list(row) if first <= column <= span.right} - {label}:
                found.gaps.append(words.HIDDEN_TEXT)
    sheet.cells = {number: row for number, row in sheet.cells.items() if row}


def _drop_hidden(sheet: Sheet, found: Found) -> None:
    for number, row in list(sheet.cells.items()) if sheet.hidden_rows or sheet.hidden_columns else ():
        if hidden := list(row) if number in sheet.hidden_rows else sheet.hidden_columns.intersection(row):
            found.gaps.append(words.HIDDEN_CELLS)
        for column in hidden:
            del row[column]
        if not row:
            del sheet.cells[number]


def _blocks(sheet: Sheet) -> Iterator[Cells]:
    """Splits a sheet at its empty rows."""
    hidden = sorted(sheet.hidden_rows)
    numbered = enumerate(sorted(sheet.cells))
    for _, block in groupby(numbered, lambda row: row[1] - row[0] - bisect_left(hidden, row[1])):
        yield {number: sheet.cells[number] for _, number in block}


def _tables(sheet: Sheet) -> Iterator[Cells]:
    """Splits a sheet where new headings follow an empty row. Lines of text between tables go with the next table."""
    table: Cells = {}
    lines: Cells = {}
    for block in _blocks(sheet):
        if all(len(row) == 1 for row in block.values()):
            lines |= block
            continue
        if table and _has_headings(block, table, sheet.bold_rows):
            yield table
            table = {}
        table |= lines | block
        lines = {}
    yield from filter(None, (table, lines))


def _has_headings(block: Cells, above: Cells, bold_rows: set[int]) -> bool:
    """Whether rows begin a table of their own: their first has no figures, and stands out from those around it."""
    first, *rest = [number for number, row in block.items() if len(row) > 1]
    headings, last = block[first], above[next(reversed(above))]
    if not rest or any(_is_figure(cell) and not _YEAR.fullmatch(cell) for cell in headings.values()):
        return False
    if first in bold_rows and rest[0] not in bold_rows:
        return True
    if last.keys().isdisjoint(headings):
        return True
    return any(
        _is_figure(cell) and column in headings and not _is_figure(headings[column])
        for column, cell in block[rest[0]].items()
    )


def _side_by_side(cells: Cells) -> Sequence[Cells]:
    """Splits rows at an empty column, if what is right of it has labels of its own and ends at another row."""
    columns = _columns(cells)
    for index in range(2, len(columns) - 1):
        edge = columns[index]
        if edge == columns[index - 1] + 1:
            continue
        numbers = [number for number, row in cells.items() if max(row) >= edge]
        is_labelled = all(edge in cells[number] and not _is_figure(cells[number][edge]) for number in numbers)
        is_unbroken = 1 < len(numbers) == numbers[-1] - numbers[0] + 1
        if is_labelled and is_unbroken and numbers[-1] != max(n for n, row in cells.items() if min(row) < edge):
            right = {n: {column: cells[n].pop(column) for column in list(cells[n]) if column >= edge} for n in numbers}
            return [{number: row for number, row in cells.items() if row}, *_side_by_side(right)]
    return [cells]


def _is_figure(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
