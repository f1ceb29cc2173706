"""Sets the converter's limits, picks a reader for the file, and prints what it finds."""

import gc
import json
import re
import resource
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from . import text, words
from .found import Found, Problem
from .members import Member, Unpacker, reason_for

_MAILS = (".eml", ".mbox", ".msg")
_PAGES = (".html", ".htm", ".xhtml")
_MAY_BE_PAGES = ("", ".doc", ".xls")
"""Many programs export a page under the name of an Office file."""
_OUTLOOK_PROPERTY = "__substg1.0_".encode("utf-16-le")


def _convert(data: bytes, suffix: str, found: Found) -> Iterable[Member]:
    """Reads a file by what it holds, and returns the files inside it. Its name only settles what that leaves open.

    A reader is imported when it is needed, since some take as long to import as a small file takes to read.
    """
    if not data.strip():
        raise Problem(words.EMPTY)
    if _is_mail(data, suffix):
        from . import mail

        return mail.read(data, found)
    if data.startswith(b"%PDF-"):
        return _read_pdf(data, found)
    import anydoc

    from . import images, office

    kind = anydoc.format_from_bytes(data)
    if kind == "pdf":
        return _read_pdf(data, found)
    if not kind and data.startswith(office.COMPOUND_FILE) and _OUTLOOK_PROPERTY in data:
        from . import outlook

        return outlook.read(data, found)
    if kind or data.startswith(office.COMPOUND_FILE):
        office.read(data, kind, found)
    elif image := images.try_open(data):
        images.read(image, found)
    elif _is_page(data, suffix):
        from . import html

        html.read(data, found)
        if not found.sections and not found.gaps:
            raise Problem(words.ONLY_MARKUP)
        found.remark = "; ".join(filter(None, (found.remark, words.AS_A_PAGE)))
    elif suffix in images.SUFFIXES or (anydoc.format_from_extension(suffix) and suffix not in text.TABLES):
        raise Problem(words.MISNAMED.format(suffix=suffix))
    elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        from . import archive

        return archive.members(data)
    else:
        text.read(data, suffix, found)
    return ()


def _read_pdf(data: bytes, found: Found) -> Iterable[Member]:
    from . import pdf

    pdf.read(data, found)
    return ()


def _is_mail(data: bytes, suffix: str) -> bool:
    """Under another name than a mail's, it is one only if it is encoded so that it could not be read as written."""
    start = data[: 2**16].removeprefix(b"\xef\xbb\xbf").lstrip().replace(b"\r", b"").lower()
    if not re.match(rb"from |[\w-]+:", start) or text.is_code(suffix):
        return False
    headers = b"\n" + start.partition(b"\n\n")[0]
    if suffix in _MAILS:
        return bool(re.search(rb"\n(from|to|subject|content-type):", headers))
    is_encoded = re.search(rb"\ncontent-(type:\s*multipart/|transfer-encoding:\s*(base64|quoted-printable))", headers)
    return bool(is_encoded) and b"\nfrom:" in headers


def _is_page(data: bytes, suffix: str) -> bool:
    if suffix in _MAY_BE_PAGES:
        return bool(re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table)\b", data))
    return suffix in _PAGES


def _outcome(data: bytes, suffix: str, characters: int, pictures: int, files: int) -> dict[str, object] | str:
    """Returns the fields of the file's `Document`, or the reason why it cannot be read within these limits."""
    found = Found(pictures)
    try:
        Unpacker(_convert, found, characters, files).read(data, suffix)
    except Exception as error:
        return reason_for(error)
    if words.TOO_MANY_PICTURES in found.gaps and not found.sections:
        return words.NO_ROOM_FOR_PICTURES
    return asdict(found) if found.sections else "; ".join(found.gaps) or words.EMPTY


def main() -> None:
    suffix, (characters, pictures, files, memory, seconds) = sys.argv[1], map(int, sys.argv[2:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, 2 * seconds))  # The first ends it with SIGXCPU.
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    gc.set_threshold(50_000)  # The readers make many small objects, and few cycles.
    outcome = _outcome(sys.stdin.buffer.read(), suffix, characters, pictures, files)
    sys.stdout.buffer.write(json.dumps(outcome, ensure_ascii=False).encode())


if __name__ == "__main__":
    main()
