"""Folds the lines of a log that differ only in their figures, and finds the lines that are like no other."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from groupchat.sources.choosing.pieces import Pieces

_LEAST_REPEATS = 10
_MOST_FOLDS = 2000
"""Rarer forms than these are left unfolded."""
_FEW_VALUES = 30
"""A field with more values than this, such as a time or an id, is told apart only by its length."""
_SPREAD = 4
_BATCH = 2000
_MOST_WORDS = 200_000
_FIGURE_OR_ID = re.compile(r"\b(?:[^\W\d]*+\d\w*+|[a-f]{4,}+\b)")
_WORD = re.compile(r"\b[^\W\d]{3,}+\b")


@dataclass(frozen=True)
class Fold:
    """The pieces of one form."""

    members: Sequence[int]
    samples: tuple[int, ...]
    """The first, the last, the first with each value of a field, rarest first, and a few from in between."""
    fields: tuple[Counter[str], ...]
    """How often each value comes, in the fields that have few."""


def folds_in(pieces: Pieces) -> list[Fold]:
    """Lists the forms that repeat, the rarest first.

    There are none unless they make up most of the source. A report has many a "Total" row, and each is needed.
    """
    forms = array("q", (hash(_FIGURE_OR_ID.sub("0", pieces.text(piece).strip())) for piece in range(len(pieces))))
    repeated = {form for form, count in Counter(forms).most_common(_MOST_FOLDS) if count >= _LEAST_REPEATS}
    members: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
    folded = 0
    for piece, form in enumerate(forms):
        if form in repeated:
            members[form].append(piece)
            folded += pieces.starts[piece + 1] - pieces.starts[piece]
    if 2 * folded < pieces.characters:
        return []
    is_csv = any(section.is_csv for section in pieces.sections)
    return [_fold(pieces, each, is_csv) for each in sorted(members.values(), key=len)]


class _Tally:
    """Counts the values of one field, and remembers the first piece with each, for as long as they are few."""

    def __init__(self) -> None:
        self.counts: Counter[Hashable] = Counter()
        self.firsts: dict[Hashable, int] = {}
        self.has_few = True

    def add(self, values: Sequence[Hashable], pieces: Sequence[int]) -> None:
        self.counts.update(values)
        self.has_few = len(self.counts) <= _FEW_VALUES
        for value in self.counts if self.has_few else ():
            if value not in self.firsts:
                self.firsts[value] = pieces[values.index(value)]


def _fold(pieces: Pieces, members: Sequence[int], is_csv: bool) -> Fold:
    values, lengths = defaultdict[int, _Tally](_Tally), defaultdict[int, _Tally](_Tally)
    for at in range(0, len(members), _BATCH):
        batch = members[at : at + _BATCH]
        for field, column in enumerate(zip(*(_fields(pieces.text(piece), is_csv) for piece in batch), strict=False)):
            if values[field].has_few:
                values[field].add(column, batch)
            if lengths[field].has_few:
                lengths[field].add(list(map(len, column)), batch)
    tallies = [tally for tally in (*values.values(), *lengths.values()) if tally.has_few]
    novel = sorted((count, tally.firsts[value]) for tally in tallies for value, count in tally.counts.items())
    samples = (members[0], members[-1], *map(itemgetter(1), novel), *members[:: len(members) // _SPREAD])
    fields = (Counter({str(value): n for value, n in one.counts.items()}) for one in values.values() if one.has_few)
    return Fold(members, tuple(dict.fromkeys(samples)), tuple(filter(_tells_something, fields)))


def _fields(line: str, is_csv: bool) -> list[str]:
    if is_csv:
        return re.split("[,;\t]", line.strip())
    return line.replace(", ", " ").replace(',"', ' "').split()


def _tells_something(field: Counter[str]) -> bool:
    """Words are the same in every line of a form, and a field whose values all differ is a time or an id."""
    return bool(_FIGURE_OR_ID.search(next(iter(field)))) and 3 * len(field) <= field.total()


class Vocabulary:
    """Knows how many lines have each word. A line is rare if it has several words that few others have."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, lines: Iterable[str], times: int = 1) -> None:
        for line in lines:
            words = set(_WORD.findall(line))
            self._counts.update(words if times == 1 else dict.fromkeys(words, times))
            if len(self._counts) > _MOST_WORDS:
                self._counts = Counter(dict(self._counts.most_common(_MOST_WORDS // 2)))

    def rarity(self, line: str) -> float:
        return sum(1 / self._counts.get(word, 1) for word in sorted(set(_WORD.findall(line))))
