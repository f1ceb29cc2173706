"""Finds the code in Markdown that every viewer shows as code, given that the prose has no HTML and no definitions.

Viewers differ in their extensions and their faults. Wherever two could disagree on what is code, it counts as prose.
"""

import re

from groupchat.markdown.fences import HIDDEN
from groupchat.markdown.rules import DOUBTFUL, block_parser

_PARSERS = {False: block_parser().disable("table"), True: block_parser()}
_UNDER_A_HEADER = re.compile(r"^(?=.*-)(?=.*[|:])(?:[>|:-]|[^\S\n])*+$", re.MULTILINE)
_EMPTY_ITEM = re.compile(r"[\d.)*+> \t-]*+\n[> \t]*+(?<=[ \t])")
_LINES_WITH_NO_GAP = re.compile(rf"(?:^(?!(?: {{0,3}}>)*+[ \t]*+$|{HIDDEN}).++\n?)++", re.MULTILINE)
# An address is matched so that a backtick in it opens no span: some viewers take that backtick into a link.
_SPAN = re.compile(r"\\\\|(?:://|www\.|<[\d=$-])[^ \t\n`]*+`?|(?P<code>\\`|(`{1,16}+)(?!`).+?(?<!`)\2(?!`))|`.*", re.I)


def only_prose(text: str) -> str:
    """Hides what is certainly code, and leaves every other character at its position. Lines must end in LF."""
    if any(sign in text for sign in ("```", "~~~", "    ", "\t")):
        code = _lines_of_code(text, has_tables=False)
        if code and _UNDER_A_HEADER.search(text):
            code &= _lines_of_code(text, has_tables=True)
        text = "\n".join(HIDDEN * len(line) if at in code else line for at, line in enumerate(text.split("\n")))
    return _LINES_WITH_NO_GAP.sub(lambda lines: _without_spans(lines[0]), text) if "`" in text else text


def _lines_of_code(text: str, *, has_tables: bool) -> set[int]:
    """Returns the numbers of the lines in blocks of code, up to the first line on which parsers disagree."""
    lines, paragraph_end = text.split("\n"), None
    code, doubtful = set[int](), [len(lines)]
    for token in _PARSERS[has_tables].parse(text, {DOUBTFUL: doubtful}):
        start, end = token.map or (0, 0)
        if token.type == "paragraph_open":
            paragraph_end = end
        elif token.type == "code_block" and start == paragraph_end:
            doubtful.append(start)  # It may be more of that paragraph.
        elif token.type == "list_item_open" and _EMPTY_ITEM.fullmatch("\n".join(lines[start : start + 2])):
            doubtful.append(start)  # Only some parsers end an empty item at a line of spaces.
        elif token.type in ("fence", "code_block"):
            code.update(range(start, end))
    return code.intersection(range(min(doubtful)))


def _without_spans(lines: str) -> str:
    """Hides inline code, if every backtick is paired within its own line, and in a table within its own cell."""
    cells = re.split(r"((?<!\\)\||\\\\\|)", lines) if _UNDER_A_HEADER.search(lines) else [lines]
    hidden = "".join(_SPAN.sub(lambda at: HIDDEN * len(at[0]) if at["code"] else at[0], cell) for cell in cells)
    return lines if "`" in hidden else hidden
