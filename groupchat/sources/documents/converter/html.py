"""Reads a web page, or the body of a mail, as a browser shows it. Nothing that it links to is fetched."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color4 import Color, parse_color

from . import images, text, words
from .found import Found, Problem
from .looks import UNKNOWN, WHITE, Look, marked, written
from .writer import KEPT_SPACE, Writer, heading, item, link, numeral, shown

_NO_TEXT = re.compile(r"head|title|script|style|template|noscript|noembed|noframes|datalist|rp|annotation|-comment")
_BLOCK = re.compile(
    r"address|article|aside|blockquote|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|figure|footer|form"
    r"|h[1-6r]|header|legend|li|main|menu|nav|[ou]l|option|p|pre|section|summary|table|tr"
)
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|center|[oud]l)\b", re.IGNORECASE)
_PICTURES = ("img", "svg", "canvas", "frame", "iframe", "object", "embed", "video", "audio")
_NAMED_AS_DECORATION = re.compile(r"(?<![a-z])(logo|icon|avatar|badge|spacer|pixel)s?(?![a-z])", re.IGNORECASE)
_CHARSET = re.compile(rb"<(?:meta|\?xml)\s[^<>]*(?:charset|encoding)\s*=[\s\"']*(?!utf-16)([\w-]+)", re.IGNORECASE)
_SPACES = re.compile(r"\s[\s\u00ad\u034f\u200b-\u200f\u2060\ufeff]*")
"""Spaces, and the characters of no width with which mails pad their previews."""
_NUMBERINGS = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_DEEPEST, _MOST_COLUMNS = 10_000, 1000

Style = dict[str, str]
_DEFAULTS = """
    s, del, strike { text-decoration: line-through !important }
    sup { vertical-align: super !important }
    pre, textarea { white-space: pre }
    a[href] { color: blue }
    [hidden], dialog:not([open]), option:not([selected]), [type=password] { display: none }
"""
"""A browser's own rules. Those marked important always hold, since many pages strike or raise in other ways."""
_ATTRIBUTES = {"color": "color", "text": "color", "bgcolor": "background", "background": "background-image"}
_SYNONYMS = {"background-color": "background", "text-decoration-line": "text-decoration", "font": "font-size"}
_APPLIES = re.compile(r"^@layer|(^@media|^|,)(only|screen|all|and|\s|\(\s*min-width[^)]*\))*(,|$)")
_LENGTH = re.compile(r"(?<!\S)(-?\d*\.?\d+)(px|pt|r?em|in|cm|mm|%|)(?![^\s/])")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "in": 96, "cm": 37.8, "mm": 3.78}
_LEAST_OPACITY, _OFF_THE_SCREEN = 0.07, -900


def read(data: bytes, found: Found, charset: str = "", pictures: Mapping[str, bytes] | None = None) -> set[str]:
    """A mail gives its `charset` and its own `pictures`, by address. Returns the addresses of those that were used."""
    if not charset and (declared := _CHARSET.search(data, 0, 2**16)):
        charset = declared[1].decode()
    markup = text.decode(data, found, charset)
    if max(accumulate(-1 if closes else 1 for closes in _CONTAINER.findall(markup)), default=0) > _DEEPEST:
        raise Problem(words.TOO_TANGLED)  # The parser's time grows with the square of the depth.
    tree = LexborHTMLParser(markup, scripting=True)
    page = _Page(writer := Writer(found), _Styles(tree), pictures or {})
    whole = written(page.text(tree.css("html")[0], {"colour": "000000"}))
    writer.write(re.sub(r" *\n *", "\n", re.sub(" +", " ", whole)))
    writer.flush()
    return page.used


class _Page:
    def __init__(self, writer: Writer, styles: "_Styles", pictures: Mapping[str, bytes]) -> None:
        self._writer, self._found, self._styles, self._pictures = writer, writer.found, styles, pictures
        self.used: set[str] = set()

    def text(self, node: LexborNode, outer: Look, is_pre: bool = False, label: str = "") -> str:
        """Returns what a node shows, with a blank line around each block and a mark for each table and picture."""
        if node.is_text_node:
            run = (node.text_content or "").expandtabs(4)
            return marked(run.replace(" ", KEPT_SPACE) if is_pre else _SPACES.sub(" ", run), outer, self._found) or " "
        if _NO_TEXT.fullmatch(tag := node.tag or ""):
            return ""
        look = _look_under(outer, style := self._styles.of(node))
        display = style.get("display", "block" if _BLOCK.fullmatch(tag) else "inline")
        if tag in _PICTURES:
            inside = self._picture(node, style, look)
        elif tag == "br":
            inside = "\n"
        elif tag == "input" and node.attrs.get("type") in ("checkbox", "radio"):
            inside = marked("☒ " if "checked" in node.attrs else "☐ ", look, self._found)
        elif tag == "input" and node.attrs.get("type") != "hidden":
            inside = marked(f" {node.attrs.sget('value')} ", look, self._found)
        elif tag == "table" and _holds_data(node):
            inside = self._table(node, look)
        else:
            is_pre = style["white-space"].startswith("pre") if "white-space" in style else is_pre
            boxes = [self.text(child, look, is_pre, label) for child, label in self._children(node, style)]
            is_row = tag == "tr" or display.endswith(("flex", "grid", "table-row"))
            inside = _with_role(node, _side_by_side(boxes) if is_row else "".join(boxes), label)
        if look.get("hidden"):
            return ""
        if display in ("block", "flex", "grid", "list-item", "table", "table-row"):
            return f"\n\n{inside}\n\n"
        return f" {inside} " if display != "inline" or _BLOCK.fullmatch(tag) else inside

    def _children(self, node: LexborNode, style: Style) -> Iterator[tuple[LexborNode, str]]:
        """Yields an element's children, each with its bullet or number if it is an item of a list."""
        number = _number(node, "start", 1)
        form = _NUMBERINGS.get(style.get("list-style-type") or style.get("list-style", ""), node.attrs.sget("type"))
        for child in node.iter(include_text=True):
            if child.tag != "li" or self._styles.of(child).get("display") in ("none", "inline"):
                yield child, ""
            else:
                number = _number(child, "value", number)
                yield child, f"{numeral(number, form)}." if node.tag == "ol" else "-"
                number += 1

    def _parts(self, node: LexborNode, outer: Look, *tags: str) -> Iterator[tuple[LexborNode, Look]]:
        """Yields the groups, rows or cells that take up room in a table."""
        for child in (child for child in node.iter() if child.tag in tags):
            if (look := _look_under(outer, self._styles.of(child))).get("hidden"):
                self.text(child, outer)  # It leaves a gap if it has any text.
            else:
                yield child, look

    def _table(self, table: LexborNode, look: Look) -> str:
        groups = (group for tag in ("thead", "tbody", "tfoot") for group in self._parts(table, look, tag))
        rows = [row for group in groups for row in self._parts(*group, "tr")]
        texts, spans, free_from = {}, {}, dict[int, int]()
        for row, line in enumerate(rows):
            column = 0
            for cell, its_look in self._parts(*line, "td", "th"):
                while free_from.get(column, 0) > row:
                    column += 1
                if column > _MOST_COLUMNS:
                    raise Problem(words.TOO_COMPLEX)
                height, width = _number(cell, "rowspan", 1) or len(rows), _number(cell, "colspan", 1) or 1
                free_from |= dict.fromkeys(range(column, column + min(width, _MOST_COLUMNS)), row + height)
                texts[row, column], spans[row, column] = self.text(cell, its_look), (height, width)
        caption = "".join(self.text(child, look) for child in table.iter() if child.tag == "caption")
        return caption + self._writer.later(self._writer.table, texts, spans)

    def _picture(self, node: LexborNode, style: Style, look: Look) -> str:
        self.used.add(address := unquote(node.attrs.sget("src").strip()))
        data, label = self._pictures.get(address, b""), " ".join(node.attrs.sget("alt").split())[:200]
        with suppress(ValueError):
            data = base64.b64decode(address.partition(",")[2] + "==") if address.startswith("data:") else data
        named = marked(label and f" [picture: {label}] ", {"struck": look.get("struck", False)}, self._found)
        if _is_decoration(node, style, is_embedded=bool(data)):
            return named if node.parent and node.parent.tag == "td" else ""  # In a table, it may be a tick.
        if look.get("hidden") and node.tag == "img":
            self._found.gaps.append(words.HIDDEN_TEXT)
        mark = self._writer.later(self._writer.picture, data)
        return f"\n\n{mark}\n\n" if data else mark + named


def _with_role(node: LexborNode, inside: str, label: str) -> str:
    """Writes an element's text as the heading, the link, the quotation or the list's item that it is."""
    if node.tag == "a" and re.match(r"https?:|mailto:", address := "".join(node.attrs.sget("href").split())):
        return link(inside, address)
    if level := re.fullmatch("h([1-6])", node.tag or ""):
        return heading(inside, int(level[1]))
    if node.tag == "blockquote":
        return "\n\n".join(f"> {each.lstrip()}" if shown(each) else each for each in re.split(r"\n\s*\n", inside))
    return item(label, inside)


def _side_by_side(boxes: list[str]) -> str:
    """Puts the boxes of a row on one line, unless one has several paragraphs, a heading, a table or a picture."""
    boxes = [written(box).strip() for box in boxes if box.strip()]
    return (" | " if all("\n\n" not in box and shown(box) == box for box in boxes) else "\n\n").join(boxes)


def _is_decoration(node: LexborNode, style: Style, *, is_embedded: bool) -> bool:
    """Goes by the size at which a picture is shown, or else by what the page says of one that it only links to."""
    given = [style.get(side, node.attrs.sget(side)) for side in ("width", "height")]
    lengths = given if any(given) else node.attrs.sget("viewBox").split()[2:]
    if sides := [side for side in map(_pixels, lengths) if side is not None]:
        return images.is_decoration(sides[0], sides[-1])
    said = " ".join(node.attrs.sget(name)[-200:] for name in ("src", "alt", "class", "id"))
    is_marked = not node.attrs.get("alt", "absent") or node.attrs.get("aria-hidden") == "true"
    return not is_embedded and (is_marked or bool(_NAMED_AS_DECORATION.search(said)))


def _number(node: LexborNode, attribute: str, default: int) -> int:
    return int(match[0]) if (match := re.match(r"\s*\d{1,9}", node.attrs.sget(attribute))) else default


def _holds_data(table: LexborNode) -> bool:
    """Whether a table has rows and columns of data, and does not only lay out the page."""
    rows = [[cell.tag for cell in row.iter()] for group in table.iter() for row in group.iter() if row.tag == "tr"]
    if table.attrs.get("role") in ("presentation", "none") or sum(len(row) > 1 for row in rows) < 2:
        return False
    return any("th" in row for row in rows) or len(table.css("table, h1, h2, h3")) == 1  # It finds the table itself.


class _Styles:
    """The rules in a page's `<style>` elements. A linked style sheet is never fetched."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._matched: dict[int, list[str]] = defaultdict(list)
        sheets = [sheet.text() for sheet in page.css("style") if _APPLIES.search(sheet.attrs.sget("media"))]
        rules = sorted((rule for sheet in sheets for rule in _rules(sheet)), key=lambda rule: _specificity(rule[0]))
        classes = {name for node in page.css("[class]") for name in node.attrs.sget("class").lower().split()}
        for selector, block in (*_rules(_DEFAULTS), *rules):
            # Each search covers the whole page, and most of a site's rules are for its other pages.
            if classes.issuperset(re.findall(r"\.([\w-]+)", re.split(r"[(\[\\]", selector.lower())[0])):
                with suppress(SelectolaxError):
                    for node in page.css(selector):
                        self._matched[node.mem_id].append(block)

    def of(self, node: LexborNode) -> Style:
        given = node.attributes
        style = {_ATTRIBUTES[name]: value for name, value in given.items() if value and name in _ATTRIBUTES}
        return style | _declarations(*self._matched.get(node.mem_id, ()), given.get("style") or "")


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Yields each selector of a style sheet with its block of declarations."""
    for rule in tinycss2.parse_stylesheet(sheet):
        if rule.type == "qualified-rule":
            selectors = "".join("\0" if token == "," else token.serialize() for token in rule.prelude)
            yield from ((selector.strip(), tinycss2.serialize(rule.content)) for selector in selectors.split("\0"))
        elif rule.type == "at-rule" and rule.content and _APPLIES.search(tinycss2.serialize([rule]).partition("{")[0]):
            yield from _rules(tinycss2.serialize(rule.content))


def _specificity(selector: str) -> tuple[int, int, int]:
    return selector.count("#"), len(re.findall(r"[.:\[]", selector)), len(re.findall(r"(?:^|[\s>+~])\w", selector))


@lru_cache(maxsize=4096)
def _declarations(*blocks: str) -> Style:
    """Merges blocks of declarations. A later one wins, unless an earlier one is marked `!important`."""
    parsed = tinycss2.parse_blocks_contents(";".join(blocks), skip_comments=True)
    ordered = sorted((each for each in parsed if each.type == "declaration"), key=lambda each: each.important)
    values = ((each.lower_name, tinycss2.serialize(each.value).strip().lower()) for each in ordered)
    return {_SYNONYMS.get(name, name): value for name, value in values if value != "inherit"}


def _look_under(outer: Look, style: Style) -> Look:
    """Returns the look of an element that has this style, given its parent's."""
    look = outer.copy()
    if _removes(style):
        look["hidden"] = True
    if "line-through" in style.get("text-decoration", ""):
        look["struck"] = True
    if style.get("vertical-align") == "super" or re.fullmatch(r"-0?\.[3-9]\d*em", style.get("top", "")):
        look["raised"] = True
    if size := style.get("font-size"):
        look["points"] = _points(size, outer.get("points", 12))
    if style.get("background-image", "none") != "none":
        look["fill"] = UNKNOWN
    elif style.get("background", "none") not in ("none", "initial", "unset"):
        look["fill"] = _colour(style["background"], look.get("fill", WHITE))
    if "color" in style:
        look["colour"] = _colour(style["color"], look.get("fill", WHITE))
    return look


def _pixels(length: str) -> float | None:
    """Returns a length in pixels, or None if it depends on the layout."""
    if "(" in length or not (match := _LENGTH.search(length)) or (match[2] == "%" and float(match[1])):
        return None
    return float(match[1]) * _PIXELS.get(match[2], 0)


def _points(size: str, inherited: float) -> float:
    units = {"em": inherited, "%": inherited / 100, "rem": 75}  # Some pages set their root's size as high as that.
    match = None if "(" in size else _LENGTH.search(size)
    return float(match[1]) * units.get(match[2], _PIXELS.get(match[2], 1) * 0.75) if match else 12


def _removes(style: Style) -> bool:
    sizes = {name: size for name, value in style.items() if (size := _pixels(value)) is not None}
    clips = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y"))
    return (
        style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or sizes.get("opacity", 1) <= _LEAST_OPACITY
        or any(sizes.get(name, 0) <= _OFF_THE_SCREEN for name in ("left", "top", "text-indent", "margin-left"))
        or (clips and any(sizes.get(name, 2) <= 1 for name in ("width", "height", "max-width", "max-height")))
    )


@lru_cache(maxsize=4096)
def _colour(value: str, behind: str) -> str:
    """Returns the colour that is seen: a transparent one shows what is `behind` it."""
    with suppress(NotImplementedError, TypeError, ValueError):  # Not every colour can be converted.
        if isinstance(colour := parse_color(value), Color):
            *channels, opacity = colour.to("srgb")
            if opacity == 1:
                return bytes(round(channel * 255) for channel in channels).hex()
            return behind if opacity <= _LEAST_OPACITY else UNKNOWN
    return UNKNOWN
