"""Reads an Excel workbook. A sheet is parsed a row at a time, so that a long one needs little memory."""

import re
from collections.abc import Iterator
from functools import cache

from lxml import etree

from ..looks import UNKNOWN, WHITE, Look, is_unseen
from ..writer import Writer
from . import drawings, words
from .package import TRUE, Element, Package, R, attribute, local_name, name_unread
from .sheets import LAST_COLUMN, LAST_ROW, Format, Runs, Sheet, look_in_format, write_header

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_INDEXED = {"0": "000000", "1": WHITE, "8": "000000", "9": WHITE}
_ABOUT_THREADS = re.compile(r"(?s)^\[Threaded comment\].*?Comment:")
_ESCAPED = re.compile("_x00[01][0-9A-F]_")


def read(package: Package, writer: Writer) -> None:
    main = package.related("", "officeDocument") or "xl/workbook.xml"
    root, book = package.xml(main), _Workbook(package, main, writer)
    from_1904 = attribute(root, "{*}workbookPr", "date1904") in TRUE
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        if entry.get("state", "visible") == "visible":
            book.write_sheet(Sheet(entry.get("name", ""), writer), package.target(main, entry.get(R + "id")), from_1904)
        else:
            writer.found.gaps.append(words.HIDDEN_CELLS)


class _Workbook:
    def __init__(self, package: Package, main: str, writer: Writer) -> None:
        self._package, self._writer, self._found = package, writer, writer.found
        self._theme = drawings.theme_of(package, main)
        styles = package.xml(package.related(main, "styles"))
        self._styles = {str(index): style for index, style in enumerate(self._cell_styles(styles))}
        self._strings = [self._runs(item) for item in package.stream(package.related(main, "sharedStrings"), "si")]
        if any(self._font_look(font).get("struck") for font in styles.iterfind("{*}dxfs/*/{*}font")):
            self._found.gaps.append(words.STRUCK_BY_RULE)

    def write_sheet(self, sheet: Sheet, part: str, from_1904: bool) -> None:
        package = self._package
        root = package.xml(package.names[part.lower()], without=b"sheetData")  # A sheet must not be missing.
        for merged in root.iterfind("{*}mergeCells/*"):
            rows, columns = _cells_at(merged.get("ref", ""))
            sheet.merged[rows.start, columns.start] = len(rows), len(columns)
        for each in root.iterfind("{*}cols/*"):
            if each.get("hidden") in TRUE or float(each.get("width", 1)) == 0:
                sheet.hidden_columns.update(range(int(each.get("min", 1)), int(each.get("max", 1)) + 1)[:LAST_COLUMN])
        for comment in package.xml(package.related(part, "comments")).iterfind("*/{*}comment"):
            rows, columns = _cells_at(comment.get("ref", ""))
            text = "".join(text.text or "" for text in comment.iter("{*}t"))
            sheet.comments[rows.start, columns.start] = _ABOUT_THREADS.sub("", text)
        tables = [package.xml(target) for kind, target in package.relations(part).values() if kind == "table"]
        ranges = [each.get("sqref", each.get("ref", "")) for each in tables + root.findall("{*}conditionalFormatting")]
        self._read_cells(sheet, part, [_cells_at(reference) for each in ranges for reference in each.split()])
        sheet.write(from_1904=from_1904)
        self._write_drawings(package.related(part, "drawing"))
        for header in root.iterfind("{*}headerFooter/*"):
            write_header(header.text or "", self._writer)
        name_unread(root, self._found)
        if re.search(rb'ObjectType="(?!Note)', package.read(package.related(part, "vmlDrawing"))):
            self._found.gaps.append(words.OBJECT)  # It is the older form of a control, such as a checkbox.

    def _read_cells(self, sheet: Sheet, part: str, painted: list[tuple[range, range]]) -> None:
        """`painted` has the rows and columns that a table's style or a rule may give a fill."""
        number = 0
        for row in self._package.stream(part, "row"):
            number, column = int(row.get("r") or number + 1), 0
            if row.get("hidden") in TRUE or float(row.get("ht", 1)) == 0:
                sheet.hidden_rows.add(number)
            for cell in row:
                column = _column(name.rstrip("0123456789")) if (name := cell.get("r")) else column + 1
                look, code = self._styles.get(cell.get("s", "0")) or (Look(), 0)
                if look and is_unseen(look) and any(number in rows and column in columns for rows, columns in painted):
                    look = look | {"fill": UNKNOWN}
                if len(cell):
                    sheet.put(number, column, self._value(cell), look, code)

    def _value(self, cell: Element) -> str | float | Runs:
        kind = cell.get("t", "n")
        stored = cell[0] if len(cell) == 1 else next(cell.iterchildren("{*}v", "{*}is"), cell[0])
        if kind == "inlineStr":
            return self._runs(stored)
        if not (value := stored.text) or str(stored.tag).endswith("}f"):
            if kind != "str" and local_name(cell[0]) == "f":
                self._found.gaps.append(words.UNSAVED_FORMULAS)
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in TRUE else "FALSE"
        return float(value) if kind == "n" else value

    def _runs(self, item: Element) -> str | Runs:
        """Returns the text of a string, or its runs if it has fonts of its own."""
        if len(item) == 1 and not len(item[0]):
            return _ESCAPED.sub(" ", item[0].text or "")
        texts = (*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t"))
        return [(_ESCAPED.sub(" ", text.text or ""), self._font_look(text.getprevious())) for text in texts]

    def _write_drawings(self, part: str) -> None:
        drawing = self._package.xml(part)
        etree.strip_elements(drawing, "{*}Fallback")
        name_unread(drawing, self._found)
        for shape in drawing.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
            if not drawings.is_hidden(shape):
                self._writer.aside("Text box", drawings.text_of(drawings.mark_text(shape, UNKNOWN, {}, self._found)))
                drawings.write_graphic(shape, self._package, part, self._writer)
            elif shape.find(".//{*}compatExt") is None:  # With that, it only stands in for a control.
                self._found.gaps.append(words.HIDDEN_SHAPES)

    def _cell_styles(self, styles: Element) -> Iterator[tuple[Look, Format]]:
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        fonts = dict(enumerate(map(self._font_look, styles.iterfind("{*}fonts/*"))))
        fills = dict(enumerate(map(self._fill, styles.iterfind("{*}fills/*"))))
        for style in styles.iterfind("{*}cellXfs/*"):
            font, fill, number = (int(style.get(name, 0)) for name in ("fontId", "fillId", "numFmtId"))
            code = codes.get(str(number), number)
            yield look_in_format(fonts.get(font, Look()) | {"fill": fills.get(fill, WHITE)}, code), code

    def _font_look(self, font: Element | None) -> Look:
        """Returns a font's look. A run's font replaces its cell's, so what it does not name is off."""
        if font is None:
            return {}
        values = {local_name(setting): setting.get("val", "1") for setting in font}
        return {
            "struck": values.get("strike") in TRUE,
            "raised": values.get("vertAlign") == "superscript",
            "points": float(values.get("sz", 11)),
            "font": values.get("name") or values.get("rFont", ""),
            "colour": self._colour(font.find("{*}color")),
        }

    def _fill(self, fill: Element) -> str:
        pattern = attribute(fill, "*", "patternType", "none") if fill.find("{*}gradientFill") is None else "gradient"
        return {"none": WHITE, "solid": self._colour(fill.find("*/{*}fgColor"))}.get(pattern, UNKNOWN)

    def _colour(self, colour: Element | None) -> str:
        if colour is None or float(colour.get("tint", 0)):
            return UNKNOWN
        if (index := int(colour.get("theme", len(_THEME_ORDER)))) < len(_THEME_ORDER):
            return self._theme.get(_THEME_ORDER[index], UNKNOWN)
        return _INDEXED.get(colour.get("indexed", ""), colour.get("rgb", "")[-6:])


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _cells_at(reference: str) -> tuple[range, range]:
    """Returns the rows and the columns of a reference such as "B2", "B2:D5" or "B:D"."""
    corners = [re.split(r"(?<!\d)(?=\d|$)", corner, maxsplit=1) for corner in reference.replace("$", "").split(":")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    rows = range(int(top or 1), int(bottom or LAST_ROW) + 1)
    return rows, range(_column(left) or 1, (_column(right) or LAST_COLUMN) + 1)
