"""Takes the files out of a zip."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from . import words
from .found import Problem
from .members import MAX_FILE_BYTES, Member

_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)|/$", re.IGNORECASE)
_PACKAGE_PARTS = ("[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF", "Index/Document.iwa")
"""A zip with one of these is some program's own format, such as Visio's or Pages', and its parts are no documents."""
_ENCRYPTED, _NAMED_IN_UTF_8 = 0x1, 0x800


def members(data: bytes) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(name in _PACKAGE_PARTS for name in archive.namelist()):
        raise Problem(words.UNKNOWN_KIND)
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not entry.flag_bits & _NAMED_IN_UTF_8:
            with suppress(UnicodeError):  # macOS writes UTF-8, and does not say so.
                name = name.encode("cp437").decode()
        if not _CLUTTER.search(name):
            yield _member(archive, entry, name)


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Member:
    if entry.flag_bits & _ENCRYPTED:
        return Member(name, problem=words.ENCRYPTED)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile sets the others no limit.
        return Member(name, problem=words.UNKNOWN_COMPRESSION)
    entry.file_size = sys.maxsize  # The stated size may be false, so what comes out is measured.
    try:
        with archive.open(entry) as file:
            return Member(name, file.read(MAX_FILE_BYTES + 1))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        return Member(name, problem=words.DAMAGED)
