"""A run keeps to its budget even if its provider counts a token a byte, and an ordinary run is no poorer for that."""

import json

import pytest

from groupchat import Price
from groupchat import events as e
from tests.groupchat.table import Table, vote
from tests.support.documents import prose
from tests.support.scripted_model import Reply

DEBATE = {"opening": "blind", "closing": "verdict", "max_turns": 5}
WIDE = {"context_tokens": 128_000}


def counting(model, bytes_a_token, *, longest=100):
    def respond(call):
        text = json.dumps({"options": ["May", "June"]}) if call.schema else f"Point {len(model.calls)}."
        if call.schema == "ballot":
            text = vote(call, "May")
        return Reply(text, usage=(len(call.prompt.encode()) // bytes_a_token, min(longest, call.body["max_tokens"])))

    model.respond = respond


@pytest.fixture
def plan(tmp_path):
    def write(size):
        (tmp_path / "plan.txt").write_text(prose("A", size))
        return [tmp_path / "plan.txt"]

    return write


@pytest.mark.parametrize("budget", [{"tokens": 16_000}, {"tokens": 20_000}, {"usd": 0.09}])
@pytest.mark.parametrize("keys", [DEBATE, {"max_turns": 1}], ids=["debate", "one turn"])
async def test_a_topic_that_is_counted_at_a_token_a_byte(model, budget, keys):
    counting(model, 1, longest=10**6)
    models = model.models(prices={"scripted": Price(input=5, output=5)}, **WIDE)
    table = await Table(model, models=models, budget=budget, **keys).play("ᚠᚢᚦ " * 900)
    assert table.turns
    assert table.transcript.tokens <= budget.get("tokens", 10**6) and table.transcript.usd <= budget.get("usd", 1)


@pytest.mark.parametrize("keys", [DEBATE, {"max_turns": 1}], ids=["debate", "one turn"])
async def test_a_source_that_is_counted_at_a_token_a_byte(model, plan, keys):
    counting(model, 1)
    table = Table(model, models=model.models(**WIDE), budget={"tokens": 30_000}, **keys)
    await table.play(documents=plan(45_000))
    assert table.turns and table.transcript.tokens <= 30_000


@pytest.mark.parametrize(("tokens", "together"), [(100_000, 3), (14_000, 1)])
async def test_openings_that_fit_only_at_the_estimate_wait_for_the_count_of_the_first(model, tokens, together):
    counting(model, 4)
    table = Table(model, models=model.models(**WIDE), opening="blind", budget={"tokens": tokens})
    assert len((await table.play("Launch? " * 300)).turns) == 3
    calls = [type(event) for event in map(e.parse_event, table.log) if isinstance(event, e.CallStarted | e.CallEnded)]
    assert calls.index(e.CallEnded) == together


async def test_a_source_that_costs_far_more_than_planned_gives_way_so_that_there_is_a_verdict(model, plan):
    counting(model, 1)
    table = Table(model, models=model.models(**WIDE), budget={"tokens": 100_000}, **DEBATE)
    await table.play(documents=plan(22_000))
    assert [each.sources[0].read for each in table.seen(e.Sources)] == ["whole", "part"]
    assert table.transcript.closing.verdict.votes("May") == 3 and table.transcript.tokens <= 100_000
