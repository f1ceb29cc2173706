"""Writing Markdown: making a model's or a person's text safe to show, and laying it out in titled sections."""

import re
from collections.abc import Iterable

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Puts a visible sign in place of each character that can steer a terminal, or that cannot be stored."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(value: object, limit: int = 600) -> str:
    """Makes one line of it, so that a model's words cannot forge a part of the card that code writes."""
    text = " ".join(printable(value).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def escaped(text: str) -> str:
    """Keeps plain text from ending a table's cell, or from formatting what follows it."""
    return re.sub(r"[\\|*`]", r"\\\g<0>", text)


def section(title: str, body: str | Iterable[str]) -> str:
    if isinstance(body, str):
        return f"**{title}:** {body}" if body else ""
    items = "".join(f"\n- {item}" for item in body)
    return f"**{title}**{items}" if items else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
