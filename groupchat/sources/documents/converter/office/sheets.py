"""Gathers the cells of a sheet, whatever its format, and writes its tables with their numbers as it shows them."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice, pairwise

import anydoc

from ..found import Found, Place, Section, as_row, heading_row
from ..looks import UNKNOWN, Look, marked
from ..words import HEADER, HIDDEN_TEXT
from ..writer import FIGURE, Cells, Spans, Writer, as_rows, repeat_merged, shown
from . import words

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
Runs = list[tuple[str, Look]]
_HEADER_CODES = re.compile(r'&&|&(?:"[^"]*"|K\w\w[\w+-]\w{3}|\d+|[A-Z])')
Format = int | str
"""The id of one of Excel's built-in number formats, or a code such as "0.00;[Red]0.00"."""
_NEGATIVE = re.compile(r"^\D*[-−–(<▼▽▲△↓]|[-−–▼↓]\s*$|\b[CD][Rr]\b")
_FIRST_CUSTOM_ID, _BATCH = 164, 20_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
_TO_THE_SHEET = f'<Relationship Id="s" Type="{_RELATIONS}/worksheet" Target="sheet.xml"/>'


class Sheet:
    """A reader fills it in, and then calls `write`. Rows and columns count from 1."""

    def __init__(self, name: str, writer: Writer) -> None:
        writer.move_to(Place(sheet=name))
        self.merged: Spans = {}
        self.comments: dict[tuple[int, int], str] = {}
        self.hidden_rows, self.hidden_columns = set[int](), set[int]()
        self._writer, self._found, self._cells = writer, writer.found, Cells()
        self._numbers: list[tuple[float, Format, int, int, Look]] = []

    def put(self, row: int, column: int, value: str | float | Runs, look: Look, code: Format = 0) -> None:
        """Sets a cell, given its look and its number format."""
        if isinstance(value, float) and code not in (0, "General", "GENERAL", ""):
            self._numbers.append((value, code, row, column, look))
            return
        if isinstance(value, list):
            text = "".join(marked(run, look | own, self._found) for run, own in value)
        else:
            text = marked(value if isinstance(value, str) else f"{value:.15g}", look, self._found)
        if text := shown(text):
            self._cells.setdefault(row, {})[column] = text

    def write(self, *, from_1904: bool = False) -> None:
        texts = formatted((number[:2] for number in self._numbers), self._found, from_1904=from_1904)
        for (_, _, row, column, look), text in zip(self._numbers, texts, strict=True):
            self.put(row, column, text, look)
        repeat_merged(self._cells, self.merged, self._found)
        self._drop_hidden()
        for cells in self._tables():
            rows = as_rows(cells)
            is_table = len(rows) > 1 and any(len(row) > 1 for row in cells.values())
            titles = list(rows)[: heading_row(list(rows.values())) if is_table else None]
            lines = [re.sub(r"(?:  \|)+$", "", as_row(rows.pop(number))) for number in titles]
            self._found.add(Section("\n".join(lines), self._writer.place, "table", rows=tuple(titles)))
            self._found.add_table(rows, self._writer.place)
        for (row, column), comment in self.comments.items():
            if row in self.hidden_rows or column in self.hidden_columns:
                self._found.gaps.append(words.HIDDEN_CELLS)
            else:
                self._writer.aside(f"Comment on {_letters(column)}{row}", comment)

    def _drop_hidden(self) -> None:
        for number, row in list(self._cells.items()):
            for column in list(row) if number in self.hidden_rows else self.hidden_columns.intersection(row):
                self._found.gaps.append(words.HIDDEN_CELLS)
                del row[column]
            if not row:
                del self._cells[number]

    def _tables(self) -> Iterator[Cells]:
        """Splits the sheet at each empty row that new headings follow, with or without a title above them."""
        numbers, table = sorted(self._cells), Cells()
        for at, (above, number) in enumerate(pairwise([0, *numbers])):
            follows_a_space = not self.hidden_rows.issuperset(range(above + 1, number))
            if table and follows_a_space and self._begins_a_table(above, numbers[at : at + 5]):
                yield table
                table = {}
            table[number] = self._cells[number]
        yield table

    def _begins_a_table(self, above: int, numbers: list[int]) -> bool:
        """Whether the first row of several cells has no figures but years, and has a word where others have figures."""
        first, second = ([self._cells[number] for number in numbers if len(self._cells[number]) > 1] + [{}, {}])[:2]
        labels = [column for column, cell in first.items() if not FIGURE.fullmatch(cell)]
        years = [cell for cell in first.values() if re.fullmatch(r"(?:19|20)\d\d", cell)]
        around = (row.get(column, "") for row in (self._cells[above], second) for column in labels)
        return bool(second) and len(labels + years) == len(first) and any(map(FIGURE.fullmatch, around))


def look_in_format(look: Look, code: Format) -> Look:
    """Returns a cell's look under its number format, which may hide every value or give it a colour."""
    if re.fullmatch(r'(?:""| )*(?:;(?:""| )*){3}', str(code)):
        return {"hidden": True}
    return look | {"colour": UNKNOWN} if re.search(r"\[[A-Za-z]{3}", str(code)) else look


def write_header(coded: str, writer: Writer) -> None:
    """Writes the words of a sheet's printed header or footer, without Excel's codes for fonts and page numbers."""
    writer.aside(HEADER, _HEADER_CODES.sub(lambda code: "&" if code[0] == "&&" else " ", coded))


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def checked(text: str, value: float, found: Found) -> str:
    """Returns a cell's text with the minus that only its colour showed. Notes a hidden or rounded number."""
    digits = re.sub(r"\D", "", text).strip("0")
    if value and not text.strip():
        found.gaps.append(HIDDEN_TEXT)
    elif not value.is_integer() and digits != re.sub(r"\D", "", f"{value:.14e}".partition("e")[0]).strip("0"):
        found.remark = words.ROUNDED
    return f"-{text.strip()}" if value < 0 and digits and not _NEGATIVE.search(text) else text


def formatted(numbers: Iterable[tuple[float, Format]], found: Found, *, from_1904: bool = False) -> Iterator[str]:
    """Applies to each number its format. anydoc does that only for a workbook, so the numbers are put in one."""
    rest = iter(numbers)
    while batch := list(islice(rest, _BATCH)):
        distinct = list(dict.fromkeys(batch))
        [block] = anydoc.to_document(_workbook(distinct, from_1904), "xlsx").blocks
        assert block.table
        cells = (slot.cell.blocks if slot.cell else [] for row in block.table.grid for slot in row[1:-1])
        shown = ("".join(run.text or "" for line in cell for run in line.content or ()).strip() for cell in cells)
        texts = {number: checked(text, number[0], found) for number, text in zip(distinct, shown, strict=False)}
        yield from (texts[number] for number in batch)


def _workbook(numbers: list[tuple[float, Format]], from_1904: bool) -> bytes:
    """Builds a workbook of the numbers. Each row has a 0 at both ends, since anydoc cuts off empty columns."""
    styles = {code: index for index, code in enumerate(dict.fromkeys([0, *(code for _, code in numbers)]))}
    ids = {code: code if isinstance(code, int) else _FIRST_CUSTOM_ID + index for code, index in styles.items()}
    codes = "".join(f'<numFmt numFmtId="{ids[c]}" formatCode="{escape(c)}"/>' for c in styles if isinstance(c, str))
    formats = "".join(f'<xf numFmtId="{ids[code]}"/>' for code in styles)
    styled = f"<numFmts>{codes}</numFmts><cellXfs>{formats}</cellXfs>"
    cells = [f'<c s="{styles[code]}"><v>{value!r}</v></c>' for value, code in numbers]
    edge = "<c><v>0</v></c>"
    rows = "".join(f"<row>{edge}{''.join(cells[at : at + 100])}{edge}</row>" for at in range(0, len(cells), 100))
    book = f'<workbookPr date1904="{from_1904:d}"/><sheets><sheet name="S" r:id="s" xmlns:r="{_RELATIONS}"/></sheets>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("xl/workbook.xml", f"<workbook {_MAIN}>{book}</workbook>")
        package.writestr("xl/_rels/workbook.xml.rels", f"<Relationships {_PACKAGE}>{_TO_THE_SHEET}</Relationships>")
        package.writestr("xl/styles.xml", f"<styleSheet {_MAIN}>{styled}</styleSheet>")
        package.writestr("xl/sheet.xml", f"<worksheet {_MAIN}><sheetData>{rows}</sheetData></worksheet>")
    return file.getvalue()
