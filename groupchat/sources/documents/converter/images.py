"""Reads photographs, screenshots and scans."""

import io
from contextlib import suppress
from functools import partial

from PIL import Image, ImageOps, ImageSequence

from . import words
from .found import LONGEST_SIDE, Found, Place, on_white

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
_PALE = 200


def try_open(data: bytes) -> Image.Image | None:
    try:
        return Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"))
    except OSError:
        return None


def is_pale(data: bytes) -> bool:
    """Whether this is a picture whose middle is nearly white, or is transparent."""
    with suppress(OSError):
        if image := try_open(data):
            middle = ImageOps.crop(image.convert("RGBA").resize((30, 30)), 6)
            return min(on_white(middle).convert("L").tobytes()) > _PALE
    return False


def is_decoration(width: float, height: float) -> bool:
    """Whether a picture of this size is taken for a logo, an icon or a rule. A wide strip may be a screenshot."""
    return min(width, height) < 30 or (min(width, height) < 150 and max(width, height) <= 400)


def read(image: Image.Image, found: Found) -> None:
    if image.format == "TIFF":
        for number, page in enumerate(ImageSequence.Iterator(image), 1):
            found.add_picture(f"page {number}", page.copy, Place(page=number))
        return
    if image.format != "MPO" and getattr(image, "is_animated", False):
        found.gaps.append(words.FIRST_FRAME_ONLY)
    image = ImageOps.exif_transpose(image)
    # Shrinking a screenshot of a whole page would leave nothing legible. The slices overlap, so no line is cut in two.
    height = max(LONGEST_SIDE, image.width * 5 // 2)
    if image.height <= height:
        found.add_picture("the image", image.copy)
        return
    for number, top in enumerate(range(0, image.height - 100, LONGEST_SIDE - 100), 1):
        box = (0, top, image.width, min(image.height, top + LONGEST_SIDE))
        found.add_picture(f"slice {number} of the image", partial(image.crop, box))
