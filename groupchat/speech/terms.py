"""The words by which a text is found, whatever their case, accents and endings.

A search is too short to tell its language, so each word is stemmed by its script: as Russian, or else as English.
Other languages get by on the endings that they share with those two, and on cutting long words short.
"""

import re
from functools import cache, lru_cache

from groupchat.languages import languages
from groupchat.names import UNSPACED
from groupchat.speech.phrases import length_in_words, plain
from groupchat.speech.typed import command_words

_RUNS = re.compile(rf"([{UNSPACED}\uac00-\ud7a3]+)|([^ {UNSPACED}\uac00-\ud7a3]+)")
_LONGEST_WORD = 40
_NAME_OR_FIGURE = re.compile(r"(?<= )[A-Z]\w+|\d+")
_CYRILLIC = re.compile("[а-я]")
_MISSED_ENDING = re.compile(
    r"""
    (?<=[a-z]{3})[es]$          # Pläne, SKUs
    | (?<=[a-z]{4})i$           # clienti
    | (?<=[a-z]{4}er)n$         # Anbietern
    | (?<=[a-z]{6})(?:en|aux)$  # Lieferanten, nationaux
    | (?<=\w\w(\w))\1$          # the second t of progett
    """,
    re.VERBOSE,
)
"""The endings that the English stemmer leaves on."""
_START = re.compile(r".{1,7}(?:(?<=a)l$|al$|c|(?<!t)t)?")
"""Seven letters, and more only where they tell English stems apart, as in "internal" and "internat"."""


def terms(text: str) -> list[str]:
    """Gives the text's terms in order, each once. A script with no spaces gives its pairs of signs."""
    found: list[str] = []
    for unspaced, word in dict.fromkeys(_RUNS.findall(plain(text))):
        if unspaced:
            found += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
        elif word.isalpha():
            found.append(_cut_short(_stem(word[:_LONGEST_WORD])))
        else:
            found.append(word[:_LONGEST_WORD])
    return list(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    """Stems until nothing more comes off, so that "nationales" ends where "national" does."""
    import snowballstemmer  # type: ignore[import-untyped]

    stemmer = snowballstemmer.stemmer("russian" if _CYRILLIC.search(word) else "english")
    shorter = stemmer.stemWord(word)
    if shorter == word:
        shorter = _MISSED_ENDING.sub("", word)
    if shorter in (word, ""):
        return word
    is_no_plural = len(shorter) == 4 and shorter.endswith("s")  # "false" is not "fall".
    return shorter if is_no_plural else _stem(shorter)


def _cut_short(stem: str) -> str:
    start: str = _START.findall(stem)[0]
    return stem if start == stem else _MISSED_ENDING.sub("", start)


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(" ".join(language.filler for language in languages().values())))


def key_terms(text: str) -> list[str]:
    """Gives the text's terms without those that any question might have."""
    return [term for term in terms(text) if term not in _filler()]


def echoes(reply: str, question: str) -> bool:
    """Whether a short reply's weightiest word is in the question, as with "cancel it" after "renew or cancel?"."""
    said = command_words(reply)
    words = key_terms(said) or terms(said)
    longest = {word for word in words if len(word) == max(map(len, words))}
    return 0 < length_in_words(reply) <= 4 and not longest.isdisjoint(terms(question))


def are_alike(one: str, other: str, share: float = 0.5) -> bool:
    """Whether two short texts have this share of their key terms in common, and differ in no figure and no name."""
    first, second = set(key_terms(one)), set(key_terms(other))
    common = first & second
    if len(common) < 2:
        return plain(one) == plain(other) or (bool(common) and first == second and not _differ_in_names(one, other))
    return len(common) >= share * len(first | second) and not _differ_in_names(one, other)


def _differ_in_names(one: str, other: str) -> bool:
    first, second = (set(_NAME_OR_FIGURE.findall(text)) for text in (one, other))
    return bool(first - second and second - first)
