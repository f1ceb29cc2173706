"""Tells which text a person sees, and which of it is struck out.

Text is hidden if it leaves no ink: the page looks the same with it and without it. Rendering is slow, so only text
that a cheap sign makes suspect is put to that test.
"""

import math
from bisect import bisect
from functools import cached_property, lru_cache, reduce
from typing import Any

from PIL import Image, ImageChops

from . import native
from .drawing import WHITE, Colour, Drawing, Shape, contrast
from .geometry import Box, Index, around
from .runs import Run, Text

_SMALLEST_SIZE = 2
_LEAST_CONTRAST = 20
"""Colours that differ by less than this, of 255, look the same."""
_LEAST_INK = 0.08
"""A character is seen if it changes this share of its box."""
_MOST_PIXELS = 1_200_000


def split_by_visibility(page: Any, text: Text, drawing: Drawing) -> tuple[list[Run], list[Run]]:
    """Returns the runs that can be seen, and those that cannot."""
    seen, hidden, suspects = [], [], []
    filled = [shape for shape in drawing.shapes if shape.kind != "rule" and shape.filled]
    areas, whole = Index(filled, drawing.page), drawing.page
    for run in text.runs():
        style = run.style
        if not style.painted or style.size <= _SMALLEST_SIZE:
            hidden.append(run)
        elif not style.quarters and run.right - run.left < 0.05 * style.size * (len(run.text) - 3):
            hidden.append(run)  # It is squeezed to a sliver.
        elif _is_suspect(run, areas.touching(run) if filled else [], whole):
            suspects.append(run)
        elif whole.left <= run.left and run.right <= whole.right and whole.top < run.bottom - 2 < whole.bottom:
            seen.append(run)
        else:
            for character in text.characters(run):
                (seen if character.shared_area(whole) >= character.area / 2 else hidden).append(character)
    if suspects:
        ink = _Ink(page, text, whole, suspects)
        for piece, is_seen in (judged for run in suspects for judged in ink.judge(run, areas.touching(run))):
            (seen if is_seen else hidden).append(piece)
    return seen, hidden


def _is_suspect(run: Run, areas: list[Shape], page: Box) -> bool:
    style = run.style
    if style.doubtful:
        return True
    for clip in style.clips:
        if not clip.holds(run, 0.3 * style.size):
            return True
    behind, order = WHITE, 0.0
    for area in areas:
        if (
            min(area.right - run.left, run.right - area.left, area.bottom - run.top, run.bottom - area.top)
            < 0.3 * style.size
        ):
            continue
        if area.order > run.order or (area.colour is None and area.area < page.area / 2):
            return True
        if area.colour and _are_alike(area.colour, style.colour):
            return True
        if area.colour and area.order > order and area.holds(run, 0.3 * style.size):
            behind, order = area.colour, area.order
    return _are_alike(behind, style.colour)


@lru_cache(maxsize=256)
def _are_alike(one: Colour, other: Colour) -> bool:
    return contrast(one, other) < 3 * _LEAST_CONTRAST


class _Ink:
    """The part of a page that has suspect text, rendered with that text and without it."""

    def __init__(self, page: Any, text: Text, whole: Box, suspects: list[Run]) -> None:
        left, top, right, bottom = around(suspects)
        left, top = min(max(whole.left, left - 4), whole.right - 4), min(max(whole.top, top - 4), whole.bottom - 4)
        self._part = Box(left, top, min(whole.right, max(left, right) + 4), min(whole.bottom, max(top, bottom) + 4))
        self._scale = min(2, math.sqrt(_MOST_PIXELS / self._part.area))
        self._page, self._text, self._whole, self._suspects = page, text, whole, suspects
        self._with = self._render()

    def _render(self) -> Image.Image:
        part, whole = self._part, self._whole
        crop = (part.left - whole.left, whole.bottom - part.bottom, whole.right - part.right, part.top - whole.top)
        image: Image.Image = self._page.render(self._scale, crop=crop, rev_byteorder=True, prefer_bgrx=True).to_pil()
        return image

    @cached_property
    def _without(self) -> Image.Image:
        for address in {address for run in self._suspects for address in self._text.objects(run)}:
            native.set_active(native.Handle(address), 0)
        return self._render()

    def _pixels(self, box: Box) -> tuple[int, int, int, int]:
        width, height = self._with.size
        left, right = (min(max(0, (x - self._part.left) * self._scale), width - 1) for x in (box.left, box.right))
        top, bottom = (min(max(0, (y - self._part.top) * self._scale), height - 1) for y in (box.top, box.bottom))
        return int(left), int(top), int(right) + 1, int(bottom) + 1

    def judge(self, run: Run, areas: list[Shape]) -> list[tuple[Run, bool]]:
        """Returns the run, or else each of its characters, with whether it leaves ink."""
        pixels = self._pixels(Box(run.left - 1, run.top - 1, run.right + 1, run.bottom + 1))
        shown = self._with.crop(pixels).convert("RGB")
        if shown.getcolors(1):
            return [(run, False)]
        behind = self._without.crop(pixels).convert("RGB")
        change = _difference(shown, behind)
        if all(area.colour and area.holds(run) for area in areas):
            # White letters over black ones change the page too, but only towards the colour of the paper.
            colours: Any = behind.getcolors(behind.width * behind.height)
            paper = Image.new("RGB", shown.size, max(colours)[1])
            change = ImageChops.subtract(_difference(shown, paper), _difference(behind, paper))
        judged = []
        for character in self._text.characters(run):
            left, top, right, bottom = self._pixels(self._text.ink_box(character))
            levels = change.crop((left - pixels[0], top - pixels[1], right - pixels[0], bottom - pixels[1])).histogram()
            judged.append((character, sum(levels[_LEAST_CONTRAST:]) > _LEAST_INK * sum(levels)))
        if sum(is_seen for _, is_seen in judged) == len(judged):
            return [(run, True)]
        return judged


def _difference(one: Image.Image, other: Image.Image) -> Image.Image:
    return reduce(ImageChops.lighter, ImageChops.difference(one, other).split())


def mark_struck(runs: list[Run], text: Text, drawing: Drawing) -> list[Run]:
    """Marks the characters that a rule goes through, and takes those rules out of the drawing."""
    rules = [shape for shape in drawing.shapes if shape.kind == "rule" and shape.width > max(2, shape.height)]
    if not rules:
        return runs
    rules.sort(key=lambda rule: rule.y)
    levels, boxes = [rule.y for rule in rules], [shape for shape in drawing.shapes if shape.kind == "box"]
    marked, used = [], set()
    for run in runs:
        first, last = bisect(levels, run.top + 0.3 * run.style.size), bisect(levels, run.top + 0.7 * run.style.size)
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
    if run.style.quarters or crossed.width < min(0.3 * run.style.size, run.width / 2):
        return False
    if rule.colour and rule.order < run.order and contrast(rule.colour, WHITE) < 80 < contrast(run.style.colour, WHITE):
        return False  # It is a faint line of a grid, behind the text.
    return not any(box.order > rule.order and box.holds(crossed) for box in boxes)


def text_layer(page: Any, drawing: Drawing, seen: list[Run], hidden: list[Run]) -> list[Run]:
    """Returns the hidden runs of a scan that only spell out what its picture shows, as those from OCR do."""
    last_image = max(shape.order for shape in drawing.shapes if shape.kind == "image")
    layer = [
        run for run in hidden if (not run.style.painted or run.order < last_image) and run.shared_area(drawing.page)
    ]
    if not layer or not (seen or any(run.style.painted for run in layer)):
        return layer  # This is how OCR usually leaves a page, and a scan is slow to render.
    scale = min(1, math.sqrt(_MOST_PIXELS / drawing.page.area))
    picture, inked = page.render(scale, grayscale=True).to_pil(), 0
    for run in layer:
        left, top = (run.left - drawing.page.left) * scale, (run.top - drawing.page.top) * scale
        darkest, lightest = picture.crop(
            (left, top, left + run.width * scale + 2, top + run.height * scale + 2)
        ).getextrema()
        inked += lightest - darkest > 3 * _LEAST_CONTRAST
    return layer if inked > 0.7 * len(layer) else []
