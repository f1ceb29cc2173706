"""Works out how each element of a web page looks, as far as that decides what a reader sees on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color4 import Color, parse_color

Style = dict[str, str]
Colour = tuple[float, ...]
"""Red, green, blue and opacity, each from 0 to 1."""

_DEFAULTS = """
    s, del, strike { text-decoration: line-through !important }
    sup, msup > :last-child { vertical-align: super !important }
    pre, textarea { white-space: pre }
    a[href] { color: blue }
    mark { background: yellow }
    [hidden], dialog:not([open]) { display: none }
"""
"""A browser's own rules. The first two always hold, since many pages strike or raise those elements in other ways."""
_ATTRIBUTES = {"color": "color", "text": "color", "bgcolor": "background", "width": "width", "height": "height"}
_SYNONYMS = {
    "background-color": "background",
    "text-decoration-line": "text-decoration",
    "font": "font-size",
    "list-style-type": "list-style",
}
_OFFSETS = ("left", "top", "text-indent", "margin-left", "margin-top")
_PROPERTIES = re.compile(
    r"display|visibility|opacity|color|background(-image)?|font-size|text-decoration|vertical-align|white-space"
    rf"|overflow(-[xy])?|(max-)?(width|height)|transform|list-style|{'|'.join(_OFFSETS)}"
)
_WIDE_SCREEN = re.compile(r"(^|,)(only|screen|all|and|\s|\(\s*min-width[^)]*\))*(,|$)")
_LENGTH = re.compile(r"(?<!\S)(-?\d*\.?\d+)(px|pt|r?em|in|cm|mm|%|)(?![^\s/])")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "in": 96, "cm": 37.8, "mm": 3.78}
_LEAST_FONT_PIXELS = 3
_LEAST_CONTRAST = 0.07
_OFF_THE_SCREEN = -900


class Look(NamedTuple):
    """What an element passes on to those inside it. A colour is None if it is not known, as over a photograph."""

    is_removed: bool = False
    """Nothing inside it shows, whatever its own style."""
    is_invisible: bool = False
    font_pixels: float = 16
    colour: Colour | None = (0, 0, 0, 1)
    background: Colour | None = (1, 1, 1, 1)
    is_struck: bool = False
    is_raised: bool = False
    keeps_spaces: bool = False
    link: str = ""

    @property
    def hides_text(self) -> bool:
        if self.is_removed or self.is_invisible or self.font_pixels < _LEAST_FONT_PIXELS:
            return True
        if not self.colour or not self.background:
            return False
        contrast = max(abs(self.colour[channel] - self.background[channel]) for channel in range(3))
        return contrast * self.colour[3] < _LEAST_CONTRAST

    def under(self, style: Style) -> "Look":
        """Returns the look of a child that has this style."""
        if not style:
            return self
        visibility, background = style.get("visibility"), self.background
        if style.get("background-image", "none") != "none":
            background = None
        elif style.get("background", "none") not in ("none", "transparent", "inherit", "initial", "unset"):
            background = _painted(_colour(style["background"]), background)
        return Look(
            is_removed=self.is_removed or _removes(style),
            is_invisible=visibility in ("hidden", "collapse") or (self.is_invisible and visibility != "visible"),
            font_pixels=_font_pixels(style.get("font-size", "inherit"), self.font_pixels),
            colour=self.colour if style.get("color", "inherit") == "inherit" else _colour(style["color"]),
            background=background,
            is_struck=self.is_struck or "line-through" in style.get("text-decoration", ""),
            is_raised=self.is_raised or style.get("vertical-align") == "super",
            keeps_spaces=style["white-space"].startswith("pre") if "white-space" in style else self.keeps_spaces,
            link=self.link,
        )


class Styles:
    """The rules in a page's `<style>` elements. A linked style sheet is never fetched."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._matched: dict[int, list[tuple[Style, Style]]] = defaultdict(list)
        sheets = [sheet.text() for sheet in page.css("style") if _WIDE_SCREEN.search(sheet.attrs.sget("media"))]
        rules = [rule for sheet in sheets for rule in _rules(tinycss2.parse_stylesheet(sheet))]
        classes = {name for node in page.css("[class]") for name in node.attrs.sget("class").lower().split()}
        rules.sort(key=lambda rule: _specificity(rule[0]))
        for selector, declared in (*_rules(tinycss2.parse_stylesheet(_DEFAULTS)), *rules):
            # Each search covers the whole page, and most of a site's rules are for its other pages.
            if classes.issuperset(re.findall(r"\.([\w-]+)", re.split(r"[(\[\\]", selector.lower())[0])):
                with suppress(SelectolaxError):
                    for node in page.css(selector):
                        self._matched[node.mem_id].append(declared)

    def of(self, node: LexborNode) -> Style:
        attributes = node.attributes
        style = {_ATTRIBUTES[name]: value for name, value in attributes.items() if value and name in _ATTRIBUTES}
        if attributes.get("background"):
            style["background-image"] = "url"
        declared = [*self._matched.get(node.mem_id, ()), _declarations(attributes.get("style") or "")]
        for ordinary, _ in declared:
            style |= ordinary
        for _, important in declared:
            style |= important
        return style


def _rules(parsed: Iterable[Any]) -> Iterator[tuple[str, tuple[Style, Style]]]:
    """Yields each selector of a style sheet that bears on what is seen, with its declarations."""
    for rule in parsed:
        if rule.type == "qualified-rule" and any(declared := _declarations(tinycss2.serialize(rule.content))):
            selectors = "".join("\0" if token == "," else token.serialize() for token in rule.prelude)
            yield from ((selector.strip(), declared) for selector in selectors.split("\0"))
        elif rule.type == "at-rule" and rule.content:
            is_wide = rule.lower_at_keyword == "media" and _WIDE_SCREEN.search(tinycss2.serialize(rule.prelude))
            if is_wide or rule.lower_at_keyword == "layer":
                yield from _rules(tinycss2.parse_rule_list(rule.content))


def _specificity(selector: str) -> tuple[int, int, int]:
    return selector.count("#"), len(re.findall(r"[.:\[]", selector)), len(re.findall(r"(?:^|[\s>+~])\w", selector))


@lru_cache(maxsize=4096)
def _declarations(block: str) -> tuple[Style, Style]:
    """Returns a block's ordinary declarations, and those that are marked `!important`."""
    declared: tuple[Style, Style] = ({}, {})
    for each in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if each.type == "declaration" and _PROPERTIES.fullmatch(
            name := _SYNONYMS.get(each.lower_name, each.lower_name)
        ):
            declared[each.important][name] = tinycss2.serialize(each.value).strip().lower()
    return declared


def pixels(length: str) -> float | None:
    """Returns a length in pixels, or None if it depends on the layout."""
    if "(" in length or not (match := _LENGTH.search(length)) or (match[2] == "%" and float(match[1])):
        return None
    return float(match[1]) * _PIXELS.get(match[2], 0)


def _font_pixels(size: str, inherited: float) -> float:
    if size in ("inherit", "smaller", "larger"):
        return inherited
    units = {"em": inherited, "%": inherited / 100, "rem": 100}  # Some pages set their root's size as high as that.
    if (match := _LENGTH.search(size)) and match[2] in units:
        return float(match[1]) * units[match[2]]
    given = pixels(size)
    return 16 if given is None else given


def _removes(style: Style) -> bool:
    def at_most(limit: float, *names: str) -> bool:
        return any(size is not None and size <= limit for size in (pixels(style[n]) for n in names if n in style))

    clips = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
    return (
        style.get("display") == "none"
        or style.get("transform") == "scale(0)"
        or at_most(_LEAST_CONTRAST, "opacity")
        or at_most(_OFF_THE_SCREEN, *_OFFSETS)
        or (clips and at_most(1, "width", "height", "max-width", "max-height"))
    )


@lru_cache(maxsize=4096)
def _colour(value: str) -> Colour | None:
    with suppress(NotImplementedError, TypeError):  # Not every colour space can be converted.
        if isinstance(colour := parse_color(value), Color):
            return tuple(map(float, colour.to("srgb")))
    return None


def _painted(colour: Colour | None, behind: Colour | None) -> Colour | None:
    if not colour or colour[3] == 1:
        return colour
    return behind and tuple(
        over * colour[3] + under * (1 - colour[3]) for over, under in zip(colour, behind, strict=True)
    )
