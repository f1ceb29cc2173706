"""Finds what stands outside a page's main text: footnotes, and the lines at its edges that its neighbours have too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from . import words
from .geometry import Box
from .layout import Paragraph
from .lines import Line, Phrase, joined, lines_of
from .tables import Table

_MARGIN = 0.14
_MOST_LINES = 3
_FOOTNOTE = re.compile(r"\^([^\s^]{1,4})\^ ?|(\d{1,3}|[*†‡]+)[.)]? ")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,5})( ?(/|of) ?\d+)?[-–— ]*")


@dataclass(slots=True)
class EdgeLine:
    phrases: Line
    signs: set[tuple[int, str]]
    """What would be the same on another page: its distance from the edge, with its words."""
    is_page_number: bool
    stands_apart: bool
    """Whether a wide gap parts it from the lines further in."""


def edge_lines(phrases: list[Phrase], tables: Iterable[Box], page: Box, number: int) -> list[list[EdgeLine]]:
    """Returns the lines at the top and at the foot of a page, each from the edge inwards."""
    middle, far = page.y, 0.2 * page.height
    lines = lines_of([phrase for phrase in phrases if abs(phrase.bottom - middle) > far])
    edges = []
    for edge, inwards in ((page.top, lines), (page.bottom, lines[::-1])):
        distances = [abs(line[0].y - edge) for line in inwards[: _MOST_LINES + 2]]
        distances += [min(abs(table.top - edge), abs(table.bottom - edge)) for table in tables]
        distances = [*sorted(distances), page.height, page.height]
        found = []
        for place, line in enumerate(inwards[:_MOST_LINES]):
            distance, inner, next_inner = distances[place : place + 3]
            alone = bool(_PAGE_NUMBER.fullmatch(joined(line).text)) and not place
            if distance != abs(line[0].y - edge) or distance > page.height * _MARGIN * (1.5 if alone else 1):
                break
            spacing = (
                next_inner - inner if len(line) > 1 and len(inwards[place + 1 :][:1] and inwards[place + 1]) > 1 else 0
            )
            apart = inner - distance > max(1.7 * line[0].size, 1.3 * min(spacing, 40))
            apart &= len(line) < 3 or edge == page.bottom or inner - distance > 3 * line[0].size  # Or it heads a table.
            apart |= any(line[0].size < 0.8 * inner_line[0].size for inner_line in inwards[place + 1 : place + 2])
            found.append(
                EdgeLine(line, {(round((line[0].y - edge) / 4), sign) for sign in _signs(line, number)}, alone, apart)
            )
        edges.append(found)
    return edges


def _signs(line: Line, page: int) -> Iterator[str]:
    """Yields the line's words, and each phrase with a number replaced by how far it is from the page's own."""
    yield joined(line).text
    for phrase in line:
        for number in list(re.finditer(r"\d{1,6}", phrase.text))[:8]:
            yield f"{phrase.text[: number.start()]}<{int(number[0]) - page}>{phrase.text[number.end() :]}"


def running(edge: list[EdgeLine], elsewhere: set[tuple[int, str]], size: float) -> list[Line]:
    """Returns the lines at one edge that are not part of the page's own text."""
    count = 0
    for place, line in enumerate(edge, 1):
        if line.phrases[0].size > 1.25 * size:
            break
        if line.stands_apart and (line.is_page_number or not line.signs.isdisjoint(elsewhere)):
            count = place
        elif line.stands_apart:
            break
    return [line.phrases for line in edge[:count]]


def without_footnotes(
    blocks: list[Paragraph | Table], size: float
) -> tuple[list[Paragraph | Table], list[tuple[str, str]]]:
    """Returns a page's main blocks, and the label and text of each footnote.

    A footnote starts with a mark that is raised in the text before it. Small print under it belongs to it.
    """
    main: list[Paragraph | Table] = []
    footnotes: list[tuple[str, str]] = []
    marks: set[str] = set()
    for is_small, group in groupby(blocks, lambda block: isinstance(block, Paragraph) and block.size < 0.95 * size):
        stretch, label = list(group), ""
        for block in stretch:
            text = block.text if isinstance(block, Paragraph) else "".join(map("".join, block.rows))
            start = _FOOTNOTE.match(text) if isinstance(block, Paragraph) else None
            if start and (start[1] or start[2]) in marks and (start[1] or (is_small and stretch[-1] is blocks[-1])):
                label = words.FOOTNOTE.format(mark=start[1] or start[2])
                footnotes.append((label, text[start.end() :]))
            elif is_small and label and isinstance(block, Paragraph) and not block.begins_column:
                footnotes.append((label, text))
            else:
                marks.update(mark for raised in re.findall(r"\^([^\s^]+)\^", text) for mark in raised.split(","))
                main.append(block)
    return main, footnotes
