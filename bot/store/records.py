"""Turning values into the records that Redis stores, and back. What an event's field holds decides where it goes.

A person's words go in the thread's `texts`, by the id of their message. A source's content goes in its `sources`,
compressed, in fields named `SOURCE|PART`. An edit or a deletion can so reach both without a change to the log.
"""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import TypeAdapter, ValidationError

from groupchat import events as e
from groupchat.events.sources import PASSAGES, Picture, picture_part
from groupchat.host import sections_in
from groupchat.sections import Section
from groupchat.values import Holds

GONE = "its text is no longer stored; attach it again"
_SECTIONS = TypeAdapter(tuple[Section, ...])


class Record(e.Value):
    """A value that is stored as JSON, and names its format."""

    v: Literal[1] = 1

    @classmethod
    def read(cls, text: str | None) -> Self | None:
        """Gives None if there is no text, or it is in another format."""
        try:
            return cls.model_validate_json(text) if text else None
        except ValidationError:
            return None


def _field_with(holds: Holds, event: e.Event) -> str:
    """The name of the event's field that holds this, or empty. No event has two."""
    return next((name for name, held in e.holdings(event).items() if held is holds), "")


def has_source_text(event: e.Event) -> bool:
    return bool(_field_with(Holds.SOURCE, event))


def as_stored(event: e.Event) -> dict[str, object]:
    """The record for the log as `event`, with whatever is to be written beside it."""
    if has_source_text(event):
        return _with_source_apart(event)
    if not ((field := _field_with(Holds.PERSON, event)) and (message := e.message_of(event))):
        return {"event": e.as_record(event)}
    return {
        "event": e.as_record(event, without=field),
        "text_id": message,
        "text": getattr(event, field),
        "edit": isinstance(event, e.Edited),
    }


def with_words(event: e.Event, texts: Mapping[str, str]) -> e.Event:
    """The event with its person's words as they now stand."""
    if (field := _field_with(Holds.PERSON, event)) and (message := e.message_of(event)):
        return event.model_copy(update={field: texts.get(message, "")})
    return event


def _picture_field(source: str, part: str) -> str:
    return f"{source}|raw {part}"


def _with_source_apart(event: e.Event) -> dict[str, object]:
    """An empty field is one to delete: a picture is not kept once it has been described."""
    if isinstance(event, e.CallEnded):
        fields = {
            f"{event.source}|{event.part}": _packed(event.text or ""),
            _picture_field(event.source, event.part): "",
        }
        return {"event": e.as_record(event.model_copy(update={"text": ""})), "fields": fields}
    if isinstance(event, e.Selected):
        fields = {f"{source}|{PASSAGES}": text and _packed(text) for source, text in event.texts.items()}
        return {"event": e.as_record(event.emptied()), "fields": fields}
    assert isinstance(event, e.Extracted), "a new event that holds a source's text needs a field to be stored in"
    fields = {_picture_field(event.source, picture_part(place)): one.jpeg for place, one in enumerate(event.pictures)}
    sections = _SECTIONS.dump_python(event.sections, exclude_defaults=True)
    fields[f"{event.source}|sections"] = _packed(json.dumps(sections, ensure_ascii=False))
    return {"event": e.as_record(event.emptied()), "fields": fields}


def with_source_text(event: e.Event, fields: Mapping[str, str]) -> e.Event:
    """The event with the source's content that was stored beside it."""
    if isinstance(event, e.CallEnded) and event.source:
        return event.model_copy(update={"text": _unpacked(fields.get(f"{event.source}|{event.part}"))})
    if isinstance(event, e.Selected):
        texts = {source: _unpacked(fields.get(f"{source}|{PASSAGES}")) or "" for source in event.texts}
        return event.model_copy(update={"texts": texts})
    if not isinstance(event, e.Extracted):
        return event
    if (stored := _unpacked(fields.get(f"{event.source}|sections"))) is not None:
        sections = _SECTIONS.validate_json(stored)
    elif (in_format_7 := _unpacked(fields.get(f"{event.source}|text"))) is not None:
        sections = sections_in(in_format_7, [picture.label for picture in event.pictures])
    else:
        return e.Extracted(at=event.at, source=event.source, problem=GONE)
    pictures = tuple(
        Picture(label=picture.label, jpeg=fields.get(_picture_field(event.source, picture_part(place)), ""))
        for place, picture in enumerate(event.pictures)
    )
    return event.model_copy(update={"sections": sections, "pictures": pictures})


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode(errors="replace"))).decode()


def _unpacked(field: str | None) -> str | None:
    return None if field is None else zlib.decompress(base64.b64decode(field)).decode()
