"""Reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, as a person sees them."""

import re
from importlib import import_module

import anydoc

from ..found import Found, Problem
from ..words import ENCRYPTED, TOO_COMPLEX, UNKNOWN_KIND
from ..writer import Writer
from . import words
from .blocks import Blocks

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the old Office formats begin, and so does a newer one that is encrypted."""
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_READERS = {"docx": "word", "pptx": "slides", "xlsx": "xlsx", "odt": "odf", "odp": "odf", "ods": "odf"}
"""The module that reads each kind of zip. It is imported only when needed, since the converter starts for each file."""
_NEWER = {"doc": ".docx", "rtf": ".docx", "ppt": ".pptx", "xlsx": ".xlsx", "epub": "a PDF"}
_RTF_STYLE = rb"\{(?:\\\*)?\\c?s\d[^{}]*;\}"
_MISREAD_IN_RTF = rb"\\(?:v|fs[0-6]|super|up[1-9]\d*|deleted|striked1|(?:head|foot)er[lrf]?|annotation|object)\b"


def read(data: bytes, kind: "anydoc.Format | None", found: Found) -> None:
    if kind is None:
        raise Problem(ENCRYPTED if _ENCRYPTED_STREAM in data else UNKNOWN_KIND)
    found.is_table = kind in ("xlsx", "ods")
    writer, is_compound = Writer(found), data.startswith(COMPOUND_FILE)
    try:
        if kind == "xlsx" and is_compound:
            import_module(".xls", __name__).read(data, writer)
        elif kind in _READERS and not is_compound and b"xl/workbook.bin" not in data:
            package = import_module(".package", __name__).Package(data)
            import_module(f".{_READERS[kind]}", __name__).read(package, writer)
        else:
            Blocks(data, kind, writer).write()
            if kind != "rtf" or _may_be_misread(data):
                found.gaps.append(words.OLD_FORMAT.format(suffix=_NEWER[kind]))
    except anydoc.EncryptedError:
        raise Problem(ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise Problem(TOO_COMPLEX) from None
    except anydoc.UnsupportedError:
        raise Problem(UNKNOWN_KIND) from None
    writer.flush()


def _may_be_misread(rtf: bytes) -> bool:
    """Whether an RTF file has white text, or a control word that anydoc passes over, outside its list of styles."""
    colours = rtf.partition(rb"\colortbl")[2].partition(b"}")[0].split(b";")
    whites = [rb"\\cf%d\b" % at for at, colour in enumerate(colours) if len(re.findall(rb"2[45]\d", colour)) == 3]
    return bool(re.search(b"|".join([_MISREAD_IN_RTF, *whites]), re.sub(_RTF_STYLE, b"", rtf)))
