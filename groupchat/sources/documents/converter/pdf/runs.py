"""Reads a page's text as runs: words that follow each other closely on one line, in one style."""

import ctypes
import math
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from . import native
from .drawing import Colour, Drawing, is_doubtful, paint_of
from .geometry import Box, around

WIDE_GAP = 0.8
"""A gap of this many times the font's size is more than a space."""
NARROW_GAP = 0.45
"""Between two pieces of text with no space written, this much is enough."""
KERNING = 0.15
"""The letters of one word may be this far apart, or overlap by as much."""
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SAMPLES = 12
_LAST_HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen that ends a line, and leaves out the line break."""
_WORD = re.compile(rf"[^\s{_LAST_HYPHEN}]+{_LAST_HYPHEN}?|{_LAST_HYPHEN}")
_TWO_WORDS = re.compile("[a-z][A-Z][a-z]")
_AXES = ((0, 2, 3, 1), (3, 1, 2, 1), (2, 0, 1, -1), (1, 3, 0, -1))
"""For each turn of a page: which edges of PDFium's box are a letter's start, end and foot, and their sign."""
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)

_numbers = (ctypes.c_float * 6)()
_four_floats = struct.Struct("4f").unpack_from
_x, _y = (ctypes.c_double * 1)(), (ctypes.c_double * 1)()


class Style(NamedTuple):
    size: float
    upright: bool
    colour: Colour
    painted: bool
    doubtful: bool
    clips: tuple[Box, ...]
    unmapped: bool
    """Whether its font does not say which characters it draws."""


@dataclass(slots=True, eq=False)
class Phrase(Box):
    """Words on one line with no wide gap between them, such as a line of a paragraph or of a table's cell."""

    text: str
    size: float
    start: int
    """Its place among the page's characters, which is the order in which they are drawn."""


@dataclass(slots=True, eq=False)
class Run(Phrase):
    end: int
    style: Style
    order: int
    spaced: bool
    """Whether a space comes before it."""
    parted: bool
    """Whether no space is written before it, on a page that writes the spaces between its words."""
    struck: bool = False
    raised: bool = False


def length(runs: Iterable[Run]) -> int:
    return sum([len(run.text) for run in runs])


def as_drawn(runs: Iterable[Run]) -> str:
    """Writes runs in the order given, wherever they stand. Single letters may be parts of one word."""
    return "".join(" " * (run.spaced or len(run.text) > 1) + run.text for run in runs).strip()


def _direction(a: float, b: float) -> int | None:
    """Returns the quarter turns of a baseline, unless it is slanted by more than about ten degrees."""
    quarters = math.atan2(b, a) / (math.pi / 2)
    return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.12 else None


def main_direction(characters: Any) -> int | None:
    """Returns the quarter turns that set most of a page's text upright, if it has any text."""
    count, handle, directions = characters.count_chars(), ctypes.cast(characters.raw, native.Handle), []
    for index in range(0, count, count // _SAMPLES + 1):
        if raw.FPDFText_GetUnicode(characters, index) > ord(" ") and native.FPDFText_GetMatrix(handle, index, _numbers):
            directions.append(_direction(_numbers[0], _numbers[1]))
    straight = [direction for direction in directions if direction is not None]
    return max(straight, key=straight.count, default=None)


class Text:
    """The characters of one page."""

    def __init__(self, characters: Any, drawing: Drawing) -> None:
        self._characters, self._handle, self._drawing = characters, ctypes.cast(characters.raw, native.Handle), drawing
        self._axes = _AXES[drawing.quarters]
        self._styles: dict[int | None, Style] = {}
        self._by_settings: dict[object, Style] = {}
        self._text: str = characters.get_text_range(errors="replace")
        if len(self._text) != (count := characters.count_chars()):
            codes = (raw.FPDFText_GetUnicode(characters, index) for index in range(count))
            self._text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\x1a" for code in codes)
            self._text = self._text.replace("\x02", _LAST_HYPHEN)
        # TeX, for one, writes no spaces. PDFium then makes them up.
        spaces = [self._text.find(" ", start) for start in range(0, count, count // _SAMPLES + 1)]
        self._writes_spaces = not all(native.FPDFText_IsGenerated(self._handle, at) for at in spaces)

    def runs(self) -> list[Run]:
        """Returns the page's runs, in the order in which they are drawn. Most of the reader's time is spent here."""
        if RIGHT_TO_LEFT.search(self._text):  # PDFium's order for such letters is not to be relied on.
            return self._singles(0, len(self._text))
        runs: list[Run] = []
        handle, object_at, measure, edges = (
            self._handle,
            native.character_object,
            native.FPDFText_GetLooseCharBox,
            _numbers,
        )
        near, far, level, sign = self._axes
        drawn_by, line, reach, space = None, 0.0, 0.0, 0.0
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            last = object_at(handle, end - 1)
            is_whole = last == drawn_by or last == object_at(handle, start) or self._is_one_word(start, end)
            for first, after in ((start, end),) if is_whole else pairwise(range(start, end + 1)):
                measure(handle, first, edges)
                left, foot = edges[near], edges[level]
                if after > first + 1:
                    measure(handle, after - 1, edges)
                right, gap = edges[far], left - reach
                follows = -space < gap < (1.5 * space if last == drawn_by else space) and -1 < foot - line < 1
                if follows and (last == drawn_by or self._may_extend(runs[-1], first, gap)):
                    runs[-1].right, runs[-1].end = sign * right, after
                else:
                    address = last if is_whole else object_at(handle, first)
                    runs.append(run := self._run(first, after, sign * left, sign * right, address))
                    line, space = foot, NARROW_GAP * run.size * run.style.upright
                reach = right
            drawn_by = last
        return self._written(runs)

    def _may_extend(self, run: Run, index: int, gap: float) -> bool:
        """Tells whether another object goes on with a run. With no space written between, it may be the next cell."""
        is_at_number = self._text[run.end - 1].isdigit() or self._text[index].isdigit()
        if index == run.end:
            is_apart = (abs(gap) if is_at_number else -gap) > KERNING * run.size
        else:
            is_apart = (is_at_number or self._writes_spaces) and native.FPDFText_IsGenerated(self._handle, index - 1)
        return not is_apart and self._style(index) == run.style

    def _is_one_word(self, start: int, end: int) -> bool:
        """Some programs draw each letter as an object of its own, so a plain word is judged by its two ends."""
        word = self._text[start:end]
        is_plain = word[:-1].isalpha() and not word[-1].isdigit() and not _TWO_WORDS.search(word)
        return is_plain and self._style(start) == self._style(end - 1)

    def _style(self, index: int) -> Style:
        address = native.character_object(self._handle, index)
        return self._styles.get(address) or self._new_style(index, address)

    def characters(self, run: Run) -> list[Run]:
        """Splits a run into one for each character."""
        return self._singles(run.start, run.end) if run.end > run.start + 1 else [run]

    def _singles(self, start: int, end: int) -> list[Run]:
        (near, far, _, sign), singles = self._axes, []
        for index in range(start, end):
            if not self._text[index].isspace():
                native.FPDFText_GetLooseCharBox(self._handle, index, _numbers)
                address = native.character_object(self._handle, index)
                singles.append(self._run(index, index + 1, sign * _numbers[near], sign * _numbers[far], address))
        return self._written(singles)

    def box(self, index: int, *, loose: bool) -> Box:
        """Returns the box of a character's ink, or the loose one that its font gives it."""
        return Box(*self._drawing.matrix.on_rect(*self._characters.get_charbox(index, loose=loose)))

    def objects(self, run: Run) -> set[int]:
        return {native.character_object(self._handle, index) for index in range(run.start, run.end)} - {None}

    def _written(self, runs: list[Run]) -> list[Run]:
        for run in runs:
            run.text = text = self._text[run.start : run.end]
            if not text.isprintable():
                run.text = " ".join(text.replace("\r\n", "").split()).replace(_LAST_HYPHEN, "-")
        return runs

    def _run(self, start: int, end: int, left: float, right: float, address: int | None) -> Run:
        style = self._styles.get(address) or self._new_style(start, address)
        handle, size, matrix = self._handle, style.size, self._drawing.matrix
        if style.upright:  # Fonts disagree about their height, so the box is set by the baseline.
            native.FPDFText_GetCharOrigin(handle, start, _x, _y)
            baseline = matrix.b * _x[0] + matrix.d * _y[0]
            top, bottom = baseline - 0.8 * size, baseline + 0.2 * size
            left, right = (left, right) if left < right else (right, left)
        else:
            left, top, right, bottom = around([self.box(start, loose=True), self.box(end - 1, loose=True)])
        spaced = self._text[start - 1].isspace()
        parted = self._writes_spaces and (not spaced or native.FPDFText_IsGenerated(handle, start - 1) == 1)
        order = self._drawing.texts[address][0]
        return Run(left, top, right, bottom, "", size, start, end, style, order, spaced, parted)

    def _new_style(self, index: int, address: int | None) -> Style:
        """Reads the style of a text object. It is worked out once for all the objects that have the same settings."""
        handle, drawing = self._handle, self._drawing
        item, setting = native.Handle(address), drawing.texts[address][1]
        render_mode = native.FPDFTextObj_GetTextRenderMode(item)
        paint = paint_of(item, stroke=render_mode == raw.FPDF_TEXTRENDERMODE_STROKE)
        native.FPDFText_GetMatrix(handle, index, _numbers)
        settings = (
            _four_floats(_numbers),
            native.FPDFText_GetFontSize(handle, index),
            paint,
            render_mode,
            is_doubtful(item, setting),
            drawing.clips(item, setting),
            native.FPDFText_HasUnicodeMapError(handle, index) == 1,
        )
        if not (style := self._by_settings.get(settings)):
            (a, b, c, d), size, (red, green, blue, alpha), _, doubtful, clips, unmapped = settings
            upright = _direction(a * size, b * size) == drawing.quarters
            size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
            if size < 3:  # A font that draws its own letters may do so at any scale.
                size = max(size, self.box(index, loose=True).height / 1.3)
            style = self._by_settings[settings] = Style(
                max(0.1, round(size, 1)),
                upright,
                (red, green, blue),
                alpha > 0 and render_mode not in _UNPAINTED,
                doubtful and not 128 < alpha < 255,
                clips,
                unmapped,
            )
        self._styles[address] = style
        return style
