"""Reads one page by itself. What needs its neighbours, such as a running header, is decided later."""

from typing import Any

from . import annotations, margins, scans, words
from .drawing import Drawing
from .grids import grids_of, ruled_tables
from .lines import BULLETS, NO_CHARACTER, phrases_of
from .runs import Run, Text, as_drawn, length, main_direction
from .visibility import mark_struck, split_by_visibility

_MOST_TURNED_WORDS = 8
"""More words than this on their side are no mere watermark or label, and may be a table."""


class Page:
    def __init__(self, page: Any, number: int, form: Any, *, forms_have_layers: bool) -> None:
        characters, quarters = _upright_characters(page)
        self.number = number
        self.drawing = drawing = Drawing(page, quarters, forms_have_layers=forms_have_layers)
        notes, text = annotations.Annotations(page, form, drawing), Text(characters, drawing)
        runs, hidden = split_by_visibility(page, text, drawing)
        is_scan = scans.is_scan(drawing, runs, hidden)
        layer, has_more_ink = scans.text_layer(page, drawing, runs, hidden) if is_scan else ([], False)
        self.has_hidden_text = notes.some_hidden or len(hidden) > len(layer)
        self.from_text_layer = scans.is_trusted(layer)
        if self.from_text_layer:
            runs += layer
            drawing.shapes = [shape for shape in drawing.shapes if shape.kind != "image"]
        unknown = scans.unreadable(runs)
        self.runs = mark_struck([run for run in runs if run not in unknown], text, drawing)
        self.grids = grids_of([shape for shape in drawing.shapes if shape.kind == "rule"])
        self.tables, rest = ruled_tables(self.runs, self.grids, text.characters)
        self.phrases = phrases_of([run for run in rest if run.style.upright])
        """Those that are in none of its ruled tables."""
        self.edges = list(margins.edges_of(self.phrases, drawing.page, number))
        turned = as_drawn([run for run in rest if not run.style.upright])
        self.asides = [(words.TURNED_TEXT, turned), *notes.asides]
        self.needs_copying = (is_scan and not self.from_text_layer) or length(unknown) > length(self.runs) / 2
        """Whether most of its words can be had only from a picture of it."""
        is_unread = unknown or _has_unknown_signs(self.runs) or len(turned.split()) > _MOST_TURNED_WORDS
        self.has_unread_marks = bool(is_unread or notes.some_drawn or has_more_ink)


def _has_unknown_signs(runs: list[Run]) -> bool:
    """Tells whether the text has signs with no character, such as ticks in a font of symbols."""
    return bool(NO_CHARACTER.search("".join([run.text.lstrip(BULLETS) for run in runs])))


def _upright_characters(page: Any) -> tuple[Any, int]:
    """Turns a page so that most of its text is upright, since PDFium sorts letters by how the page is shown."""
    characters, shown = page.get_textpage(), page.get_rotation() // 90
    quarters = main_direction(characters)
    if quarters is None or quarters == shown:
        return characters, shown
    characters.close()
    page.set_rotation(90 * quarters)
    return page.get_textpage(), quarters
