"""Boxes on a page. They are in points, on the page turned so that its text is upright, and y grows downwards."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom."""
_STRIPS = 50


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def edges(self) -> Edges:
        return self.left, self.top, self.right, self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box", slack: float = 1) -> bool:
        across = self.left - slack <= other.left and other.right <= self.right + slack
        return across and self.top - slack <= other.top and other.bottom <= self.bottom + slack

    def shared_area(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(0, width) * max(0, min(self.bottom, other.bottom) - max(self.top, other.top))

    def turn(self, quarters: int) -> None:
        self.left, self.top, self.right, self.bottom = turned(self.edges, quarters)


AnyBox = TypeVar("AnyBox", bound=Box)


def turned(edges: Edges, quarters: int) -> Edges:
    """Turns a box clockwise about the origin."""
    for _ in range(quarters % 4):
        edges = (-edges[3], edges[0], -edges[1], edges[2])
    return edges


def upright(left: float, bottom: float, right: float, top: float, quarters: int) -> Edges:
    """Converts a rectangle from the PDF's own space, in which y grows upwards."""
    return turned((left, -top, right, -bottom), quarters)


def around(boxes: Sequence[Box]) -> Edges:
    if len(boxes) == 1:
        return boxes[0].edges
    lefts, tops, rights, bottoms = zip(*[(box.left, box.top, box.right, box.bottom) for box in boxes], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def merged(spans: Iterable[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    """Joins the spans on one axis that overlap, or that are less than `gap` apart."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if not joined or start - joined[-1][1] >= gap:
            joined.append((start, end))
        elif end > joined[-1][1]:
            joined[-1] = (joined[-1][0], end)
    return joined


class Index(Generic[AnyBox]):
    """Finds the boxes that touch a box, without a look at every box on the page."""

    def __init__(self, boxes: Iterable[AnyBox], page: Box) -> None:
        self._strips: dict[int, list[AnyBox]] = defaultdict(list)
        self._page, self._height = page, max(1, page.height / _STRIPS)
        for box in boxes:
            for strip in self._strips_of(box):
                self._strips[strip].append(box)

    def _strips_of(self, box: Box) -> range:
        top, bottom = max(box.top, self._page.top), min(box.bottom, self._page.bottom)
        return range(int(top // self._height), int(bottom // self._height) + 1)

    def touching(self, box: Box) -> list[AnyBox]:
        """Returns the boxes that overlap this one. A box may be returned more than once."""
        if not self._strips:
            return []
        left, top, right, bottom = box.left, box.top, box.right, box.bottom
        return [
            other
            for strip in self._strips_of(box)
            for other in self._strips.get(strip, ())
            if other.left < right and other.right > left and other.top < bottom and other.bottom > top
        ]
