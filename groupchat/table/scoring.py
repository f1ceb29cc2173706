"""Applies the asker's weights to the options that remain, and finds the smallest change that would flip the lead.

On each criterion the best option gets all of its weight, and the others a part in proportion: one that costs twice the
least gets half. A criterion counts only if every remaining option has a number for it, so an unknown is never a zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from groupchat.cards.table import Criterion, Flip, Table, cells_of, mixed_units

_LARGEST_RISE = 10
"""A lead that only a figure of over ten times its size would flip is taken to be out of reach."""
_HALVINGS = 40


@dataclass(frozen=True)
class _Row:
    criterion: Criterion
    numbers: dict[str, float]
    weight: float

    @property
    def lower_wins(self) -> bool:
        return self.criterion.better != "higher"

    def points(self) -> dict[str, float]:
        best = (min if self.lower_wins else max)(self.numbers.values())
        return {option: self.weight * _nearness(number, best) for option, number in self.numbers.items()}


def _nearness(number: float, best: float) -> float:
    """Is the ratio of the smaller to the larger, and nothing if their signs differ."""
    return 1 if number == best else max(0, 1 - abs(number - best) / max(abs(number), abs(best)))


def comparable(table: Table, criterion: Criterion) -> dict[str, float]:
    """Gives each remaining option's number, or nothing unless all have one in the same unit."""
    remaining = table.remaining
    cells = [cell for cell in cells_of(table, criterion) if cell.option in remaining]
    numbers = {cell.option: cell.number for cell in cells if cell.number is not None}
    return numbers if len(numbers) == len(cells) and not mixed_units(criterion, cells) else {}


def first_figure(table: Table) -> Criterion | None:
    """The model is told to list first the figure that matters most to the asker."""
    return next((criterion for criterion in table.criteria if criterion.kind == "figure"), None)


def scored(table: Table) -> Table:
    """Adds the scores and the flip. With no weights there are no scores, and the flip is on the first figure alone."""
    remaining, total = table.remaining, sum(criterion.weight or 0 for criterion in table.criteria)
    if len(remaining) < 2:
        return table
    if not total:
        first = first_figure(table)
        numbers = comparable(table, first) if first else {}
        flip = _level_with_the_best(_Row(first, numbers, 100)) if first and numbers else None
        return Table(options=table.options, criteria=table.criteria, cells=table.cells, flip=flip)
    rows = [
        _Row(criterion, numbers, 100 * criterion.weight / total)
        for criterion in table.criteria
        if criterion.weight and criterion.better and (numbers := comparable(table, criterion))
    ]
    scores = {option: sum(row.points()[option] for row in rows) for option in remaining}
    return Table(
        options=table.options,
        criteria=table.criteria,
        cells=table.cells,
        scores=tuple(map(scores.get, table.options)) if rows else (),
        unscored=round(100 - sum(row.weight for row in rows), 6),
        flip=min(_flips(rows, scores), key=lambda flip: abs(flip.change), default=None),
    )


def shares_the_lead(table: Table, option: str) -> bool:
    """Whether an option and another have exactly the same number on the first figure, and none has a better one."""
    first = first_figure(table)
    if not (first and (numbers := comparable(table, first))):
        return False
    best = [each for each, points in _Row(first, numbers, 1).points().items() if points == 1]
    return option in best and len(best) > 1


def _level_with_the_best(row: _Row) -> Flip | None:
    leader, rival, *_ = sorted(row.numbers, key=row.numbers.__getitem__, reverse=not row.lower_wins)
    best, second = row.numbers[leader], row.numbers[rival]
    if best == second or abs(best - second) > _LARGEST_RISE * abs(second):
        return None
    change = (best - second) / abs(second)
    return Flip(leader=leader, rival=rival, option=rival, criterion=row.criterion.name, number=best, change=change)


def _flips(rows: Sequence[_Row], scores: dict[str, float]) -> Iterator[Flip]:
    """Yields, for each figure, how much worse the leader's or how much better a rival's would have to be."""
    leader, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if scores[leader] == scores[second]:
        return
    for row in rows:
        elsewhere = {option: scores[option] - points for option, points in row.points().items()}
        for option in scores if row.criterion.kind == "figure" else ():
            if flip := _flip(row, option, leader, elsewhere):
                yield flip


def _flip(row: _Row, option: str, leader: str, elsewhere: dict[str, float]) -> Flip | None:
    """Narrows the change down by halving. `elsewhere` has each option's points on the other criteria."""

    def number_after(change: float) -> float:
        return row.numbers[option] + change * abs(row.numbers[option])

    def rival_after(change: float) -> str | None:
        points = replace(row, numbers={**row.numbers, option: number_after(change)}).points()
        rival = max((one for one in points if one != leader), key=lambda one: elsewhere[one] + points[one])
        return rival if elsewhere[rival] + points[rival] >= elsewhere[leader] + points[leader] else None

    too_little, enough = 0.0, _LARGEST_RISE if (option == leader) == row.lower_wins else -1.0
    if rival_after(enough) is None:
        return None
    for _ in range(_HALVINGS):
        middle = (too_little + enough) / 2
        if rival_after(middle):
            enough = middle
        else:
            too_little = middle
    rival, number = rival_after(enough) or "", number_after(enough)
    return Flip(leader=leader, rival=rival, option=option, criterion=row.criterion.name, number=number, change=enough)
