"""Reads an OpenDocument text, presentation or spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

from lxml import etree

from ..found import Place, Problem
from ..looks import UNKNOWN, WHITE, Look, marked
from ..words import ENCRYPTED, HEADER, TOO_COMPLEX
from ..writer import Spans, Writer, heading, item, link, numeral, shown
from . import words
from .drawings import Box, over_backdrops, touch, write_chart
from .package import Element, Package, local_name, name_unread, path_from
from .sheets import LAST_COLUMN, LAST_ROW, Sheet, checked

_NAMESPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, TEXT, TABLE, STYLE, DRAW = map(_NAMESPACE, ("office", "text", "table", "style", "drawing"))
SVG, _ROLE = _NAMESPACE("svg-compatible"), _NAMESPACE("presentation") + "class"
_POINTS = {"pt": 1, "pc": 12, "px": 0.75, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
Settings = dict[str, str]
"""An element's attributes or a style's settings, by their names without a namespace."""
_LINES = (DRAW + "line", DRAW + "connector", DRAW + "path")
_SHAPES = (*_LINES, *(DRAW + kind for kind in ("frame", "custom-shape", "rect", "ellipse", "polygon", "g")))
_BLANKS = {"s": " ", "tab": " ", "line-break": "\n", "tracked-changes": "", "index-title-template": ""}
_ABOUT_THE_TEXT = ("creator-initials", "sender-initials", "date-string", "ruby-text", "page-number", "page-count")
_NO_TEXT = (SVG + "*", "{http://purl.org/dc/elements/1.1/}*", *(f"{{*}}{name}" for name in _ABOUT_THE_TEXT))
_SHEET_FIELDS = [TEXT + field for field in ("sheet-name", "date", "time", "file-name", "title")]
_VALUES = tuple(OFFICE + kind + "value" for kind in ("", "date-", "time-", "boolean-", "string-"))
_MOST_CELLS = 2**21
"""A few bytes can repeat a cell a million times over."""


def read(package: Package, writer: Writer) -> None:
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise Problem(ENCRYPTED)
    reader = _Reader(package, writer)
    if reader.body.tag == OFFICE + "text":
        reader.write_text()
    for table in reader.body.iterfind(TABLE + "table") if writer.found.is_table else ():
        reader.write_sheet(table)
    for number, page in enumerate(reader.body.iterfind(DRAW + "page"), 1):
        reader.write_slide(number, page)
    name_unread(reader.body, writer.found)


class _Reader:
    def __init__(self, package: Package, writer: Writer) -> None:
        self._package, self._writer, self._found, self._gaps = package, writer, writer.found, writer.found.gaps
        shared, content = package.xml("styles.xml"), package.xml("content.xml")
        etree.strip_elements(shared, *_NO_TEXT, *(_SHEET_FIELDS if writer.found.is_table else ()), with_tail=False)
        etree.strip_elements(content, *_NO_TEXT, with_tail=False)
        self.body, self._styles = content.findall(f"{OFFICE}body/*")[0], _Styles(shared, content)
        self._masters = {_settings_of(page).get("name"): page for page in shared.iter("{*}master-page")}
        self._footers = {_settings_of(each).get("name"): each.text for each in self.body.iter("{*}footer-decl")}
        self._changes = {change.get(TEXT + "id"): change for change in self.body.iter(TEXT + "changed-region")}

    def write_text(self) -> None:
        layouts = [_settings_of(master).get("page-layout-name") for master in self._masters.values()]
        fills = {self._styles.look(layout).get("fill", WHITE) for layout in layouts} or {WHITE}
        behind = (each for each in self.body.iter(*_SHAPES) if self._styles.of(each).get("run-through") == "background")
        for master in self._masters.values():
            self._write_headers(master)
        blocks = over_backdrops(list(self.body), behind, {"fill": UNKNOWN if len(fills) > 1 else fills.pop()})
        self._writer.write("".join(self._text(block, look) for block, look in blocks))

    def write_slide(self, number: int, page: Element) -> None:
        if self._styles.of(page).get("visibility") == "hidden":
            self._gaps.append(words.HIDDEN_SLIDES)
            return
        self._writer.move_to(Place(slide=number))
        master = self._masters.get(page.get(DRAW + "master-page-name"), etree.Element("missing"))
        layout = self._styles.settings(_settings_of(master).get("page-layout-name"))
        screen = [0, 0, *(_points(layout.get(side, "")) or float("inf") for side in ("page-width", "page-height"))]
        colour = (self._styles.look_of(master) | self._styles.look_of(page)).get("fill", WHITE)
        shapes = sorted(page.iterchildren(*_SHAPES, DRAW + "a"), key=lambda shape: shape.get(_ROLE) != "title")
        drawn = (*master.iter(*_SHAPES), *page.iter(*_SHAPES))
        painted = [_box(each) for each in drawn if "fill" in self._styles.look_of(each) or each.findall(DRAW + "image")]
        for shape in shapes:
            behind = UNKNOWN if any(touch(_box(shape), each) for each in painted) else colour
            text = self._shape(shape, {"fill": behind, "hidden": not touch(_box(shape), screen)})
            if shape.get(_ROLE) in ("header", "footer", "date-time"):
                self._writer.aside(HEADER, text)
            else:
                self._writer.write(heading(text, 1) if shape is shapes[0] and shape.get(_ROLE) == "title" else text)
        self._writer.aside(HEADER, self._footers.get(_settings_of(page).get("use-footer-name")) or "")
        for shape in (shape for shape in master.iterchildren(*_SHAPES) if not shape.get(_ROLE)):
            self._writer.aside(HEADER, shown(self._inside(shape, {"fill": UNKNOWN})))
        for notes in page.iterfind(f"{{*}}notes/{DRAW}frame"):
            self._writer.aside("Speaker notes", self._inside(notes, {"fill": UNKNOWN}))
        self._writer.write("".join(self._text(comment, {}) for comment in page.iterfind("{*}annotation")))

    def write_sheet(self, table: Element) -> None:
        if self._styles.of(table).get("display") == "false":
            self._gaps.append(words.HIDDEN_CELLS)
            return
        sheet, usual_styles = Sheet(table.get(TABLE + "name", ""), self._writer), dict[int, str | None]()
        for columns, column in _numbered(table.iter(TABLE + "table-column"), "columns", sheet.hidden_columns):
            usual_styles |= dict.fromkeys(columns, column.get(TABLE + "default-cell-style-name"))
        for at, cell in _cells(table, sheet.hidden_rows, sheet.merged):
            look = self._styles.look(cell.get(TABLE + "style-name") or usual_styles.get(at[1]))
            sheet.put(*at, self._value(cell, look), {})
            if len(cell) and cell[0].tag == OFFICE + "annotation":
                sheet.comments[at] = self._inside(cell[0], {"fill": UNKNOWN})
        sheet.write()
        for shape in (shape for shape in table.iter(*_SHAPES) if next(shape.iterancestors(DRAW + "g"), None) is None):
            self._writer.aside("Text box", self._shape(shape, {"fill": UNKNOWN}))
        self._write_headers(self._masters.get(self._styles.of(table).get("master-page-name"), ()))
        rules = (_settings_of(rule).get("apply-style-name", "") for rule in table.iter("{*}condition"))
        if any(self._styles.look(name.replace("_", "_5f_").replace(" ", "_20_")).get("struck") for name in rules):
            self._gaps.append(words.STRUCK_BY_RULE)

    def _value(self, cell: Element, look: Look) -> str:
        """Returns the text that a sheet's cell has stored as what it shows, or else its value."""
        if not len(cell) and not cell.get(OFFICE + "value-type"):
            self._gaps.append(words.UNSAVED_FORMULAS)
        if len(cell) == 1 and not len(cell[0]):
            text = marked(cell[0].text, look, self._found)
        elif len(cell):
            text = " ".join(self._inside(paragraph, look) for paragraph in cell.iterchildren(TEXT + "p"))
        else:
            text = marked(next(filter(None, map(cell.get, _VALUES)), ""), look, self._found)
        number = cell.get(_VALUES[0], text)
        return text if number == text else checked(shown(text), float(number), self._found)

    def _write_headers(self, master: Iterable[Element]) -> None:
        for header in master:
            if local_name(header).startswith(("header", "footer")) and _settings_of(header).get("display") != "false":
                fill = WHITE if header.find(f".//{DRAW}*") is None else UNKNOWN
                etree.strip_tags(header, *_SHAPES)
                self._writer.aside(HEADER, self._inside(header, {"fill": fill}))

    def _inside(self, element: Element, look: Look) -> str:
        pieces = [marked(element.text, look, self._found).replace("\n", " ")]
        for child in element:
            pieces += self._text(child, look), marked(child.tail, look, self._found).replace("\n", " ")
        return "".join(pieces)

    def _text(self, element: Element, outer: Look) -> str:
        """Returns what an element shows as marked text, given the look that it inherits."""
        name, look, later = local_name(element), outer | self._styles.look_of(element), self._writer.later
        beside: Look = {"hidden": look.get("hidden", False), "fill": UNKNOWN}
        match name:
            case "p" | "h":
                text = item(self._styles.label(element), self._inside(element, look))
                if name == "h" or "is-title" in self._styles.of(element):
                    text = heading(text, int(element.get(TEXT + "outline-level", 1)))
                return f"\n\n{text}\n\n"
            case "a" if ":" in (address := _settings_of(element).get("href", "")):
                return link(self._inside(element, look), address)
            case "change" if (change := self._changes.pop(element.get(TEXT + "change-id"), None)) is not None:
                deleted = change.iter(TEXT + "p", TEXT + "h")
                return " ".join(self._inside(each, look | {"deleted": True}) for each in deleted)
            case "annotation":
                return later(self._writer.aside, "Comment", self._inside(element, beside))
            case "note":
                number, kind = element.findtext(TEXT + "note-citation", "*"), element.get(TEXT + "note-class", "note")
                aside = later(self._writer.aside, f"{kind.title()} {number}", self._inside(element[-1], beside))
                return marked(number, look | {"raised": True}, self._found) + aside
            case "table" if element.find(f".//{TABLE}table-cell[2]") is not None:
                spans: Spans = {}
                texts = {at: self._text(cell, look) for at, cell in _cells(element, set(), spans)}
                return f"\n\n{later(self._writer.table, texts, spans)}\n\n"
        if element.tag in _SHAPES:
            return later(self._writer.write, self._shape(element, outer))
        return _BLANKS[name] if name in _BLANKS else self._inside(element, look)

    def _shape(self, shape: Element, outer: Look) -> str:
        """Returns a shape's text, with a mark for its picture or its chart."""
        look, parts = outer | self._styles.look_of(shape), {local_name(part): _settings_of(part) for part in shape}
        if look.get("hidden"):
            if shape.tag == DRAW + "frame" or "".join(shape.itertext()).strip():
                self._gaps.append(words.HIDDEN_SHAPES)
            return ""
        has_arrow = shape.tag in _LINES and any(map(self._styles.of(shape).get, ("marker-start", "marker-end")))
        if has_arrow or shape.get(DRAW + "start-shape"):
            self._gaps.append(words.DRAWING)
        inner = self._package.xml(path_from("", parts.get("object", {}).get("href", "none") + "/content.xml"))
        if (chart := inner.find(f"{OFFICE}body/{OFFICE}chart")) is not None:
            etree.strip_elements(shape, DRAW + "object")
            title = "; ".join("".join(each.itertext()) for each in chart.iter("{*}title", "{*}subtitle"))
            cells = (each for table in chart.iter(TABLE + "table") for each in _cells(table, set(), {}))
            texts = {(r - 1, c - 1): cell.findtext(TEXT + "p", "").replace("NaN", "") for (r, c), cell in cells}
            return self._writer.later(write_chart, title, texts, self._writer)
        text = self._inside(shape, look)
        if "image" in parts and parts.keys().isdisjoint(("table", "object", "object-ole")):
            data = self._package.read(path_from("", parts["image"].get("href", "")))
            text += self._writer.later(self._writer.picture, data)
        return text


def _cells(table: Element, hidden_rows: set[int], spans: Spans) -> Iterator[tuple[tuple[int, int], Element]]:
    """Gives each cell that holds anything, with its row and column. Notes the hidden rows and the merged cells."""
    own = (row for row in table.iter(TABLE + "table-row") if next(row.iterancestors(TABLE + "table")) is table)
    count = 0
    for rows, row in _numbered(own, "rows", hidden_rows):
        for columns, cell in _numbered(row, "columns", set()):
            if len(cell) or cell.get(OFFICE + "value-type") or cell.get(TABLE + "formula"):
                if (count := count + len(rows) * len(columns)) > _MOST_CELLS:
                    raise Problem(TOO_COMPLEX)
                down, across = cell.get(TABLE + "number-rows-spanned"), cell.get(TABLE + "number-columns-spanned")
                if down or across:
                    spans[rows.start, columns.start] = int(down or 1), int(across or 1)
                yield from ((at, cell) for at in product(rows, columns))


def _numbered(elements: Iterable[Element], what: str, hidden: set[int]) -> Iterator[tuple[range, Element]]:
    """Gives each row, column or cell with the numbers that it is repeated at. Adds to `hidden` those not shown."""
    start, repeated, last = 1, f"{TABLE}number-{what}-repeated", LAST_ROW if what == "rows" else LAST_COLUMN
    for element in elements:
        numbers = range(start, start := min(start + int(element.get(repeated, 1)), last + 1))
        if element.get(TABLE + "visibility", "visible") != "visible":
            hidden.update(numbers)
        yield numbers, element


def _box(shape: Element) -> Box:
    sides = [_points(shape.get(SVG + side, "")) for side in ("x", "y", "width", "height")]
    return [] if None in sides else [side or 0 for side in sides]


class _Styles:
    def __init__(self, *roots: Element) -> None:
        styles = [style for root in roots for style in root.iter(STYLE + "style", STYLE + "page-layout")]
        styles.sort(key=lambda style: style.get(STYLE + "family") != "graphic")  # A shape's "Default" gives way.
        self._styles = {style.get(STYLE + "name"): style for style in styles}
        lists = (style for root in roots for style in root.iter(TEXT + "list-style", TEXT + "outline-style"))
        self._lists = {style.get(STYLE + "name", "Outline"): style for style in lists}
        self._counts: dict[object, list[int]] = {}
        self.settings = cache(self._settings)
        self.look = cache(lambda name: _look(self.settings(name)))

    def of(self, element: Element) -> Settings:
        return self.settings(_settings_of(element).get("style-name"))

    def look_of(self, element: Element) -> Look:
        look = self.look((given := _settings_of(element)).get("style-name"))
        if element.tag == TABLE + "table-cell":
            look = self.look_of(next(element.iterancestors())) | look
        if "template-name" in given or "anchor-type" in given:
            look = {"fill": UNKNOWN} | look  # A template may fill a table, and anything may be behind a floating shape.
        is_hidden = given.get("display") in ("none", "printer") or given.get("is-hidden") == "true"
        fields = element.iter(TEXT + "hidden-paragraph") if element.tag == TEXT + "p" else ()
        return look | {"hidden": True} if is_hidden or any(map(self.look_of, fields)) else look

    def label(self, paragraph: Element) -> str:
        """Counts a paragraph, if it begins a list's item or is a numbered heading, and returns its number or bullet."""
        holder, lists = next(paragraph.iterancestors()), list(paragraph.iterancestors(TEXT + "list"))
        if holder.tag == TEXT + "list-item" and paragraph is next(holder.iterchildren(TEXT + "p", TEXT + "h")):
            given = _settings_of(lists[-1])
            name, earlier = given.get("style-name", ""), given.get("continue-list")
            goes_on = earlier or given.get("continue-numbering") == "true"
            numbers = self._counts.setdefault(lists[-1], self._counts.get(earlier or name, []) if goes_on else [])
            self._counts[name] = self._counts[given.get("id")] = numbers
            return self._count(holder, name, numbers, len(lists))
        if paragraph.tag == TEXT + "h" and paragraph.get(TEXT + "is-list-header") != "true":
            depth = int(paragraph.get(TEXT + "outline-level", 1)) or 1
            return self._count(paragraph, "Outline", self._counts.setdefault("Outline", []), depth).lstrip("-")
        return ""

    def _count(self, item: Element, style: str, numbers: list[int], depth: int) -> str:
        """`numbers` has the latest number at each depth of a list, and is brought up to date."""
        levels = [_settings_of(level) for level in self._lists.get(style, ())][:depth] or [{}]
        at, own = len(levels) - 1, levels[-1]
        step = int(len(numbers) > at)
        numbers += [int(level.get("start-value", 1)) for level in levels[len(numbers) :]]
        numbers[at:] = [int(item.get(TEXT + "start-value", numbers[at] + step))]
        forms = (level.get("num-format") for level in levels)
        parts = [numeral(number, form) if form else "" for number, form in zip(numbers, forms, strict=True)]
        text = ".".join(filter(None, parts[-int(own.get("display-levels", 1)) :]))
        return own.get("num-prefix", "") + text + own.get("num-suffix", "") if "num-format" in own else "-"

    def _settings(self, name: str | None) -> Settings:
        if (style := self._styles.get(name or "")) is None:
            return {}
        settings = self.settings(style.get(STYLE + "parent-style-name")) | ({"is-title": ""} if name == "Title" else {})
        for group in (*style, *style.iterfind(f"*/{STYLE}background-image"), style):
            settings |= {key: value for key, value in _settings_of(group).items() if value != "transparent"}
        return settings


def _settings_of(element: Element) -> Settings:
    return {str(name).rpartition("}")[2]: str(value) for name, value in element.items()}


def _points(length: str) -> float | None:
    return float(length[:-2]) * _POINTS[length[-2:]] if length[-2:] in _POINTS else None


def _look(settings: Settings) -> Look:
    look: Look = {"hidden": True} if settings.get("display") == "none" else {}
    if line := settings.get("text-line-through-style"):
        look["struck"] = line != "none"
    if position := settings.get("text-position"):
        look["raised"] = bool(re.match(r"super|[1-9]", position))
    if size := _points(settings.get("font-size", "")):
        look["points"] = size
    if font := settings.get("font-name"):
        look["font"] = font
    if colour := settings.get("color"):
        look["colour"] = UNKNOWN if settings.get("use-window-font-color") == "true" else colour.lstrip("#")
    if settings.get("fill") == "solid" and settings.get("opacity", "100%") == "100%":
        look["fill"] = settings.get("fill-color", UNKNOWN).lstrip("#")
    elif settings.get("fill", "none") != "none" or "href" in settings:  # The address is a background picture's.
        look["fill"] = UNKNOWN
    elif "background-color" in settings and "fill" not in settings:
        look["fill"] = settings["background-color"].lstrip("#")
    return look
