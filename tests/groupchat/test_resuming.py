"""`continue` after a failure takes up where the run broke."""

import json

import pytest

from groupchat import Reason
from tests.groupchat.table import Table, agent, speaker, task, vote
from tests.support.scripted_model import Failure, Reply

DOWN = Failure(401, {"error": {"message": "Incorrect API key"}})
KEYS = {"opening": "blind", "closing": "verdict", "max_turns": 5}


def purpose(call):
    if "private ballot" in task(call):
        return f"ballot {call.model}"
    if "courses of action" in task(call):
        return "options"
    return "write-up" if "vote is counted" in task(call) else f"{speaker(call)} {call.prompt.count('<agent name')}"


def said(table):
    return [(entry.speaker, entry.text) for entry in table.transcript.entries]


def debating(call):
    if purpose(call).startswith("ballot"):
        return vote(call, "May" if call.model == "Cy" else "June")
    if purpose(call) in ("options", "write-up"):
        return json.dumps({"options": ["May", "June", "July"], "reasons": ["Demand."]})
    return f"View of {purpose(call)}."


@pytest.mark.parametrize("broken", ["Bob 0", "Ann 3", "Bob 4", "options", "ballot Bob", "write-up"])
async def test_a_debate_that_failed_ends_as_if_it_had_not(model, broken):
    seats = [agent(name, model=name) for name in ("Ann", "Bob", "Cy")]
    model.respond = debating
    whole = await Table(model, *seats, **KEYS).play()
    model.calls.clear()

    model.respond = lambda call: DOWN if purpose(call) == broken else debating(call)
    table = await Table(model, *seats, **KEYS).play()
    assert table.reason is Reason.FAILED
    answered = sum('"call_ended"' in record and json.loads(record)["text"] is not None for record in table.log)
    model.calls.clear()
    model.respond = debating
    again = Table(model, *seats, **KEYS, log=table.log)
    again.send("continue")
    await again.play(None, seed=2)
    assert said(again) == said(whole) and again.reason is Reason.MAX_TURNS
    assert answered + len(model.calls) == 10


async def test_a_second_failure_is_taken_up_too_and_continue_after_the_end_starts_afresh(model):
    table = await Table(model, closing="summary").says("One.", DOWN, "Two.", "Three.", DOWN, "Sum.").play()
    for reason in (Reason.FAILED, Reason.MAX_TURNS):
        table.send("continue")
        assert (await table.play(None)).reason is reason
    assert (table.order, table.card) == ("Ann Bob Cy", "Sum.")
    table.send("continue")
    assert (await table.chats().play(None)).order == "Ann Bob Cy Ann Bob Cy"


async def test_a_tool_that_had_run_is_not_run_again(model):
    paid = []

    def pay() -> str:
        paid.append(1)
        return "Paid."

    table = await Table(model, agent("Ann", tools=[pay]), max_turns=1).says(Reply(calls=[("pay", {})]), DOWN).play()
    table.send("continue")
    await table.says("It is paid.").play(None)
    assert paid == [1] and model.calls[-1].results == ["Paid."]


async def test_a_mended_panel_goes_on_and_one_with_other_seats_starts_again(model):
    failed = await Table(model).says("One.", DOWN).play()
    for seats, order in ((("Ann", agent("Bob", model="mended"), "Cy"), "Bob Cy"), (("Di", "Ed"), "Di Ed Di")):
        table = Table(model, *seats, log=failed.log).chats()
        table.send("continue")
        assert (await table.play(None)).order == order
    assert model.calls[2].model == "mended"
