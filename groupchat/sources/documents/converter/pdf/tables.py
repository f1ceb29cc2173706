"""Finds the tables that have no grid, by the columns in which their text stands.

Gaps are measured in times the font's size.
"""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .geometry import Box, Span, around
from .lines import MARKER, NUMBER, Line, drawing_cuts, unwrapped
from .runs import NARROW_GAP, Phrase

Row = dict[int, list[Phrase]]
"""The phrases of a row or of a line, by their column."""
HEADING = 1.14
"""A heading is more than this many times the size of ordinary text."""
_OVERLAP = -0.15
"""Lines with a gap below this cannot be one above the other in a column."""
_WITHIN_CELL, _WITHIN_TABLE = 0.5, 3
"""The widest gaps between lines."""
_WIDEST_SPACE, _WIDEST_JUSTIFIED_SPACE = 1.15, 4
_RECENT_LINES = 20


@dataclass(slots=True, eq=False)
class Table(Box):
    rows: list[list[str]]
    columns: list[Span]
    start: int
    """Its place in the order in which the page is drawn."""
    is_unsure: bool = False
    """Whether a value may belong to another column or label than the one that it was given."""

    @property
    def text(self) -> str:
        return " ".join(map(" ".join, self.rows))


def tables_in(lines: list[Line], size: float, known: Sequence[Span]) -> Iterator[tuple[range, Table]]:
    """Yields each table with the lines that it takes. `known` are the columns of one that ended the page before."""
    for stretch in _stretches(lines, size):
        own = lines[stretch.start : stretch.stop]
        split = [line for line in own if len(line) > 1]
        goes_on = known and split and stretch.start <= 1 and all(_fits(line, known) for line in split)
        columns = _columns_of(own, known) if goes_on else _under_their_headings(_columns_of(own), own)
        is_staggered = len(columns) > 1 and sum(_are_side_by_side(*pair) for pair in pairwise(own)) > 1
        if goes_on or is_staggered or not _is_prose(split, columns):
            phrases, rows = [phrase for line in own for phrase in line], rows_of(own, columns)
            yield stretch, Table(*around(phrases), rows, columns, phrases[0].start, _is_unsure(own, columns, rows))


def _stretches(lines: list[Line], size: float) -> Iterator[range]:
    """Yields each stretch of lines that may be a table: lines with wide gaps, and those of their cells that wrap."""
    split = [len(line) > 1 and not is_item(line) for line in lines]
    for place, (above, below) in enumerate(pairwise(lines)):
        if _are_side_by_side(above, below):
            split[place] = split[place + 1] = True
    end = 0
    for start in range(len(lines)):
        if start < end or not split[start]:
            continue
        first = start
        while first > end and _leads_into(lines[first - 1], lines[first], lines[start]):
            first -= 1
        end, measured = start + 1, 0
        for place in range(start + 1, len(lines)):
            line, gap = lines[place], _gap(lines[place - 1], lines[place])
            if not split[place] and measured < end:  # The first line is left out, since headings may be centred.
                columns, measured = _columns_of(lines[min(start + 1, end - 1) : end][-_RECENT_LINES:]), end
            is_heading = line[0].size > HEADING * max(size, lines[start][0].size)
            is_text = not split[place] and (is_heading or len(_under(line[-1], columns)) > 1)
            if is_text or gap > _WITHIN_TABLE:
                break
            if split[place] or (end == place and _hangs_from_table(line, gap, columns)):
                end = place + 1
        yield range(first, end)


def _leads_into(line: Line, below: Line, row: Line) -> bool:
    """Tells whether a line is the top of a cell, not the first, in a table's first row."""
    return _gap(line, below) < _WITHIN_CELL and any(abs(line[0].left - phrase.left) < 1 for phrase in row[1:])


def _hangs_from_table(line: Line, gap: float, columns: list[Span]) -> bool:
    """Tells whether a line with no wide gap is the rest of a cell above it."""
    return gap < _WITHIN_CELL and (line[0].left > columns[0][1] or not line[0].text[0].isupper())


def _columns_of(lines: Sequence[Line], known: Sequence[Span] = ()) -> list[Span]:
    """Finds the columns in which lines stand. The fullest lines go first, so a heading over two does not join them."""
    columns, placed = list(known), set()
    for line in sorted(lines, key=len, reverse=True):
        for phrase in line:
            if (span := (phrase.left, phrase.right)) in placed:
                continue
            placed.add(span)
            under = _under(phrase, columns)
            if not under:
                columns.insert(under.start, span)
            elif len(under) == 1:
                left, right = columns[under.start]
                columns[under.start] = (min(left, phrase.left), max(right, phrase.right))
    return columns


def _under(phrase: Box, columns: Sequence[Span]) -> range:
    """Returns the columns that a phrase overlaps."""
    last = bisect(columns, (phrase.right, phrase.right))
    first = last
    while first and columns[first - 1][1] > phrase.left:
        first -= 1
    return range(first, last)


def _fits(line: Line, columns: Sequence[Span]) -> bool:
    """Tells whether each phrase of a line stands in a column of its own."""
    places = {_under(phrase, columns) for phrase in line}
    return len(places) == len(line) and all(len(place) == 1 for place in places)


def _under_their_headings(columns: list[Span], lines: list[Line]) -> list[Span]:
    """Joins a heading that has nothing under it to the next column that has no heading, as when it is centred."""
    headed = {_under(phrase, columns).start for phrase in lines[0]}
    if len(headed) == len(columns):
        return columns
    places = {_under(phrase, columns) for line in lines[1:] for phrase in line}
    bare = headed - {under.start for under in places if len(under) == 1}
    result = columns[:1]
    for place, (left, right) in enumerate(columns[1:], 1):
        pair = {place - 1, place}
        close = place > 1 or left - result[-1][1] < 3 * lines[0][0].size or range(2) in places
        if close and pair & bare and pair - headed:
            result[-1], headed, bare = (result[-1][0], right), headed | pair, bare - pair
        else:
            result.append((left, right))
    return result


def _is_prose(lines: list[Line], columns: list[Span]) -> bool:
    """Tells whether the gaps in some lines are only wide spaces."""
    if len(lines) < 2 or len(columns) < 2:
        return True
    gaps = sorted([after.left - before.right for line in lines for before, after in pairwise(line)])
    gap = gaps[len(gaps) // 2] / lines[0][0].size
    if gap > _WIDEST_SPACE and any(NUMBER.fullmatch(line[-1].text) for line in lines):
        return False
    out_of_line = sum(any(len(_under(phrase, columns)) > 1 for phrase in line) for line in lines)
    if out_of_line > len(lines) / 3 or (len(lines) < 4 and gap < _WIDEST_SPACE):
        return True
    is_justified = all(line[0].left - columns[0][0] < 1 and columns[-1][1] - line[-1].right < 2 for line in lines)
    return is_justified and gap < _WIDEST_JUSTIFIED_SPACE and any(line[0].text[0].islower() for line in lines)


def _gap(above: Line, below: Line) -> float:
    return (below[0].top - above[0].bottom) / below[0].size


def _are_side_by_side(above: Line, below: Line) -> bool:
    """Tells whether two lines are less than a line apart in different columns, as cells that are centred may be."""
    gaps = (max(one.left - other.right, other.left - one.right) / one.size for one in above for other in below)
    return _gap(above, below) < _OVERLAP and min(gaps) > NARROW_GAP


def is_item(line: Line) -> bool:
    """Tells whether a line is a bullet or a clause's number, and then its text."""
    return len(line) == 2 and bool(MARKER.fullmatch(line[0].text)) and not NUMBER.fullmatch(line[1].text)


def _is_unsure(lines: list[Line], columns: list[Span], rows: list[list[str]]) -> bool:
    """Looks under the headings for a label that comes late, or for a number that has run into the cell beside it."""
    if any(". . ." in cell or "...." in cell for cell in rows[-1] + rows[len(rows) // 2]):
        return False  # It is a table of contents.
    if len(rows) > 2 and not rows[1][0] and NUMBER.fullmatch(rows[1][-1]) and any(row[0] for row in rows[2:]):
        return True
    short = [phrase for line in lines[1:] if 1 < len(line) < len(columns) for phrase in line]
    return any(phrase.text[-1].isdigit() and len(_under(phrase, columns)) > 1 for phrase in short)


def rows_of(lines: list[Line], columns: list[Span]) -> list[list[str]]:
    """Sets lines into columns, and joins the lines of a row whose cells wrap."""
    ends = [right for _, right in columns[:-1]]
    cuts = drawing_cuts([[phrase.start for phrase in line] for line in lines])
    is_drawn_by_rows = len(cuts) > len(lines) / 8
    gaps = [_gap(above, below) for above, below in pairwise(lines)]
    widest = min(0.8, 0.3 + min([gap for gap in gaps if gap > 0.1], default=0))  # More than between a cell's lines.
    rows: list[Row] = []
    for place, (line, gap) in enumerate(zip(lines, [math.inf, *gaps], strict=True)):
        cells: Row = {}
        for phrase in line:
            cells.setdefault(bisect(ends, phrase.left), []).append(phrase)
        likely = gap < _OVERLAP or (is_drawn_by_rows and place not in cuts)
        if gap < widest and _goes_on(rows[-1], cells, columns, likely=likely):
            for column, phrases in cells.items():
                rows[-1].setdefault(column, []).extend(phrases)
        elif gap < 0 and lines[place - 1] == rows[-1].get(0, [])[-1:]:  # A label between two rows is that of both.
            rows.append({0: rows[-1][0].copy(), **cells})
        else:
            rows.append(cells)
    return [[unwrapped(row.get(at, ())) for at in range(len(columns))] for row in rows]


def _goes_on(row: Row, line: Row, columns: list[Span], *, likely: bool) -> bool:
    """Tells whether a line only goes on with the row above. That is `likely` if they overlap or are drawn in turn."""
    shared = [(row[column], line[column][0], columns[column]) for column in line.keys() & row.keys()]
    if any(NUMBER.fullmatch(cell[-1].text) and NUMBER.fullmatch(below.text) for cell, below, _ in shared):
        return False
    if likely and not (0 in row and 0 in line and len(line) > len(columns) / 2):
        return True
    is_mid_sentence = any(below.text[0].islower() for _, below, _ in shared)
    may_wrap = line.keys() < row.keys() or (is_mid_sentence and (likely or len(row) == 1))
    return may_wrap and all(_wraps(*each) for each in shared)


def _wraps(cell: list[Phrase], below: Phrase, column: Span) -> bool:
    """Tells whether a phrase goes on with a cell of words, whose last line had no room for its first word."""
    above, first_word = cell[-1], below.width * (len(below.text.split()[0]) + 1) / len(below.text)
    had_room = above.right - cell[0].left + first_word < 0.9 * (column[1] - column[0])
    has_words = (" " in above.text or below.text[0].islower()) and not NUMBER.fullmatch(above.text)
    return has_words and not had_room
