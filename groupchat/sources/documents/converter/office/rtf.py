"""Reads RTF. anydoc reads its text, after this has marked what is raised or deleted and taken out what is hidden."""

import re
from collections.abc import Iterator

from ..found import Found
from ..looks import UNKNOWN, WHITE, Look, marked
from ..writer import Writer
from . import words
from .blocks import Blocks

_TOKEN = re.compile(r"\\u-?\d+ ?(?:(?:\\'..)+|[^\\{}])?|\\([a-zA-Z]+)(-?\d+)? ?|(?:\\'..)+|\\.|[{}]|[^\\{}]+", re.S)
_NOT_TEXT = ("fonttbl", "colortbl", "stylesheet", "info", "pict", "fldinst", "listtable", "listtext", "pntext")
_SHADING = re.compile(r"\\(?:highlight|cb|cbpat|chcbpat|clcbpat|shpfblwtxt)[1-9]|\\background\b")
_UNREAD = re.compile(r"\\(?:(?:head|foot)er[lrf]?|annotation|object|shptxt)\b")


def read(data: bytes, writer: Writer) -> None:
    source = data.decode("latin-1")
    if re.search(r"\\bin\d", source):  # Raw bytes follow, which cannot be split into tokens.
        writer.found.gaps.append(words.OLD_FORMAT.format(suffix=".docx"))
    else:
        data = "".join(_mended(source, writer.found)).encode("latin-1")
    if _UNREAD.search(source):
        writer.found.gaps.append(words.RTF_ASIDES)
    Blocks(data, "rtf", writer).write()


def _mended(source: str, found: Found) -> Iterator[str]:
    entries = source.partition(r"\colortbl")[2].partition("}")[0].split(";")
    colours = [
        bytes(int(part) % 256 for part in re.findall(r"(?:red|green|blue)(\d+)", each)).hex() for each in entries
    ]
    page: Look = {"fill": UNKNOWN if _SHADING.search(source) else WHITE}
    looks: list[Look | None] = [page]  # One for each open brace. None is for a group that is not text.
    for token in _TOKEN.finditer(source):
        text, word, look = token[0], token[1], looks[-1]
        if text == "{":
            looks.append(look)
        elif text == "}":
            looks = looks[:-1] or looks
        elif look is None or text == r"\*" or word in _NOT_TEXT:
            looks[-1] = None
        elif word:
            looks[-1] = page if word == "plain" else look | _look_of(word, int(token[2] or 1), colours)
        elif text.strip():
            before, is_seen, after = marked("x", look, found).partition("x")
            text = _escaped(before) + text + _escaped(after) if is_seen else ""
        yield text


def _look_of(word: str, value: int, colours: list[str]) -> Look:
    match word:
        case "v":
            return {"hidden": bool(value)}
        case "deleted" | "striked":
            return {"deleted": bool(value)}
        case "super" | "nosupersub" | "sub":
            return {"raised": word == "super" and bool(value)}
        case "up":
            return {"raised": value >= 4}  # In half points.
        case "fs":
            return {"points": value / 2}
        case "cf":
            return {"colour": colours[value] if 0 <= value < len(colours) else UNKNOWN}
    return {}


def _escaped(marks: str) -> str:
    return "".join(rf"{{\uc0\u{ord(mark) - 2**16}}}" for mark in marks)
