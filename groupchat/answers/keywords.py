"""The words with which an agent passes or agrees, and how to tell them in a turn."""

import re

from groupchat import names
from groupchat.speech.typed import has_question_mark

PASS = "PASS"
AGREED = "AGREED"
_LONGEST_PASS = 100
_SAYS_PASS = re.compile(r"\A\W*PASS\b|\bPASS\W*\Z")
_ONLY_PASS = re.compile(r" ?[*_`(\[]{0,3}PASS[*_`)\].!]{0,4}\s*")
_NOTHING = re.compile(
    r"\b(?:nothing|anything|no (?:further|more|new|other|additional)|covered|nichts|rien|nada|niente|nulla|niets"
    r"|нечего|ничего)\b|没有|ありません|なし|없",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:[^\w?？`]|_|[我没有更多其他什么要可以补充的了特に追加することはありませんなし추가할내용이없습니다음]|(?:pass|i|we|ve|ll|s|t"
    r"|have|has|do|don|not|no|is|are|been|so|will|to|at|on|for|from|of|the|this|that|it|my|me|side|end|here|now|right"
    r"|time|round|nothing|anything|everything|all|already|covered|said|add|say|contribute|new|more|further|else|other"
    r"|additional|useful|substantive|points?|comments?|thoughts|input|concerns|objections|questions|thanks|thank|you"
    r"|ich|habe|nichts|mehr|hinzuzufügen|je|n|ai|rien|à|ajouter|tengo|nada|más|mais|que|a|añadir|agregar|acrescentar"
    r"|niente|nulla|da|aggiungere|niets|toe|te|voegen|мне|больше|нечего|ничего|добавить)\b)*+",
    re.IGNORECASE,
)
"""Matches a line of these words alone. Any other word may say something, so the turn is then posted."""


def is_pass(text: str) -> bool:
    """Whether a turn is the word alone, or with a line that says there is nothing to add."""
    if len(text) > _LONGEST_PASS:
        return False
    if names.canonical(text) == "pass":
        return True
    return bool(_SAYS_PASS.search(text) and _NOTHING.search(text) and _COURTESY.fullmatch(text))


def without_pass(text: str) -> str:
    """Removes the word from a turn that says more, where it is the first line or the last."""
    lines = text.strip("\n").split("\n")
    edges = {at for at in (0, len(lines) - 1) if _ONLY_PASS.fullmatch(lines[at])}
    return "\n".join(line for at, line in enumerate(lines) if at not in edges).strip("\n") if edges else text


def closing_line(text: str) -> str:
    """Returns the last line in one spelling, but with its question mark: "Agreed?" agrees to nothing."""
    line = text.rstrip().rpartition("\n")[2]
    if has_question_mark(line):
        return names.canonical(line) + "?"
    return names.canonical(line)
