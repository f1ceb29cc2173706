"""Frozen values, and the types with which a stored field says whose words it holds.

Every text in the log is declared with one of these types, and an event with a plain `str` cannot be defined. Where a
text is stored, and whether it is erased, follows from its type alone.
"""

from enum import Enum, auto
from typing import Annotated

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Holds(Enum):
    """What a stored field holds. All of it goes when its discussion expires or is forgotten."""

    NO_WORDS = auto()
    """An id, a code, a setting or our own wording."""
    LABEL = auto()
    """The name of a person or of a file, or a link."""
    PERSON = auto()
    """A person's message. A host keeps it beside the log, where an edit or a deletion reaches it."""
    SOURCE = auto()
    """A source's content, or notes on it. A host keeps it beside the log, and it goes when the source does."""
    QUESTION = auto()
    """Something taken from the run's question, such as its roles. It is emptied when the question is deleted."""
    MODEL = auto()
    """What a model or a tool wrote. It stays, as its post does."""
    SEAT = auto()
    """A seat's name. One that was taken from a question is replaced when that question is deleted."""
    ABOUT_SEATS = auto()
    """Our own wording, with seats' names in it. Those are replaced in the same way."""
    PANEL = auto()
    """A panel. A seat whose name is replaced also loses its duty."""


Plain = Annotated[str, Holds.NO_WORDS]
Label = Annotated[str, Holds.LABEL]
PersonsWords = Annotated[str, Holds.PERSON]
SourceText = Annotated[str, Holds.SOURCE]
FromQuestion = Annotated[str, Holds.QUESTION]
ModelsWords = Annotated[str, Holds.MODEL]
SeatName = Annotated[str, Holds.SEAT]
AboutSeats = Annotated[str, Holds.ABOUT_SEATS]
