"""Reads a web page, or the body of a mail, as a browser shows it. Nothing that it links to is fetched."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, groupby
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from . import images, text, words
from .css import Look, Style, Styles, pixels
from .found import Found, Place, Problem, Section

_NO_TEXT = re.compile(r"head|title|script|style|template|noscript|noembed|noframes|datalist|rp|annotation|-comment")
_HEADING = re.compile(r"h[1-6]")
_BLOCK = re.compile(
    r"address|article|aside|blockquote|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|figure|footer|form"
    r"|h[1-6r]|header|legend|li|main|menu|nav|[ou]l|p|pre|section|summary|table|tr"
)
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|center|[oud]l)\b", re.IGNORECASE)
_DEEPEST = 10_000
_PICTURE = re.compile(r"img|svg|canvas|i?frame|object|embed|video|audio")
_NAMED_AS_DECORATION = re.compile(r"(?<![a-z])(logo|icon|avatar|badge|spacer|pixel)s?(?![a-z])", re.IGNORECASE)
_CHARSET = re.compile(rb"<(?:meta|\?xml)\s[^<>]*(?:charset|encoding)\s*=[\s\"']*(?!utf-16)([\w-]+)", re.IGNORECASE)
_BLANKS = re.compile(r"[\s\u00ad\u034f\u200b-\u200f\u2060\ufeff]*")
"""Spaces, and the characters of no width with which mails pad their previews."""
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))
_NUMBERINGS = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I", "decimal": "1"}
_MOST_COLUMNS, _MOST_CELLS = 1000, 10**7
_NEXT_CELL = "\0"
"""Stands between boxes that are side by side. The parser lets no text have this character."""


class _Run(NamedTuple):
    text: str
    look: Look = Look()


def read(data: bytes, found: Found, charset: str = "", pictures: Mapping[str, bytes] | None = None) -> set[str]:
    """A mail gives its `charset` and its own `pictures`, by address. Returns the addresses of those that were used."""
    if not charset and (declared := _CHARSET.search(data, 0, 2**16)):
        charset = declared[1].decode()
    markup = text.decode(data, found, charset)
    if max(accumulate(-1 if closes else 1 for closes in _CONTAINER.findall(markup)), default=0) > _DEEPEST:
        raise Problem(words.TOO_TANGLED)  # The parser's time grows with the square of the depth.
    tree = LexborHTMLParser(markup, scripting=True)
    page = _Page(found, Styles(tree), pictures or {})
    assert tree.root
    page.walk(tree.root, Look())
    page.end_section()
    return page.used


class _Page:
    """Gathers runs of text into paragraphs, and paragraphs into sections."""

    def __init__(self, found: Found, styles: Styles, pictures: Mapping[str, bytes]) -> None:
        self.found, self.styles, self.pictures = found, styles, pictures
        self.used: set[str] = set()
        self.place = Place()
        self.runs: list[_Run] = []
        self.paragraphs: list[str] = []
        self.marker = ""
        """What the next paragraph starts with, such as a list item's number."""
        self.quoting = 0
        self.in_cell = False

    def walk(self, node: LexborNode, outer: Look, marker: str = "") -> None:
        if node.is_text_node:
            self._add(node.text_content or "", outer)
            return
        if _NO_TEXT.fullmatch(tag := node.tag or ""):
            return
        look = outer.under(style := self.styles.of(node))
        if tag == "a" and re.match(r"https?:|mailto:", address := node.attrs.sget("href").strip()):
            look = look._replace(link="".join(address.split()))
        display = style.get("display", "block" if _BLOCK.fullmatch(tag) else "inline")
        is_block = not look.is_removed and display in ("block", "flex", "grid", "list-item", "table", "table-row")
        if is_block:
            self._end_paragraph()
        elif display != "none" and (display != "inline" or _BLOCK.fullmatch(tag)):
            self.runs.append(_Run(" ", outer))  # A box within a line is set off by its margins.
        if _HEADING.fullmatch(tag) and not self.in_cell:
            self._heading(node, look)
        elif _PICTURE.fullmatch(tag):
            self._picture(node, look, style)
        elif tag in ("br", "input", "select"):
            self._add(_shown_by(node), look._replace(keeps_spaces=True))
        elif tag != "table" or self.in_cell or look.is_removed or not self._table(node, look):
            self.marker += marker
            self.quoting += tag == "blockquote"
            side_by_side = tag == "tr" or display.endswith(("flex", "grid", "table-row"))
            for child, its_marker in self._children(node, style):
                self.walk(child, look, its_marker)
                if side_by_side:
                    self.runs.append(_Run(_NEXT_CELL))
            if is_block:
                self._end_paragraph()
            self.quoting -= tag == "blockquote"
            self.marker = self.marker.removesuffix(marker)

    def _children(self, node: LexborNode, style: Style) -> Iterator[tuple[LexborNode, str]]:
        """Yields an element's children, each with its bullet or number if it is an item of a list."""
        numbering, number, step = "", 1, 1
        if node.tag == "ol":
            numbering = _NUMBERINGS.get(style.get("list-style", "")) or node.attrs.sget("type") or "1"
            if "reversed" in node.attrs:
                number, step = sum(child.tag == "li" for child in node.iter()), -1
            number = _number(node, "start", number)
        for child in node.iter(include_text=True):
            if child.tag != "li" or self.styles.of(child).get("display") == "none":
                yield child, ""
            else:
                number = _number(child, "value", number)
                yield child, f"{_numeral(number, numbering)}. " if numbering else "- "
                number += step

    def _add(self, written: str, look: Look) -> None:
        if not look.hides_text:
            self.runs.append(_Run(written if look.keeps_spaces else re.sub(r"\s+", " ", written), look))
        elif re.search(r"\w", written):
            self.found.gaps.append(words.HIDDEN_ON_A_PAGE)
        elif not look.is_removed:
            self.runs.append(_Run(" "))

    def _end_paragraph(self) -> None:
        if self.runs and not _BLANKS.fullmatch(paragraph := _written(self.runs)):
            self.paragraphs.append(f"{'> ' * self.quoting}{self.marker}{paragraph}")
            self.marker = ""
        self.runs = []

    def end_section(self) -> None:
        self._end_paragraph()
        if not self.in_cell:
            self.found.add(Section("\n\n".join(self.paragraphs), self.place))
            self.paragraphs = []

    def _line(self, node: LexborNode, look: Look) -> str:
        """Returns all that is inside a cell or a heading, as one line."""
        inner = _Page(self.found, self.styles, self.pictures)
        inner.used, inner.place, inner.in_cell = self.used, self.place, True
        for child in node.iter(include_text=True):
            inner.walk(child, look)
        inner.end_section()
        return " ".join(" ".join(inner.paragraphs).split())

    def _heading(self, node: LexborNode, look: Look) -> None:
        if not look.is_removed:
            self.end_section()
        if heading := self._line(node, look):
            self.place = Place(heading=re.sub(r"\[(.*?)\]\(\S+\)", r"\1", heading)[:200])
            self.paragraphs.append(f"{'#' * int((node.tag or '')[1])} {self.marker}{heading}")
            self.marker = ""

    def _parts(self, node: LexborNode, outer: Look, *tags: str) -> Iterator[tuple[LexborNode, Look]]:
        """Yields the rows or cells that take up room in a table."""
        for child in node.iter():
            if child.tag in tags:
                if (look := outer.under(self.styles.of(child))).is_removed:
                    self.walk(child, outer)
                else:
                    yield child, look

    def _table(self, table: LexborNode, look: Look) -> bool:
        """Adds a table of data. Returns False for one that only lays out the page."""
        tags = ("thead", "tbody", "tfoot")
        groups = sorted(self._parts(table, look, *tags), key=lambda group: tags.index(group[0].tag))
        rows = [[list(self._parts(*row, "td", "th")) for row in self._parts(*group, "tr")] for group in groups]
        if not _holds_data(table, [[cell for cell, _ in row] for group in rows for row in group]):
            return False
        for caption in (child for child in table.iter() if child.tag == "caption"):
            self.walk(caption, look)
        self.end_section()
        grid = [
            row for group in rows for row in _grid([[(cell[0], self._line(*cell)) for cell in row] for row in group])
        ]
        width = max(map(len, grid))
        self.found.add_table({n: row + [""] * (width - len(row)) for n, row in enumerate(grid) if any(row)}, self.place)
        return True

    def _picture(self, node: LexborNode, look: Look, style: Style) -> None:
        address, label = node.attrs.sget("src").strip(), " ".join(node.attrs.sget("alt").split())[:200]
        data = self.pictures.get(address := unquote(address))
        if data and address in self.used:
            return
        self.used.add(address)
        image = None
        with suppress(ValueError):
            if address.startswith("data:"):
                data = base64.b64decode(address.partition(",")[2] + "==")
            image = images.try_open(data) if data else None
        is_decoration = _is_decoration(node, style, image.size if image else None)
        named = _Run(f" [picture: {label}] " if label else " ", look)
        if look.is_removed or look.is_invisible:
            if node.tag == "img" and not is_decoration:
                self.found.gaps.append(words.HIDDEN_ON_A_PAGE)
        elif is_decoration:
            if self.in_cell:  # A small picture in a table is often its tick or its cross.
                self.runs.append(named)
        elif image:
            self.end_section()
            try:
                self.found.add_picture(f"picture {len(self.found.pictures) + 1}", image.copy, self.place)
            except OSError:
                self.found.gaps.append(words.BAD_PICTURE)
        else:
            self.found.gaps.append(words.BAD_PICTURE if data else words.LINKED_PICTURES)
            self.runs.append(named)


def _is_decoration(node: LexborNode, style: Style, own_size: tuple[int, int] | None) -> bool:
    """Goes by the size at which a picture is shown, or else by what the page says of it."""
    if own_size and images.is_decoration(*own_size):
        return True
    width, height = (pixels(style.get(side, "")) for side in ("width", "height"))
    if sides := [side for side in (width, height) if side is not None]:
        shape = own_size[0] / own_size[1] if own_size else 1
        size = sides if len(sides) == 2 else (width or sides[0] * shape, height or sides[0] / shape)
        return images.is_decoration(*size)
    if own_size:
        return False
    said = " ".join(node.attrs.sget(name)[-200:] for name in ("src", "alt", "class", "id"))
    box = [pixels(side) or 0 for side in node.attrs.sget("viewBox").split()[2:]]
    is_icon = len(box) == 2 and "width" not in style and images.is_decoration(*box)
    is_marked = not node.attrs.get("alt", "absent") or node.attrs.get("aria-hidden") == "true"
    return is_icon or is_marked or bool(_NAMED_AS_DECORATION.search(said))


def _shown_by(node: LexborNode) -> str:
    """Returns the text that stands for a line break or for a field of a form."""
    kind = node.attrs.sget("type").lower()
    if node.tag == "br":
        return "\n"
    if node.tag == "select":
        chosen = node.css("option[selected]") or node.css("option")[:1]
        return f" {', '.join(option.text().strip() for option in chosen)} "
    if kind in ("checkbox", "radio"):
        return "☒ " if "checked" in node.attrs else "☐ "
    return "" if kind in ("hidden", "password") else f" {node.attrs.sget('value')} "


def _number(node: LexborNode, attribute: str, default: int) -> int:
    return int(match[0]) if (match := re.match(r"\s*\d{1,9}", node.attrs.sget(attribute))) else default


def _numeral(number: int, numbering: str) -> str:
    numeral = str(number)
    if numbering in ("a", "A") and 0 < number <= 26:
        numeral = chr(ord("a") + number - 1)
    elif numbering in ("i", "I") and 0 < number < 400:
        numeral = ""
        for letters, value in _ROMAN:
            count, number = divmod(number, value)
            numeral += letters * count
    return numeral.upper() if numbering.isupper() else numeral


def _holds_data(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    if table.attrs.get("role") in ("presentation", "none") or sum(len(row) > 1 for row in rows) < 2:
        return False
    has_headings = any(cell.tag == "th" for row in rows for cell in row)
    return has_headings or all(inside.mem_id == table.mem_id for inside in table.css("table, h1, h2, h3"))


def _grid(rows: list[list[tuple[LexborNode, str]]]) -> list[list[str]]:
    """Lays out cells in columns. A merged cell's text is repeated in each row and column that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    width = 0
    for number, row in enumerate(rows):
        column = 0
        for cell, written in row:
            while column in grid[number]:
                column += 1
            width = max(width, column + 1)
            across = range(column, column + min(_number(cell, "colspan", 1) or 1, _MOST_COLUMNS))
            if across.stop * len(rows) > _MOST_CELLS:
                raise Problem(words.TOO_COMPLEX)
            for covered in grid[number : number + (_number(cell, "rowspan", 1) or len(rows))]:
                covered.update(dict.fromkeys(across, written))
    return [[row.get(column, "") for column in range(width)] for row in grid]


def _written(runs: list[_Run]) -> str:
    """Writes a paragraph, with the marks for links and for struck-out and raised words."""
    paragraph = "".join(_linked(address, list(group)) for address, group in groupby(runs, lambda run: run.look.link))
    boxes = [box for box in paragraph.split(_NEXT_CELL) if not _BLANKS.fullmatch(box)]
    paragraph = " | ".join(box.strip(" ") for box in boxes) if len(boxes) > 1 else "".join(boxes)
    if any(run.look.keeps_spaces and run.text != "\n" for run in runs if "\n" in run.text):
        return paragraph.strip("\n")
    return "\n".join(" ".join(line.split()) for line in paragraph.strip().split("\n"))


def _linked(address: str, runs: list[_Run]) -> str:
    label = ""
    for is_struck, struck in groupby(runs, lambda run: run.look.is_struck):
        piece = ""
        for is_raised, raised in groupby(struck, lambda run: run.look.is_raised):
            plain = "".join(run.text for run in raised)
            piece += re.sub(r"\S+", r"^\g<0>^", plain) if is_raised else plain
        label += re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", piece) if is_struck else piece
    if not address or label.strip() in (address, address.removeprefix("mailto:")):
        return label
    return re.sub(r"\S(?:.*\S)?", lambda line: f"[{line[0]}]({address})", label)
