"""Telling code from prose in Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HIDDEN = "\x00"
"""What `without_code` puts in the place of each character of code."""

_FENCE = re.compile(r" {0,3}(`{3,}+(?=[^`]*\Z)|~{3,})(.*)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
"""Markdown knows none of the other line breaks that `splitlines` does."""
_SPAN = re.compile(r"(?<!`)(`++)[^`\n]++\1")
_INDENTS = ("    ", "\t")


class Block(NamedTuple):
    language: str
    text: str


def _lines(text: str) -> Iterator[tuple[str, str, str]]:
    """Yields each line, with the fence that is open before it and the one that is open after it."""
    fence = ""
    for line in _LINE.findall(text):
        match, before = _FENCE.match(line), fence
        if match and not fence:
            fence = match[1]
        elif match and match[1].startswith(fence) and not match[2].strip(" \t"):
            fence = ""
        yield line, before, fence


def lines_outside_code(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each line, and whether it is outside every fenced block."""
    return ((line, not before and not after) for line, before, after in _lines(text))


def missing_fence(text: str) -> str:
    """Returns what to add to `text` to close the block of code that it leaves open, if it does."""
    fence = next((after for _, _, after in reversed(list(_lines(text)))), "")
    return f"\n{fence}" if fence else ""


def without_code(text: str) -> str:
    """Hides fenced, indented and inline code, and leaves every other character at its position."""
    if not any(sign in text for sign in ("`", "~~~", *_INDENTS)):
        return text
    kept, in_paragraph = [], False
    for line, outside in lines_outside_code(text):
        is_prose = outside and (in_paragraph or not line.startswith(_INDENTS))
        if is_prose and "`" in line:
            kept.append(_SPAN.sub(lambda span: HIDDEN * len(span[0]), line))
        elif is_prose or line.isspace():
            kept.append(line)
        else:
            kept.append(HIDDEN * (len(line) - 1) + ("\n" if line.endswith("\n") else HIDDEN))
        in_paragraph = is_prose and not line.isspace()
    return "".join(kept)


def sole_block(text: str) -> Block | None:
    """Returns the code block that is all of `text`. Models nest fences of one length, and a cut leaves one open."""
    first, *rest = text.strip().split("\n")
    outer, depth = _FENCE.match(first), 1
    if outer is None:
        return None
    for number, line in enumerate(rest, 1):
        if (inner := _FENCE.match(line)) and inner[1].startswith(outer[1]):
            depth += 1 if inner[2].strip() else -1
        if not depth:
            return Block(outer[2].strip(), "\n".join(rest[:-1])) if number == len(rest) else None
    return Block(outer[2].strip(), "\n".join(rest))


def fenced(text: str, language: str = "") -> str:
    """Puts `text` in a code block that nothing in it can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
