"""Taking what sources hold out of events, and putting it back. It is kept beside the log, compressed.

Each field of a thread's `sources` hash is named `SOURCE|PART`, so that an edit can erase all of one source.
"""

import base64
import zlib
from collections.abc import Mapping

from groupchat import events as e
from groupchat.events.sources import picture_part

GONE = "its text is no longer stored; attach it again"


def has_content(event: e.Event) -> bool:
    return isinstance(event, e.Extracted) or (isinstance(event, e.CallEnded) and bool(event.source))


def _raw(source: str, part: str) -> str:
    return f"{source}|raw {part}"


def split(event: e.Event) -> tuple[e.Event, dict[str, str]]:
    """The event without its content, and the fields that hold it. An empty field is one to delete."""
    if isinstance(event, e.CallEnded):
        fields = {f"{event.source}|{event.part}": _packed(event.text or ""), _raw(event.source, event.part): ""}
        return event.model_copy(update={"text": ""}), fields
    assert isinstance(event, e.Extracted)
    fields = {_raw(event.source, picture_part(place)): each.jpeg for place, each in enumerate(event.pictures)}
    fields[f"{event.source}|text"] = _packed(event.text)
    return emptied(event), fields


def emptied(event: e.Extracted) -> e.Extracted:
    labels = tuple(picture.model_copy(update={"jpeg": ""}) for picture in event.pictures)
    return event.model_copy(update={"text": "", "pictures": labels})


def joined(event: e.Event, fields: Mapping[str, str]) -> e.Event:
    if isinstance(event, e.CallEnded) and event.source:
        return event.model_copy(update={"text": _unpacked(fields.get(f"{event.source}|{event.part}"))})
    if not isinstance(event, e.Extracted):
        return event
    if (text := _unpacked(fields.get(f"{event.source}|text"))) is None:
        return e.Extracted(at=event.at, source=event.source, problem=GONE)
    pictures = tuple(
        picture.model_copy(update={"jpeg": fields.get(_raw(event.source, picture_part(place)), "")})
        for place, picture in enumerate(event.pictures)
    )
    return event.model_copy(update={"text": text, "pictures": pictures})


def _packed(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode(errors="replace"))).decode()


def _unpacked(field: str | None) -> str | None:
    return None if field is None else zlib.decompress(base64.b64decode(field)).decode()
