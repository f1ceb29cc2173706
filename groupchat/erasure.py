"""Erasing from a log what was taken from a question that has been deleted: its roles and its options.

This knows no event. Each field's type says what it holds (see `groupchat.values`), and that decides what becomes of it.
Each seat that was made from the question gets a neutral name and duty, wherever it appears. What models said stays.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from itertools import count
from typing import Any

from pydantic import BaseModel

from groupchat import events as e
from groupchat.framing.calls import stock_persona
from groupchat.panel import Agent, Panel
from groupchat.values import Holds, declared

_NEUTRAL = stock_persona("panellist")


def without_question(log: Sequence[e.Event], message: str) -> list[e.Event]:
    """The log without anything that was taken from the message with this id. The host erases its words itself."""
    eraser = _Eraser(message, _unused_names(log))
    return [eraser.erased(event) for event in log]


def _setups(event: e.Event) -> list[e.Setup]:
    return [value for _, value in event if isinstance(value, e.Setup)]


def _unused_names(log: Sequence[e.Event]) -> Iterator[str]:
    taken = {seat.name for event in log for setup in _setups(event) for seat in setup.seats}
    return (name for number in count(1) if (name := f"Speaker {number}") not in taken)


@dataclass
class _Eraser:
    """Goes through a log in order, keeping track of which run it is in and who is seated."""

    message: str
    unused: Iterator[str]
    is_asked: bool = False
    """Whether the current run is on the deleted question."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The neutral name of every seat that the question has made so far."""
    seated: Mapping[str, str] = field(default_factory=dict)
    """The name that each of the current run's seats is to have."""

    def erased(self, event: e.Event) -> e.Event:
        if isinstance(event, e.Opened):
            self.is_asked = event.question_id == self.message
        for setup in _setups(event):
            self.seated = {seat.name: self._name_for(seat) for seat in setup.seats}
        erased: e.Event = self._walked(event)
        return erased

    def _name_for(self, seat: e.Seat) -> str:
        if seat.question != self.message:
            return seat.name
        if seat.name not in self.aliases:
            self.aliases[seat.name] = next(self.unused)
        return self.aliases[seat.name]

    def _walked(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._walked, value))
        if isinstance(value, e.Seat) and value.question == self.message:
            return e.Seat(value.id, self.seated[value.name])
        kind: type = type(value)
        if not (issubclass(kind, BaseModel) or is_dataclass(kind)):
            return value
        holdings = e.holdings(value) if isinstance(value, e.Logged) else declared(kind)
        changes = {}
        for name, old in vars(value).items():
            new = self._changed(holdings[name], old) if name in holdings else self._walked(old)
            if new != old:
                changes[name] = new
        return value.model_copy(update=changes) if isinstance(value, BaseModel) else replace(value, **changes)

    def _changed(self, holds: Holds, value: Any) -> Any:
        if holds is Holds.QUESTION and self.is_asked and value:
            return value[:0]
        if isinstance(value, tuple):
            return tuple(self._changed(holds, item) for item in value)
        match holds, value:
            case Holds.SEAT, str():
                return self.seated.get(value, value)
            case Holds.ABOUT_SEATS, str():
                return _with_names(value, {**self.aliases, **self.seated})
            case Holds.QUESTION, str():
                return _with_names(value, self.seated)
            case Holds.PANEL, Panel():
                agents = tuple(map(self._agent, value.agents))
                return value.model_copy(update={"agents": agents, "pattern": self._changed(Holds.SEAT, value.pattern)})
        return value

    def _agent(self, agent: Agent) -> Agent:
        if (name := self.seated[agent.name]) == agent.name:
            return agent
        return agent.model_copy(update={"name": name, "instructions": _NEUTRAL, "description": None})


def _with_names(text: str, names: Mapping[str, str]) -> str:
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", lambda name: names[name[0]], text)
