"""Whether an answer gives the expected one. Only its final answer is read, as whole words and numbers by value."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

Term = str | Decimal

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d{1,3})?|\.\d+"
_TERM = re.compile(
    # Digits joined in any other way, as in 3/4, 4:30, 3-4 or 1.4.2, are one term that is no number.
    rf"(?P<number>(?<![^\W_{_UNSPACED}])(?<!\.)-?(?:{_NUMBER})(?![.,:/^-]?\d))"
    rf"|\d+(?:[.,:/^-]\d+)+|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#)?"
)
_FINAL = re.compile(r"final answer[*_\s]*(?:is\b[*_\s]*[:：]?|[:：])", re.IGNORECASE)
_COMMA = re.compile(r";|,(?!\d)|、")
_SHORT = 3
"""The most terms in an item of a list. More make a clause."""


def terms(text: str) -> tuple[Term, ...]:
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text)  # Or 4² would fold to 42.
    text = unicodedata.normalize("NFKC", text).casefold().replace("{,}", ",")
    text = re.sub(r"-[$€£¥]", "-", text.translate(str.maketrans("−–⁄", "--/")))
    return tuple(Decimal(match[0].replace(",", "")) if match["number"] else match[0] for match in _TERM.finditer(text))


def final_answer(text: str) -> str:
    """What follows the last "Final answer:", or failing that, the last line."""
    *before, after = _FINAL.split(text)
    lines = [line.strip("*_` \t") for line in after.splitlines() if terms(line)]
    if not before or not lines:
        return lines[-1] if lines else ""
    bullets = re.findall(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", after, re.MULTILINE)
    opens_with_list = len(bullets) > 1 and bullets[0].strip("*_` \t") in lines[0]
    return " or ".join(bullets) if opens_with_list else lines[0]


def is_right(text: str, expected: Sequence[str]) -> bool:
    """An answer that offers several candidates is right only if every one of them is."""
    stated = final_answer(text)
    accepted = [terms(answer) for answer in expected]
    if any(len(_candidates(answer)) > 1 and _holds(terms(stated), terms(answer)) for answer in expected):
        return True
    return all(any(_holds(terms(candidate), wanted) for wanted in accepted) for candidate in _candidates(stated))


def _candidates(stated: str) -> list[str]:
    if len(either := re.split(r"\s(?:or|OR|/)\s", stated)) > 1:
        return either
    items = [item for item in re.split(rf"{_COMMA.pattern}|\sand\s", stated) if terms(item)]
    numbers = sum(len(found := terms(item)) == 1 and isinstance(found[0], Decimal) for item in items)
    # Two words with a comma are more often one answer, such as "Paris, France".
    listed = numbers > 1 or sum(len(terms(item)) <= _SHORT for item in items) > 2
    return items if listed else [stated]


def _holds(found: tuple[Term, ...], wanted: tuple[Term, ...]) -> bool:
    return any(
        found[at : at + len(wanted)] == wanted and found[max(0, at - 1) : at] != ("not",) for at in range(len(found))
    )
