"""The words by which a text is found, whatever their case, accents and endings."""

import re
from functools import cache

from groupchat.languages import languages
from groupchat.names import UNSPACED
from groupchat.speech.phrases import plain

_RUNS = re.compile(rf"([{UNSPACED}\uac00-\ud7a3]+)|([^ {UNSPACED}\uac00-\ud7a3]+)")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?:ing|ed|ie|e|y)?s?|ied)$(?<!ss)|(?<=[а-я]{3})[аеиоуыья]{1,2}[мх]?$")
_DOUBLED = re.compile(r"(?<=[a-z]{2})([a-z])\1$")
_LONGEST = 7


def terms(text: str) -> list[str]:
    """Each once, in order. A script with no spaces gives its pairs of signs."""
    found: list[str] = []
    for unspaced, word in dict.fromkeys(_RUNS.findall(plain(text))):
        if unspaced:
            found += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
        else:
            found.append(_stem(word) if word.isalpha() else word[:40])
    return list(dict.fromkeys(found))


def _stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word[:40], count=1))[:_LONGEST]


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(" ".join(language.filler for language in languages().values())))


def key_terms(text: str) -> list[str]:
    """Without those that any question might have."""
    return [term for term in terms(text) if term not in _filler()]
