"""A thread outlives its worker, and a worker that has lost its thread can do it no harm."""

import asyncio
import signal
from functools import partial
from unittest.mock import AsyncMock

import pytest
from redis.asyncio import Redis

from bot.slack.editor import Editor
from bot.slack.poster import Poster
from bot.store import threads
from bot.store.database import Database, RedisUnavailable, Thread
from bot.store.incoming import Incoming
from bot.store.lease import Lease, acquire
from bot.store.queue import Queue, WakeUp
from bot.threads import reconcile
from bot.threads.words import KEPT_CRASHING
from bot.threads.worker import Worker
from tests.support.verdicts import OFFSITE, tallies, tally_shows, with_a_verdict
from tests.support.world import held, panel


@pytest.mark.slow
async def test_three_takeovers_without_progress_end_the_run_and_continue_tries_again(world):
    worker = await world.serve(panel())
    talk = await world.midway(held(), held())
    for calls in (2, 3, 4):
        await world.called(calls)
        await worker.kill()
        worker = await world.serve()

    assert "it failed" in await talk.ends()
    assert len(talk.notes) == 1 and KEPT_CRASHING in talk.notes[0]
    assert talk.turns == [("Ann", "One.")] and len(world.model.calls) == 4

    world.numbered()
    talk.say("continue")
    assert "all turns taken" in await talk.ends(run=2)


async def test_a_frozen_worker_that_wakes_with_an_answer_adds_nothing(world):
    frozen = await world.serve(panel())
    stale, last = held("Stale answer."), held("Three at last.")
    world.model.script("One.", stale, "Two.", last)
    talk = world.mention()
    call = await world.called(2)
    frozen.signal(signal.SIGSTOP)
    stale.hold.set()
    await world.model.until(lambda: call.finished)
    await world.serve()
    await world.called(4)

    frozen.signal(signal.SIGCONT)
    # It shuts down only once its job is over, so by then it has done all that it is going to.
    frozen.signal(signal.SIGTERM)
    assert await frozen.exit_status() == 0
    last.hold.set()

    assert "all turns taken" in await talk.ends()
    await world.settled()
    assert talk.turns == [("Ann", "One."), ("Bob", "Two."), ("Cy", "Three at last.")]
    assert len(world.model.calls) == 4 and world.slack.deleted == []


async def test_a_status_that_a_replaced_worker_draws_late_is_put_right(world, monkeypatch):
    edit, drawn = Editor.edit, []

    async def remembered(editor, *arguments, **options):
        drawn.append(partial(edit, editor, *arguments, **options))
        await edit(editor, *arguments, **options)

    monkeypatch.setattr(Editor, "edit", remembered)
    await world.start(panel(max_turns=2))
    world.model.script("One.", last := held("Two."))
    talk = world.mention()
    await world.slack.until(lambda: "Bob is speaking" in talk.status)
    stale = drawn[-1]
    last.hold.set()
    await talk.ends()
    await world.settled()

    def edits():
        return [call for call in world.slack.calls if call.method == "chat.update"]

    before = len(edits())
    await stale()
    await world.slack.until(lambda: len(edits()) > before and "all turns taken" in talk.status)


async def test_a_second_job_leaves_a_thread_to_a_worker_that_is_alive(world):
    await world.start(panel(max_turns=2), ROUNDTABLE_LEASE_SECONDS=60)
    talk = await world.midway()
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 60)
        thread = Thread(talk.channel, talk.ts)

        assert isinstance(await acquire(db, thread, "second", silence=60), float)
        assert isinstance(await acquire(db, thread, "second", silence=0), Lease)


async def test_a_late_duplicate_is_deleted_even_if_its_sender_then_loses_redis(world, monkeypatch):
    send, attend, overtaken, workers = Poster._send, Worker._attend, asyncio.Event(), []

    async def remembering(worker, thread, overdue):
        workers.append(worker)
        await attend(worker, thread, overdue)

    async def frozen_before_sending(poster, name, message):
        if message.username != "Ann" or overtaken.is_set():
            return await send(poster, name, message)
        overtaken.set()
        await successor_finishes()
        await send(poster, name, message)
        raise RedisUnavailable

    async def successor_finishes():
        while "Ended" not in talk.status:
            await asyncio.sleep(0.2)
            await attend(workers[0], Thread(talk.channel, talk.ts), overdue=True)

    monkeypatch.setattr(Worker, "_attend", remembering)
    monkeypatch.setattr(Poster, "_send", frozen_before_sending)
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = world.mention()

    await world.slack.until(lambda: world.slack.deleted, 60)
    assert talk.turns == [("Ann", "Point 1.")]


async def test_a_mention_that_is_given_up_on_gets_a_word_however_many_workers_died(world):
    world.write(panel())
    talk = world.mention(deliver=False)
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 60)
        thread = Thread(talk.channel, talk.ts)
        mention = Incoming(kind="message", id=talk.ts, sent=float(talk.ts), text="what now?", mentioned=True)
        await threads.put(db, thread, mention, opens=True)
        for dead in range(5):
            await acquire(db, thread, f"worker {dead}", silence=0)
        await Queue(db).add(WakeUp(thread=thread))
    await world.start()
    world.slack.deliver(talk.channel, talk.ts)

    await world.slack.until(lambda: talk.notes, 60)
    await world.settled()
    assert talk.notes == [KEPT_CRASHING] and world.model.calls == []


async def test_a_tally_that_went_out_just_before_its_thread_was_given_up_on_is_not_posted_again(world, monkeypatch):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await world.settled()
    await world.stop()
    async with Redis.from_url(world.redis_url) as client:
        db, thread = Database(client, "roundtable", world.slack.team_id, 60), Thread(talk.channel, talk.ts)
        [posts], [meta] = [await client.keys(f"*{talk.ts}}}:{name}") for name in ("posts", "meta")]
        assert await client.hdel(posts, "tally-1") == 1
        await client.hset(meta, "sending", "tally-1")
        await threads.request_reconcile(db, thread)
        for dead in range(5):
            await acquire(db, thread, f"worker {dead}", silence=0)
        await Queue(db).add(WakeUp(thread=thread))
    monkeypatch.setattr(reconcile, "soon", AsyncMock())  # As when Slack is too busy for a read that can wait.
    await world.start()
    await world.slack.until(lambda: KEPT_CRASHING in talk.notes, 60)

    talk.say("I vote Lisbon")
    await tally_shows(talk, "A. Lisbon — *1*")
    assert len(tallies(talk)) == 1
