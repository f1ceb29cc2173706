"""What a model expects at each place, read from its annotations."""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, JsonValue


def shapes(annotation: Any) -> list[Any]:
    """The types that an annotation allows, without None and without their metadata."""
    if annotation is JsonValue:
        return [Any]
    if get_origin(annotation) is Annotated:
        return shapes(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [shape for member in get_args(annotation) if member is not NoneType for shape in shapes(member)]
    return [annotation]


def is_model(shape: Any) -> bool:
    return get_origin(shape) is None and isinstance(shape, type) and issubclass(shape, BaseModel)


def keys(shape: Any) -> dict[str, Any]:
    """The keys that a model takes, with their annotations. Other shapes have none."""
    found = {}
    if is_model(shape):
        for name, field in shape.model_fields.items():
            found[field.alias or name] = field.annotation
            if shape.model_config.get("validate_by_name"):
                found[name] = field.annotation
    return found


def below(shape: Any, step: str | int) -> Any | None:
    """The annotation of what `shape` holds at a key or a position, or None if it has no such place."""
    if shape is Any:
        return Any
    if get_origin(shape) is dict:
        return get_args(shape)[1]
    if get_origin(shape) in (tuple, list):
        return get_args(shape)[0] if isinstance(step, int) else None
    return keys(shape).get(str(step))


def shape_at(shape: Any, *path: str | int) -> Any | None:
    """The bare type that `shape` holds at the end of `path`. If several are allowed, it gives the first."""
    for step in path:
        shape = shapes(below(shape, step))[0]
    return shape
