"""Reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, as a person sees them."""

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
_READERS = {"docx": "word", "pptx": "slides", "xlsx": "xlsx", "epub": "epub", "odt": "odf", "odp": "odf", "ods": "odf"}
"""The module that reads each kind of zip. It is imported only when needed, since the converter starts for each file."""
_NEWER = {"doc": ".docx", "ppt": ".pptx", "xlsx": ".xlsx"}


def read(data: bytes, kind: "anydoc.Format | None", found: Found) -> None:
    if kind is None:
        raise Problem(ENCRYPTED if _ENCRYPTED_STREAM in data else UNKNOWN_KIND)
    found.is_table = kind in ("xlsx", "ods")
    writer, is_compound = Writer(found), data.startswith(COMPOUND_FILE)
    try:
        if kind == "xlsx" and is_compound:
            import_module(".xls", __name__).read(data, writer)
        elif kind == "rtf":
            import_module(".rtf", __name__).read(data, writer)
        elif kind in _READERS and not is_compound and b"xl/workbook.bin" not in data:
            package = import_module(".package", __name__).Package(data)
            import_module(f".{_READERS[kind]}", __name__).read(package, writer)
        else:
            Blocks(data, kind, writer).write()
            found.gaps.append(words.OLD_FORMAT.format(suffix=_NEWER[kind]))
    except anydoc.EncryptedError:
        raise Problem(ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise Problem(TOO_COMPLEX) from None
    except anydoc.UnsupportedError:
        raise Problem(UNKNOWN_KIND) from None
    writer.flush()
