"""The parts of a source that a model looks through, and what it has said of those that it has seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from groupchat.sections import Section, written_out
from groupchat.sources.calls import Picks
from groupchat.sources.choosing.pieces import Pieces, stretch_of

_AROUND_A_PIECE = 12
"""The bytes that its number takes, with its share of the marks for pages."""


def part_key(characters: int, start: int, end: int) -> str:
    """Names a part. A source's length changes when a picture in it is described, and its offsets then mean nothing."""
    return f"passages {characters} {start} {end}"


def numbered(sections: Sequence[Section]) -> str:
    """Writes out a part with a number before each piece, from 1."""
    pieces, written = Pieces(sections), []
    for section, numbers in pieces.by_section():
        lines = [f"[{piece + 1}] {pieces.text(piece).strip()}" for piece in numbers]
        columns = [] if section.columns in section.text else [section.columns]
        written.append(replace(section, text="\n".join((*columns, *lines))))
    return written_out(written)


class PartRead(NamedTuple):
    pieces: range
    picks: tuple[range, ...]
    """The pieces that matter, the weightiest first."""
    about: str


def parts_read(pieces: Pieces, answers: Mapping[str, str]) -> Iterator[PartRead]:
    for key, answer in answers.items():
        if key.startswith(f"passages {pieces.characters} "):
            start, end = map(int, key.split()[2:])
            seen, found = Pieces(stretch_of(pieces.sections, start, end)).starts, Picks.read(answer)
            spans = (seen[number - 1 : number + 1] for number in found.passages or () if 0 < number < len(seen))
            picks = tuple(pieces.between(start + first, start + last) for first, last in spans)
            yield PartRead(pieces.between(start, end), picks, found.about)


def unread_parts(pieces: Pieces, read: Sequence[PartRead], longest: int) -> Iterator[tuple[range, int]]:
    """Cuts what no model has seen into parts of at most `longest` bytes. Yields each with its size."""
    first = 0
    for seen in (*sorted((part.pieces for part in read), key=lambda run: run.start), range(len(pieces), len(pieces))):
        size = 0
        for piece in range(first, seen.start):
            more = len(pieces.text(piece).encode(errors="replace")) + _AROUND_A_PIECE
            if size and size + more > longest:
                yield range(first, piece), size
                first, size = piece, 0
            size += more
        if size:
            yield range(first, seen.start), size
        first = max(first, seen.stop)
