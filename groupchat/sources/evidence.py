"""Checks the quotations and the figures for a card against the material: sources, people's messages and tools' results.

Every kind of card does it in this one way. A quotation loses its marks, and the card shows the material's own sentence
in its place. A figure must be in the material, or be one that code worked out for the table. An agent's turn or an
earlier card is no evidence, and neither is what an agent gave a tool.
"""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, combinations, groupby, islice

from groupchat import names
from groupchat.cards import SummaryCard
from groupchat.cards.citations import Point, Quote, as_code
from groupchat.cards.table import Table, cells_of
from groupchat.events import result_id
from groupchat.figures.reading import FIGURE, Figure, distinct_units, figure_at
from groupchat.languages import card_words
from groupchat.markdown.fences import HIDDEN, lines_outside_code, without_code
from groupchat.sections import Section
from groupchat.sources import words
from groupchat.sources.meant import Hints, meant
from groupchat.sources.quotes import QUOTATION, Searchable, inside
from groupchat.sources.views import sources_of
from groupchat.speech.links import LINK
from groupchat.speech.options import is_named_in
from groupchat.speech.phrases import is_a_passage
from groupchat.state import Run, State, is_long
from groupchat.tools import Outcome

_MOST_QUOTES = 100
"""The most quotations on one card. Each takes a search of all the material, and more count as not found."""
_MOST_FIGURES = 300
"""The same limit, for distinct figures."""
_MOST_MATCHES = 30
_NUMBERS_AN_ITEM = re.compile(r"^[\s#*_>|-]*+\d{1,3}[.)](?=[\s*_])", re.MULTILINE)
_IN_A_NAME = re.compile(r"(?:[A-Za-z_#]|[A-Za-z]-)\Z")
_LABEL = re.compile(r"\b[A-Z][a-z]+ \d{1,2}(?=[.:)*]*+(?:\s*$|(?<!\d)\s))|\b\d+\.\d+[ac-jn-w]\b", re.MULTILINE)
"""A number that counts nothing, as in "Phase 2:" or "8.4a"."""
_REFERENCES = ("clause", "article", "annex", "schedule", "§")
_NOT_IN_A_WORD = re.compile(r"[^\w'’-]")


class Evidence:
    """The material behind one card.

    Quotation marks also go around what is no quote: an option, a wording that the card proposes, or on a summary
    something that the panel came up with. Such words are set in italics, and are not counted as missed.
    """

    def __init__(
        self,
        state: State,
        run: Run,
        *,
        options: Sequence[str] = (),
        draft: str = "",
        talk: Sequence[str] = (),
        tables: Sequence[Table | None] = (),
        language: str = "",
    ) -> None:
        self._state, self._run, self._options, self._draft = state, run, options, draft
        self._turns, self._language = talk, run.setup.language or language
        self._worked_out = [number for table in tables if table for number in _numbers_of(table)]
        self._worked_out += run.reading.selected.counts if run.reading.selected else ()
        self._checked = 0
        self._places: dict[tuple[Figure, bool], list[Figure]] = {}

    def about(self, option: str, options: Sequence[str]) -> "Evidence":
        """Leaves out the files that are named after other options, if this one has its own.

        So one supplier's clause rules out no other, and its price is no input to another's total.
        """
        named = {
            one: [each for each in options if is_named_in(each, one.name.replace("_", " "))] for one in self._sources
        }
        narrowed = copy(self)
        narrowed._places = {}
        if any(option in owners for owners in named.values()):
            narrowed._sources = [source for source, owners in named.items() if option in owners or not owners]
        return narrowed

    @cached_property
    def _sources(self) -> list[Searchable]:
        drafts = [Searchable(words.THE_DRAFT, [Section(self._draft)])] if self._draft else []
        sources = sources_of(self._state, self._run)
        return drafts + [Searchable(one.name, one.sections, one.id) for one in sources if one.extracted]

    @cached_property
    def _messages(self) -> list[Searchable]:
        return list(_said(self._state, self._run))

    @cached_property
    def _talk(self) -> Searchable:
        return Searchable("", [Section(turn) for turn in self._turns])

    @cached_property
    def _setting(self) -> Searchable:
        """What else the panel was given that may have figures: the topic, the channel's brief and the files' names."""
        opened = self._run.opened
        return Searchable("", [Section(text) for text in (opened.text, opened.brief, *(s.name for s in self._sources))])

    def places_of(self, figure: Figure, *, as_input: bool = False) -> list[Figure]:
        """Lists the figure as the material has it, at its first places."""
        key = (figure, as_input)
        if key not in self._places and len(self._places) < _MOST_FIGURES:
            texts = (*self._messages, self._setting, *self._sources)
            found = chain.from_iterable(text.figures(figure, self._language, as_input=as_input) for text in texts)
            self._places[key] = list(islice(found, _MOST_MATCHES))
        return self._places.get(key, [])

    def unchecked(self, text: str) -> tuple[str, ...]:
        """Lists the text's figures that are neither in the material nor worked out in the table."""
        figures = _figures_stated_in(text, self._language)
        stray = (one for one in figures if not any(map(one.is_rounded_from, self._worked_out)))
        return tuple(dict.fromkeys(figure.text for figure in stray if not self._has(figure)))

    def _has(self, figure: Figure) -> bool:
        """The same amount in another currency is another figure."""
        return any(len(distinct_units((figure.currency, found.currency))) < 2 for found in self.places_of(figure))

    def check(self, text: str, quote: str = "", source: str = "", *, proposes: bool = False) -> Point:
        """Checks a text's quotations and figures, and the `quote` that came with it. A fix `proposes` new wording."""
        hints = Hints(source, text)
        results = {quote: self._quotes_for(quote, hints)} if quote else {}
        hidden = without_code(f".{text}")[1:]  # The dot keeps an indented line from counting as code.

        def unquoted(quotation: re.Match[str]) -> str:
            given = inside(quotation)
            if hidden[quotation.start()] == HIDDEN or not any(map(str.isalnum, given)):
                return quotation[0]
            if given not in results:
                results[given] = self._quotes_for(given, hints, proposes=proposes)
            bare = QUOTATION.sub(inside, given)
            if results[given] is not None and not proposes:
                return bare
            return as_code(bare) if "*" in bare else f"*{bare}*"

        text = QUOTATION.sub(unquoted, text)
        counted = [quotes for quotes in results.values() if quotes is not None]
        shown = tuple(dict.fromkeys(chain.from_iterable(counted)))
        found, missed = sum(map(bool, counted)), counted.count(())
        return Point(text=text, quotes=shown, found=found, missed=missed, unchecked=self.unchecked(text))

    def _quotes_for(self, given: str, hints: Hints, *, proposes: bool = False) -> tuple[Quote, ...] | None:
        """Returns what the words point to, which is nothing if they were not found. None means that they are no quote.

        One word is a quote only if a source has it in just one sentence.
        """
        if names.find(given, self._options):
            return None
        self._checked += 1
        if self._checked > _MOST_QUOTES:
            return ()
        if not is_a_passage(_NOT_IN_A_WORD.sub(" ", given)):
            quotes = _search(given, hints, self._sources)
            return quotes if len(quotes) == 1 and not quotes[0].has_more else None
        named = [message for message in self._messages if hints.names_source(message.name)]
        quotes = _search(given, hints, self._sources + named) or _search(given, hints, self._messages)
        if not quotes and (proposes or any(self._talk.find(given))):
            return None
        return quotes


def checked_summary(state: State, run: Run, markdown: str) -> SummaryCard:
    """Checks the chair's summary line by line. A table is checked as a whole, and a block of code is left alone."""
    turns = [entry.text for entry in state.entries if entry.kind == "agent"]
    evidence = Evidence(state, run, talk=turns, tables=[state.table])
    lines = ((line.removesuffix("\n"), is_prose) for line, is_prose in lines_outside_code(markdown))
    points = []
    for (is_prose, is_table), group in groupby(lines, lambda each: (each[1], each[0].startswith("|"))):
        texts = [line for line, _ in group]
        if not is_prose:
            points.append(Point(text="\n".join(texts)))
        elif is_table:
            points.append(evidence.check("\n".join(texts)))
        else:
            points += map(evidence.check, texts)
    return SummaryCard(points=tuple(points))


def _figures_stated_in(text: str, language: str) -> Iterator[Figure]:
    """Passes over what is no amount: code, a link, an item's number, a page, and a name such as "Q3" or "Phase 2"."""
    units = {card_words(code)[unit] for code in ("", language) for unit in ("page", "line", "slide", "row", "section")}
    places = re.compile(rf"(?i)(?<!\w)(?:{'|'.join((*units, *_REFERENCES))})s? ?[\d.]++(?: (?:and|or|to) [\d.]+)?")
    prose = without_code(f".{text}")[1:]
    for pattern in (LINK, _NUMBERS_AN_ITEM, _LABEL, places):
        prose = pattern.sub(HIDDEN, prose)
    for found in FIGURE.finditer(prose):
        is_in_a_name = _IN_A_NAME.search(prose, max(0, found.start() - 2), found.start()) and not found["before"]
        if not is_in_a_name and (figure := figure_at(found)).printed:
            yield figure


def _numbers_of(table: Table) -> Iterator[float]:
    """Yields what code has worked out: results, the gaps between them, scores and the flip."""
    rows = [[cell.number for cell in cells_of(table, criterion)] for criterion in table.criteria]
    for row in (*rows, table.scores):
        numbers = [number for number in row if number is not None]
        yield from numbers
        yield from (one - other for one, other in combinations(numbers, 2))
    if table.scores:
        yield from (table.unscored, 100 - table.unscored, 100)
    if table.flip:
        yield from (table.flip.number, table.flip.change)


def _search(given: str, hints: Hints, texts: Sequence[Searchable]) -> tuple[Quote, ...]:
    likeliest_first = sorted(texts, key=lambda text: not hints.suggests(text.name))
    matches = chain.from_iterable(text.find(given) for text in likeliest_first)
    return meant(given, list(islice(matches, _MOST_MATCHES)), hints)


def _said(state: State, run: Run) -> Iterator[Searchable]:
    """Yields each message and each tool's result that is not a source of its own."""
    for entry in state.entries:
        if is_long(entry, run):
            continue
        if entry.kind in ("person", "quoted"):
            yield Searchable(words.message_from(entry.speaker), [Section(entry.text)], entry.id)
        elif entry.tool and entry.tool.outcome is Outcome.OK:  # A failure may repeat what the tool was given.
            yield Searchable(words.result_for(entry.speaker), [Section(entry.tool.text)], result_id(entry.tool.use))
