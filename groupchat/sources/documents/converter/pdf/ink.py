"""Tests whether text leaves ink, by rendering the part of the page that has it, with that text and without it."""

import math
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any

from PIL import Image, ImageChops, ImageStat

from . import native
from .drawing import Shape
from .geometry import Box, around, pixels
from .runs import Run, Text

_LEAST_CONTRAST = 20
"""Colours that differ by less than this, of 255, look the same."""
_LEAST_INK = 0.08
"""A character is seen if it changes this share of its box."""
_MOST_PIXELS = 1_200_000


class Ink:
    def __init__(self, page: Any, text: Text, whole: Box, suspects: list[Run]) -> None:
        part = Box(*around(suspects)).grown(4, 4)
        left, top = min(max(whole.left, part.left), whole.right - 4), min(max(whole.top, part.top), whole.bottom - 4)
        right, bottom = min(whole.right, max(left + 4, part.right)), min(whole.bottom, max(top + 4, part.bottom))
        self._page, self._text, self._suspects, self._part = page, text, suspects, Box(left, top, right, bottom)
        self._crop = (left - whole.left, whole.bottom - bottom, whole.right - right, top - whole.top)
        self._with = self._render()

    def _render(self) -> Image.Image:
        scale = min(2, math.sqrt(_MOST_PIXELS / self._part.area))
        image: Image.Image = self._page.render(scale, crop=self._crop, rev_byteorder=True, prefer_bgrx=True).to_pil()
        return image

    @cached_property
    def _without(self) -> Image.Image:
        """The page without the suspect text, except that text in clear ink is given a colour to show its letters."""
        for run in self._suspects:
            for item in map(native.Handle, self._text.objects(run)):
                native.FPDFPageObj_SetIsActive(item, not run.style.painted)
                native.FPDFPageObj_SetFillColor(item, 0, 255, 0, 255)
        return self._render()

    def judge(self, run: Run, areas: Iterable[Shape]) -> list[tuple[Run, bool]]:
        """Returns the run, or else each of its characters, with whether it leaves ink."""
        whole = pixels(run.grown(1, 1), self._part, self._with.size)
        shown = self._with.crop(whole).convert("RGB")
        if shown.getcolors(1):
            return [(run, False)]
        behind = self._without.crop(whole).convert("RGB")
        change = _difference(shown, behind)
        if not any(change.histogram()[_LEAST_CONTRAST + 5 :]):  # So faint that thin letters would drop out.
            return [(run, False)]
        if not run.style.painted:
            return [(run, _stands_out(shown, change.point(lambda level: 255 * (level > 128))))]
        if all(area.colour and area.holds(run) for area in areas):
            # White letters over black ones change the page too, but only towards the colour of the paper.
            colours: Any = behind.getcolors(behind.width * behind.height)
            paper = Image.new("RGB", shown.size, max(colours)[1])
            change = ImageChops.subtract(_difference(shown, paper), _difference(behind, paper))
        judged = []
        for character in self._text.characters(run):
            left, top, right, bottom = pixels(self._text.box(character.start, loose=False), self._part, self._with.size)
            levels = change.crop((left - whole[0], top - whole[1], right - whole[0], bottom - whole[1])).histogram()
            judged.append((character, sum(levels[_LEAST_CONTRAST:]) > _LEAST_INK * sum(levels)))
        return [(run, True)] if all(is_seen for _, is_seen in judged) else judged


def _stands_out(shown: Image.Image, letters: Image.Image) -> bool:
    """Tells whether a picture has one colour where the letters would be, and quite another around them."""
    inside, outside = (ImageStat.Stat(shown, mask).mean for mask in (letters, ImageChops.invert(letters)))
    contrast = max(abs(one - other) for one, other in zip(inside, outside, strict=True))
    return letters.getbbox() is not None and contrast > 4 * _LEAST_CONTRAST


def _difference(one: Image.Image, other: Image.Image) -> Image.Image:
    return reduce(ImageChops.lighter, ImageChops.difference(one, other).split())
