"""Where a quote was found, and how a card says so."""

import re
from typing import Literal

from groupchat.languages import card_words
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
