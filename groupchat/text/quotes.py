"""Checking a model's quotes against the text that it read."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

NOT_FOUND = "[a quote that is not in the source was removed]"

# A straight quote after a digit is an inch mark. A quote that is never closed runs to the end of its line.
_QUOTED = re.compile(
    r'(?<!\d)"([^"\n]+)"?|„([^“”\n]+)[“”]?|“([^”\n]+)”?|«([^»\n]+)»?|「([^」\n]+)」?|^ *> *(.+)', re.MULTILINE
)
_PAGE = re.compile(r"\[page (\d{1,9})\]")
_ALIKE = str.maketrans('"‘’“”„–—−', "'" * 6 + "-" * 3, "*\\")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_ALIKE).casefold().split())


def checked(notes: str, source: str) -> str:
    """`notes` with each quote that `source` has in “ ”, with its page, and every other quote taken out.

    Case, spacing and the style of quotation marks and dashes may differ. No word or digit may.
    """
    folded = _folded(source)

    def check(match: re.Match[str]) -> str:
        quote = next(filter(None, match.groups())).strip(' "“”')
        if (place := _place_of(_folded(quote).strip(" .,;…"), folded)) is None:
            return NOT_FOUND
        page = _page_at(folded, place)
        return f"“{quote}” (page {page})" if page else f"“{quote}”"

    return _QUOTED.sub(check, notes)


class Place(NamedTuple):
    source: str
    unit: Literal["page", "line"]
    number: int
    """0 if it is not known."""


def places_in(quotes: Sequence[str], name: str, source: str) -> dict[str, Place]:
    """Where `source` first has each quote that it has: on a page if it marks them, and otherwise on a line."""
    lines = [_folded(line) for line in source.split("\n")]
    folded, ends = " ".join(filter(None, lines)), list(accumulate(len(line) + bool(line) for line in lines))
    places = {}
    for quote in quotes:
        if (at := _place_of(_folded(quote).strip(" .,;…'"), folded)) is not None:
            page = _page_at(folded, at)
            places[quote] = Place(name, "page", int(page)) if page else Place(name, "line", bisect(ends, at) + 1)
    return places


def kept_in(notes: str) -> str:
    """Only the source's own words in notes that were `checked`, each after the mark of its page."""
    kept = re.findall(r"“([^”]*)”?(?: \(page (\d{1,9})\))?", notes)
    return "".join(f"[page {page or 0}] {quote}\n" for quote, page in kept)


def _page_at(folded: str, place: int) -> str | None:
    page = _PAGE.match(folded, max(0, folded.rfind("[page ", 0, place)))
    return page[1] if page else None


def _place_of(quote: str, text: str) -> int | None:
    """ "Costs 40" is not a quote of "costs 400", nor "safe" one of "unsafe"."""
    if not quote:
        return None
    before = r"(?<![a-z\d])(?<!\d[.,])" if quote[0].isascii() and quote[0].isalnum() else ""
    after = r"(?![a-z\d]|[.,]\d)" if quote[-1].isascii() and quote[-1].isalnum() else ""
    found = re.search(before + re.escape(quote) + after, text)
    return found.start() if found else None
