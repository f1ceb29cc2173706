"""Reads plain text, CSV and code."""

import chardet

from . import words
from .found import Found, Place, Problem, Section

TABLES = (".csv", ".tsv")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS = (*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257))), "gb18030", "big5")


def read(data: bytes, suffix: str, found: Found) -> None:
    encoding = chardet.detect(data, include_encodings=_UNICODE + _WINDOWS, max_bytes=len(data))["encoding"] or "utf-8"
    text, found.is_table = data.decode(encoding, "replace"), suffix in TABLES
    if (text.count("\0") + text.count("\ufffd")) * 20 > len(text):
        raise Problem(words.UNKNOWN_KIND)
    found.add(Section(text, Place(line=1)))
    if "\ufffd" in text:
        found.gaps.append(words.BAD_CHARACTERS)
    if not data.isascii() and not encoding.lower().startswith("utf"):
        found.remark = words.READ_AS.format(code_page=encoding)
