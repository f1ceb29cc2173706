"""How firm a verdict is: clear, close or not yet. Code derives it from the ballots, the table and what is open."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from groupchat.cards import Ballot, Verdict
from groupchat.cards.table import Cell, Criterion, Table, cells_of, is_unknown, mixed_units
from groupchat.cards.verdict import Doubt
from groupchat.speech.terms import are_alike, key_terms
from groupchat.table.scoring import comparable, first_figure, shares_the_lead

_NARROW = 5
"""A lead of fewer points out of 100, or of fewer percent on the first figure, is a close call."""


class _Gap(NamedTuple):
    name: str
    could_decide: bool


def weighed(count: Verdict, *, has_open_questions: bool, read_all: bool) -> Verdict:
    """Adds to a count how firm it is, why, and what is missing."""
    table, favourite = count.table, count.winner
    gaps = list(_gaps(table, favourite)) if table else []
    missing = _missing(gaps, count.ballots)
    obstacle = _obstacle(count, is_too_open=any(gap.could_decide for gap in gaps))
    doubts = [obstacle] if obstacle else list(_doubts(count, is_open=bool(missing) or has_open_questions))
    return Verdict(
        options=count.options,
        ballots=count.ballots,
        voters=count.voters,
        table=table,
        firmness="not_yet" if obstacle else "close" if doubts or not read_all else "clear",
        doubts=tuple(doubts),
        missing=missing,
    )


def _obstacle(count: Verdict, *, is_too_open: bool) -> Doubt | None:
    """Says why there can be no recommendation, if so."""
    declined = sum(ballot.chose_none for ballot in count.ballots)
    if not count.ballots:
        return "none_left"
    if is_too_open or (declined and declined >= max(map(count.votes, count.options))):
        return "too_little_known"
    if not count.leaders:
        return "no_ballot"
    return "tied" if len(count.leaders) > 1 else None


def _doubts(count: Verdict, *, is_open: bool) -> Iterator[Doubt]:
    table, favourite = count.table, count.leaders[0]
    if count.votes(favourite) < len(count.ballots):
        yield "split"
    lead = _lead(table, favourite) if table else None
    if lead is not None and lead < _NARROW:
        yield "outscored" if lead < 0 else "narrow"
    if is_open or (table and _rests_on_assumptions(table, favourite)):
        yield "not_all_known"


def _lead(table: Table, favourite: str) -> float | None:
    """Gives the favourite's lead in points. With no weights, it is the gap between the best two on the first figure."""
    if table.scores and favourite in table.options:
        scores = dict(zip(table.options, table.scores, strict=True))
        return (scores.pop(favourite) or 0) - max(score or 0 for score in scores.values())
    if not table.scores and table.flip and favourite in (table.flip.leader, table.flip.rival):
        return abs(table.flip.change) * 100
    if not table.scores and shares_the_lead(table, favourite):
        return 0
    return None


def _rests_on_assumptions(table: Table, favourite: str) -> bool:
    remaining = table.remaining

    def is_assumed(cell: Cell, criterion: Criterion) -> bool:
        if criterion.kind == "must":
            return cell.option == favourite and not cell.found
        if criterion.kind == "judgement":
            return bool(criterion.weight) and not cell.found
        return bool(cell.assumed or cell.unchecked or mixed_units(criterion, cells_of(table, criterion)))

    return any(
        criterion.is_weight_assumed or is_assumed(cell, criterion)
        for criterion in table.criteria
        for cell in cells_of(table, criterion)
        if cell.option in remaining
    )


def _gaps(table: Table, favourite: str | None) -> Iterator[_Gap]:
    """Yields each criterion that is not settled for the remaining options."""
    remaining = table.remaining
    for criterion in table.criteria:
        cells = [cell for cell in cells_of(table, criterion) if cell.option in remaining]
        unknown = [cell.option for cell in cells if is_unknown(cell, criterion)]
        if criterion.kind == "must":
            # A failure with no quote rules nothing out, but it is no ground for recommending that option either.
            unknown = [cell.option for cell in cells if not cell.is_met and favourite in (None, cell.option)]
        is_unscored = criterion.weight and len(cells) > 1 and not (criterion.better and comparable(table, criterion))
        if unknown or is_unscored:
            whose = f" ({', '.join(unknown)})" if 0 < len(unknown) < len(cells) else ""
            yield _Gap(criterion.name + whose, _could_decide(table, criterion, unknown, favourite))


def _could_decide(table: Table, criterion: Criterion, unknown: list[str], favourite: str | None) -> bool:
    if criterion.kind == "must":
        return favourite in unknown
    if len(table.remaining) < 2:
        return False
    if any(other.weight for other in table.criteria):
        best, second, *_ = sorted([score or 0 for score in table.scores] or [0, 0], reverse=True)
        return bool(criterion.weight) and table.unscored >= best - second
    return len(unknown) == len(table.remaining) or (criterion == first_figure(table) and favourite in unknown)


def _missing(gaps: Sequence[_Gap], ballots: Sequence[Ballot]) -> tuple[str, ...]:
    """Names each thing once. A voter's words for a gap in the table say more than its criterion's name does."""
    wanted, missing = [ballot.missing for ballot in ballots if ballot.missing], []
    for gap in gaps:
        about_it = [words for words in wanted if set() < set(key_terms(gap.name)) <= set(key_terms(words))]
        missing.append(next(iter(about_it), gap.name))
        wanted = [words for words in wanted if words not in about_it]
    for words in wanted:
        if not any(are_alike(words, earlier) for earlier in missing):
            missing.append(words)
    return tuple(missing)
