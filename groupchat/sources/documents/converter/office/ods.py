"""Reads the sheets of an OpenDocument spreadsheet, whose cells store the text that they show."""

from collections.abc import Callable, Iterator

from ..found import Place, Problem
from ..words import TOO_COMPLEX
from . import number_formats, words
from .grids import Sheet, Span, add_sheet, cell_name
from .looks import Look, is_plain, marked
from .odf_styles import OFFICE, TABLE, TEXT, Styles, text_of
from .package import Element
from .writer import Writer, shown

_CELLS = (TABLE + "table-cell", TABLE + "covered-table-cell")
_VALUES = tuple(OFFICE + kind + "value" for kind in ("", "date-", "time-", "boolean-", "string-"))
_PARAGRAPH, _STYLE = TEXT + "p", TABLE + "style-name"
_ROWS_SPANNED, _COLUMNS_SPANNED = TABLE + "number-rows-spanned", TABLE + "number-columns-spanned"
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_MOST_CELLS = 5_000_000
"""A few bytes can repeat a cell a million times over."""


def write(body: Element, styles: Styles, writer: Writer, write_shapes: Callable[[Element], None]) -> None:
    for table in body.iterchildren(TABLE + "table"):
        if styles.settings(table).get("display") == "false":
            writer.found.gaps.append(words.HIDDEN_CELLS)
            continue
        reader = _SheetReader(table, styles, writer)
        writer.move_to(Place(sheet=reader.sheet.name))
        add_sheet(reader.sheet, writer.found)
        for row, column, cell in reader.annotated:
            if not reader.sheet.shows(row, column):
                writer.found.gaps.append(words.HIDDEN_CELLS)
                continue
            for comment in cell.iterchildren(OFFICE + "annotation"):
                writer.aside(f"Comment on {cell_name(row, column)}", text_of(comment))
            write_shapes(cell)
        for shapes in table.iterchildren(TABLE + "shapes"):
            write_shapes(shapes)
        rules = table.iterfind("{*}conditional-formats//{*}condition")
        names = (value for rule in rules for name, value in rule.items() if str(name).endswith("apply-style-name"))
        if any(
            styles.named_look(("table-cell", str(name).replace(" ", "_20_").replace("_", "_5f_"))).get("struck")
            for name in names
        ):
            writer.found.gaps.append(words.STRUCK_BY_RULE)


class _SheetReader:
    def __init__(self, table: Element, styles: Styles, writer: Writer) -> None:
        self._styles, self._found = styles, writer.found
        self.sheet = Sheet(table.get(TABLE + "name", ""))
        self.annotated: list[tuple[int, int, Element]] = []
        """The cells that have a comment or a drawing."""
        self._column_styles: dict[int, str] = {}
        self._looks: dict[str, tuple[Look, bool]] = {}
        self._count = 0
        for columns, column in _numbered(table.iter(TABLE + "table-column"), "columns", _LAST_COLUMN):
            self._column_styles |= dict.fromkeys(columns, column.get(TABLE + "default-cell-style-name", ""))
            if column.get(TABLE + "visibility", "visible") != "visible":
                self.sheet.hidden_columns.update(columns)
        for rows, row in _numbered(table.iter(TABLE + "table-row"), "rows", _LAST_ROW):
            if row.get(TABLE + "visibility", "visible") != "visible":
                self.sheet.hidden_rows.update(rows)
            self._read_row(rows, row)

    def _read_row(self, rows: range, row: Element) -> None:
        cells: dict[int, str] = {}
        for columns, cell in _numbered(row.iterchildren(*_CELLS), "columns", _LAST_COLUMN):
            settings = dict(cell.items())
            if not (len(cell) or OFFICE + "value-type" in settings or TABLE + "formula" in settings):
                continue
            name = settings.get(_STYLE) or self._column_styles.get(columns.start, "")
            if name not in self._looks:
                look = self._styles.named_look(("table-cell", name))
                self._looks[name] = look, is_plain(look)
            if text := self._text(cell, settings, *self._looks[name], rows.start, columns.start):
                cells |= dict.fromkeys(columns, text)
                if self._looks[name][0].get("bold"):
                    self.sheet.bold_rows.add(rows.start)
                down, across = settings.get(_ROWS_SPANNED), settings.get(_COLUMNS_SPANNED)
                if down or across:
                    bottom, right = rows.start + int(down or 1) - 1, columns.start + int(across or 1) - 1
                    self.sheet.merged.append(Span(rows.start, columns.start, bottom, right))
        self._count += len(rows) * len(cells)
        if self._count > _MOST_CELLS:
            raise Problem(TOO_COMPLEX)
        if cells:
            self.sheet.cells |= {number: dict(cells) for number in rows}

    def _text(
        self, cell: Element, settings: dict[str, str], look: Look, is_plain_look: bool, row: int, column: int
    ) -> str:
        paragraphs = [child for child in cell if child.tag == _PARAGRAPH]
        if len(paragraphs) < len(cell):
            self.annotated.append((row, column, cell))
        if paragraphs and (len(paragraphs) > 1 or len(paragraphs[0])):
            for paragraph in paragraphs:
                self._styles.mark(paragraph, look)
            return shown(" ".join(map(text_of, paragraphs)))
        stored = next(filter(None, map(settings.get, _VALUES)), "")
        text = (paragraphs[0].text or "") if paragraphs else stored
        if number := settings.get(_VALUES[0]):
            text = number_formats.checked(text, float(number), self._found) if text != number else text
        elif stored and not text:
            self._found.gaps.append(words.HIDDEN_TEXT)
        elif not paragraphs and not stored and cell.get(TABLE + "formula"):
            self._found.gaps.append(words.UNSAVED_FORMULAS)
        return text.strip() if is_plain_look else shown(marked(text, look, self._found))


def _numbered(elements: Iterator[Element], what: str, last: int) -> Iterator[tuple[range, Element]]:
    """Gives each row, column or cell with the numbers that it stands for, since one may be repeated."""
    start, repeated = 1, f"{TABLE}number-{what}-repeated"
    for element in elements:
        end = min(start + int(element.get(repeated, 1)), last + 1)
        yield range(start, end), element
        start = end
