"""Reads an Excel workbook. A sheet is read a row at a time, so that a long one needs little memory."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml import etree

from ..found import Place
from . import drawings, number_formats, words
from .grids import Sheet, Span, add_sheet, cell_name, header_text
from .looks import UNKNOWN, WHITE, Look, is_plain, is_unseen, marked
from .number_formats import GENERAL, Format
from .package import LENIENT_PARSER, TRUE, Element, Package, R, attribute, local_name
from .writer import HEADER, Writer, shown

_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_INDEXED = {"0": "000000", "1": WHITE, "8": "000000", "9": WHITE}
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F)_")
_Runs = list[tuple[str, Look]]


class _Style(NamedTuple):
    look: Look
    code: Format
    is_plain: bool


class _Cell(NamedTuple):
    row: int
    column: int
    style: _Style


def read(package: Package, writer: Writer) -> None:
    main = package.related("", "officeDocument") or "xl/workbook.xml"
    root = package.xml(main)
    book = _Workbook(package, main, writer, attribute(root, "{*}workbookPr", "date1904") in TRUE)
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        if entry.get("state", "visible") == "visible":
            book.write_sheet(entry.get("name", ""), package.target(main, entry.get(R + "id")))
        else:
            writer.found.gaps.append(words.HIDDEN_CELLS)


class _Workbook:
    def __init__(self, package: Package, main: str, writer: Writer, from_1904: bool) -> None:
        self._package, self._writer, self._found, self._from_1904 = package, writer, writer.found, from_1904
        self._theme = drawings.theme_of(package, main)
        styles = package.xml(package.related(main, "styles"))
        self._styles = {str(index): style for index, style in enumerate(self._cell_styles(styles))}
        self._rule_styles = styles.findall("{*}dxfs/{*}dxf")
        strings = package.related(main, "sharedStrings")
        items = self._stream(strings, "si") if strings.lower() in package.names else ()
        self._strings = [self._runs(item) for item in items]

    def write_sheet(self, name: str, part: str) -> None:
        sheet = Sheet(name)
        self._writer.move_to(Place(sheet=name))
        numbers: list[tuple[_Cell, float]] = []
        texts: list[tuple[_Cell, _Runs]] = []
        rest, row = etree.Element("rest"), 0
        for element in self._stream(part, "row", "worksheet"):
            if element.getparent() is None:
                rest.extend([child for child in element if local_name(child) != "sheetData"])
                continue
            row = int(element.get("r") or row + 1)
            if element.get("hidden") in TRUE or float(element.get("ht", 1)) == 0:
                sheet.hidden_rows.add(row)
            self._read_row(element, row, sheet, numbers, texts)
        codes = ((value, cell.style.code) for cell, value in numbers)
        formatted = number_formats.formatted(codes, self._found, from_1904=self._from_1904)
        for (cell, _), text in zip(numbers, formatted, strict=True):
            if cell.style.is_plain and text:
                sheet.cells[cell.row][cell.column] = text
            else:
                texts.append((cell, [(text, {})]))
        self._mark(texts, sheet, self._painted(rest, part))
        _read_layout(rest, sheet)
        self._add_checkboxes(sheet, part)
        add_sheet(sheet, self._found)
        self._write_comments(sheet, part)
        self._write_drawings(sheet, self._package.related(part, "drawing"))
        for header in rest.iterfind("{*}headerFooter/*"):
            self._writer.aside(HEADER, header_text(header.text or ""))
        if rest.find("{*}oleObjects") is not None or self._package.related(part, "control"):
            self._found.gaps.append(words.OBJECT)

    def _stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Gives each element with one of these tags when it is complete, and then frees it."""
        with self._package.zip.open(self._package.names[part.lower()]) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False):
                yield element
                element.clear()
                if (parent := element.getparent()) is not None and parent[0] is not element:
                    del parent[0]

    def _read_row(
        self,
        cells: Element,
        row: int,
        sheet: Sheet,
        numbers: list[tuple[_Cell, float]],
        texts: list[tuple[_Cell, _Runs]],
    ) -> None:
        """Puts a row's plain cells in the sheet. The rest go to `numbers` to be formatted, or `texts` to be marked."""
        plain, column, is_bold = sheet.cells.setdefault(row, {}), 0, False
        for cell in cells:
            reference, kind = cell.get("r"), cell.get("t", "n")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if not len(cell):
                continue
            style = self._styles.get(cell.get("s", "0"), _UNSTYLED)
            is_bold = style.look.get("bold", False)
            stored = cell[0] if len(cell) == 1 else next(cell.iterchildren("{*}v", "{*}is"), cell[0])
            value = None if str(stored.tag).endswith("}f") else stored.text
            text: str | _Runs
            if kind == "inlineStr":
                text = self._runs(stored)
            elif not value:
                if kind != "str" and local_name(cell[0]) == "f":
                    self._found.gaps.append(words.UNSAVED_FORMULAS)
                continue
            elif kind == "s":
                text = self._strings[int(value)]
            elif kind != "n":
                text = {"0": "FALSE", "1": "TRUE"}.get(value, value) if kind == "b" else value
            elif style.code in GENERAL:
                text = number_formats.general(float(value))
            else:
                numbers.append((_Cell(row, column, style), float(value)))
                continue
            if not (isinstance(text, str) and style.is_plain):
                texts.append((_Cell(row, column, style), [(text, {})] if isinstance(text, str) else text))
            elif text:
                plain[column] = text
        if is_bold:
            sheet.bold_rows.add(row)

    def _mark(self, texts: list[tuple[_Cell, _Runs]], sheet: Sheet, painted: list[Span]) -> None:
        for (row, column, style), runs in texts:
            fill = Look()
            if any(is_unseen(style.look | look) for _, look in runs) and any(
                span.top <= row <= span.bottom and span.left <= column <= span.right for span in painted
            ):
                fill = {"fill": UNKNOWN}
            if text := shown("".join(marked(run, style.look | look | fill, self._found) for run, look in runs)):
                sheet.cells[row][column] = text

    def _painted(self, sheet: Element, part: str) -> list[Span]:
        """Finds the cells that a table's style or a rule may give a fill. Whether a rule holds is not worked out."""
        tables = (target for kind, target in self._package.relations(part).values() if kind == "table")
        ranges = [self._package.xml(table).get("ref", "") for table in tables]
        for rules in sheet.iterfind("{*}conditionalFormatting"):
            ranges += rules.get("sqref", "").split()
            styles = (self._rule_styles[int(rule.get("dxfId", 0))] for rule in rules if rule.get("dxfId"))
            if any(self._font_look(style.find("{*}font")).get("struck") for style in styles):
                self._found.gaps.append(words.STRUCK_BY_RULE)
        return [_span(each) for each in ranges]

    def _add_checkboxes(self, sheet: Sheet, part: str) -> None:
        drawing = self._package.read(self._package.related(part, "vmlDrawing"))
        if b'"Checkbox"' not in drawing and b'"Radio"' not in drawing:
            return
        # Excel's VML is not always well formed.
        for shape in etree.fromstring(drawing, LENIENT_PARSER):
            is_box = attribute(shape, "{*}ClientData", "ObjectType") in ("Checkbox", "Radio")
            if is_box and "visibility:hidden" not in shape.get("style", ""):
                column, _, row, *_ = (int(each) + 1 for each in shape.findtext("*/{*}Anchor", "0,0,0").split(","))
                label = " ".join(word for box in shape.iterfind("{*}textbox") for word in box.itertext())
                cells = sheet.cells.setdefault(row, {})
                tick = "☒" if shape.findtext("*/{*}Checked") == "1" else "☐"
                cells[column] = f"{cells.get(column, '')} {tick} {label}".strip()

    def _write_comments(self, sheet: Sheet, part: str) -> None:
        """Writes the comments on cells that are shown. A thread also has a plain comment, for older versions."""
        threads: dict[str, list[str]] = {}
        for reply in self._package.xml(self._package.related(part, "threadedComment")):
            threads.setdefault(reply.get("ref", ""), []).append(reply.findtext("{*}text", ""))
        for comment in self._package.xml(self._package.related(part, "comments")).iterfind("*/{*}comment"):
            threads.setdefault(comment.get("ref", ""), ["".join(text.text or "" for text in comment.iter("{*}t"))])
        for reference, replies in threads.items():
            row, column, *_ = _span(reference)
            if sheet.shows(row, column):
                self._writer.aside(f"Comment on {cell_name(row, column)}", "\n".join(replies))
            else:
                self._found.gaps.append(words.HIDDEN_CELLS)

    def _write_drawings(self, sheet: Sheet, part: str) -> None:
        drawing = self._package.xml(part)
        etree.strip_elements(drawing, "{*}Fallback")
        if drawings.has_arrows(drawing):
            self._found.gaps.append(words.DRAWING)
        for shape in drawing.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
            if shape.find(".//{*}compatExt") is not None:  # It only stands in for a control.
                continue
            if any(map(drawings.is_hidden, [shape, *shape.iterancestors("{*}grpSp")])):
                self._found.gaps.append(words.HIDDEN_SHAPES)
            elif local_name(shape) == "graphicFrame":
                drawings.write_graphic(shape, self._package, part, self._writer)
            else:
                self._writer.aside("Text box", "\n".join(map(self._paragraph, shape.iter(drawings.A + "p"))))
                drawings.write_pictures(shape, self._package, part, self._writer)

    def _paragraph(self, paragraph: Element) -> str:
        looks = ((run, drawings.run_look(run.find("{*}rPr"), self._theme)) for run in paragraph)
        return "".join(marked(run.findtext("{*}t", ""), look | {"fill": UNKNOWN}, self._found) for run, look in looks)

    def _runs(self, item: Element) -> str | _Runs:
        """Returns the text of a string, or its runs if it has fonts of its own."""
        if len(item) == 1 and not len(item[0]):
            return _unescaped(item[0].text or "").strip()
        return [(_unescaped(text.text or ""), Look()) for text in item.iterchildren("{*}t")] + [
            (_unescaped(run.findtext("{*}t", "")), self._font_look(run.find("{*}rPr")))
            for run in item.iterchildren("{*}r")
        ]

    def _cell_styles(self, styles: Element) -> Iterator[_Style]:
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        fonts = dict(enumerate(map(self._font_look, styles.iterfind("{*}fonts/*"))))
        fills = dict(enumerate(map(self._fill, styles.iterfind("{*}fills/*"))))
        for style in styles.iterfind("{*}cellXfs/*"):
            code: Format = codes.get(style.get("numFmtId"), int(style.get("numFmtId", 0)))
            look = fonts.get(int(style.get("fontId", 0)), Look()).copy()
            look |= {"fill": fills.get(int(style.get("fillId", 0)), WHITE), "hidden": number_formats.hides_all(code)}
            if re.search(r"(?i)\[(?:black|red|green|blue|cyan|magenta|yellow|color)", str(code)):
                look["colour"] = UNKNOWN
            yield _Style(look, code, is_plain(look))

    def _font_look(self, font: Element | None) -> Look:
        """Returns a font's look. A run's font replaces its cell's, so what it does not name is off."""
        if font is None:
            return {}
        values = {local_name(setting): setting.get("val", "1") for setting in font}
        return {
            "struck": values.get("strike") in TRUE,
            "bold": values.get("b") in TRUE,
            "raised": values.get("vertAlign") == "superscript",
            "points": float(values.get("sz", 11)),
            "font": values.get("name") or values.get("rFont", ""),
            "colour": self._colour(font.find("{*}color")),
        }

    def _fill(self, fill: Element) -> str:
        if fill.find("{*}patternFill") is None:
            return UNKNOWN
        pattern = attribute(fill, "{*}patternFill", "patternType", "none")
        return {"none": WHITE, "solid": self._colour(fill.find("*/{*}fgColor"))}.get(pattern, UNKNOWN)

    def _colour(self, colour: Element | None) -> str:
        if colour is None or float(colour.get("tint", 0)):
            return UNKNOWN
        themed = {str(index): self._theme.get(name, UNKNOWN) for index, name in enumerate(_THEME_ORDER)}
        return themed.get(colour.get("theme", "")) or _INDEXED.get(
            colour.get("indexed", ""), colour.get("rgb", "")[-6:]
        )


_UNSTYLED = _Style({}, 0, True)


def _read_layout(root: Element, sheet: Sheet) -> None:
    sheet.merged = [_span(merged.get("ref", "")) for merged in root.iterfind("{*}mergeCells/*")]
    for columns in root.iterfind("{*}cols/*"):
        if columns.get("hidden") in TRUE or float(columns.get("width", 1)) == 0:
            sheet.hidden_columns.update(
                range(int(columns.get("min", 1)), min(int(columns.get("max", 1)), _LAST_COLUMN) + 1)
            )


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _span(reference: str) -> Span:
    """Parses a reference such as "B2", "B2:D5" or "B:D"."""
    corners = [re.split(r"(?<!\d)(?=\d|$)", corner, maxsplit=1) for corner in reference.replace("$", "").split(":")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Span(int(top or 1), _column(left) or 1, int(bottom or _LAST_ROW), _column(right) or _LAST_COLUMN)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text
