"""Checking the quotes for a card against what the panel read: sources, people's messages and tools' results.

An agent's turn or an earlier card is no evidence, and neither is what an agent gave a tool.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groupchat import names, tool_words
from groupchat.sources import quotes
from groupchat.sources import words as sources_words
from groupchat.sources.portions import portion, sources_of
from groupchat.sources.quotes import Place
from groupchat.speech.phrases import is_a_passage
from groupchat.state import Entry, Run, State
from groupchat.state.entries import is_long
from groupchat.tools import Outcome
from groupchat.verdict.calls import Claim

_IN_QUOTES = re.compile(
    r"""(?<!\d)"([^"]+)"|„([^“”]+)[“”]|“([^”]+)”|«([^»]+)»|「([^」]+)」"""
    r"""|(?<!\w)['‘](?!\d\ds)((?:[^'’]|['’](?=\w))+)['’](?!\w)"""
)
_BEFORE_A_RESULT = re.compile(r"\) → (\w+)\n")
_MOST_QUOTES = 100
"""Of different ones for a card. Each takes a search of all the material, and any more count as not found."""


def _material(state: State, run: Run) -> Iterator[tuple[str, str]]:
    """Each text after its name, sources first."""
    for source in sources_of(state, run):
        if source.extracted:
            got = portion(state, run, source)
            yield source.name, quotes.kept_in(got.text) if got.is_notes else got.text
    for entry in state.entries:
        if entry.kind in ("person", "quoted") and not is_long(entry, run):
            yield sources_words.message_from(entry.speaker), entry.text
        elif result := _result_in(entry, run):
            yield sources_words.result_for(entry.speaker), result


def _result_in(entry: Entry, run: Run) -> str:
    """A failure may repeat what the tool was given, so only a success counts."""
    if entry.kind == "tool":
        *_, outcome, result = ["", *_BEFORE_A_RESULT.split(entry.text)]
        return result if outcome == Outcome.OK else ""
    by_an_executor = any(agent.name == entry.speaker and agent.seat == "executor" for agent in run.panel.agents)
    return entry.text if by_an_executor and entry.text.startswith(tool_words.run_heading(Outcome.OK)) else ""


def places_of(state: State, run: Run, quoted: Sequence[str]) -> dict[str, list[Place]]:
    """Of each quote that was found."""
    quoted = list(dict.fromkeys(quoted))[:_MOST_QUOTES]
    found: dict[str, list[Place]] = {}
    for name, text in _material(state, run) if quoted else ():
        for quote, place in quotes.places_in(quoted, name, text).items():
            found.setdefault(quote, []).append(place)
    return found


@dataclass(frozen=True)
class Checked:
    text: str
    """Without the quotation marks around any words that were not found."""
    found: tuple[tuple[str, Place], ...] = ()
    missed: int = 0


def check(state: State, run: Run, claims: Sequence[Claim], options: Sequence[str]) -> dict[Claim, Checked]:
    """A word or an option's name in quotation marks proves nothing, so it is not taken for a quote."""

    def quotes_in(claim: Claim) -> list[str]:
        given = dict.fromkeys((claim.quote, *map(_inside, _IN_QUOTES.finditer(claim.reason))))
        return [quote for quote in given if is_a_passage(quote) and not names.find(quote, options)]

    given = {claim: quotes_in(claim) for claim in claims}
    places = places_of(state, run, [quote for each in given.values() for quote in each])
    return {claim: _checked(claim, each, places) for claim, each in given.items()}


def _inside(match: re.Match[str]) -> str:
    return next(filter(None, match.groups())).strip()


def _checked(claim: Claim, given: Sequence[str], places: dict[str, list[Place]]) -> Checked:
    """Where several texts have a quote, it is credited to the one that the model named."""
    missed = [quote for quote in given if quote not in places]
    text = _IN_QUOTES.sub(lambda match: _inside(match) if _inside(match) in missed else match[0], claim.reason)
    found = tuple(
        (quote, next((place for place in places[quote] if names.find(claim.source, [place.source])), places[quote][0]))
        for quote in given
        if quote in places
    )
    return Checked(text, found, len(missed))
