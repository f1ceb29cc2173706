"""Chooses among the places that have a quote's words: those that the model pointed to, or else all of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from groupchat.cards.citations import Location, Quote
from groupchat.names import distinct
from groupchat.sources.quotes import Match

_MOST_SENTENCES = 2
_MOST_PLACES = 3
_PAGE_NUMBER = re.compile(r"[\s.·…_|–-]*+\d{1,4}[\s|]*")


def _words(text: str) -> str:
    """Spells text so that `in` finds only whole words."""
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "


def _file_name(name: str) -> tuple[str, str]:
    """Returns a file's name without its folders, with its suffix and without."""
    whole = name.rpartition("/")[2]
    return whole, whole.rpartition(".")[0] or whole


@dataclass(frozen=True)
class Hints:
    """What a model said about where its quote is."""

    where: str
    """The source, and perhaps the place, that it gave with the quote."""
    claim: str
    """What it says that the quote shows."""

    def names_source(self, name: str) -> bool:
        """Whether the model gave this source or file as the quote's, or spelt out its name in the claim."""
        whole, stem = _file_name(name)
        return self.names_place(stem) or (whole != stem and _words(whole) in _words(self.claim))

    def names_place(self, label: str) -> bool:
        return bool(label) and _words(label) in _words(self.where)

    def suggests(self, name: str) -> bool:
        """Whether the claim may be about this source, as one on "Helvio" is about helvio-offer.docx."""
        claim = _words(self.claim)
        in_name = _words(_file_name(name)[1]).split()
        return self.names_source(name) or any(len(word) > 2 and f" {word} " in claim for word in in_name)


def meant(given: str, matches: list[Match], hints: Hints) -> tuple[Quote, ...]:
    """Returns the sentences that the `given` words point to, each with all of its places."""
    matches = _in_named(matches, hints, lambda location: location.source)
    matches = _in_named(matches, hints, lambda location: location.place.file)
    matches = _preferring(matches, lambda match: any(map(hints.names_place, _labels(match.location))))
    matches = _preferring(matches, lambda match: _squeezed(given) in _squeezed(match.quote.text))
    matches = _preferring(matches, lambda match: match.location.origin == "document")
    if any(map(_ends_its_line, matches)):  # Then it may be a heading, which the contents repeat.
        matches = _preferring(matches, lambda match: not _PAGE_NUMBER.fullmatch(match.rest) or match.quote.is_code)
        matches = _preferring(matches, _is_a_heading)
    return _grouped(sorted(matches, key=lambda match: match.location.is_removed))


def _in_named(matches: list[Match], hints: Hints, name_of: Callable[[Location], str]) -> list[Match]:
    """A mere suggestion rules nothing out, and it is not ruled out by another source that was named."""
    if any(hints.names_source(name_of(match.location)) for match in matches):
        return [match for match in matches if hints.suggests(name_of(match.location))]
    return matches


def _preferring(matches: list[Match], is_better: Callable[[Match], bool]) -> list[Match]:
    return list(filter(is_better, matches)) or matches


def _labels(location: Location) -> tuple[str, ...]:
    place = location.place
    return (place.heading, place.sheet, f"page {place.page}", f"slide {place.slide}")


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _ends_its_line(match: Match) -> bool:
    return not match.rest.strip()


def _is_a_heading(match: Match) -> bool:
    return _ends_its_line(match) and not match.quote.is_code and bool(re.match("#+ ", match.line))


def _grouped(matches: Sequence[Match]) -> tuple[Quote, ...]:
    by_words: dict[tuple[str, str], list[Match]] = {}
    for match in matches:
        by_words.setdefault((match.quote.text, match.quote.columns), []).append(match)
    quotes = []
    for number, same in enumerate(list(by_words.values())[:_MOST_SENTENCES], 1):
        first = same[0].quote
        places = distinct((match.location for match in same), key=lambda one: (one.source, one.place))
        has_more = len(places) > _MOST_PLACES or number == _MOST_SENTENCES < len(by_words)
        shown = places[:_MOST_PLACES]
        quotes.append(
            Quote(text=first.text, columns=first.columns, is_code=first.is_code, locations=shown, has_more=has_more)
        )
    return tuple(quotes)
