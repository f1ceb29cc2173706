"""What becomes of each answer that the model may give when it is asked who should take a question."""

import pytest

from groupchat import Convened, builtin_panel
from groupchat.events import Noted
from groupchat.framing import calls as framing_calls
from tests.groupchat.table import Table, agent
from tests.support.scripted_model import Failure, Reply, personas

FACT = "Which HTTP status means Too Many Requests?"
SHORT = '{"kind": "answer"}'
USUAL = "Ann Bob Cy"


def framed(model, answer):
    """A table with a choice of panels, whose framing call gets this answer."""
    model.understand = lambda call: answer
    return Table(model, choose_from=[builtin_panel("compare")]).chats()


@pytest.mark.parametrize(
    ("cast", "names"),
    [
        (personas("Finance chief", "Counsel"), ["Finance chief", "Counsel"]),
        ("No.", ["CFO", "Lawyer"]),
        (personas("You", "Landlord", "Bank"), ["CFO", "Lawyer"]),
    ],
    ids=["as cast", "unreadable", "other roles"],
)
async def test_roles_in_any_wording_are_seated(model, cast, names):
    table = framed(model, {"kind": "answer", "panel": "test", "why": "it suits", "roles": ["CFO", "lawyer"]})
    await table.says(cast).play("I wonder what a CFO and a lawyer make of this lease")
    assert [name for name, _ in table.turns[:2]] == names


async def test_roles_that_the_model_made_up_are_not(model):
    table = framed(model, {"kind": "discuss", "panel": "test", "why": "it suits", "roles": ["Lease signer", "Sales"]})
    assert (await table.play("should we sign this lease?")).order == USUAL


def assert_the_usual_panel_ran(table):
    assert "for want of a usable choice" in table.seen(Convened)[-1].why
    assert table.order == USUAL and not any(noted.note for noted in table.seen(Noted))
    assert len(table.model.small_calls) == 1


@pytest.mark.parametrize("answer", [Failure(400), "answer", SHORT[:-1], '{"panel": "../secret"}'])
async def test_an_answer_that_is_refused_or_unreadable_means_the_usual_panel(model, answer):
    assert_the_usual_panel_ran(await framed(model, answer).play(FACT))


async def test_and_so_does_one_that_is_late(model, monkeypatch):
    monkeypatch.setattr(framing_calls, "FRAMING_SECONDS", 1)
    assert_the_usual_panel_ran(await framed(model, Reply(SHORT, delay=30)).play(FACT))


async def test_a_follow_up_gets_one_answer_from_whoever_is_best_placed_unless_it_calls_for_a_round(model):
    seats = agent("Ann", instructions="Sales."), agent("Bob", instructions="Contracts."), "Cy"
    table = await Table(model, *seats, max_turns=1, steering=True).chats().play()
    for line, answer, names in (
        ("is it legal?", {"who": "Cy"}, ["Cy"]),
        ("the budget has been halved", {"who": "everyone"}, ["Ann", "Bob", "Cy"]),
        ("what does the contract allow?", None, ["Chair"]),
        ("what would a nurse say?", {"who": "Ann", "roles": ["nurse"]}, ["Nurse"]),
    ):
        model.understand, before = lambda call, answer=answer: answer, len(table.turns)
        table.send(line)
        await table.play(None)
        assert [name for name, _ in table.turns[before:]] == names, line
    assert not any("Point" in call.prompt for call in model.small_calls)
