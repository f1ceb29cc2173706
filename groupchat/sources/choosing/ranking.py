"""Ranks the pages of some sources for a question, with no model. Text that has no pages is cut into blocks."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from groupchat.names import UNSPACED
from groupchat.sources.choosing.pieces import Pieces
from groupchat.speech.terms import key_terms

_LONGEST_PAGE, _LONGEST_BLOCK = 7000, 2500
_TITLE = 300
"""The characters at the top of a page that say what its table is."""
_MOST_TERMS = 100
_SHORTEST_PREFIX = 3
_LEAST_FIGURES = 15
_DENSE = 120
"""A page is a table of figures if it has one in this many characters."""
_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7a3]+")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_NAME_WITH_DIGITS = re.compile(r"\b(?=[^\W_]*?\d)[^\W_]++")
_AMOUNT = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d(?![\d.,]\d))\d[\d.,]{2,}(?<=\d)")
"""A figure of three signs or more that is no year."""


class Block(NamedTuple):
    """Some pieces in a row, of the source with this place in the list."""

    source: int
    pieces: range


def blocks_of(source: int, pieces: Pieces, longest: int) -> Iterator[Block]:
    """Yields each page, slide or heading's text, cut to at most `longest` characters unless one piece has more."""
    first, before = 0, None
    for section, numbers in pieces.by_section():
        place = section.place
        here = (place.file, place.page, place.slide, place.sheet)
        most = min(longest, _LONGEST_PAGE if place.page else _LONGEST_BLOCK)
        for piece in numbers:
            so_far = pieces.length(range(first, piece))
            is_new = before is not None and (here != before[0] or (place.heading != before[1] and 2 * so_far > most))
            if so_far and (is_new or pieces.length(range(first, piece + 1)) > most):
                yield Block(source, range(first, piece))
                first = piece
            before = (here, "" if place.page else place.heading)
    if first < len(pieces):
        yield Block(source, range(first, len(pieces)))


def text_of(block: Block, sources: Sequence[Pieces]) -> str:
    return "\n".join(section.text[start:end] for section, start, end in sources[block.source].parts_of(block.pieces))


def matches(question: str, texts: Iterable[str]) -> list[int]:
    """Lists the places of the texts that have any of the question's words, the best first, by BM25."""
    if not (query := _query(question)):
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize='unicode61 remove_diacritics 2')")
        db.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", enumerate(map(_spaced, texts)))
        found = db.execute("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank, rowid", (query,))
        return [place for (place,) in found]


def _spaced(text: str) -> str:
    """Writes a script that has no spaces as pairs of signs, which is how its words are searched for."""
    if text.isascii():
        return text
    text = text.encode(errors="replace").decode()
    return _UNSPACED.sub(lambda run: f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} ", text)


def _query(question: str) -> str:
    """Asks for each word with any ending, for each two that stand together, and for names such as "FY2024" or "n17".

    Each term is only letters and digits, so none of the question can be taken for the query's own syntax.
    """
    question = _spaced(question)
    words = [_as_term(word) for word in _WORD.findall(question)[: 10 * _MOST_TERMS]]
    together = (f"{one} + {other}" for one, other in pairwise(words) if one and other)
    names = (f'"{name}"' for name in _NAME_WITH_DIGITS.findall(question))
    kinds = (filter(None, words), names, together)
    return " OR ".join(dict.fromkeys(term for kind in kinds for term in list(dict.fromkeys(kind))[:_MOST_TERMS]))


def _as_term(word: str) -> str:
    if not (stems := key_terms(word)):
        return ""
    if not word.isalpha() or len(stems[0]) < _SHORTEST_PREFIX:
        return f'"{word}"'
    stem = stems[0]
    if len(stem) > _SHORTEST_PREFIX:
        stem = stem.removesuffix("i")  # The stem of "company" is "compani".
    # The index keeps some signs that a stem spells otherwise, such as ß.
    return f'"{word[: len(stem)]}"*'


def tables_of_figures(question: str, blocks: Sequence[Block], sources: Sequence[Pieces]) -> tuple[list[int], list[int]]:
    """Ranks the pages that are mostly figures in two ways, since a question seldom has the words of their rows.

    The first is by how well their titles match the question. The second is by how often other pages repeat their
    figures, which finds the statements that the rest of a report explains.
    """
    amounts, titles = {}, {}
    pages_with = Counter[str]()
    for place, block in enumerate(blocks):
        section, _, _ = next(sources[block.source].parts_of(block.pieces))
        if not (section.place.page or section.place.heading or section.place.slide):
            continue
        text = text_of(block, sources)
        found = _AMOUNT.findall(text)
        pages_with.update(set(found))
        if len(found) >= _LEAST_FIGURES and len(found) * _DENSE >= len(text):
            amounts[place], titles[place] = set(found), text[:_TITLE]
    places = list(titles)
    echoes = {place: sum(min(pages_with[amount] - 1, 4) for amount in own) for place, own in amounts.items()}
    by_echoes = sorted(filter(echoes.__getitem__, places), key=echoes.__getitem__, reverse=True)
    return [places[at] for at in matches(question, titles.values())], by_echoes
