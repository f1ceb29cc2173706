"""Reads a Word file. anydoc reads its text, after this has mended the XML where anydoc would misread it."""

from collections.abc import Iterable
from functools import partial

from lxml import etree

from . import drawings, words
from .blocks import Blocks
from .looks import UNKNOWN, WHITE, Look, in_font, is_plain, marked
from .package import TRUE, Element, Package, R, attribute, become, each, local_name, remove
from .writer import HEADER, Writer

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_VAL = W + "val"
_DELETIONS = (W + "del", W + "moveFrom")
_STYLE_NAMES = (W + "rStyle", W + "pStyle", W + "tblStyle")
_PROPERTIES = (W + "rPr", W + "pPr", W + "tcPr", W + "tblPr")
_SHAPES = ("/picture", "/wordprocessingShape", "/wordprocessingGroup", "/wordprocessingCanvas")
"""The kinds of graphic that anydoc reads."""
_BEHIND_TEXT = etree.XPath(".//*[@behindDoc='1' or @behindDoc='true' or contains(@style, 'z-index:-')]")
_BLOCKS_ON_A_PAGE = 20
_LEAST_BACKDROP = 2_000_000
"""A drawing in a header that is this high, in EMUs (about 5 cm), may lie behind the text of every page."""


def read(package: Package, writer: Writer) -> None:
    Blocks(_Mender(package, writer).mended(), "docx", writer).write()


class _Mender:
    def __init__(self, package: Package, writer: Writer) -> None:
        self._package, self._writer, self._found = package, writer, writer.found
        self._main = package.related("", "officeDocument") or "word/document.xml"
        styles = package.xml(package.related(self._main, "styles"))
        self._styles = {style.get(W + "styleId", ""): style for style in styles.iter(W + "style")}
        self._style_looks: dict[str, Look] = {}
        self._page = self._look_of(styles.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"))
        self._usual = self._style(attribute(styles, f"{W}style[@{W}type='paragraph'][@{W}default]", W + "styleId"))

    def mended(self) -> bytes:
        package, document = self._package, self._package.xml(self._main)
        if (colour := attribute(document, W + "background", W + "color", WHITE)) != "auto":
            self._page["fill"] = UNKNOWN if document.find(f"{W}background/*") is not None else colour
        headers = self._headers(document)
        self._mend(document, self._main)
        body = document.find(W + "body")
        if body is not None:
            body.insert(0, paragraph := etree.Element(W + "p"))
            paragraph.append(_run("".join(self._writer.later(partial(self._writer.aside, HEADER, h)) for h in headers)))
        parts = {self._main: document}
        for name in filter(None, (package.related(self._main, kind) for kind in ("footnotes", "endnotes"))):
            parts[name] = self._mend(package.xml(name), name)
        self._anchor_comments(parts.values())
        return package.replaced({name: etree.tostring(root, encoding="utf-8") for name, root in parts.items()})

    def _headers(self, document: Element) -> list[str]:
        """Returns the text of the headers and footers that some page shows."""
        settings = self._package.xml(self._package.related(self._main, "settings"))
        is_used = {"first": _is_on(document, W + "titlePg"), "even": _is_on(settings, W + "evenAndOddHeaders")}
        texts = []
        for reference in document.iter(W + "headerReference", W + "footerReference"):
            if is_used.get(reference.get(W + "type", ""), True):
                name = self._package.target(self._main, reference.get(R + "id"))
                header = self._mend(self._package.xml(name), name)
                pictures = self._writer.later(partial(self._write_header_pictures, header, name))
                texts.append(" ".join([*_text_of(header).split(), pictures]))
                if any(map(_is_backdrop, header.iter("{*}anchor"))):
                    self._page["fill"] = UNKNOWN
        return texts

    def _write_header_pictures(self, header: Element, name: str) -> None:
        """Writes the pictures that are too high to be a letterhead."""
        for frame in filter(_is_backdrop, header.iter("{*}anchor", "{*}inline")):
            drawings.write_pictures(frame, self._package, name, self._writer)

    def _anchor_comments(self, roots: Iterable[Element]) -> None:
        name = self._package.related(self._main, "comments")
        comments = {comment.get(W + "id"): comment for comment in self._mend(self._package.xml(name), name)}
        for reference in (reference for root in roots for reference in each(root, W + "commentReference")):
            if (comment := comments.pop(reference.get(W + "id"), None)) is not None:
                become(
                    reference, W + "t", self._writer.later(partial(self._writer.aside, "Comment", _text_of(comment)))
                )
        if comments:  # Word does not show a comment that is anchored nowhere.
            self._found.gaps.append(words.HIDDEN_TEXT)

    def _mend(self, root: Element, part: str) -> Element:
        _spell_out(root)
        runs = self._unusual_runs(root)
        backed = _blocks_before_a_drawing(root) if runs else set()
        for run in runs:
            self._mark(run, backed)
        _settle_paragraphs(root)
        self._replace_graphics(root, part)
        return root

    def _unusual_runs(self, root: Element) -> list[Element]:
        """Finds the runs that may not be plain. Working out the look of every run would take several times as long."""
        if not is_plain(self._page | self._usual):
            return list(root.iter(W + "r"))
        owners = [change for change in root.iter(*_DELETIONS) if len(change)]
        owners += root.iterfind(f".//{W}trPr/{W}del/../..")
        for properties in root.iter(*_PROPERTIES):
            look = self._look_of(properties)
            if look and (look.get("fill") or not is_plain(self._page | look)):
                owners += [owner for owner in [properties.getparent()] if owner is not None]
        return list(dict.fromkeys(run for owner in owners for run in owner.iter(W + "r")))

    def _mark(self, run: Element, backed: set[Element]) -> None:
        look = self._page | self._usual
        for outer in [*reversed(list(run.iterancestors())), run]:
            if outer in backed or outer.tag == W + "txbxContent":
                look["fill"] = UNKNOWN
            if outer.tag in _DELETIONS or (outer.tag == W + "tr" and outer.find(f"{W}trPr/{W}del") is not None):
                look["struck_twice"] = True
            if outer.tag in (W + "r", W + "p", W + "tc", W + "tbl"):
                look |= self._look_of(next(outer.iterchildren(*_PROPERTIES), None))
        for text in run.iterchildren(W + "t"):
            text.text = marked(text.text or "", look, self._found)
        for other in list(run.iterchildren(W + "drawing", W + "pict", W + "object", "{*}AlternateContent")):
            if look.get("hidden"):
                self._found.gaps.append(words.HIDDEN_SHAPES)
            if look.get("hidden") or next(run.iterancestors(*_DELETIONS), None) is not None:
                remove(other)
        if look.get("hidden"):
            etree.strip_elements(run, W + "footnoteReference", W + "endnoteReference")

    def _replace_graphics(self, root: Element, part: str) -> None:
        """Leaves to anydoc the pictures and text boxes that a page shows. Any other graphic is read here, or named."""
        for other in each(root, W + "object", W + "altChunk", W + "subDoc"):
            self._found.gaps.append(words.OBJECT)
            remove(other)
        if any(blip.get(R + "link") and not blip.get(R + "embed") for blip in root.iter(drawings.A + "blip")):
            self._found.gaps.append(words.LINKED_PICTURE)
        for drawing in each(root, W + "drawing"):
            kind = attribute(drawing, "*/{*}graphic/*", "uri")
            holder = next(drawing.iterancestors("{*}AlternateContent", W + "r"), drawing)
            holder = drawing if holder.tag == W + "r" else holder
            if attribute(drawing, "*/{*}docPr", "hidden") in TRUE:
                self._found.gaps.append(words.HIDDEN_SHAPES)
                remove(holder)
            elif kind.endswith(_SHAPES):
                etree.strip_attributes(drawing, "descr", "title")
                if drawings.has_arrows(drawing):
                    self._found.gaps.append(words.DRAWING)
            else:
                write = partial(drawings.write_graphic, drawing[0], self._package, part, self._writer)
                become(holder, W + "t", self._writer.later(write))
        for picture in each(root, W + "pict"):  # The older form of a drawing.
            if any("visibility:hidden" in shape.get("style", "") for shape in picture):
                self._found.gaps.append(words.HIDDEN_SHAPES)
                remove(picture)
            elif word_art := attribute(picture, "*/{*}textpath[@string]", "string"):
                become(picture, W + "t", f"{word_art} ")

    def _style(self, name: str) -> Look:
        if name not in self._style_looks:
            self._style_looks[name] = look = Look()
            if (style := self._styles.get(name)) is not None:
                look |= self._style(attribute(style, W + "basedOn", _VAL))
                for properties in style.iterchildren(*_PROPERTIES):
                    look |= self._look_of(properties)
                if style.find(f"{W}tblStylePr//{W}shd") is not None:
                    look["fill"] = UNKNOWN
        return self._style_looks[name]

    def _look_of(self, properties: Element | None) -> Look:
        look = Look()
        for setting in () if properties is None else properties:
            look |= self._style(setting.get(_VAL, "")) if setting.tag in _STYLE_NAMES else _setting_look(setting)
        return look


def _setting_look(setting: Element) -> Look:
    value = setting.get(_VAL, "1")
    match local_name(setting):
        case "vanish":
            return {"hidden": value in TRUE}
        case "strike":
            return {"struck": value in TRUE}
        case "dstrike" if value in TRUE:
            return {"struck_twice": True}
        case "vertAlign":
            return {"raised": value == "superscript"}
        case "position" if value.isdigit() and int(value) >= 4:  # In half points. Less only aligns a symbol.
            return {"raised": True}
        case "sz" if value.isdigit():
            return {"points": int(value) / 2}
        case "rFonts" if font := setting.get(W + "ascii"):
            return {"font": font}
        case "color":
            return {"colour": value}
        case "highlight" if value != "none":
            return {"fill": {"white": WHITE, "black": "000000"}.get(value, UNKNOWN)}
        case "shd" if value not in ("clear", "nil", "1"):
            return {"fill": UNKNOWN}
        case "shd" if (fill := setting.get(W + "fill", "auto")) != "auto":
            return {"fill": fill}
    return {}


def _spell_out(root: Element) -> None:
    """Turns into ordinary text what anydoc would drop: hyphens, symbols, form fields and tracked deletions."""
    for element in each(root, W + "noBreakHyphen", W + "sym", W + "delText"):
        symbol = in_font(chr(int(element.get(W + "char", "2D"), 16)), element.get(W + "font", ""))
        become(element, W + "t", (element.text or "") if element.tag == W + "delText" else symbol)
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    for field in each(root, W + "checkBox", W + "ddList"):
        if field.tag == W + "checkBox":
            state = W + "checked" if field.find(W + "checked") is not None else W + "default"
            text = "☒" if _is_on(field, state) else "☐"
        else:
            chosen = int(attribute(field, W + "result", _VAL) or attribute(field, W + "default", _VAL, "0"))
            text = attribute(field, f"{W}listEntry[{chosen + 1}]", _VAL)
        next(field.iterancestors(W + "fldChar")).addprevious(_run(text)[0])
    etree.strip_elements(root, W + "sdtPr", W + "sdtEndPr", W + "rt", W + "rubyPr")
    for ruby in each(root, W + "ruby"):
        become(ruby, W + "t", "".join(text.text or "" for text in ruby.iter(W + "t")))
    etree.strip_tags(root, W + "sdt", W + "sdtContent", W + "customXml")


def _settle_paragraphs(root: Element) -> None:
    """Takes the number from a paragraph that is hidden or deleted, and lets anydoc read the deletions, now marked."""
    for sign in each(root, W + "vanish", *_DELETIONS):
        outer = list(sign.iterancestors())[:3]
        if [local_name(element) for element in outer] == ["rPr", "pPr", "p"] and sign.get(_VAL, "1") in TRUE:
            if not any(text.text for text in outer[2].iterfind(f"{W}r/{W}t")):
                etree.strip_elements(outer[1], W + "numPr")
                etree.SubElement(etree.SubElement(outer[1], W + "numPr"), W + "numId", {_VAL: "0"})
        elif sign.tag in _DELETIONS:
            sign.tag = W + "ins"


def _blocks_before_a_drawing(root: Element) -> set[Element]:
    """Finds the paragraphs and tables that may be on one page with a drawing that lies behind the text."""
    blocks = root.findall(f"{W}body/*")
    drawn = (at for at, block in enumerate(blocks) if _BEHIND_TEXT(block))
    return {block for at in drawn for block in blocks[max(0, at - _BLOCKS_ON_A_PAGE) : at + _BLOCKS_ON_A_PAGE]}


def _is_backdrop(frame: Element) -> bool:
    return int(attribute(frame, "{*}extent", "cy", "0")) > _LEAST_BACKDROP


def _is_on(root: Element, tag: str) -> bool:
    return any(setting.get(_VAL, "1") in TRUE for setting in root.iter(tag))


def _run(text: str) -> Element:
    etree.SubElement(run := etree.Element(W + "r"), W + "t").text = text
    return run


def _text_of(element: Element) -> str:
    """Returns the words of a header or a comment. A text box is there twice, the second time as a fallback."""
    etree.strip_elements(element, "{*}Fallback")
    breaks = {W + "p": "\n", W + "br": "\n", W + "tab": " ", W + "ptab": " "}
    return "".join(breaks.get(str(each.tag), each.text or "") for each in element.iter(W + "t", *breaks))
