"""Looks for a figure in a text, however each of them writes it: "1.1M" is in "EUR 1,100,000", and 8 in "eight"."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from groupchat.figures.reading import FIGURE, SPACES, Figure, figure_at

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_MOST_PLACES, _MOST_READ = 50_000, 300
"""The most places in a text at which a figure's digits are looked at, and the most of those that are read."""
_ANY_DIGIT = str.maketrans("23456789", "1" * 8)
_AROUND = 30
_LARGEST_IN_WORDS = 100
_OPENS_A_LINE = re.compile(r"[\n\0|][ #*]*\Z")
_ITEM = re.compile(r"\d{1,2}(?:[.)]|(?:\.\d{1,2})+[a-z]?\.?)[ *]+[A-ZÀ-ÞА-Я](?![A-Z])")
_BEFORE_A_CELL, _AFTER_A_CELL = re.compile(r"[|\t][ (+−-]*\Z"), re.compile(r"[ )]*(?:[|\t\n\0]|\Z)")


def found_in(text: str, wanted: Figure, language: str = "") -> Iterator[Figure]:
    """Yields each figure in the text that is the wanted one.

    A cell's unit may be in its table's heading, so "88" alone in a cell stands for "88%" or for "88 million".
    """
    for figure, is_a_cell in _with_digits_of(wanted.printed[0], text):
        is_the_same = not set(wanted.values).isdisjoint(figure.values)
        has_its_digits = not set(wanted.printed).isdisjoint(figure.printed)
        if is_the_same or (has_its_digits and (wanted.factor == 1 or (is_a_cell and figure.factor == 1))):
            yield figure
    number = wanted.printed[0]
    if number.denominator == 1 and number <= _LARGEST_IN_WORDS and wanted.factor == 1 and not wanted.currency:
        for words in islice(_in_words(int(number), language).finditer(text), 1):
            yield Figure(words[0], (number,))


def rates_behind(text: str, factor: Figure) -> Iterator[Figure]:
    """Yields each percentage that a formula may have written as this factor: 7% for 1.07, or 10% for 0.9."""
    if 0 < (rate := abs(factor.values[0] - 1)) < 1:
        yield from (one for one, _ in _with_digits_of(rate, text) if one.is_percent and rate in one.values)


def _with_digits_of(number: Fraction, text: str) -> Iterator[tuple[Figure, bool]]:
    """Yields the figures with the same significant digits, and whether each fills a cell.

    Only those places are read, which keeps a search of a long log quick.
    """
    first, *rest = (Decimal(number.numerator) / number.denominator).normalize().as_tuple().digits
    opening = f"{first}(?<![1-9]{first})(?<![1-9][.,0]{first})(?<![1-9][.,0]0{first})"
    digits = opening + "".join(f"[.,{SPACES}]?{digit}" for digit in rest) + "(?!(?:[.,]?0)*+[.,]?[1-9])"
    for place in islice(_unlike(islice(re.finditer(digits, text), _MOST_PLACES)), _MOST_READ):
        near = FIGURE.finditer(text, max(0, place.start() - _AROUND), place.end() + _AROUND)
        if found := next((one for one in near if one.end() >= place.end()), None):
            if _numbers_an_item(found):
                continue
            opens_a_cell = _BEFORE_A_CELL.search(text, max(0, found.start() - 8), found.start())
            yield figure_at(found), bool(opens_a_cell and _AFTER_A_CELL.match(text, found.end()))
            if " " in found["digits"]:  # A space may also part two numbers, as in a row of them.
                parts = (FIGURE.fullmatch(part) for part in found["digits"].split(" "))
                yield from ((figure_at(part), False) for part in parts if part)


def _unlike(places: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Passes over a place whose surroundings are those of an earlier one, as in the lines of a log."""
    seen = set()
    for place in places:
        around = place.string[max(0, place.start() - 6) : place.end() + 12].translate(_ANY_DIGIT)
        if around not in seen:
            seen.add(around)
            yield place


def _numbers_an_item(found: re.Match[str]) -> bool:
    """Whether it is the number of a clause, a heading or an item. A long contract has every small number as one."""
    before = found.string[max(0, found.start() - 8) : found.start()]
    opens_a_line = _OPENS_A_LINE.search(before if found.start() > 8 else f"\n{before}")
    return bool(opens_a_line and _ITEM.match(found.string, found.start()))


@lru_cache(maxsize=256)
def _in_words(number: int, language: str) -> re.Pattern[str]:
    """Matches the number spelt out, in English or in that language."""
    results = (_speller(code).format_number(number) for code in {"en", language or "en"})
    spellings = (re.escape(text) for result in results for text in result.text_by_ruleset.values())
    return re.compile(rf"(?<![\w-])(?:{'|'.join(spellings)})\b", re.IGNORECASE)


@cache
def _speller(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
