"""Finds what stands outside a page's main text: footnotes, and the lines at its edges that its neighbours have too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import words
from .geometry import Box
from .layout import Block, Paragraph
from .lines import Line, joined, lines_of
from .pictures import MARGIN
from .runs import Phrase

_MOST_LINES = 3
_HEIGHT_SLACK = 4
_FOOTNOTE = re.compile(r"\^([\w*†‡]{1,3})\^ ?|(\d{1,3}|[*†‡]+)[.)]? ")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,5})( ?(/|of) ?\d+)?[-–— ]*")


class Edge(NamedTuple):
    lines: list[Line]
    likenesses: set[tuple[int, str]]
    """What its innermost line would have in common with itself on another page: its height and its words."""


def edges_of(phrases: list[Phrase], page: Box, number: int) -> Iterator[Edge]:
    """Yields the first lines from the top, and from the foot, if a wide gap parts them from the rest."""
    middle, far = page.y, (0.5 - 1.5 * MARGIN) * page.height
    lines = lines_of([phrase for phrase in phrases if abs(phrase.bottom - middle) > far])
    for edge, inwards in ((page.top, lines), (page.bottom, lines[::-1])):
        distances = [*(abs(line[0].y - edge) for line in inwards[: _MOST_LINES + 1]), page.height]
        for place, line in enumerate(inwards[:_MOST_LINES]):
            if distances[place] > page.height * MARGIN * (1.5 if _is_page_number(line) else 1):
                break
            may_head_a_table = len(line) > 2 and edge == page.top
            is_small = any(line[0].size < 0.8 * inner[0].size for inner in inwards[place + 1 : place + 2])
            least_step = (3 if may_head_a_table else 1.7) * line[0].size  # Lines of text are about 1.2 apart.
            if is_small or distances[place + 1] - distances[place] > least_step:
                likenesses = {(round(distances[place] / _HEIGHT_SLACK), text) for text in _likenesses(line, number)}
                yield Edge(inwards[: place + 1], likenesses)
                break


def _likenesses(line: Line, page: int) -> Iterator[str]:
    """Yields the line's words, and each phrase with a number replaced by how far it is from the page's own."""
    yield joined(line).text
    for phrase in line:
        for number in re.finditer(r"\d{1,6}", phrase.text[:200]):
            yield f"{phrase.text[: number.start()]}<{int(number[0]) - page}>{phrase.text[number.end() :]}"


def running(edges: list[Edge], neighbours: list[list[Edge]], size: float) -> list[Line]:
    """Returns the lines that are no part of a page's own text. A title in large letters is, even if it is repeated."""
    elsewhere = {likeness for near in neighbours for edge in near for likeness in edge.likenesses}
    found = [lines for lines, likenesses in edges if _is_page_number(lines[-1]) or likenesses & elsewhere]
    return [line for lines in found for line in lines if line[0].size <= 1.25 * size]


def _is_page_number(line: Line) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(joined(line).text))


def without_footnotes(blocks: list[Block], size: float) -> tuple[list[Block], list[tuple[str, str]]]:
    """Returns a page's main blocks, and the label and text of each footnote.

    A footnote is small print from a mark that was raised before. If its own mark is not raised, it ends the page.
    """
    is_small = [isinstance(block, Paragraph) and block.size < 0.95 * size for block in blocks]
    main, footnotes, label, before = [], [], "", ""
    for place, block in enumerate(blocks):
        text = block.text
        mark = isinstance(block, Paragraph) and _FOOTNOTE.match(text)
        if mark and f"^{mark[1] or mark[2]}^" in before and (mark[1] or all(is_small[place:])):
            label, text = words.FOOTNOTE.format(mark=mark[1] or mark[2]), text[mark.end() :]
        elif not is_small[place]:
            label = ""
        if label:
            footnotes.append((label, text))
        else:
            main.append(block)
            before += text.replace(",", "^,^")
    return main, footnotes
