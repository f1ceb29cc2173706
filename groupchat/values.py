"""Frozen values, and the types with which a stored field says whose words it holds.

Every text in the log is declared with one of these types, and an event with a plain `str` cannot be defined. Where a
text is stored, and whether it is erased, follows from its type alone.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Holds(Enum):
    """What a stored field holds. All of it goes when its discussion expires or is forgotten."""

    NO_WORDS = auto()
    """An id, a code, a setting or our own wording."""
    LABEL = auto()
    """The name of a person or of a file, or a link. The last two are replaced when their message is deleted."""
    PERSON = auto()
    """A person's message. A host keeps it beside the log, where an edit or a deletion reaches it."""
    FORM = auto()
    """What a person wrote in a form. There is no message for them to edit or delete, so it stays in the log."""
    SOURCE = auto()
    """A source's content, or a model's words on it. A host keeps it beside the log, and it goes with the source."""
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
FormWords = Annotated[str, Holds.FORM]
SourceText = Annotated[str, Holds.SOURCE]
FromQuestion = Annotated[str, Holds.QUESTION]
ModelsWords = Annotated[str, Holds.MODEL]
SeatName = Annotated[str, Holds.SEAT]
AboutSeats = Annotated[str, Holds.ABOUT_SEATS]


@cache
def declared(cls: type) -> Mapping[str, Holds]:
    """Says what each field of text holds. Raises TypeError if one does not say, here or in a value inside."""
    types: dict[str, Iterable[Any]] = {}
    if issubclass(cls, BaseModel):
        types = {name: (*field.metadata, field.annotation) for name, field in cls.model_fields.items()}
    elif is_dataclass(cls):
        types = {field.name: (field.type,) for field in fields(cls)}
    found = {name: _marker(parts, f"{cls.__name__}.{name}") for name, parts in types.items()}
    return {name: holds for name, holds in found.items() if holds}


def _marker(parts: Iterable[Any], field: str) -> Holds | None:
    """Looks through the parts of a field's type, in which a marker covers all that stands beside it."""
    if own := next((part for part in parts if isinstance(part, Holds)), None):
        return own
    found = None
    for part in parts:
        if part in (str, Any):
            raise TypeError(f"{field} must say whose words it holds, with one of the types in groupchat.values.")
        if get_origin(part) not in (None, Literal):
            found = _marker(get_args(part), field) or found
        elif isinstance(part, type):
            declared(part)
    return found
