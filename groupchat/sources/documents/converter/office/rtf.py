"""Reads RTF. anydoc reads its text, after this has marked what is raised or deleted and taken out what is hidden."""

import re
from dataclasses import dataclass, field
from functools import partial

from . import words
from .blocks import Blocks
from .looks import RAISED, RAISED_END, STRUCK, STRUCK_END, UNKNOWN, Look, is_unseen
from .writer import HEADER, Writer

_TOKEN = re.compile(
    r"\\u-?\d+ ?(?:(?:\\'..)+|[^\\{}])?|\\([a-zA-Z]+)(-?\d+)? ?|(?:\\'..)+|\\.|[{}]|[^\\{}]+", re.DOTALL
)
_TEXT_WORDS = ("endash", "emdash", "lquote", "rquote", "ldblquote", "rdblquote", "bullet")
_NOT_TEXT = ("fonttbl", "colortbl", "stylesheet", "info", "pict", "fldinst", "listtable", "listtext", "pntext", "sp")
_TEXT_AFTER_A_STAR = ("shpinst", "footnote", "annotation")
_ASIDES = {"annotation": "Comment"} | {part + pages: HEADER for part in ("header", "footer") for pages in ("", *"lrf")}
_WORDS_THAT_MATTER = {*_NOT_TEXT, *_TEXT_AFTER_A_STAR, *_ASIDES, "plain", "pard", "v", "deleted", "fs", "cf", "shptxt"}
_WORDS_THAT_MATTER |= {"super", "nosupersub", "sub", "up", "highlight", "cb", "cbpat", "chcbpat", "intbl", "s"}


@dataclass
class _Group:
    """What holds from an opening brace to its closing one."""

    output: list[str]
    look: Look = field(default_factory=Look)
    is_text: bool = True
    was_text: bool = True
    aside: str = ""


def read(data: bytes, writer: Writer) -> None:
    source = data.decode("latin-1")
    if re.search(r"\\bin\d", source):  # Raw bytes follow, which cannot be split into tokens.
        writer.found.gaps.append(words.OLD_FORMAT.format(suffix=".docx"))
    else:
        data = _Mender(source, writer).mended().encode("latin-1")
    if re.search(r"\\object\b", source):
        writer.found.gaps.append(words.OBJECT)
    Blocks(data, "rtf", writer).write()


class _Mender:
    def __init__(self, source: str, writer: Writer) -> None:
        self._source, self._writer = source, writer
        table = re.search(r"\\colortbl([^}]*)", source)
        entries = (re.findall(r"\\(?:red|green|blue)(\d+)", entry) for entry in (table[1] if table else "").split(";"))
        self._colours = {at: bytes(int(part) % 256 for part in entry).hex() for at, entry in enumerate(entries)}
        code_page = re.search(r"\\ansicpg\d+", source)
        self._start = r"{\rtf1\ansi" + (code_page[0] if code_page else "") + " "
        self._has_shaded_cells = r"\clcbpat" in source  # A row's shading may come before or after its text.
        self._has_shaded_styles = False
        self._has_backdrop = bool(re.search(r"\\shpfblwtxt1|\\background\b", source))

    def mended(self) -> str:
        groups = [_Group([])]
        for token in _TOKEN.finditer(self._source):
            group, text, word = groups[-1], token[0], token[1]
            if text == "{":
                groups.append(_Group(group.output, group.look.copy(), group.is_text))
            elif text == "}" and len(groups) > 1:
                groups.pop()
                if group.aside:
                    write = partial(self._write_aside, group.aside, "".join(group.output))
                    text = "}" + _escaped(self._writer.later(write))
                    group = groups[-1]
            elif text == r"\*":
                group.was_text, group.is_text = group.is_text, False
            elif word in _WORDS_THAT_MATTER:
                self._apply(word, int(token[2] or 1), group)
                if word in _ASIDES:
                    group.output.append(text)
                    group.output, group.aside, text = [], _ASIDES[word], ""
            elif group.is_text and (not word or word in _TEXT_WORDS) and text.strip():
                text = self._marked(text, group.look)
            group.output.append(text)
        return "".join(groups[0].output)

    def _apply(self, word: str, value: int, group: _Group) -> None:
        look = group.look
        match word:
            case "plain":
                group.look = {"fill": look["fill"]} if look.get("fill") == UNKNOWN else {}
            case "v":
                look["hidden"] = bool(value)
            case "deleted":
                look["struck"] = bool(value)
            case "super" | "nosupersub" | "sub" | "up":
                look["raised"] = bool(value) if word == "super" else word == "up" and value >= 4
            case "fs":
                look["points"] = value / 2
            case "cf":
                look["colour"] = self._colours.get(value, UNKNOWN)
            case "highlight" | "cb" | "cbpat" | "chcbpat" if value and self._colours.get(value) != "ffffff":
                look["fill"] = UNKNOWN
                self._has_shaded_styles |= not group.is_text
            case "s" if value and self._has_shaded_styles:  # A paragraph does not repeat what its style inherits.
                look["fill"] = UNKNOWN
            case "pard":
                look.pop("fill", None)
            case "intbl" if self._has_shaded_cells:
                look["fill"] = UNKNOWN
            case "shptxt":
                group.is_text, look["fill"] = True, UNKNOWN
        if word in _NOT_TEXT or word in _TEXT_AFTER_A_STAR:
            group.is_text = word in _TEXT_AFTER_A_STAR and group.was_text

    def _marked(self, text: str, look: Look) -> str:
        if is_unseen(look | {"fill": UNKNOWN} if self._has_backdrop else look):
            self._writer.found.gaps.append(words.HIDDEN_TEXT)
            return ""
        if look.get("raised"):
            text = _escaped(RAISED) + text + _escaped(RAISED_END)
        return _escaped(STRUCK) + text + _escaped(STRUCK_END) if look.get("struck") else text

    def _write_aside(self, label: str, source: str) -> None:
        Blocks(f"{self._start}{source}}}".encode("latin-1"), "rtf", self._writer).write_aside(label)


def _escaped(text: str) -> str:
    return r"{\uc0" + "".join(rf"\u{ord(character) - 0x10000 * (ord(character) > 0x7FFF)}" for character in text) + "}"
