"""Decides whether a page shows something that its text does not carry, and so must be looked at."""

import re
from collections import defaultdict
from collections.abc import Sequence

from .drawing import WHITE, Drawing, Shape, contrast
from .geometry import Box, Index
from .runs import Run

_LEAST_PICTURE = 0.04
"""Pictures that cover less than this share of a page may be logos."""
_MARGIN = 0.13
_MOST_ICONS = 100
_LEAST_LAYER = 200
"""A scan's text layer is trusted only if it has this many characters."""
NO_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ufffd\ue000-\uf8ff]")
_NUMBER_OR_WORD = re.compile(r"\W*(\d[\d\W]*|[^\W\d]+([-'’./][^\W\d]+)*)\W*")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{4}|[a-z][A-Z]|^\W*[b-df-hj-np-tv-xz]{2,}\W*$")


def has_real_words(runs: Sequence[Run]) -> bool:
    words = "".join(" " * (run.spaced or len(run.text) > 1) + run.text for run in runs).split()
    real = [word for word in words if _NUMBER_OR_WORD.fullmatch(word) and not _UNSPEAKABLE.search(word)]
    return sum(map(len, real)) > 0.6 * sum(map(len, words))


def is_scan(drawing: Drawing, seen: list[Run], hidden: list[Run]) -> bool:
    """Tells whether a page is a picture with no more than a stamp of text on it, such as a page number."""
    images = [shape for shape in drawing.shapes if shape.kind == "image"]
    covered = sum(image.shared_area(drawing.page) for image in images) / drawing.page.area
    unpainted = sum(len(run.text) for run in hidden if not run.style.painted)
    shown = sum(len(run.text) for run in seen)
    return shown < _LEAST_LAYER and (covered > 0.8 or (covered > 0.3 and unpainted > _LEAST_LAYER))


def is_good_layer(runs: list[Run]) -> bool:
    return sum(len(run.text) for run in runs) >= _LEAST_LAYER and has_real_words(runs)


def unreadable(runs: list[Run]) -> set[Run]:
    """Returns the runs whose fonts give no characters, or the wrong ones. A lone symbol is not judged."""
    doubtful = [run for run in runs if (run.style.unmapped or not run.text.isprintable()) and len(run.text) > 2]
    text = "".join(run.text for run in doubtful)
    if 3 * len(NO_CHARACTER.findall(text)) <= len(text) and has_real_words(doubtful):
        return set()
    return {run for run in doubtful if run.style.unmapped or 3 * len(NO_CHARACTER.findall(run.text)) > len(run.text)}


def sign(shape: Shape) -> tuple[object, ...]:
    """Returns what a logo or an ornament has in common with itself on another page."""
    return shape.kind, round(shape.left), round(shape.top), round(shape.right), round(shape.bottom)


def shows_more(drawing: Drawing, runs: list[Run], size: float, on_other_pages: set[tuple[object, ...]]) -> bool:
    """Tells whether a page draws anything but text and decoration."""
    page = drawing.page
    shapes = [shape for shape in drawing.shapes if shape.kind != "rule" and shape.shared_area(page)]
    if not shapes:
        return False
    text = Index(runs, page)
    images = [shape for shape in shapes if shape.kind == "image" and not _is_background(shape, page, text)]
    is_letterhead = all(sign(image) in on_other_pages and _is_in_margin(image, page) for image in images)
    if sum(image.area for image in images) > _LEAST_PICTURE * page.area and not is_letterhead:
        return True
    marks = images + [shape for shape in shapes if shape.kind == "figure"]
    icons = [mark for mark in marks[:_MOST_ICONS] if _is_icon(mark, marks[:_MOST_ICONS], text, size)]
    marks = [mark for mark in marks if not any(icon.holds(mark) for icon in icons)]
    if any(_is_meaningful(mark, page, text, size, repeated=sign(mark) in on_other_pages) for mark in marks):
        return True
    boxes = [shape for shape in shapes if shape.kind == "box" and sign(shape) not in on_other_pages]
    return _has_bars(boxes, text) or _has_blocks(boxes, shapes, page, text, size)


def _is_background(image: Shape, page: Box, text: Index[Run]) -> bool:
    written = sum(len(run.text) for run in set(text.touching(image)) if run.order > image.order)
    return written >= _LEAST_LAYER or (written > 0 and image.height < 0.08 * page.height)


def _is_in_margin(shape: Box, page: Box) -> bool:
    return abs(shape.y - page.y) > (0.5 - _MARGIN) * page.height or not page.holds(shape, -2)


def _is_icon(mark: Shape, marks: list[Shape], text: Index[Run], size: float) -> bool:
    """Tells whether a mark is a sign such as that beside a warning: a few lines high, with another mark inside it."""
    if not 2 * size < min(mark.width, mark.height) <= max(mark.width, mark.height) < 5 * size or text.touching(mark):
        return False
    return any(mark.holds(other) and other.area < mark.area / 2 for other in marks)


def _is_meaningful(mark: Shape, page: Box, text: Index[Run], size: float, *, repeated: bool) -> bool:
    """Tells a tick, a ring round a word or a part of a diagram from a bullet, a logo or an ornament."""
    if mark.filled and mark.colour and contrast(mark.colour, WHITE) < 40:
        return False
    side = max(mark.width, mark.height)
    beside = text.touching(Box(mark.left - 3 * size, mark.top, mark.right + 3 * size, mark.bottom))
    if side < 2.5 * size and beside and not mark.filled:
        return side > 0.45 * size
    if _is_in_margin(mark, page) or (repeated and side > 2.5 * size and mark.area < _LEAST_PICTURE * page.area):
        return False
    if mark.kind == "image" and side > 2.5 * size:
        return mark.area > _LEAST_PICTURE * page.area / 4 and mark.top > page.top + page.height / 5
    return side > 0.55 * size or not beside


def _has_bars(boxes: list[Shape], text: Index[Run]) -> bool:
    """Finds boxes of one thickness and several lengths that start on one line, with little text in them."""
    lengths = defaultdict(set)
    for box in boxes:
        if sum(run.width for run in set(text.touching(box))) < box.width / 3 and box.colour != WHITE:
            lengths["across", round(box.left), round(box.height)].add(round(box.width / 2))
            lengths["up", round(box.bottom), round(box.width)].add(round(box.height / 2))
    return any(len(found) > 2 for found in lengths.values())


def _has_blocks(boxes: list[Shape], shapes: list[Shape], page: Box, text: Index[Run], size: float) -> bool:
    """Finds a dark box with no text, such as a bar or a filled checkbox. An empty cell has the colour of a full one."""
    dark = [box for box in boxes if box.colour and contrast(box.colour, WHITE) > 70 and not _is_in_margin(box, page)]
    empty = [box for box in dark if min(box.width, box.height) > 0.55 * size and not text.touching(box)]
    if not empty:
        return False
    shading = {box.colour for box in shapes if box.kind == "box" and text.touching(box)}
    return any(box.colour not in shading and box.width < 0.7 * page.width for box in empty)
