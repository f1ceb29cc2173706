"""Scoring an answer, reading a judge, and the uncertainty of a count."""

import pytest

from bot.cli.evaluation.answers import decision
from bot.cli.evaluation.matching import is_right
from bot.cli.evaluation.report import sign_test, wilson
from bot.cli.evaluation.trial import read_choice, unlabelled
from groupchat import Closing, Panel, Turn
from groupchat.cards import TextCard
from groupchat.events import Check
from tests.support.world import panel

TRIO = Panel(**panel(stop_when={"phrase": "DONE"}))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Maybe 3, or 5.\n**Final answer:** 4.", "4"),
        ("Final answer: 3\nNo, wait.\nThe final answer is:\n\n4.0", "4"),
        ("Final answer: $1,000", "1000"),
        ("Final answer: 1000", "1,000"),
        ("Final answer: −.5", "-0.5"),
        ("Final answer: 4kg", "4"),
        ("It is not 3. So the final answer is 4.", "4"),
        ("Add them.\n## Final answer\n4", "4"),
        ("2 + 2 = 4", "4"),
        ("PARIS, France", "Paris"),
        ("It is St. Louis.", "st louis"),
        ("Final answer: trick or treat", "Trick or treat"),
        ("Final answer: 2, 3, 5", "2, 3, 5"),
        ("答案是東京です。", "東京"),
        ("答案是4", "4"),
    ],
)
def test_the_expected_answer_is_found_however_it_is_spelled(answer, expected):
    assert is_right(answer, ["something else", expected])


@pytest.mark.parametrize(
    "stated",
    [
        *("42", "4.5", "0.4", "-4", "4,000", "3/4", "3-4", "4:30", "1.4.2", "B4", "4²", ""),
        *("3 or 4", "3, 4", "3 and 4", "\n- 4\n- 5", "5, not 4", "5 rather than 4", "5. Bob said 4."),
    ],
)
def test_four_is_not_found_in_another_number_a_list_of_candidates_or_an_aside(stated):
    assert not is_right(f"It could be 4.\nFinal answer: {stated}", ["4"])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Parisian", "Paris"),
        ("C++", "C"),
        ("Lyon, Paris, Nice", "Paris"),
        ("Most say Lyon.\nBob says Paris.", "Paris"),
        ("Most say Lyon. Bob says Paris.", "Paris"),
        ("Final answer: Lyon\nBob's final answer: Paris", "Paris"),
        ("Lyon, though Bob says Paris.", "Paris"),
    ],
)
def test_part_of_a_word_a_list_or_a_dissent_is_not_the_answer(answer, expected):
    assert not is_right(answer, [expected])


def test_a_draft_counts_without_its_card_and_a_last_turn_without_reviews_or_signals():
    card = Closing(speaker="Chair", card=TextCard(text="Final draft: not approved. 4", draft="5"))
    turns = [
        Turn(speaker="Ann", said="5\nDONE"),
        Turn(speaker="Bob", said="Should be 4", check=Check(approved=False)),
        Turn(speaker="Cy", said="DONE"),
    ]
    assert decision(TRIO, card, turns) == decision(TRIO, None, turns) == ("5", ())


def test_names_and_votes_are_hidden_unless_the_question_has_the_name():
    text = "**Vote 2–1**\n@Bob, hire Cy. Ann agrees, as does the panel."
    assert unlabelled(text, "Hire Cy?", TRIO) == "hire Cy. someone agrees, as does the analysis."


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ('```json\n{"reason": "It says \\"better\\": \\"A\\".", "better": "B"}\n```', "b"),
        ("**Answer A**", "a"),
        ("Tie.", "tie"),
        ("A good question.", None),
        ('{"better": "A"} {"better": "B"}', None),
        ("", None),
        ('{"better": "A"} So: {"better": "A"}', "a"),
    ],
)
def test_only_a_clear_choice_is_read(reply, choice):
    assert read_choice(reply) == choice


def test_intervals_and_the_sign_test_give_the_textbook_values():
    assert wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson(0, 0) == (0, 1)
    assert [sign_test(*split) for split in ((0, 0), (3, 3), (5, 0), (0, 6), (8, 2))] == [1, 1, 1 / 16, 1 / 32, 7 / 64]
    assert 0 < sign_test(2100, 1900) < 0.01
