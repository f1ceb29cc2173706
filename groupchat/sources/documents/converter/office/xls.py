"""Reads a workbook in Excel's old format."""

import io
import struct
from typing import Any

import xlrd

from ..found import Place, Problem
from ..looks import UNKNOWN, WHITE, Look
from ..words import ENCRYPTED
from ..writer import Writer
from . import words
from .sheets import Format, Runs, Sheet, look_in_format, write_header

_PRINT_HEADERS, _CHART, _SHAPE, _COMMENT_SHAPE, _FILTER_ARROW = (0x14, 0x15), 0x1002, 0x5D, 0x19, 0x14
"""The codes of the records that xlrd passes over, and of two kinds of shape."""
_OPTIONS = dict.fromkeys(("formatting_info", "ragged_rows", "on_demand", "ignore_workbook_corruption"), True)


def read(data: bytes, writer: Writer) -> None:
    try:
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **_OPTIONS)
    except xlrd.XLRDError as error:
        raise Problem(ENCRYPTED) if "encrypted" in str(error) else error from None
    styles = [_style(book, style) for style in book.xf_list]
    for page in book.sheets():
        if page.visibility:
            writer.found.gaps.append(words.HIDDEN_CELLS)
            continue
        sheet = Sheet(page.name, writer)
        for top, bottom, left, right in page.merged_cells:
            sheet.merged[top + 1, left + 1] = bottom - top, right - left
        sheet.hidden_rows = {at + 1 for at, row in page.rowinfo_map.items() if row.hidden}
        sheet.hidden_columns = {at + 1 for at, column in page.colinfo_map.items() if column.hidden or not column.width}
        sheet.comments = {(row + 1, column + 1): note.text for (row, column), note in page.cell_note_map.items()}
        for row in range(page.nrows):
            for column in (column for column, value in enumerate(page.row_values(row)) if value != ""):
                sheet.put(row + 1, column + 1, _value(page, row, column), *styles[page.cell_xf_index(row, column)])
        sheet.write(from_1904=bool(book.datemode))
    writer.move_to(Place())
    _read_other_records(book, writer)


def _value(page: Any, row: int, column: int) -> str | float | Runs:
    kind, value = page.cell_type(row, column), page.cell_value(row, column)
    if kind == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if value else "FALSE"
    if kind == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(value, "#N/A"))
    if changes := page.rich_text_runlist_map.get((row, column)):
        starts = [0, *(start for start, _ in changes), None]
        looks = [Look(), *(_font_look(page.book, font) for _, font in changes)]
        return [(value[starts[at] : starts[at + 1]], look) for at, look in enumerate(looks)]
    return value if isinstance(value, str) else float(value)


def _style(book: Any, style: Any) -> tuple[Look, Format]:
    fills = {0: WHITE, 1: bytes(book.colour_map.get(style.background.pattern_colour_index) or ()).hex()}
    look = _font_look(book, style.font_index) | {"fill": fills.get(style.background.fill_pattern, UNKNOWN)}
    known = book.format_map.get(style.format_key)
    code = (known and known.format_str) or style.format_key
    return look_in_format(look, code), code


def _font_look(book: Any, index: int) -> Look:
    font = book.font_list[index]
    return {
        "struck": bool(font.struck_out),
        "raised": font.escapement == 1,
        "points": font.height / 20,
        "font": font.name,
        "colour": bytes(book.colour_map.get(font.colour_index) or ()).hex(),
    }


def _read_other_records(book: Any, writer: Writer) -> None:
    """Writes the printed headers and footers, and names the drawings."""
    at = book.base
    while at + 4 <= book.base + book.stream_len:
        code, size = struct.unpack_from("<HH", book.mem, at)
        record = book.mem[at + 4 : at + 4 + size]
        if code == _CHART or (code == _SHAPE and record[4] not in (_COMMENT_SHAPE, _FILTER_ARROW)):
            writer.found.gaps.append(words.OLD_DRAWINGS)
        elif code in _PRINT_HEADERS and record and book.biff_version >= 80:
            write_header(xlrd.biffh.unpack_unicode(record, 0), writer)
        at += 4 + size
