"""Reads a workbook in Excel's old format."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd

from ..found import Place, Problem
from ..words import ENCRYPTED
from . import number_formats, words
from .grids import Sheet, Span, add_sheet, cell_name, header_text
from .looks import UNKNOWN, WHITE, Look, marked
from .writer import HEADER, Writer, shown

_PRINT_HEADERS, _CHART, _SHAPE, _COMMENT_SHAPE, _FILTER_ARROW = (0x14, 0x15), 0x1002, 0x5D, 0x19, 0x14
"""The codes of the records that xlrd passes over, and of two kinds of shape."""


def read(data: bytes, writer: Writer) -> None:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise Problem(ENCRYPTED) if "encrypted" in str(error) else error from None
    looks = [_look(book, style) for style in book.xf_list]
    for page in book.sheets():
        if page.visibility:
            writer.found.gaps.append(words.HIDDEN_CELLS)
            continue
        writer.move_to(Place(sheet=page.name))
        sheet = _sheet(book, page, looks, writer)
        add_sheet(sheet, writer.found)
        for (row, column), note in page.cell_note_map.items():
            if sheet.shows(row + 1, column + 1):
                writer.aside(f"Comment on {cell_name(row + 1, column + 1)}", note.text)
            else:
                writer.found.gaps.append(words.HIDDEN_CELLS)
    writer.move_to(Place())
    for code, record in _records(book):
        if code == _CHART or (code == _SHAPE and record[4] not in (_COMMENT_SHAPE, _FILTER_ARROW)):
            writer.found.gaps.append(words.OLD_DRAWINGS)
        elif code in _PRINT_HEADERS and record and book.biff_version >= 80:
            writer.aside(HEADER, header_text(xlrd.biffh.unpack_unicode(record, 0)))


def _sheet(book: Any, page: Any, looks: list[Look], writer: Writer) -> Sheet:
    sheet = Sheet(page.name)
    sheet.merged = [Span(top + 1, left + 1, bottom, right) for top, bottom, left, right in page.merged_cells]
    sheet.hidden_rows = {at + 1 for at, row in page.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {at + 1 for at, column in page.colinfo_map.items() if column.hidden or not column.width}
    cells = [(r, c, cell) for r in range(page.nrows) for c, cell in enumerate(page.row(r)) if cell.value != ""]
    numbers = (cell for _, _, cell in cells if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE))
    codes = ((cell.value, _code(book, book.xf_list[cell.xf_index])) for cell in numbers)
    formatted = number_formats.formatted(codes, writer.found, from_1904=bool(book.datemode))
    for row, column, cell in cells:
        look = looks[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_TEXT:
            text = cell.value
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            text = "TRUE" if cell.value else "FALSE"
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            text = xlrd.error_text_from_code.get(cell.value, "#N/A")
        else:
            text = next(formatted)
        changes = page.rich_text_runlist_map.get((row, column), ())
        starts = [0, *(start for start, _ in changes), None]
        fonts = [look, *(look | _font_look(book, font) for _, font in changes)]
        if text := shown(
            "".join(marked(text[starts[at] : starts[at + 1]], font, writer.found) for at, font in enumerate(fonts))
        ):
            sheet.cells.setdefault(row + 1, {})[column + 1] = text
            if look["bold"]:
                sheet.bold_rows.add(row + 1)
    return sheet


def _code(book: Any, style: Any) -> number_formats.Format:
    known = book.format_map.get(style.format_key)
    code: number_formats.Format = (known and known.format_str) or style.format_key
    return code


def _look(book: Any, style: Any) -> Look:
    fills = {0: WHITE, 1: _colour(book, style.background.pattern_colour_index)}
    fill, hidden = fills.get(style.background.fill_pattern, UNKNOWN), number_formats.hides_all(_code(book, style))
    return _font_look(book, style.font_index) | {"fill": fill, "hidden": hidden}


def _font_look(book: Any, index: int) -> Look:
    font = book.font_list[index]
    return {
        "struck": bool(font.struck_out),
        "raised": font.escapement == 1,
        "bold": font.weight > 400,
        "points": font.height / 20,
        "font": font.name,
        "colour": _colour(book, font.colour_index),
    }


def _colour(book: Any, index: int) -> str:
    return bytes(book.colour_map.get(index) or ()).hex()


def _records(book: Any) -> Iterator[tuple[int, bytes]]:
    at = book.base
    while at + 4 <= book.base + book.stream_len:
        code, size = struct.unpack_from("<HH", book.mem, at)
        yield code, book.mem[at + 4 : at + 4 + size]
        at += 4 + size
