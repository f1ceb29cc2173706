"""Linear stand-ins for those of the Markdown parser's rules that take quadratic time."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, hr, table
from markdown_it.rules_block.table import escapedSplit, getLine

_MAX_LAZY_LINES = 8
DOUBTFUL = "doubtful"
"""The key, in a parse's `env`, of a list of the lines that another parser may read differently."""


def block_parser() -> MarkdownIt:
    """Returns a parser of blocks alone, for CommonMark with tables and without HTML or links' definitions."""
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable("table").use(linear_blocks)
    return parser.disable(["inline", "reference"])


def linear_blocks(parser: MarkdownIt) -> None:
    """Installs the linear rules in a parser. Pass it to `MarkdownIt.use`."""
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.at("hr", _hr, {"alt": ["paragraph", "reference", "blockquote", "list"]})


def _hr(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parses a horizontal rule. The parser's own would reread a line of bullets for each list that they open."""
    line = getLine(state, start)
    return not line.strip(line[:1] + " \t") and hr(state, start, end, silent)


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parses a quote with the parser's own rule, but keeps it from looking far past lines with no `>`."""
    if not blockquote(state, start, end, True):
        return False
    if silent:
        return True
    stop, lazy, doubtful = start, 0, state.env.setdefault(DOUBTFUL, [])
    while stop < end and lazy < _MAX_LAZY_LINES and not state.isEmpty(stop):
        if state.src[state.bMarks[stop] + state.tShift[stop]] != ">":
            lazy += 1
        elif state.is_code_block(stop):  # Only this parser takes a `>` that is indented so far.
            doubtful.append(stop)
        stop += 1
    blockquote(state, start, stop, False)
    if lazy == _MAX_LAZY_LINES and state.line == stop:
        doubtful.append(stop)
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parses a table. The parser's own rule gets only the header, since it pads every short row with empty cells."""
    first, line = len(state.tokens), start + 2
    if not table(state, start, min(end, line), silent):
        return False
    if silent:
        return True
    closing = state.tokens.pop()
    columns = [token.attrs for token in state.tokens[first:] if token.type == "th_open"]
    parent, state.parentType = state.parentType, "table"
    state.level += 1
    state.push("tbody_open", "tbody", 1)
    while line < end and _is_a_row(state, line, end):
        state.push("tr_open", "tr", 1)
        cells = escapedSplit(getLine(state, line).strip().removeprefix("|"))
        for attrs, text in zip(columns, cells if cells[-1] else cells[:-1], strict=False):
            state.push("td_open", "td", 1).attrs = attrs
            state.push("inline", "", 0).content = text.strip()
            state.push("td_close", "td", -1)
        state.push("tr_close", "tr", -1)
        line += 1
    state.push("tbody_close", "tbody", -1)
    state.level -= 1
    state.tokens.append(closing)
    state.tokens[first].map = [start, line]
    state.parentType, state.line = parent, line
    return True


def _is_a_row(state: StateBlock, line: int, end: int) -> bool:
    if state.sCount[line] < state.blkIndent or state.is_code_block(line) or not getLine(state, line).strip():
        return False
    return not any(starts(state, line, end, True) for starts in state.md.block.ruler.getRules("blockquote"))
