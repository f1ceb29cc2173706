"""Reasoning that uses up the cap on output gets a higher one, never the same again, and is named if that fails."""

import json

import pytest

from groupchat import Discussion, Reason, builtin_panel, retries
from tests.groupchat.table import Table, panel, vote
from tests.support.documents import image
from tests.support.scripted_model import Failure, Reply

WIDE = {"context_tokens": 200_000}
PLENTY = {"tokens": 10**6}


@pytest.fixture(autouse=True)
def no_delays(monkeypatch):
    monkeypatch.setattr(retries, "_LONGEST_DELAY", 0.01)


def cap(call):
    return call.body.get("max_tokens") or call.body["max_completion_tokens"]


def caps(model):
    return [cap(call) for call in model.calls]


def thinks(model, tokens, when=lambda call: True, shown=""):
    def respond(call):
        if when(call) and cap(call) < tokens:
            return Reply(shown, finish="length", usage=(len(call.prompt) // 4, cap(call)))
        if call.schema == "ballot":
            return vote(call, "May")
        return json.dumps({"options": ["May", "June"]}) if call.schema else f"Point {len(model.calls)}."

    model.respond = respond


@pytest.mark.parametrize("shown", ["", "<think>First, the dates"], ids=["hidden", "in the text"])
async def test_a_turn_gets_a_higher_cap_and_later_calls_start_there(model, shown):
    thinks(model, 5000, shown=shown)
    table = await Table(model, models=model.models(**WIDE), closing="summary").play()
    assert (table.order, table.card) == ("Ann Bob Cy", "Point 5.")
    assert caps(model) == [4096, *[16384] * 4]


async def test_ballots_get_a_higher_cap_and_are_counted(model):
    thinks(model, 5000, when=lambda call: call.schema == "ballot")
    table = await Table(model, models=model.models(**WIDE), closing="verdict").play()
    assert table.transcript.closing.verdict.votes("May") == 3


async def test_reading_and_framing_get_a_higher_cap(model, tmp_path):
    (tmp_path / "error.png").write_bytes(image())
    thinks(model, 9000)
    model.understand = lambda call: Reply(finish="length") if cap(call) < 5000 else {"panel": "test"}
    discussion = Discussion(builtin_panel(), model.models(**WIDE), choose_from=[panel(budget=PLENTY)])
    done = await discussion.run("Why?", documents=[tmp_path / "error.png"])
    assert [cap(call) for call in model.small_calls] == [2000, 8000]
    assert [cap(call) for call in model.calls if call.pictures] == [8000, 32000]
    assert done.sources.sources[0].read == "whole" and done.entries[-1].speaker == "Cy"


@pytest.mark.parametrize(
    ("window", "budget", "tries", "reason", "remedy"),
    [
        (200_000, 10**6, 3, Reason.FAILED, "reasons less"),
        (8000, 10**6, 2, Reason.FAILED, "reasons less"),
        (200_000, 9000, 1, Reason.BUDGET, "budget"),
    ],
    ids=["tries", "window", "budget"],
)
async def test_when_no_higher_cap_is_left_the_cause_is_named(model, window, budget, tries, reason, remedy):
    thinks(model, 10**6)
    table = await Table(model, models=model.models(context_tokens=window), budget={"tokens": budget}).play()
    assert (table.reason, len(model.calls)) == (reason, tries) and caps(model) == sorted(set(caps(model)))
    assert f"{caps(model)[-1]:,} tokens on reasoning" in table.transcript.detail and remedy in table.transcript.detail
    assert table.transcript.tokens <= budget


async def test_a_provider_that_refuses_the_higher_cap_does_not_hide_the_cause(model):
    too_high = Failure(400, {"error": {"message": "max_tokens is too large"}})
    table = await Table(model).says(Reply(finish="length"), too_high).play()
    assert table.reason is Reason.FAILED and "on reasoning" in table.transcript.detail


async def test_ballots_that_the_budget_cannot_raise_are_no_abstentions_and_continue_counts_them(model):
    thinks(model, 4500, when=lambda call: call.schema == "ballot")
    table = await Table(model, models=model.models(**WIDE), closing="verdict", budget={"tokens": 28_000}).play()
    assert (table.reason, table.transcript.closing) == (Reason.FAILED, None)
    assert "on reasoning" in table.transcript.detail
    table.send("continue")
    assert (await table.play(None)).transcript.closing.verdict.votes("May") == 3
