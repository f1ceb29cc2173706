"""Fits a card to a phone. What is needed to act comes first, as far as it fits, and the rest follows a rule."""

import re
import textwrap
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple
from unicodedata import east_asian_width

from groupchat.cards.citations import Point, Quote
from groupchat.languages import card_words
from groupchat.markdown.text import paragraphs, section

DETAILS = "---"
_COLUMNS, _ROWS = 36, 25
"""The size of a message on a screen of 390 by 844 points."""
_FIRST_RANKS = 1
_LONGEST_ON_THE_SCREEN = 240
"""Quotes with more characters than this go in the details."""


class Line(NamedTuple):
    title: str
    text: str
    rank: int | None = None
    """The lowest have the first claim to the screen. A line with no rank is a detail."""
    points: tuple[Point, ...] = ()
    """What follows the text."""
    is_reason: bool = False
    quotes_are_below: bool = False

    @property
    def quotes(self) -> list[Quote]:
        return [quote for point in self.points for quote in point.quotes if quote.text]

    def markdown(self, language: str) -> str:
        parts = [self.text]
        for point in self.points:
            parts += [point.text, point.evidence(language, is_reason=self.is_reason, is_below=self.quotes_are_below)]
        return " ".join(filter(None, parts))


def laid_out(above: str, head: str, lines: list[Line], language: str) -> str:
    """`above` is whatever comes before the card, and so takes up some of the screen. The `head` is always on it."""
    say, first = card_words(language), _on_the_screen(paragraphs(above, head), lines, language)
    below = (quote for line in first.values() if line.quotes_are_below for quote in line.quotes)
    details = [Line(say["quotes"], quote.markdown(language)) for quote in dict.fromkeys(below)]
    begun = {line.title: say["continued"].format(title=line.title) for line in first.values()}
    for number, line in enumerate(lines):
        if number not in first:
            details.append(line._replace(title=begun.get(line.title, line.title)))
    return paragraphs(head, _sections(first.values(), language), DETAILS, _sections(details, language))


def _sections(lines: Iterable[Line], language: str) -> str:
    sections = []
    for title, group in groupby(lines, lambda line: line.title):
        texts = [line.markdown(language) for line in group]
        sections.append(section(title, texts[0] if len(texts) == 1 else texts))
    return paragraphs(*sections)


def _on_the_screen(head: str, lines: list[Line], language: str) -> dict[int, Line]:
    """Picks the lines that fit, by their number. Once a section's line does not fit, nor do its later ones.

    A line whose quotes are long, or do not fit, is shown with only their places. The first ranks get their room in that
    form before any quote does.
    """
    chosen: dict[int, Line] = {}
    full: set[str] = set()

    def take(number: int, form: Line) -> bool:
        more = dict(sorted({**chosen, number: form}.items()))
        if form.title in full or _rows(paragraphs(head, _sections(more.values(), language))) > _ROWS:
            return False
        chosen[number] = form
        return True

    ranked = sorted((line.rank, number) for number, line in enumerate(lines) if line.rank is not None)
    for rank, number in ranked:
        if rank <= _FIRST_RANKS and not take(number, lines[number]._replace(quotes_are_below=True)):
            break
    for _, number in ranked:
        line = lines[number]
        is_short = sum(len(quote.text + quote.columns) for quote in line.quotes) <= _LONGEST_ON_THE_SCREEN
        if not (is_short and take(number, line)) and not take(number, line._replace(quotes_are_below=True)):
            full.add(line.title)
    return dict(sorted(chosen.items()))


def _rows(markdown: str) -> float:
    """A paragraph's gap is about half a row, and a Chinese character two columns."""
    bare = re.sub(r"(?m)^[-| ]+\n|[*_]|\| ", "", markdown)
    shown = "".join(char * (1 + (east_asian_width(char) in "WF")) for char in bare)
    indented = (
        textwrap.wrap(line, _COLUMNS, subsequent_indent="   " * line.startswith("- ")) for line in shown.split("\n")
    )
    return sum(len(rows) or 0.5 for rows in indented)
