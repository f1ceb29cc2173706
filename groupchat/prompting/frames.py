"""Putting text into a prompt: inside a tag that it cannot close, and cut to a size."""

import re

from groupchat.answers.markers import inert
from groupchat.models import estimate_tokens

_NOT_IN_LABELS = re.compile(r'[<>"\s]+')
_TOO_SHORT_TO_CLIP = 30


def clip(text: str, tokens: int) -> str:
    """Keeps the start and the end, where a long paste has its question and its error."""
    if estimate_tokens(text) <= max(tokens, _TOO_SHORT_TO_CLIP):
        return text
    half = max(0, tokens - 15) * 3 // 2
    data = text.encode(errors="replace")
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    return f"{head}\n[… {len(text) - len(head) - len(tail)} characters left out …]\n{tail}"


def frame(tag: str, text: str, **labels: str | None) -> str:
    named = "".join(f' {key}="{_NOT_IN_LABELS.sub(" ", value)}"' for key, value in labels.items() if value)
    return f"<{tag}{named}>\n{inert(text)}\n</{tag}>"
