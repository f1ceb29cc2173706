"""Cuts a source into the pieces that are chosen or left out: its passages, with the long ones divided.

An offset here counts through the texts of all the source's sections, with nothing between them.
"""

import re
from array import array
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from groupchat.sections import Section
from groupchat.sources.passages import starts_of_passages
from groupchat.sources.sentences import LONGEST

_LONG = 1200
"""A passage of more characters is divided, at the end of a sentence if it has one."""
_MOST_PIECES = 400_000
"""In a source with more lines than this, short lines stay together."""
_BEFORE_AN_ENTRY = re.compile(r"\n(?=[\[{|]|[^\n]{0,60}\d:\d\d:\d\d|[-*•] |\d\d\d\d-\d\d-)|(?<=\w{4}[.!?])\n(?![a-z])")
"""A line break that wraps no sentence, as in a log that was saved as plain text."""
_AFTER_A_SENTENCE = re.compile(r"(?<=\w{4})[.!?]\s++(?![a-z\d])|[。！？]")


class Pieces:
    """A source's pieces, numbered from 0. Only their offsets are kept, since a log can have a million."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self.sections = sections
        self._bases = [0, *accumulate(len(section.text) for section in sections)]
        self.characters = self._bases[-1]
        self.starts = array("I")
        """Where each piece starts, and then where the last one ends."""
        self._firsts = []
        for section, base in zip(sections, self._bases, strict=False):
            self._firsts.append(len(self.starts))
            self.starts.extend(base + start for start in _starts(section, self.characters // _MOST_PIECES))
        self._firsts.append(len(self.starts))
        self.starts.append(self.characters)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def by_section(self) -> Iterator[tuple[Section, range]]:
        return zip(self.sections, (range(*pair) for pair in pairwise(self._firsts)), strict=True)

    def parts_of(self, run: range) -> Iterator[tuple[Section, int, int]]:
        """Yields each section that these pieces touch, with the start and the end of their text in it."""
        start, end = self.starts[run.start], self.starts[run.stop]
        for number in range(bisect(self._bases, start) - 1, bisect(self._bases, end - 1)):
            section, base = self.sections[number], self._bases[number]
            yield section, max(0, start - base), min(len(section.text), end - base)

    def text(self, piece: int) -> str:
        number = bisect(self._firsts, piece) - 1
        base = self._bases[number]
        return self.sections[number].text[self.starts[piece] - base : self.starts[piece + 1] - base]

    def length(self, run: range) -> int:
        return self.starts[run.stop] - self.starts[run.start]

    def between(self, start: int, end: int) -> range:
        """Returns the pieces that have any of the text between two offsets."""
        return range(bisect(self.starts, start) - 1, bisect(self.starts, end - 1))


def stretch_of(sections: Sequence[Section], start: int, end: int) -> tuple[Section, ...]:
    """Returns the text between two offsets, in sections of its own. Its lines and rows have no numbers."""
    kept, at = [], 0
    for section in sections:
        if at < end and (text := section.text[max(0, start - at) : end - at]):
            kept.append(replace(section, text=text, place=replace(section.place, line=0), rows=()))
        at += len(section.text)
    return tuple(kept)


def _starts(section: Section, shortest: int) -> Iterator[int]:
    """Yields where each of a section's pieces starts. None starts among words that are struck out."""
    text, last = section.text, -shortest - 1
    may_strike = section.form == "prose" and "~~" in text
    for start, end in pairwise(starts_of_passages(section) + array("I", [len(text)])):
        strikes, counted_to = 0, start
        for cut in _divided(section, start, end):
            if may_strike:
                strikes, counted_to = strikes + text.count("~~", counted_to, cut), cut
            is_struck = strikes % 2 == 1 and cut - last < LONGEST
            if cut < len(text) and cut - last > shortest and not is_struck:
                yield (last := cut)


def _divided(section: Section, start: int, end: int) -> Iterator[int]:
    text = section.text
    yield start
    if end - start <= _LONG:
        return
    entries = _BEFORE_AN_ENTRY.finditer(text, start, end - 1) if section.form == "prose" else ()
    for stop in chain((entry.end() for entry in entries), [end]):
        while stop - start > _LONG and (start := _next_cut(text, start, stop)) < stop:
            yield start
        if (start := stop) < end:
            yield start


def _next_cut(text: str, start: int, end: int) -> int:
    """Finds the end of a sentence, or failing that of a line or a word. A long sentence is better left whole."""
    earliest, latest = start + _LONG // 2, min(end, start + LONGEST)
    if sentence := _AFTER_A_SENTENCE.search(text, earliest, latest):
        return sentence.end()
    if latest == end:
        return end
    return text.find("\n", earliest, latest) + 1 or text.find(" ", earliest, latest) + 1 or earliest
