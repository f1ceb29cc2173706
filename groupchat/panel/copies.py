"""Copies of a panel: one that is derived from another, as for a follow-up or a cast, and one that a log has stored.

A derived panel keeps every key that is not named here, so no limit can fall back to its default by being overlooked.

No copy is validated: its panel was valid when the run began, and must open whatever the rules are now. Only a stored
one's shape is checked. Each key and each choice must be one that this release knows, since it could honour no other.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import PlainValidator, SerializeAsAny

from groupchat.functions import Function
from groupchat.panel.definition import Agent, Condition, Moderator, Voice
from groupchat.panel.validation import Panel
from groupchat.yaml_files.shapes import below, is_model, keys, shapes

Seat = TypeVar("Seat", bound=Voice)

_ABOUT_THE_SEATS = ("selection", "chooser", "pattern", "weights", "rules", "graph", "first", "allow_repeat", "criteria")
_FEWEST_JUDGES = 3
_LENSES = (
    "what each option costs, and what it gives for that",
    "what could go wrong with each option, and how badly",
    "how hard each option would be to undo",
)


def derive(panel: Panel, *, agents: Sequence[Agent] | None = None, **changes: object) -> Panel:
    """Returns `panel` with these changes. New `agents` also reset the keys that speak of the old ones."""
    if agents is None:
        return panel.model_copy(update=changes)
    reseated = {key: Panel.model_fields[key].get_default() for key in _ABOUT_THE_SEATS}
    if not (panel.pattern or panel.weights or panel.chooser or panel.drafts):
        del reseated["selection"]  # Any other method, such as `manual`, works for any seats.
    if panel.stop_when and _is_about_the_seats(panel.stop_when):
        reseated["stop_when"] = None
    return panel.model_copy(update={**reseated, "agents": tuple(agents), **changes})


def with_seat(panel: Panel, agent: Agent) -> Panel:
    """Adds an agent, on the first persona's model. The keys that speak of the others still apply."""
    seats = (*panel.agents, in_the_seat_of(panel.personas[0], agent))
    pattern = (*panel.pattern, agent.name) if panel.pattern else ()
    return panel.model_copy(update={"agents": seats, "pattern": pattern})


def in_the_seat_of(old: Voice, new: Seat) -> Seat:
    """Puts `new` on the model that `old` was pinned to, and under its limits."""
    kept = ("model", "temperature", "max_tokens", "reasoning_effort")
    return new.model_copy(update={key: getattr(old, key) for key in kept})


def chair_of(panel: Panel) -> Moderator:
    """Returns the chair on a model that the run needs anyway. One who never closes may have none of its own."""
    if panel.closing == "none" and not panel.moderator.model and panel.personas:
        return in_the_seat_of(panel.personas[0], panel.moderator)
    return panel.moderator


def voters_of(panel: Panel) -> tuple[Voice, ...]:
    """Judges take the personas' models in turn, and every model gets one. A judge's instructions are its lens."""
    if panel.voters == "panel":
        return panel.personas
    seats = {agent.model: agent for agent in panel.personas}.values()
    numbers = range(1, max(_FEWEST_JUDGES, len(seats)) + 1)
    judges = (Voice(name=f"Judge {number}", instructions=lens) for number, lens in zip(numbers, cycle(_LENSES)))
    return tuple(map(in_the_seat_of, cycle(seats), judges))


def _is_about_the_seats(condition: Condition) -> bool:
    return any(part.speaker or part.check or part.tool or part.python for part in condition.walk())


def restore_panel(stored: object) -> Panel:
    """Raises ValueError for what only another release can have written."""
    if isinstance(stored, Panel):
        return stored
    panel = _restore(stored, Panel, "panel")
    assert isinstance(panel, Panel)
    return panel


LoggedPanel = Annotated[SerializeAsAny[Panel], PlainValidator(restore_panel)]


def with_functions_of(given: Panel, stored: Panel) -> Panel:
    """Gives `stored` the functions of `given`, where it names the same ones in the same places.

    A log has only a function's name, and a lambda or a closure cannot be found by that.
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
