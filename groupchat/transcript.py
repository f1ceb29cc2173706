"""What a program gets back from a discussion."""

from dataclasses import dataclass
from html import escape
from typing import Any

from markdown_it import MarkdownIt

from groupchat import events as e
from groupchat import wording
from groupchat.cost import Spent, cost
from groupchat.markdown.fences import fenced
from groupchat.markdown.inert import JOINER, inert
from groupchat.markdown.rules import linear_blocks
from groupchat.state import Entry

_MARKDOWN = MarkdownIt("js-default", {"html": False, "breaks": True}).use(linear_blocks).disable("image")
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
        footnotes = filter(None, (filled, read, self.detail, f"{ending} · {cost(spent)}"))
        below = "".join(f'<div style="opacity:0.75">{_rendered(note)}</div>' for note in footnotes)
        return _PAGE.format("".join(map(_as_html, self.entries)) + below)


def _rendered(markdown: str) -> str:
    """Converts what was said to HTML. The joiners have then done their work, and would only spoil a copy."""
    return str(_MARKDOWN.render(inert(markdown))).replace(JOINER, "")


def _as_html(entry: Entry) -> str:
    heading = f"<b>{escape(entry.speaker)}</b>"
    if note := _NOTES.get(entry.kind):
        heading += f" <small>{note}</small>"
    if entry.kind in ("tool", "quoted"):
        body = f'<pre style="white-space:pre-wrap">{escape(entry.text)}</pre>'
    else:
        body = _rendered(entry.text)
    return _ENTRY.format(colour=_COLOURS.get(entry.kind, "#1f9e92"), heading=heading, body=body)
