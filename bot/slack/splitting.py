"""Cuts Markdown into parts that each fit one message and each read well alone.

Whole blocks are packed in order. Only a block too large for any part is cut, in the way that its kind needs.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it.token import Token

from groupchat.markdown.fences import fenced
from groupchat.markdown.rules import block_parser

# Slack makes a block of each of these, and one more of the prose between them: at most 39, of its 50.
_EXPANDING = {"heading_open", "hr", "table_open", "fence", "code_block"}
MAX_EXPANDING = 19
_MAX_ROWS, _MAX_COLUMNS = 100, 20
"""Slack's limits on a table block. The header counts as a row."""

_FEW_LINES = re.compile(r"(?:.++\n*+){1,19}+")
_MARKED_LINE = re.compile(r"^(?:[^\w\n]|[\d_])", re.MULTILINE)
"""Matches a line that does not start with a letter. Every expanding block has at least one."""
_MAX_MARGIN = 24
_PARSER = block_parser()


@dataclass(frozen=True, slots=True)
class _Room:
    limit: int
    margin: int = 0
    """What the enclosing quotes and list items will add to every line."""

    def size(self, text: str) -> int:
        return len(text) + self.margin * (text.count("\n") + 1)

    def less(self, text: str) -> "_Room":
        return replace(self, limit=self.limit - self.size(text))


@dataclass(frozen=True, slots=True)
class _Block:
    token: Token
    text: str
    """The block's source, with the line ends that separate it from the next."""
    expanding: int
    is_too_large: bool
    """Whether it has more expanding blocks than a message may, or a table with too many rows or columns."""


def split(text: str, limit: int) -> list[str]:
    """Cuts `text`, which has LF line ends, into parts of at most about `limit` characters."""
    # Most turns need no parsing: they have too few lines for too many blocks, no open fence and no table.
    is_short = len(text) <= limit // 2 and text == text.strip() and _FEW_LINES.fullmatch(text)
    if is_short and not any(mark in text for mark in ("```", "~~~", "|")):
        return [text]
    return _pack(text, _Room(limit))


def has_too_many_blocks(text: str) -> bool:
    may_have = len(_MARKED_LINE.findall(text)) > MAX_EXPANDING
    return may_have and sum(token.type in _EXPANDING for token in _PARSER.parse(text)) > MAX_EXPANDING


def _blocks(text: str) -> Iterator[_Block]:
    """The top-level blocks, with each item of a list as a block of its own."""
    lines = text.split("\n")
    starts: list[tuple[Token, int, int]] = []
    counts: list[int] = []
    with_large_table: set[int] = set()
    in_table: Counter[str] = Counter()
    for token in _PARSER.parse(text + "\n"):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.level == 0 and not token.type.endswith("list_open"))):
            starts.append((token, token.map[0], token.map[1]))
            counts.append(0)
        if token.type in _EXPANDING:
            counts[-1] += 1
        in_table[token.type] += 1
        if token.type == "table_close":
            if in_table["tr_open"] > _MAX_ROWS or in_table["th_open"] > _MAX_COLUMNS:
                with_large_table.add(starts[-1][1])
            in_table.clear()
    following = [start for _, start, _ in starts[1:]] + [len(lines)]
    for (token, start, end), stop, count in zip(starts, following, counts, strict=False):
        source = "\n".join(lines[start:stop]).rstrip()
        if token.type == "fence" and token.content.count("\n") == end - start - 1:
            source += "\n" + token.markup
        line_ends = "\n" if lines[stop - 1].strip() else "\n\n"
        yield _Block(token, source + line_ends, count, count > MAX_EXPANDING or start in with_large_table)


def _pack(text: str, room: _Room) -> list[str]:
    parts: list[str] = []
    pending: list[_Block] = []
    size = expanding = 0
    for block in _blocks(text.rstrip()):
        needed = room.size(block.text)
        if needed > room.limit or block.is_too_large:
            parts += _cut(block, "".join(each.text for each in pending), expanding, room)
            pending, size, expanding = [], 0, 0
            continue
        if size + needed > room.limit or expanding + block.expanding > MAX_EXPANDING:
            # A heading goes with what it heads, if the two fit in one part.
            fits = room.size(pending[-1].text) + needed <= room.limit and block.expanding < MAX_EXPANDING
            headings = [pending.pop()] if fits and pending[-1].token.type == "heading_open" else []
            parts.append("".join(each.text for each in pending))
            pending, size, expanding = headings, sum(room.size(each.text) for each in headings), len(headings)
        pending.append(block)
        size += needed
        expanding += block.expanding
    parts.append("".join(each.text for each in pending))
    return [part.rstrip() for part in parts if part.strip()]


def _cut(block: _Block, lead: str, expanding: int, room: _Room) -> list[str]:
    """Cuts one block. A short `lead`, such as "Here is the code:", shares a part with its beginning."""
    if block.token.type in ("blockquote_open", "list_item_open") and room.margin < _MAX_MARGIN:
        cut = _cut_quote if block.token.type == "blockquote_open" else _cut_item
        return [lead, *cut(block.text, room)]
    shares = room.size(lead) < room.limit // 4 and expanding < MAX_EXPANDING
    if shares:
        room = room.less(lead)
    if block.token.type in ("fence", "code_block"):
        first, *rest = _cut_code(block.token.content, block.token.info.strip(), room)
    elif block.token.type == "table_open":
        first, *rest = _cut_table(block.text.rstrip(), room)
    else:
        first, *rest = _chunks(block.text, room)
    return [lead + first, *rest] if shares else [lead, first, *rest]


def _cut_code(code: str, info: str, room: _Room) -> list[str]:
    if len(info) > 100 or "`" in info:
        code, info = f"{info}\n{code}", ""
    return [fenced(chunk.removesuffix("\n"), info) for chunk in _chunks(code, room.less(fenced("", info)))]


def _cut_table(text: str, room: _Room) -> list[str]:
    """Cuts a table between rows, and repeats its header. One that is too wide for Slack is shown as code."""
    headings, rule, *rows = text.split("\n")
    header = f"{headings}\n{rule}\n"
    columns = rule.strip().strip("|").count("|") + 1
    if columns > _MAX_COLUMNS or room.size(header) > room.limit // 2:
        return _cut_code(text, "", room)
    groups = ("\n".join(rows[at : at + _MAX_ROWS - 1]) for at in range(0, len(rows) or 1, _MAX_ROWS - 1))
    return [header + chunk for group in groups for chunk in _chunks(group, room.less(header))]


def _cut_quote(text: str, room: _Room) -> list[str]:
    inner = re.sub(r"^ {0,3}> ?", "", text, flags=re.MULTILINE)
    parts = _pack(inner, replace(room, margin=room.margin + 2))
    return ["> " + part.replace("\n", "\n> ") for part in parts]


def _cut_item(text: str, room: _Room) -> list[str]:
    """Cuts a list item. The first part keeps the bullet. The others lose its indentation, which would read as code."""
    opening = re.match(r" *(?:\d+[.)]|[-+*])(?: {1,4}(?=\S)|[ \t]?)", text)
    assert opening, "the parser found a list item here"
    bullet = opening[0] if opening[0].endswith(" ") else opening[0].rstrip() + " "
    width = len(bullet)
    inner = re.sub(rf"\n(?: {{0,{min(width - 1, 3)}}}\t| {{1,{width}}})", "\n", text[opening.end() :])
    first, *rest = _pack(inner, replace(room, margin=room.margin + width)) or [""]
    return [bullet + first.replace("\n", "\n" + " " * width), *rest]


def _chunks(text: str, room: _Room) -> list[str]:
    """Pieces that add up to `text`, cut after a line if possible, or else after a sentence or a word."""
    limit = max(room.limit, 2 * room.margin + 16)
    chunks: list[str] = []
    start = 0
    while True:
        window = text[start : start + limit]
        while (excess := room.size(window) - limit) > 0:
            window = window[: -max(1, excess // (room.margin + 1))]
        if start + len(window) == len(text):
            return [*chunks, window]
        ends = [window.rfind(mark, len(window) // 2) + 1 for mark in ("。", " ")]
        sentence = window.rfind(". ", len(window) // 2)
        end = window.rfind("\n") + 1 or (sentence + 2 if sentence > 0 else max(ends)) or len(window)
        chunks.append(window[:end])
        start += end
