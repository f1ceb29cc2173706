"""Reads a file as text, whichever editor saved it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from groupchat.yaml_files.problems import FileError, Problem

MAX_BYTES = 256 * 1024
TOO_LARGE = f"the file is larger than the limit of {MAX_BYTES // 1024} KB"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
"""A file of settings is mostly ASCII, which is too little to tell one code page from another by."""


def read_text(path: str | os.PathLike[str]) -> str:
    """Reads a text file of at most `MAX_BYTES`, and normalises it. Raises FileError."""
    import chardet

    data = read_start(path, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileError(Problem(os.fspath(path), None, (), TOO_LARGE))
    # chardet names no encoding for a text that starts as a binary format does, such as `BM_KEY=1`.
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"] or "utf-8"
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding)):
            return normalise(text)
    raise FileError(Problem(os.fspath(path), None, (), "this is not a text file; save it as plain text in UTF-8"))


def normalise(text: str) -> str:
    """Gives `text` LF line ends and no byte-order mark."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: str | os.PathLike[str], most: int) -> bytes:
    """Reads up to `most` bytes of a file. Raises FileError."""
    try:
        mode = Path(path).stat().st_mode
        # Opening a pipe that nobody writes to would hang.
        if stat.S_ISREG(mode):
            with Path(path).open("rb") as file:
                return file.read(most)
        cause = "this is a folder, not a file" if stat.S_ISDIR(mode) else "this is a pipe or a device, not a file"
    except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError is for a path with a null in it.
        cause = "there is no such file"
    except OSError as error:
        cause = f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})"
    raise FileError(Problem(os.fspath(path), None, (), cause))
