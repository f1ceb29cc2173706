"""Boxes on a page. They are in points, on the page turned so that its text is upright, and y grows downwards."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Span = tuple[float, float]
"""A start and an end on one axis."""
_STRIPS = 50


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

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

    def grown(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)


AnyBox = TypeVar("AnyBox", bound=Box)


def around(boxes: Sequence[Box]) -> tuple[float, float, float, float]:
    lefts, tops, rights, bottoms = zip(*[(box.left, box.top, box.right, box.bottom) for box in boxes], strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def pixels(box: Box, shown: Box, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Returns where a box is in a picture, of this size, of the `shown` part of a page. It has at least one pixel."""
    left, right = (min(max(0, (x - shown.left) * size[0] / shown.width), size[0] - 1) for x in (box.left, box.right))
    top, bottom = (min(max(0, (y - shown.top) * size[1] / shown.height), size[1] - 1) for y in (box.top, box.bottom))
    return int(left), int(top), int(right) + 1, int(bottom) + 1


def merged(spans: Iterable[Span], gap: float) -> list[Span]:
    """Joins the spans that overlap, or that are less than `gap` apart."""
    joined: list[Span] = []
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

    def touching(self, box: Box) -> set[AnyBox]:
        left, top, right, bottom = box.left, box.top, box.right, box.bottom
        return {
            other
            for strip in self._strips_of(box)
            for other in self._strips.get(strip, ())
            if other.left < right and other.right > left and other.top < bottom and other.bottom > top
        }
