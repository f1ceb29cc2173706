"""Checking a model's quotes against the text that it read."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

from groupchat.cards.citations import Location
from groupchat.names import normalized

NOT_FOUND = "[a quote that is not in the source was removed]"

# A straight quote after a digit is an inch mark. A quote that is never closed runs to the end of its line.
_QUOTED = re.compile(
    r'(?<!\d)"([^"\n]+)"?|„([^“”\n]+)[“”]?|“([^”\n]+)”?|«([^»\n]+)»?|「([^」\n]+)」?|^ *> *(.+)', re.MULTILINE
)
_PAGE = re.compile(r"\[page (\d{1,9})\]")
_ALIKE = {**dict.fromkeys('"‘’“”„', "'"), **dict.fromkeys("–—−", "-"), "*": "", "\\": ""}
_STARTS_A_WORD = r"(?<![a-z\d].{{{length}}})(?<!\d[.,].{{{length}}})"
_ENDS_A_WORD = r"(?![a-z\d]|[.,]\d)"
_MOST_QUOTES = 1000
"""The most different quotes in notes. Each takes a search of the source, and any more count as not found."""


def _folded_lines(text: str) -> list[str]:
    """A source may have megabytes, so each step is one pass in C. `translate` is far slower on all but ASCII."""
    text = normalized("NFKC", text)
    for sign, alike in _ALIKE.items():
        text = text.replace(sign, alike)
    return [" ".join(line.split()) for line in text.casefold().split("\n")]


def _folded(text: str) -> str:
    return " ".join(filter(None, _folded_lines(text)))


def checked(notes: str, source: str) -> str:
    """Returns `notes` with each quote that `source` has in “ ”, with its page, and every other quote taken out.

    Case, spacing and the style of quotation marks and dashes may differ. No word or digit may.
    """
    folded = _folded(source)

    @cache
    def check(quote: str) -> str:
        if check.cache_info().currsize >= _MOST_QUOTES:
            return NOT_FOUND
        if (place := _place_of(_folded(quote).strip(" .,;…"), folded)) is None:
            return NOT_FOUND
        page = _page_at(folded, place)
        return f"“{quote}” (page {page})" if page else f"“{quote}”"

    return _QUOTED.sub(lambda match: check(next(filter(None, match.groups())).strip(' "“”')), notes)


def places_in(quotes: Sequence[str], name: str, source: str) -> dict[str, Location]:
    """Finds where `source` first has each quote: on a page if it marks them, and otherwise on a line."""
    lines = _folded_lines(source)
    folded, ends = " ".join(filter(None, lines)), list(accumulate(len(line) + bool(line) for line in lines))
    places = {}
    for quote in quotes:
        if (at := _place_of(_folded(quote).strip(" .,;…'"), folded)) is not None:
            page = _page_at(folded, at)
            if page:
                places[quote] = Location(source=name, unit="page", number=int(page))
            else:
                places[quote] = Location(source=name, unit="line", number=bisect(ends, at) + 1)
    return places


def kept_in(notes: str) -> str:
    """Returns only the source's own words in notes that were `checked`, each after the mark of its page."""
    kept = re.findall(r"“([^”]*)”?(?: \(page (\d{1,9})\))?", notes)
    return "".join(f"[page {page or 0}] {quote}\n" for quote, page in kept)


def _page_at(folded: str, place: int) -> str | None:
    page = _PAGE.match(folded, max(0, folded.rfind("[page ", 0, place)))
    return page[1] if page else None


def _place_of(quote: str, text: str) -> int | None:
    """ "Costs 40" is not a quote of "costs 400", nor "safe" one of "unsafe"."""
    if not quote or (first := text.find(quote)) < 0:
        return None
    # With the quote at its start, a pattern is searched for in one pass. So it looks back from the quote's end.
    before = _STARTS_A_WORD.format(length=len(quote)) if quote[0].isascii() and quote[0].isalnum() else ""
    after = _ENDS_A_WORD if quote[-1].isascii() and quote[-1].isalnum() else ""
    found = re.compile(re.escape(quote) + before + after, re.DOTALL).search(text, first)
    return found.start() if found else None
