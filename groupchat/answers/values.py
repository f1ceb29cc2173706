"""Reading the values in a model's answer."""

import re

from groupchat.answers.structured import read_structured
from groupchat.markdown.plain import one_line

BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d++[.)]|[A-H][.)])[ \t]++(.+)", re.MULTILINE)


def lines_of(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, value if isinstance(value, list) else [value])))


def breaks_off(text: str) -> bool:
    """Whether it is JSON that stops short, which a provider does not always report."""
    answer = read_structured(text)
    return answer.value is not None and not answer.exact
