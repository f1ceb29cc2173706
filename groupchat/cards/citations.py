"""How a card repeats other people's words: a source's sentence with where it stands, and the question."""

import re
from collections.abc import Iterator
from typing import Literal

from groupchat.languages import card_words
from groupchat.markdown.text import one_line
from groupchat.sections import NOWHERE, Place
from groupchat.speech.phrases import questions_in
from groupchat.values import AboutSeats, ModelsWords, Plain, Value

_MARKUP = re.compile(r"[*`\\]|(?<!\w)_|~.*~|<\S|\]\(|&#?\w+;")
_LONGEST_LABEL = 60


class Location(Value):
    """A passage of a source, of a person's message or of a tool's result."""

    source: AboutSeats
    source_id: Plain = ""
    """The id of the source or message. The quote goes when that does."""
    passage: int
    """The passage's number in its source, from 1."""
    place: Place = NOWHERE
    origin: Literal["document", "description"] = "document"
    is_removed: bool = False
    """It is a line that a diff removes."""


class Quote(Value):
    """A source's own words: whole sentences, whole rows or whole lines of code, and where they stand."""

    text: ModelsWords
    """Empty if they are too long to show."""
    columns: ModelsWords = ""
    """The headings of a row's table."""
    is_code: bool = False
    locations: tuple[Location, ...]
    has_more: bool = False
    """The words that pointed here stand in more places than the card names."""

    def markdown(self, language: str, *, is_below: bool = False) -> str:
        """With `is_below`, it gives only the places, and says that the words are further down."""
        say = card_words(language)
        notes = [", ".join((as_code(one.source), *place_in_words(one, language))) for one in self.locations]
        if self.has_more:
            notes.append(say["more_places"])
        if is_below or not self.text:
            return f"({'; '.join((*notes, say['quoted_below' if self.text else 'too_long']))})"
        if self.columns:
            notes.append(f"{say['columns']} {_verbatim(self.columns)}")
        return f"{as_code(self.text) if self.is_code else _verbatim(self.text)} ({'; '.join(notes)})"


class Point(Value):
    """Something that a model wrote for a card, after code has checked its quotations."""

    text: ModelsWords
    """It has no quotation marks left. Only `quotes` are shown as someone else's words."""
    quotes: tuple[Quote, ...] = ()
    found: int = 0
    """How many of its quotations were found."""
    missed: int = 0

    def evidence(self, language: str, *, is_reason: bool = False, is_below: bool = False) -> str:
        """Returns what follows the text: its quotes, and a mark if one is missing."""
        say = card_words(language)
        parts = [quote.markdown(language, is_below=is_below) for quote in self.quotes]
        marks = [say["own_judgement"]] if is_reason and not self.quotes else []
        if self.missed:
            marks.append(say["not_found"])
        if marks:
            parts.append(f"_({'; '.join(marks)})_")
        return " ".join(parts)

    def markdown(self, language: str) -> str:
        gap = "\n\n" if self.text.endswith("|") else " "  # A table would drop what follows its last cell.
        return gap.join(filter(None, (self.text, self.evidence(language))))


def place_in_words(location: Location, language: str) -> Iterator[str]:
    """Yields what leads a reader to a passage, from the largest unit to the smallest."""
    say, place = card_words(language), location.place
    if place.file:
        yield as_code(one_line(place.file))
    if place.sheet:
        yield f"{say['sheet']} {as_code(one_line(place.sheet))}"
    if place.heading and not (place.page or place.slide):
        yield f"{say['section']} {as_code(one_line(place.heading, _LONGEST_LABEL))}"
    for unit, number in (("page", place.page), ("slide", place.slide), ("row", place.row), ("line", place.line)):
        if number:
            yield f"{say[unit]} {number}"
    if place.aside:
        yield as_code(one_line(place.aside, _LONGEST_LABEL))
    if location.is_removed:
        yield say["removed"]
    if location.origin == "description":
        yield say["described"]


def _verbatim(text: str) -> str:
    """Quotes text so that every character shows. Markdown would swallow the stars of `2*a*b`."""
    return as_code(text) if _MARKUP.search(text) else f"“{text}”"


def as_code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def stated(question: str, limit: int = 200) -> str:
    """Puts the question on one line. Of a long topic it gives the part that asks, and shows that there is more."""
    if len(question) > limit and (asks := questions_in(question).strip()):
        before = "" if question.startswith(asks) else "… "
        after = "" if question.endswith(asks) else " …"
        question = before + asks + after
    return one_line(question, limit)
