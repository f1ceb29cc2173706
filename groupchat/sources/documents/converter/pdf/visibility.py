"""Tells which text a person sees, and which of it is struck out.

Text is hidden if it leaves no ink: the page looks the same with it and without it. Rendering is slow, so only text
that a cheap sign makes suspect is put to that test.
"""

from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from .drawing import WHITE, Colour, Drawing, Shape, contrast
from .geometry import Box, Index
from .runs import Run, Text

_SMALLEST_SIZE = 2
_FAINT = 60
"""Text is suspect if its colour and that behind it differ by less than this, of 255."""


def split_by_visibility(page: Any, text: Text, drawing: Drawing) -> tuple[list[Run], list[Run]]:
    """Returns the runs that can be seen, and those that cannot."""
    seen, hidden, suspects = [], [], []
    shapes = [shape for shape in drawing.shapes if shape.kind != "rule"]
    areas, whole = Index(shapes, drawing.page), drawing.page
    for run in text.runs():
        style, near = run.style, areas.touching(run) if shapes else ()
        is_squeezed = style.upright and run.right - run.left < 0.05 * run.size * (len(run.text) - 3)
        # A browser draws text with a gradient as a box behind a mask, and then writes the words in clear ink.
        is_clear = not style.painted and not any(area.kind == "box" for area in near)
        if run.size <= _SMALLEST_SIZE or is_squeezed or is_clear:
            hidden.append(run)
        elif style.doubtful or not style.painted or _is_suspect(run, near):
            suspects.append(run)
        elif whole.holds(run, 2):
            seen.append(run)
        else:
            for character in text.characters(run):
                (seen if whole.holds(character, run.size / 3) else hidden).append(character)
    if suspects:
        from .ink import Ink  # It needs Pillow, which is slow to import.

        ink = Ink(page, text, whole, suspects)
        for piece, is_seen in (judged for run in suspects for judged in ink.judge(run, areas.touching(run))):
            (seen if is_seen else hidden).append(piece)
    return seen, hidden


def _is_suspect(run: Run, areas: Iterable[Shape]) -> bool:
    """Tells whether a run is clipped, is under a shape, or is on one that may have its own colour."""
    slack, colour = 0.3 * run.size, run.style.colour
    for clip in run.style.clips:
        if not clip.holds(run, slack):
            return True
    behind, order = WHITE, 0.0
    for area in areas:
        if min(area.right - run.left, run.right - area.left, area.bottom - run.top, run.bottom - area.top) < slack:
            continue
        if area.order > run.order or area.colour is None or _are_alike(area.colour, colour):
            return True
        if area.order > order and area.holds(run, slack):
            behind, order = area.colour, area.order
    return _are_alike(behind, colour)


@lru_cache(maxsize=256)
def _are_alike(one: Colour, other: Colour) -> bool:
    return contrast(one, other) < _FAINT


def mark_struck(runs: list[Run], text: Text, drawing: Drawing) -> list[Run]:
    """Marks the characters through whose middle a rule goes, and takes those rules out of the drawing."""
    rules = [shape for shape in drawing.shapes if shape.kind == "rule" and shape.width > max(2, shape.height)]
    if not rules:
        return runs
    rules.sort(key=lambda rule: rule.y)
    levels, boxes = [rule.y for rule in rules], [shape for shape in drawing.shapes if shape.kind == "box"]
    marked, used = [], set()
    for run in runs:
        first, last = bisect(levels, run.top + 0.25 * run.size), bisect(levels, run.top + 0.7 * run.size)
        strikes = [rule for rule in rules[first:last] if _strikes(rule, run, boxes)] if first < last else ()
        if not strikes:
            marked.append(run)
            continue
        for character in text.characters(run):
            through = [rule for rule in strikes if rule.left < character.x < rule.right]
            character.struck = bool(through)
            used.update(through)
            marked.append(character)
    drawing.shapes = [shape for shape in drawing.shapes if shape not in used]
    return marked


def _strikes(rule: Shape, run: Run, boxes: list[Shape]) -> bool:
    crossed = Box(max(rule.left, run.left), rule.top, min(rule.right, run.right), rule.bottom)
    if not run.style.upright or crossed.width < min(0.3 * run.size, run.width / 2):
        return False
    is_faint = rule.colour and _are_alike(rule.colour, WHITE) and not _are_alike(run.style.colour, WHITE)
    if is_faint and rule.order < run.order:
        return False  # It is a line of a grid, behind the text.
    return not any(box.order > rule.order and box.holds(crossed) for box in boxes)
