"""What is wrong with a file, and where."""

from dataclasses import dataclass
from typing import Literal

Place = tuple[str | int, ...]
"""The keys and list positions that lead from the top of a document to one value."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault. `source` and `path` are empty, and `line` is None, where they do not apply."""

    source: str
    line: int | None
    path: Place
    message: str
    kind: Literal["missing_key", "mistyped_key", "foreign_key", "other"] = "other"
    """An unknown key is mistyped if it is close to a known one, and foreign if it is not."""

    def __str__(self) -> str:
        where = ", ".join(filter(None, [self.source, f"line {self.line}" if self.line else ""]))
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in self.path)
        parts = filter(None, [where, path.removeprefix("."), self.message])
        return " ".join(": ".join(parts).splitlines())


class FileError(ValueError):
    """A file cannot be used. Its text is one line for each problem, unless it has a `summary` of them."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems
        self.summary = ""

    def __str__(self) -> str:
        return self.summary or "\n".join(map(str, self.problems))


class NotAMapping(FileError):
    """A file is YAML, but its top level is a list or plain text."""


class Mistake(ValueError):
    """Raised by a validator to point at a place below the model or field that it checks."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: Place = path


def shorten(text: str, limit: int = 60) -> str:
    """Keeps enough of what was typed to recognise it, and nothing that a terminal would act on."""
    start = "".join(char if char.isprintable() else " " for char in text[:limit])
    return start + "…" if len(text) > limit else start


def join_words(words: list[str], conjunction: str) -> str:
    """Joins words as in "a, b or c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
