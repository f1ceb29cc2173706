"""Erasing from a log what code copied from a message or a source that has since been edited or deleted.

That is a question's roles and options, the sentences that a card quotes, tools' results, and the names of files and
links. Each field's type says what it holds (see `groupchat.values`), and that decides what becomes of it.
What models said stays.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from itertools import count
from typing import Any

from pydantic import BaseModel

from groupchat import events as e
from groupchat.cards.citations import Quote
from groupchat.framing.calls import stock_persona
from groupchat.panel import Agent, Panel
from groupchat.sources.words import DELETED, as_listed, names_in
from groupchat.speech.links import links_in
from groupchat.values import Holds, declared

_NEUTRAL = stock_persona("panellist")


def after_edits(log: Sequence[e.Event], edits: Sequence[e.Edited]) -> list[e.Event]:
    """The log without anything that was taken from what these edits remove. The host erases the words themselves."""
    texts = {edit.target: edit.text for edit in edits}
    gone = {edit.target for edit in edits if not (edit.text or edit.keeps_its_name)}
    eraser = _Eraser(texts, gone, _labels_of(log, texts, gone), _unused_names(log))
    return [eraser.erased(event) for event in log]


def _labels_of(log: Sequence[e.Event], texts: Mapping[str, str], gone: set[str]) -> set[str]:
    """Collects the names of the sources that are gone, and the links that no message has any longer."""
    labels, links = set[str](), set[str]()
    for event in log:
        if isinstance(event, e.Opened | e.Said):
            labels.update(links_in(event.text))
            links.update(links_in(texts.get(e.message_of(event), event.text)))
        elif isinstance(event, e.Shown) and event.id in gone:
            labels.add(event.name)
        elif isinstance(event, e.Sources):
            labels.update(name for one in event.sources if one.id in gone for name in (one.name, *names_in(one.note)))
    return labels - links


def _setups(event: e.Event) -> list[e.Setup]:
    return [value for _, value in event if isinstance(value, e.Setup)]


def _unused_names(log: Sequence[e.Event]) -> Iterator[str]:
    taken = {seat.name for event in log for setup in _setups(event) for seat in setup.seats}
    return (name for number in count(1) if (name := f"Speaker {number}") not in taken)


@dataclass
class _Eraser:
    """Goes through a log in order, keeping track of which run it is in and who is seated.

    Each seat that was made from a deleted question gets a neutral name and duty, wherever it appears.
    """

    texts: Mapping[str, str]
    """What each changed message or source says now, by its id."""
    gone: set[str]
    labels: set[str]
    unused: Iterator[str]
    is_asked: bool = False
    """Whether the current run is on the deleted question."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The neutral name of every seat that the question has made so far."""
    seated: Mapping[str, str] = field(default_factory=dict)
    """The name that each of the current run's seats is to have."""

    def erased(self, event: e.Event) -> e.Event:
        if isinstance(event, e.Opened):
            self.is_asked = event.question_id in self.gone
        for setup in _setups(event):
            self.seated = {seat.name: self._name_for(seat) for seat in setup.seats}
        erased: e.Event = self._walked(self._without_source(event))
        return erased

    def _without_source(self, event: e.Event) -> e.Event:
        match event:
            case e.Shown(id=id_) if id_ in self.gone:
                return event.model_copy(update={"name": DELETED, "where": "", "link": ""})
            case e.Extracted(source=id_) if id_ in self.gone:
                return e.Extracted(at=event.at, source=id_, problem=DELETED)
            case e.ToolEnded() if e.result_id(event.use) in self.gone:
                return event.model_copy(update={"text": f"[{DELETED}]", "is_cut": False})
            case e.Closing():
                return event.model_copy(update={"note": self._without_labels(event.note)})
            case e.Noted() if event.card:
                quotes = (quote for point in event.card.points for quote in point.quotes)
                stale = {quote.text: "…" for quote in quotes if quote.text and self._is_stale(quote)}
                return event.model_copy(update={"note": _replaced(event.note, stale)})
        return event

    def _is_stale(self, value: object) -> bool:
        """Whether it is a quote of words that one of its sources may no longer have."""
        if not isinstance(value, Quote):
            return False
        now = (self.texts[place.source_id] for place in value.locations if place.source_id in self.texts)
        return any(not value.text or value.text not in text for text in now)

    def _without_labels(self, text: str) -> str:
        return _replaced(text, {as_listed(label): as_listed(DELETED) for label in self.labels})

    def _name_for(self, seat: e.Seat) -> str:
        if seat.question not in self.gone:
            return seat.name
        if seat.name not in self.aliases:
            self.aliases[seat.name] = next(self.unused)
        return self.aliases[seat.name]

    def _walked(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(self._walked(item) for item in value if not self._is_stale(item))
        if isinstance(value, e.Person) or (isinstance(value, e.Shown) and value.id not in self.gone):
            return value  # Its name may be that of a deleted file by chance.
        if isinstance(value, e.Seat) and value.question in self.gone:
            return e.Seat(value.id, self.seated[value.name])
        kind: type = type(value)
        if not (issubclass(kind, BaseModel) or is_dataclass(kind)):
            return value
        holdings = e.holdings(value) if isinstance(value, e.Logged) else declared(kind)
        changes = {}
        for name in kind.model_fields if issubclass(kind, BaseModel) else kind.__dataclass_fields__:
            old = getattr(value, name)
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
            case Holds.LABEL, str():
                return DELETED if value in self.labels else self._without_labels(value)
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


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def _with_names(text: str, names: Mapping[str, str]) -> str:
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", lambda name: names[name[0]], text)
