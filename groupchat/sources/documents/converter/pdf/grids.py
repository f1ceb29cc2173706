"""Finds the sets of rules that meet, such as a table's grid or a frame, and reads the tables in them."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from .geometry import Box, Span, around, merged
from .lines import NUMBER, Line, as_phrase, joined, lines_of, phrases_of, unwrapped
from .runs import Phrase, Run, as_drawn
from .tables import Table, rows_of

Cell = tuple[int, int]
"""A row and a column."""
Rule = tuple[float, Span]
"""Where a rule stands on one axis, and its span on the other."""
SLACK = 2.5
"""Rules that are this many points apart meet."""
_MOST_CELLS = 20_000
_LONGEST_LABEL = 40


class _Rules:
    """Rules that run in one direction, with the pieces of each joined."""

    def __init__(self, pieces: Iterable[Rule]) -> None:
        spans = defaultdict(list)
        for place, span in pieces:
            spans[round(place)].append(span)
        self.all: list[Rule] = [(place, span) for place in sorted(spans) for span in merged(spans[place], 2 * SLACK)]
        self._places = [place for place, _ in self.all]

    def crossing(self, start: float, end: float, at: float, slack: float = SLACK) -> list[Rule]:
        """Returns the rules between `start` and `end` that pass through `at`."""
        between = self.all[bisect_left(self._places, start - SLACK) : bisect(self._places, end + SLACK)]
        return [rule for rule in between if rule[1][0] - slack <= at <= rule[1][1] + slack]


class Grid(Box):
    """A set of rules that meet. `xs` and `ys` are the edges of its columns and its rows."""

    def __init__(self, level: _Rules, upright: _Rules) -> None:
        self._level, self._upright = level, upright
        self.xs, self.ys = _edges(upright, level), _edges(level, upright)
        super().__init__(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])

    def has_loose_ends(self) -> bool:
        """Tells a diagram from a table or a frame, in which a rule ends only at the outline or in a T."""
        for rules, others, edges in ((self._level, self._upright, self.xs), (self._upright, self._level, self.ys)):
            for place, span in rules.all:
                inner = [end for end in span if edges[0] + 2 * SLACK < end < edges[-1] - 2 * SLACK]
                if not all(others.crossing(end, end, place, -SLACK) for end in inner):
                    return True
        return False

    def owners(self) -> dict[Cell, Cell]:
        """Maps each cell to the first cell of those that it is merged with, which no rule parts it from."""
        floors = [_ruled(self.ys, self._level, span) for span in pairwise(self.xs)]
        owners: dict[Cell, Cell] = {}
        for row, span in enumerate(pairwise(self.ys)):
            walls = _ruled(self.xs, self._upright, span)
            for column, floor in enumerate(floors):
                if column and column not in walls:
                    owners[row, column] = owners[row, column - 1]
                elif row and row not in floor:
                    owners[row, column] = owners[row - 1, column]
                else:
                    owners[row, column] = (row, column)
        return owners


def grids_of(rules: Sequence[Box]) -> list[Grid]:
    """Returns the grids that the rules make, the narrowest first. A rule that meets no other is in none."""
    level = _Rules((rule.y, (rule.left, rule.right)) for rule in rules if rule.width > max(SLACK, rule.height))
    upright = _Rules((rule.x, (rule.top, rule.bottom)) for rule in rules if rule.height > max(SLACK, rule.width))
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for x, span in upright.all:
        across, down = set(level.crossing(*span, x)), [(x, span)]
        for group in [group for group in groups if not across.isdisjoint(group[0])]:
            groups.remove(group)
            across, down = across | group[0], down + group[1]
        if across:
            groups.append((across, down))
    return sorted((Grid(_Rules(across), _Rules(down)) for across, down in groups), key=lambda grid: grid.width)


def _edges(rules: _Rules, others: _Rules) -> list[float]:
    """Returns where the rules stand, and where the others end, since a table may be open at its sides."""
    ends = [end for _, span in others.all for end in span]
    places = [min(ends), max(ends), *(place for place, _ in rules.all)]
    return [start for start, _ in merged(((place, place) for place in places), SLACK + 1)]


def _ruled(edges: list[float], rules: _Rules, span: Span) -> set[int]:
    """Returns which of the edges have a rule in one row or column."""
    return {bisect(edges, place + SLACK) - 1 for place, _ in rules.crossing(edges[0], edges[-1], sum(span) / 2)}


def ruled_tables(
    runs: list[Run], grids: list[Grid], characters: Callable[[Run], list[Run]]
) -> tuple[list[Table], list[Run]]:
    """Returns the tables that the grids hold, and the runs that are in none of them."""
    tables = []
    for grid in grids:
        xs, ys, inner = grid.xs, grid.ys, grid.xs[1:-1]
        if not inner or len(xs) * len(ys) > _MOST_CELLS:
            continue
        owners, cells, outside = grid.owners(), defaultdict(list), []
        for run in runs:
            row = bisect(ys, (run.top + run.bottom) / 2) - 1
            if not (0 <= row < len(ys) - 1 and grid.left < (run.left + run.right) / 2 < grid.right):
                outside.append(run)
                continue
            first, last = bisect(inner, run.left + 1), bisect(inner, run.right - 1)
            if first >= last or owners[row, first] == owners[row, last]:
                cells[owners[row, first]].append(run)
                continue
            for character in characters(run):
                cells[owners[row, bisect(inner, character.x)]].append(character)
        lines = {cell: _cell_lines(within) for cell, within in cells.items()}
        is_upright = sum(within[0].style.upright for within in cells.values()) > len(cells) / 2
        if is_upright and (rows := _ruled_rows(lines, owners, grid)):
            start = next(iter(cells.values()))[0].start
            tables.append(Table(*around([grid]), rows, list(pairwise(xs)), start))
            runs = outside
    return tables, runs


def _cell_lines(runs: list[Run]) -> list[Line]:
    if len(runs) == 1:
        return [[as_phrase(runs)]]
    if any(run.style.upright for run in runs):
        return lines_of(phrases_of(runs))
    return [[Phrase(*around(runs), as_drawn(runs), runs[0].size, runs[0].start)]]


def _ruled_rows(cells: dict[Cell, list[Line]], owners: dict[Cell, Cell], grid: Grid) -> list[list[str]]:
    """Returns no rows if the rules only frame the text, or leave most of its columns unmarked."""
    full = {cell: lines for cell, lines in cells.items() if len(lines) > 1 or len(lines[0]) > 1}
    split = sum(any(len(line) > 1 and NUMBER.fullmatch(line[-1].text) for line in lines) for lines in full.values())
    if len({column for _, column in cells}) < 2 or split > len(cells) / 4:
        return []
    texts = {cell: unwrapped(map(joined, lines)) if cell in full else lines[0][0].text for cell, lines in cells.items()}
    rows, height = [], len(grid.ys) - 1
    for row in range(height):
        owned = [owners[row, column] for column in range(len(grid.xs) - 1)]
        firsts = [cell for column, cell in enumerate(owned) if cell == (row, column) and cell in cells]
        if full and _are_several_rows(own := [cells[cell] for cell in firsts], few_rules=height <= 3 and row > 0):
            lines = lines_of(phrase for lines in own for line in lines for phrase in line)
            rows += rows_of(lines, list(pairwise(grid.xs)))
        elif firsts:
            # A label is repeated in each column that it covers, but a title or a long note is not.
            longest = 0 if owned[0] == owned[-1] else _LONGEST_LABEL
            written = [(texts.get(cell, ""), cell[1] == column) for column, cell in enumerate(owned)]
            rows.append([text if is_first or len(text) <= longest else "" for text, is_first in written])
    return rows


def _are_several_rows(cells: list[list[Line]], *, few_rules: bool) -> bool:
    """Tells whether the cells between two rules hold several rows, as the body of an invoice often does."""
    tall = [lines for lines in cells if len(lines) > 1]
    if len(tall) < 2 or len(cells[0]) < 2:
        return False
    first = [line[0] for line in cells[0]]
    listed = len(first) > 2 or first[1].top - first[0].bottom > first[0].size
    if few_rules and listed and 2 * sum(phrase.text[0].islower() for phrase in first) < len(first) - 1:
        return True
    return any(all(NUMBER.fullmatch(joined(line).text) for line in lines) for lines in tall)
