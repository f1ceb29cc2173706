"""The ledger has what was used, and a daily cap neither gives way nor refuses what it could pay for."""

import asyncio
import signal

import pytest

from bot.playground.fake_slack.workspace import YOU
from bot.store import ledger
from bot.store.database import RedisUnavailable
from bot.store.lease import Lease
from tests.support.documents import text_file
from tests.support.scripted_model import Reply
from tests.support.world import held, panel

PRICES = {"scripted": {"input": 5, "output": 25}}
FIVE = ("Ann", "Bob", "Cy", "Di", "Ed")


def capped(**cap):
    return {"prices": PRICES, "daily_caps": {"person": cap}}


async def charged(world, *talks):
    """Dollars, once the ledger is seen to equal the logs."""
    await world.settled()
    [spent] = (value["hash"] for key, value in world.dump().items() if ":spent:" in key)
    ended = [event for talk in talks for event in await world.log(talk) if event.type == "call_ended"]
    assert not any(field.startswith("held:") for field in spent)
    assert float(spent[f"reserved:tokens:person:{YOU}"]) == 0
    assert float(spent[f"tokens:person:{YOU}"]) == sum(call.input_tokens + call.output_tokens for call in ended)
    assert float(spent["usd:workspace"]) == pytest.approx(sum(call.usd for call in ended))
    return float(spent["usd:workspace"])


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
async def test_a_restart_during_five_openings_charges_only_what_was_used(world, how):
    first = await world.serve(panel(agents=FIVE, opening="blind", max_turns=5), config={"prices": PRICES})
    world.model.script(*(held() for _ in FIVE))
    talk = world.mention()
    await world.called(5)
    first.signal(how)
    await first.exit_status()
    world.numbered()
    await world.start()

    assert "all turns taken · 5 turns" in await talk.ends()
    assert await charged(world, talk) < 0.03


@pytest.mark.parametrize("lost", ["the start of a call", "a settlement"])
async def test_what_an_outage_of_redis_left_reserved_is_settled_from_the_log(world, monkeypatch, lost):
    append, settle, failed = Lease.append, ledger.settle, []

    def fail_once(what):
        if what == lost and not failed:
            failed.append(what)
            raise RedisUnavailable

    async def appending(lease, events, **how):
        if any(event.type == "call_started" for event in events):
            fail_once("the start of a call")
        return await append(lease, events, **how)

    async def settling(*arguments):
        fail_once("a settlement")
        await settle(*arguments)

    monkeypatch.setattr(Lease, "append", appending)
    monkeypatch.setattr(ledger, "settle", settling)
    await world.start(panel(), config={"prices": PRICES})
    world.numbered()
    talk = world.mention()
    await talk.ends()
    assert failed and await charged(world, talk) > 0


async def test_eight_questions_at_once_wait_for_each_others_reservations_and_all_run(world):
    await world.start(panel(agents=FIVE, opening="blind", max_turns=5), config={"prices": PRICES})
    go = asyncio.Event()
    world.model.respond = lambda call: Reply("Said it.", hold=go)
    talks = [world.mention() for _ in range(8)]
    await world.slack.until(lambda: any("Waiting for other calls to finish" in talk.status for talk in talks))
    go.set()

    for talk in talks:
        assert "all turns taken" in await talk.ends()
    assert await charged(world, *talks) < 0.2


async def test_a_call_is_shortened_to_what_is_left_of_a_cap(world):
    await world.start(panel(max_turns=2), config=capped(usd=0.1))
    world.numbered()
    talk = world.mention()

    assert "all turns taken" in await talk.ends()
    assert all(3000 < call.body["max_tokens"] < 4000 for call in world.model.calls)


async def test_a_cap_holds_when_the_provider_counts_a_token_for_each_byte(world):
    await world.start(panel(max_turns=1), config=capped(tokens=30_000) | {"framing": False})
    world.model.respond = lambda call: Reply("Said it.", usage=(len(call.prompt.encode()), call.body["max_tokens"]))
    talks = [world.mention("0a1b " * 1500) for _ in range(8)]
    for talk in talks:
        await talk.ends()

    used = sum(len(call.prompt.encode()) + call.body["max_tokens"] for call in world.model.calls)
    assert 20_000 < used <= 30_000
    refusal = next(talk.notes[0] for talk in talks if talk.notes)
    assert f"cap of 30,000 tokens for Jamie has {30_000 - used:,} left" in refusal


async def test_nothing_is_fetched_or_stored_for_someone_who_is_over_their_cap(world):
    await world.start(panel(), config=capped(tokens=100))
    talk = world.mention("which?", files=[text_file("plan.txt", "A secret plan. " * 1000)])

    await talk.ends()
    assert "daily cap of 100 tokens" in talk.notes[0]
    assert world.kept(talk, "sources") is None and world.model.calls == []
