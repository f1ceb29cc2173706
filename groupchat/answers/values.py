"""Reading the values in a model's answer."""

import re

from groupchat.answers.cleaning import printable
from groupchat.answers.structured import read_structured

BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++[.)]|[A-H][.)])[ \t]++(.+)", re.MULTILINE)


def one_line(value: object, limit: int = 600) -> str:
    """One line, so that a model's words cannot forge a part of the card that code writes."""
    text = " ".join(printable(value).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def lines_of(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, value if isinstance(value, list) else [value])))


def breaks_off(text: str) -> bool:
    """Whether it is JSON that stops short, which a provider does not always report."""
    answer = read_structured(text)
    return answer.value is not None and not answer.exact
