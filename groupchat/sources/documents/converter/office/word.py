"""Reads a Word file. anydoc reads its text, after this has mended the XML where anydoc would misread it."""

from lxml import etree

from .. import images
from ..looks import UNKNOWN, WHITE, Look, marked
from ..words import HEADER
from ..writer import Writer
from . import drawings, words
from .blocks import Blocks
from .package import TRUE, Element, Package, R, attribute, become, local_name, name_unread

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_VAL, _TEXT = W + "val", W + "t"
_TEXTS, _DELETIONS = (_TEXT, W + "delText"), (W + "del", W + "moveFrom")
_PROPERTIES = {W + "rPr", W + "pPr", W + "tcPr", W + "trPr", W + "tblPr"}
_GRAPHICS = (W + "drawing", W + "pict", W + "object")
_ATTACHMENTS = {*_GRAPHICS, W + "footnoteReference", W + "endnoteReference"}
_BEHIND_TEXT = etree.XPath("//@behindDoc[. = '1' or . = 'true']/.. | //@style[contains(., 'z-index:-')]/..")
_HIGHEST_LETTERHEAD = 2_000_000
"""In EMUs, about 5 cm. A higher drawing in a header is no mere decoration, and may lie behind every page's text."""


def read(package: Package, writer: Writer) -> None:
    Blocks(_Mender(package, writer).mended(), "docx", writer).write()


class _Mender:
    def __init__(self, package: Package, writer: Writer) -> None:
        self._package, self._writer, self._found = package, writer, writer.found
        self._main = package.related("", "officeDocument") or "word/document.xml"
        styles = package.xml(package.related(self._main, "styles"))
        self._styles = {style.get(W + "styleId", ""): style for style in styles.iter(W + "style")}
        self._style_looks: dict[str, Look] = {}
        usual = attribute(styles, f"{W}style[@{W}type='paragraph'][@{W}default]", W + "styleId")
        self._page = self._look_of(styles.findall(f"{W}docDefaults/*/{W}rPr/*")) | self._style(usual)

    def mended(self) -> bytes:
        package, document = self._package, self._package.xml(self._main)
        if (colour := attribute(document, W + "background", W + "color", "auto")) != "auto":
            self._page["fill"] = UNKNOWN if document.find(f"{W}background/*") is not None else colour
        self._write_headers(document)
        notes = filter(None, (package.related(self._main, kind) for kind in ("footnotes", "endnotes")))
        parts = {self._main: document} | {name: package.xml(name) for name in notes}
        name = package.related(self._main, "comments")
        comments = {comment.get(W + "id"): _text_of(comment) for comment in self._mend(package.xml(name), name)}
        for name, root in parts.items():
            for reference in list(self._mend(root, name).iter(W + "commentReference")):
                comment = comments.get(reference.get(W + "id"), "")
                become(reference, _TEXT, self._writer.later(self._writer.aside, "Comment", comment))
        return package.replaced({name: etree.tostring(root, encoding="utf-8") for name, root in parts.items()})

    def _write_headers(self, document: Element) -> None:
        """Writes the headers and footers that some page shows."""
        settings = self._package.xml(self._package.related(self._main, "settings"))
        is_used = {"first": _is_on(document, W + "titlePg"), "even": _is_on(settings, W + "evenAndOddHeaders")}
        for reference in document.iter(W + "headerReference", W + "footerReference"):
            if is_used.get(reference.get(W + "type", ""), True):
                header = self._package.xml(name := self._package.target(self._main, reference.get(R + "id")))
                frames = header.iter("{*}anchor", "{*}inline")
                high = [each for each in frames if int(attribute(each, "{*}extent", "cy", "0")) > _HIGHEST_LETTERHEAD]
                if not high:
                    etree.strip_elements(header, "{*}blip")
                elif any(self._may_be_dark(drawing, name) for drawing in high):
                    self._page["fill"] = UNKNOWN
                self._writer.aside(HEADER, _text_of(self._mend(header, name)))

    def _mend(self, root: Element, part: str) -> Element:
        self._spell_out(root)
        dark = (drawing for drawing in _BEHIND_TEXT(root) if self._may_be_dark(drawing, part))
        blocks = root.findall(f"{W}body/*") or [root]
        for block, look in drawings.over_backdrops(blocks, dark, self._page):
            self._mark([block], look)
        for sign in list(root.iter(W + "vanish", *_DELETIONS)):
            _drop_number(sign)
        etree.strip_tags(root, *_DELETIONS)
        name_unread(root, self._found)
        for graphic in list(root.iter(*_GRAPHICS)):
            self._replace_graphic(graphic, part)
        return root

    def _may_be_dark(self, drawing: Element, part: str) -> bool:
        """Whether white text could show on a drawing. It cannot on a picture that is pale, as a letterhead is."""
        data = self._package.read(self._package.target(part, attribute(drawing, ".//{*}blip", R + "embed")))
        return not images.is_pale(data)

    def _spell_out(self, root: Element) -> None:
        """Turns into ordinary text what anydoc would drop: hyphens, symbols and checkboxes."""
        for sign in list(root.iter(W + "noBreakHyphen", W + "sym")):
            character = chr(int(sign.get(W + "char", "2D"), 16))
            become(sign, _TEXT, marked(character, {"font": sign.get(W + "font", "")}, self._found))
        for box in list(root.iter(W + "checkBox")):
            next(box.iterancestors(W + "fldChar")).addprevious(text := etree.Element(_TEXT))
            text.text = "☒" if _is_on(box, W + ("default" if box.find(W + "checked") is None else "checked")) else "☐"
        etree.strip_elements(root, W + "sdtPr", W + "sdtEndPr")
        etree.strip_tags(root, W + "sdt", W + "sdtContent", W + "customXml")

    def _mark(self, children: Element | list[Element], look: Look) -> None:
        """Marks all the text in some elements, given the look that they inherit."""
        for child in children:
            if (tag := child.tag) in _TEXTS:
                child.tag, child.text = _TEXT, marked(child.text, look, self._found)
            elif tag in _PROPERTIES:
                look = look | self._look_of(child)
            elif tag in _DELETIONS:
                self._mark(child, look | {"deleted": True})
            elif tag in _ATTACHMENTS and (look.get("hidden") or look.get("deleted")):
                self._found.gaps.append(words.HIDDEN_SHAPES)
                become(child, _TEXT)
            else:  # Anything may be behind a text box.
                self._mark(child, {"fill": UNKNOWN} if tag in _GRAPHICS else look)

    def _replace_graphic(self, graphic: Element, part: str) -> None:
        """Leaves text boxes and the older form of a picture to anydoc, and puts a mark in place of other graphics."""
        holder = next(graphic.iterancestors("{*}AlternateContent", W + "r"), graphic)
        holder, style = graphic if holder.tag == W + "r" else holder, attribute(graphic, "*[@style]", "style")
        if attribute(graphic, "*/{*}docPr", "hidden") in TRUE or "visibility:hidden" in style:
            self._found.gaps.append(words.HIDDEN_SHAPES)
            become(holder, _TEXT)
        elif (word_art := attribute(graphic, "*/{*}textpath[@string]", "string")) or graphic.tag == W + "object":
            become(holder, _TEXT, word_art)
        elif graphic.tag == W + "pict" or graphic.find(f".//{W}txbxContent") is not None:
            etree.strip_attributes(graphic, "descr", "title")
        elif len(graphic):
            mark = self._writer.later(drawings.write_graphic, graphic[0], self._package, part, self._writer)
            become(holder, _TEXT, mark)

    def _style(self, name: str) -> Look:
        if name not in self._style_looks:
            self._style_looks[name] = look = Look()
            if (style := self._styles.get(name)) is not None:
                look |= self._style(attribute(style, W + "basedOn", _VAL)) | self._look_of(style.findall("*/*"))
                if style.find(f"{W}tblStylePr//{W}shd") is not None:
                    look["fill"] = UNKNOWN
        return self._style_looks[name]

    def _look_of(self, settings: Element | list[Element]) -> Look:
        look = Look()
        for setting in settings:
            name, value = local_name(setting), setting.get(_VAL, "1")
            look |= self._style(value) if name.endswith("Style") else _setting_look(setting, name, value)
        return look


def _setting_look(setting: Element, name: str, value: str) -> Look:
    match name:
        case "vanish":
            return {"hidden": value in TRUE}
        case "del":
            return {"deleted": True}
        case "strike" | "dstrike" if name == "strike" or value in TRUE:
            return {"struck": value in TRUE}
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


def _drop_number(sign: Element) -> None:
    """Takes the number from a paragraph, if this is the sign that its end is hidden or deleted and it has no text."""
    outer = list(sign.iterancestors())[:3]
    is_at_the_end = [local_name(element) for element in outer] == ["rPr", "pPr", "p"] and sign.get(_VAL, "1") in TRUE
    if is_at_the_end and not any(text.text for text in outer[2].iterfind(f"{W}r/{W}t")):
        etree.strip_elements(outer[1], W + "numPr")
        etree.SubElement(etree.SubElement(outer[1], W + "numPr"), W + "numId", {_VAL: "0"})


def _is_on(root: Element, tag: str) -> bool:
    return any(setting.get(_VAL, "1") in TRUE for setting in root.iter(tag))


def _text_of(element: Element) -> str:
    """Returns the words of a header or a comment. A text box is there twice, the second time as a fallback."""
    etree.strip_elements(element, "{*}Fallback")
    breaks = {W + "p": "\n", W + "br": "\n", W + "tab": " ", W + "ptab": " "}
    return "".join(breaks.get(str(each.tag), each.text or "") for each in element.iter(_TEXT, *breaks))
