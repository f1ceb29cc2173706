"""Reads the files inside a mail or a zip, each as its own kind, under the limits that they share."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from . import words
from .found import Found, Problem

MAX_FILE_BYTES = 20 * 2**20
MOST_LEVELS = 4
"""A PDF in a zip that is attached to a mail is two levels deep."""


class Member(NamedTuple):
    """A file inside another, or the `problem` that keeps it from being taken out."""

    name: str
    data: bytes = b""
    problem: str = ""


class PastALimit(Problem):
    """Refuses the whole file, however deep inside it the limit was reached."""


def reason_for(error: Exception) -> str:
    from PIL.Image import DecompressionBombError

    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, RecursionError):
        return words.TOO_TANGLED
    return words.TOO_COMPLEX if isinstance(error, MemoryError | DecompressionBombError) else words.DAMAGED


class Unpacker:
    """Reads a file with `convert`, which gives back its members, and then reads those in the same way."""

    def __init__(
        self, convert: Callable[[bytes, str, Found], Iterable[Member]], found: Found, characters: int, files: int
    ) -> None:
        self._convert, self._found, self._characters_left, self._most_files = convert, found, characters, files
        self._size = 0
        self._paths: dict[str, int] = {}
        self._read: list[str] = []
        # The paths of the members that each remark, gap or problem is about.
        self._remarks: dict[str, list[str]] = defaultdict(list)
        self._gaps: dict[str, list[str]] = defaultdict(list)
        self._problems: dict[str, list[str]] = defaultdict(list)

    def read(self, data: bytes, suffix: str) -> None:
        found, self._size = self._found, len(data)
        members = self._take_out(self._convert(data, suffix, found), len(data), level=1)
        self._count(found)
        for member in members:
            self._read_member(member, "", level=1)
        found.gaps = list(dict.fromkeys(found.gaps))
        found.gaps += [words.not_read(paths, problem) for problem, paths in self._problems.items()]
        found.gaps += [words.about(paths, gap) for gap, paths in self._gaps.items()]
        remarks = [words.about(paths, remark) for remark, paths in self._remarks.items()]
        inside = words.holding(self._read) if self._read else ""
        found.remark = "; ".join(filter(None, (found.remark, inside, *remarks)))

    def _take_out(self, members: Iterable[Member], packed: int, level: int) -> list[Member]:
        """Takes out all of a file's members before any is read, so that a refusal is quick."""
        taken, growth = [], -packed
        for member in members:
            taken.append(member)
            growth += len(member.data)
            if level > MOST_LEVELS:
                raise PastALimit(words.TOO_DEEP.format(levels=MOST_LEVELS))
            if self._found.files + len(taken) > self._most_files:
                raise PastALimit(words.TOO_MANY_FILES.format(files=self._most_files - 1))
            if self._size + growth > MAX_FILE_BYTES:
                raise PastALimit(words.TOO_BIG_UNPACKED.format(megabytes=MAX_FILE_BYTES // 2**20))
        self._found.files += len(taken)
        self._size += max(0, growth)
        return taken

    def _count(self, found: Found) -> None:
        self._characters_left -= sum(len(section.text) for section in found.sections)
        if self._characters_left < 0:
            raise PastALimit(words.TOO_MUCH_TEXT)

    def _read_member(self, member: Member, folder: str, level: int) -> None:
        path, found = words.unused(folder + words.plain_name(member.name), self._paths), self._found
        inner, suffix = Found(found.most_pictures - len(found.pictures)), PurePosixPath(member.name).suffix.lower()
        try:
            if member.problem:
                raise Problem(member.problem)
            members = self._take_out(self._convert(member.data, suffix, inner), len(member.data), level + 1)
            if not inner.sections and not members:
                raise Problem(inner.gaps[0] if inner.gaps else words.EMPTY)
        except PastALimit:
            raise
        except Exception as error:
            self._problems[reason_for(error)].append(path)
            return
        self._count(inner)
        found.sections += [replace(each, place=replace(each.place, file=path)) for each in inner.sections]
        found.pictures += inner.pictures
        if inner.sections:
            self._read.append(path)
        if inner.remark:
            self._remarks[inner.remark].append(path)
        for gap in dict.fromkeys(inner.gaps):
            self._gaps[gap].append(path)
        for each in members:
            self._read_member(each, f"{path}/", level + 1)
