"""Which typed lines are votes, and which are only asked about."""

import pytest

from groupchat.speech.votes import may_be_votes_for, vote_in

OPTIONS = ("Lisbon", "Hold it in Brno", "Paris, Texas", "C++", "Change prices by 5%", "Change prices by -5%")
LISBON, BRNO, PARIS, CPP, UP, DOWN = OPTIONS


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("I vote Lisbon", LISBON),
        ("My vote goes to *lisbon*!", LISBON),
        ("I’m voting for “Lisbon”.", LISBON),
        ("Ich stimme für Lisbon", LISBON),
        ("我投Lisbon。", LISBON),
        ("+1 C++", CPP),
        ("I vote Paris, Texas", PARIS),
        ("my vote: b", BRNO),
        ("I vote change prices by -5%", DOWN),
        ("I vote change prices by 5%", UP),
    ],
)
def test_a_line_that_is_nothing_but_a_vote_counts(text, option):
    assert vote_in(text, OPTIONS, OPTIONS) == option


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("I vote Lisbon, as long as it stays under 20k", [LISBON]),
        ("I vote Lisbon. Actually no, Brno", [LISBON, BRNO]),
        ("I vote for Lisbon because of the sun. Who books?", [LISBON]),
        ("I vote Lisbon " + "and here is why " * 100, [LISBON]),
        ("Actually, I vote Lisbon", [LISBON]),
        ("I vote Lisbon?", [LISBON]),
        ("I vote Brno", [BRNO]),
        ("Brno for me", [BRNO]),
        ("A for me", [LISBON]),
        ("I vote change prices by .5%", [UP, DOWN]),
        ("I vote Oslo", list(OPTIONS)),
        ("Should I vote Lisbon?", []),
        ("Is Brno cheaper?", []),
        ("> I vote Lisbon", []),
        ("+1 to that", []),
        ("The vote was close", []),
        ("We went to Lisbon two years ago and the hotel had lost half of our bookings", []),
    ],
)
def test_any_other_line_is_at_most_asked_about(text, offered):
    assert (vote_in(text, OPTIONS, OPTIONS), may_be_votes_for(text, OPTIONS)) == (None, offered)


def test_a_letter_means_nothing_before_there_is_a_tally_and_a_symbol_is_part_of_a_name():
    assert vote_in("I vote A", OPTIONS) is vote_in("I vote C#", ("C", "C++")) is None
