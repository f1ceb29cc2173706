"""Checks the table that a model wrote: finds its quotes and its figures, and works out its formulas."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from groupchat import names
from groupchat.cards.citations import Point
from groupchat.cards.table import Cell, Criterion, Table, is_unknown
from groupchat.figures.finding import found_in
from groupchat.figures.formulas import LARGEST_RESULT, FormulaProblem, Unworkable, evaluate
from groupchat.figures.reading import FIGURE, Figure, distinct_units, figure_at, figures_in
from groupchat.sources.evidence import Evidence
from groupchat.speech.options import is_named_in
from groupchat.speech.terms import key_terms
from groupchat.table.calls import GivenCell, GivenCriterion, GivenTable

_PLACES = 9
"""A number is stored to this many decimal places."""
_TRUTH = re.compile(r"(?:(?P<yes>yes|true|✓)|no|false|✗)\s*(?:[^\w\s].*)?", re.IGNORECASE)
_RATING = re.compile(r"([1-5](?:\.\d)?) ?(?:/ ?5|of 5|out of 5)?")
_UNIT = re.compile(r"[^(,;]*")


def match(given: str, known: Sequence[str]) -> str | None:
    """Finds the option or criterion that a cell means. A model may shorten its name, or add to it."""
    if exact := names.find(given, known):
        return exact
    near = [name for name in known if given and (is_named_in(name, given) or is_named_in(given, name))]
    return near[0] if len(near) == 1 else None


def checked(given: GivenTable, options: Sequence[str], evidence: Evidence, asked: str) -> Table:
    """A criterion that is unknown for every option is kept only if it has a weight, or people `asked` about it."""
    criteria = _criteria(given.criteria, evidence)
    titles = [criterion.name for criterion in criteria]
    # Of two cells for one place, the one with the exact names wins, and then the first.
    listed = sorted(given.cells, key=lambda cell: cell.option not in options or cell.criterion not in titles)
    written = {(match(cell.option, options), match(cell.criterion, titles)): cell for cell in reversed(listed)}
    about = {option: evidence.about(option, options) for option in options}
    kept: list[Criterion] = []
    cells: list[Cell] = []
    for criterion in criteria:
        row = [_cell(written.get((one, criterion.name), GivenCell()), one, criterion, about[one]) for one in options]
        is_wanted = criterion.weight or not set(key_terms(criterion.name)).isdisjoint(key_terms(asked))
        if is_wanted or any(cell.formula or not is_unknown(cell, criterion) for cell in row):
            kept.append(criterion)
            cells += row
    return Table(options=tuple(options), criteria=tuple(kept), cells=tuple(cells))


def _criteria(given: Iterable[GivenCriterion], evidence: Evidence) -> list[Criterion]:
    listed = names.distinct((one for one in given if one.name), key=lambda one: names.canonical(one.name))
    weights = {one: weight for one in listed if one.kind != "must" and (weight := next(figures_in(one.weight), None))}
    are_shares = all(weight.printed[0] <= 1 for weight in weights.values()) and any(
        0 < weight.printed[0] < 1 for weight in weights.values()
    )
    criteria = []
    for one in listed:
        fields: dict[str, Any] = {"kind": "judgement", "better": "higher"}
        if one.kind == "must":
            fields = {"kind": "must"}
        elif one.kind == "figure":
            better = one.better if one.better in ("lower", "higher") else None
            fields = {"kind": "figure", "unit": one.unit, "better": better}
        if (weight := weights.get(one)) and 0 < weight.printed[0] < LARGEST_RESULT:
            fields["weight"] = float(weight.printed[0] * (100 if are_shares else 1))
            fields["is_weight_assumed"] = not evidence.places_of(weight)
        criteria.append(Criterion(name=one.name, unchecked=evidence.unchecked(f"{one.name}\n{one.unit}"), **fields))
    return criteria


def _cell(given: GivenCell, option: str, criterion: Criterion, evidence: Evidence) -> Cell:
    # A model may add the result that it expects, which is of no account.
    formula = "" if criterion.kind == "must" else given.formula.lstrip("= ").partition("=")[0].strip()
    value = given.value
    if FIGURE.fullmatch(formula):
        value, formula = value or formula, ""
    text = "" if formula else value
    found = evidence.check(text, given.quote, given.source or option)
    point = Point(**{**dict(found), "text": text})  # A cell is plain text, so it keeps its quotation marks.
    fields: dict[str, Any] = {}
    if formula:
        fields = {"formula": formula, **_worked_out(formula, given.rate, point, evidence)}
    elif criterion.kind == "must" and (truth := _TRUTH.fullmatch(value)):
        fields = {"is_met": truth["yes"] is not None}
    elif criterion.kind == "judgement" and (rating := _RATING.fullmatch(value)):
        fields = {"text": f"{rating[1]}/5", "number": float(rating[1]), "unchecked": ()}
    elif criterion.kind == "figure":
        fields = _as_a_figure(point, evidence)
    return Cell(option=option, criterion=criterion.name, **{**dict(point), **fields})


def _worked_out(formula: str, rate: str, point: Point, evidence: Evidence) -> dict[str, Any]:
    try:
        result = evaluate(formula)
    except Unworkable as error:
        return {"problem": error.problem}
    places = {figure: evidence.places_of(figure, as_input=True) for figure in result.inputs}
    rates = {value for figure in figures_in(rate) for value in figure.values} - {1}
    currencies = []
    if not any(figure.values[0] in rates for figure in result.inputs):
        currencies = distinct_units(name for figure in places for name in _currencies(figure, places[figure], point))
    if len(currencies) > 1:
        return {"problem": FormulaProblem.MIXED_CURRENCIES}
    assumed = tuple(figure.text for figure in places if not places[figure])
    return {"number": float(round(result.value, _PLACES)), "currency": "".join(currencies), "assumed": assumed}


def _currencies(figure: Figure, places: Sequence[Figure], point: Point) -> list[str]:
    """Gives the currency that the model wrote with a figure, and the one that the material has, if that is clear."""
    quoted = [found for quote in point.quotes for found in found_in(quote.text, figure)]
    named = {found.currency for found in quoted or places}
    return [figure.currency, *(named if len(named) == 1 else ())]


def _as_a_figure(point: Point, evidence: Evidence) -> dict[str, Any]:
    """Only a single figure that is in the material becomes a number. A range or a date stays text."""
    found = list(FIGURE.finditer(point.text))
    if len(found) != 1 or not (figure := figure_at(found[0])).printed or figure.values[0] >= LARGEST_RESULT:
        return {}
    if not (places := evidence.places_of(figure)):
        return {"unchecked": (figure.text,)}
    before, after = point.text[: found[0].start()], point.text[found[0].end() :]
    currencies = distinct_units(_currencies(figure, places, point))
    if len(currencies) > 1:
        return {"unchecked": (figure.text,)}
    number = figure.printed[0] if figure.is_percent else figure.values[0]
    return {
        "number": float(round(-number if before.endswith(("-", "−")) else number, _PLACES)),
        "currency": "".join(currencies),
        "unit": "%" if figure.is_percent else " ".join(_UNIT.findall(after)[0].casefold().split()).removesuffix("s"),
    }
