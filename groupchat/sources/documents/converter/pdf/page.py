"""Reads one page by itself. What needs its neighbours, such as a running header, is decided later."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from . import annotations, margins, pictures
from .drawing import Drawing
from .geometry import Box, Index
from .lines import BULLETS, Phrase, phrases_of
from .runs import SLANTED, Run, Text, main_direction
from .tables import Table, ruled_tables
from .visibility import mark_struck, split_by_visibility, text_layer


@dataclass(slots=True)
class Layer:
    """The text of a page that runs in one direction."""

    phrases: list[Phrase]
    tables: list[Table]
    rules: Index[Box]
    """Only the level ones."""


@dataclass(slots=True)
class Page:
    number: int
    drawing: Drawing
    runs: list[Run]
    layers: list[Layer]
    """The first is upright."""
    sizes: Counter[float]
    """How many characters it has of each size."""
    edges: list[list[margins.EdgeLine]]
    notes: annotations.Annotations
    slanted: str
    has_hidden_text: bool
    needs_copying: bool
    """Whether most of its words can be had only from a picture of it."""
    has_unknown_signs: bool
    from_text_layer: bool


def read(page: Any, number: int, form: Any, *, forms_have_layers: bool) -> Page:
    characters, quarters = _upright_characters(page)
    drawing = Drawing(page, quarters, forms_have_layers=forms_have_layers)
    notes, text = annotations.read(page, form, drawing), Text(characters, drawing)
    runs, hidden = split_by_visibility(page, text, drawing)
    is_scan = pictures.is_scan(drawing, runs, hidden)
    layer = text_layer(page, drawing, runs, hidden) if is_scan else []
    if from_text_layer := pictures.is_good_layer(layer):
        runs = runs + layer
    unknown = pictures.unreadable(runs)
    lost = sum(len(run.text) for run in unknown)
    runs = mark_struck([run for run in runs if run not in unknown], text, drawing)
    sizes: Counter[float] = Counter()
    for run in runs:
        sizes[run.style.size] += len(run.text)
    slanted = "".join(" " * run.spaced + run.text for run in runs if run.style.quarters == SLANTED).strip()
    layers = _layers([run for run in runs if run.style.quarters != SLANTED], text, drawing)
    return Page(
        number,
        drawing,
        runs,
        layers,
        sizes,
        margins.edge_lines(layers[0].phrases, layers[0].tables, drawing.page, number),
        notes,
        slanted,
        has_hidden_text=notes.some_hidden or len(hidden) > len(layer),
        needs_copying=(is_scan and not from_text_layer) or lost > sizes.total() / 2,
        has_unknown_signs=_replace_unknown_signs(layers) or bool(lost),
        from_text_layer=from_text_layer,
    )


def _replace_unknown_signs(layers: list[Layer]) -> bool:
    """Tells whether the text has signs with no character, such as ticks. One that only starts lines is a bullet."""
    texts = [cell for layer in layers for table in layer.tables for row in table.rows for cell in row]
    texts = [text[1:] if text[:1] in BULLETS else text for text in texts]
    leading = set()
    for phrase in (phrase for layer in layers for phrase in layer.phrases if not phrase.text.isprintable()):
        if pictures.NO_CHARACTER.match(phrase.text):
            leading.add(phrase.text[0])
            phrase.text = "•" + phrase.text[1:]
        texts.append(phrase.text)
        phrase.text = pictures.NO_CHARACTER.sub("\ufffd", phrase.text)
    return len(leading - set(BULLETS)) > 1 or bool(pictures.NO_CHARACTER.search("".join(texts)))


def _upright_characters(page: Any) -> tuple[Any, int]:
    """Turns a page so that most of its text is upright, since PDFium sorts letters by how the page is shown."""
    characters, shown = page.get_textpage(), page.get_rotation() // 90
    quarters = main_direction(characters)
    if quarters is None or quarters == shown:
        return characters, shown
    characters.close()
    page.set_rotation(90 * quarters)
    return page.get_textpage(), quarters


def _layers(runs: list[Run], text: Text, drawing: Drawing) -> list[Layer]:
    rules: list[Box] = [shape for shape in drawing.shapes if shape.kind == "rule"]
    tables, runs = ruled_tables(runs, rules, text.characters)
    level = Index((rule for rule in rules if rule.width > 3 * rule.height), drawing.page)
    layers = [Layer(phrases_of([run for run in runs if not run.style.quarters]), tables, level)]
    _write_drawn_bullets(layers[0].phrases, drawing)
    for quarters in sorted({run.style.quarters for run in runs} - {0}):
        sideways = [run for run in runs if run.style.quarters == quarters]
        turned = [Box(*rule.edges) for rule in rules]
        for box in (*sideways, *turned):
            box.turn(quarters)
        for run in sideways:
            run.style = run.style._replace(quarters=0)
        tables, sideways = ruled_tables(sideways, turned, lambda run: [run])
        layers.append(Layer(phrases_of(sideways), tables, Index((), drawing.page)))
    return layers


def _write_drawn_bullets(phrases: list[Phrase], drawing: Drawing) -> None:
    dots = [
        shape for shape in drawing.shapes if shape.width < 7 and abs(shape.width - shape.height) < 0.5 < shape.width / 4
    ]
    text = Index(phrases if dots else (), drawing.page)
    for dot in dots:
        for phrase in text.touching(Box(dot.left, dot.y, dot.right + 12, dot.y)):
            if phrase.left > dot.right + 2 and phrase.text[0] != "•" and dot.width < 0.55 * phrase.size:
                phrase.text = "• " + phrase.text
