"""A provider's outage is waited out, in the open, and people stay in charge meanwhile."""

import asyncio
import json
from itertools import pairwise

import pytest

from groupchat import Discussion, Fault, Noted, Reason, Waiting, builtin_panel, retries
from groupchat import events as e
from groupchat.engine.plan import next_steps
from groupchat.state import fold
from tests.groupchat.table import Table, panel
from tests.support.documents import image
from tests.support.scripted_model import Failure, Reply, personas

DOWN = Failure(503)
BROKEN = Reply("Half a tur", finish=None)


@pytest.fixture
def no_delays(monkeypatch):
    monkeypatch.setattr(retries, "_LONGEST_DELAY", 0.01)


def asks_for(seconds):
    return Failure(429, headers={"Retry-After": str(seconds)})


def tries(seed, retry_after=0):
    """The times of a call's tries in an outage that never ends, and what people are then told."""
    faults, now = [], 0
    while True:
        fields = {"fault": Fault.BUSY, "message": "Down.", "outage": True, "retry_after": retry_after}
        faults.append(e.CallEnded(call=len(faults), at=now, **fields))
        if message := retries.final_failure(faults):
            return [fault.at for fault in faults], message
        now = retries.next_try(faults, seed)


@pytest.mark.parametrize("seed", range(5))
def test_tries_thin_out_but_never_miss_the_providers_return_by_long(seed):
    times, message = tries(seed)
    assert times[1] <= 0.5 and times[-1] == 300 and len(times) < 50
    assert all(later - earlier <= 10 for earlier, later in pairwise(times))
    assert message == "Down. I tried for 5 minutes."
    assert times == tries(seed)[0] != tries(seed + 1)[0]


def test_each_wait_that_is_asked_for_is_kept_until_one_would_end_too_late():
    times, message = tries(1, retry_after=90)
    assert [90 <= later - earlier <= 92 for earlier, later in pairwise(times)] == [True] * 3
    assert message == "Down. I tried for 5 minutes. It asks for a wait of 90 seconds, and I wait 5 minutes in all."


async def test_a_wait_that_is_too_long_fails_the_run_at_once(model):
    table = await Table(model).says(asks_for(600)).play()
    assert (table.reason, len(model.calls), table.seen(Noted)) == (Reason.FAILED, 1, [])
    assert table.transcript.detail.endswith("It asks for a wait of 10 minutes, and I wait 5 minutes in all.")


async def test_an_outage_costs_nothing_and_is_told_once(model, no_delays):
    table = await Table(model, max_turns=1).says(*[DOWN] * 8, Reply("May.", usage=(9, 1))).play()
    assert (table.turns, table.transcript.tokens) == ([("Ann", "May.")], 10)
    assert [noted.note for noted in table.seen(Noted)] == ["Trying again: the provider is busy…"]


async def test_faults_that_may_be_billed_have_three_tries_whatever_comes_between(model, no_delays):
    table = await Table(model).says(DOWN, DOWN, BROKEN, DOWN, BROKEN, "One.", BROKEN, DOWN, BROKEN, BROKEN).play()
    assert (table.order, table.reason, len(model.calls)) == ("Ann", Reason.FAILED, 10)


async def test_an_outage_that_lasts_fails_the_run_and_continue_takes_it_up(model, monkeypatch):
    monkeypatch.setattr(retries, "OUTAGE_SECONDS", 0.2)
    model.respond = lambda call: DOWN
    table = await Table(model).says("One.").play()
    assert table.reason is Reason.FAILED and "I tried for" in table.transcript.detail
    table.send("continue")
    assert (await table.chats().play(None)).order == "Ann Bob Cy"


async def test_a_stop_does_not_wait_and_a_restart_keeps_the_wait(model):
    async with asyncio.timeout(60):
        table = await Table(model).says(asks_for(90)).when(Noted, "stop").play()
    assert (table.reason, len(model.calls)) == (Reason.STOPPED, 1)
    assert table.seen(Noted)[0].note == "Trying again: the provider asked for a wait of 90 seconds…"
    *earlier, failed, _ = map(e.parse_event, table.log)
    [ask] = next_steps(fold([*earlier, failed]))
    assert 90 <= ask.not_before - failed.at <= 91


async def test_the_time_to_wait_starts_again_after_a_pause(model):
    table = Table(model).says(asks_for(200)).chats().when(Noted, "pause").when(Waiting, "continue")
    async with asyncio.timeout(60):
        assert (await table.play()).order == "Ann Bob Cy"


async def test_a_picture_is_not_given_up_for_an_outage(model, no_delays, tmp_path):
    (tmp_path / "error.png").write_bytes(image())
    table = Table(model).says(DOWN, DOWN, DOWN, BROKEN, "It says Error 502.").chats()
    await table.play(documents=[tmp_path / "error.png"])
    assert "Error 502" in model.calls[-1].prompt


async def test_a_question_gets_its_proper_panel_and_its_cast(model, no_delays):
    framings = [DOWN] * 4 + [json.dumps({"panel": "test", "roles": ["CFO", "nurse"]})]
    model.understand = lambda call: framings.pop(0)
    model.script(*[DOWN] * 4, personas("CFO", "Nurse"))
    model.respond = lambda call: f"Point {len(model.calls)}."
    discussion = Discussion(builtin_panel(), model.models(), choose_from=[panel()])
    done = await discussion.run("Change the rota? with a CFO and a nurse")
    assert [entry.speaker for entry in done.entries[1:]] == ["CFO", "Nurse", "CFO", "Nurse"]
    assert "You press 1." in model.calls[-1].prompt
