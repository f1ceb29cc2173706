"""Turns a file into text, whichever editor saved it."""

import codecs
import os
import re
import stat
from pathlib import Path

from groupchat.files.problems import FileError, Problem

MAX_BYTES = 256 * 1024
TOO_LARGE = f"the file is larger than the limit of {MAX_BYTES // 1024} KB"

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(data: bytes) -> str:
    """The text in `data`, with LF line ends and no byte-order mark. Raises ValueError if it is not text."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if not _BINARY.search(text):
            return normalise(text)
    raise ValueError("this is not a text file; save it as plain text in UTF-8")


def normalise(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    if 0 not in data:
        return ["utf-8", "cp1252"]
    # Unmarked UTF-16 shows in its ASCII: keys, spaces and line ends, each with a zero byte on the same side.
    scores = {
        encoding: len(re.findall(r"[\t\n\r -~]", data.decode(encoding, "replace")))
        for encoding in ("utf-16-le", "utf-16-be")
    }
    best = max(scores, key=scores.__getitem__)
    return [best] if scores[best] * 2 > data.count(0) else []


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file of at most `MAX_BYTES`. Raises FileError."""
    try:
        return decode(_read_bytes(Path(path)))
    except (FileNotFoundError, NotADirectoryError):
        cause = "there is no such file"
    except OSError as error:
        cause = f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})"
    except ValueError as error:
        cause = str(error)
    raise FileError(Problem(os.fspath(path), None, (), cause))


def _read_bytes(path: Path) -> bytes:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise ValueError("this is a folder, not a file")
    if not stat.S_ISREG(mode):
        # Opening a pipe that nobody writes to would hang.
        raise ValueError("this is a pipe or a device, not a file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    return data
