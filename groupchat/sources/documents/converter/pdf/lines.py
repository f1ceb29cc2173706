"""Puts runs together by where they stand, into lines and the phrases of a line, and writes out their text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from operator import attrgetter

from .geometry import around
from .runs import KERNING, NARROW_GAP, RIGHT_TO_LEFT, WIDE_GAP, Phrase, Run

BULLETS = "•◦▪▫‣∙·●○■➢➤►▶\uf0b7\uf0a7\uf0d8\uf076\x0f\x88"
"""The last six are the codes of bullets in the fonts of Word and TeX that give no characters."""
MARKER = re.compile(
    rf"[{BULLETS}*–-]|\(?(\d{{1,3}}|[a-zA-Z]|[ivxIVX]{{1,5}})[.)]|(§ ?|[A-Z]\.)?\d{{1,3}}(\.\d{{1,3}})*\.?"
)
"""The bullet or number of a list's item or a clause."""
NUMBER = re.compile(r"\W*([A-Z]{3} )?\d[\d\W]*( [A-Z]{3})?")
SENTENCE_END = re.compile(r"[.!?:;。؟][\"'”’)\]]*(\^\S+\^)?(~~)?$")
NO_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ufffd\ue000-\uf8ff]")
_LEFT_TO_RIGHT = re.compile(r"[A-Za-zÀ-ԯ]([^\u0590-\u08ff\ufb1d-\ufefc]*[A-Za-zÀ-ԯ\d])?|[%$€]?\d+([.,:/-]\d+)*[%$€]?")
_WRAPPED_AT_HYPHEN = re.compile(r"(?<=\w-)\n")
_NEEDS_CARE = re.compile("[^ -}]")
_OWN_TILDES = "~\u2060~\u2060"
"""An unseen joiner keeps a page's own tildes from being taken for a strike."""
_LONGEST_MARK, _MOST_PAIRS = 12, 20_000
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")

Line = list[Phrase]


def phrases_of(runs: Sequence[Run]) -> list[Phrase]:
    """Returns the phrases that the runs make, from top to bottom."""
    levels: list[list[Run]] = []
    level = 0.0
    for baseline, _, run in sorted((0.2 * run.top + 0.8 * run.bottom, run.start, run) for run in runs):
        if not levels or baseline - level > 0.12 * run.size:
            levels.append([])
            level = baseline
        levels[-1].append(run)
    for upper, lower in pairwise(levels):
        if upper and lower[0].top < upper[0].bottom:
            _attach(upper, lower, raised=True)
            _attach(lower, upper, raised=False)
    spaced = [pair for line in levels for pair in _with_gaps(line)]
    stops = {stop for run, gap in spaced if WIDE_GAP < gap < math.inf for stop in (round(run.left), -round(run.right))}
    pieces: list[list[Run]] = []
    for run, gap in spaced:
        if gap > WIDE_GAP or _starts_cell(pieces[-1][-1], run, gap, stops):
            pieces.append([run])
        else:
            pieces[-1].append(run)
    return [as_phrase(piece) for piece in pieces]


def _with_gaps(line: list[Run]) -> Iterator[tuple[Run, float]]:
    """Yields a line's runs from the left, each with the gap before it, in times the font's size."""
    right, size = -math.inf, 0.0
    for run in sorted(line, key=attrgetter("left", "start")):
        yield run, (run.left - right) / max(size, run.size)
        right, size = max(right, run.right), run.size


def _starts_cell(before: Run, run: Run, gap: float, stops: set[int]) -> bool:
    """Tells whether a run that is close to the one before, or overlaps it, is nevertheless in the next cell.

    `stops` are where other cells start and, negated, where they end.
    """
    if before.raised or run.raised or (run.start == before.end and abs(gap) <= KERNING):
        return False
    is_number = NUMBER.fullmatch(run.text)
    if (is_number or run.parted) and (round(run.left) in stops or (is_number and -round(run.right) in stops)):
        return True
    if before.text[-1].isdigit():  # A spreadsheet sets a number hard against the text in the next cell.
        return gap > 0.1 and run.start != before.end and (run.parted or gap < 0.2)
    return run.parted and gap > NARROW_GAP


def _attach(level: list[Run], line: list[Run], *, raised: bool) -> None:
    """Moves raised or lowered runs into the line whose words they stand beside."""
    if len(level) * len(line) > _MOST_PAIRS:
        return
    for run in sorted(level, key=attrgetter("left")):
        for other in line:
            size = other.size
            gap = max(run.left - other.right, other.left - run.right) / size
            if not (-0.3 < gap < 0.6 and other.top - 0.2 * size < run.y < other.bottom + 0.1 * size):
                continue
            is_smaller = 0.35 * size < run.size < 0.9 * size or (other.raised and raised)
            is_bare_mark = raised and gap < KERNING and len(run.text) < 3 and run.size <= size
            if is_smaller or is_bare_mark:
                run.raised = raised and len(run.text) < _LONGEST_MARK
                level.remove(run)
                line.append(run)
                break


def as_phrase(runs: Sequence[Run]) -> Phrase:
    main = runs[0]
    if len(runs) == 1 and not (main.struck or main.raised or _NEEDS_CARE.search(main.text)):
        return main
    main, text = max(runs, key=lambda run: (not run.raised, run.right - run.left)), _written(runs)
    if not text.isprintable():
        text = NO_CHARACTER.sub(lambda sign: "•" if sign[0] in BULLETS else "\ufffd", text)
    if not text.isascii():
        text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\xad", "-")
    return Phrase(runs[0].left, main.top, max(run.right for run in runs), main.bottom, text, main.size, runs[0].start)


def _written(runs: Sequence[Run]) -> str:
    backwards = any(RIGHT_TO_LEFT.match(run.text) for run in runs)
    text, before = "", None
    for (struck, raised), group in groupby(runs, attrgetter("struck", "raised")):
        words = ""
        for run in group:
            words += " " + run.text if before and _spaced(before, run, by_gap=backwards) else run.text
            before = run
        words = words.replace("~~", _OWN_TILDES)
        text += " " * words.startswith(" ")
        words = f"^{words.replace(' ', '')}^" if raised else words.lstrip()
        text += f"~~{words}~~" if struck else words
    return _in_reading_order(text) if backwards else text


def _spaced(before: Run, run: Run, *, by_gap: bool) -> bool:
    gap = (run.left - before.right) / max(run.size, before.size, 1)
    if run.start == before.end and not by_gap:
        return gap > 0.5  # They are letters of one word, which may be spaced out.
    return gap > KERNING or (run.spaced and run.start == before.end + 1 and gap > -0.1 and not by_gap)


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
