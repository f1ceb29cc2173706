"""Reads an OpenDocument text, presentation or spreadsheet.

anydoc reads a text, after this has mended the XML where anydoc would misread it. A presentation is made into a text.
"""

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from lxml import etree

from ..found import Place, Problem
from ..words import ENCRYPTED
from . import ods, words
from .blocks import Blocks
from .boxes import Box, backdrop
from .looks import UNKNOWN, WHITE, Look, marked
from .odf_lists import number_items
from .odf_styles import (
    DRAW,
    FORM,
    OFFICE,
    PRESENTATION,
    STYLE,
    SVG,
    TABLE,
    TEXT,
    Styles,
    look_of,
    points,
    settings_of,
    text_of,
)
from .package import Element, Package, attribute, become, each, local_name
from .writer import HEADER, Writer

_HREF = "{http://www.w3.org/1999/xlink}href"
_OLDER_DISPLAY = "{http://openoffice.org/2010/draw}display"
_SHAPES = tuple(
    DRAW + kind
    for kind in (
        "frame",
        "custom-shape",
        "rect",
        "ellipse",
        "circle",
        "polygon",
        "path",
        "line",
        "connector",
        "caption",
    )
)
_HEADERS = tuple(STYLE + f"{part}{pages}" for part in ("header", "footer") for pages in ("", "-left", "-first"))
_FOOTER_CLASSES = ("header", "footer", "date-time")
_PRINTED_FIELDS = ("sheet-name", "page-number", "page-count", "date", "time", "file-name", "title")
_BLOCKS_ON_A_PAGE = 20


def read(package: Package, writer: Writer) -> None:
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise Problem(ENCRYPTED)
    if mended := _Reader(package, writer).read():
        Blocks(mended, "odp" if b"presentation" in package.read("mimetype") else "odt", writer).write()


class _Reader:
    def __init__(self, package: Package, writer: Writer) -> None:
        self._package, self._writer, self._gaps = package, writer, writer.found.gaps
        self._content, self._shared = package.xml("content.xml"), package.xml("styles.xml")
        self._styles = Styles(writer.found, self._shared, self._content)
        self._master_styles = Styles(writer.found, self._shared)
        self._masters = {page.get(STYLE + "name"): page for page in self._shared.iter(STYLE + "master-page")}
        layouts = self._shared.iter(STYLE + "page-layout")
        self._layouts = {layout.get(STYLE + "name"): settings_of(layout) for layout in layouts}

    def read(self) -> bytes | None:
        """Writes a spreadsheet. For a text or a presentation, returns the mended file."""
        body = self._content.findall(f"{OFFICE}body/*")[0]
        self._spell_out(body)
        self._spell_out(self._shared)
        if body.tag == OFFICE + "spreadsheet":
            ods.write(body, self._styles, self._writer, self._write_shapes)
            self._write_sheet_headers(body)
            return None
        if body.tag == OFFICE + "text":
            self._mark_text(body)
        else:
            self._flatten_slides(body)
        number_items(body, self._shared, self._content)
        etree.strip_tags(body, TEXT + "list", TEXT + "list-item", TEXT + "list-header")
        for note in each(body, OFFICE + "annotation"):
            become(note, TEXT + "span", self._writer.later(partial(self._writer.aside, "Comment", text_of(note))))
        for shape in reversed(list(body.iter(*_SHAPES))):
            self._mend_shape(shape)
        return self._package.replaced({"content.xml": etree.tostring(self._content, encoding="utf-8")})

    def _spell_out(self, root: Element) -> None:
        """Takes out what is hidden, and turns into ordinary text the spaces, tracked deletions and form controls."""
        etree.strip_elements(root, SVG + "title", SVG + "desc", TEXT + "ruby-text", with_tail=False)
        for space in each(root, TEXT + "s", TEXT + "tab", TEXT + "line-break"):
            space.text = "\n" if space.tag == TEXT + "line-break" else " "
        changes = {change.get(TEXT + "id"): change for change in root.iter(TEXT + "changed-region")}
        for point in each(root, TEXT + "change"):
            deletion = changes.get(point.get(TEXT + "change-id"), point)
            etree.strip_elements(deletion, OFFICE + "change-info")
            is_inline = next(point.iterancestors(TEXT + "p", TEXT + "h"), None) is not None
            struck = marked(text_of(deletion), {"struck": True}, self._writer.found)
            become(point, TEXT + "span" if is_inline else TEXT + "p", struck)
        etree.strip_elements(root, TEXT + "tracked-changes", TABLE + "tracked-changes")
        etree.strip_tags(root, TEXT + "numbered-paragraph")
        for field in each(root, "{*}fieldmark"):
            if any(value.endswith("FORMCHECKBOX") for value in field.values()):
                become(field, TEXT + "span", "☒" if any("true" in setting.values() for setting in field) else "☐")
        controls = {control.get(FORM + "id"): control for control in root.iterfind(f".//{FORM}form/*")}
        for frame in each(root, DRAW + "control"):
            is_inline = next(frame.iterancestors(TEXT + "p", TEXT + "h"), None) is not None
            text = _control_text(controls.get(frame.get(DRAW + "control"), frame))
            become(frame, TEXT + "span" if is_inline else TEXT + "p", text)
        for element in each(
            root, TEXT + "section", TEXT + "hidden-text", TEXT + "hidden-paragraph", DRAW + "g", *_SHAPES
        ):
            if element.get(DRAW + "display", element.get(_OLDER_DISPLAY)) in ("none", "printer"):
                self._gaps.append(words.HIDDEN_SHAPES)
                become(element, TEXT + "span")
            elif element.get(TEXT + "display") == "none" or element.get(TEXT + "is-hidden") == "true":
                self._gaps.append(words.HIDDEN_TEXT)
                is_whole = element.tag == TEXT + "hidden-paragraph"
                become(next(element.iterancestors(TEXT + "p", TEXT + "h")) if is_whole else element, TEXT + "span")

    def _mark_text(self, body: Element) -> None:
        fills = {look_of(layout).get("fill", WHITE) for layout in self._layouts.values()} or {WHITE}
        page: Look = {"fill": fills.pop() if len(fills) == 1 else UNKNOWN}
        blocks = list(body)
        drawn = (at for at, block in enumerate(blocks) if any(map(self._is_behind_text, block.iter(*_SHAPES))))
        backed = {near for at in drawn for near in range(at - _BLOCKS_ON_A_PAGE, at + _BLOCKS_ON_A_PAGE)}
        for at, block in enumerate(blocks):
            self._styles.mark(block, {"fill": UNKNOWN} if at in backed else page)
            if block.tag == TEXT + "p" and "is-title" in self._styles.settings(block):
                block.tag = TEXT + "h"  # It is the document's title, which has no number.
                block.set(TEXT + "is-list-header", "true")
            elif str(block.tag).startswith(DRAW):
                block.addprevious(paragraph := etree.Element(TEXT + "p"))
                paragraph.append(block)
        self._write_headers(self._shared, page)

    def _write_sheet_headers(self, body: Element) -> None:
        """Writes what is printed above and below the sheets, without fields such as the page's number."""
        self._writer.move_to(Place())
        etree.strip_elements(self._shared, *(TEXT + field for field in _PRINTED_FIELDS), with_tail=False)
        for name in dict.fromkeys(self._styles.settings(table).get("master-page-name") for table in body):
            if name in self._masters:
                self._write_headers(self._masters[name], {})

    def _write_headers(self, holder: Element, page: Look) -> None:
        for header in holder.iter(*_HEADERS):
            if header.get(STYLE + "display") != "false":
                self._master_styles.mark(header, {"fill": UNKNOWN} if header.find(f".//{DRAW}*") is not None else page)
                self._writer.aside(HEADER, " ".join(text_of(header).split()))

    def _is_behind_text(self, shape: Element) -> bool:
        settings = self._styles.settings(shape)
        return settings.get("wrap") == "run-through" and settings.get("run-through") == "background"

    def _flatten_slides(self, body: Element) -> None:
        """Makes a text of a presentation, with a mark where each slide begins."""
        footers = {each.get(PRESENTATION + "name"): each.text or "" for each in body.iter(PRESENTATION + "footer-decl")}
        pages = body.findall(DRAW + "page")
        become(body, OFFICE + "text")
        for number, page in enumerate(pages, 1):
            if self._styles.settings(page).get("visibility") == "hidden":
                self._gaps.append(words.HIDDEN_SLIDES)
                continue
            master = self._masters.get(page.get(DRAW + "master-page-name"), etree.Element("missing"))
            shapes = list(self._marked_shapes(page, master))
            titles = [shape for shape in shapes if shape.get(PRESENTATION + "class") == "title"]
            self._append(body, partial(self._writer.slide, number, " ".join(map(text_of, titles))))
            for shape in shapes:
                if shape.get(PRESENTATION + "class") not in ("title", "page-number", *_FOOTER_CLASSES):
                    etree.SubElement(body, TEXT + "p").append(shape)
            fixed = [shape for shape in master.iterchildren(*_SHAPES) if not shape.get(PRESENTATION + "class")]
            fixed += [shape for shape in shapes if shape.get(PRESENTATION + "class") in _FOOTER_CLASSES]
            asides = [(HEADER, footers.get(page.get(PRESENTATION + "use-footer-name"), ""))]
            asides += [(HEADER, text_of(shape)) for shape in fixed if shape.find(f".//{TEXT}page-number") is None]
            for notes in page.iterfind(f"{PRESENTATION}notes/{DRAW}frame"):
                if notes.get(PRESENTATION + "class", "notes") == "notes":
                    self._styles.mark(notes, {})
                    asides.append(("Speaker notes", text_of(notes)))
            asides += [("Comment", text_of(comment)) for comment in page.iterchildren("{*}annotation")]
            for label, text in asides:
                self._append(body, partial(self._writer.aside, label, text))

    def _append(self, body: Element, write: Callable[[], None]) -> None:
        etree.SubElement(body, TEXT + "p").text = self._writer.later(write)

    def _marked_shapes(self, page: Element, master: Element) -> Iterator[Element]:
        """Gives the shapes that are on a slide, with their text marked."""
        layout = self._layouts.get(master.get(STYLE + "page-layout-name"), {})
        screen = Box(0, 0, *(points(layout.get(side, "")) or float("inf") for side in ("page-width", "page-height")))
        background = (self._master_styles.look(master) | self._styles.look(page)).get("fill", WHITE)
        painted = [_box(shape) for shape in _shapes_on(master) if _is_painted(shape, self._master_styles)]
        for shape in _shapes_on(page):
            box = _box(shape)
            if box is None or box.touches(screen):
                self._styles.mark(shape, {"fill": backdrop(box, painted, background)})
                painted += [box] * _is_painted(shape, self._styles)
                yield shape
            elif text_of(shape).strip() or shape.tag == DRAW + "frame":
                self._gaps.append(words.HIDDEN_SHAPES)

    def _mend_shape(self, shape: Element) -> None:
        """Makes a shape into a plain text box, with a mark for the picture, chart or other object that it holds."""
        if shape.find(DRAW + "object") is not None and local_name(self._object(shape)) == "math":
            return
        paragraph = etree.Element(TEXT + "p")
        paragraph.text = self._writer.later(self._graphic(shape))
        content = [child for box in (shape, *shape.iterchildren(DRAW + "text-box")) for child in box]
        become(shape, DRAW + "frame")
        box = etree.SubElement(shape, DRAW + "text-box")
        box.extend([paragraph, *(child for child in content if str(child.tag).startswith((TEXT, TABLE)))])

    def _write_shapes(self, holder: Element) -> None:
        """Writes the drawings that stand on a sheet."""
        for shape in _shapes_on(holder):
            self._graphic(shape)()
            self._styles.mark(shape, {"fill": UNKNOWN})
            self._writer.aside("Text box", text_of(shape))

    def _graphic(self, shape: Element) -> Callable[[], None]:
        """Returns what writes a shape's picture or chart. What cannot be read of a shape is a gap."""
        settings = self._styles.settings(shape)
        if shape.get(DRAW + "start-shape") or (
            local_name(shape) in ("line", "connector", "path") and settings.keys() & {"marker-start", "marker-end"}
        ):
            self._gaps.append(words.DRAWING)
        kinds = {local_name(child) for child in shape}
        if "object" in kinds and (chart := self._object(shape).find(f"{OFFICE}body/{OFFICE}chart")) is not None:
            return partial(self._write_chart, chart)
        if kinds & {"object", "object-ole", "plugin", "applet", "floating-frame"}:
            self._gaps.append(words.OBJECT)
        elif "image" in kinds and "table" not in kinds:
            # A drawing is followed by a picture of it, for programs that cannot draw it.
            name = shape.findall(DRAW + "image")[-1].get(_HREF, "")
            return lambda: self._writer.picture(self._package.read(posixpath.normpath(name)))
        return lambda: None

    def _object(self, frame: Element) -> Element:
        return self._package.xml(posixpath.normpath(attribute(frame, DRAW + "object", _HREF) + "/content.xml"))

    def _write_chart(self, chart: Element) -> None:
        rows = [[text_of(cell).replace("NaN", "") for cell in row] for row in chart.iter(TABLE + "table-row")]
        if any(any(row[1:]) for row in rows[1:]):
            rows[0][0] = rows[0][0] or "Category"
            self._writer.chart("; ".join(map(text_of, chart.iter("{*}title", "{*}subtitle"))), rows)
        else:
            self._gaps.append(words.CHART)


def _shapes_on(holder: Element) -> Iterator[Element]:
    for child in list(holder):
        if child.tag in _SHAPES:
            yield child
        elif child.tag in (DRAW + "g", DRAW + "a"):
            yield from _shapes_on(child)


def _box(shape: Element) -> Box | None:
    sides = [points(shape.get(SVG + side, "")) for side in ("x", "y", "width", "height")]
    return None if None in sides else Box(*(side or 0 for side in sides))


def _is_painted(shape: Element, styles: Styles) -> bool:
    return "fill" in styles.look(shape) or shape.find(DRAW + "image") is not None


def _control_text(control: Element) -> str:
    """Returns what a checkbox, a list or a field of a form shows."""
    label = control.get(FORM + "label", "")
    if local_name(control) in ("checkbox", "radio"):
        is_ticked = control.get(FORM + "current-state") == "checked" or control.get(FORM + "current-selected") == "true"
        return f"{'☒' if is_ticked else '☐'} {label} "
    chosen = attribute(control, f"*[@{FORM}current-selected='true']", FORM + "label")
    return control.get(FORM + "current-value") or chosen or label
