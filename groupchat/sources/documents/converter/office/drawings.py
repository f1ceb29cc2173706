"""Reads the shapes, charts and SmartArt that Word, PowerPoint and Excel store in one way, as DrawingML."""

from collections.abc import Iterable, Iterator

from ..found import Found
from ..looks import UNKNOWN, WHITE, Look, marked
from ..writer import Writer, item
from . import words
from .package import TRUE, Element, Package, R, attribute, local_name, name_unread
from .sheets import formatted

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_PLAIN_GRAPHICS = ("/picture", "/wordprocessingShape", "/wordprocessingGroup", "/wordprocessingCanvas")
_OTHER_COLOURS = (A + "hlinkClick", A + "highlight", f"{A}ln/{A}solidFill", f"{A}effectLst/*")
_BLOCKS_ON_A_PAGE = 20
Theme = dict[str, str]
"""A theme's colours, by names such as "lt1" and "accent2"."""
Box = list[float]
"""Where a shape stands: its left, its top, its width and its height. An empty one may be anywhere."""


def over_backdrops(blocks: list[Element], backdrops: Iterable[Element], page: Look) -> Iterator[tuple[Element, Look]]:
    """Gives each block of a text with the look of its page, whose colour is unknown near a drawing behind the text."""
    holders = {holder for backdrop in backdrops for holder in (backdrop, *backdrop.iterancestors())}
    anchored = (at for at, block in enumerate(blocks) if block in holders)
    near = {other for at in anchored for other in range(at - _BLOCKS_ON_A_PAGE, at + _BLOCKS_ON_A_PAGE)}
    for at, block in enumerate(blocks):
        yield block, page | {"fill": UNKNOWN} if at in near else page


def touch(a: Box, b: Box) -> bool:
    return not (a and b) or all(-b[axis + 2] <= b[axis] - a[axis] <= a[axis + 2] for axis in (0, 1))


def theme_of(package: Package, part: str) -> Theme:
    colours = package.xml(package.related(part, "theme")).iterfind(f".//{A}clrScheme/*")
    theme = {local_name(each): attribute(each, "*", "lastClr") or attribute(each, "*", "val") for each in colours}
    return theme | {"white": WHITE, "black": "000000"}


def colour_of(paint: Element, theme: Theme) -> str:
    """Returns the colour that an element such as `solidFill` names. A shade, a gradient or a picture is unknown."""
    name = (paint[0].get("lastClr") or paint[0].get("val", UNKNOWN)) if len(list(paint.iter())) == 2 else UNKNOWN
    return theme.get(name, name)


def mark_text(holder: Element, fill: str, theme: Theme, found: Found) -> Element:
    """Marks in place the text of a shape or a cell, given the colour behind it."""
    usual = holder.findall(f"*/{A}lstStyle/{A}lvl1pPr/{A}defRPr")
    for text in holder.iter(A + "t"):
        look: Look = {"fill": fill}
        for properties in (*usual, *text.itersiblings(A + "rPr", preceding=True)):
            look |= _run_look(properties, theme)
        text.text = marked(text.text, look, found)
    return holder


def _run_look(properties: Element, theme: Theme) -> Look:
    look = Look()
    if strike := properties.get("strike"):
        look["struck"] = strike != "noStrike"
    if baseline := properties.get("baseline"):
        look["raised"] = float(baseline.rstrip("%")) > 0
    if size := properties.get("sz"):
        look["points"] = int(size) / 100
    for paint in properties.iterchildren(A + "noFill", A + "solidFill"):
        is_clear = not len(paint) or attribute(paint, f"*/{A}alpha", "val") == "0"
        look |= {"colour": colour_of(paint, theme), "hidden": is_clear}
    for font in properties.iterchildren(A + "latin"):
        look["font"] = font.get("typeface", "")
    if len(properties) and any(properties.findall(path) for path in _OTHER_COLOURS):
        look |= {"colour": UNKNOWN, "hidden": False}
    return look


def is_hidden(shape: Element) -> bool:
    """Whether a shape is hidden, or the group that it is in."""
    holders = (shape, *shape.iterancestors("{*}grpSp"))
    return any(attribute(holder, "*/{*}cNvPr", "hidden") in TRUE for holder in holders)


def text_of(element: Element) -> str:
    paragraphs = (each.iter(A + "t", A + "br") for each in element.iter(A + "p"))
    lines = ("".join("\n" if run.tag == A + "br" else run.text or "" for run in runs) for runs in paragraphs)
    return "\n".join(filter(None, lines))


def write_graphic(graphic: Element, package: Package, part: str, writer: Writer) -> None:
    """Writes the chart, the SmartArt or the pictures that a graphic holds. Any other kind is a gap."""
    if (chart := graphic.find(".//{*}chart")) is not None:
        name_unread(chart := package.xml(package.target(part, chart.get(R + "id"))), writer.found)
        titles = (text_of(title) or title.findtext(".//{*}v", "") for title in chart.iter("{*}title"))
        write_chart("; ".join(filter(None, titles)), _chart_cells(chart, writer.found), writer)
    elif (diagram := graphic.find(".//{*}relIds")) is not None:
        points = package.xml(package.target(part, diagram.get(R + "dm"))).iter("{*}pt")
        writer.write("\n\n".join(item("-", text_of(point)) for point in points))
    elif all(data.get("uri", "").endswith(_PLAIN_GRAPHICS) for data in graphic.iter(A + "graphicData")):
        for blip in graphic.iter(A + "blip"):
            writer.picture(package.read(package.target(part, blip.get(R + "embed"))))
    else:
        writer.found.gaps.append(words.OBJECT)


def _chart_cells(chart: Element, found: Found) -> dict[tuple[int, int], str]:
    """Returns a row for each category and a column for each series, or nothing if their categories differ."""
    texts: dict[tuple[int, int], str] = {}
    for number, series in enumerate(chart.iter("{*}ser"), 1):
        texts[0, number] = series.findtext("{*}tx//{*}v") or f"Series {number}"
        for data in series.iterchildren("{*}cat", "{*}xVal", "{*}val", "{*}yVal"):
            points = {int(point.get("idx", 0)) + 1: point.findtext("{*}v", "") for point in data.iter("{*}pt")}
            if code := data.findtext(".//{*}formatCode"):
                numbers = {row: (float(text), code) for row, text in points.items() if text[-1:].isdigit()}
                points.update(zip(numbers, formatted(numbers.values(), found), strict=True))
            column = 0 if local_name(data) in ("cat", "xVal") else number
            if any(texts.setdefault((row, column), text) != text for row, text in points.items()):
                return {}
    return texts


def write_chart(title: str, texts: dict[tuple[int, int], str], writer: Writer) -> None:
    """Writes a chart's titles and its numbers. On a sheet, those are in the cells already."""
    writer.aside("Chart", title)
    if not any(text for (row, column), text in texts.items() if row and column):
        writer.found.gaps.append(words.CHART)
    elif not writer.place.sheet:
        writer.table(texts | {(0, 0): "Category"}, {}, "Chart")
