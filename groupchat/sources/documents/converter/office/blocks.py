"""Has anydoc read a document, and writes out its blocks: headings, numbered lists, tables, links and footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import anydoc

from .grids import Cells, Span, as_rows, repeat_merged
from .looks import STRUCK, STRUCK_END
from .writer import Writer, shown

_LONGEST_BOLD_HEADING = 100
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5}
_ROMAN |= {"iv": 4, "i": 1}


def ordinal(number: int, style: str) -> str:
    """Writes an item's number in a style that has a name like "lower_alpha" or "upper_roman"."""
    text = ""
    if "alpha" in style:
        text = chr(ord("a") + (number - 1) % 26) * min(1 + (number - 1) // 26, 10)
    elif "roman" in style and number < 4000:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    return (text.upper() if "upper" in style else text) or str(number)


class Blocks:
    def __init__(self, data: bytes, kind: "anydoc.Format | None", writer: Writer) -> None:
        self._document = anydoc.to_document(data, kind)
        self._writer = writer
        self._is_deck = kind == "ppt"
        self._assets = self._document.assets
        self._notes = {note.id: note for note in self._document.notes}
        self._note_marks: dict[str, str] = {}
        self._note_counts: Counter[str] = Counter()
        headings = sum(block.kind == "heading" for block in self._document.blocks)
        # One heading is only the document's title.
        self._bold_is_heading = headings <= 1 and kind not in ("odp", "ppt")

    def write(self) -> None:
        self._write(self._document.blocks)
        if self._is_deck:  # anydoc does not say where an old deck's pictures stand.
            for asset in self._assets:
                self._writer.picture(asset.data)

    def write_aside(self, label: str) -> None:
        self._writer.aside(label, "\n".join(self._lines(self._document.blocks)))

    def _write(self, blocks: Iterable[anydoc.Block], label: str = "") -> None:
        """Writes blocks, and a list item's `label` before the first of them."""
        for block in blocks:
            if table := block.table:
                self._write_table(table)
            elif block.list:
                for item_label, item in _items(block.list):
                    self._write(item, item_label)
            elif block.blocks and self._is_deck:
                self._writer.aside("Speaker notes", "\n".join(self._lines(block.blocks)))
            elif block.blocks:
                self._write(block.blocks)
            elif shown(text := self._text(block)):
                if block.kind == "heading":
                    self._writer.heading(label + text, block.level or 1)
                elif self._bold_is_heading and _looks_like_heading(block, shown(label + text)):
                    self._writer.heading(label + text)
                else:
                    self._writer.paragraph(label + text.lstrip())
                label = ""
            else:
                self._writer.paragraph(text)

    def _write_table(self, table: anydoc.Table) -> None:
        grid = table.grid
        origins = [(r, c, slot.cell) for r, row in enumerate(grid) for c, slot in enumerate(row) if slot.cell]
        if table.kind == "layout" or all(len(row) == 1 for row in grid):
            self._write(block for _, _, cell in origins for block in cell.blocks)
            return
        cells: Cells = {}
        merged = []
        for row, column, cell in origins:
            if text := " ".join(self._lines(cell.blocks)).strip():
                cells.setdefault(row, {})[column] = text
                if cell.row_span > 1 or cell.col_span > 1:
                    merged.append(Span(row, column, row + cell.row_span - 1, column + cell.col_span - 1))
        repeat_merged(cells, merged)
        self._writer.table(as_rows(cells))

    def _lines(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        """Gives blocks as plain lines, for a cell or a footnote."""
        for block in blocks:
            if block.table:
                for row in block.table.grid:
                    yield ", ".join(" ".join(self._lines(slot.cell.blocks)) for slot in row if slot.cell) + ";"
            elif block.list:
                for label, item in _items(block.list):
                    if shown(text := " ".join(self._lines(item))):
                        text = label + text
                    yield text
            elif block.blocks:
                yield from self._lines(block.blocks)
            else:
                yield self._text(block)

    def _text(self, block: anydoc.Block) -> str:
        return block.text or "".join(map(self._inline, block.content or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text" | "math":
                text, style = inline.text or "", inline.style
                return STRUCK + text + STRUCK_END if style and style.strike and STRUCK not in text else text
            case "link":
                label = "".join(map(self._inline, inline.content or ()))
                return link(label, inline.target.value) if inline.target and inline.target.kind == "external" else label
            case "image":
                asset = inline.source.asset_id if inline.source else None
                return self._writer.later(
                    lambda: self._writer.picture(b"" if asset is None else self._assets[asset].data)
                )
            case "note_ref":
                return self._note_mark(inline.note_id or "")
            case "checkbox":
                return "☒ " if inline.checked else "☐ "
            case "line_break":
                return "\n"
        return ""

    def _note_mark(self, note_id: str) -> str:
        if note_id not in self._note_marks and (note := self._notes.get(note_id)):
            self._note_counts[note.kind] += 1
            number = ordinal(self._note_counts[note.kind], "lower_roman" if note.kind == "endnote" else "decimal")
            write = partial(self._write_note, f"{note.kind.title()} {number}", note)
            self._note_marks[note_id] = f"^{number}^{self._writer.later(write)}"
        return self._note_marks.get(note_id, "")

    def _write_note(self, label: str, note: anydoc.Note) -> None:
        self._writer.aside(label, "\n".join(self._lines(note.blocks)))


def link(label: str, address: str) -> str:
    if not shown(label) or shown(label) in (address, address.removeprefix("mailto:")):
        return label
    return f"[{label}]({address})"


def _items(listed: anydoc.List) -> Iterator[tuple[str, list[anydoc.Block]]]:
    for number, item in enumerate(listed.items, listed.start):
        usual = "-" if listed.marker == "bullet" else f"{ordinal(number, listed.marker)}."
        yield f"{(item.marker_label or usual).strip()} ", item.blocks


def _looks_like_heading(block: anydoc.Block, text: str) -> bool:
    """Whether a paragraph is short, all bold, and not a sentence."""
    if len(text) > _LONGEST_BOLD_HEADING or re.search(r"^- |\n|(?:\S+ ){4}\S+[.,;!]$", text):
        return False
    styles = [
        inline.style for inline in block.content or () if inline.style and re.search(r"[^\W\d]{2}", inline.text or "")
    ]
    return bool(styles) and all(style.bold for style in styles)
