"""Lines that begin with someone else's name: a list of who does what, or a dialogue that the speaker made up.

The two can look alike. So lines are cut only on evidence of a script, and where it is unclear they are all kept, with a
mark that says whose they are.
"""

import re
import unicodedata
from functools import lru_cache

from groupchat import names
from groupchat.events import Mark
from groupchat.markdown.fences import without_code

_FIRST_PERSON = re.compile(r"\W*+(?:\S++ ++){0,2}?(?:(?:I|[Ii]ch|[Jj]e|[Yy]o|[Яя])\b|Me too|[我私])")
_WORD = re.compile(r"[^\W_]{1,20}")
_LONGEST_OPENING = 100
_LEAD_IN = re.compile(r"\s*#|.*[:：][*_\s]*\Z")


def label_at(text: str, at: int, speakers: tuple[str, ...]) -> re.Match[str] | None:
    """Matches a speaker's label: `Name:`, or the name as a heading. `@Name:` and `- Name:` are not labels."""
    # Each thread has its own people, and compiling a pattern for them costs more than all the rest of a turn.
    opening = _first_word(text[at : at + _LONGEST_OPENING])
    likely = tuple(name for name in speakers if opening.startswith(_first_word(name)))
    return _label(likely).match(text, at) if likely else None


@lru_cache(maxsize=512)
def _first_word(text: str) -> str:
    found = _WORD.search(unicodedata.normalize("NFD", text))
    return found[0].casefold() if found else ""


@lru_cache(maxsize=512)
def _label(speakers: tuple[str, ...]) -> re.Pattern[str]:
    name = "|".join(map(names.spelling, sorted(speakers, key=len, reverse=True)))
    colon = r"[*_\]]*+[ \t]*+(?:\([^()\n]{1,40}\)[*_]*+)?[:：](?:[*_]{1,2}(?=\s))?"
    heading = r"(?(mark)[*_\]]*+[ \t]*+(?=\n)|(?!))"
    return re.compile(rf"[^\S\n]*+(?P<mark>#++ ?[*_]*+|[*_\[]++)?(?P<name>{name})(?:{colon}|{heading})[ \t]*", re.I)


def own_lines(text: str, speaker: str, others: tuple[str, ...], *, is_script: bool) -> tuple[str, list[Mark]]:
    """Cuts a reply where it starts to speak for others. `is_script` says that the speaker labelled their own words."""
    if not others:
        return text, []
    marks: list[Mark] = []
    start, introduced, paragraph_ended, after_lead_in = 0, False, False, False
    for line in without_code(text).splitlines(keepends=True):
        if match := label_at(line, 0, others):
            speaks = _FIRST_PERSON.match(line, match.end()) is not None
            if start and not introduced and (is_script or speaks):
                return text[:start], [*marks, Mark.DIALOGUE]
            if speaks or not introduced:
                marks = [Mark.OTHER_NAMES]
        if not line.isspace():
            is_lead_in = not match and _LEAD_IN.match(line) is not None
            if is_lead_in or (paragraph_ended and not after_lead_in and not label_at(line, 0, (speaker, *others))):
                introduced = is_lead_in
            after_lead_in = is_lead_in
        paragraph_ended = line.isspace()
        start += len(line)
    return text, marks
