"""Decides whether a page draws something that its text does not carry, and so must be looked at.

It does, unless every shape is explained as decoration: a table's grid, a frame or shading that holds text, a lone line
such as an underline, a bullet, or furniture such as a logo.
"""

from collections import defaultdict
from collections.abc import Set

from .drawing import WHITE, Drawing, Shape, contrast
from .geometry import Box, Index
from .grids import SLACK, Grid
from .runs import Run

MARGIN = 0.14
"""The share of a page, at each edge, in which headers, footers and logos stand."""
_PALE = 70
"""A pale colour differs from white by less than this, of 255."""
_LARGEST_BULLET = 0.45
"""In times the size of the text beside it. A checkbox is larger."""
_LARGEST_TICK, _TALLEST_LOGO, _THICKEST_DIVIDER = 20, 80, 7


def likeness(shape: Shape) -> tuple[int, ...]:
    """Returns what a logo or an ornament has in common with itself on another page."""
    return shape.data_size, round(shape.left), round(shape.top), round(shape.right), round(shape.bottom)


def shows_more(drawing: Drawing, grids: list[Grid], runs: list[Run], on_other_pages: Set[tuple[int, ...]]) -> bool:
    page = drawing.page
    body = page.grown(-MARGIN / 2 * page.width, -MARGIN * page.height)
    for grid in grids:
        has_text = any(grid.left < run.x < grid.right and grid.top < run.y < grid.bottom for run in runs)
        is_space_to_write = len(grid.xs) == 2 and grid.width > body.width / 2
        frames_a_word = len(grid.xs) == len(grid.ys) == 2 and max(grid.width, grid.height) < 3 * _LARGEST_TICK
        if frames_a_word or grid.has_loose_ends() or not (has_text or is_space_to_write):
            return True
    shapes = [shape for shape in drawing.shapes if shape.kind not in ("rule", "note") and shape.area > 1]
    if not shapes:
        return False
    text, last = Index(runs, page), max((run.order for run in runs), default=0)
    boxes = [shape for shape in shapes if shape.kind == "box"]
    shading = {box for box in boxes if any(run.order > box.order or not box.colour for run in text.touching(box))}
    shades = {_shade(box) for box in shading}
    for shape in shapes:
        if shape.kind == "box" and (shape.colour == WHITE or _shade(shape) in shades):
            continue
        is_repeated = likeness(shape) in on_other_pages
        if not (_is_bullet(shape, text) or _is_furniture(shape, body, text, last, is_repeated=is_repeated)):
            return True
    rules = [shape for shape in drawing.shapes if shape.kind == "rule"]
    lone = [rule for rule in rules if not any(grid.holds(rule, 2 * SLACK) for grid in grids)]
    boxes = [box for box in boxes if page.holds(box, -1)]  # One that reaches the page's edge is a background.
    return _has_bars(boxes, text) or _has_connectors(lone, Index(boxes, page))


def _shade(box: Shape) -> object:
    """Returns what an empty cell has in common with a full one: its colour, and its row if that colour is strong."""
    return box.colour, None if box.colour and contrast(box.colour, WHITE) < _PALE else round(box.top)


def _is_bullet(shape: Shape, text: Index[Run]) -> bool:
    side = max(shape.width, shape.height)
    after = text.touching(Box(shape.right, shape.top, shape.right + 6 * side, shape.bottom))
    is_dot = shape.kind != "line" and abs(shape.width - shape.height) < 0.5
    starts_line = not text.touching(Box(shape.left - 20 * side, shape.top, shape.left, shape.bottom))
    return is_dot and starts_line and any(side < _LARGEST_BULLET * run.size for run in after)


def _is_furniture(shape: Shape, body: Box, text: Index[Run], last_text: int, *, is_repeated: bool) -> bool:
    """Tells a logo, a band of colour or a background from a tick, a stamp, a signature or a screenshot."""
    is_in_margin = not body.holds(Box(shape.x, shape.y, shape.x, shape.y))
    is_small, beside = max(shape.width, shape.height) < _LARGEST_TICK, text.touching(shape.grown(2 * SLACK, 0))
    if shape.kind == "box" and (shape.width > 0.75 * body.width or shape.height > body.height):
        return is_in_margin or is_repeated or shape.height < _THICKEST_DIVIDER
    if is_repeated and is_in_margin:
        return not (is_small and shape.kind == "line")
    if is_repeated and shape.area > body.area / 4:
        return any(run.order > shape.order for run in beside)
    # A logo stands by itself at the head of a page. A stamp is added after the text, and seldom in the left corner.
    fits_head = shape.y < body.top and shape.width < body.width / 2 and shape.height < _TALLEST_LOGO
    may_be_stamp = shape.order > last_text and shape.left > body.left + body.width / 10
    return fits_head and not (is_small or beside or may_be_stamp)


def _has_bars(boxes: list[Shape], text: Index[Run]) -> bool:
    """Finds boxes of one thickness and several lengths that start on one line, with no more than a label in each."""
    lengths = defaultdict(set)
    for box in boxes:
        if sum(run.area for run in text.touching(box)) < box.area / 4:
            lengths["across", round(box.left), round(box.height)].add(round(box.width / SLACK))
            lengths["up", round(box.bottom), round(box.width)].add(round(box.height / SLACK))
    return any(len(found) > 1 for found in lengths.values())


def _has_connectors(rules: list[Shape], boxes: Index[Shape]) -> bool:
    """Finds a line that leads from the side of one box to the side of another, as in a flow chart."""
    for rule in rules:
        across, down = (2 * SLACK, -SLACK) if rule.width > rule.height else (-SLACK, 2 * SLACK)
        # The line is made longer and thinner than nothing, so that it does not touch a box that it only runs along.
        ends = [box for box in boxes.touching(rule.grown(across, down)) if not box.holds(rule, SLACK)]
        if len(ends) > 1:
            return True
    return False
