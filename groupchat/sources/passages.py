"""A source as numbered passages: paragraphs, rows and lines, each with its place and its origin."""

import re
from array import array
from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from groupchat.cards.citations import Location
from groupchat.markdown.text import one_line
from groupchat.sections import NOWHERE, Place, Section
from groupchat.sources import diffs
from groupchat.sources.sentences import Span

UNSEEN = "\x1f"
"""Stands for each character that is not one of the source's live words. It counts as white space."""

_STRUCK = re.compile(r"~~(?!\s|~\w*\n)(?:[^~\n]++|~(?!~)|\n(?!\n))++~~")
_LINK = re.compile(r"\[(?<![\w\]]\[)([^\[\]\n]*+)\]\((?:[^()\s]|\([^()\s]*+\))++\)")
_HEADING = re.compile(r"(?<![^\n\0])#{1,6} ([^\n\0]{1,200})")
_BETWEEN = {"prose": re.compile(r"\n\s*\n"), "table": re.compile(r"\n"), "code": re.compile(r"\n")}
_CSV_ROW = re.compile(r'(?:[^\n"]++|(?<![^,;\t\n])"(?:[^"]++|"")*+"|")*+(?:\n|\Z)')
"""A cell in quotation marks may have line breaks."""


def live_words(text: str) -> str:
    """Blanks out struck words and the addresses behind links, and leaves every other character at its offset."""
    text = _STRUCK.sub(lambda struck: re.sub(".", UNSEEN, struck[0]), text)
    return _LINK.sub(lambda link: (UNSEEN + link[1]).ljust(len(link[0]), UNSEEN), text)


class Passage(NamedTuple):
    span: Span
    section: Section
    location: Location
    is_code: bool


class Passages:
    """Joins a source's sections into one `text`, and says which passage is at any offset in it.

    A sentence can run on over a page break, so the pages' prose stands together, and the footers and comments between
    them come last. A NUL parts the sections that no sentence runs between.
    """

    def __init__(self, name: str, sections: Sequence[Section], id_: str = "") -> None:
        self._name, self._id, self._sections = name, id_, sections
        self._order = _reading_order(sections)
        pieces, before = [], None
        for section in (sections[number] for number in self._order):
            pieces += [_joint(before, section), section.text if section.form == "code" else live_words(section.text)]
            before = section
        self.text = "".join(filter(None, pieces))
        self._offsets = list(accumulate(map(len, pieces)))[::2]
        self._hunks = diffs.hunks_in(self.text)

    @cached_property
    def _starts(self) -> "list[array[int]]":
        return [starts_of_passages(section) for section in self._sections]

    @cached_property
    def _counts(self) -> list[int]:
        """How many passages come before each section."""
        return [0, *accumulate(map(len, self._starts))]

    @cached_property
    def _line_breaks(self) -> "array[int]":
        return array("I", (found.start() for found in re.finditer("\n", self.text)))

    @cached_property
    def _fences(self) -> "array[int]":
        return array("I", (found.start() for found in re.finditer("```+", self.text)))

    @cached_property
    def _headings(self) -> list[tuple[int, str]]:
        in_prose = (found for found in _HEADING.finditer(self.text) if bisect(self._fences, found.start()) % 2 == 0)
        return [(found.start(), one_line(found[1].replace(UNSEEN, ""))) for found in in_prose]

    def _heading_over(self, start: int, offset: int) -> str:
        """Finds a place in Markdown that came with none, such as a canvas."""
        last = bisect(self._headings, offset, key=itemgetter(0)) - 1
        return self._headings[last][1] if last >= 0 and self._headings[last][0] >= start else ""

    def at(self, offset: int) -> Passage:
        """Returns the passage at an offset. Its place is that of the offset's own line."""
        position = bisect(self._offsets, offset) - 1
        number, base = self._order[position], self._offsets[position]
        section, starts = self._sections[number], self._starts[number]
        index = bisect(starts, offset - base) - 1
        end = starts[index + 1] if index + 1 < len(starts) else len(section.text)
        place = section.place
        changed = diffs.line_at(self.text, self._hunks, offset)
        is_code = section.form == "code" or bool(changed) or _count_between(self._fences, base, offset) % 2 == 1
        if section.rows:
            place = replace(place, row=section.rows[index])
        if changed:
            place = replace(place, file=changed.file or place.file, line=changed.number)
        elif place.line:
            place = replace(place, line=place.line + _count_between(self._line_breaks, base, offset))
        elif place == NOWHERE and not is_code:
            place = Place(heading=self._heading_over(base, offset))
        location = Location(
            source=self._name,
            source_id=self._id,
            passage=self._counts[number] + index + 1,
            place=place,
            origin="description" if section.describes else "document",
            is_removed=bool(changed and changed.is_removed),
        )
        return Passage(Span(base + starts[index], base + end), section, location, is_code)


def _count_between(offsets: Sequence[int], start: int, end: int) -> int:
    return bisect_left(offsets, end) - bisect_left(offsets, start)


def _reading_order(sections: Sequence[Section]) -> list[int]:
    """Moves to the end what stands apart, and a table that interrupts a sentence, as one at the top of a page may."""
    apart, goes_on = set(), False
    for number, section in reversed(list(enumerate(sections))):
        if _stands_apart(section) or (section.form == "table" and goes_on):
            apart.add(number)
        else:
            goes_on = section.form == "prose" and bool(section.place.page) and section.text[:1].islower()
    return sorted(range(len(sections)), key=apart.__contains__)


def _stands_apart(section: Section) -> bool:
    return bool(section.describes or section.place.aside)


def _joint(before: Section | None, section: Section) -> str:
    if before is None:
        return ""
    here, there = section.place, before.place
    if _stands_apart(section) or (here.file, here.slide, here.sheet) != (there.file, there.slide, there.sheet):
        return "\0"
    if section.form != "prose" or before.form != "prose":
        return "\0"
    if here.page > there.page + 1:  # The page between, such as a scan, has the rest of the sentence.
        return "\0"
    return "\n\n" if here.page == there.page else "\n"


def starts_of_passages(section: Section) -> "array[int]":
    ends = (found.end() for found in (_CSV_ROW if section.is_csv else _BETWEEN[section.form]).finditer(section.text))
    return array("I", [0]) + array("I", (end for end in ends if end < len(section.text)))
