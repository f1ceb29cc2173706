"""What programs may rely on. A line may be added to `public_surface.txt`, but none may change or go."""

import dataclasses
import enum
import importlib
import inspect
import re
import typing
from pathlib import Path

import typer
from pydantic import BaseModel

import groupchat
from bot.cli.app import app
from bot.setup.config import Config
from bot.setup.settings import Settings

PINNED = Path(__file__).with_name("public_surface.txt")
IMPORT_PATHS = ("catalog", "discussion", "events", "files", "models", "panel", "state", "tools")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def members(name, thing):
    if not inspect.isclass(thing):
        yield name + signature(thing) if inspect.isfunction(thing) else name
        return
    yield name
    if issubclass(thing, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
    elif issubclass(thing, BaseModel):
        yield from (f"{name}.{field}" for field in thing.model_fields)
    elif dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    elif "__init__" in vars(thing):
        yield name + signature(thing.__init__)
    for ours in (each for each in thing.__mro__ if each.__module__.startswith("groupchat")):
        for attribute, value in vars(ours).items():
            if not attribute.startswith("_") and isinstance(value, property):
                yield f"{name}.{attribute}"
            elif not attribute.startswith("_") and (inspect.isfunction(value) or isinstance(value, classmethod)):
                yield f"{name}.{attribute}{signature(getattr(thing, attribute))}"


def classes_in(annotation):
    if inspect.isclass(annotation) and not typing.get_args(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from classes_in(argument)


def config_keys(model, prefix):
    for name, field in model.model_fields.items():
        yield f"{prefix}{name}"
        for inner in classes_in(field.annotation):
            if issubclass(inner, BaseModel):
                yield from config_keys(inner, f"{prefix}{name}.")


def surface():
    for name in groupchat.__all__:
        yield from members(name, getattr(groupchat, name))
    yield from (f"setting {field.alias}" for field in Settings.model_fields.values())
    yield from config_keys(Config, "config ")
    program = typer.main.get_command(app)
    for name, command in {"": program, **program.commands}.items():
        yield f"roundtable {name}".strip()
        for parameter in command.params:
            yield from (
                " ".join(f"roundtable {name} {flag}".split()) for flag in parameter.opts + parameter.secondary_opts
            )


def pinned(kind):
    return {line for line in PINNED.read_text().splitlines() if line.startswith("from ") == (kind == "imports")}


def earlier_forms(line):
    """A signature before each of its last optional parameters was added."""
    while (shorter := re.sub(r"(, \*)?, \w+=[^,]+\)$", ")", line)) != line:
        yield (line := shorter)


def test_the_public_surface_is_the_pinned_one():
    current = set(surface())
    earlier = {form for line in current for form in earlier_forms(line)}
    assert current == pinned("names") - earlier


def test_the_released_import_paths_lead_to_the_same_objects():
    lines = [line.split() for line in pinned("imports")]
    assert {module for _, module, _, _ in lines} == {f"groupchat.{path}" for path in IMPORT_PATHS}
    for _, module, _, name in lines:
        assert getattr(importlib.import_module(module), name) is getattr(groupchat, name)


def test_whatever_a_public_object_holds_can_be_named():
    """A panel takes a plain function wherever it holds a `Function`."""
    held = set()
    for thing in (getattr(groupchat, name) for name in groupchat.__all__):
        if inspect.isclass(thing) and issubclass(thing, BaseModel):
            held |= {inner for field in thing.model_fields.values() for inner in classes_in(field.annotation)}
        elif dataclasses.is_dataclass(thing):
            held |= {inner for field in dataclasses.fields(thing) for inner in classes_in(field.type)}
    ours = {each.__name__ for each in held if each.__module__.startswith("groupchat")}
    assert ours - set(groupchat.__all__) == {"Function"}
