"""What a model expects at each place, read from its annotations."""

from collections.abc import Collection, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, JsonValue


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, None aside; or the one type, without its metadata."""
    if annotation is JsonValue or annotation is object:
        return [Any]
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if hasattr(annotation, "__value__"):
        return alternatives(annotation.__value__)
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return members if len(members) > 1 else alternatives(members[0])
    return [annotation]


def shapes(annotation: Any) -> list[Any]:
    """Every type that a value may take, through unions of any depth."""
    members = alternatives(annotation)
    if len(members) == 1:
        return members
    return [shape for member in members for shape in shapes(member)]


def is_model(shape: Any) -> bool:
    return get_origin(shape) is None and isinstance(shape, type) and issubclass(shape, BaseModel)


def keys(shape: Any) -> dict[str, Any]:
    """The keys that a model takes, with their annotations. Other shapes have none."""
    if not is_model(shape):
        return {}
    by_name = shape.model_config.get("validate_by_name") or shape.model_config.get("populate_by_name")
    found = {}
    for name, field in shape.model_fields.items():
        alias = field.validation_alias
        names = alias.choices if isinstance(alias, AliasChoices) else [alias or name]
        if by_name:
            names = [*names, name]
        for key in names:
            if isinstance(key, str):
                found[key] = field.annotation
    return found


def below(shape: Any, step: str | int) -> Any | None:
    """The annotation of what `shape` holds at a key or a position, or None if it has no such place."""
    if shape is Any:
        return Any
    if is_model(shape):
        return keys(shape).get(str(step))
    container, arguments = get_origin(shape) or shape, get_args(shape)
    if not isinstance(container, type) or issubclass(container, str | bytes):
        return None
    if issubclass(container, Mapping):
        return arguments[-1] if arguments else Any
    if not issubclass(container, Collection) or not isinstance(step, int):
        return None
    if container is tuple and arguments and arguments[-1] is not ...:
        return arguments[step] if step < len(arguments) else None
    return arguments[0] if arguments else Any
