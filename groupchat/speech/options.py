"""Finding the options that someone named in their question, as they wrote them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from string import ascii_uppercase

from groupchat.names import UNSPACED

_INSIDE_A_WORD = re.compile(rf"(?<=[^\W{UNSPACED}])(?:[^\W{UNSPACED}]|[+#])")
_NO_NAME = (
    "Should|Shall|Will|Would|Can|Could|Do|Does|Did|Is|Are|Was|Has|Hi|Hey|Hello|So|OK|Okay|Well|Team|Folks|Question"
)
_A_NAME = rf"(?!(?:{_NO_NAME})\b)[A-Z][\w+#-]*+(?: [A-Z\d][\w+#-]*+)*+"
_A_CHOICE = re.compile(
    rf"(?:[^:?\n]*+: )?((?:{_A_NAME}, )*{_A_NAME},? (?:or|vs\.?) {_A_NAME})(?:\?|\Z| (?:for|as|this|next) )"
)
_START_OF_A_TOPIC = 320
LETTERS = ascii_uppercase


def _find(words: str, text: str) -> re.Match[str] | None:
    """The word's edges are tested apart, because a pattern that has them takes milliseconds to compile."""
    spelt = r"\s+".join(map(re.escape, words.rstrip(".").split()))
    found = chain(re.finditer(spelt, text), re.finditer(spelt, text, re.IGNORECASE))
    return next((match for match in found if not any(_INSIDE_A_WORD.match(text, at) for at in match.span())), None)


def _as_written(words: str, text: str) -> str | None:
    """Returns these whole words with the case that they have in `text`, if it has them."""
    found = _find(words, text)
    return " ".join(found[0].split()) if found else None


def respelt(options: Iterable[str], topic: str) -> tuple[str, ...]:
    """Gives each option the case that it has in `topic`, if it is there."""
    return tuple(_as_written(option, topic) or option for option in options)


def those_in(text: str, phrases: Iterable[str]) -> list[str]:
    """Returns the phrases that `text` has, as it has them and in its order."""
    found = sorted(filter(None, (_find(phrase, text) for phrase in phrases)), key=lambda match: match.start())
    return [" ".join(match[0].split()) for match in found if match[0]]


def names_to_choose_from(topic: str) -> tuple[str, ...]:
    """Returns the list of names that a question opens with, as "Oslo, Rome or New York for the offsite?" does."""
    listed = _A_CHOICE.match(topic[:_START_OF_A_TOPIC])
    return tuple(re.split(r",? (?:or|vs\.?) |, ", listed[1])) if listed else ()


def is_named_in(name: str, text: str) -> bool:
    """Option "A" is not named in "hire a clerk"."""
    written = _as_written(name, text)
    return written is not None and (len(name) > 2 or written == name)


def lettered(options: Sequence[str]) -> dict[str, str]:
    """Returns the options by the letter that each has on a ballot or in a tally."""
    return dict(zip(LETTERS, options, strict=False))
