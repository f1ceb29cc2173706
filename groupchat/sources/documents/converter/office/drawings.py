"""Reads the charts, SmartArt and other graphics that Word, PowerPoint and Excel store in one way, as DrawingML."""

from . import number_formats, words
from .looks import UNKNOWN, Look
from .package import TRUE, Element, Package, R, attribute, local_name
from .writer import Writer

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_FILLS = tuple(A + kind for kind in ("solidFill", "noFill", "gradFill", "blipFill", "pattFill", "grpFill"))
Theme = dict[str, str]
"""A theme's colours, by names such as "lt1" and "accent2"."""


def theme_of(package: Package, part: str) -> Theme:
    colours = package.xml(package.related(part, "theme")).iterfind(f".//{A}clrScheme/*")
    return {local_name(each): attribute(each, "*", "lastClr") or attribute(each, "*", "val") for each in colours}


def colour_of(paint: Element, theme: Theme) -> str:
    """Returns the colour that an element such as `solidFill` names. A shaded or transparent one is unknown."""
    if len(paint) != 1 or len(paint[0]):
        return UNKNOWN
    name = paint[0].get("lastClr") or paint[0].get("val", UNKNOWN)
    return (theme | {"white": "FFFFFF", "black": "000000"}).get(name, name)


def fill_of(properties: Element | None, theme: Theme) -> str | None:
    """Returns the colour of a shape's fill, "none" if it is transparent, or None if the properties do not say."""
    for fill in () if properties is None else properties.iterchildren(*_FILLS):
        return {"solidFill": colour_of(fill, theme), "noFill": "none"}.get(local_name(fill), UNKNOWN)
    return None


def run_look(properties: Element | None, theme: Theme) -> Look:
    look = Look()
    if properties is None:
        return look
    if strike := properties.get("strike"):
        look["struck"] = strike != "noStrike"
    if baseline := properties.get("baseline"):
        look["raised"] = float(baseline.rstrip("%")) > 0
    if size := properties.get("sz"):
        look["points"] = int(size) / 100
    if not len(properties):
        return look
    if (colour := fill_of(properties, theme)) is not None:
        is_clear = colour == "none" or attribute(properties, f"{A}solidFill/*/{A}alpha", "val") == "0"
        look |= {"colour": colour, "hidden": is_clear}
    if properties.find(f"{A}ln/{A}solidFill") is not None or properties.find(f"{A}effectLst/*") is not None:
        look |= {"colour": UNKNOWN, "hidden": False}
    if (highlight := properties.find(A + "highlight")) is not None:
        look["fill"] = colour_of(highlight, theme)
    if font := attribute(properties, A + "latin", "typeface"):
        look["font"] = font
    return look


def is_hidden(shape: Element) -> bool:
    return attribute(shape, "*/{*}cNvPr", "hidden") in TRUE


def has_arrows(drawing: Element) -> bool:
    """Whether a drawing says something with its lines: it has an arrow, a line that joins shapes, or pen strokes."""
    if any(end.get("type", "none") != "none" for end in drawing.iter(A + "headEnd", A + "tailEnd")):
        return True
    return next(drawing.iter(A + "stCxn", "{*}contentPart"), None) is not None


def text_of(element: Element) -> str:
    paragraphs = ("".join(run.text or "" for run in each.iter(A + "t")) for each in element.iter(A + "p"))
    return "\n".join(filter(None, paragraphs))


def write_pictures(element: Element, package: Package, part: str, writer: Writer) -> None:
    for blip in element.iter(A + "blip"):
        name = blip.get(R + "embed") or attribute(blip, ".//{*}svgBlip", R + "embed")
        writer.picture(package.read(package.target(part, name)))


def write_graphic(graphic: Element, package: Package, part: str, writer: Writer) -> None:
    """Writes what a graphic frame holds, if that is a chart or SmartArt. Anything else is a gap."""
    if (chart := graphic.find(".//{*}chart")) is not None:
        _write_chart(package.xml(package.target(part, chart.get(R + "id"))), writer)
    elif (diagram := graphic.find(".//{*}relIds")) is not None:
        for point in package.xml(package.target(part, diagram.get(R + "dm"))).iter("{*}pt"):
            if text := text_of(point):
                writer.paragraph(f"- {text}")
    else:
        writer.found.gaps.append(words.OBJECT)


def _write_chart(chart: Element, writer: Writer) -> None:
    """Writes a row for each category and a column for each series. Series with other categories get another table."""
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for number, series in enumerate(chart.iter(_C + "ser"), 1):
        parts = {local_name(part): part for part in series}
        name = " ".join(value.text or "" for value in series.iterfind(f"{_C}tx//{_C}v")) or f"Series {number}"
        values = _points(parts.get("val", parts.get("yVal")), writer)
        if not values:
            writer.found.gaps.append(words.CHART)
            continue
        columns = tables.setdefault(tuple(_points(parts.get("cat", parts.get("xVal")), writer).items()), [])
        columns.append((name, values))
        if "bubbleSize" in parts:
            columns.append((f"{name} (size)", _points(parts["bubbleSize"], writer)))
    if not tables:
        writer.found.gaps.append(words.CHART)
    titles = (text_of(title) or title.findtext(f".//{_C}v") for title in chart.iter(_C + "title"))
    title = "; ".join(filter(None, titles))
    for categories, columns in tables.items():
        labels = dict(categories)
        indexes = sorted(set().union(*(values for _, values in columns)))
        rows = [[labels.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)] for at in indexes]
        writer.chart(title, [["Category", *(name for name, _ in columns)], *rows])


def _points(data: Element | None, writer: Writer) -> dict[int, str]:
    """Returns the values that a chart has stored for a series or for its categories, by their index."""
    if data is None:
        return {}
    points: dict[int, str] = {}
    for point in data.iter(_C + "pt"):
        index = int(point.get("idx", 0))
        points[index] = f"{point.findtext(_C + 'v', '')} {points.get(index, '')}".strip()
    if code := data.findtext(f".//{_C}formatCode"):
        numbers = {index: float(text) for index, text in points.items() if text[-1:].isdigit()}
        texts = number_formats.formatted(((number, code) for number in numbers.values()), writer.found)
        points.update(zip(numbers, texts, strict=True))
    return points
