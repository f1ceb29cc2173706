"""Who speaks next."""

import asyncio

import pytest

from groupchat import Reason, Turn, Waiting
from tests.groupchat.table import Table, agent, speaker


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ({"selection": "round_robin"}, "Ann Bob Cy Ann Bob"),
        ({"selection": "round_robin", "first": "Cy"}, "Cy Ann Bob Cy Ann"),
        ({"selection": "auto"}, "Ann Bob Cy Ann Bob"),
        ({"selection": None, "pattern": ["Ann", "Ann", "Cy"]}, "Ann Ann Cy Ann Ann"),
        ({"selection": None, "weights": {"Bob": 3}}, "Bob Ann Bob Cy Bob"),
        ({"opening": "blind", "first": "Bob"}, "Ann Bob Cy Bob Cy"),
    ],
)
async def test_a_method_gives_its_order_with_no_call_of_its_own(model, keys, order):
    assert (await Table(model, max_turns=5, **keys).chats().play()).order == order
    assert len(model.calls) == 5


async def test_random_follows_its_seed_and_never_repeats_a_speaker(model):
    orders = [(await Table(model, selection="random", max_turns=8).chats().play(seed=n)).order for n in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]
    assert not any(f"{name} {name}" in order for order in orders for name in ("Ann", "Bob", "Cy"))


async def test_two_agents_cannot_lock_out_a_third(model):
    model.respond = lambda call: f"Point {len(model.calls)}, @{'Cy' if speaker(call) == 'Ann' else 'Ann'}?"
    assert (await Table(model, selection="auto", max_turns=4).play()).order == "Ann Cy Ann Bob"


async def test_names_in_any_script_are_told_apart(model):
    table = Table(model, "Head of Sales", "Zoë", "法务", "QA", "QA Lead", selection="auto", max_turns=5)
    await table.says("@QA Lead, ready?", "请@法务确认", "Ask @qa.", "@ZOË?", "Ready.").play()
    assert [name for name, _ in table.turns] == ["Head of Sales", "QA Lead", "法务", "QA", "Zoë"]


@pytest.mark.parametrize("line", ["Cy, is that so?", "what does @cy think", "next Cy"])
async def test_a_person_can_give_an_agent_the_floor(model, line):
    assert (await Table(model, max_turns=2).chats().when(Turn, line).play()).order == "Ann Cy"


async def test_passes_do_not_turn_a_discussion_into_a_monologue(model):
    table = await Table(model).says("May.", "PASS", "PASS").play()
    assert (table.order, table.reason) == ("Ann", Reason.CONVERGED)


async def test_a_rule_answers_a_whole_word(model):
    table = Table(model, rules=[{"when": {"says": "bug"}, "speaker": "Ann"}], max_turns=5)
    assert (await table.says("One.", "Debugging.", "Two.", "Three.", "Four.").play()).order == "Ann Bob Cy Ann Bob"
    table = Table(model, rules=[{"when": {"says": "bug"}, "speaker": "Ann"}])
    assert (await table.says("One.", "A BUG!", "Mine.").play()).order == "Ann Bob Ann"


@pytest.mark.parametrize("answer", [" **data\\_lead**.", '{"next": "Data_Lead"}', "I pick Data Lead next"])
async def test_the_moderator_is_understood_with_no_retry(model, answer):
    chair = {"name": "Host", "instructions": "Be fair.", "model": "cheap"}
    table = Table(model, "Ann", "Data_Lead", selection="moderator", moderator=chair, max_turns=1)
    assert (await table.says(answer, "Numbers.").play()).order == "Data_Lead"
    assert [call.model for call in model.calls] == ["cheap", "scripted"]
    assert "You are Host. Be fair." in model.calls[0].user


@pytest.mark.parametrize("answer", ["Nobody, really", "Ann"])
async def test_a_moderator_who_names_nobody_eligible_gets_one_retry(model, answer):
    table = Table(model, selection="moderator", first="Ann", max_turns=2).says("One.", answer, answer, "Two.")
    assert (await table.play()).order == "Ann Bob"


async def test_the_moderator_is_not_asked_when_only_one_may_speak(model):
    table = await Table(model, "Ann", "Bob", selection="moderator", first="Ann").chats().play()
    assert (table.order, len(model.calls)) == ("Ann Bob Ann", 3)


async def test_the_moderator_can_end_the_talk(model):
    table = await Table(model, selection="moderator").says("Cy", "May.", '{"next": "(over)"}').play()
    assert (table.order, table.reason) == ("Cy", Reason.MODERATOR)


async def test_people_pick_by_hand_among_the_eligible(model):
    table = Table(model, selection="manual", max_turns=2).chats()
    await table.when(Waiting, "cy").when(Waiting, lambda wait: table.answer(wait, "Bob")).play()
    assert table.order == "Cy Bob"
    assert [wait.choices for wait in table.seen(Waiting)] == [("Ann", "Bob", "Cy"), ("Ann", "Bob")]


def backwards(view):
    return None if view.turn == 2 else view.participants[-1 - len(view.history)]


async def backwards_async(view):
    return backwards(view)


@pytest.mark.parametrize("function", [backwards, backwards_async])
async def test_a_function_picks_and_none_ends_the_talk(model, function):
    table = await Table(model, selection=function).chats().play()
    assert (table.order, table.reason) == ("Cy Bob", Reason.CHOOSER)


async def stuck(view):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("function", "told"),
    [(lambda view: "Zed", "'Zed'"), (lambda view: 1 / 0, "ZeroDivisionError"), (stuck, "TimeoutError")],
)
async def test_a_function_that_misbehaves_fails_the_run_in_plain_words(model, function, told):
    table = await Table(model, selection=function, wait_timeout=0.05 if function is stuck else 60).play()
    assert table.reason is Reason.FAILED
    assert told in table.transcript.detail


FORK = [
    {"from": "Ann", "to": "Bob", "when": {"says": "unsure"}},
    {"from": "Ann", "to": "Cy", "when": lambda view: view.turn > 1},
    {"from": "Bob", "to": "Ann"},
]


async def test_a_graph_is_followed_to_its_dead_end(model):
    table = await Table(model, graph=FORK, max_turns=9).says("I am unsure.", "Look again.", "Sure.", "Done.").play()
    assert (table.order, table.reason) == ("Ann Bob Ann Cy", Reason.DEAD_END)


async def test_a_graph_starts_at_its_start_after_blind_openings(model):
    chain = [{"from": "Ann", "to": "Bob"}, {"from": "Bob", "to": "Cy"}]
    assert (
        await Table(model, graph=chain, opening="blind", max_turns=9).chats().play()
    ).order == "Ann Bob Cy Ann Bob Cy"


async def test_the_method_chooses_among_open_edges(model):
    table = Table(model, selection="moderator", graph=[{"from": "Ann", "to": ["Bob", "Cy"]}])
    assert (await table.says("One.", "Cy", "Two.").play()).order == "Ann Cy"


async def test_an_edge_can_hang_on_a_check(model):
    graph = [
        {"from": "Ann", "to": "Bob"},
        {"from": "Bob", "to": "Ann", "when": "not_approved"},
        {"from": "Bob", "to": "Cy", "when": "approved"},
    ]
    table = Table(model, "Ann", agent("Bob", checks=True), "Cy", graph=graph, max_turns=9)
    assert (await table.says("v1", "NOT APPROVED", "v2", "APPROVED", "Shipped.").play()).order == "Ann Bob Ann Bob Cy"


@pytest.mark.parametrize(("said", "asked"), [("Two.", "Ann Bob Cy"), ("Two. Ann is wrong.", "Ann Bob Cy Ann")])
async def test_whoever_has_passed_is_asked_again_only_once_someone_names_them(model, said, asked):
    table = await Table(model, selection="auto", max_turns=9).says("PASS", said, "PASS", "PASS").play()
    assert " ".join(map(speaker, model.calls)) == asked and table.reason is Reason.CONVERGED
