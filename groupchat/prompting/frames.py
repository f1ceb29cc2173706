"""Putting text into a prompt: inside a tag that it cannot close, and cut to a size."""

import re

from groupchat.answers.markers import inert
from groupchat.models import estimate_tokens

_NOT_IN_LABELS = re.compile(r'[<>"\s]+')
CUT_TEXT = "\n[… {count} characters left out …]\n"


def clip(text: str, tokens: int) -> str:
    """Keeps the start and the end, where a long paste has its question and its error."""
    if (size := estimate_tokens(text)) <= tokens:
        return text
    half = max(0, tokens - 15) * 3 // 2
    data = text.encode(errors="replace")
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    if size > 30:
        return head + CUT_TEXT.format(count=len(text) - len(head) - len(tail)) + tail
    return text


def frame(tag: str, text: str, **labels: str | None) -> str:
    named = "".join(f' {key}="{_NOT_IN_LABELS.sub(" ", value)}"' for key, value in labels.items() if value)
    return f"<{tag}{named}>\n{inert(text)}\n</{tag}>"
