"""Says which line of which file a line of a unified diff is."""

import re
from bisect import bisect
from typing import NamedTuple

_HEADER = re.compile(
    r"^(?:--- (?:a/)?(?P<old_file>[^\t\n]+).*\n\+\+\+ (?:b/)?(?P<new_file>[^\t\n]+).*\n)?"
    r"@@ -(?P<old>\d{1,9})(?:,(?P<olds>\d{1,9}))? \+(?P<new>\d{1,9})(?:,(?P<news>\d{1,9}))? @@.*",
    re.MULTILINE,
)


class Hunk(NamedTuple):
    start: int
    """Where the line break after its header is."""
    old_file: str
    new_file: str
    old_lines: range
    new_lines: range


class DiffLine(NamedTuple):
    file: str
    number: int
    is_removed: bool
    """A removed line has the number that it had before the change."""


def hunks_in(text: str) -> list[Hunk]:
    hunks, old_file, new_file = [], "", ""
    for header in _HEADER.finditer(text) if "@@ -" in text else ():
        old_file, new_file = header["old_file"] or old_file, header["new_file"] or new_file
        old, new = _lines(header["old"], header["olds"]), _lines(header["new"], header["news"])
        hunks.append(Hunk(header.end(), old_file, new_file, old, new))
    return hunks


def _lines(first: str, count: str | None) -> range:
    return range(int(first), int(first) + int(count or 1))


def line_at(text: str, hunks: list[Hunk], offset: int) -> DiffLine | None:
    """Returns the changed file's line at this offset, or None if that is outside every hunk."""
    if not (count := bisect(hunks, offset, key=lambda hunk: hunk.start)):
        return None
    hunk = hunks[count - 1]
    start = text.rfind("\n", hunk.start, offset)
    above = text.count("\n", hunk.start, start) - text.count("\n\\", hunk.start, start)
    sign = text[start + 1]
    if sign == "-":
        file, lines, others = hunk.old_file, hunk.old_lines, "\n+"
    else:
        file, lines, others = hunk.new_file, hunk.new_lines, "\n-"
    above -= text.count(others, hunk.start, start)
    if sign in " +-" and above < len(lines):
        return DiffLine(file, lines[above], is_removed=sign == "-")
    return None
