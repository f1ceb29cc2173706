"""The one way to make a panel from another: for a follow-up, for a cast, or for any other change of seats.

Every key is kept unless it is named here. So no limit, and no key that a later release adds, can fall back to its
default by being overlooked.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import TypeVar

from groupchat.panel.definition import Agent, Condition, Voice
from groupchat.panel.validation import Panel

Seat = TypeVar("Seat", bound=Voice)

_ABOUT_THE_SEATS = ("selection", "chooser", "pattern", "weights", "rules", "graph", "first", "allow_repeat", "criteria")
_FEWEST_JUDGES = 3


def derive(panel: Panel, *, agents: Sequence[Agent] | None = None, **changes: object) -> Panel:
    """`panel` with these changes. New `agents` also reset the keys that speak of the old ones.

    The result is not validated, because `panel` may come from a log that is older than today's rules.
    """
    if agents is None:
        return panel.model_copy(update=changes)
    reseated = {key: Panel.model_fields[key].get_default() for key in _ABOUT_THE_SEATS}
    if panel.stop_when and _is_about_the_seats(panel.stop_when):
        reseated["stop_when"] = None
    return panel.model_copy(update={**reseated, "agents": tuple(agents), **changes})


def with_seat(panel: Panel, agent: Agent) -> Panel:
    """`panel` with one more agent, on the first persona's model. The keys that speak of the others still hold."""
    seats = (*panel.agents, in_the_seat_of(panel.personas[0], agent))
    pattern = (*panel.pattern, agent.name) if panel.pattern else ()
    return panel.model_copy(update={"agents": seats, "pattern": pattern})


def in_the_seat_of(old: Voice, new: Seat) -> Seat:
    """`new` on the model that `old` was pinned to, and under its limits."""
    kept = ("model", "temperature", "max_tokens", "reasoning_effort")
    return new.model_copy(update={key: getattr(old, key) for key in kept})


def voters_of(panel: Panel) -> tuple[Voice, ...]:
    """Judges have no instructions, and take the personas' models in turn. Every model gets at least one."""
    if panel.voters == "panel":
        return panel.personas
    seats = {agent.model: agent for agent in panel.personas}.values()
    numbers = range(1, max(_FEWEST_JUDGES, len(seats)) + 1)
    return tuple(in_the_seat_of(seat, Voice(name=f"Judge {number}")) for seat, number in zip(cycle(seats), numbers))


def _is_about_the_seats(condition: Condition) -> bool:
    return any(part.speaker or part.check or part.tool or part.python for part in condition.walk())
