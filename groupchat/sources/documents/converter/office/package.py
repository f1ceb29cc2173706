"""Opens the zip of XML parts that a newer Office file, an OpenDocument file or an EPUB is."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from lxml import etree

from ..found import Found, Problem
from ..words import DAMAGED, TOO_COMPLEX
from .words import UNREAD

Element = etree._Element
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
TRUE = ("1", "true", "on")
_MOST_BYTES, _MOST_BYTES_IN_A_TREE = 400 * 2**20, 100 * 2**20
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = {name.lower(): name for name in self._zip.namelist()}
        self.relations = cache(self._relations)
        if sum(entry.file_size for entry in self._zip.infolist()) > _MOST_BYTES:
            raise Problem(TOO_COMPLEX)

    def read(self, name: str) -> bytes:
        """Returns a part's bytes, or none if there is no such part."""
        return self._zip.read(self.names[name.lower()]) if name.lower() in self.names else b""

    def xml(self, name: str, without: bytes = b"") -> Element:
        """Parses a part, `without` one long element. A missing part is an empty tree."""
        data = self.read(name) or b"<missing/>"
        if without and (start := data.find(without + b">")) < (end := data.rfind(without + b">")):
            data = data[:start] + without + b"/" + data[end + len(without) :]
        if len(data) > _MOST_BYTES_IN_A_TREE:
            raise Problem(TOO_COMPLEX)
        if b"purl.oclc.org" in data[:2000]:  # Strict Open XML differs only in its namespaces.
            data = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", data)
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, recover=True)
        root = etree.fromstring(data, parser)
        for error in parser.error_log.filter_from_fatals():  # A careless namespace is not fatal, and loses no text.
            raise Problem(TOO_COMPLEX if error.type == etree.ErrorTypes.ERR_NO_MEMORY else DAMAGED)
        return root

    def stream(self, name: str, tag: str) -> Iterator[Element]:
        """Gives each element with this tag when it is complete, and then frees it."""
        file = self._zip.open(self.names[name.lower()]) if name.lower() in self.names else io.BytesIO(b"<missing/>")
        for _, element in etree.iterparse(file, tag=f"{{*}}{tag}", resolve_entities=False):
            yield element
            element.clear()

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """Returns the kind and the target of each of a part's relationships, by id."""
        folder, name = posixpath.split(part)
        return {
            each.get("Id", ""): (posixpath.basename(each.get("Type", "")), path_from(part, each.get("Target", "")))
            for each in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def target(self, part: str, relation: str | None) -> str:
        return self.relations(part).get(relation or "", ("", ""))[1]

    def related(self, part: str, kind: str) -> str:
        """Names the part of a kind, such as "styles", that belongs to another. The whole file's own part is ""."""
        return next((target for each, target in self.relations(part).values() if each == kind), "")

    def replaced(self, parts: dict[str, bytes], without: str = "\0") -> bytes:
        """Returns a copy of the file in which some parts have new content."""
        changed = {name.lower(): data for name, data in parts.items()}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for key, name in self.names.items():
                if without not in key:
                    copy.writestr(name, changed.get(key) or self.read(name))
        return file.getvalue()


def path_from(part: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(address))).lstrip("/")


def name_unread(root: Element, found: Found) -> None:
    """Adds a gap for each element that no reader here reads."""
    for element in root.iter(*(f"{{*}}{name}" for name in UNREAD)):
        name = local_name(element)
        if not name.endswith("End") or element.get("type", "none") != "none":  # A line's end may have no arrow.
            found.gaps.append(UNREAD[name])


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, path: str, name: str, default: str = "") -> str:
    """Returns an attribute of the first element at a path."""
    match = element.find(path)
    return default if match is None else match.get(name, default)


def become(element: Element, tag: str, text: str = "") -> None:
    """Empties an element and gives it a new tag and text. The text that follows it stays."""
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text
