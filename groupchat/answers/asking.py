"""Handles the lines in which an agent asks people for a fact. A model writes "ASK:", and people see "❓"."""

import re
from itertools import takewhile

ASK = "ASK"
_SIGN = "❓ "
_MARKED = re.compile(rf" {{0,3}}(?:[-*] )?([*_`]{{0,2}}){ASK}([*_`]{{0,2}}) ?[:：]([*_`]{{0,2}})\s*(.+)")


def with_question_signs(text: str) -> str:
    """Replaces "ASK:" with the sign, in the lines that end a reply."""
    lines = text.split("\n")
    for index in reversed(range(len(lines))):
        if marked := _MARKED.fullmatch(lines[index]):
            emphasis, *closed, question = marked.groups()
            lines[index] = _SIGN + ("" if any(closed) else emphasis) + question
        elif lines[index].strip():
            break
    return "\n".join(lines)


def questions_in(turn: str) -> tuple[str, ...]:
    """Returns the questions that end a turn, without their signs."""
    last_first = (line for line in reversed(turn.split("\n")) if line.strip())
    asked = list(takewhile(lambda line: line.startswith(_SIGN), last_first))
    return tuple(line.removeprefix(_SIGN).strip() for line in reversed(asked))
