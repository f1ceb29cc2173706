"""What every event has."""

from collections.abc import Mapping
from typing import Annotated, Any, Final, TypeVar

from pydantic import Field

from groupchat import clock
from groupchat.values import Holds, Label, Plain, Value, declared

FORMAT: Final = 8


class Person(Value):
    """Someone who takes part."""

    id: Plain
    name: Label


class Logged(Value):
    """The base of every event."""

    v: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    at: float = 0
    """When it was logged, in seconds since the epoch. This is the only clock that the plan reads."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        declared(cls)  # Refuses an event with a text that does not say whose words it holds.

    def _holdings(self) -> Mapping[str, Holds]:
        """What each field of text holds. An event overrides this where that depends on its other fields."""
        return declared(type(self))

    def _message_id(self) -> str:
        """The id of the message whose words this event holds, if it holds any."""
        return ""


def holdings(event: Logged) -> Mapping[str, Holds]:
    """What each of the event's fields of text holds."""
    return event._holdings()


def message_of(event: Logged) -> str:
    """The id of the message whose words the event holds, if it holds any."""
    return event._message_id()


Stamped = TypeVar("Stamped", bound=Logged)


def stamped(event: Stamped) -> Stamped:
    """The event with the present time, as it goes into the log."""
    return event.model_copy(update={"at": clock.now()})


def as_record(event: Logged, *, without: str = "") -> str:
    """The event as the log stores it: one line of JSON, with nothing that can be derived from the rest."""
    return event.model_dump_json(exclude={without}, exclude_computed_fields=True)


class Input(Logged):
    """An event that a person may have caused. It then has the `id` of their message and the time it was `sent`."""

    id: Plain = ""
    sent: float = 0
    by: Person | None = None
    names: Annotated[tuple[Label, ...], Field(exclude_if=lambda names: not names)] = ()
    """Every name that the host knows for a message's author, and for the people that it mentions."""


def author(event: Input) -> str:
    """The name of whoever caused the event."""
    return event.by.name if event.by else "Someone"
