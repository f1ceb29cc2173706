"""Decides, in one way for web pages and Office files, whether text is hidden, struck out or raised.

Readers put marks around struck and raised text. The marks are Unicode's noncharacters, so no document has them and
anydoc passes them on. `written` turns them into `~~` and `^` once a whole paragraph or cell is known.
"""

import re
from functools import cache
from typing import TypedDict

from . import words
from .found import Found

WHITE = "FFFFFF"
UNKNOWN = ""
"""Stands for a colour that cannot be established, such as that of a photograph. Text on it is always kept."""
_STRUCK, _STRUCK_END, _RAISED, _RAISED_END = "\ufdd0\ufdd1\ufdd2\ufdd3"
_LEAST_POINTS = 3.5
_LEAST_CONTRAST = 16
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
    deleted: bool
    raised: bool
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
    if not re.fullmatch("[0-9A-Fa-f]{6} [0-9A-Fa-f]{6}", f"{colour} {fill}"):
        return False
    return all(abs(a - b) < _LEAST_CONTRAST for a, b in zip(bytes.fromhex(colour), bytes.fromhex(fill), strict=True))


def marked(text: str | None, look: Look, found: Found) -> str:
    """Returns text with the marks that its look calls for. Text that nobody can see becomes a gap."""
    if not text or not look or text.isspace():
        return text or ""
    if is_unseen(look):
        if re.search(r"\w", text):  # Unseen punctuation only pads a layout.
            found.gaps.append(words.HIDDEN_TEXT)
        return ""
    if symbols := _SYMBOLS.get(look.get("font", "")):  # Office may store a symbol's code with 0xF000 added.
        text = "".join(symbols.get(ord(character) & ~0xF000, character) for character in text)
    if look.get("raised"):
        text = _RAISED + text + _RAISED_END
    return _STRUCK + text + _STRUCK_END if look.get("struck") or look.get("deleted") else text


def written(text: str) -> str:
    """Turns marks into `~~` and `^`, and joins stretches that a change of font had split."""
    text = re.sub(f"{_STRUCK_END}( *){_STRUCK}", r"\1", text).replace(_RAISED_END + _RAISED, "")
    text = re.sub(f"(?s){_RAISED}(.*?){_RAISED_END}", lambda run: re.sub(r"\S+", r"^\g<0>^", run[1]), text)
    return re.sub(f"(?s){_STRUCK}(.*?){_STRUCK_END}", lambda run: re.sub(r"\S(.*\S)?", r"~~\g<0>~~", run[1]), text)
