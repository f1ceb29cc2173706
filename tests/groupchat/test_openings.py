"""Blind openings: written together, released one by one, and never in one another's prompts."""

import asyncio

from groupchat import Delta, Reason, Turn
from tests.groupchat.table import Table, speaker, task
from tests.support.scripted_model import Reply


async def test_openings_are_written_together_and_unseen(model):
    async def once_all_have_begun(call):
        await model.until(lambda: len(model.calls) >= 3)
        return f"Stance of {speaker(call)}."

    model.respond = once_all_have_begun
    table = await Table(model, opening="blind", max_turns=4).play()
    assert table.order == "Ann Bob Cy Ann"
    assert [call.prompt.count("Stance of") for call in model.calls] == [0, 0, 0, 3]


async def test_a_reply_before_the_first_opening_redoes_them_all(model):
    model.respond = lambda call: (
        f"5k, {speaker(call)}." if "It is 5k" in call.prompt else Reply("Spend 50k", hold=asyncio.Event())
    )
    table = await Table(model, opening="blind").when(Delta, "It is 5k").play()
    assert [text for _, text in table.turns] == ["5k, Ann.", "5k, Bob.", "5k, Cy."]


async def test_an_opening_is_released_while_the_others_are_still_being_written(model):
    slow = {name: Reply(f"Stance of {name}.", hold=asyncio.Event()) for name in ("Ann", "Cy")}
    model.respond = lambda call: slow.get(speaker(call), "Stance of Bob.")
    table = Table(model, opening="blind")
    table.when(Turn, lambda _: slow["Cy"].hold.set(), speaker="Bob")
    await table.when(Turn, lambda _: slow["Ann"].hold.set(), speaker="Cy").play()
    assert (table.order, len(model.calls)) == ("Bob Cy Ann", 3)


def informed(call):
    return f"Stance of {speaker(call)}, {'with' if 'forbid it' in call.prompt else 'without'} the news."


async def test_openings_still_to_come_are_redone_with_a_reply_and_stay_blind(model):
    model.respond = informed
    table = await Table(model, opening="blind", max_turns=4).when(Turn, "Ann, our contracts forbid it").play()
    assert [text for _, text in table.turns] == [
        "Stance of Ann, without the news.",
        "Stance of Bob, with the news.",
        "Stance of Cy, with the news.",
        "Stance of Ann, with the news.",
    ]
    *openings, answer = model.calls
    assert not any("Stance of" in call.prompt for call in openings)
    assert answer.prompt.count("Stance of") == 3 and "Respond to what the people last said" in task(answer)


async def test_an_agent_who_is_asked_answers_though_the_openings_took_every_turn(model):
    model.respond = informed
    table = await Table(model, opening="blind").when(Turn, "Ann, our contracts forbid it").play()
    assert (table.order, table.reason) == ("Ann Bob Cy Ann", Reason.MAX_TURNS)


async def test_next_during_the_openings_redoes_none_of_them(model):
    model.respond = informed
    table = await Table(model, opening="blind", max_turns=4).when(Turn, "next Bob").play()
    assert (table.order, len(model.calls)) == ("Ann Bob Cy Bob", 4)


async def test_the_openings_of_a_later_run_see_the_earlier_run(model):
    table = await Table(model, opening="blind").chats().play()
    await table.when(Turn, "Mind the cost.").play("And June?")
    assert all(call.prompt.count("Point ") == 3 for call in model.calls[3:])
