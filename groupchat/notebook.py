"""A transcript as HTML, for a notebook. What was said is Markdown, but it can load nothing and is never HTML itself."""

from collections.abc import Iterable
from html import escape

from markdown_it import MarkdownIt

from groupchat.markdown.rules import linear_blocks
from groupchat.state import Entry

_NOTES = {"person": "person", "quoted": "quoted", "tool": "tool call", "closing": "closing"}
_ENTRY = '<div style="border-left:3px solid {colour};margin:0.8em 0;padding-left:0.8em">{heading}{body}</div>'
_COLOURS = {"person": "#8888", "closing": "#d9822b"}
# Otherwise Jupyter sets whatever is between two prices as a formula.
_PAGE = '<div class="tex2jax_ignore mathjax_ignore" style="max-width:50em">{}</div>'


def as_html(entries: Iterable[Entry], footnotes: Iterable[str]) -> str:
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
