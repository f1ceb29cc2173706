"""Reads an EPUB. anydoc reads its text, after this has marked what is raised or struck and taken out what is hidden."""

import re

from lxml import etree

from ..found import Found
from .blocks import Blocks
from .looks import UNKNOWN, WHITE, Look, is_plain, marked
from .package import Element, Package, local_name
from .writer import Writer

_DECLARATIONS: dict[str, Look] = {
    r"display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*[0-3](?:\.\d+)?p[xt]": {"hidden": True},
    r"vertical-align\s*:\s*(?:super|text-top)|(?<![\w-])top\s*:\s*-[\d.]+em": {"raised": True},
    r"line-through": {"struck": True},
}
_TAGS: dict[str, Look] = {"sup": {"raised": True}}


def read(package: Package, writer: Writer) -> None:
    sheets = "".join(package.read(name).decode(errors="replace") for name in package.names if name.endswith(".css"))
    pages = {}
    for name in (name for name in package.names if name.endswith((".xhtml", ".html", ".htm"))):
        try:
            root = package.xml(name)
        except etree.XMLSyntaxError:
            root = etree.HTML(package.read(name))
        rules = _rules(sheets + "".join(style.text or "" for style in root.iter("{*}style")))
        # A rule that is not understood may put a colour behind any text.
        is_painted = any("fill" in look and not re.fullmatch(r"\w*(\.[\w-]+)?", name) for name, look in rules.items())
        page: Look = {"fill": UNKNOWN} if is_painted else {}
        for body in root.iter("{*}body"):
            _mark(body, page, rules, writer.found)
        pages[name] = etree.tostring(root, encoding="utf-8")
    Blocks(package.replaced(pages), "epub", writer).write()


def _rules(css: str) -> dict[str, Look]:
    """Returns the look that each selector gives. Only those like "sup", ".note" and "span.note" are ever looked up."""
    rules = dict(_TAGS)
    for rule in css.split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if look := _look(declarations):
            for selector in map(str.strip, selectors.rpartition("*/")[2].split(",")):
                rules[selector] = rules.get(selector, Look()) | look
    return rules


def _look(declarations: str) -> Look:
    look = Look()
    for pattern, meaning in _DECLARATIONS.items() if declarations else ():
        if re.search(pattern, declarations):
            look |= meaning
    if colour := re.search(r"(?<![\w-])color\s*:\s*#?(\w+)", declarations):
        look["colour"] = WHITE if colour[1].lower() in ("white", "fff") else colour[1]
    if re.search(r"background[\w-]*\s*:(?!\s*(?:none|transparent|white|#fff\b|#ffffff))", declarations, re.IGNORECASE):
        look["fill"] = UNKNOWN
    return look


def _mark(element: Element, outer: Look, rules: dict[str, Look], found: Found) -> None:
    tag, look = local_name(element), outer | _look(element.get("style", ""))
    for selector in (tag, *(f"{prefix}.{name}" for name in element.get("class", "").split() for prefix in ("", tag))):
        look |= rules.get(selector, {})
    if element.get("hidden") is not None:
        look["hidden"] = True
    for child in element.iterchildren("*"):
        _mark(child, look, rules, found)
    if not is_plain(look):
        element.text = marked(element.text or "", look, found)
        for child in element:
            child.tail = marked(child.tail or "", look, found)
