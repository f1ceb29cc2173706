"""Lists what a page draws apart from its text, and what may keep each text object from being seen."""

import ctypes
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pypdfium2 import PdfMatrix, raw

from . import native
from .geometry import Box
from .native import Handle

Colour = tuple[int, int, int]
Point = tuple[float, float, int]
"""A point of a path, and the kind of segment that reaches it."""
WHITE = (255, 255, 255)
_THICKEST_RULE = 3.1
_MOST_SEGMENTS = 4000
"""A longer path is taken as one figure, unread."""
_UPRIGHT = ((1, 0, 0, -1), (0, 1, 1, 0), (-1, 0, 0, 1), (0, -1, -1, 0))
"""For each quarter turn of a page, the matrix from the PDF's own space to that of a `Box`."""
_LAYER = "OC\0".encode("utf-16-le")

_numbers = (ctypes.c_float * 6)()
_each_number = [ctypes.byref(_numbers, 4 * place) for place in range(4)]
_integers = (ctypes.c_uint * 4)()
_each_integer = [ctypes.byref(_integers, 4 * place) for place in range(4)]
_four_integers = struct.Struct("4I").unpack_from


@dataclass(slots=True, eq=False)
class Shape(Box):
    kind: Literal["rule", "box", "figure", "line", "image", "note"]
    """A rule is level or upright, a line is slanted, a box is a filled rectangle, and a figure is any other path."""
    order: float
    """A shape is painted over anything of a lower order."""
    colour: Colour | None = None
    """What it is filled with, if that is one opaque colour."""
    data_size: int = 0
    """An image's size in bytes, which tells it from another in the same place."""


class Setting(NamedTuple):
    """What an object inherits from the forms that it is in."""

    matrix: Any
    clips: tuple[Box, ...] = ()
    doubtful: bool = False
    """Whether a layer, a mask or a blend may hide it."""


def paint_of(item: Handle, *, stroke: bool) -> tuple[int, ...]:
    """Returns an object's red, green, blue and opacity, each from 0 to 255."""
    getter = native.FPDFPageObj_GetStrokeColor if stroke else native.FPDFPageObj_GetFillColor
    return _four_integers(_integers) if getter(item, *_each_integer) else (128, 128, 128, 255)


def contrast(one: Colour, other: Colour) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]), abs(one[2] - other[2]))


class Drawing:
    def __init__(self, page: Any, quarters: int, *, forms_have_layers: bool) -> None:
        self.quarters, self.matrix = quarters, PdfMatrix(*_UPRIGHT[quarters])
        self.page = Box(*self.matrix.on_rect(*page.get_bbox()))
        self.shapes: list[Shape] = []
        self.texts: dict[int | None, tuple[int, Setting]] = {None: (0, Setting(self.matrix))}
        """The order and the setting of each text object, by its address."""
        self._forms_have_layers, self._order = forms_have_layers, 0
        self._clips: dict[int | None, Box] = {}
        self._walk(
            ctypes.cast(page.raw, native.Handle),
            native.FPDFPage_CountObjects,
            native.FPDFPage_GetObject,
            Setting(self.matrix),
        )

    def _walk(self, parent: Handle, count: Any, child: Any, setting: Setting) -> None:
        for index in range(count(parent)):
            kind = native.FPDFPageObj_GetType(item := child(parent, index))
            self._order += 1
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[item.value] = (self._order, setting)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                doubtful = self._forms_have_layers or is_doubtful(item, setting)
                inner = Setting(_matrix(item, setting), self.clips(item, setting), doubtful)
                self._walk(item, native.FPDFFormObj_CountObjects, native.FPDFFormObj_GetObject, inner)
            else:
                native.FPDFPageObj_GetBounds(item, *_each_number)
                whole = Shape(*setting.matrix.on_rect(*_numbers[:4]), "box", self._order)  # type: ignore[call-arg]
                parts = _path(item, setting, whole) if kind == raw.FPDF_PAGEOBJ_PATH else [_picture(item, whole)]
                self._add(parts, (self.page, *self.clips(item, setting)))

    def _add(self, shapes: Iterable[Shape], clips: tuple[Box, ...]) -> None:
        for shape in shapes:
            for clip in clips:
                if not clip.holds(shape, 0):
                    shape.left, shape.top = max(shape.left, clip.left), max(shape.top, clip.top)
                    shape.right, shape.bottom = min(shape.right, clip.right), min(shape.bottom, clip.bottom)
            if shape.right - shape.left > -0.5 and shape.bottom - shape.top > -0.5:
                self.shapes.append(shape)

    def clips(self, item: Handle, setting: Setting) -> tuple[Box, ...]:
        """Returns the boxes outside which an object is not painted."""
        clip, boxes = native.FPDFPageObj_GetClipPath(item), setting.clips
        for path in range(native.FPDFClipPath_CountPaths(clip)):
            shared = native.FPDFClipPath_GetPathSegment(clip, path, 0).value
            if shared not in self._clips:
                segments = [
                    native.FPDFClipPath_GetPathSegment(clip, path, at)
                    for at in range(native.FPDFClipPath_CountPathSegments(clip, path))
                ]
                self._clips[shared] = Box(*_edges(_points(segments, setting.matrix) or [(0, 0, 0)]))
            boxes += (self._clips[shared],)
        return boxes


def is_doubtful(item: Handle, setting: Setting) -> bool:
    if setting.doubtful or native.FPDFPageObj_HasTransparency(item):
        return True
    for index in range(native.FPDFPageObj_CountMarks(item)):
        native.FPDFPageObjMark_GetName(
            native.FPDFPageObj_GetMark(item, index), _numbers, ctypes.c_ulong(24), size := (ctypes.c_ulong * 1)()
        )
        if size[0] == len(_LAYER) and bytes(_numbers).startswith(_LAYER):
            return True
    return False


def _picture(item: Handle, shape: Shape) -> Shape:
    """Describes an image or a gradient. Some programs draw their rules as very thin images."""
    if min(shape.width, shape.height) <= _THICKEST_RULE / 2:
        shape.kind = "rule"
    elif native.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_IMAGE:
        shape.kind, shape.data_size = "image", native.FPDFImageObj_GetImageDataRaw(item, None, ctypes.c_ulong(0))
    return shape


def _path(item: Handle, setting: Setting, whole: Shape) -> Iterator[Shape]:
    native.FPDFPath_GetDrawMode(item, *_each_integer[:2])
    filled, stroked = bool(_integers[0]), bool(_integers[1])
    red, green, blue, alpha = paint_of(item, stroke=not filled)
    if not (alpha or (filled and stroked)):
        return
    count, colour = native.FPDFPath_CountSegments(item), (red, green, blue) if alpha == 255 else None
    if (is_thin := min(whole.width, whole.height) <= _THICKEST_RULE) or count > _MOST_SEGMENTS:
        whole.kind, whole.colour = "rule" if is_thin else "figure", colour
        yield whole
        return
    points = _points([native.FPDFPath_GetPathSegment(item, index) for index in range(count)], _matrix(item, setting))
    if count == 2 and min(whole.width, whole.height) > 3 * _THICKEST_RULE + min(
        (line := Box(*_edges(points))).width, line.height
    ):
        yield whole  # A stroke as broad as a marker's is a bar, and can cover text.
    starts = [place for place, point in enumerate(points) if point[2] == raw.FPDF_SEGMENT_MOVETO or not place]
    for start, end in pairwise([*starts, count]):
        yield from _outline(points[start:end], whole.order, colour, filled=filled, stroked=stroked)


def _outline(points: list[Point], order: float, colour: Colour | None, *, filled: bool, stroked: bool) -> list[Shape]:
    """Describes one unbroken part of a path. A rectangle with rounded corners counts as a rectangle."""
    edges = left, top, right, bottom = _edges(points)
    if min(right - left, bottom - top) <= _THICKEST_RULE:
        return [Shape(*edges, "rule", order, colour)]
    sides = [(start, end) for start, end in pairwise(points) if end[2] != raw.FPDF_SEGMENT_BEZIERTO]
    steps = [sorted((abs(end[0] - start[0]), abs(end[1] - start[1]))) for start, end in sides]
    is_slanted = any(lesser > 1 for lesser, _ in steps)
    is_round = sum(greater for _, greater in steps) < 0.9 * max(right - left, bottom - top)
    if is_slanted and not filled:
        return [Shape(*edges, "line", order)]
    if is_slanted or is_round:
        return [Shape(*edges, "figure", order, colour if filled else None)]
    if len(sides) < len(points) - 1 and len(sides) > 1:  # The sides of a rounded frame are made to meet.
        sides = list(pairwise([(left, top, 0), (right, top, 0), (right, bottom, 0), (left, bottom, 0), (left, top, 0)]))
    rules = [Shape(*_edges(side), "rule", order) for side in sides] if stroked else []
    return [Shape(*edges, "box", order, colour), *rules] if filled else rules


def _matrix(item: Handle, setting: Setting) -> Any:
    native.FPDFPageObj_GetMatrix(item, _numbers)
    return PdfMatrix(*_numbers[:]).multiply(setting.matrix)


def _points(segments: list[Handle], matrix: Any) -> list[Point]:
    (a, b, c, d, e, f), points = matrix.get(), []
    for segment in segments:
        native.FPDFPathSegment_GetPoint(segment, _each_number[0], _each_number[1])
        x, y = _numbers[:2]
        points.append((a * x + c * y + e, b * x + d * y + f, native.FPDFPathSegment_GetType(segment)))
    return points


def _edges(points: Iterable[Point]) -> tuple[float, float, float, float]:
    xs, ys, _ = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
