"""Has anydoc read a document, and writes out its blocks: headings, numbered lists, tables, links and footnotes."""

import re

import anydoc

from ..looks import marked
from ..writer import Writer, heading, item, link, numeral, shown

_FORMS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_LONGEST_BOLD_HEADING = 100


class Blocks:
    def __init__(self, data: bytes, kind: "anydoc.Format", writer: Writer) -> None:
        document = anydoc.to_document(data, kind)
        self._writer, self._kind, self._blocks, self._assets = writer, kind, document.blocks, document.assets
        self._notes = {note.id: note for note in document.notes}
        self._cited: dict[str, dict[str, int]] = {"footnote": {}, "endnote": {}}
        # One heading is only the document's title.
        self._bold_is_heading = "ppt" not in kind and sum(block.kind == "heading" for block in self._blocks) <= 1

    def write(self) -> None:
        self._writer.write(self._text(self._blocks))
        for asset in self._assets if self._kind == "ppt" else ():  # anydoc does not say where these pictures stand.
            self._writer.picture(asset.data)

    def _text(self, blocks: list[anydoc.Block]) -> str:
        return "\n\n".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if table := block.table:
            return self._table(table)
        if listed := block.list:
            items = enumerate(listed.items, listed.start)
            labelled = (item(each.marker_label or _label(at, listed), self._text(each.blocks)) for at, each in items)
            return "\n\n".join(labelled)
        if quoted := block.blocks:
            text = self._text(quoted)
            return self._writer.later(self._writer.aside, "Speaker notes", text) if self._kind == "ppt" else text
        text = block.text or "".join(map(self._inline, block.content or ()))
        if block.kind == "heading":
            return heading(text, 1 if self._kind == "pptx" else block.level or 1)
        return heading(text, 1) if self._bold_is_heading and _is_a_bold_line(block, shown(text)) else text

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        cells = {(r, c): cell for r, row in enumerate(grid) for c, slot in enumerate(row) if (cell := slot.cell)}
        texts = {at: self._text(cell.blocks) for at, cell in cells.items()}
        if table.kind == "layout" or all(len(row) == 1 for row in grid):
            return "\n\n".join(texts.values())
        spans = {at: span for at, cell in cells.items() if (span := (cell.row_span, cell.col_span)) != (1, 1)}
        return self._writer.later(self._writer.table, texts, spans)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text" | "math":
                text, style = inline.text or "", inline.style
                is_unmarked = bool(style and style.strike and "~~" not in shown(text))
                return marked(text, {"struck": True}, self._writer.found) if is_unmarked else text
            case "link":
                label = "".join(map(self._inline, inline.content or ()))
                return link(label, inline.target.value) if inline.target and inline.target.kind == "external" else label
            case "image":
                asset = inline.source.asset_id if inline.source else None
                return self._writer.later(self._writer.picture, b"" if asset is None else self._assets[asset].data)
            case "note_ref" if note := self._notes.get(inline.note_id or ""):
                cited = self._cited[note.kind]
                is_new, form = note.id not in cited, "i" if note.kind == "endnote" else "1"
                number = numeral(cited.setdefault(note.id, len(cited) + 1), form)
                text = self._text(note.blocks) if is_new else ""
                return f"^{number}^" + self._writer.later(self._writer.aside, f"{note.kind.title()} {number}", text)
        return "\n" if inline.kind == "line_break" else ""


def _is_a_bold_line(block: anydoc.Block, text: str) -> bool:
    """Whether a paragraph is short, all bold and no sentence, as a heading is where nobody uses styles."""
    if len(text) > _LONGEST_BOLD_HEADING or re.search(r"\n|(?:\S+ ){4}\S+[.,;!]$", text):
        return False
    worded = [inline for inline in block.content or () if re.search(r"[^\W\d]{2}", inline.text or "")]
    return bool(worded) and all(inline.style and inline.style.bold for inline in worded)


def _label(number: int, listed: anydoc.List) -> str:
    return "-" if listed.marker == "bullet" else f"{numeral(number, _FORMS.get(listed.marker, '1'))}."
