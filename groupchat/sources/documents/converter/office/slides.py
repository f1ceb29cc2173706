"""Reads a PowerPoint deck. anydoc reads its text, after this has marked each slide and taken out what is not shown."""

from copy import copy
from functools import cache

from lxml import etree

from ..found import Place
from ..looks import UNKNOWN, WHITE
from ..words import HEADER
from ..writer import Writer
from . import drawings, words
from .blocks import Blocks
from .drawings import A, Box, Theme, colour_of, text_of, touch
from .package import Element, Package, R, attribute, become, name_unread

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_GRAPHICS = (P + "pic", P + "graphicFrame")
_SHAPES = (P + "sp", P + "cxnSp", *_GRAPHICS)
_FILLS = tuple(A + kind for kind in ("solidFill", "gradFill", "blipFill", "pattFill", "grpFill"))
_Scene = tuple[Theme, str, list[Box], list[str]]
"""A slide's theme, its colour, where it has pictures and filled shapes, and the text that its template puts on it."""


def read(package: Package, writer: Writer) -> None:
    deck = package.xml(main := package.related("", "officeDocument") or "ppt/presentation.xml")
    screen = [0, 0, *(float(attribute(deck, P + "sldSz", side, "inf")) for side in ("cx", "cy"))]
    mender, parts = _Mender(package, writer, screen), {}
    for number, entry in enumerate(deck.findall(f"{P}sldIdLst/{P}sldId"), 1):
        slide = package.xml(part := package.target(main, entry.get(R + "id")))
        if slide.get("show") in ("0", "false"):
            writer.found.gaps.append(words.HIDDEN_SLIDES)
            become(entry, "hidden")
        else:
            parts[part] = etree.tostring(mender.mend(slide, part, number))
    if parts:
        Blocks(package.replaced(parts | {main: etree.tostring(deck)}, without="notesslides/"), "pptx", writer).write()


class _Mender:
    def __init__(self, package: Package, writer: Writer, screen: Box) -> None:
        self._package, self._writer, self._found, self._screen = package, writer, writer.found, screen
        self._template = cache(lambda part: self._scene(package.xml(part), part, "slideMaster"))

    def mend(self, slide: Element, part: str, number: int) -> Element:
        package, later, [tree] = self._package, self._writer.later, slide.findall(f"{P}cSld/{P}spTree")
        name_unread(slide, self._found)
        for choices in list(tree.iter("{*}AlternateContent")):
            # An equation's fallback is a picture of it. A newer kind of chart has only an apology there.
            choices[:] = choices[0] if choices[0].find(P + "graphicFrame") is not None else choices[-1]
        etree.strip_tags(tree, "{*}AlternateContent")
        scene = self._scene(slide, part, "slideLayout")
        start, asides = later(self._writer.move_to, Place(slide=number)), [(HEADER, text) for text in scene[-1]]
        for shape in [shape for shape in list(tree.iter(*_SHAPES)) if self._mark(shape, scene)]:
            if _role(shape) in ("ftr", "dt"):
                asides.append((HEADER, text_of(shape)))
            elif next(shape.iter(A + "blip", A + "graphic"), None) is not None and shape.find(f".//{A}tbl") is None:
                shape.addnext(_shape(later(drawings.write_graphic, copy(shape), package, part, self._writer)))
                etree.strip_elements(shape, A + "blip", A + "graphic", P + "cNvPr")
        start += "".join(later(drawings.write_graphic, bg, package, part, self._writer) for bg in slide.iter(P + "bg"))
        for notes in package.xml(package.related(part, "notesSlide")).iter(P + "sp"):
            if _role(notes) in ("body", ""):
                asides.append(("Speaker notes", text_of(drawings.mark_text(notes, UNKNOWN, {}, self._found))))
        for comment in package.xml(package.related(part, "comments")):
            asides.append(("Comment", comment.findtext(P + "text") or text_of(comment)))
        shapes = sorted(tree, key=lambda shape: _role(shape) not in ("title", "ctrTitle"))
        tree[:] = _shape(start), *shapes, _shape("".join(later(self._writer.aside, *aside) for aside in asides))
        return slide

    def _mark(self, shape: Element, scene: _Scene) -> bool:
        """Marks a shape's text. If the shape is not shown, empties it and returns False."""
        theme, colour, painted, _ = scene
        if drawings.is_hidden(shape) or not touch(box := _box(shape), self._screen):
            if shape.tag in _GRAPHICS or text_of(shape).strip():
                self._found.gaps.append(words.HIDDEN_SHAPES)
            become(shape, "hidden")
            return False
        behind = UNKNOWN if any(touch(box, each) for each in painted) else colour
        for holder in list(shape.iter(A + "tc")) or [shape]:
            fills = (colour_of(fill, theme) for fill in holder.iterfind("*/*") if fill.tag in _FILLS)
            drawings.mark_text(holder, next(fills, behind), theme, self._found)
        return True

    def _scene(self, root: Element, part: str, built_on: str) -> _Scene:
        base = self._package.related(part, built_on)
        theme, colour, painted, texts = self._template(base) if base else ({}, WHITE, [], [])
        theme = theme or drawings.theme_of(self._package, part)
        for names in root.iter(P + "clrMap", A + "overrideClrMapping"):
            theme = theme | {str(name): theme.get(str(alias), UNKNOWN) for name, alias in names.items()}
        for paint in root.iterfind(f"{P}cSld/{P}bg/*"):
            colour = colour_of(paint if paint.get("idx") == "1001" else paint[0], theme)
        painted = painted + [_box(shape) for shape in root.iter(*_SHAPES) if _is_painted(shape)]
        scene = theme, colour, painted, [] if root.get("showMasterSp") == "0" else list(texts)
        fixed = [] if root.tag == P + "sld" else list(root.iter(P + "sp"))
        scene[-1].extend(text_of(each) for each in fixed if not _role(each) and self._mark(each, scene))
        return scene


def _shape(text: str) -> Element:
    return etree.XML(f'<sp xmlns="{P[1:-1]}"><txBody><p xmlns="{A[1:-1]}"><r><t>{text}</t></r></p></txBody></sp>')


def _role(shape: Element) -> str:
    """Returns what a shape is as a placeholder, such as "title" or "body"."""
    return next((placeholder.get("type", "body") for placeholder in shape.iter(P + "ph")), "")


def _box(shape: Element) -> Box:
    """Returns where a shape stands, or its outermost group. A placeholder may leave that to its layout."""
    frame = list(next([shape, *shape.iterancestors(P + "grpSp")][-1].iter("{*}xfrm"), ()))
    given = {name: float(value) for part in frame[:2] for name, value in part.items()}
    return [given[name] for name in ("x", "y", "cx", "cy")] if len(given) == 4 else []


def _is_painted(shape: Element) -> bool:
    """Whether a shape may hide the slide's background, by a picture, a fill or a style."""
    is_styled = attribute(shape, f"{P}style/{A}fillRef", "idx", "0") != "0"
    return shape.tag in _GRAPHICS or is_styled or any(fill.tag in _FILLS for fill in shape.iterfind("*/*"))
