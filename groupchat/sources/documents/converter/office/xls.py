"""Reads a workbook in Excel's old format."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd

from ..found import Found, Place, Problem
from ..words import ENCRYPTED
from . import number_formats, words
from .grids import Sheet, Span, add_sheet, cell_name, header_text
from .looks import UNKNOWN, WHITE, Look, is_plain, marked
from .writer import HEADER, Writer, shown

_PRINT_HEADERS, _CHART, _SHAPE, _COMMENT_SHAPE, _FILTER_ARROW = (0x14, 0x15), 0x1002, 0x5D, 0x19, 0x14
"""The codes of the records that xlrd passes over, and of two kinds of shape."""


def read(data: bytes, writer: Writer) -> None:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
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
    plain = [is_plain(look) for look in looks]
    for row, column, style, text in _cells(book, page, writer.found):
        look, changes = looks[style], page.rich_text_runlist_map.get((row, column), ())
        if changes or not plain[style]:
            starts = [0, *(start for start, _ in changes), None]
            fonts = [look, *(look | _font_look(book, font) for _, font in changes)]
            runs = (marked(text[starts[at] : starts[at + 1]], font, writer.found) for at, font in enumerate(fonts))
            text = shown("".join(runs))
        if text.strip():
            sheet.cells.setdefault(row + 1, {})[column + 1] = text
            if look["bold"]:
                sheet.bold_rows.add(row + 1)
    return sheet


def _cells(book: Any, page: Any, found: Found) -> Iterator[tuple[int, int, int, str]]:
    """Gives the row, the column, the index of the style and the text of each cell that has a value."""
    codes = [_code(book, style) for style in book.xf_list]
    numbers = []
    for row in range(page.nrows):
        for column, (kind, value) in enumerate(zip(page.row_types(row), page.row_values(row), strict=True)):
            if value == "":
                continue
            style = page.cell_xf_index(row, column)
            if kind == xlrd.XL_CELL_TEXT:
                yield row, column, style, value
            elif kind == xlrd.XL_CELL_BOOLEAN:
                yield row, column, style, "TRUE" if value else "FALSE"
            elif kind == xlrd.XL_CELL_ERROR:
                yield row, column, style, xlrd.error_text_from_code.get(value, "#N/A")
            elif codes[style] in number_formats.GENERAL:
                yield row, column, style, number_formats.general(value)
            else:
                numbers.append((row, column, style, value))
    coded = ((value, codes[style]) for _, _, style, value in numbers)
    texts = number_formats.formatted(coded, found, from_1904=bool(book.datemode))
    yield from ((row, column, style, text) for (row, column, style, _), text in zip(numbers, texts, strict=True))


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
