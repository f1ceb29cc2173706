"""Reads what was added to a page: form fields, comments, strike-outs and drawings."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from . import words
from .drawing import Drawing, Shape
from .geometry import Box, around

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAWN = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, *range(raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYLINE + 1))
"""The range holds lines, squares, circles and polygons."""
_MAY_COVER = (*_DRAWN, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_WIDGET)


class Annotations:
    """A page's annotations. Those that strike or may cover text are also added to its drawing."""

    def __init__(self, page: Any, form: Any, drawing: Drawing) -> None:
        self.asides: dict[tuple[str, str], None] = {}
        """The label and the text of each field and comment, once."""
        self.some_hidden = self.some_drawn = False
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            note = raw.FPDFPage_GetAnnot(page, index)
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                self._add(note, kind, form, drawing)
            raw.FPDFPage_CloseAnnot(note)

    def _add(self, note: Any, kind: int, form: Any, drawing: Drawing) -> None:
        label, text = words.COMMENT, _text(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        if is_field := kind == raw.FPDF_ANNOT_WIDGET and form:
            if raw.FPDFAnnot_GetFormFieldType(form, note) == raw.FPDF_FORMFIELD_PUSHBUTTON:
                return
            label = words.FORM_FIELD.format(name=_text(raw.FPDFAnnot_GetFormFieldName, form, note))
            text = _text(raw.FPDFAnnot_GetFormFieldValue, form, note)
        raw.FPDFAnnot_GetRect(note, edges := raw.FS_RECTF())
        box = Box(*drawing.matrix.on_rect(edges.left, edges.bottom, edges.right, edges.top))
        is_off_the_page = box.area and not drawing.page.holds(box, max(box.width, box.height))
        if raw.FPDFAnnot_GetFlags(note) & _HIDDEN or is_off_the_page:
            self.some_hidden |= bool(text)
        elif is_field and raw.FPDFAnnot_GetFormFieldType(form, note) == raw.FPDF_FORMFIELD_SIGNATURE:
            self.some_drawn |= bool(box.area)
        else:
            if text or is_field:
                self.asides[label, text or words.EMPTY_FIELD] = None
            self.some_drawn |= kind in _DRAWN
            if kind in _MAY_COVER:
                drawing.shapes.append(Shape(*around([box]), "note", math.inf))
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                lines = list(_marked_lines(note, drawing)) or [box]
                drawing.shapes += [Shape(line.left, line.y, line.right, line.y, "rule", math.inf) for line in lines]


def _marked_lines(note: Any, drawing: Drawing) -> Iterator[Box]:
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
        raw.FPDFAnnot_GetAttachmentPoints(note, index, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield Box(*drawing.matrix.on_rect(min(xs), min(ys), max(xs), max(ys)))


def _text(getter: Any, *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
