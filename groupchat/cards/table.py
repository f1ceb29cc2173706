"""The table of options against criteria, as data. A model filled in its cells, and code worked out its figures."""

from typing import Literal

from groupchat.cards.citations import Point
from groupchat.figures.formulas import FormulaProblem
from groupchat.figures.reading import currencies_in, distinct_units
from groupchat.values import ModelsWords, Value


class Criterion(Value):
    """Something that the options are compared on: a figure, a must-have or a matter of judgement."""

    name: ModelsWords
    kind: Literal["figure", "must", "judgement"]
    unit: ModelsWords = ""
    better: Literal["lower", "higher"] | None = None
    weight: float | None = None
    is_weight_assumed: bool = False
    """The weight is not in the material."""
    unchecked: tuple[ModelsWords, ...] = ()
    """The figures in its name that are not in the material."""


class Cell(Point):
    """What is known of one option on one criterion."""

    text: ModelsWords
    """Its value, as plain text. It is empty if the cell has a formula, or is unknown."""
    option: ModelsWords
    criterion: ModelsWords
    number: float | None = None
    """The formula's result, a figure that is in the material, or a rating from 1 to 5."""
    currency: ModelsWords = ""
    unit: ModelsWords = ""
    is_met: bool | None = None
    """Whether the option meets a must-have. None is unknown."""
    formula: ModelsWords = ""
    assumed: tuple[ModelsWords, ...] = ()
    """The formula's inputs that are not in the material."""
    problem: FormulaProblem | None = None
    """Why the formula has no result."""

    @property
    def rules_out(self) -> bool:
        """Whether it fails a must-have, by a quote that was found."""
        return self.is_met is False and self.found > 0


class Flip(Value):
    """The smallest change to one figure at which the leader and a rival are level."""

    leader: ModelsWords
    rival: ModelsWords
    option: ModelsWords
    """Whose figure it is."""
    criterion: ModelsWords
    number: float
    """What the figure would have to be."""
    change: float
    """The change, as a share of the figure: -0.05 is 5% less."""


class Table(Value):
    """The options against the criteria, with one cell for each pair."""

    options: tuple[ModelsWords, ...]
    criteria: tuple[Criterion, ...]
    cells: tuple[Cell, ...]
    scores: tuple[float | None, ...] = ()
    """Each option's points out of 100, if there are weights. An option that is ruled out has none."""
    unscored: float = 0
    """How many of the 100 points nobody could be given, because their criteria are unknown or cannot be compared."""
    flip: Flip | None = None

    @property
    def ruled_out(self) -> tuple[str, ...]:
        """The options that fail a must-have, by a quote that was found."""
        failed = {cell.option for cell in self.cells if cell.rules_out}
        return tuple(option for option in self.options if option in failed)

    @property
    def remaining(self) -> tuple[str, ...]:
        """The options that no must-have rules out."""
        ruled_out = self.ruled_out
        return tuple(option for option in self.options if option not in ruled_out)

    def cell(self, option: str, criterion: str) -> Cell:
        """Gives the cell of that option, for the criterion of that name."""
        return next(cell for cell in self.cells if (cell.option, cell.criterion) == (option, criterion))


def cells_of(table: Table, criterion: Criterion) -> list[Cell]:
    return [cell for cell in table.cells if cell.criterion == criterion.name]


def mixed_units(criterion: Criterion, cells: list[Cell]) -> list[str]:
    """Lists the currencies, or else the units, that keep these cells from being compared."""
    numbered = [cell for cell in cells if cell.number is not None]
    currencies = [*currencies_in(f"{criterion.name} {criterion.unit}"), *(cell.currency for cell in numbered)]
    kinds = (distinct_units(currencies), distinct_units(cell.unit for cell in numbered))
    return next((units for units in kinds if len(units) > 1), [])


def is_unknown(cell: Cell, criterion: Criterion) -> bool:
    if criterion.kind == "must":
        return cell.is_met is None
    return cell.number is None and not cell.text
