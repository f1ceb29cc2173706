"""Reads a PDF as a person sees it: its prose and tables in reading order, and a picture of any page that shows more.

A page's shapes (`drawing`) and text (`runs`) come from PDFium. Hidden text is dropped (`visibility`), and the rest is
put together by where it stands (`lines`, `grids`, `tables`, `layout`), and written as sections (`writer`).
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from .. import words as reasons
from ..found import LONGEST_SIDE, Found, Place, Problem
from . import pictures, words
from .page import Page
from .writer import PageWriter

_NEIGHBOURS = 2
"""A page is compared with this many on each side, since odd and even pages may have different headers."""


def read(data: bytes, found: Found) -> None:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Problem(reasons.ENCRYPTED if locked else reasons.DAMAGED) from None
    with closing(document):
        document.init_forms()
        writer, hidden, unseen = PageWriter(found), [], []
        for current, neighbours in _with_neighbours(document, data):
            writer.write(current, neighbours)
            if current.has_hidden_text:
                hidden.append(current.number)
            if current.from_text_layer:
                found.remark = words.FROM_TEXT_LAYER
            if not (label := _picture_label(current, neighbours)):
                continue
            if len(found.pictures) < found.most_pictures:
                found.add_picture(label, partial(_render, document, current), Place(page=current.number))
            else:
                unseen.append(current.number)
    if hidden:
        found.gaps.append(words.HIDDEN_TEXT.format(pages=reasons.page_ranges(hidden)))
    if unseen and not found.sections:
        raise Problem(reasons.NO_ROOM_FOR_PICTURES)
    if unseen:
        found.gaps.append(words.PAGES_NOT_SEEN.format(pages=reasons.page_ranges(unseen)))


def _with_neighbours(document: Any, data: bytes) -> Iterator[tuple[Page, list[Page]]]:
    """Yields each page with those near it. Only these few are in memory at once."""
    # PDFium does not tell whether a form is on a layer, but a form's dictionary is never compressed.
    forms_have_layers = bool(re.search(rb"/OC\s*(\d+ \d+ R|<<)", data))
    near: dict[int, Page] = {}
    for index in range(len(document) + _NEIGHBOURS):
        if index < len(document):
            with closing(document[index]) as opened:
                near[index] = Page(opened, index + 1, document.formenv, forms_have_layers=forms_have_layers)
        near.pop(index - 2 * _NEIGHBOURS - 1, None)
        if current := near.get(index - _NEIGHBOURS):
            yield current, [other for other in near.values() if other is not current]


def _picture_label(current: Page, neighbours: Sequence[Page]) -> str:
    """Returns a label for the page's picture, or an empty string if the page need not be looked at."""
    shapes = current.drawing.shapes
    if current.needs_copying or (not current.runs and any(shape.kind in ("image", "figure") for shape in shapes)):
        return words.SCANNED_PAGE.format(number=current.number)
    repeated = {
        pictures.likeness(shape) for near in neighbours for shape in near.drawing.shapes if shape.kind != "rule"
    }
    if current.has_unread_marks or pictures.shows_more(current.drawing, current.grids, current.runs, repeated):
        return words.DRAWN_ON_PAGE.format(number=current.number)
    return ""


def _render(document: Any, shown: Page) -> Any:
    with closing(document[shown.number - 1]) as opened:
        return opened.render(scale=LONGEST_SIDE / max(opened.get_size())).to_pil()
