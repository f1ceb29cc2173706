"""Building Markdown from titled sections."""

from collections.abc import Iterable


def section(title: str, body: str | Iterable[str]) -> str:
    if isinstance(body, str):
        return f"**{title}:** {body}" if body else ""
    items = "".join(f"\n- {item}" for item in body)
    return f"**{title}**{items}" if items else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
