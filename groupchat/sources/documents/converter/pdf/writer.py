"""Writes a PDF's pages as sections, and remembers what carries over from one page to the next."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from ..found import Found, Place, Section, as_row
from ..words import HEADER
from . import margins
from .geometry import Span
from .layout import Block, Item, blocks_of
from .lines import BULLETS, SENTENCE_END, joined
from .page import Page
from .runs import length
from .tables import HEADING, Table

_TICK_AMONG_WORDS = re.compile(r"\w\W? [✓✔✗✘■●] \w")
"""In "Yes ✔ No", only the page shows which answer is ticked."""


class PageWriter:
    def __init__(self, found: Found) -> None:
        self._found = found
        self._sizes: Counter[float] = Counter()
        self._size = 10.0
        """The size of ordinary text."""
        self._headers: set[str] = set()
        self._columns: list[Span] = []
        """Where the columns stand of the table with which the last page ended, if it did."""
        self._headings, self._table_page = "", 0

    def write(self, page: Page, neighbours: Sequence[Page]) -> None:
        sizes: Counter[float] = Counter()
        for size, runs in groupby(page.runs, attrgetter("size")):
            sizes[size] += length(runs)
        self._sizes += sizes
        self._size = max(max(counts, key=counts.__getitem__, default=1) for counts in (self._sizes, sizes))
        running = margins.running(page.edges, [near.edges for near in neighbours], self._size)
        taken = {phrase for line in running for phrase in line}
        items: list[Item] = [*page.tables, *(phrase for phrase in page.phrases if phrase not in taken)]
        blocks, footnotes = margins.without_footnotes(list(blocks_of(items, self._size, self._columns)), self._size)
        page.has_unread_marks |= any(map(_is_unsure, blocks))
        self._write_blocks(blocks, Place(page=page.number))
        headers = [text for text in dict.fromkeys(joined(line).text for line in running) if text not in self._headers]
        self._headers.update(headers)
        for label, text in (*footnotes, (HEADER, "\n".join(headers)), *page.asides):
            self._found.add(Section(text, Place(page=page.number, aside=label)))

    def _write_blocks(self, blocks: list[Block], place: Place) -> None:
        prose, last_size = "", 0.0
        for block in blocks:
            if isinstance(block, Table):
                self._found.add(Section(prose.lstrip(), place))
                self._write_table(block, place)
                prose = ""
                continue
            text, size, begins_column = block
            if size > HEADING * self._size and text.count("\n") < 3 and text[-1] not in ".,;":
                prose += "\n\n# " + text.replace("\n", " ")
            elif text[0] in BULLETS:
                prose += "\n\n- " + text[1:].lstrip()
            else:
                goes_on = begins_column and size == last_size and not SENTENCE_END.search(prose[-20:])
                prose += ("\n" if goes_on else "\n\n") + text
            self._columns, last_size = [], size
        self._found.add(Section(prose.lstrip(), place))

    def _write_table(self, table: Table, place: Place) -> None:
        pairs = zip(self._columns, table.columns, strict=False)
        lines_up = len(self._columns) == len(table.columns) and all(a[0] < b[1] and b[0] < a[1] for a, b in pairs)
        goes_on = lines_up and self._table_page != place.page and as_row(table.rows[0]) != self._headings
        self._found.add_table(dict(enumerate(table.rows)), place, columns=self._headings if goes_on else "")
        self._columns, self._headings, self._table_page = table.columns, self._found.sections[-1].columns, place.page


def _is_unsure(block: Block) -> bool:
    return block.is_unsure if isinstance(block, Table) else bool(_TICK_AMONG_WORDS.search(block.text))
