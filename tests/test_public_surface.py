"""A program needs no import path but `groupchat`. `docs/api.md` lists its names, and a test keeps that page current."""

import dataclasses
import inspect
import typing

from pydantic import BaseModel

import groupchat
from groupchat.cards import Card


def classes_in(annotation):
    if inspect.isclass(annotation) and not typing.get_args(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from classes_in(argument)


def test_whatever_a_public_object_holds_can_be_named():
    """A panel takes a plain function wherever it holds a `Function`. A card is read through its `Closing`."""
    held = set()
    for thing in (getattr(groupchat, name) for name in groupchat.__all__):
        if inspect.isclass(thing) and issubclass(thing, BaseModel):
            held |= {inner for field in thing.model_fields.values() for inner in classes_in(field.annotation)}
        elif dataclasses.is_dataclass(thing):
            held |= {inner for field in dataclasses.fields(thing) for inner in classes_in(field.type)}
    ours = {each.__name__ for each in held if each.__module__.startswith("groupchat")}
    assert ours - set(groupchat.__all__) == {"Function", *(kind.__name__ for kind in classes_in(Card))}
