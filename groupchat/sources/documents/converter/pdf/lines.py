"""Puts runs together by where they stand, into lines and the phrases of a line, and writes out their text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from operator import attrgetter

from .geometry import Box, around
from .runs import NARROW_GAP, RIGHT_TO_LEFT, WIDE_GAP, Run

BULLETS = "•◦▪▫‣∙·●○■➢➤►▶\uf0b7\uf0a7\uf0d8\uf076"
MARKER = re.compile(
    rf"[{BULLETS}*–-]|\(?(\d{{1,3}}|[a-zA-Z]|[ivxIVX]{{1,5}})[.)]|(§ ?|[A-Z]\.)?\d{{1,3}}(\.\d{{1,3}})*\.?"
)
"""The bullet or number of a list's item or a clause."""
_LEFT_TO_RIGHT = re.compile(r"[A-Za-zÀ-ԯ]([^\u0590-\u08ff\ufb1d-\ufefc]*[A-Za-zÀ-ԯ\d])?|[%$€]?\d+([.,:/-]\d+)*[%$€]?")
_WRAPPED_AT_HYPHEN = re.compile(r"(?<=\w-)\n")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")


@dataclass(slots=True, eq=False)
class Phrase(Box):
    """Words on one line with no wide gap between them, such as a line of a paragraph or of a table's cell."""

    text: str
    size: float
    start: int
    """Its place in the order in which the page is drawn."""


Line = list[Phrase]


def phrases_of(runs: Sequence[Run]) -> list[Phrase]:
    """Returns the phrases that the runs make, from top to bottom."""
    if len(runs) == 1:
        return [_phrase(runs)]
    levels: list[list[Run]] = []
    level = 0.0
    for baseline, _, run in sorted((0.2 * run.top + 0.8 * run.bottom, run.start, run) for run in runs):
        if not levels or baseline - level > 0.12 * run.style.size:
            levels.append([])
            level = baseline
        levels[-1].append(run)
    for upper, lower in pairwise(levels):
        if upper and lower[0].top < upper[0].bottom:
            _attach(upper, lower, raised=True)
            _attach(lower, upper, raised=False)
    phrases = []
    for line in filter(None, levels):
        line.sort(key=attrgetter("left", "start"))
        first, right = 0, line[0].right
        for place, run in enumerate(line):
            if place and run.left - right > 0.1 * run.style.size and _is_gap(line[place - 1], run, run.left - right):
                phrases.append(_phrase(line[first:place]))
                first = place
            right = max(right, run.right)
        phrases.append(_phrase(line[first:]))
    return phrases


def _is_gap(before: Run, run: Run, width: float) -> bool:
    """Tells a gap from a space. A spreadsheet sets a number hard against the text in the next cell."""
    size = max(run.style.size, before.style.size)
    follows_number = before.text[-1].isdigit() and run.start != before.end and not (before.raised or run.raised)
    if follows_number and (run.parted or width < 0.2 * size):
        return True
    return width > (NARROW_GAP if run.parted else WIDE_GAP) * size


def _attach(level: list[Run], line: list[Run], *, raised: bool) -> None:
    """Moves raised or lowered runs into the line whose words they stand beside."""
    if len(level) * len(line) > 20_000:
        return
    for run in sorted(level, key=attrgetter("left")):
        for other in line:
            size = other.style.size
            gap = max(run.left - other.right, other.left - run.right)
            if not -0.3 * size < gap < 0.6 * size or not other.top - 0.2 * size < run.y < other.bottom + 0.1 * size:
                continue
            smaller = 0.35 * size < run.style.size < 0.9 * size or (other.raised and raised)
            if smaller or (raised and gap < 0.15 * size and len(run.text) < 3 and run.style.size <= size):
                run.raised = raised and len(run.text) < 12
                level.remove(run)
                line.append(run)
                break


def _phrase(runs: Sequence[Run]) -> Phrase:
    main = runs[0] if len(runs) == 1 else max(runs, key=lambda run: (not run.raised, run.right - run.left))
    text = main.text if len(runs) == 1 and not (main.struck or main.raised) else _written(runs)
    if not text.isascii():
        text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\xad", "-")
    right = main.right if len(runs) == 1 else max(run.right for run in runs)
    return Phrase(runs[0].left, main.top, right, main.bottom, text, main.style.size, runs[0].start)


def _written(runs: Sequence[Run]) -> str:
    backwards = any(RIGHT_TO_LEFT.match(run.text) for run in runs)
    text, before = "", None
    for (struck, raised), group in groupby(runs, attrgetter("struck", "raised")):
        words = ""
        for run in group:
            words += " " + run.text if before and _spaced(before, run, by_gap=backwards) else run.text
            before = run
        text += " " * words.startswith(" ")
        words = f"^{words.replace(' ', '')}^" if raised else words.lstrip()
        text += f"~~{words}~~" if struck else words
    return _in_reading_order(text) if backwards else text


def _spaced(before: Run, run: Run, *, by_gap: bool) -> bool:
    gap = (run.left - before.right) / max(run.style.size, before.style.size, 1)
    if by_gap:
        return gap > 0.15
    return gap > (0.5 if run.start == before.end else 0.15) or (
        run.spaced and run.start == before.end + 1 and gap > -0.1
    )


def _in_reading_order(shown: str) -> str:
    """Reorders a line of Hebrew or Arabic, given as it stands from left to right."""
    if 2 * len(RIGHT_TO_LEFT.findall(shown)) < len(re.findall("[A-Za-z]", shown)):
        letter = RIGHT_TO_LEFT.pattern
        return re.sub(f"{letter}([^A-Za-z]*{letter})?", lambda found: _in_reading_order(found[0]), shown)
    backwards = shown[::-1].translate(_MIRRORED)
    return _LEFT_TO_RIGHT.sub(lambda found: found[0][::-1].translate(_MIRRORED), backwards)


def lines_of(phrases: Iterable[Phrase]) -> list[Line]:
    """Groups the phrases that stand side by side."""
    lines: list[Line] = []
    for phrase in sorted(phrases, key=attrgetter("bottom")):
        if lines and phrase.bottom - lines[-1][0].bottom < 0.4 * min(phrase.size, lines[-1][0].size):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    for line in lines:
        line.sort(key=attrgetter("left"))
    return lines


def drawing_cuts(starts: list[list[int]]) -> set[int]:
    """Returns the lines such that all above is drawn before, or after, all from there on.

    Most programs draw a column or a cell whole before the next, so there are cuts between rows but not across columns.
    """
    cuts = set()
    for signed in (starts, [[-start for start in line] for line in starts]):
        latest = list(accumulate(map(max, signed), max))
        earliest = list(accumulate(map(min, reversed(signed)), min))[::-1]
        cuts |= {place for place in range(1, len(starts)) if latest[place - 1] < earliest[place]}
    return cuts


def joined(line: Line) -> Phrase:
    if len(line) == 1:
        return line[0]
    texts = [phrase.text for phrase in line]
    if is_right_to_left(line):
        texts.reverse()
    return Phrase(*around(line), " ".join(texts), max(line, key=attrgetter("width")).size, line[0].start)


def unwrapped(lines: Iterable[Phrase]) -> str:
    """Writes the lines of a cell or a heading as one. A hyphen that ends a line is kept, with no space after it."""
    text = "\n".join([line.text for line in lines])
    return _WRAPPED_AT_HYPHEN.sub("", text).replace("\n", " ") if "\n" in text else text


def is_right_to_left(phrases: Sequence[Phrase]) -> bool:
    text = "".join([phrase.text for phrase in phrases])
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
