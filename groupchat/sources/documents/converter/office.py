"""Reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import anydoc

from . import images, words
from .found import Found, Problem, Section

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the old Office formats begin, and so does a newer one that is encrypted."""
_LEAST_SIDE = 150
"""A picture is taken for a logo or an icon if either side is shorter."""
_WORKBOOKS = ("xlsx", "ods")
_SHEETS = r"xl/worksheets/[^/]+\.xml"
_LEFT_OUT_OF_WORKBOOKS = (
    (words.HIDDEN_CELLS, r"xl/workbook\.xml", rb"<sheet\s[^>]*state=.(?:veryH|h)idden"),
    (words.HIDDEN_CELLS, _SHEETS, rb"<(?:row|col)\s[^>]*hidden=.(?:1|true)"),
    (words.UNSAVED_FORMULAS, _SHEETS, rb'<c (?![^>]*t="str")[^>]*><f[ >][^<]*</f>(?:<v ?/>|<v></v>)?</c>'),
    (words.CHARTS_LEFT_OUT, r"xl/(?:charts|media)/.+|Pictures/.+|Object \d+/content\.xml", rb"\A"),
)
"""A gap, the parts of the file to look for it in, and what shows it there."""
_PARTS_ANYDOC_SKIPS = (
    ("Comment", r"(?:word|xl|ppt)/comments.*\.xml", ("comment", "cm")),
    ("Header or footer", r"word/(?:header|footer)\d*\.xml", ("p",)),
)
"""What anydoc passes over: a label, the parts of the file that hold it, and its elements there."""


def read(data: bytes, kind: str | None, found: Found) -> None:
    try:
        text, found.is_table = anydoc.to_markdown_bytes(data, ocr="reject"), kind in _WORKBOOKS
        assets = [] if found.is_table else anydoc.to_document(data).assets
    except anydoc.EncryptedError:
        raise Problem(words.ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise Problem(words.TOO_COMPLEX) from None
    except anydoc.UnsupportedError:
        raise Problem(words.UNKNOWN_KIND) from None
    found.add(Section(text))
    for number, asset in enumerate((asset for asset in assets if asset.media_type.startswith("image/")), 1):
        try:
            if (image := images.try_open(asset.data)) is None:
                found.gaps.append(words.BAD_PICTURE)
            elif min(image.size) >= _LEAST_SIDE:
                found.add_picture(f"picture {number}", image.copy)
        except OSError:
            found.gaps.append(words.BAD_PICTURE)
    if data.startswith(b"PK"):
        _rest_of_the_package(zipfile.ZipFile(io.BytesIO(data)), text, found)


def _rest_of_the_package(package: zipfile.ZipFile, shown: str, found: Found) -> None:
    def parts(pattern: str) -> Iterator[bytes]:
        return (package.read(name) for name in package.namelist() if re.fullmatch(pattern, name))

    for gap, names, sign in _LEFT_OUT_OF_WORKBOOKS if found.is_table else ():
        if any(re.search(sign, part) for part in parts(names)):
            found.gaps.append(gap)
    if found.is_table and _is_rounded(parts(_SHEETS), shown):
        found.remark = words.ROUNDED
    extras = []
    for label, names, tags in _PARTS_ANYDOC_SKIPS:
        for element in (each for part in parts(names) for each in ElementTree.fromstring(part).iter()):
            if element.tag.rpartition("}")[2] in tags and (text := "".join(element.itertext()).strip()):
                cell = f" on {element.get('ref')}" if element.get("ref") else ""
                extras.append(f"[{label}{cell}: {text}]")
    found.add(Section("\n".join(dict.fromkeys(extras))))


def _is_rounded(sheets: Iterator[bytes], text: str) -> bool:
    """Whether some cell holds digits that the text lacks, since that has numbers as their sheet shows them."""

    def digits(number: str) -> str:
        return re.sub(r"\D", "", number).strip("0")

    shown = {digits(number[0]) for number in re.finditer(r"\d[\d,.]*", text)}
    held = (float(value[1]) for sheet in sheets for value in re.finditer(rb"<v>-?(\d+\.\d+)</v>", sheet))
    return any(digits(f"{value:.14e}".partition("e")[0]) not in shown for value in held)
