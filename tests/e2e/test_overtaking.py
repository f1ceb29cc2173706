"""A stop goes ahead of everything that a thread has to do, and no edit holds a thread up."""

import asyncio
import math
import signal

import pytest
import redis.asyncio

from bot.playground.fake_slack.workspace import GENERAL, MAYA
from bot.store.database import Database, Thread
from bot.store.lease import Lease
from bot.store.queue import Queue, Reread
from bot.threads import export
from bot.threads import words as threads_words
from tests.support.slack.rates import RateLimited
from tests.support.world import body, buttons, held, panel


def refuse(world, method, when=lambda args: True, seconds=600):
    def hook(called, args):
        if called == method and when(args):
            raise RateLimited(seconds)

    world.slack.fault_hook = hook


async def was_refused(world):
    await world.slack.until(lambda: any(call.error == "ratelimited" for call in world.slack.calls))


async def test_no_part_of_a_long_turn_follows_a_stop(world):
    await world.start(panel())
    world.model.script("\n\n".join(f"## Heading {number}\n\nWords." for number in range(300)))
    world.slack.fail(
        "chat.postMessage", "429", math.inf, when=lambda args: "Heading 100\n" in str(args["blocks"][0].get("text"))
    )
    talk = world.mention()
    await was_refused(world)
    posted = talk.turns

    talk.say("stop")
    assert "stopped · 1 turn" in await talk.ends()
    await world.settled()
    assert posted and talk.turns == posted
    assert talk.notes == ["Stopped by Jamie. Only the start of Ann's message was posted. `export` has all of it."]
    assert "Heading 299" in export.as_markdown(await world.log(talk))


async def test_a_stop_closes_the_call_and_the_status_while_a_note_waits_out_a_429(world):
    await world.start(panel())
    talk = await world.midway()
    refuse(world, "chat.postMessage")
    talk.say("@roundtable help")
    await was_refused(world)

    talk.say("stop")
    await world.model.until(lambda: world.model.calls[-1].closed_early)
    assert "stopped" in await talk.ends() and buttons(talk.statuses[0]) == []


async def test_a_stop_goes_ahead_of_the_inbox_and_what_it_passed_is_still_dealt_with(world):
    await world.start(panel())
    talk = await world.midway()
    refuse(world, "chat.postMessage", seconds=1)
    for number in range(5):
        talk.say("@roundtable help")
        await was_refused(world)
        talk.say(f"Reply number {number}, which says enough not to be taken for a request.", user=MAYA)
    await world.slack.until(lambda: len(world.kept(talk, "inbox") or ()) == 9)

    talk.say("stop")
    await world.model.until(lambda: world.model.calls[-1].closed_early)
    world.slack.fault_hook = None
    await world.slack.until(lambda: len(talk.notes) == 6)
    await world.settled()

    assert talk.notes[1] == "Stopped by Jamie." and len(world.model.calls) == 2
    record = export.as_markdown(await world.log(talk))
    assert all(f"Reply number {number}" in record for number in range(5))


async def test_a_stop_is_confirmed_ahead_of_the_channels_queue(world, redis_server):
    await world.start(panel(), ROUNDTABLE_PACE_SLACK="on")
    world.model.script(first := held("One."))
    talk = world.mention()
    await world.called(1)
    with redis_server.client() as client:  # As if ten minutes of other threads' posts were waiting.
        client.set(f"roundtable:{world.slack.team_id}:rate:{GENERAL}", client.time()[0] + 600, ex=600)
    first.hold.set()
    await world.model.until(lambda: world.model.calls[0].finished)

    talk.say("stop")
    await talk.ends()
    assert (talk.turns, talk.notes) == ([], ["Stopped by Jamie."])


@pytest.mark.slow
async def test_a_turn_that_a_stop_held_back_is_not_remembered_though_its_worker_died(world, monkeypatch):
    append, died = Lease.append, []

    async def dying_once(lease, events, **how):
        if not died and any(event.type == "ended" for event in events):
            died.append(lease)
            raise asyncio.CancelledError
        return await append(lease, events, **how)

    monkeypatch.setattr(Lease, "append", dying_once)
    await world.start(panel())
    world.model.script("One.", "Withheld.")
    world.slack.fail("chat.postMessage", "429", math.inf, when=lambda args: "Withheld" in args["text"])
    talk = world.mention()
    await was_refused(world)

    talk.say("stop")
    assert "stopped · 1 turn" in await talk.ends()
    assert died and "Withheld" not in export.as_markdown(await world.log(talk))


async def test_a_stop_sign_that_comes_before_its_mention_stops_it(world):
    await world.start(panel())
    talk = world.mention(deliver=False)
    world.slack.react(GENERAL, talk.ts, "octagonal_sign", MAYA)
    await world.slack.until(lambda: world.kept(talk, "early"))
    world.slack.deliver(GENERAL, talk.ts)

    assert "stopped" in await talk.ends()
    assert talk.notes == ["Stopped by Maya."] and world.model.calls == []


async def test_a_run_whose_mention_was_overtaken_by_a_reply_waits_until_it_can_read_that(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    refuse(world, "conversations.replies", seconds=1)
    talk = world.mention(deliver=False)
    talk.say("Mind the audit in March.", user=MAYA)
    await world.settled()
    assert "audit" not in world.stored() and MAYA not in world.stored()
    world.slack.deliver(GENERAL, talk.ts)
    await world.slack.until(lambda: sum(call.error == "ratelimited" for call in world.slack.calls) > 1)
    assert world.model.calls == []

    world.slack.fault_hook = None
    await talk.ends()
    assert "Mind the audit in March." in world.model.calls[0].prompt and talk.notes == []


async def test_a_run_that_cannot_read_the_reply_that_overtook_its_mention_says_so(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    refuse(world, "conversations.replies")
    talk = world.mention(deliver=False)
    talk.say("Mind the audit in March.", user=MAYA)
    await world.settled()
    world.slack.deliver(GENERAL, talk.ts)

    await talk.ends()
    assert talk.notes == [threads_words.COULD_NOT_READ]


async def test_a_read_that_is_owed_again_keeps_its_place(world):
    first, second = (Reread(thread=Thread(GENERAL, ts), since=None) for ts in ("2.0", "1.0"))
    async with redis.asyncio.Redis.from_url(world.redis_url) as client:
        queue = Queue(Database(client, "roundtable", world.slack.team_id, 60))
        for reread in (first, second, first):
            await queue.add(reread)
        assert [await queue.claim(Reread, 30, most=1) for _ in range(3)] == [[first], [second], []]


async def test_a_run_starts_while_slack_takes_no_reads_and_later_hears_a_reply_whose_event_never_came(world):
    await world.start(panel())
    world.model.script(held(), held())
    refuse(world, "conversations.replies", seconds=1)
    talk = world.mention(deliver=False)
    reply = talk.say("Mind the audit in March.", user=MAYA, deliver=False)
    world.slack.deliver(GENERAL, talk.ts)
    await world.called(1)
    assert "audit" not in world.stored()

    world.slack.fault_hook = None
    await world.called(2)
    assert "Mind the audit in March." in world.model.calls[1].prompt
    assert [event.id for event in await world.log(talk) if event.type == "said"] == [reply]


async def test_a_stop_after_a_restart_does_not_wait_for_slack_to_take_reads(world):
    first = await world.serve(panel())
    talk = await world.midway()
    refuse(world, "conversations.replies")
    first.signal(signal.SIGTERM)
    await first.exit_status()
    world.model.script(held())
    await world.start()
    await was_refused(world)

    talk.say("stop")
    assert "stopped" in await talk.ends()


async def test_a_follow_up_starts_while_the_last_status_edit_is_owed(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    refuse(world, "chat.update")
    talk = world.mention()
    await talk.has_turns(1)
    await world.slack.until(lambda: "all turns taken" in world.stored())

    talk.say("@roundtable Ann, why?")
    await talk.has_turns(2)
    assert "Ended" not in body(talk.statuses[0])


@pytest.mark.slow
async def test_an_edit_that_a_dead_worker_owed_is_made_by_another(world):
    first = await world.serve(panel(max_turns=1))
    world.numbered()
    world.slack.fail("chat.update", "500", math.inf, when=lambda args: first.process.returncode is None)
    talk = world.mention()
    await world.slack.until(lambda: "all turns taken" in world.stored())
    await first.kill()

    await world.start()
    assert "all turns taken" in await talk.ends() and buttons(talk.statuses[0]) == []


@pytest.mark.parametrize("seconds", [-20, 60])
async def test_the_slash_command_stops_by_slacks_clock(world, seconds):
    await world.serve(panel(), **world.clock_off_by(seconds))
    talk = await world.midway()
    await world.slack.command("stop")
    assert "stopped" in await talk.ends()

    await asyncio.sleep(1)  # Slack gives its time in whole seconds.
    world.numbered()
    talk.say("@roundtable Ann, why?")
    await talk.ends(run=2)
