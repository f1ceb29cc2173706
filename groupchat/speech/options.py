"""Finding the options that someone named in their question, as they wrote them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from string import ascii_uppercase

from groupchat.names import UNSPACED, distinct
from groupchat.speech.phrases import is_a_question, sentences_in

_INSIDE_A_WORD = re.compile(rf"(?<=[^\W{UNSPACED}])(?:[^\W{UNSPACED}]|[+#])")
_NO_NAME = (
    "Should|Shall|Will|Would|Can|Could|Do|Does|Did|Is|Are|Was|Has|Hi|Hey|Hello|So|OK|Okay|Well|Team|Folks|Question"
)
_A_NAME = rf"(?!(?:{_NO_NAME})\b)[A-Z][\w+#-]*+(?: [A-Z\d][\w+#-]*+)*+"
_NAMES = rf"(?:{_A_NAME}, )*{_A_NAME},? (?:or|vs\.?) {_A_NAME}"
_A_CHOICE = re.compile(rf"(?:[^:?\n]*+: )?({_NAMES})(?:\?|\Z| (?:for|as|this|next) )")
_OR = re.compile(r",? (?:or|vs\.?) ")
_BETWEEN = re.compile(rf"{_OR.pattern}|, ")
_YES_OR_NO = re.compile(r"(?i)(?:should|shall|will|would|can|could|do|does|did|is|are|was|has|have)\b")
_NOT_AN_OPTION = re.compile(rf"{_YES_OR_NO.pattern}|(?:what|which|who|when|where|why|how|not|we|i|you|let)\b|.*@")
_ITEM = re.compile(r"(?m)^ *+(?:[-•*◦]|(?:\d\d?|[A-Za-z])[.)]) ++(\S.{0,149})$")
_LONGEST_OPTION = 4
"""In words. A longer piece of a sentence is likely to be more than an option."""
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
    return tuple(_BETWEEN.split(listed[1])) if listed else ()


def options_in(topic: str) -> tuple[str, ...]:
    """Finds the options to offer in a poll, with no model. It gives none sooner than wrong ones."""
    sentences = sentences_in(topic)
    asking = next(filter(is_a_question, sentences), "".join(sentences[:1]))[-_START_OF_A_TOPIC:]
    clause = asking.rpartition(": ")[2].rstrip("?？.")
    if not _OR.search(clause):
        items = distinct(map(str.strip, _ITEM.findall(topic)), key=str)[: len(LETTERS)]
        return ("Yes", "No") if _YES_OR_NO.match(clause) else items
    if names := names_to_choose_from(asking):
        return distinct(names, key=str)
    pieces = _BETWEEN.split(clause)
    if all(0 < len(one.split()) <= _LONGEST_OPTION and not _NOT_AN_OPTION.match(one) for one in pieces):
        return distinct(pieces, key=str)
    listed = re.search(rf"(?<![\w@]){_NAMES}", clause)
    return distinct(_BETWEEN.split(listed[0]), key=str) if listed else ()


def is_named_in(name: str, text: str) -> bool:
    """Option "A" is not named in "hire a clerk"."""
    written = _as_written(name, text)
    return written is not None and (len(name) > 2 or written == name)


def lettered(options: Sequence[str]) -> dict[str, str]:
    """Returns the options by the letter that each has on a ballot or in a tally."""
    return dict(zip(LETTERS, options, strict=False))
