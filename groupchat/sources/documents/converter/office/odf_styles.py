"""Works out the look of the text in an OpenDocument file, and marks that text in place."""

import re

from ..found import Found
from .looks import UNKNOWN, Look, is_plain, marked
from .package import Element, local_name

_NAMESPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, TEXT, TABLE, STYLE, DRAW = map(_NAMESPACE, ("office", "text", "table", "style", "drawing"))
PRESENTATION, SVG, FO, FORM = map(_NAMESPACE, ("presentation", "svg-compatible", "xsl-fo-compatible", "form"))
_POINTS = {"pt": 1, "pc": 12, "px": 0.75, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_FAMILIES = {
    TEXT + "p": "paragraph",
    TEXT + "h": "paragraph",
    TEXT + "span": "text",
    TEXT + "a": "text",
    TEXT + "section": "section",
    TABLE + "table": "table",
    TABLE + "table-row": "table-row",
    TABLE + "table-cell": "table-cell",
    DRAW + "page": "drawing-page",
    STYLE + "master-page": "drawing-page",
}
_STYLE_NAMES = (TEXT + "style-name", TABLE + "style-name", DRAW + "style-name", PRESENTATION + "style-name")
Settings = dict[str, str]
"""A style's settings, by their names without a namespace."""


class Styles:
    def __init__(self, found: Found, *roots: Element) -> None:
        """Collects the styles of some parts. Where two have a style of one name, the later part's counts."""
        self._found = found
        styles = (style for root in roots for group in root for style in group.iterchildren(STYLE + "style"))
        self._styles = {(style.get(STYLE + "family", ""), style.get(STYLE + "name", "")): style for style in styles}
        self._settings: dict[tuple[str, str], Settings] = {}
        self._looks: dict[tuple[str, str], Look] = {}

    def settings(self, element: Element) -> Settings:
        return self._named(_style_of(element))

    def look(self, element: Element) -> Look:
        return self.named_look(_style_of(element))

    def named_look(self, key: tuple[str, str]) -> Look:
        if key not in self._looks:
            self._looks[key] = look_of(self._named(key))
        return self._looks[key]

    def mark(self, element: Element, outer: Look) -> None:
        """Marks all the text in an element, given the look that it inherits."""
        look = outer | self.look(element) if element.attrib else outer
        if element.tag in (OFFICE + "annotation", TEXT + "note-body"):
            look = {"hidden": look.get("hidden", False), "fill": UNKNOWN}
        elif element.get(TABLE + "template-name") or element.get(TEXT + "anchor-type"):
            # A table's template may fill its cells, and anything may be behind a shape that floats in a text.
            look = look | {"fill": UNKNOWN}
        has_text = element.text or (len(element) and any(child.tail for child in element))
        if has_text and not is_plain(look):
            element.text = marked(element.text or "", look, self._found)
            for child in element:
                child.tail = marked(child.tail or "", look, self._found)
        for child in element:
            self.mark(child, look)

    def _named(self, key: tuple[str, str]) -> Settings:
        if key not in self._settings:
            self._settings[key] = settings = Settings()
            if (style := self._styles.get(key)) is not None:
                settings |= self._named((key[0], style.get(STYLE + "parent-style-name", "")))
                settings |= settings_of(style)
        return self._settings[key]


def settings_of(style: Element) -> Settings:
    settings = {"master-page-name": name} if (name := style.get(STYLE + "master-page-name")) else {}
    if style.get(STYLE + "name") == "Title":
        settings["is-title"] = "true"
    for group in style:
        values = {str(name).rpartition("}")[2]: str(value) for name, value in group.items()}
        if local_name(group) == "text-properties":
            values["highlight"] = values.pop("background-color", "")
            values["use-window-font-color"] = values.get("use-window-font-color", "false" if "color" in values else "")
        if group.find(STYLE + "background-image[@{http://www.w3.org/1999/xlink}href]") is not None:
            values["fill"] = "bitmap"
        settings |= {name: value for name, value in values.items() if value}
    return settings


def look_of(settings: Settings) -> Look:
    look = Look()
    if "display" in settings:
        look["hidden"] = settings["display"] == "none"
    if line := settings.get("text-line-through-style"):
        look["struck"] = line != "none"
    if position := settings.get("text-position"):
        look["raised"] = bool(re.match(r"super|[1-9]", position))
    if weight := settings.get("font-weight"):
        look["bold"] = weight in ("bold", "600", "700", "800", "900")
    if size := points(settings.get("font-size", "")):
        look["points"] = size
    if font := settings.get("font-name"):
        look["font"] = font
    if automatic := settings.get("use-window-font-color"):
        look["colour"] = UNKNOWN if automatic == "true" else settings.get("color", UNKNOWN).lstrip("#")
    if settings.get("fill", "none") != "none":
        is_flat = settings["fill"] == "solid" and settings.get("opacity", "100%") == "100%"
        look["fill"] = settings.get("fill-color", UNKNOWN).lstrip("#") if is_flat else UNKNOWN
    for name in ("background-color", "highlight"):
        if settings.get(name, "").startswith("#") and (name == "highlight" or "fill" not in settings):
            look["fill"] = settings[name].lstrip("#")
    return look


def points(length: str) -> float | None:
    return float(length[:-2]) * _POINTS[length[-2:]] if length[-2:] in _POINTS else None


def text_of(element: Element) -> str:
    """Returns the text of the paragraphs in an element, one on a line."""
    paragraphs = element.iter(TEXT + "p", TEXT + "h")
    return "\n".join("".join(each.itertext()) if len(each) else each.text or "" for each in paragraphs)


def _style_of(element: Element) -> tuple[str, str]:
    """Returns the family and the name of an element's style."""
    for name, value in element.items():
        if name in _STYLE_NAMES:
            usual = "presentation" if name == PRESENTATION + "style-name" else "graphic"
            return _FAMILIES.get(str(element.tag), usual), str(value)
    return "", ""
