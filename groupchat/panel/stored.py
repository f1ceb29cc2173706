"""Reading the copy of a panel that a log holds.

That panel was valid when its run began, and must open whatever the rules are now. So only its shape is checked: each
key and each choice must be one that this release knows, since it could not honour any other.
"""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import PlainValidator, SerializeAsAny

from groupchat.functions import Function
from groupchat.panel.validation import Panel
from groupchat.yaml_files.shapes import below, is_model, keys, shapes


def restore_panel(stored: object) -> Panel:
    """Raises ValueError for what only another release can have written."""
    if isinstance(stored, Panel):
        return stored
    panel = _restore(stored, Panel, "panel")
    assert isinstance(panel, Panel)
    return panel


LoggedPanel = Annotated[SerializeAsAny[Panel], PlainValidator(restore_panel)]


def with_functions_of(given: Panel, stored: Panel) -> Panel:
    """`stored` with the functions of `given`, where it names the same ones in the same places.

    A log holds only a function's name, and a lambda or a closure cannot be found by that.
    """
    tools = {agent.name: agent.tools for agent in given.agents}
    agents = tuple(
        agent.model_copy(update={"tools": tools[agent.name]}) if tools.get(agent.name) == agent.tools else agent
        for agent in stored.agents
    )
    same = {key: value for key, value in given if getattr(stored, key) == value}
    return stored.model_copy(update={**same, "agents": agents})


def _restore(value: object, annotation: Any, key: str) -> object:
    expected = shapes(annotation)
    if Function in expected and isinstance(value, str) and ":" in value:
        return Function(value)
    for shape in expected:
        container = get_origin(shape)
        if is_model(shape) and isinstance(value, dict):
            return _restore_model(value, shape)
        if container is tuple and isinstance(value, list):
            return tuple(_restore(item, below(shape, 0), key) for item in value)
        if container is dict and isinstance(value, dict):
            return {name: _restore(item, below(shape, name), key) for name, item in value.items()}
        if container is Literal and value in get_args(shape):
            return value
        if shape is type(value) or (shape is float and isinstance(value, int)):
            return value
    raise ValueError(f"{key} has a value that this release does not know")


def _restore_model(stored: dict[str, object], model: Any) -> object:
    known = keys(model)
    if unknown := stored.keys() - known.keys():
        raise ValueError(f"this release does not know the key {min(unknown)}")
    values = {key: _restore(value, known[key], key) for key, value in stored.items() if value is not None}
    restored = model.model_construct(**values)
    if missing := model.model_fields.keys() - vars(restored).keys():
        raise ValueError(f"the key {min(missing)} is missing")
    return restored
