import pytest

from groupchat.flow.casting import roles_in


@pytest.mark.parametrize(
    ("topic", "roles"),
    [
        ("open in Berlin? with a CFO, a works council rep and a customer", ("CFO", "works council rep", "customer")),
        ("Review this plan. With our lawyer & an engineer.", ("lawyer", "engineer")),
        ("free will\nwith Kant, Hume, and Zoë", ("Kant", "Hume", "Zoë")),
        ("pricing - with the Head of Sales and a buyer", ("Head of Sales", "buyer")),
    ],
)
def test_a_closing_sentence_of_roles_is_a_cast(topic, roles):
    assert roles_in(topic) == roles


@pytest.mark.parametrize(
    "topic",
    [
        "should we go with a monolith and a queue?",
        "should we partner with a bank, an insurer and a broker",
        "how do we deal with the CFO and the board?",
        "can we launch? with a budget of 5k and a team of 2",
        "can we launch? With a small team",
        "Is it safe? With the old servers and the new ones, would it hold?",
        "Should we hire? With the cash we have and the plan",
        "Plan the party. With cake and balloons",
    ],
)
def test_an_ordinary_with_is_left_alone(topic):
    assert roles_in(topic) == ()


@pytest.mark.timeout(30)
@pytest.mark.parametrize("gap", [" ", "\n", "\t", " \n", "\u00a0"])
def test_no_amount_of_white_space_hangs_it_or_changes_what_it_finds(gap):
    """Backtracking over gaps of this size would take days."""
    gap *= 200_000
    assert roles_in(f"Ship? with{gap}a CFO? Thanks") == ()
    assert roles_in(f"Ship?{gap}thanks") == ()
    assert roles_in(f"Ship?{gap}with{gap}a CFO and a buyer{gap}") == ("CFO", "buyer")
