"""Telling a command from a contribution, the same way in Slack and in the terminal."""

import re
import unicodedata
from typing import Literal, NamedTuple

from groupchat import names

Verb = Literal["stop", "pause", "continue", "wrap_up", "next"]

_VERBS: dict[str, Verb] = {
    "stop": "stop",
    "stop it": "stop",
    "pause": "pause",
    "continue": "continue",
    "resume": "continue",
    "wrap up": "wrap_up",
    "wrapup": "wrap_up",
    "wrap it up": "wrap_up",
}
_POLITE = re.compile(r"^(?:(?:please|pls|ok|okay|now) )+|(?: (?:please|pls|now|thanks|thank you))+$")
_EMOJI = re.compile(r"(?<!\w):[a-z0-9_+-]+:")


class Command(NamedTuple):
    verb: Verb
    agent: str | None = None


def bare_words(text: str) -> str:
    """`text` without case, punctuation, formatting or emoji."""
    return " ".join(re.findall(r"[^\W_]+", _EMOJI.sub(" ", unicodedata.normalize("NFKC", text).casefold())))


def command_words(text: str) -> str:
    """What is left to match against a command. Of a text that is too long to be one, nothing."""
    return _POLITE.sub("", bare_words(text)) if len(text) <= 120 else ""


def read_command(text: str, agents: tuple[str, ...] = ()) -> Command | None:
    """A message is a command only if it is nothing else."""
    words = command_words(text)
    if verb := _VERBS.get(words):
        return Command(verb)
    wanted = [name for name in agents if words == f"next {bare_words(name)}"]
    exact = names.find(re.sub(r"(?i)^\W*next\W*", "", text), wanted)
    return Command("next", exact or wanted[0]) if wanted else None


def addressee(text: str, agents: tuple[str, ...]) -> str | None:
    return next(iter(names.addressed(text, agents)), None)


def is_aside(text: str) -> bool:
    """ "Aside from the cost, ..." is a contribution."""
    return re.match(r"(?i)[\W_]*aside(?![^\W_])(?! from\b)", text) is not None
