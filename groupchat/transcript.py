"""What a program gets back from a discussion."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

from markdown_it import MarkdownIt

from groupchat import events as e
from groupchat import wording
from groupchat.cost import Spent, cost
from groupchat.markdown.fences import fenced
from groupchat.markdown.rules import linear_blocks
from groupchat.state import Entry

_NOTES = {"person": "person", "quoted": "quoted", "tool": "tool call", "closing": "closing"}
_ENTRY = '<div style="border-left:3px solid {colour};margin:0.8em 0;padding-left:0.8em">{heading}{body}</div>'
_COLOURS = {"person": "#8888", "closing": "#d9822b"}
# Otherwise Jupyter sets whatever is between two prices as a formula.
_PAGE = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:50em">{}</div>'


@dataclass(frozen=True)
class Transcript:
    """All that was said, and what came of the latest run. A notebook shows it as a conversation."""

    entries: tuple[Entry, ...]
    """Everything said, in all runs. The other fields are of the latest run."""
    reason: e.Reason | None
    """None until it has ended."""
    detail: str
    closing: e.Closing | None
    tokens: int
    usd: float | None
    """None if a model's price is not known."""
    sources: e.Sources | None = None
    """What was read, if there was anything to read."""
    output: Any = None
    """The model that was given as `output`, filled in. If it is None, `reason` and `detail` say why."""

    def _repr_html_(self) -> str:
        ending = f"Ended: {wording.ENDINGS[self.reason]}" if self.reason else "Not ended"
        spent = Spent(self.tokens, self.usd or 0, self.usd is None)
        filled = "" if self.output is None else fenced(self.output.model_dump_json(indent=2))
        read = self.sources.text if self.sources and not self.closing else ""
        return _as_html(self.entries, (filled, read, self.detail, f"{ending} · {cost(spent)}"))


def _as_html(entries: Iterable[Entry], footnotes: Iterable[str]) -> str:
    """What was said is Markdown, but it can load nothing and is never HTML itself."""
    markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).use(linear_blocks).disable("image")
    parts = []
    for entry in entries:
        heading = f"<b>{escape(entry.speaker)}</b>"
        if note := _NOTES.get(entry.kind):
            heading += f" <small>{note}</small>"
        if entry.kind in ("tool", "quoted"):
            body = f'<pre style="white-space:pre-wrap">{escape(entry.text)}</pre>'
        else:
            body = markdown.render(entry.text)
        parts.append(_ENTRY.format(colour=_COLOURS.get(entry.kind, "#1f9e92"), heading=heading, body=body))
    parts += (f'<div style="opacity:0.75">{markdown.render(line)}</div>' for line in footnotes if line)
    return _PAGE.format("".join(parts))
