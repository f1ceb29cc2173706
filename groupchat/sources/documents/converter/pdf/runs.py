"""Reads a page's text as runs: words that follow each other closely on one line, in one style."""

import ctypes
import math
import re
import struct
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from . import native
from .drawing import Colour, Drawing, paint_of
from .geometry import Box, around, upright

WIDE_GAP = 0.8
"""A gap of this many times the font's size is more than a space."""
NARROW_GAP = 0.45
"""Between two pieces of text with no space written, this much is enough."""
SLANTED = -1
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAST_HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen that ends a line, and leaves out the line break."""
_WORD = re.compile(rf"[^\s{_LAST_HYPHEN}]+{_LAST_HYPHEN}?|{_LAST_HYPHEN}")
_AXES = ((0, 2, 3, 1), (3, 1, 2, 1), (2, 0, 1, -1), (1, 3, 0, -1))
"""For each turn of a page: which edges of PDFium's box are a letter's start, end and foot, and their sign."""
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)

_numbers = (ctypes.c_float * 6)()
_four_floats = struct.Struct("4f").unpack_from
_x, _y = (ctypes.c_double * 1)(), (ctypes.c_double * 1)()


class Style(NamedTuple):
    size: float
    quarters: int
    """How many quarter turns set it upright, after the page's own. It may also be `SLANTED`."""
    colour: Colour
    painted: bool
    doubtful: bool
    clips: tuple[Box, ...]
    unmapped: bool
    """Whether its font does not say which characters it draws."""


@dataclass(slots=True, eq=False)
class Run(Box):
    text: str
    start: int
    end: int
    """`start` and `end` are its place among the page's characters."""
    style: Style
    order: int
    spaced: bool
    """Whether a space comes before it."""
    parted: bool
    """Whether no space is written before it, on a page that writes the spaces between its words."""
    struck: bool = False
    raised: bool = False


def _direction(a: float, b: float) -> int:
    quarters = math.atan2(b, a) / (math.pi / 2)
    return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.12 else SLANTED


def main_direction(characters: Any) -> int | None:
    """Returns the quarter turns that set most of a page's text upright, if it has any text."""
    count, handle, directions = characters.count_chars(), native.handle(characters.raw), []
    for index in range(0, count, count // 12 + 1):
        if raw.FPDFText_GetUnicode(characters, index) > ord(" ") and native.character_matrix(handle, index, _numbers):
            directions.append(_direction(_numbers[0], _numbers[1]))
    straight = [direction for direction in directions if direction != SLANTED]
    return max(straight, key=straight.count, default=None)


class Text:
    """The characters of one page."""

    def __init__(self, characters: Any, drawing: Drawing) -> None:
        self._characters, self._handle, self._drawing = characters, native.handle(characters.raw), drawing
        self._styles: dict[int | None, Style] = {}
        self._by_settings: dict[object, Style] = {}
        self._text: str = characters.get_text_range(errors="replace")
        if len(self._text) != (count := characters.count_chars()):
            codes = (raw.FPDFText_GetUnicode(characters, index) for index in range(count))
            self._text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\x1a" for code in codes)
            self._text = self._text.replace("\x02", _LAST_HYPHEN)
        # TeX, for one, writes no spaces. PDFium then makes them up.
        spaces = [self._text.find(" ", start) for start in range(0, count, count // 12 + 1)]
        self._writes_spaces = not all(native.character_generated(self._handle, at) for at in spaces)

    def runs(self) -> list[Run]:
        """Returns the page's runs, in the order in which they are drawn. Most of the reader's time is spent here."""
        if RIGHT_TO_LEFT.search(self._text):  # PDFium's order for such letters is not to be relied on.
            return self._singles(0, len(self._text))
        runs: list[Run] = []
        handle, object_at, measure, edges = self._handle, native.character_object, native.character_box, _numbers
        near, far, level, sign = _AXES[self._drawing.quarters]
        drawn_by, line, reach, space = None, 0.0, 0.0, 0.0
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            last = object_at(handle, end - 1)
            whole = last == drawn_by or last == object_at(handle, start) or self._has_one_style(start, end)
            for first, after in ((start, end),) if whole else pairwise(range(start, end + 1)):
                measure(handle, first, edges)
                if (
                    -space < edges[near] - reach < (1.5 * space if last == drawn_by else space)
                    and -1 < edges[level] - line < 1
                    and ((last == drawn_by and whole) or self._may_extend(runs[-1], first))
                ):
                    measure(handle, after - 1, edges)
                    reach = edges[far]
                    runs[-1].right, runs[-1].end = sign * reach, after
                    continue
                line = edges[level]
                runs.append(run := self._run(first, after))
                reach, space = sign * run.right, 0 if run.style.quarters else NARROW_GAP * run.style.size
            drawn_by = last
        for run in runs:
            run.text = self._written(run.start, run.end)
        return runs

    def _may_extend(self, run: Run, index: int) -> bool:
        """Tells whether another object goes on with a run. One that follows a number may be the next cell."""
        return (index == run.end or not self._text[run.end - 1].isdigit()) and self._style(index) == run.style

    def _has_one_style(self, start: int, end: int) -> bool:
        """Some programs draw each letter as an object of its own, so a word of letters is judged by its two ends."""
        if not self._text[start : end - 1].isalpha() or (style := self._style(start)) != self._style(end - 1):
            return False
        near, far, _, sign = _AXES[self._drawing.quarters]
        native.character_box(self._handle, start, _numbers)
        left = _numbers[near]
        native.character_box(self._handle, end - 1, _numbers)
        return bool(0 < sign * (_numbers[far] - left) < (end - start) * style.size)

    def characters(self, run: Run) -> list[Run]:
        """Splits a run into one for each character."""
        singles = self._singles(run.start, run.end)
        for single in singles:
            single.struck = run.struck
        return singles

    def _singles(self, start: int, end: int) -> list[Run]:
        singles = [self._run(index, index + 1) for index in range(start, end) if not self._text[index].isspace()]
        for single in singles:
            single.text = self._written(single.start, single.end)
        return singles

    def ink_box(self, character: Run) -> Box:
        left, bottom, right, top = self._characters.get_charbox(character.start)
        return Box(*upright(left, bottom, right, top, self._drawing.quarters))

    def objects(self, run: Run) -> set[int]:
        return {native.character_object(self._handle, index) for index in range(run.start, run.end)} - {None}

    def _written(self, start: int, end: int) -> str:
        if (text := self._text[start:end]).isprintable():
            return text
        return " ".join(text.replace("\r\n", "").split()).replace(_LAST_HYPHEN, "-")

    def _box(self, index: int) -> Box:
        native.character_box(self._handle, index, _numbers)
        left, top, right, bottom = _four_floats(_numbers)
        return Box(*upright(left, bottom, right, top, self._drawing.quarters))

    def _run(self, start: int, end: int) -> Run:
        handle, quarters = self._handle, self._drawing.quarters
        address = native.character_object(handle, start)
        style = self._styles.get(address) or self._new_style(start, address)
        if style.quarters:
            left, top, right, bottom = around([self._box(start), self._box(end - 1)])
        else:  # Fonts disagree about their height, so the box is set by the baseline.
            near, far, _, sign = _AXES[quarters]
            native.character_box(handle, start, _numbers)
            left = sign * _numbers[near]
            native.character_box(handle, end - 1, _numbers)
            native.character_origin(handle, start, _x, _y)
            right, baseline = sign * _numbers[far], (-_y[0], _x[0], _y[0], -_x[0])[quarters]
            top, bottom = baseline - 0.8 * style.size, baseline + 0.2 * style.size
            left, right = (left, right) if left < right else (right, left)
        order, spaced = self._drawing.texts[address][0], self._text[start - 1] in " \xa0"
        parted = self._writes_spaces and (not spaced or native.character_generated(handle, start - 1) == 1)
        return Run(left, top, right, bottom, "", start, end, style, order, spaced, parted)

    def _style(self, index: int) -> Style:
        address = native.character_object(self._handle, index)
        return self._styles.get(address) or self._new_style(index, address)

    def _new_style(self, index: int, address: int | None) -> Style:
        """Reads the style of a text object. It is worked out once for all the objects that have the same settings."""
        handle, drawing = self._handle, self._drawing
        item, setting = native.Handle(address), drawing.texts[address][1]
        render_mode = native.render_mode(item)
        paint = paint_of(item, stroke=render_mode == raw.FPDF_TEXTRENDERMODE_STROKE)
        native.character_matrix(handle, index, _numbers)
        settings = (
            _four_floats(_numbers),
            native.font_size(handle, index),
            paint,
            render_mode,
            drawing.is_doubtful(item, setting),
            drawing.clips(item, setting),
            native.character_unmapped(handle, index) == 1,
        )
        if not (style := self._by_settings.get(settings)):
            (a, b, c, d), size, (red, green, blue, alpha), _, doubtful, clips, unmapped = settings
            quarters = _direction(a * size, b * size)
            size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
            if size < 3:  # A font that draws its own letters may do so at any scale.
                size = max(size, self._box(index).height / 1.3)
            style = self._by_settings[settings] = Style(
                max(0.1, round(size, 1)),
                quarters if quarters == SLANTED else (quarters - drawing.quarters) % 4,
                (red, green, blue),
                alpha > 0 and render_mode not in _UNPAINTED,
                doubtful and not 128 < alpha < 255,
                clips,
                unmapped,
            )
        self._styles[address] = style
        return style
