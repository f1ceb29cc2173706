"""Turns a file into text, whichever editor saved it."""

import os
import re
import stat
from pathlib import Path

import chardet

from groupchat.yaml_files.problems import FileError, Problem

MAX_BYTES = 256 * 1024
TOO_LARGE = f"the file is larger than the limit of {MAX_BYTES // 1024} KB"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""A file of settings is mostly ASCII, which is too little to tell one code page from another by."""
_NOT_TEXT = "this is not a text file; save it as plain text in UTF-8"
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(data: bytes) -> str:
    """The text in `data`, with LF line ends and no byte-order mark. Raises ValueError if it is not text."""
    try:
        text = data.decode(
            chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"] or "utf-8"
        )
    except UnicodeDecodeError:
        raise ValueError(_NOT_TEXT) from None
    if _BINARY.search(text):
        raise ValueError(_NOT_TEXT)
    return normalise(text)


def normalise(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file of at most `MAX_BYTES`. Raises FileError."""
    data = read_start(path, MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise ValueError(TOO_LARGE)
        return decode(data)
    except ValueError as error:
        raise FileError(Problem(os.fspath(path), None, (), str(error))) from None


def read_start(path: str | os.PathLike[str], most: int) -> bytes:
    """Up to `most` bytes of a file. Raises FileError."""
    try:
        return _read_start(Path(path), most)
    except (FileNotFoundError, NotADirectoryError):
        cause = "there is no such file"
    except OSError as error:
        cause = f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})"
    except ValueError as error:
        cause = str(error)
    raise FileError(Problem(os.fspath(path), None, (), cause))


def _read_start(path: Path, most: int) -> bytes:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise ValueError("this is a folder, not a file")
    if not stat.S_ISREG(mode):
        # Opening a pipe that nobody writes to would hang.
        raise ValueError("this is a pipe or a device, not a file")
    with path.open("rb") as file:
        return file.read(most)
