"""What goes on the ballot: the asker's options as they wrote them, and then those that the chair found in the talk."""

import re
from collections.abc import Sequence

from groupchat.names import distinct, find
from groupchat.speech.options import LETTERS, is_named_in, names_to_choose_from, those_in
from groupchat.speech.terms import key_terms
from groupchat.state import Run
from groupchat.verdict import calls

_ABOUT_A_SEAT = frozenset(key_terms("view position side stance opinion approach proposal perspective"))


def on_the_ballot(run: Run, known: Sequence[str], answer: str) -> tuple[str, ...]:
    """Small models garble the asker's options, so the chair's copy of one is only a pointer."""
    listed, topic = calls.Options.read(answer), run.opened.text
    chairs, copied = (_without_seats(each, run) for each in (listed.options, listed.asked))
    asked = tuple(known) or _distinct(those_in(topic, (*copied, *chairs)))
    if len(asked) < 2:
        asked = names_to_choose_from(topic) or asked
    if len(asked) < 2:
        # A yes-or-no question, whose one course of action the chair may have put in its own words.
        own = asked or (copied if len(chairs) < 2 else ())
        return _distinct([*(one for one in own if not any(is_named_in(one, each) for each in chairs)), *chairs])
    named = {option: [own for own in asked if is_named_in(own, option)] for option in chairs if not find(option, asked)}
    # One that only rewords the asker's would split its vote. Several for one of them differ by their conditions.
    added = (
        option
        for option, names in named.items()
        if len(names) != 1 or list(named.values()).count(names) > 1 or _has_a_condition(option, names[0], topic)
    )
    return _distinct([*asked, *added])


def _has_a_condition(option: str, name: str, topic: str) -> bool:
    """Whether it says more after the name than the question does, as "Acme, if it is audited" does."""
    after = option.casefold().partition(name.casefold())[2]
    new_terms = set(key_terms(after)) - set(key_terms(topic))
    return len(new_terms) >= (1 if re.search(r"[,;(，]|\s[-–—]", after) else 2)


def _without_seats(options: Sequence[str], run: Run) -> tuple[str, ...]:
    """Drops what only names a seat, such as "skeptical" or "the Advocate's view", unless the asker wrote it."""
    seats = tuple(term for name in (*run.panel.names, run.panel.moderator.name) for term in key_terms(name))

    def names_a_seat(option: str) -> bool:
        own = [term for term in key_terms(re.sub("['’]s", "", option)) if term not in _ABOUT_A_SEAT]
        return bool(own) and all(any(_are_one_word(term, seat) for seat in seats) for term in own)

    return _distinct([option for option in options if not names_a_seat(option) or is_named_in(option, run.opened.text)])


def _are_one_word(term: str, other: str) -> bool:
    """A stemmer leaves "pragmatic" and "pragmatist" apart."""
    return term[:6] == other[:6]


def _distinct(options: Sequence[str]) -> tuple[str, ...]:
    return distinct(options, key=lambda option: option.casefold().rstrip("."))[: len(LETTERS)]
