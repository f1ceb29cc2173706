"""Reads what was added to a page: form fields, comments, strike-outs and drawings."""

import ctypes
import math
from dataclasses import dataclass, field
from typing import Any

from pypdfium2 import raw

from . import words
from .drawing import Drawing, Shape
from .geometry import Box, upright

_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAWN = (
    raw.FPDF_ANNOT_INK,
    raw.FPDF_ANNOT_LINE,
    raw.FPDF_ANNOT_SQUARE,
    raw.FPDF_ANNOT_CIRCLE,
    raw.FPDF_ANNOT_POLYGON,
    raw.FPDF_ANNOT_POLYLINE,
    raw.FPDF_ANNOT_STAMP,
)
_WITHOUT_VALUE = (raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_SIGNATURE)
_MAY_COVER = (*_DRAWN, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_WIDGET)


@dataclass
class Annotations:
    asides: list[tuple[str, str]] = field(default_factory=list)
    """The label and the text of each field and comment."""
    some_hidden: bool = False
    some_drawn: bool = False


def read(page: Any, form: Any, drawing: Drawing) -> Annotations:
    """Returns a page's annotations. Those that strike or may cover text are also added to its drawing."""
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            _add(note, kind, form, drawing, found)
        raw.FPDFPage_CloseAnnot(note)
    found.asides = list(dict.fromkeys(found.asides))
    return found


def _add(note: Any, kind: int, form: Any, drawing: Drawing, found: Annotations) -> None:
    is_field = kind == raw.FPDF_ANNOT_WIDGET and form
    if is_field and raw.FPDFAnnot_GetFormFieldType(form, note) in _WITHOUT_VALUE:
        return
    if is_field:
        label = words.FORM_FIELD.format(name=_text(raw.FPDFAnnot_GetFormFieldName, form, note))
        text = _text(raw.FPDFAnnot_GetFormFieldValue, form, note)
    else:
        label, text = words.COMMENT, _text(raw.FPDFAnnot_GetStringValue, note, b"Contents")
    raw.FPDFAnnot_GetRect(note, edges := raw.FS_RECTF())
    box = _box([edges.left, edges.right], [edges.top, edges.bottom], drawing)
    if raw.FPDFAnnot_GetFlags(note) & _HIDDEN or (box.area and not box.shared_area(drawing.page)):
        found.some_hidden |= bool(text)
        return
    if text or is_field:
        found.asides.append((label, text or words.EMPTY_FIELD))
    found.some_drawn |= kind in _DRAWN
    if kind in _MAY_COVER:
        drawing.shapes.append(Shape(*box.edges, "box", math.inf))
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        for line in _marked_lines(note, drawing) or [box]:
            drawing.shapes.append(Shape(line.left, line.y, line.right, line.y, "rule", math.inf))


def _marked_lines(note: Any, drawing: Drawing) -> list[Box]:
    lines = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
        raw.FPDFAnnot_GetAttachmentPoints(note, index, quad := raw.FS_QUADPOINTSF())
        lines.append(_box([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4], drawing))
    return lines


def _box(xs: list[float], ys: list[float], drawing: Drawing) -> Box:
    return Box(*upright(min(xs), min(ys), max(xs), max(ys), drawing.quarters))


def _text(getter: Any, *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
