"""Reads plain text, CSV and code."""

import chardet

from . import words
from .found import Found, Problem

TABLES = (".csv", ".tsv")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS = (*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257))), "gb18030", "big5")


def read(data: bytes, suffix: str, found: Found) -> None:
    encoding = chardet.detect(data, include_encodings=_UNICODE + _WINDOWS, max_bytes=len(data))["encoding"] or "utf-8"
    found.text, found.is_table = data.decode(encoding, "replace"), suffix in TABLES
    if (found.text.count("\0") + found.text.count("\ufffd")) * 20 > len(found.text):
        raise Problem(words.UNKNOWN_KIND)
    if "\ufffd" in found.text:
        found.gaps.append(words.BAD_CHARACTERS)
    if not data.isascii() and not encoding.lower().startswith("utf"):
        found.remark = words.READ_AS.format(code_page=encoding)
