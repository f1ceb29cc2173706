"""How a card repeats other people's words: a quote with where it was found, and the question."""

import re
from typing import Literal

from groupchat.languages import card_words
from groupchat.markdown.text import one_line
from groupchat.speech.phrases import questions_in
from groupchat.values import AboutSeats, Value


class Location(Value):
    """A place in a source, in a person's message or in a tool's result."""

    source: AboutSeats
    unit: Literal["page", "line"]
    number: int
    """0 if it is not known."""


def cited(location: Location, language: str, *, with_number: bool = True) -> str:
    if with_number and location.number:
        return f"({as_code(location.source)}, {card_words(language)[location.unit]} {location.number})"
    return f"({as_code(location.source)})"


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
