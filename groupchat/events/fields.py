"""Finding out what the fields of a stored value hold, from their types. `groupchat.values` has those types."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from groupchat.values import Holds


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
