"""Reads an EPUB as the web pages that it is made of."""

from urllib.parse import unquote

from lxml import etree

from .. import html
from ..found import Problem
from ..words import ENCRYPTED
from ..writer import Writer
from .package import Package, attribute, path_from


def read(package: Package, writer: Writer) -> None:
    if package.read("META-INF/rights.xml"):
        raise Problem(ENCRYPTED)
    main = attribute(package.xml("META-INF/container.xml"), ".//{*}rootfile", "full-path")
    book = package.xml(main)
    parts = {item.get("id"): path_from(main, item.get("href", "")) for item in book.iter("{*}item")}
    for part in (parts[entry.get("idref")] for entry in book.iter("{*}itemref")):
        # XHTML may close a tag as in `<title/>`, which the HTML reader would take to swallow the rest of the page.
        page = etree.HTML(package.read(part), etree.HTMLParser(encoding="utf-8"))
        for link in page.iterfind(".//link[@rel='stylesheet']"):
            link.tag, link.text = "style", package.read(path_from(part, link.get("href", ""))).decode(errors="replace")
        addresses = (image.get("src", "").strip() for image in page.iter("img"))
        pictures = {unquote(address): package.read(path_from(part, address)) for address in addresses}
        html.read(etree.tostring(page, method="html", encoding="utf-8"), writer.found, "utf-8", pictures)
