"""Finding an agent's name in text, in any script and however it was typed."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, TypeVar

Item = TypeVar("Item")

# Scripts written without spaces have no word edges to insist on.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?-i:[^\W_{UNSPACED}])"
_EDGE = rf"(?!(?<={_LETTER}){_LETTER})"
"""Matches anywhere but inside a word. Each use takes milliseconds to compile, and more if it ignores case."""
_KOREAN_ENDING = r"(?:님|씨|선생님)?(?:께서|께|에게|한테|[아야은는이가을를의도])?[는은도요]?"
"""Korean joins titles and particles to a word."""
_GREETING = r"(?:(?:hey|hi|hello|dear|ok|okay|so|and|hallo|hola|oye|salut|ciao|يا|请问|คุณ)[\s,]*)?"
_NOT_ENGLISH = re.compile(r"[^\W\x00-\x7f]")
_FIRST_WORD = re.compile(r"[\W_]*+([^\s,，、:：!！،]{2,60})[,，、:：!！،]")
_SEPARATOR = r"[\s\\_-]+"
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_PILE_OF_MARKS = re.compile(r"[^\x00-\u02ff](?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){32}")
"""Every combining mark is in these classes. No script has so many in a row."""


def normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Normalises Unicode in linear time. Python sorts a run of combining marks in quadratic time, so one is cut up."""
    if text.isascii():
        return text
    cuts = [0, *(pile.end() for pile in _PILE_OF_MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts))


def canonical(name: str) -> str:
    """Returns the one spelling that `Data_Lead`, `data lead` and `**data\\_lead**.` all share."""
    folded = normalized("NFKC", name).casefold()
    return re.sub(_SEPARATOR, " ", folded).strip(" *`~\"'“”‘’«»@.,:;!?。、()[]") or folded


def find(text: str, names: Iterable[str]) -> str | None:
    """The name that the whole of `text` spells."""
    wanted = canonical(text)
    return next((name for name in names if canonical(name) == wanted), None)


def spelling(phrase: str) -> str:
    """A regular expression for `phrase`, even inside a word."""
    words = [re.escape(word) for word in re.split(_SEPARATOR, normalized("NFC", phrase)) if word]
    return _SEPARATOR.join(words) or re.escape(phrase)


@lru_cache(maxsize=512)
def any_of(names: tuple[str, ...]) -> str:
    """Builds a pattern for these names as whole words, longest first, so that "QA Lead" is never read as "QA"."""
    spellings = map(spelling, sorted(dict.fromkeys(names), key=len, reverse=True))
    return f"{_EDGE}(?:{'|'.join(spellings)})(?={_KOREAN_ENDING}{_EDGE})"


def _matches(template: str, text: str, names: tuple[str, ...]) -> Iterator[str]:
    expression = template.replace("NAME", f"({any_of(names)})")
    for match in re.finditer(expression, normalized("NFC", text), re.IGNORECASE):
        if name := find(match[1], names):
            yield name


def named(text: str, names: tuple[str, ...]) -> list[str]:
    """Every name in `text`, in order."""
    return list(_matches("NAME", text, names))


def addressed(text: str, names: tuple[str, ...]) -> list[str]:
    """Returns whom `text` speaks to: the name that opens it and each `@Name` outside code, or the name that ends it."""
    opening = list(_matches(rf"\A[\s*_~¿¡\u200e\u200f]*{_GREETING}NAME(?!['’]s\b)", text, names))
    mentioned = _matches(rf"[@＠](?<!{_LETTER}.)[*_]*NAME", _CODE.sub(" ", text), names)
    return [*(opening or _inflected(text, names)), *mentioned] or _asked_at_the_end(text, names)


def _asked_at_the_end(text: str, names: tuple[str, ...]) -> list[str]:
    """Finds the name that ends a question, as in "What do you think, Ann?", unless several are named."""
    last = list(_matches(r"[,，、،] ?NAME\S{0,3}[?？؟]\s*\Z", text[-100:], names))
    return last if last and len(named(text, names)) == 1 else []


def _inflected(text: str, names: tuple[str, ...]) -> list[str]:
    """Finds an opening name whose ending changes in address: "Petře," for Petr, or "राहुलजी," for राहुल."""
    first = _FIRST_WORD.match(text)
    if first is None or not _NOT_ENGLISH.search(text):
        return []
    word = canonical(first[1])
    for name in names:
        plain = canonical(name)
        stem = plain[: max(3, len(plain) - 2)]
        if word.startswith(stem) and len(plain) >= 3 and -1 <= len(word) - len(plain) <= (1 if word.isascii() else 3):
            return [name]
    return []


def distinct(items: Iterable[Item], key: Callable[[Any], Hashable] = canonical) -> tuple[Item, ...]:
    """Keeps the first of the items that have the same key, in order."""
    firsts: dict[Hashable, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return tuple(firsts.values())
