"""Checks the quotations for a card against the material: sources, people's messages and tools' results.

Every kind of card does it in this one way. A quotation loses its marks, and the card shows the material's own sentence
in its place. An agent's turn or an earlier card is no evidence, and neither is what an agent gave a tool.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, islice

from groupchat import names
from groupchat.cards import SummaryCard
from groupchat.cards.citations import Point, Quote, as_code
from groupchat.markdown.fences import HIDDEN, lines_outside_code, without_code
from groupchat.sections import Section
from groupchat.sources import words
from groupchat.sources.meant import Hints, meant
from groupchat.sources.quotes import QUOTATION, Searchable, inside
from groupchat.sources.views import sources_of
from groupchat.speech.phrases import is_a_passage
from groupchat.state import Run, State, is_long
from groupchat.tools import Outcome

_MOST_QUOTES = 100
"""The most quotations on one card. Each takes a search of all the material, and more count as not found."""
_MOST_MATCHES = 30
_NOT_IN_A_WORD = re.compile(r"[^\w'’-]")


class Evidence:
    """The material behind one card.

    Quotation marks also go around what is no quote: an option, a wording that the card proposes, or on a summary
    something that the panel came up with. Such words are set in italics, and are not counted as missed.
    """

    def __init__(
        self, state: State, run: Run, *, options: Sequence[str] = (), draft: str = "", talk: Sequence[str] = ()
    ) -> None:
        self._state, self._run, self._options, self._draft = state, run, options, draft
        self._turns = talk
        self._checked = 0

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

    def check(self, text: str, quote: str = "", source: str = "", *, proposes: bool = False) -> Point:
        """Checks each quotation in a text, and the `quote` that came with it. A fix `proposes` new wording."""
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
        return Point(text=text, quotes=shown, found=sum(map(bool, counted)), missed=counted.count(()))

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
    evidence = Evidence(state, run, talk=[entry.text for entry in state.entries if entry.kind == "agent"])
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


def _search(given: str, hints: Hints, texts: Sequence[Searchable]) -> tuple[Quote, ...]:
    likeliest_first = sorted(texts, key=lambda text: not hints.suggests(text.name))
    matches = chain.from_iterable(text.find(given) for text in likeliest_first)
    return meant(given, list(islice(matches, _MOST_MATCHES)), hints)


def _said(state: State, run: Run) -> Iterator[Searchable]:
    """Yields each message and each tool's result that is not a source of its own."""
    for entry in state.entries:
        if entry.kind in ("person", "quoted") and not is_long(entry, run):
            yield Searchable(words.message_from(entry.speaker), [Section(entry.text)], entry.id)
        elif entry.tool and entry.tool.outcome is Outcome.OK:  # A failure may repeat what the tool was given.
            yield Searchable(words.result_for(entry.speaker), [Section(entry.tool.text)])
