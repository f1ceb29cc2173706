"""Collects what the readers find in a file."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image

from . import words

LONGEST_SIDE = 1800


class Problem(Exception):
    """A file cannot be read. The message is one of `words`."""


@dataclass
class Found:
    most_pictures: int
    text: str = ""
    pictures: list[dict[str, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    remark: str = ""
    is_table: bool = False

    def add_picture(self, label: str, draw: Callable[[], Image.Image]) -> None:
        if len(self.pictures) >= self.most_pictures:
            self.gaps.append(words.TOO_MANY_PICTURES)
        else:
            self.pictures.append({"label": label, "jpeg": _as_jpeg(draw())})


def _as_jpeg(image: Image.Image) -> str:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(saved := io.BytesIO(), "JPEG", quality=80)
    return base64.b64encode(saved.getvalue()).decode()
