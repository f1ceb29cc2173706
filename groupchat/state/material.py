"""What people have put before the panel, in all of a discussion's runs, and what models have made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from groupchat import events as e

Kept = TypeVar("Kept")


@dataclass(frozen=True, slots=True)
class Material:
    """Each mapping is by the id of a source, or of a message that is long enough to be one."""

    shown: Mapping[str, e.Shown] = field(default_factory=dict)
    extracted: Mapping[str, e.Extracted] = field(default_factory=dict)
    answers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Descriptions and notes, by part."""
    overestimate: Mapping[str, int] = field(default_factory=dict)
    """By how many tokens, at least, calls for notes have shown it to be below a token a byte."""
    recent_overestimate: Mapping[str, int] = field(default_factory=dict)
    """The same since the room was last shared out. Only those parts are sure not to overlap."""
    edits: Mapping[str, int] = field(default_factory=dict)
    new: frozenset[str] = frozenset()
    """What people have shown since a run last ended."""
    first_new_entry: int = 0
    told: e.Sources = field(default_factory=lambda: e.Sources(text=""))
    """What people were last told was read."""


def material_after(material: Material, event: e.Event, entries: int) -> Material:
    match event:
        case e.CallEnded(source=source, text=str(text)) if source:
            parts = {**material.answers.get(source, {}), event.part: text}
            lately = material.recent_overestimate.get(source, 0) + event.overestimate
            return replace(
                material,
                answers={**material.answers, source: parts},
                overestimate={**material.overestimate, source: max(lately, material.overestimate.get(source, 0))},
                recent_overestimate={**material.recent_overestimate, source: lately},
            )
        case e.Allotted():
            return replace(material, recent_overestimate={})
        case e.Shown():
            new = material.new if event.related else material.new | {event.id}
            return replace(material, shown={**material.shown, event.id: event}, new=new)
        case e.Extracted():
            return replace(material, extracted={**material.extracted, event.source: event})
        case e.Sources():
            return replace(material, told=event)
        case e.Edited(target=target):
            return replace(
                material,
                shown=_without(material.shown, target),
                extracted=_without(material.extracted, target),
                answers=_without(material.answers, target),
                overestimate=_without(material.overestimate, target),
                edits={**material.edits, target: material.edits.get(target, 0) + 1},
            )
        case e.Ended():
            return replace(material, new=frozenset(), first_new_entry=entries)
    return material


def _without(kept: Mapping[str, Kept], id_: str) -> Mapping[str, Kept]:
    return {key: value for key, value in kept.items() if key != id_}
