"""Collects what the readers find in a file."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image

LONGEST_SIDE = 1800


class Problem(Exception):
    """A file cannot be read. The argument is a key of `words.PROBLEMS`."""


@dataclass
class Found:
    most_pictures: int
    text: str = ""
    pictures: list[dict[str, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    code_page: str = ""
    is_table: bool = False
    is_rounded: bool = False

    def add_picture(self, label: str, draw: Callable[[], Image.Image]) -> None:
        if len(self.pictures) >= self.most_pictures:
            self.gaps.append("too_many_pictures")
        else:
            self.pictures.append({"label": label, "jpeg": _as_jpeg(draw())})


def _as_jpeg(image: Image.Image) -> str:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()
