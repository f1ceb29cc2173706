"""How a card repeats other people's words: a source's sentence with where it stands, and the question."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from groupchat.languages import card_words
from groupchat.markdown.text import one_line
from groupchat.sections import NOWHERE, Place
from groupchat.speech.links import without_addresses
from groupchat.speech.phrases import is_a_question, sentences_in
from groupchat.values import AboutSeats, ModelsWords, Plain, Value

_MARKUP = re.compile(r"[*`\\]|(?<!\w)_|~.*~|<\S|\]\(|&#?\w+;")
_LONGEST_LABEL = 60
_CLEAR_ALONE = 60
"""A question of fewer characters, such as "Roll back?", is shown with a sentence or two that lead up to it."""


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
    """Something that a model wrote for a card, after code has checked its quotations and its figures."""

    text: ModelsWords
    """It has no quotation marks left. Only `quotes` are shown as someone else's words."""
    quotes: tuple[Quote, ...] = ()
    found: int = 0
    """How many of its quotations were found."""
    missed: int = 0
    unchecked: tuple[ModelsWords, ...] = ()
    """Its figures that are not in the material, and that code did not work out."""

    def evidence(self, language: str, *, is_reason: bool = False, is_below: bool = False) -> str:
        """Returns what follows the text: its quotes, and a mark for whatever was not established."""
        say = card_words(language)
        parts = [quote.markdown(language, is_below=is_below) for quote in self.quotes]
        marks = [not_checked(self.unchecked, language)] if self.unchecked else []
        if is_reason and not self.quotes:
            marks.append(say["own_judgement"])
        if self.missed:
            marks.append(say["not_found"])
        if marks:
            parts.append(f"_({'; '.join(marks)})_")
        return " ".join(parts)

    def markdown(self, language: str) -> str:
        gap = "\n\n" if self.text.endswith("|") else " "  # A table would drop what follows its last cell.
        return gap.join(filter(None, (self.text, self.evidence(language))))


def not_checked(figures: Iterable[str], language: str) -> str:
    return f"{' · '.join(figures)}: {card_words(language)['not_checked']}"


def marked(text: str, unchecked: Iterable[str], language: str) -> str:
    """Adds the mark to plain text, if it has any of the `unchecked` figures."""
    figures = [figure for figure in unchecked if figure in text]
    return f"{text} ({not_checked(figures, language)})" if figures else text


def as_code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def place_in_words(location: Location, language: str, as_name: Callable[[str], str] = as_code) -> Iterator[str]:
    """Yields what leads a reader to a passage, from the largest unit to the smallest."""
    say, place = card_words(language), location.place
    if place.file:
        yield as_name(one_line(place.file))
    if place.sheet:
        yield f"{say['sheet']} {as_name(one_line(place.sheet))}"
    if place.heading and not (place.page or place.slide):
        yield f"{say['section']} {as_name(one_line(place.heading, _LONGEST_LABEL))}"
    for unit, number in (("page", place.page), ("slide", place.slide), ("row", place.row), ("line", place.line)):
        if number:
            yield f"{say[unit]} {number}"
    if place.aside:
        yield as_name(one_line(place.aside, _LONGEST_LABEL))
    if location.is_removed:
        yield say["removed"]
    if location.origin == "description":
        yield say["described"]


def _verbatim(text: str) -> str:
    """Quotes text so that every character shows. Markdown would swallow the stars of `2*a*b`."""
    return as_code(text) if _MARKUP.search(text) else f"“{text}”"


def stated(question: str, limit: int = 200) -> str:
    """Puts the question on one line. Of a long topic it gives whole sentences, and shows where it left some out."""
    if len(question) > limit:
        question = without_addresses(question)
    if len(question) <= limit or not (sentences := sentences_in(question)):
        return one_line(question, limit)
    asking = [at for at, sentence in enumerate(sentences) if is_a_question(sentence)]
    context = [0, *reversed(range(1, asking[0]))] if asking else range(len(sentences))
    kept, length = set[int](), 0
    for at in (*asking, *context):
        is_needed = is_a_question(sentences[at]) or length < _CLEAR_ALONE or not asking
        if at not in kept and is_needed and (not kept or length + len(sentences[at]) <= limit):
            kept.add(at)
            length += len(sentences[at]) + len(" … ")
    parts = (sentence if at in kept else "…" for at, sentence in enumerate(sentences))
    return one_line(re.sub("…( …)+", "…", " ".join(parts)), limit + len("…  …"))
