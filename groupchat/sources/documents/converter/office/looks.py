"""Decides, in one way for every format, whether text is hidden, struck out or raised.

Readers put marks around struck and raised text. The marks are Unicode's noncharacters, so no document has them and
anydoc passes them on. `written` turns them into `~~` and `^` once a whole paragraph or cell is known.
"""

import re
from functools import cache
from typing import TypedDict

from ..found import Found
from . import words

WHITE = "FFFFFF"
UNKNOWN = ""
"""Stands for a colour that cannot be established, such as that of a photograph. Text on it is always kept."""
STRUCK, STRUCK_END, RAISED, RAISED_END = "\ufdd0\ufdd1\ufdd2\ufdd3"
_LEAST_POINTS = 3.5
_LEAST_CONTRAST = 12
_COLOUR = re.compile("[0-9A-Fa-f]{6}")
_SYMBOLS = {
    "Symbol": {0x2D: "−", 0x6D: "µ", 0xA3: "≤", 0xB0: "°", 0xB1: "±", 0xB3: "≥", 0xB4: "×", 0xB7: "•", 0xB9: "≠"},
    "Wingdings": {0x6F: "☐", 0x71: "☐", 0xA8: "☐", 0x78: "☒", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0xE0: "→"},
    "Wingdings 2": {0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xA3: "☐"},
}
"""The ticks, boxes and signs of the fonts that draw a symbol in place of a letter: in Wingdings, "ü" is a tick."""


class Look(TypedDict, total=False):
    """What a style says of its text. `outer | inner` applies one style over another. A colour is like "FF0000"."""

    hidden: bool
    struck: bool
    struck_twice: bool
    raised: bool
    bold: bool
    points: float
    font: str
    colour: str
    fill: str


def is_unseen(look: Look) -> bool:
    if look.get("hidden") or look.get("points", _LEAST_POINTS) < _LEAST_POINTS:
        return True
    return _are_alike(look.get("colour", UNKNOWN), look.get("fill", WHITE))


@cache
def _are_alike(colour: str, fill: str) -> bool:
    if not (_COLOUR.fullmatch(colour) and _COLOUR.fullmatch(fill)):
        return False
    return all(abs(a - b) < _LEAST_CONTRAST for a, b in zip(bytes.fromhex(colour), bytes.fromhex(fill), strict=True))


def is_plain(look: Look) -> bool:
    """Whether `marked` leaves text in this look as it is."""
    is_marked = look.get("struck") or look.get("struck_twice") or look.get("raised")
    return not (is_marked or look.get("font") in _SYMBOLS or is_unseen(look))


def marked(text: str, look: Look, found: Found) -> str:
    """Returns text with the marks that its look calls for. Text that nobody can see becomes a gap."""
    if not text.strip():
        return text
    if is_unseen(look):
        found.gaps.append(words.HIDDEN_TEXT)
        return ""
    text = in_font(text, look.get("font", ""))
    if look.get("raised"):
        text = RAISED + text + RAISED_END
    if look.get("struck") or look.get("struck_twice"):
        text = STRUCK + text + STRUCK_END
    return text


def in_font(text: str, font: str) -> str:
    """Returns the characters that a font shows. Office may store a symbol's code with 0xF000 added."""
    if font not in _SYMBOLS:
        return text
    return "".join(_SYMBOLS[font].get(ord(character) & ~0xF000, character) for character in text)


def written(text: str) -> str:
    """Turns marks into `~~` and `^`, and joins stretches that a change of font had split."""
    if STRUCK in text:
        text = re.sub(f"{STRUCK_END}( *){STRUCK}", r"\1", text)
    if RAISED in text:
        text = text.replace(RAISED_END + RAISED, "")
        text = re.sub(f"{RAISED}([^{RAISED_END}]*){RAISED_END}", lambda run: re.sub(r"\S+", r"^\g<0>^", run[1]), text)
    if STRUCK in text:
        text = re.sub(
            f"{STRUCK}([^{STRUCK_END}]*){STRUCK_END}", lambda run: re.sub(r"\S(.*\S)?", r"~~\g<0>~~", run[1]), text
        )
    return text
