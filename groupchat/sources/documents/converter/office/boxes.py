"""Works out from where shapes stand on a slide whether one is off it, and what is behind its text."""

from collections.abc import Sequence
from typing import NamedTuple

from .looks import UNKNOWN


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def touches(self, other: "Box") -> bool:
        is_level = self.y <= other.y + other.height and other.y <= self.y + self.height
        return is_level and self.x <= other.x + other.width and other.x <= self.x + self.width


def backdrop(box: Box | None, painted: Sequence[Box | None], background: str) -> str:
    """Returns the colour behind a transparent shape. A shape that has no box may be anywhere."""
    is_covered = any(box is None or other is None or box.touches(other) for other in painted)
    return UNKNOWN if is_covered else background
