"""Reads a PowerPoint deck: each slide that is shown, with its title first, and then its notes and comments."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from . import drawings, words
from .blocks import link, ordinal
from .boxes import Box, backdrop
from .drawings import A, Theme, fill_of, run_look
from .grids import Cells, Span, as_rows, repeat_merged
from .looks import UNKNOWN, WHITE, Look, marked
from .package import TRUE, Element, Package, R, attribute, local_name
from .writer import HEADER, Writer, shown

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_GRAPHICS = (P + "pic", P + "graphicFrame")
_SHAPES = (P + "sp", P + "cxnSp", *_GRAPHICS)
_TITLES = ("title", "ctrTitle")
_FOOTERS = ("ftr", "hdr", "dt")
_FALSE = ("0", "false")
_NUMBER_FORMS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_LONGEST_TITLE = 120


@dataclass
class _Shape:
    element: Element
    box: Box | None
    is_hidden: bool
    role: str = ""
    """What it is as a placeholder, such as "title" or "body"."""
    index: str = ""
    fill: str | None = None
    styles: list[Element] = field(default_factory=list)
    """The lists of text styles that it inherits and its own, the most general first."""


@dataclass
class _Page:
    """A slide, or the layout or the master that it is built on."""

    part: str
    theme: Theme
    shapes: list[_Shape]
    background: str
    painted: list[Box | None]
    """Where it and what it is built on have pictures and filled shapes."""
    base: "_Page | None"
    shows_base: bool
    text_styles: Element | None


def read(package: Package, writer: Writer) -> None:
    main = package.related("", "officeDocument") or "ppt/presentation.xml"
    deck = package.xml(main)
    width, height = (float(attribute(deck, P + "sldSz", side, "inf")) for side in ("cx", "cy"))
    reader = _Reader(package, writer, Box(0, 0, width, height))
    for number, entry in enumerate(deck.iterfind(f"{P}sldIdLst/{P}sldId"), 1):
        reader.write_slide(number, package.target(main, entry.get(R + "id")))


class _Reader:
    def __init__(self, package: Package, writer: Writer, screen: Box) -> None:
        self._package, self._writer, self._screen = package, writer, screen
        self._template = cache(lambda part: self._page(part, package.xml(part)))
        self._templates_written: set[str] = set()

    def write_slide(self, number: int, part: str) -> None:
        root, gaps = self._package.xml(part), self._writer.found.gaps
        if root.get("show") in _FALSE:
            gaps.append(words.HIDDEN_SLIDES)
            return
        if root.tag != P + "sld":
            raise ValueError("a slide is missing")
        page = self._page(part, root)
        shapes = [shape for shape in page.shapes if self._is_shown(shape)]
        if any(not self._is_shown(shape) and _has_content(shape) for shape in page.shapes):
            gaps.append(words.HIDDEN_SHAPES)
        if drawings.has_arrows(root):
            gaps.append(words.DRAWING)
        title = _title(shapes)
        self._writer.slide(number, " ".join(self._paragraphs(title, page, listed=False)) if title else "")
        for background in root.iterfind(f"{P}cSld/{P}bg"):
            drawings.write_pictures(background, self._package, part, self._writer)
        for shape in shapes:
            if shape is not title and shape.role != "sldNum":
                self._write_shape(shape, page)
        self._write_template(page)
        self._write_notes(part)

    def _is_shown(self, shape: _Shape) -> bool:
        return not shape.is_hidden and (shape.box is None or shape.box.touches(self._screen))

    def _write_shape(self, shape: _Shape, page: _Page) -> None:
        element = shape.element
        if shape.role in _FOOTERS:
            self._writer.aside(HEADER, " ".join(self._paragraphs(shape, page, listed=False)))
        elif (table := element.find(f"{A}graphic/*/{A}tbl")) is not None:
            self._write_table(table, shape, page)
        elif element.tag == P + "graphicFrame":
            drawings.write_graphic(element, self._package, page.part, self._writer)
        else:
            for paragraph in self._paragraphs(shape, page):
                self._writer.paragraph(paragraph)
            drawings.write_pictures(element, self._package, page.part, self._writer)
            if next(element.iter(A + "videoFile", A + "audioFile"), None) is not None:
                self._writer.found.gaps.append(words.OBJECT)

    def _write_table(self, table: Element, frame: _Shape, page: _Page) -> None:
        cells: Cells = {}
        merged = []
        is_styled = table.find(f"{A}tblPr/*") is not None
        for row, line in enumerate(table.iterchildren(A + "tr")):
            for column, cell in enumerate(line.iterchildren(A + "tc")):
                if cell.get("hMerge") in TRUE or cell.get("vMerge") in TRUE:
                    continue
                fill = fill_of(cell.find(A + "tcPr"), page.theme)
                shape = _Shape(cell, frame.box, False, fill=UNKNOWN if fill is None and is_styled else fill)
                if text := " ".join(self._paragraphs(shape, page)):
                    cells.setdefault(row, {})[column] = text
                    rows, columns = int(cell.get("rowSpan", 1)), int(cell.get("gridSpan", 1))
                    merged.append(Span(row, column, row + rows - 1, column + columns - 1))
        repeat_merged(cells, merged)
        self._writer.table(as_rows(cells))

    def _write_template(self, page: _Page) -> None:
        """Writes, the first time that a slide shows them, the words that stand on its layout and its master."""
        while page.shows_base and page.base and page.base.part not in self._templates_written:
            page = page.base
            self._templates_written.add(page.part)
            for shape in page.shapes:
                if not shape.role and self._is_shown(shape):
                    self._writer.aside(HEADER, " ".join(self._paragraphs(shape, page, listed=False)))

    def _write_notes(self, part: str) -> None:
        if name := self._package.related(part, "notesSlide"):
            notes = self._page(name, self._package.xml(name))
            shapes = (shape for shape in notes.shapes if shape.role in ("body", ""))
            self._writer.aside("Speaker notes", "\n".join(p for s in shapes for p in self._paragraphs(s, notes)))
        for comment in self._package.xml(self._package.related(part, "comments")):
            self._writer.aside("Comment", comment.findtext(P + "text") or drawings.text_of(comment))

    def _paragraphs(self, shape: _Shape, page: _Page, *, listed: bool = True) -> Iterator[str]:
        """Gives a shape's paragraphs, marked, and each with its bullet or number if `listed`."""
        fill = backdrop(shape.box, page.painted, page.background) if shape.fill in (None, "none") else shape.fill
        counts: dict[int, int] = {}
        levels: dict[int, tuple[list[Element], Look]] = {}
        for paragraph in shape.element.iterfind(f"{{*}}txBody/{A}p"):
            own = list(paragraph.iterchildren(A + "pPr"))
            level = int(own[0].get("lvl", 0)) if own else 0
            if level not in levels:
                levels[level] = _inherited(shape, level, page.theme)
            inherited, look = levels[level]
            text = "".join(self._runs(paragraph, look | {"fill": fill or UNKNOWN}, page))
            if shown(text):
                yield (_label([*inherited, *own], level, counts) if listed else "") + text.strip()

    def _runs(self, paragraph: Element, look: Look, page: _Page) -> Iterator[str]:
        for run in paragraph.iterchildren(A + "r", A + "fld", A + "br"):
            parts = {part.tag: part for part in run}
            properties, text = parts.get(A + "rPr"), (parts[A + "t"].text or "") if A + "t" in parts else "\n"
            own = look | run_look(properties, page.theme)
            address = "" if properties is None else attribute(properties, A + "hlinkClick", R + "id")
            if address:
                own["colour"] = UNKNOWN
                address = self._package.target(page.part, address)
            text = marked(text, own, self._writer.found)
            yield link(text, address) if ":" in address else text

    def _page(self, part: str, root: Element) -> _Page:
        kind = {"sld": "slideLayout", "sldLayout": "slideMaster"}.get(local_name(root))
        base = self._template(name) if kind and (name := self._package.related(part, kind)) else None
        theme = base.theme if base else drawings.theme_of(self._package, part)
        for names in (*root.iterfind(P + "clrMap"), *root.iterfind(f"{P}clrMapOvr/{A}overrideClrMapping")):
            theme = theme | {str(name): theme.get(str(colour), UNKNOWN) for name, colour in names.items()}
        background = base.background if base else WHITE
        for paint in root.iterfind(f"{P}cSld/{P}bg/*"):
            background = drawings.colour_of(paint, theme) if paint.get("idx") == "1001" else fill_of(paint, theme) or ""
        text_styles = base.text_styles if base else root.find(P + "txStyles")
        shows_base = root.get("showMasterSp") not in _FALSE
        page = _Page(part, theme, [], background, list(base.painted) if base else [], base, shows_base, text_styles)
        for tree in root.iterfind(f"{P}cSld/{P}spTree"):
            page.shapes = [_inheriting(shape, page) for shape in _shapes(tree)]
        for shape in page.shapes:
            is_drawn = not shape.role or root.tag == P + "sld"
            if is_drawn and (shape.element.tag in _GRAPHICS or shape.fill not in (None, "none")):
                page.painted.append(shape.box)
        return page


def _shapes(group: Element) -> Iterator[_Shape]:
    """Gives the shapes in a group, and in the groups inside it, each with its box on the slide."""
    for child in group:
        if child.tag in _SHAPES:
            frame = child.find(P + "xfrm" if child.tag == P + "graphicFrame" else f"{P}spPr/{A}xfrm")
            yield _Shape(child, _box(frame, "off", "ext"), drawings.is_hidden(child))
        elif local_name(child) == "AlternateContent":
            # An equation's fallback is a picture of it. A newer kind of chart has only an apology there.
            yield from _shapes(child[0] if child[0].find(P + "graphicFrame") is not None else child[-1])
        elif child.tag == P + "grpSp":
            frame = child.find(f"{P}grpSpPr/{A}xfrm")
            outer, inner = _box(frame, "off", "ext"), _box(frame, "chOff", "chExt")
            for shape in _shapes(child):
                shape.is_hidden |= drawings.is_hidden(child)
                if (box := shape.box) and outer and inner and inner.width and inner.height:
                    across, down = outer.width / inner.width, outer.height / inner.height
                    x, y = outer.x + (box.x - inner.x) * across, outer.y + (box.y - inner.y) * down
                    shape.box = Box(x, y, box.width * across, box.height * down)
                yield shape


def _box(transform: Element | None, corner: str, size: str) -> Box | None:
    if transform is None:
        return None
    sides = ((corner, "x"), (corner, "y"), (size, "cx"), (size, "cy"))
    return Box(*(float(attribute(transform, A + tag, name, "0")) for tag, name in sides))


def _inheriting(shape: _Shape, page: _Page) -> _Shape:
    """Gives a shape its fill and its text styles, and what it takes from the placeholder that it fills."""
    element = shape.element
    shape.fill = fill_of(element.find(P + "spPr"), page.theme)
    if shape.fill is None and attribute(element, f"{P}style/{A}fillRef", "idx", "0") != "0":
        shape.fill = UNKNOWN
    if (placeholder := element.find(f"*/{P}nvPr/{P}ph")) is not None:
        shape.role, shape.index = placeholder.get("type", "body"), placeholder.get("idx", "0")
        family = "title" if shape.role in _TITLES else shape.role.replace("subTitle", "body")
        offered = [other for other in page.base.shapes if other.role] if page.base else []
        by_index = [other for other in offered if other.index == shape.index and page.base and page.base.base]
        if model := next(iter(by_index + [other for other in offered if other.role == family]), None):
            shape.box, shape.styles = shape.box or model.box, list(model.styles)
            shape.fill = model.fill if shape.fill is None else shape.fill
        elif page.text_styles is not None:
            shape.styles = page.text_styles.findall(f"{P}{family}Style")
    shape.styles += element.findall(f"{P}txBody/{A}lstStyle")
    return shape


def _inherited(shape: _Shape, level: int, theme: Theme) -> tuple[list[Element], Look]:
    """Returns the paragraph styles that a shape has for a level of its list, and the look that they give its text."""
    settings = [setting for styles in shape.styles for setting in styles.iterchildren(f"{A}lvl{level + 1}pPr")]
    look = Look()
    for defaults in (defaults for setting in settings for defaults in setting.iterchildren(A + "defRPr")):
        look |= run_look(defaults, theme)
    return settings, look


def _label(settings: list[Element], level: int, counts: dict[int, int]) -> str:
    """Returns a paragraph's bullet or number. `counts` has the last number at each level, and is brought up to date."""
    kinds = (A + "buNone", A + "buChar", A + "buBlip", A + "buAutoNum")
    bullet = next((each for setting in reversed(settings) for each in setting.iterchildren(*kinds)), None)
    last = counts.get(level)
    for deeper in [each for each in counts if each >= level]:
        del counts[deeper]
    if bullet is None or bullet.tag == A + "buNone":
        return ""
    if bullet.tag != A + "buAutoNum":
        return "- "
    counts[level] = int(bullet.get("startAt", 1)) if last is None else last + 1
    scheme = bullet.get("type", "")
    form = next((form for ending, form in _NUMBER_FORMS.items() if scheme.endswith(ending)), "{}.")
    return form.format(ordinal(counts[level], scheme.replace("Uc", "upper"))) + " "


def _title(shapes: list[_Shape]) -> _Shape | None:
    """Finds a slide's title. If it has no placeholder for one, a short line above all other text serves."""
    if titles := [shape for shape in shapes if shape.role in _TITLES]:
        return titles[0]
    texts = [(shape, drawings.text_of(shape.element)) for shape in shapes if shape.role not in (*_FOOTERS, "sldNum")]
    placed = [(shape.box.y, at) for at, (shape, text) in enumerate(texts) if text and shape.box]
    if not placed:
        return None
    top, text = texts[min(placed)[1]]
    return top if top.element.tag == P + "sp" and len(text) <= _LONGEST_TITLE and "\n" not in text else None


def _has_content(shape: _Shape) -> bool:
    return shape.element.tag in _GRAPHICS or bool(drawings.text_of(shape.element).strip())
