"""Puts a page's phrases and tables in reading order, as paragraphs and tables."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from operator import attrgetter, itemgetter

from .geometry import Box, Index, around, merged
from .lines import BULLETS, MARKER, Line, Phrase, drawing_cuts, is_right_to_left, joined, lines_of
from .runs import WIDE_GAP
from .tables import Span, Table, are_side_by_side, columns_of, fits, is_item, spans_columns, unruled_table

Item = Phrase | Table
Band = list[Item]
"""Items that no level strip of white parts."""
_DEEPEST = 6
_NARROWEST_COLUMN = 8
"""A column of prose is at least this many times as wide as its font's size."""
_FOOTNOTE_MARK = re.compile(r"\^[\d*†‡]+\^")
_SENTENCE_END = re.compile(r"[.!?:;。؟][\"'”’)\]]*(\^\S+\^)?(~~)?$")


@dataclass(slots=True)
class Paragraph:
    lines: list[Phrase]
    begins_column: bool

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        text = "\n".join([line.text for line in self.lines])
        return f"- {text[1:].lstrip()}" if text[0] in BULLETS else text

    def continues(self, before: "Paragraph") -> bool:
        """Tells whether this is the rest of a paragraph that ended the column before."""
        if not self.begins_column or before.size != self.size or _SENTENCE_END.search(before.lines[-1].text):
            return False
        return not self.text[0].isupper() or before.lines[-1].width > 0.7 * self.lines[0].width


def blocks_of(
    items: Sequence[Item], rules: Index[Box], size: float, known: Sequence[Span]
) -> Iterator[Paragraph | Table]:
    """`size` is that of ordinary text, and `known` are the columns of a table that ended the page before."""
    for column in _columns(items, size):
        for is_table, group in groupby(sorted(column, key=attrgetter("top")), lambda item: isinstance(item, Table)):
            found = list(group)
            if is_table:
                yield from (item for item in found if isinstance(item, Table))
            else:
                yield from _blocks(lines_of(item for item in found if isinstance(item, Phrase)), rules, size, known)
            known = ()


def _columns(items: Sequence[Item], size: float, depth: int = 0) -> Iterator[Sequence[Item]]:
    """Cuts a part of a page into pieces that each read from top to bottom."""
    wide = sum(item.right - item.left > _NARROWEST_COLUMN * size for item in items)
    if depth > _DEEPEST or (wide < 2 and not any(isinstance(item, Table) for item in items)):
        yield items
        return
    bands, done = _bands(items), 0
    for found, edge in _in_columns(bands, size):
        start = _first_band(bands, found, done, edge, size)
        yield list(chain(*bands[done:start]))
        sides = _sides(list(chain(*bands[start : found.stop])), edge)
        backwards = is_right_to_left([item for item in sides[0] if isinstance(item, Phrase)])
        for side in sides[::-1] if backwards else sides:
            yield from _columns(side, size, depth + 1)
        done = found.stop
    yield list(chain(*bands[done:]))


def _in_columns(bands: list[Band], size: float) -> Iterator[tuple[range, float]]:
    """Yields each stretch of bands that is set in columns, with the left edge of its first gutter."""
    gap, end = WIDE_GAP * size, 0
    for start, band in enumerate(bands):
        if start < end or len(band) < 2 or len(filled := _filled(band, gap)) < 2:
            continue
        end = start + 1
        while end < len(bands) and len(wider := merged(filled + _filled(bands[end], gap), gap)) > 1:
            end, filled = end + 1, wider
        cuts = drawing_cuts([[item.start for item in band] for band in bands[start:end]])
        parts = [range(*ends) for ends in pairwise([start, *(start + cut for cut in sorted(cuts)), end])]
        for _, together in groupby(zip(parts, _groups(bands, parts, size), strict=True), itemgetter(1)):
            yield from _parts_in_columns(bands, [part for part, _ in together], gap)


def _groups(bands: list[Band], parts: list[range], size: float) -> Iterator[int]:
    """Numbers the parts so that those with no heading or wide space between them have the same number."""
    number = 0
    for part in parts:
        first = bands[part.start][0]
        is_heading = isinstance(first, Phrase) and first.size > 1.15 * size
        number += is_heading or _space_above(bands, part.start) > 2.5 * size
        yield number


def _parts_in_columns(bands: list[Band], parts: list[range], gap: float) -> list[tuple[range, float]]:
    contents = {part: list(chain(*bands[part.start : part.stop])) for part in parts}
    split = {part: items for part, items in contents.items() if len(items) > 1 and len(_filled(items, gap)) > 1}
    edges = {
        part: _gutter(items, gap, alone=len(split) == 1)
        for part, items in split.items()
        if len(part) > 1 or len(split) == 1 or len(items) > 8
    }
    if len(split) > 2 and all(
        edge is None for edge in edges.values()
    ):  # Some programs draw each line across all the columns.
        edges = {range(parts[0].start, parts[-1].stop): _gutter(list(chain(*contents.values())), gap, alone=False)}
    return [(part, edge) for part, edge in edges.items() if edge is not None]


def _filled(items: list[Item], gap: float) -> list[Span]:
    return merged([(item.left, item.right) for item in items], gap)


def _sides(items: list[Item], edge: float) -> list[list[Item]]:
    return [[item for item in items if item.left <= edge], [item for item in items if item.left > edge]]


def _space_above(bands: list[Band], place: int) -> float:
    return bands[place][0].top - max(item.bottom for item in bands[place - 1])


def _first_band(bands: list[Band], found: range, least: int, edge: float, size: float) -> int:
    """Returns the band at which columns begin: a later column may start higher, and a masthead is no part of them."""
    start = found.start
    while (
        start > least and _space_above(bands, start) < 2 * size and all(item.left > edge for item in bands[start - 1])
    ):
        start -= 1
    top = range(start + 1, start + 5) if len(found) > 20 else ()
    return max((place for place in top if _space_above(bands, place) > 2 * size), default=start)


def _bands(items: Sequence[Item]) -> list[Band]:
    bands: list[Band] = []
    bottom = 0.0
    for item in sorted(items, key=attrgetter("top")):
        if not bands or item.top > bottom - 1:
            bands.append([])
            bottom = item.bottom
        bands[-1].append(item)
        bottom = max(bottom, item.bottom)
    return bands


def _gutter(items: list[Item], gap: float, *, alone: bool) -> float | None:
    """Returns the left edge of the first gutter that parts columns of prose. The gutters of a table do not count.

    Unless the items are `alone`, they may be one row of a table that has prose in its cells.
    """
    starts = [start for start, _ in _filled(items, gap)]
    strips: list[list[Item]] = [[] for _ in starts]
    for item in items:
        strips[bisect(starts, item.left) - 1].append(item)
    worded = [place for place, strip in enumerate(strips) if not all(map(_is_marker, strip))]
    for left, right in pairwise(worded):
        one, other = strips[left], strips[right]
        flowing = _flows(one) + _flows(other)
        may_be_columns = (
            (min(len(one), len(other)) > 1 and flowing * len(one + other) > (0 if alone else 16))
            or (flowing + alone > 1 and _runs_on(one, other))
            or (alone and any(isinstance(item, Table) for item in one + other))
        )
        for strip in strips[left:right] if may_be_columns else ():
            edge = max(item.right for item in strip)
            if _are_read_apart(items, edge, both_flow=flowing == 2):
                return edge
    return None


def _runs_on(one: list[Item], other: list[Item]) -> bool:
    """Tells whether a sentence goes on from the foot of one strip at the top of the other."""
    last, first = one[-1], other[0]
    if not isinstance(last, Phrase) or not isinstance(first, Phrase) or last.width < 0.7 * one[0].width:
        return False
    return first.text[0].islower() and not _SENTENCE_END.search(last.text)


def _is_marker(item: Item) -> bool:
    return isinstance(item, Phrase) and bool(MARKER.fullmatch(item.text))


def _flows(strip: list[Item]) -> bool:
    """Tells whether a strip is prose, in which most lines are full and sentences go on from line to line."""
    phrases = [item for item in strip if isinstance(item, Phrase)]
    if len(phrases) < 2 or (width := Box(*around(phrases)).width) < _NARROWEST_COLUMN * phrases[0].size:
        return False
    lines = [joined(line) for line in lines_of(phrases)]
    full = [(line, after.text[0]) for line, after in pairwise(lines) if _is_full(line, width)]
    going_on = sum((first.isalpha() and not first.isupper()) or line.text[-1] == "." for line, first in full)
    return len(full) >= max(1, len(lines) / 3) and going_on >= len(full) / 4


def _is_full(line: Phrase, width: float) -> bool:
    return line.width > 0.7 * width and (" " in line.text or not line.text.isascii())


def _are_read_apart(items: list[Item], edge: float, *, both_flow: bool) -> bool:
    """Tells columns from a table with prose in its cells, whose sides are drawn in turn or stand level."""
    drawn = [item.left > edge for item in sorted(items, key=attrgetter("start"))]
    turns = sum(one != other for one, other in pairwise(drawn))
    fewer, more = sorted(
        ({round(item.bottom - 0.2 * item.height) for item in side} for side in _sides(items, edge)), key=len
    )
    if both_flow:
        return turns <= 1 + len(fewer) / 6 or turns >= 2 * len(fewer) - 2 > 4
    return turns <= 1 + len(fewer) / 6 and not len(fewer & more) >= 0.9 * len(fewer) > 1


def _blocks(lines: list[Line], rules: Index[Box], size: float, known: Sequence[Span]) -> Iterator[Paragraph | Table]:
    done = 0
    for start, end in _stretches(lines, size):
        if table := unruled_table(lines[start:end], rules, known if start <= 1 else ()):
            yield from _paragraphs(lines[done:start], begins_column=not done)
            yield table
            done = end
    yield from _paragraphs(lines[done:], begins_column=not done)


def _stretches(lines: list[Line], size: float) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each stretch of lines that may be a table."""
    split = [len(line) > 1 and not is_item(line) for line in lines]
    for place, (above, below) in enumerate(pairwise(lines)):
        if are_side_by_side(above, below):
            split[place] = split[place + 1] = True
    end = 0
    for start in range(len(lines)):
        if start < end or not split[start]:
            continue
        first, last, measured = start, start + 1, 0
        while first > end and _leads_into(lines[first - 1], lines[first], lines[start]):
            first -= 1
        for place in range(start + 1, len(lines)):
            line = lines[place]
            if line[0].top - lines[place - 1][0].bottom > 3 * line[0].size:
                break
            if not split[place]:
                if measured < last:  # The first line is left out, since headings may be centred.
                    columns, measured = columns_of(lines[min(start + 1, last - 1) : last][-20:]), last
                if spans_columns(line[-1], columns) or line[0].size > 1.15 * max(size, lines[start][0].size):
                    break
            if split[place] or (last == place and _hangs_from(line, lines[place - 1], columns)):
                last = place + 1
        yield first, (end := last)


def _leads_into(line: Line, below: Line, row: Line) -> bool:
    """Tells whether a line is the top of a cell, not the first, in a table's first row."""
    close = below[0].top - line[0].bottom < 0.4 * line[0].size
    return close and any(abs(line[0].left - phrase.left) < 1 for phrase in row[1:])


def _hangs_from(line: Line, above: Line, columns: list[Span]) -> bool:
    """Tells whether a line with one phrase, or with a number and one phrase, belongs to the table above it."""
    if len(line) > 1:
        return fits(line, columns)
    close = line[0].top - above[0].bottom < 0.5 * line[0].size
    return close and (line[0].left > columns[0][1] or not line[0].text[0].isupper())


def _paragraphs(split: list[Line], *, begins_column: bool) -> Iterator[Paragraph]:
    if not split:
        return
    lines = [joined(line) for line in split]
    gaps = sorted(max(0, below.top - above.bottom) / below.size for above, below in pairwise(lines))
    usual = min(gaps[len(gaps) // 4], 1.5) if gaps else 0
    paragraph = Paragraph([lines[0]], begins_column)
    for place, (above, line) in enumerate(pairwise(lines), 1):
        if _begins_paragraph(above, line, lines[max(0, place - 3) : place + 2], usual, hangs=is_item(split[place])):
            yield paragraph
            paragraph = Paragraph([], begins_column=False)
        paragraph.lines.append(line)
    yield paragraph


def _begins_paragraph(above: Phrase, line: Phrase, nearby: list[Phrase], usual_gap: float, *, hangs: bool) -> bool:
    """Errs towards no, since a false break would cut a sentence in two."""
    gap = (line.top - above.bottom) / line.size
    if hangs or line.text[0] in BULLETS or _FOOTNOTE_MARK.match(line.text) or gap > usual_gap + 2:
        return True
    first_word = line.text.partition(" ")[0]
    is_marker = MARKER.fullmatch(first_word) and not first_word.isdigit()
    width = max([other.right for other in nearby]) - min(above.left, line.left)
    room = width - above.width - line.width * (len(first_word) + 1) / len(line.text)
    resized = abs(line.size - above.size) / line.size
    if _SENTENCE_END.search(above.text):
        indented = line.left - above.left > 0.8 * line.size and not _starts_with_marker(above)
        return bool(is_marker) or gap > min(usual_gap + 0.3, 0.7) or resized > 0.12 or room > 2 * line.size or indented
    if first_word[0].islower():
        return bool(is_marker) and gap > usual_gap + 0.3
    if is_marker and line.left < above.left + 1 and any(_starts_with_marker(n) for n in nearby if n.top < line.top):
        return True
    is_full = room < 3 * line.size and above.width > 25 * line.size
    is_short = above.width < 0.5 * width and first_word[0].isupper() and line.left < above.left + 3 * line.size
    return resized > 0.25 or is_short or (gap > usual_gap + 0.3 and (resized > 0.05 or not is_full))


def _starts_with_marker(line: Phrase) -> bool:
    return bool(MARKER.fullmatch(line.text.partition(" ")[0]))
