"""The words with which an agent passes or agrees, and how to tell them in a turn."""

import re

from groupchat import names
from groupchat.speech.typed import has_question_mark

PASS = "PASS"
AGREED = "AGREED"
_LONGEST_PASS = 100
_SAYS_PASS = re.compile(r"\A\W*PASS\b|\bPASS\W*\Z")
_NOTHING = re.compile(
    r"\b(?:nothing|anything|no (?:further|more|new|other|additional)|covered|nichts|rien|nada|niente|nulla|niets"
    r"|нечего|ничего)\b|没有|ありません|なし|없",
    re.IGNORECASE,
)
_SOMETHING = re.compile(r"\b(?:but|except|however|though|unless|only)\b|[\d?？`]", re.IGNORECASE)


def is_pass(text: str) -> bool:
    """Whether a turn is the word alone, or with a line that says there is nothing to add."""
    if len(text) > _LONGEST_PASS:
        return False
    if names.canonical(text) == "pass":
        return True
    return bool(_SAYS_PASS.search(text) and _NOTHING.search(text) and not _SOMETHING.search(text))


def closing_line(text: str) -> str:
    """Returns the last line in one spelling, but with its question mark: "Agreed?" agrees to nothing."""
    line = text.rstrip().rpartition("\n")[2]
    if has_question_mark(line):
        return names.canonical(line) + "?"
    return names.canonical(line)
