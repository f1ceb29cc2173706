"""Checking the quotes for a card against what the panel read: sources, people's messages and tools' results.

An agent's turn or an earlier card is no evidence, and neither is what an agent gave a tool.
"""

import re
from collections.abc import Iterator, Sequence

from groupchat import names
from groupchat.cards.citations import Location
from groupchat.cards.verdict import Point
from groupchat.sources import quotes
from groupchat.sources.views import sources_of, view_of
from groupchat.sources.words import message_from, result_for
from groupchat.speech.phrases import is_a_passage
from groupchat.state import Run, State, is_long
from groupchat.tools import Outcome
from groupchat.verdict.calls import Claim

_IN_QUOTES = re.compile(
    r"""(?<!\d)"([^"]+)"|„([^“”]+)[“”]|“([^”]+)”|«([^»]+)»|「([^」]+)」"""
    r"""|(?<!\w)['‘](?!\d\ds)((?:[^'’]|['’](?=\w))+)['’](?!\w)"""
)
_MOST_QUOTES = 100
"""The most different quotes on one card. Each takes a search of all the material, and more count as not found."""


def _material(state: State, run: Run) -> Iterator[tuple[str, str]]:
    """Yields each text's name and its words, sources first."""
    for source in sources_of(state, run):
        if source.extracted:
            view = view_of(state, run, source)
            yield source.name, quotes.kept_in(view.text) if view.is_notes else view.text
    for entry in state.entries:
        if entry.kind in ("person", "quoted") and not is_long(entry, run):
            yield message_from(entry.speaker), entry.text
        elif entry.tool and entry.tool.outcome is Outcome.OK:  # A failure may repeat what the tool was given.
            yield result_for(entry.speaker), entry.tool.text


def places_of(state: State, run: Run, quoted: Sequence[str]) -> dict[str, list[Location]]:
    """Says where each quote was found. One that was not found is left out."""
    quoted = list(dict.fromkeys(quoted))[:_MOST_QUOTES]
    found: dict[str, list[Location]] = {}
    for name, text in _material(state, run) if quoted else ():
        for quote, place in quotes.places_in(quoted, name, text).items():
            found.setdefault(quote, []).append(place)
    return found


def check(state: State, run: Run, claims: Sequence[Claim], options: Sequence[str]) -> dict[Claim, Point]:
    """A word or an option's name in quotation marks proves nothing, so it is not taken for a quote."""

    def quotes_in(claim: Claim) -> list[str]:
        given = dict.fromkeys((claim.quote, *map(_inside, _IN_QUOTES.finditer(claim.reason))))
        return [quote for quote in given if is_a_passage(quote) and not names.find(quote, options)]

    given = {claim: quotes_in(claim) for claim in claims}
    places = places_of(state, run, [quote for each in given.values() for quote in each])
    return {claim: _checked(claim, each, places) for claim, each in given.items()}


def _inside(match: re.Match[str]) -> str:
    return next(filter(None, match.groups())).strip()


def _checked(claim: Claim, given: Sequence[str], places: dict[str, list[Location]]) -> Point:
    """Where several texts have a quote, it is credited to the one that the model named."""
    missed = [quote for quote in given if quote not in places]
    text = _IN_QUOTES.sub(lambda match: _inside(match) if _inside(match) in missed else match[0], claim.reason)
    locations = tuple(
        next((place for place in places[quote] if names.find(claim.source, [place.source])), places[quote][0])
        for quote in given
        if quote in places
    )
    has_quote = claim.quote in given and claim.quote in places
    return Point(text=text, quote=claim.quote if has_quote else "", locations=locations, missed=len(missed))
