"""Reads a PDF as a person sees it: its prose and tables in reading order, and a picture of any page that shows more.

A page's shapes (`drawing`) and text (`runs`) come from PDFium. Hidden text is dropped (`visibility`), and the rest is
put together by where it stands (`lines`, `tables`, `layout`). This module writes the result as sections.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from .. import words as reasons
from ..found import LONGEST_SIDE, Found, Place, Problem, Section, as_row
from . import margins, page, pictures, words
from .layout import Item, Paragraph, blocks_of
from .lines import joined, unwrapped
from .page import Page
from .tables import Table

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
        writer, hidden, unseen = _Writer(found), [], []
        for current, neighbours in _with_neighbours(document, data):
            writer.write(current, neighbours)
            if current.has_hidden_text:
                hidden.append(current.number)
            if current.from_text_layer:
                found.remark = words.FROM_TEXT_LAYER
            if not (label := _picture_label(current, neighbours, writer.size)):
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
                near[index] = page.read(opened, index + 1, document.formenv, forms_have_layers=forms_have_layers)
        near.pop(index - 2 * _NEIGHBOURS - 1, None)
        if current := near.get(index - _NEIGHBOURS):
            yield current, [other for other in near.values() if other is not current]


def _picture_label(current: Page, neighbours: Sequence[Page], size: float) -> str:
    """Returns a label for the page's picture, or an empty string if the page need not be looked at."""
    shapes = current.drawing.shapes
    if current.needs_copying or (not current.runs and any(shape.kind in ("image", "figure") for shape in shapes)):
        return words.SCANNED_PAGE.format(number=current.number)
    repeated = {pictures.sign(shape) for other in neighbours for shape in other.drawing.shapes if shape.kind != "rule"}
    marked = current.notes.some_drawn or current.has_unknown_signs
    if marked or pictures.shows_more(current.drawing, current.runs, size, repeated):
        return words.DRAWN_ON_PAGE.format(number=current.number)
    return ""


def _render(document: Any, shown: Page) -> Image.Image:
    with closing(document[shown.number - 1]) as opened:
        image: Image.Image = opened.render(scale=LONGEST_SIDE / max(opened.get_size())).to_pil()
        return image


class _Writer:
    """Writes pages as sections, and remembers what carries over from one page to the next."""

    def __init__(self, found: Found) -> None:
        self._found = found
        self._sizes: Counter[float] = Counter()
        self._headers: set[str] = set()
        self._table: Table | None = None
        """The table with which the last page ended."""
        self._columns = ""
        self.size = 10.0
        """The size of ordinary text."""

    def write(self, current: Page, neighbours: Sequence[Page]) -> None:
        self._sizes += current.sizes
        if current.sizes:
            self.size = max(sizes.most_common(1)[0][0] for sizes in (self._sizes, current.sizes))
        signs = {sign for other in neighbours for edge in other.edges for line in edge for sign in line.signs}
        running = [line for edge in current.edges for line in margins.running(edge, signs, self.size)]
        taken = {phrase for line in running for phrase in line}
        asides, open_table = [], self._table
        for layer in current.layers:
            items: list[Item] = [*layer.tables, *(phrase for phrase in layer.phrases if phrase not in taken)]
            blocks = list(blocks_of(items, layer.rules, self.size, open_table.columns if open_table else ()))
            blocks, footnotes = margins.without_footnotes(blocks, self.size)
            self._write_blocks(blocks, Place(page=current.number), open_table)
            asides += footnotes
            if layer is current.layers[0]:
                self._table = blocks[-1] if blocks and isinstance(blocks[-1], Table) else None
            open_table = None
        headers = [text for text in dict.fromkeys(joined(line).text for line in running) if text not in self._headers]
        self._headers.update(headers)
        asides += [(words.HEADER_OR_FOOTER, "\n".join(headers)), (words.SLANTED_TEXT, current.slanted)]
        for label, text in asides + current.notes.asides:
            self._found.add(Section(text, Place(page=current.number, aside=label)))

    def _write_blocks(self, blocks: list[Paragraph | Table], place: Place, open_table: Table | None) -> None:
        prose, before = "", None
        for position, block in enumerate(blocks):
            if isinstance(block, Table):
                self._found.add(Section(prose.lstrip(), place))
                self._write_table(block, place, None if position else open_table)
                prose, before = "", None
            elif block.size > 1.14 * self.size and len(block.lines) <= 3 and block.text[-1] not in ".,;":
                prose, before = prose + "\n\n# " + unwrapped(block.lines), None
            else:
                goes_on = before and block.continues(before)
                prose, before = prose + ("\n" if goes_on else "\n\n") + block.text, block
        self._found.add(Section(prose.lstrip(), place))

    def _write_table(self, table: Table, place: Place, before: Table | None) -> None:
        goes_on = before and len(before.columns) == len(table.columns) and as_row(table.rows[0]) != self._columns
        if goes_on and before:
            goes_on = all(
                one[0] < other[1] and other[0] < one[1]
                for one, other in zip(before.columns, table.columns, strict=True)
            )
        self._found.add_table(dict(enumerate(table.rows)), place, columns=self._columns if goes_on else "")
        self._columns = self._found.sections[-1].columns
