"""Puts a page's phrases and tables in reading order, column by column, as paragraphs and tables."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, starmap
from operator import attrgetter
from typing import NamedTuple

from .geometry import Box, Span, around, merged
from .lines import BULLETS, SENTENCE_END, Line, drawing_cuts, is_right_to_left, joined, lines_of
from .runs import WIDE_GAP, Phrase
from .tables import Table, is_item, tables_in

Item = Phrase | Table
Band = list[Item]
"""Items that no level strip of white parts."""
_DEEPEST = 6
_MOST_IN_A_ROW = 16
"""A table's row may have this many lines, or half as many if the cells on both sides of a gutter are prose."""
_NARROWEST_COLUMN = 8
"""A column of prose is at least this many times as wide as its font's size."""
_FULL = 0.7
"""A line of prose that wraps fills this share of its column."""
_CLEAR_GAP, _CERTAIN_GAP = 0.3, 2
"""How much wider than the usual gap between lines that between paragraphs is, in times the font's size."""


class Paragraph(NamedTuple):
    text: str
    size: float
    begins_column: bool


Block = Paragraph | Table


def blocks_of(items: list[Item], size: float, known: Sequence[Span]) -> Iterator[Block]:
    """Yields a page's blocks in order. `size` is that of its text, and `known` are the columns of an unended table."""
    for column in _columns(items, size):
        for _, group in groupby(sorted(column, key=attrgetter("top")), lambda item: isinstance(item, Table)):
            found = list(group)
            yield from (item for item in found if isinstance(item, Table))
            lines, done = lines_of(item for item in found if isinstance(item, Phrase)), 0
            for taken, table in tables_in(lines, size, known):
                yield from _paragraphs(lines[done : taken.start], begins_column=not done)
                yield table
                done = taken.stop
            yield from _paragraphs(lines[done:], begins_column=not done)
            known = ()


def _paragraphs(split: list[Line], *, begins_column: bool) -> Iterator[Paragraph]:
    """Starts a paragraph only where that is clear, since a false break would cut a sentence in two."""
    lines = [joined(line) for line in split]
    gaps = [max(0, below.top - above.bottom) / below.size for above, below in pairwise(lines)]
    usual = min(sorted(gaps)[len(gaps) // 4], 1.5) if gaps else 0
    starts = [0] if lines else []
    for place, ((above, line), gap) in enumerate(zip(pairwise(lines), gaps, strict=True), 1):
        is_marked = is_item(split[place]) or line.text[0] in BULLETS + "^"
        is_resized = abs(line.size - above.size) > 0.1 * line.size
        is_set_apart = (gap > usual + _CLEAR_GAP or is_resized) and not line.text[0].islower()
        may_have_ended = is_resized or above.width < _FULL * line.width or SENTENCE_END.search(above.text)
        if is_marked or gap > usual + _CERTAIN_GAP or (is_set_apart and may_have_ended):
            starts.append(place)
    for start, end in pairwise([*starts, len(lines)]):
        text = "\n".join([line.text for line in lines[start:end]])
        yield Paragraph(text, lines[start].size, begins_column and not start)


def _columns(items: Sequence[Item], size: float, depth: int = 0) -> Iterator[Sequence[Item]]:
    """Cuts a part of a page into pieces that each read from top to bottom."""
    phrases = [item for item in items if isinstance(item, Phrase)]
    wide = [phrase.text for phrase in phrases if phrase.right - phrase.left > _NARROWEST_COLUMN * size]
    has_prose = len(wide) > 1 and any(map(_goes_on, wide, wide))
    if depth > _DEEPEST or not (has_prose or len(phrases) < len(items)):
        yield items
        return
    bands, done = _bands(items), 0
    for found, edge in _in_columns(bands, size):
        start = found.start
        while start > done and all(item.left > edge for item in bands[start - 1]):  # A later column may start higher.
            start -= 1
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
        contents = {part: list(chain(*bands[part.start : part.stop])) for part in parts}
        split = {part: items for part, items in contents.items() if len(items) > 1 and len(_filled(items, gap)) > 1}
        pairs = [pair for pair in pairwise(split) if _follows(split[pair[0]], split[pair[1]], size)]
        rows = set(chain(*pairs))
        edges = {part: _gutter(items, gap, may_be_row=part in rows) for part, items in split.items()}
        if len(split) > 2 and not any(edges.values()):  # Some programs draw each line across all the columns.
            edges = {range(start, end): _gutter(list(chain(*contents.values())), gap, may_be_row=True)}
        yield from ((part, edge) for part, edge in edges.items() if edge)


def _follows(above: list[Item], below: list[Item], size: float) -> bool:
    """Tells whether two parts are close enough, with at most a line between them, to be rows of one table."""
    return below[0].top - max(item.bottom for item in above) < 4 * size


def _filled(items: list[Item], gap: float) -> list[Span]:
    return merged([(item.left, item.right) for item in items], gap)


def _sides(items: list[Item], edge: float) -> list[list[Item]]:
    return [[item for item in items if item.left <= edge], [item for item in items if item.left > edge]]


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


def _gutter(items: list[Item], gap: float, *, may_be_row: bool) -> float | None:
    """Returns the left edge of the first gutter that parts columns of prose. The gutters of a table do not count."""
    if may_be_row and len(items) <= _MOST_IN_A_ROW / 2:
        return None
    starts = [start for start, _ in _filled(items, gap)]
    strips: list[list[Item]] = [[] for _ in starts]
    for item in items:
        strips[bisect(starts, item.left) - 1].append(item)
    for one, other in pairwise(strips):
        flowing = _flows(one) + _flows(other)
        is_long = min(len(one), len(other)) > 1 and flowing * len(one + other) > _MOST_IN_A_ROW * may_be_row
        if is_long or any(isinstance(item, Table) for item in one + other):
            edge = max(item.right for item in one)
            if _are_read_apart(items, edge, both_flow=flowing == 2):
                return edge
    return None


def _flows(strip: list[Item]) -> bool:
    """Tells whether a strip is prose, in which most lines are full and sentences go on from line to line."""
    phrases = [item for item in strip if isinstance(item, Phrase)]
    if len(phrases) < 2 or (width := Box(*around(phrases)).width) < _NARROWEST_COLUMN * phrases[0].size:
        return False
    lines = [joined(line) for line in lines_of(phrases)]
    full = [(line.text, after.text) for line, after in pairwise(lines) if line.width > _FULL * width]
    full = [(line, after) for line, after in full if " " in line or not line.isascii()]
    return len(full) >= max(1, len(lines) / 3) and sum(starmap(_goes_on, full)) >= len(full) / 4


def _goes_on(line: str, after: str) -> bool:
    """Tells whether two lines read like prose. A table's cells start with capitals, and have no full stops."""
    return line[-1] == "." or (after[0].isalpha() and not after[0].isupper())


def _are_read_apart(items: list[Item], edge: float, *, both_flow: bool) -> bool:
    """Tells columns from a table with prose in its cells, whose sides are drawn in turn or stand level."""
    drawn = [item.left > edge for item in sorted(items, key=attrgetter("start"))]
    turns = sum(one != other for one, other in pairwise(drawn))
    fewer, more = sorted(({round(item.bottom) for item in side} for side in _sides(items, edge)), key=len)
    is_drawn_by_sides = turns <= 1 + len(fewer) / 6  # A few lines, such as a caption, may be out of turn.
    if both_flow:
        is_drawn_by_lines = len(fewer) > 3 and turns >= 2 * len(fewer) - 2
        return is_drawn_by_sides or is_drawn_by_lines
    stands_level = len(fewer) > 1 and len(fewer & more) >= 0.9 * len(fewer)
    return is_drawn_by_sides and not stands_level
