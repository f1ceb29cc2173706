"""The one queue of due work, and moving into it what the last release queued. All of it is on a real Redis."""

import json
import time

import pytest
from redis.asyncio import Redis

from bot.store import old_queues
from bot.store.database import Database, Thread
from bot.store.queue import Edit, Queue, Reread, Review, WakeUp

THREAD, ELSEWHERE = Thread("C1", "1.0"), Thread("C2", "2.0")


@pytest.fixture
async def client(redis_url):
    async with Redis.from_url(redis_url, decode_responses=True) as client:
        yield client


@pytest.fixture
def db(client):
    return Database(client, "bot", "T1", 60)


@pytest.fixture
def queue(db):
    return Queue(db)


def edit(text, ts="1.5"):
    return Edit(thread=THREAD, ts=ts, text=text, blocks=[])


def one_of_each():
    return [WakeUp(thread=THREAD), Reread(thread=THREAD, since=1), edit("Done."), Review(thread=THREAD)]


@pytest.mark.parametrize("item", one_of_each(), ids=lambda item: type(item).__name__)
async def test_an_item_is_given_to_one_worker_when_it_is_due_and_again_until_it_is_done(queue, client, item):
    kind = type(item)
    await queue.add(item, 60)
    assert await queue.claim(kind, 60) == []
    await queue.put_off([item], 0)
    assert await queue.claim(kind, 0) == [item]
    assert [await queue.claim(kind, 60) for _ in range(2)] == [[item], []]
    assert [await queue.done(item) for _ in range(2)] == [True, False]
    assert await client.keys() == []


async def test_a_backlog_of_one_kind_is_in_no_other_kinds_way(queue):
    for since in range(300):
        await queue.add(Reread(thread=ELSEWHERE, since=since), -60)
    wake_up, _, latest_edit, review = items = one_of_each()
    for item in items:
        await queue.add(item)
    for item in (wake_up, latest_edit, review):
        assert await queue.claim(type(item), 60, most=1) == [item]


async def test_only_a_messages_latest_edit_is_kept_and_it_follows_the_one_being_sent(queue):
    assert [await queue.add(edit(text), 60) for text in ("One.", "Two.", "Three.")] == [True, False, False]
    assert await queue.claim(Edit, 60) == []
    assert await queue.done(edit("One.")) == edit("Three.")
    assert await queue.done(edit("Three.")) is True


async def test_a_read_that_is_asked_for_again_while_it_is_being_made_is_made_again(queue):
    await queue.add(Reread(thread=THREAD, since=None))
    [claimed] = await queue.claim(Reread, 60)
    await queue.add(again := Reread(thread=THREAD, since=None))
    assert await queue.done(claimed) == again


async def test_a_channels_active_threads_are_those_with_a_wake_up(queue):
    await queue.put_off([WakeUp(thread=THREAD), WakeUp(thread=ELSEWHERE)], 7 * 86_400)
    await queue.add(Review(thread=Thread("C1", "3.0")))
    assert await queue.active_threads("C1") == [THREAD]


async def test_records_expire_and_take_their_items_along_but_a_review_stays(queue, client):
    await queue.add(Review(thread=THREAD), 8000 * 365 * 86_400)
    for ts in "123":
        await queue.add(edit("Lapsed.", ts), -60)
    await queue.put_off([WakeUp(thread=THREAD)], 30)
    [records] = await client.keys("*:records")
    assert await client.ttl("bot:T1:due") == -1 and 0 < await client.ttl(records) <= 86_400

    await client.delete(records)
    await queue.add(edit("Fresh."))
    assert await queue.claim(Edit, 60, most=1) == [edit("Fresh.")]
    assert await client.zrange("bot:T1:due", 0, -1) == ["C1:1.0", "edit:C1:1.5", "review:C1:1.0"]


async def queue_old_edit(client, item, seconds):
    await client.hset("bot:T1:{edits}:owed", f"C1:{item.ts}", item.model_dump_json())
    await client.zadd("bot:T1:{edits}:due", {f"C1:{item.ts}": time.time() + seconds})


async def moved(db, queue):
    return [item async for item in old_queues.move(db, queue, ahead=5)]


async def test_old_items_are_moved_once_with_their_times(db, queue, client):
    await queue_old_edit(client, edit("Done."), -1)
    await client.zadd("bot:T1:{edits}:due", {"C1:without-a-record": 1})
    await client.zadd("bot:T1:rereads", {json.dumps({"v": 1, "thread": THREAD, "since": 1.5}): 1})
    await client.zadd("bot:T1:decisions:reviews", {str(THREAD): 1, str(ELSEWHERE): time.time() + 86_400})

    assert [len(await moved(db, queue)) for _ in range(2)] == [4, 0]
    assert await queue.claim(Edit, 60) == [edit("Done.")]
    assert [(each.thread, each.since) for each in await queue.claim(Reread, 60)] == [(THREAD, 1.5)]
    assert await queue.claim(Review, 60) == [Review(thread=THREAD)]
    assert await client.zcard("bot:T1:due") == 4 and len(await client.keys()) == 2


async def test_an_old_workers_write_loses_its_expiry_and_shows_what_that_worker_passed_over(db, queue, client):
    await queue.add(Review(thread=THREAD), 45)
    for thread, seconds in ((THREAD, 60), (ELSEWHERE, 30), (Thread("C1", "3.0"), 600)):
        await queue.add(WakeUp(thread=thread), seconds)
    assert await old_queues.passed_over(db, after=30) == []
    await client.expire("bot:T1:due", 60)
    assert await old_queues.passed_over(db, after=30) == [THREAD]
    assert await client.ttl("bot:T1:due") == -1


async def test_an_edit_that_an_old_worker_has_claimed_is_left_to_it(db, queue, client):
    await queue_old_edit(client, edit("Being sent."), 15)
    assert await moved(db, queue) == []


async def test_an_old_edit_does_not_replace_a_queued_one(db, queue, client):
    await queue_old_edit(client, edit("Bob is speaking."), 0)
    await queue.add(edit("Ended."))
    await moved(db, queue)
    assert await queue.claim(Edit, 60) == [edit("Ended.")]


async def test_what_an_old_worker_changes_during_the_move_is_not_lost(db, queue, client):
    await queue_old_edit(client, edit("One."), 0)
    async for _ in old_queues.move(db, queue, ahead=5):
        await client.hset("bot:T1:{edits}:owed", "C1:1.5", edit("Two.").model_dump_json())
    assert await moved(db, queue) == [edit("Two.")]
