"""What the answers to the small calls mean. One that is unclear means nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from groupchat import names
from groupchat.answers.parsing import lines_of, one_line
from groupchat.answers.structured import read_structured
from groupchat.languages import code_of

_MOST_NAMES = 20
SUBJECT = "the subject"


def read_language(text: str) -> str:
    """The code of the language that any structured answer names, if we have words in it."""
    return code_of(one_line(read_structured(text).fields.get("language")))


@dataclass(frozen=True)
class Framing:
    """All is empty if the answer cannot be read."""

    short: bool = False
    panel: str = ""
    why: str = ""
    options: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    who: str = ""


def read_framing(text: str) -> Framing:
    found = read_structured(text)
    answer = found.fields if found.exact else {}
    return Framing(
        short=names.canonical(one_line(answer.get("kind"))) == "answer",
        panel=one_line(answer.get("panel")),
        why=one_line(answer.get("why"), 120),
        options=_names(answer.get("options")),
        roles=_names(answer.get("roles")),
        who=one_line(answer.get("who")),
    )


def _names(listed: object) -> tuple[str, ...]:
    """Nobody asks for so many, so a longer list is a model that has run on."""
    found = distinct(lines_of(listed))
    return found if len(found) <= _MOST_NAMES else ()


def distinct(items: Iterable[str], key: Callable[[str], str] = names.canonical) -> tuple[str, ...]:
    firsts: dict[str, str] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return tuple(firsts.values())


@dataclass(frozen=True)
class Wish:
    action: str
    role: str
    rounds: int


def read_wish(text: str) -> Wish:
    """An answer that breaks off asks for nothing, and neither does one that finds the reply to be about the subject."""
    found = read_structured(text)
    answer = found.fields if found.exact and found.fields.get("about") != SUBJECT else {}
    rounds = str(answer.get("rounds"))[:3]
    action = names.canonical(one_line(answer.get("action"))).replace(" ", "_")
    return Wish(action, one_line(answer.get("role"), 60), max(1, int(rounds)) if rounds.isdecimal() else 1)


def read_personas(text: str) -> tuple[dict[str, Any], ...] | None:
    """Each with a name, a description and instructions, and no other key. None if the answer cannot be read."""
    listed = read_structured(text).listed("agents")
    if listed is None or not all(isinstance(item, dict) for item in listed):
        return None
    limits = {"name": 60, "description": 120, "instructions": 1000}
    return tuple({key: one_line(item.get(key), limit) or None for key, limit in limits.items()} for item in listed)
