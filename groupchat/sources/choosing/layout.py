"""Writes out the chosen pieces of a source in its own order, with a mark wherever something is left out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from groupchat.markdown.text import one_line
from groupchat.sections import Section, written_out
from groupchat.sources import diffs
from groupchat.sources.choosing.pieces import Pieces
from groupchat.sources.choosing.repeats import Fold

LONGEST_LABEL = 70
_MOST_FIELDS, _MOST_VALUES = 10, 6
_LEFT_OUT = "[… left out{goes_on}]"
_OUTLINE = "[An outline of what is left out. Lines marked * are a model's words.]"


def about_a_fold(fold: Fold) -> str:
    """Says what code counted in the lines that the first of them stands for."""
    counts = []
    for field in fold.fields[:_MOST_FIELDS]:
        values = [f"{one_line(value, LONGEST_LABEL)} in {count:,}" for value, count in field.most_common(_MOST_VALUES)]
        counts.append(", ".join(values) + (", and others" if len(field) > _MOST_VALUES else ""))
    counted = f" Code counted: {'; '.join(counts)}." if counts else ""
    return f"[This is the first of {len(fold.members):,} like it, which differ only in their figures.{counted}]"


def laid_out(pieces: Pieces, chosen: bytearray, remarks: Mapping[int, str]) -> str:
    """`chosen` has a 1 for each piece to show. Each of the `remarks` follows the piece with its number."""
    shown: list[Section] = []
    places, end = _Places(), 0
    for run in _runs(chosen, remarks):
        for number, (section, start, stop) in enumerate(pieces.parts_of(run)):
            text = section.text[start:stop].rstrip()
            if run.start > end and not number and shown and _starts_a_page(pieces, run.start):
                shown.append(Section(_LEFT_OUT.format(goes_on=""), replace(shown[-1].place, aside="")))
            elif run.start > end and not number:
                has_its_columns = not section.columns or section.columns in text
                columns = "" if has_its_columns or not start else f"\n{section.columns}"
                text = f"{_LEFT_OUT.format(goes_on=places.of(section, start))}{columns}\n{text}"
            shown.append(replace(section, text=text))
        if remark := remarks.get(run[-1]):
            shown[-1] = replace(shown[-1], text=f"{shown[-1].text}\n{remark}")
        end = run.stop
    rest = f"\n\n{_LEFT_OUT.format(goes_on='')}" if shown and end < len(pieces) else ""
    return written_out(shown) + rest


def _starts_a_page(pieces: Pieces, piece: int) -> bool:
    """A mark that came after the page's own would say that the top of the page is missing."""
    places = [section.place for section, _, _ in pieces.parts_of(range(piece - 1, piece + 1))]
    return (places[0].page, places[0].slide) != (places[-1].page, places[-1].slide)


def _runs(chosen: bytearray, remarks: Mapping[int, str]) -> Iterator[range]:
    for run in re.finditer(b"\1+", chosen):
        start = run.start()
        for piece in range(*run.span()):
            if piece in remarks or piece == run.end() - 1:
                yield range(start, piece + 1)
                start = piece + 1


class _Places:
    """Names the places where the text goes on. They are asked for in order, so each line is counted once."""

    def __init__(self) -> None:
        self._section: Section | None = None
        self._hunks: list[diffs.Hunk] = []
        self._counted_to = self._lines = 0

    def of(self, section: Section, offset: int) -> str:
        if section is not self._section:
            self._section, self._hunks, self._counted_to, self._lines = section, diffs.hunks_in(section.text), 0, 0
        self._lines += section.text.count("\n", self._counted_to, offset)
        self._counted_to, place = offset, section.place
        if changed := diffs.line_at(section.text, self._hunks, offset):
            return f", up to line {changed.number} of {one_line(changed.file, LONGEST_LABEL)}"
        if self._lines < len(section.rows):
            return f", up to row {section.rows[self._lines]}"
        if place.line:
            return f", up to line {place.line + self._lines}"
        return f", up to here in “{one_line(place.heading, LONGEST_LABEL)}”" if place.heading else ""


def outline(pieces: Pieces, chosen: bytearray, about_parts: Sequence[tuple[range, str]], room: int) -> str:
    """Lists a model's line on each part, and the headings or first lines of what is left out, in `room` bytes."""
    by_a_model = {part.start: f"* {_span(pieces, part)}: {line}" for part, line in about_parts if line}
    titles, last = {}, None
    for section, numbers in pieces.by_section():
        place = section.place
        here = (place.file, place.sheet, place.heading or place.page or place.slide)
        if numbers and any(here) and here != last and not (place.aside or section.describes):
            last = here
            if not chosen[numbers[0]]:
                title = place.heading or place.sheet or section.text[:LONGEST_LABEL].partition("\n")[0]
                titles[numbers[0]] = f"- {_span(pieces, numbers[:1])}: {one_line(title, LONGEST_LABEL)}"
    lines = _thinned(by_a_model, room - len(_OUTLINE))
    lines += _thinned(titles, room - len(_OUTLINE) - _size(lines))
    return "\n".join((f"\n\n{_OUTLINE}", *(line for _, line in sorted(lines)))) if lines else ""


def _span(pieces: Pieces, run: range) -> str:
    first, last = (next(pieces.parts_of(run[at:][:1]))[0].place for at in (0, -1))
    for unit, start, end in (("page", first.page, last.page), ("slide", first.slide, last.slide)):
        if start and end and first.file == last.file:
            numbers = f"{unit} {start}" if start == end else f"{unit}s {start}–{end}"
            return ", ".join(filter(None, (first.file, numbers)))
    return f"at {100 * pieces.starts[run.start] // pieces.characters}%"


def _thinned(lines: Mapping[int, str], room: int) -> list[tuple[int, str]]:
    """Keeps every line, or every second or third, and so on, to fit."""
    listed = list(lines.items())
    kept = listed[:: 1 + _size(listed) // room] if room > 0 else []
    while kept and _size(kept) > room:
        kept.pop()
    return kept


def _size(lines: Sequence[tuple[int, str]]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for _, line in lines)
