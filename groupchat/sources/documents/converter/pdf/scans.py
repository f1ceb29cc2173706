"""Judges text that may not say what the page shows: a scan's text layer, and that of a font with no characters."""

import re
from typing import Any

from .drawing import Drawing
from .geometry import pixels
from .lines import NO_CHARACTER
from .runs import Run, as_drawn, length

_LEAST_LAYER = 200
"""A scan has fewer visible characters than this, and its text layer is trusted only if it has more."""
_LONGEST_SIDE, _EDGE, _SQUARE = 840, 20, 8
"""In pixels. A scan has shadows at its edges, and specks, so ink counts if it amounts to a line across a square."""
_LEAST_INK = 50
_NUMBER_OR_WORD = re.compile(r"\W*(\d[\d\W]*|[^\W\d]+([-'’./][^\W\d]+)*)\W*")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{4}|[a-z][A-Z]|([a-z])\1\1|^\W*[b-df-hj-np-tv-xz]{2,}\W*$")


def has_real_words(runs: list[Run]) -> bool:
    words = as_drawn(runs).split()
    real = [word for word in words if _NUMBER_OR_WORD.fullmatch(word) and not _UNSPEAKABLE.search(word)]
    return sum(map(len, real)) > 0.6 * sum(map(len, words))


def unreadable(runs: list[Run]) -> set[Run]:
    """Returns the runs whose fonts give no characters, or the wrong ones. A lone symbol is not judged."""
    doubtful = [run for run in runs if (run.style.unmapped or not run.text.isprintable()) and len(run.text) > 2]
    blank = {run for run in doubtful if len(NO_CHARACTER.findall(run.text)) > len(run.text) / 3}
    return blank if has_real_words(doubtful) else blank | {run for run in doubtful if run.style.unmapped}


def is_scan(drawing: Drawing, seen: list[Run], hidden: list[Run]) -> bool:
    """Tells whether a page is a picture with no more than a stamp of text on it, such as a page number."""
    covered = sum(shape.area for shape in drawing.shapes if shape.kind == "image") / drawing.page.area
    unpainted = length(run for run in hidden if not run.style.painted)
    is_picture = covered > 0.8 or (covered > 0.3 and unpainted > _LEAST_LAYER)
    return is_picture and length(seen) < _LEAST_LAYER


def is_trusted(layer: list[Run]) -> bool:
    has_words = len(re.findall(r"[^\W\d]{3}", as_drawn(layer))) > 10
    return length(layer) >= _LEAST_LAYER and has_words and has_real_words(layer)


def text_layer(page: Any, drawing: Drawing, seen: list[Run], hidden: list[Run]) -> tuple[list[Run], bool]:
    """Returns the hidden runs that spell out a scan, as those from OCR do, and whether it has ink that they miss."""
    last_image = max(shape.order for shape in drawing.shapes if shape.kind == "image")
    layer = [run for run in hidden if not run.style.painted or run.order < last_image]
    if not layer:
        return [], False
    picture = page.render(_LONGEST_SIDE / max(page.get_size()), grayscale=True).to_pil()
    counts = picture.histogram()
    paper = counts.index(max(counts))
    ink = picture.point(lambda level: 255 * (abs(level - paper) > _LEAST_INK))
    inked = [run for run in layer if ink.crop(pixels(run.grown(1, 1), drawing.page, ink.size)).getbbox()]
    # A layer that is merely out of line with its picture is kept, unless the page is blank or has text of its own.
    if len(inked) > 0.7 * len(layer):
        layer = inked
    elif seen or not ink.getbbox() or any(run.style.painted for run in layer):
        layer = []
    for run in layer + seen:
        ink.paste(0, pixels(run.grown(0.3 * run.size, 0.3 * run.size), drawing.page, ink.size))
    squares = ink.crop((_EDGE, _EDGE, ink.width - _EDGE, ink.height - _EDGE)).reduce(_SQUARE)
    return layer, sum(squares.histogram()[256 // _SQUARE - 1 :]) > 1
