"""No model speaks under the name of someone who is mentioned or is in the discussion."""

import pytest

from groupchat import Noted, Turn
from groupchat.events import Refused
from groupchat.framing.casting import is_a_colleague
from groupchat.state import State
from groupchat.state.transitions import renamed
from tests.groupchat.table import Table
from tests.support.scripted_model import personas

PEOPLE = State(people=frozenset({"Maya", "Omar Haddad (CFO)", "zoë.baker", "Mark", "Legal Team", "User"}))


def notes(table):
    return " ".join(noted.note for noted in table.seen(Noted))


@pytest.mark.parametrize(
    "name", ["@Maya", "maya", "Maya (CFO)", "CFO (Maya)", "Maya Chen", "Maya's view", "Omar", "Zoe"]
)
def test_a_colleague_is_known_by_any_form_of_their_name(name):
    assert is_a_colleague(PEOPLE, name)


@pytest.mark.parametrize("name", ["CFO", "Baker", "Marketing", "Legal", "User", "Mayan historian"])
def test_a_role_is_not_taken_for_a_colleague(name):
    assert not is_a_colleague(PEOPLE, name)


async def test_people_who_were_asked_for_get_no_seat_and_a_role_beside_them_does(model):
    table = Table(model).says(personas("Maya", "Omar (sales)", "Lawyer")).chats()
    await table.play("Sign it? With @Maya, @Omar and a lawyer")
    assert table.order == "Ann Bob Cy Lawyer Ann"
    assert "will not speak for Maya or Omar (sales). They can reply" in notes(table)


async def test_a_reply_cannot_seat_someone_who_has_spoken(model):
    model.understand = lambda call: {"about": "this chat", "action": "add_seat", "role": "Dana"}
    table = await Table(model, steering=True).chats().when(Turn, "bring Dana onto the panel as well").play()
    assert "Dana" not in table.order and "will not speak for Dana" in notes(table)


async def test_a_follow_up_cannot_seat_a_colleague(model):
    table = await Table(model, steering=True).chats().play()
    model.understand = lambda call: {"who": "Bob", "roles": ["Maya"]}
    table.send("What would @Maya say to that?")
    await table.play(None)
    assert table.order == "Ann Bob Cy Bob" and "will not speak for Maya" in notes(table)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"pattern": ["Ann", "Dana"], "selection": None},
        {"graph": [{"from": "Ann", "to": "Dana"}, {"from": "Dana", "to": "Ann"}]},
    ],
)
async def test_a_seat_gives_up_its_name_to_someone_who_joins(model, keys):
    table = Table(model, "Ann", "Dana", max_turns=4, closing="summary", moderator={"name": "Dana (chair)"}, **keys)
    await table.chats().when(Turn, "We have 5k left.", speaker="Dana").play()
    assert table.order == "Ann Dana Ann Agent 1" and table.transcript.closing.speaker == "Agent 2"
    assert "speaks as Agent 1" in notes(table)


def test_a_seat_can_be_renamed_while_the_budget_has_refused_a_call():
    refusal = Refused(keys=("1.0/turn",), purpose="turn", message="No money.")
    assert renamed({"Dana": refusal}, {"Dana": "Agent 1"}) == {"Agent 1": refusal}
