"""Opens the zip of XML parts that a newer Office file, an OpenDocument file or an EPUB is."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from ..found import Problem
from ..words import TOO_COMPLEX

Element: TypeAlias = etree._Element
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
TRUE = ("1", "true", "on")
_MOST_BYTES = 400 * 2**20
_MOST_BYTES_IN_A_TREE = 100 * 2**20
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
LENIENT_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, recover=True)
_NAMESPACE_ERRORS = (etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE, etree.ErrorTypes.WAR_NS_URI)
"""Some programs write a namespace carelessly, which loses none of the text."""
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


class Package:
    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = {name.lower(): name for name in self.zip.namelist()}
        self._relations: dict[str, dict[str, tuple[str, str]]] = {}
        if sum(entry.file_size for entry in self.zip.infolist()) > _MOST_BYTES:
            raise Problem(TOO_COMPLEX)

    def read(self, name: str) -> bytes:
        """Returns a part's bytes, or none if there is no such part."""
        return self.zip.read(self.names[name.lower()]) if name.lower() in self.names else b""

    def xml(self, name: str) -> Element:
        """Parses a part, with the usual namespaces in place of Strict Open XML's. A missing part is an empty tree."""
        data = self.read(name) or b"<missing/>"
        if len(data) > _MOST_BYTES_IN_A_TREE:
            raise Problem(TOO_COMPLEX)
        if b"purl.oclc.org" in data[:2000]:
            data = _STRICT_NAMESPACE.sub(rb"http://schemas.openxmlformats.org/\1/2006/", data)
        try:
            return etree.fromstring(data, _PARSER)
        except etree.XMLSyntaxError as error:
            if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
                raise MemoryError from None
            if error.code in _NAMESPACE_ERRORS:
                return etree.fromstring(data, LENIENT_PARSER)
            raise

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """Returns the kind and the target of each of a part's relationships, by id."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            self._relations[part] = {}
            for relation in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
                target = relation.get("Target", "")
                if relation.get("TargetMode") != "External":
                    target = posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")
                self._relations[part][relation.get("Id", "")] = (posixpath.basename(relation.get("Type", "")), target)
        return self._relations[part]

    def target(self, part: str, relation: str | None) -> str:
        return self.relations(part).get(relation or "", ("", ""))[1]

    def related(self, part: str, kind: str) -> str:
        """Names the part of a kind, such as "styles", that belongs to another. The whole file's own part is ""."""
        return next((target for each, target in self.relations(part).values() if each == kind), "")

    def replaced(self, parts: Mapping[str, bytes]) -> bytes:
        """Returns a copy of the file in which some parts have new content."""
        changed = {name.lower(): data for name, data in parts.items()}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for key, name in self.names.items():
                copy.writestr(name, changed.get(key) or self.read(name))
        return file.getvalue()


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, path: str, name: str, default: str = "") -> str:
    """Returns an attribute of the first element at a path."""
    match = element.find(path)
    return default if match is None else match.get(name, default)


def each(root: Element, *tags: str) -> Iterator[Element]:
    """Goes through the elements with these tags. The caller may change the tree meanwhile."""
    return iter(list(root.iter(*tags)))


def become(element: Element, tag: str, text: str = "") -> None:
    """Empties an element and gives it a new tag and text. The text that follows it stays."""
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)
