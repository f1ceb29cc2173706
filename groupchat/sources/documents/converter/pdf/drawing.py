"""Lists what a page draws apart from its text, and what may keep each text object from being seen."""

import ctypes
import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pypdfium2 import PdfMatrix, raw

from . import native
from .geometry import Box, upright
from .native import Handle

Colour = tuple[int, int, int]
Kind = Literal["rule", "box", "figure", "image"]
WHITE = (255, 255, 255)
_THICKEST_RULE = 3.1
_MOST_SEGMENTS = 4000
"""A longer path is taken as one figure, unread."""
_LAYER = "OC\0".encode("utf-16-le")

_numbers = (ctypes.c_float * 6)()
_each_number = [ctypes.byref(_numbers, 4 * place) for place in range(4)]
_integers = (ctypes.c_uint * 4)()
_four_integers = struct.Struct("4I").unpack_from
_each_integer = [ctypes.byref(_integers, 4 * place) for place in range(4)]


@dataclass(slots=True, eq=False)
class Shape(Box):
    kind: Kind
    """A rule is a level or upright line, a box is a filled rectangle, and a figure has curves or slanted lines."""
    order: float
    """A shape is painted over anything of a lower order."""
    colour: Colour | None = None
    """What it is filled with, if that is one opaque colour."""
    filled: bool = True


class Setting(NamedTuple):
    """What an object inherits from the forms that it is in."""

    matrix: Any = None
    clips: tuple[Box, ...] = ()
    doubtful: bool = False
    """Whether a layer, a mask or a blend may hide it."""


class _Point(NamedTuple):
    x: float
    y: float
    reached_by: int


def paint_of(item: Handle, *, stroke: bool) -> tuple[int, ...]:
    """Returns an object's red, green, blue and opacity, each from 0 to 255."""
    getter = native.stroke_colour if stroke else native.fill_colour
    return _four_integers(_integers) if getter(item, *_each_integer) else (128, 128, 128, 255)


def contrast(one: Colour, other: Colour) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]), abs(one[2] - other[2]))


class Drawing:
    def __init__(self, page: Any, quarters: int, *, forms_have_layers: bool) -> None:
        self.quarters = quarters
        self.page = Box(*upright(*page.get_bbox(), quarters))  # type: ignore[call-arg]
        self.shapes: list[Shape] = []
        self.texts: dict[int | None, tuple[int, Setting]] = {None: (0, Setting())}
        """The order and the setting of each text object, by its address."""
        self._forms_have_layers = forms_have_layers
        self._clips: dict[int | None, Box] = {}
        self._order = 0
        self._walk(native.handle(page.raw), native.page_objects, native.page_object, Setting())

    def _walk(self, parent: Handle, count: Any, child: Any, setting: Setting) -> None:
        for index in range(count(parent)):
            kind = native.object_type(item := child(parent, index))
            self._order += 1
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts[item.value] = (self._order, setting)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                doubtful = self._forms_have_layers or self.is_doubtful(item, setting)
                inner = Setting(_matrix(item, setting), self.clips(item, setting), doubtful)
                self._walk(item, native.form_objects, native.form_object, inner)
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add(self._path(item, setting), self.clips(item, setting))
            else:
                box = self._bounds(item, setting)
                self._add([Shape(*box.edges, _kind_of_picture(box, kind), self._order)], self.clips(item, setting))

    def _add(self, shapes: Iterable[Shape], clips: tuple[Box, ...]) -> None:
        for shape in shapes:
            for clip in clips:
                shape.left, shape.top = max(shape.left, clip.left), max(shape.top, clip.top)
                shape.right, shape.bottom = min(shape.right, clip.right), min(shape.bottom, clip.bottom)
            if shape.right - shape.left > -0.5 and shape.bottom - shape.top > -0.5:
                self.shapes.append(shape)

    def is_doubtful(self, item: Handle, setting: Setting) -> bool:
        if setting.doubtful or native.has_transparency(item):
            return True
        for index in range(native.marks(item)):
            native.mark_name(native.mark(item, index), _numbers, ctypes.c_ulong(24), size := (ctypes.c_ulong * 1)())
            if size[0] == len(_LAYER) and bytes(_numbers).startswith(_LAYER):
                return True
        return False

    def clips(self, item: Handle, setting: Setting) -> tuple[Box, ...]:
        """Returns the boxes outside which an object is not painted."""
        clip, boxes = native.clip_of(item), setting.clips
        for path in range(native.clip_paths(clip)):
            shared = native.clip_segment(clip, path, 0).value
            if shared not in self._clips:
                segments = [native.clip_segment(clip, path, at) for at in range(native.clip_segments(clip, path))]
                self._clips[shared] = self._box([_point(segment, setting.matrix) for segment in segments])
            boxes += (self._clips[shared],)
        return boxes

    def _bounds(self, item: Handle, setting: Setting) -> Box:
        native.object_bounds(item, *_each_number)
        left, bottom, right, top = setting.matrix.on_rect(*_numbers[:4]) if setting.matrix else _numbers[:4]
        return Box(*upright(left, bottom, right, top, self.quarters))

    def _box(self, points: list[_Point]) -> Box:
        xs, ys, _ = zip(*points or [_Point(0, 0, 0)], strict=True)
        return Box(*upright(min(xs), min(ys), max(xs), max(ys), self.quarters))

    def _path(self, item: Handle, setting: Setting) -> Iterator[Shape]:
        native.draw_mode(item, *_each_integer[:2])
        filled, stroked = bool(_integers[0]), bool(_integers[1])
        red, green, blue, alpha = paint_of(item, stroke=not filled)
        colour = (red, green, blue)
        if not (alpha or (filled and stroked)):
            return
        box, count = self._bounds(item, setting), native.path_segments(item)
        if min(box.width, box.height) <= _THICKEST_RULE:
            yield Shape(*box.edges, "rule", self._order, colour)
            return
        if count > _MOST_SEGMENTS:
            yield Shape(*box.edges, "figure", self._order)
            return
        if filled and not stroked and contrast(colour, WHITE) < 70 and count <= 5:
            yield Shape(*box.edges, "box", self._order, colour if alpha == 255 else None)  # Pale shading is common.
            return
        matrix = _matrix(item, setting)
        outlines: list[list[_Point]] = []
        for index in range(count):
            point = _point(native.path_segment(item, index), matrix)
            if point.reached_by == raw.FPDF_SEGMENT_MOVETO or not outlines:
                outlines.append([])
            outlines[-1].append(point)
        if count == 2 and min(box.width, box.height) > 8 + min((line := self._box(outlines[0])).width, line.height):
            yield Shape(*box.edges, "box", self._order)  # A stroke as broad as a marker's can cover text.
        for points in outlines:
            yield from self._outline(points, colour if alpha == 255 else None, filled=filled, stroked=stroked)

    def _outline(self, points: list[_Point], colour: Colour | None, *, filled: bool, stroked: bool) -> Iterator[Shape]:
        box, sides, length, bent = self._box(points), [], 0.0, 0.0
        for start, end in pairwise(points):
            across, down = abs(end.x - start.x), abs(end.y - start.y)
            length += (step := math.hypot(across, down))
            if end.reached_by == raw.FPDF_SEGMENT_BEZIERTO or min(across, down) > 0.6:
                bent += step
            else:
                sides.append([start, end])
        thin = min(box.width, box.height) <= _THICKEST_RULE
        if bent > 0.4 * length and not thin:
            yield Shape(*box.edges, "figure", self._order, colour, filled)
        elif filled:
            yield Shape(*box.edges, "rule" if thin else "box", self._order, colour)
        if stroked and (thin or bent <= 0.4 * length):
            yield from (Shape(*self._box(side).edges, "rule", self._order) for side in sides)


def _kind_of_picture(box: Box, kind: int) -> Kind:
    if min(box.width, box.height) <= _THICKEST_RULE / 2:
        return "rule"
    return "image" if kind == raw.FPDF_PAGEOBJ_IMAGE else "box"


def _matrix(item: Handle, setting: Setting) -> Any:
    native.object_matrix(item, _numbers)
    matrix = PdfMatrix(*_numbers[:])
    return matrix.multiply(setting.matrix) if setting.matrix else matrix


def _point(segment: Handle, matrix: Any) -> _Point:
    native.segment_point(segment, _each_number[0], _each_number[1])
    x, y = matrix.on_point(_numbers[0], _numbers[1]) if matrix else _numbers[:2]
    return _Point(x, y, native.segment_type(segment))
