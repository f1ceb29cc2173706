"""Whether an answer gives the expected one. Only its final answer is read, as whole words and numbers by value."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from groupchat.names import UNSPACED

Term = str | Decimal

_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d{1,3})?|\.\d+"
_TERM = re.compile(
    # Digits joined in any other way, as in 3/4, 4:30, 3-4 or 1.4.2, are one term that is no number.
    rf"(?P<number>(?<![^\W_{UNSPACED}])(?<!\.)-?(?:{_NUMBER})(?![.,:/^-]?\d))"
    rf"|\d+(?:[.,:/^-]\d+)+|[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_MARKS}])+(?:\+\+|#)?"
)
_FINAL = re.compile(
    # Where it opens a sentence, since "Bob's final answer is 4" reports somebody else's.
    r"(?:^|[.!?。])[ \t*_#>`-]{0,12}(?:(?:so|thus|therefore),? )?(?:(?:the|my|our) )?[*_]*"
    r"final answer[*_ ]*(?:is\b[*_ ]*[:：]?|[:：]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_ITEM_END = re.compile(r";|,(?!\d)|、|\sand\s")
_SENTENCE_END = re.compile(r"(?:(?<=\w{3})|(?<=\d))[.!?][*_]*\s|。(?=.)")  # "Dr. Who" has none.
_ASIDE = re.compile(rf"{_SENTENCE_END.pattern}|[\s(](?:but|(?:al)?though|while|whereas|rather than|instead of)\s")
_SHORT = 3
"""The most terms in an item of a list. More make a clause."""


def terms(text: str) -> tuple[Term, ...]:
    """Splits text into words and numbers, so that "$1,000" and "1000" compare as equal."""
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text)  # Or 4² would fold to 42.
    text = unicodedata.normalize("NFKC", text).casefold().replace("{,}", ",")
    text = re.sub(r"-[$€£¥]", "-", text.translate(str.maketrans("−–⁄", "--/")))
    return tuple(Decimal(match[0].replace(",", "")) if match["number"] else match[0] for match in _TERM.finditer(text))


def final_answer(text: str) -> str:
    """What follows the last "Final answer:", or all of a reply of one sentence.

    A longer reply without that line has no final answer, since any part of it may be a dissent.
    """
    *before, after = _FINAL.split(text)
    lines = [line.strip("*_` \t") for line in after.splitlines() if terms(line)]
    if not before or not lines:
        if len(lines) == 1 and not _SENTENCE_END.search(lines[0]):
            return lines[0]
        return ""
    bullets = re.findall(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", after, re.MULTILINE)
    opens_with_list = len(bullets) > 1 and bullets[0].strip("*_` \t") in lines[0]
    return " or ".join(bullets) if opens_with_list else lines[0]


def is_right(text: str, expected: Sequence[str]) -> bool:
    """An answer that offers several candidates is right only if every one of them is."""
    stated = final_answer(text)
    accepted = [terms(answer) for answer in expected]
    # An expected answer may itself read like a list, as "trick or treat" does.
    if any(_candidates(answer) != [answer] and _contains(terms(stated), terms(answer)) for answer in expected):
        return True
    return all(any(_contains(terms(candidate), wanted) for wanted in accepted) for candidate in _candidates(stated))


def _candidates(stated: str) -> list[str]:
    stated = _ASIDE.split(stated)[0]
    if len(either := re.split(r"\s(?:or|OR|/)\s", stated)) > 1:
        return either
    items = [item for item in _ITEM_END.split(stated) if terms(item)]
    numbers = sum(len(found := terms(item)) == 1 and isinstance(found[0], Decimal) for item in items)
    # Two words with a comma are more often one answer, such as "Paris, France".
    listed = numbers > 1 or sum(len(terms(item)) <= _SHORT for item in items) > 2
    return items if listed else [stated]


def _contains(found: tuple[Term, ...], wanted: tuple[Term, ...]) -> bool:
    return any(
        found[at : at + len(wanted)] == wanted and found[max(0, at - 1) : at] != ("not",) for at in range(len(found))
    )
