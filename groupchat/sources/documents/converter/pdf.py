"""Reads a PDF: each page's text, form fields and comments, and a picture of any page that must be looked at."""

import ctypes
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from . import words
from .found import LONGEST_SIDE, Found, Place, Problem, Section

_LEAST_PICTURE = 0.04
"""A page is looked at if pictures cover more than this share of it."""
_LEAST_TEXT = 200
"""A page that is one picture and has fewer characters is a scan. One with more has been through OCR."""
_POINTS_A_COLUMN = 5


def read(data: bytes, found: Found) -> None:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Problem(words.ENCRYPTED if locked else words.DAMAGED) from None
    document.init_forms()
    for number, page in enumerate(document, 1):
        text = _page_text(page.get_textpage())
        if sum(not (c.isprintable() or c.isspace()) or c == "\ufffd" for c in text[:500]) * 3 > len(text[:500]):
            text = ""  # Its fonts do not say which characters they draw.
        found.add(Section("\n".join(filter(None, (text, *_annotations(page, document.formenv)))), Place(page=number)))
        if label := _picture_label(page, text):
            found.add_picture(f"{label} {number}", partial(_render, page), Place(page=number))
        page.close()


def _render(page: Any) -> Image.Image:
    image: Image.Image = page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil()
    return image


def _picture_label(page: Any, text: str) -> str:
    """Returns a label for the page's picture, or an empty string if the page need not be looked at."""
    if not text:
        return "scanned page" if raw.FPDFPage_CountObjects(page) else ""
    covered = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        covered += (right - left) * (top - bottom) / (page.get_width() * page.get_height())
    if covered > 0.9:
        return "scanned page" if len(text) < _LEAST_TEXT else ""
    return "the pictures on page" if covered > _LEAST_PICTURE else ""


def _page_text(characters: Any) -> str:
    """Returns a page's text. A table is set in columns, since a row with an empty cell would otherwise shift."""
    rows, lines, in_a_table = _rows(characters), [], False
    for cells, following in pairwise([*rows, []]):
        in_a_table = len(cells) > 1 and (in_a_table or len(following) > 1)
        line = ""
        for left, run in cells:
            column = min(300, int(left / _POINTS_A_COLUMN)) if in_a_table else 0
            line = line.ljust(column) + " ".join(run) + "  "
        lines.append(line.rstrip())
    return "\n".join(lines).replace("\ufffe", "")  # That stands for a hyphen at the end of a line.


def _rows(characters: Any) -> list[list[tuple[float, list[str]]]]:
    """Splits a page into lines, and each line at its wide gaps into runs of words, each with its left edge."""

    def box(place: int) -> Any:
        index = raw.FPDFText_GetCharIndexFromTextIndex(characters.raw, place)
        raw.FPDFText_GetLooseCharBox(characters.raw, index, edges := raw.FS_RECTF())
        return edges

    rows: list[list[tuple[float, list[str]]]] = []
    before = raw.FS_RECTF()
    for found in re.finditer(r"(\s*+)(\S+)", characters.get_text_range().rstrip()):
        space, word, first = found[1], found[2], box(found.start(2))
        # PDFium also breaks a line at a superscript.
        beside = first.left > before.left and first.bottom < before.top and first.top > before.bottom
        if not rows or ("\n" in space and not beside):
            rows.append([])
        if not rows[-1] or first.left - before.right > 1.2 * max(3, first.top - first.bottom):
            rows[-1].append((first.left, []))
        rows[-1][-1][1].append(word)
        before = box(found.end() - 1)
    return rows


def _annotations(page: Any, form: Any) -> Iterator[str]:
    """Yields what was filled into a form, and comments. Neither is part of the page's text."""

    def text_from(getter: Any, *arguments: object) -> str:
        buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
        getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
        return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_WIDGET and form:
            name = text_from(raw.FPDFAnnot_GetFormFieldName, form, note)
            yield f"[Form field {name}: {text_from(raw.FPDFAnnot_GetFormFieldValue, form, note) or '(empty)'}]"
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and (
            comment := text_from(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        ):
            yield f"[Comment: {comment}]"
        raw.FPDFPage_CloseAnnot(note)
