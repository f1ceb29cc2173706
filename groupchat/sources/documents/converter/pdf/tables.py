"""Finds tables: by their rules where those make a grid, and otherwise by the columns in which their text stands."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from .geometry import Box, Index, around, merged
from .lines import MARKER, Line, Phrase, drawing_cuts, is_right_to_left, joined, lines_of, phrases_of, unwrapped
from .runs import Run

Span = tuple[float, float]
Cell = tuple[int, int]
"""A row and a column."""
Row = dict[int, list[Phrase]]
"""The phrases of a row or of a line, by their column."""
_NUMBER = re.compile(r"\W*([A-Z]{3} )?\d[\d\W]*( [A-Z]{3})?")
_SLACK = 2.5
"""Rules that are this many points apart meet."""
_MOST_CELLS = 20_000


@dataclass(slots=True, eq=False)
class Table(Box):
    rows: list[list[str]]
    columns: list[Span]
    start: int
    """Its place in the order in which the page is drawn."""


class _Rules:
    """The rules that run in one direction, with the pieces of each joined."""

    def __init__(self, pieces: list[tuple[float, Span]]) -> None:
        spans = defaultdict(list)
        for place, span in pieces:
            spans[round(place)].append(span)
        self.places: list[float] = sorted(spans)
        self.spans = [merged(spans[round(place)], 2 * _SLACK) for place in self.places]

    def crossing(self, start: float, end: float, at: float) -> list[tuple[float, Span]]:
        """Returns the rules between `start` and `end` that pass through `at`."""
        return [
            (self.places[index], span)
            for index in range(bisect_left(self.places, start - _SLACK), bisect(self.places, end + _SLACK))
            for span in self.spans[index]
            if span[0] - _SLACK <= at <= span[1] + _SLACK
        ]


def _distinct(places: list[float]) -> list[float]:
    return [start for start, _ in merged(((place, place) for place in places), _SLACK + 1)]


def ruled_tables(
    runs: list[Run], rules: Sequence[Box], characters: Callable[[Run], list[Run]]
) -> tuple[list[Table], list[Run]]:
    """Returns the tables that the rules draw, and the runs that are in none of them."""
    level = _Rules([(rule.y, (rule.left, rule.right)) for rule in rules if rule.width > rule.height])
    upright = _Rules([(rule.x, (rule.top, rule.bottom)) for rule in rules if rule.width < rule.height])
    tables = []
    for xs, ys in _grids(level, upright):
        inside = [run for run in runs if ys[0] < run.y < ys[-1] and xs[0] < run.x < xs[-1]]
        if 2 * sum(not run.style.quarters for run in inside) <= len(inside):
            continue
        owners, inner = _owners(xs, ys, level, upright), xs[1:-1]
        cells = defaultdict(list)
        for run in inside:
            row = bisect(ys, (run.top + run.bottom) / 2) - 1
            first, last = bisect(inner, run.left + 1), bisect(inner, run.right - 1)
            if first >= last or owners[row, first] == owners[row, last]:
                cells[owners[row, first]].append(run)
                continue
            for character in characters(run):
                cells[owners[row, bisect(inner, character.x)]].append(character)
        if rows := _ruled_rows({cell: _cell_lines(within) for cell, within in cells.items()}, owners, xs, len(ys) - 1):
            tables.append(Table(xs[0], ys[0], xs[-1], ys[-1], rows, list(pairwise(xs)), inside[0].start))
            taken = set(inside)
            runs = [run for run in runs if run not in taken]
    return tables, runs


def _grids(level: _Rules, upright: _Rules) -> Iterator[tuple[list[float], list[float]]]:
    """Yields the edges of the columns and the rows of each set of rules that meet, the smallest first."""
    groups: list[tuple[set[tuple[float, Span]], list[tuple[float, Span]]]] = []
    for x, spans in zip(upright.places, upright.spans, strict=True):
        for span in spans:
            across, down = set(level.crossing(*span, x)), [(x, span)]
            for group in [group for group in groups if not across.isdisjoint(group[0])]:
                groups.remove(group)
                across, down = across | group[0], down + group[1]
            if across:
                groups.append((across, down))
    for across, down in sorted(groups, key=lambda group: max(end - start for _, (start, end) in group[0])):
        ends, tips = [end for _, span in across for end in span], [end for _, span in down for end in span]
        xs = _distinct([min(ends), max(ends), *(x for x, _ in down)])
        ys = _distinct([min(tips), max(tips), *(y for y, _ in across)])
        if len(xs) > 2 and len(ys) > 1 and len(across) > 1 and len(xs) * len(ys) < _MOST_CELLS:
            yield xs, ys


def _owners(xs: list[float], ys: list[float], level: _Rules, upright: _Rules) -> dict[Cell, Cell]:
    """Maps each cell to the first cell of those that it is merged with, which no rule parts it from."""
    floors = [
        {bisect(ys, y + _SLACK) - 1 for y, _ in level.crossing(ys[0], ys[-1], sum(span) / 2)} for span in pairwise(xs)
    ]
    owners: dict[Cell, Cell] = {}
    for row, span in enumerate(pairwise(ys)):
        walls = {bisect(xs, x + _SLACK) - 1 for x, _ in upright.crossing(xs[0], xs[-1], sum(span) / 2)}
        for column in range(len(xs) - 1):
            if column and column not in walls:
                owners[row, column] = owners[row, column - 1]
            elif row and row not in floors[column]:
                owners[row, column] = owners[row - 1, column]
            else:
                owners[row, column] = (row, column)
    return owners


def _cell_lines(runs: list[Run]) -> list[Line]:
    if len(runs) > 1 and all(run.style.quarters for run in runs):
        text = "".join(" " * run.spaced + run.text for run in sorted(runs, key=lambda run: run.start))
        return [[Phrase(*around(runs), text, runs[0].style.size, runs[0].start)]]
    phrases = phrases_of(runs)
    return [phrases] if len(phrases) == 1 else lines_of(phrases)


def _ruled_rows(
    cells: dict[Cell, list[Line]], owners: dict[Cell, Cell], xs: list[float], height: int
) -> list[list[str]]:
    """Returns no rows if the rules only frame the text, or leave most of its columns unmarked."""
    split = sum(any(len(line) > 1 and _NUMBER.fullmatch(line[-1].text) for line in lines) for lines in cells.values())
    if len({column for _, column in cells}) < 2 or split > 0.25 * len(cells):
        return []
    if any(len(lines) > 20 and len(cells) < 6 for lines in cells.values()):
        return []
    texts = {cell: unwrapped(map(joined, lines)) for cell, lines in cells.items()}
    rows = []
    for row in range(height):
        owned = [owners[row, column] for column in range(len(xs) - 1)]
        own = [cells[cell] for cell in dict.fromkeys(owned) if cell in cells and cell[0] == row]
        if _are_several_rows(own, few_rules=height <= 3 and row > 0):
            rows += _rows(
                lines_of(phrase for lines in own for line in lines for phrase in line), list(pairwise(xs)), None
            )
        elif own:
            across = len(set(owned)) == 1
            repeats = [cell[1] == at or not (across or len(texts.get(cell, "")) > 40) for at, cell in enumerate(owned)]
            rows.append([texts.get(cell, "") if repeat else "" for cell, repeat in zip(owned, repeats, strict=True)])
    return _tidied(rows, [lines[0][0] for lines in cells.values()])


def _are_several_rows(cells: list[list[Line]], *, few_rules: bool) -> bool:
    """Tells whether the cells between two rules hold several rows, as the body of an invoice often does."""
    tall = [lines for lines in cells if len(lines) > 1]
    if len(tall) < 2 or len(cells[0]) < 2:
        return False
    first = [line[0] for line in cells[0]]
    listed = len(first) > 2 or first[1].top - first[0].bottom > first[0].size
    if few_rules and listed and 2 * sum(phrase.text[0].islower() for phrase in first) < len(first) - 1:
        return True
    return any(all(_NUMBER.fullmatch(joined(line).text) for line in lines) for lines in tall)


def _tidied(rows: list[list[str]], phrases: list[Phrase]) -> list[list[str]]:
    return [row[::-1] for row in rows] if is_right_to_left(phrases) else rows


def columns_of(lines: Sequence[Line], known: Sequence[Span] = ()) -> list[Span]:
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


def fits(line: Line, columns: Sequence[Span]) -> bool:
    """Tells whether each phrase of a line stands in a column of its own."""
    before = -1
    for phrase in line:
        under = _under(phrase, columns)
        if len(under) != 1 or under.start == before:
            return False
        before = under.start
    return True


def spans_columns(phrase: Phrase, columns: Sequence[Span]) -> bool:
    return len(_under(phrase, columns)) > 1


def unruled_table(lines: list[Line], rules: Index[Box], known: Sequence[Span]) -> Table | None:
    """Makes a table of lines that have wide gaps, unless they are prose. `known` are the columns of the last page."""
    split = [line for line in lines if len(line) > 1]
    goes_on = bool(known and split) and all(fits(line, known) for line in split)
    columns = columns_of(lines, known) if goes_on else _under_their_headings(columns_of(lines), lines)
    staggered = len(columns) > 1 and sum(are_side_by_side(*pair) for pair in pairwise(lines)) > 1
    if not (goes_on or staggered) and _is_prose(split, columns):
        return None
    phrases = [phrase for line in lines for phrase in line]
    return Table(*around(phrases), _tidied(_rows(lines, columns, rules), phrases), columns, phrases[0].start)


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
    if len(lines) < 2 or len(columns) < 2:
        return True
    size = lines[0][0].size
    gaps = sorted([after.left - before.right for line in lines for before, after in pairwise(line)])
    gap = gaps[len(gaps) // 2]
    if any(_NUMBER.fullmatch(line[-1].text) for line in lines) and gap > 1.2 * size:
        return False
    if sum(any(spans_columns(phrase, columns) for phrase in line) for line in lines) > 0.34 * len(lines):
        return True
    justified = all(line[0].left - columns[0][0] < 1 and columns[-1][1] - line[-1].right < 2 for line in lines)
    flowing = any(line[0].text[0].islower() for line in lines)
    return (justified and flowing and gap < 4 * size) or (len(lines) < 4 and gap < 1.3 * size)


def are_side_by_side(above: Line, below: Line) -> bool:
    """Tells whether two lines are less than a line apart in different columns, as cells that are centred may be."""
    if below[0].top > above[0].bottom - 0.15 * below[0].size:
        return False
    return all(max(one.left - other.right, other.left - one.right) > 0.4 * one.size for one in above for other in below)


def is_item(line: Line) -> bool:
    """Tells whether a line is a bullet or a clause's number, and then its text."""
    marker, text = line[::-1] if len(line) == 2 and is_right_to_left(line) else (line[0], line[-1])
    return len(line) == 2 and bool(MARKER.fullmatch(marker.text)) and not _NUMBER.fullmatch(text.text)


def _rows(lines: list[Line], columns: list[Span], rules: Index[Box] | None) -> list[list[str]]:
    """Sets lines into columns, and joins the lines of a row whose cells wrap."""
    ends = [right for _, right in columns[:-1]]
    placed: list[Row] = []
    for line in lines:
        placed.append({})
        for phrase in line:
            placed[-1].setdefault(bisect(ends, phrase.left), []).append(phrase)
    apart, together = _breaks(lines, placed, columns, rules)
    rows_are_set_apart = sum(apart[1:]) >= max(1, len(lines) / 6)
    rows = placed[:1]
    for cells, is_apart, is_together in zip(placed[1:], apart, together, strict=True):
        if is_apart or not (is_together or _wraps(rows[-1], cells, columns, likely=rows_are_set_apart)):
            rows.append(cells)
            continue
        for column, phrases in cells.items():
            rows[-1].setdefault(column, []).extend(phrases)
    return [[unwrapped(row.get(at, ())) for at in range(len(columns))] for row in rows]


def _breaks(
    lines: list[Line], placed: list[Row], columns: list[Span], rules: Index[Box] | None
) -> tuple[list[bool], list[bool]]:
    """Tells of each line after the first whether it surely starts a row, and whether it surely does not."""
    ruled = [bool(rules and _is_ruled(above, below, columns, rules)) for above, below in pairwise(lines)]
    if sum(ruled) > 1 and _part_every_row(ruled, placed, len(columns)):
        return ruled, [True] * len(ruled)
    tallest = [max(line, key=attrgetter("size")) for line in lines]
    gaps = [(below.top - above.bottom) / below.size for above, below in pairwise(tallest)]
    stacks = ([line[column][0] for line in placed if column in line] for column in range(len(columns)))
    spacings = sorted([(b.top - a.bottom) / b.size for stack in stacks for a, b in pairwise(stack)]) or [0]
    widest = min(max(0.1, spacings[len(spacings) // 10]) + 0.25, 0.8)
    cuts = drawing_cuts([[phrase.start for phrase in line] for line in lines])
    is_cut = [place in cuts for place in range(1, len(lines))]
    drawn_by_rows = len(lines) / 8 < len(cuts) < len(is_cut) and _part_every_row(is_cut, placed, len(columns))
    apart = [has_rule or gap > widest for gap, has_rule in zip(gaps, ruled, strict=True)]
    return apart, [gap < -0.15 or (drawn_by_rows and not cut) for gap, cut in zip(gaps, is_cut, strict=True)]


def _is_ruled(above: Line, below: Line, columns: list[Span], rules: Index[Box]) -> bool:
    """Tells whether a rule parts two lines. An underline is too short to count."""
    between = Box(columns[0][0], above[0].bottom - 1, columns[-1][1], below[0].top + 1)
    return sum(rule.width for rule in set(rules.touching(between))) > 0.6 * between.width


def _part_every_row(breaks: list[bool], lines: list[Row], width: int) -> bool:
    """Tells whether breaks part every row, and not only groups of rows or a total."""
    starts: list[int] = []
    for line, has_break in zip(lines, [True, *breaks], strict=True):
        starts = [] if has_break else starts
        starts += [column for column, (phrase, *_) in line.items() if _NUMBER.fullmatch(phrase.text)]
        if 0 in line and len(line) > width / 2 and not line[0][0].text[0].islower():
            starts.append(-1)
        if len(set(starts)) < len(starts):
            return False
    return True


def _wraps(row: Row, line: Row, columns: list[Span], *, likely: bool) -> bool:
    """Tells whether a line only goes on with the cells of the row above it."""
    if not likely and len(line) >= len(row) and (0 in row or len(row) > 1):
        return False
    for column, (phrase, *_) in line.items():
        if column not in row:
            if len(row) > 1 or (0 in row and not likely):
                return False
            continue
        above = joined([other for other in row[column] if other.top > row[column][-1].top - 1])
        left, right = columns[column]
        if above.text[-1] == ":" or _NUMBER.fullmatch(above.text) or (_NUMBER.fullmatch(phrase.text) and len(line) > 1):
            return False
        first_word = phrase.width * (len(phrase.text.split()[0]) + 1) / len(phrase.text)
        if above.width + first_word < 0.9 * (right - left):
            return False
        if not (likely or " " in above.text or phrase.text[0].islower()):
            return False
    return not row.keys().isdisjoint(line)
