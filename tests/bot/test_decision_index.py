"""Finding decisions by their words, and indexing again those that the last release saved."""

import asyncio
import json
from datetime import date

import pytest
from redis.asyncio import Redis

from bot.decisions import search, store
from bot.decisions.record import Decision, Post
from bot.store.database import Database, Thread
from bot.store.incoming import Version
from bot.store.lease import Superseded
from bot.store.queue import Queue, Review
from groupchat import Person
from groupchat.speech.terms import terms

MAYA, THREAD = Person(id="U1", name="Maya"), Thread("C1", "1.0")
RECORDS, INDEX = "bot:T1:decisions", "bot:T1:decisions:index"


@pytest.mark.parametrize(
    "words",
    [
        "migrate migration migrating",
        "deploy deployed deployment",
        "SKU SKUs",
        "Lieferant Lieferanten",
        "Information Informationen",
        "Anbieter Anbietern Anbieters",
        "Plan Pläne",
        "decisión decisiones",
        "national nationales nationaux",
        "progetto progetti",
        "vergadering vergaderingen",
        "dostawca dostawcy dostawców",
        "müşteri müşteriler",
        "цена цены ценами ценой",
        "кредит кредита",
        "поставщик поставщиков",
        "προμηθευτής προμηθευτές",
    ],
)
def test_the_forms_of_a_word_are_one_term(words):
    assert len(terms(words)) == 1


@pytest.mark.parametrize(
    "words", ["international internal", "university universal", "communication community", "Redis red", "false fall"]
)
def test_different_words_are_different_terms(words):
    assert len(terms(words)) == 2


@pytest.fixture
async def client(redis_url):
    async with Redis.from_url(redis_url, decode_responses=True) as client:
        yield client


@pytest.fixture
def db(client, monkeypatch):
    monkeypatch.setattr(store, "_OVERLAP_SECONDS", 0.05)
    return Database(client, "bot", "T1", 60)


def decision(choice, at=100, **version):
    return Decision.of(Version(id=str(at), at=at, by=MAYA, choice=choice, **version), THREAD, "C1", MAYA)


async def save_as_the_last_release(client, choice, old_terms, at=100):
    if before := await client.hget(RECORDS, str(THREAD)):
        await client.zrem(INDEX, *members(json.loads(before)))
    record = decision(choice, at).model_dump(mode="json", include={"thread", "place", "starter", "versions"})
    record |= {"v": 1, "indexed": old_terms, "indexed_at": at}
    await client.zadd(INDEX, dict.fromkeys(members(record), 0))
    await client.hset(RECORDS, str(THREAD), json.dumps(record))


def members(record):
    return [f"{term} C1 {record['indexed_at']:010} {THREAD}" for term in ("*", *record["indexed"])]


async def found(db, words):
    return [each.current.choice for each in (await search.search(db, ["C1"], words)).decisions]


async def test_an_old_decision_is_indexed_again_once_and_stays_whole_and_deletable(db, client):
    await save_as_the_last_release(client, "international migration", ["interna", "migrati"])
    before = await store.load(db, THREAD)

    await asyncio.gather(*(store.reindex(db) for _ in range(3)))
    assert await found(db, "international") == await found(db, "migrate") == ["international migration"]
    assert await found(db, "internal") == []
    assert (await store.load(db, THREAD))[0].model_dump() == before[0].model_dump()
    assert json.loads(await client.hget(RECORDS, str(THREAD)))["v"] == 1

    writes = (await client.info("persistence"))["rdb_changes_since_last_save"]
    await store.reindex(db)
    assert (await client.info("persistence"))["rdb_changes_since_last_save"] == writes
    await store.save(db, THREAD, await store.load(db, THREAD), [])
    assert await client.keys() == []


async def test_what_an_old_worker_amends_later_is_indexed_again_too(db, client):
    await store.save(db, THREAD, [], [decision("stay")])
    await save_as_the_last_release(client, "migration", ["migrati"], at=200)
    await store.reindex(db)
    assert await found(db, "migrate") == ["migration"]


@pytest.mark.parametrize("step", ["_unindex", "_index"])
async def test_indexing_that_is_cut_short_is_done_again(db, client, monkeypatch, step):
    await save_as_the_last_release(client, "migration", ["migrati"])
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(store, step, None)
        await store.reindex(db)
    await store.reindex(db)
    assert await found(db, "migrate") == ["migration"]
    await store.save(db, THREAD, await store.load(db, THREAD), [])
    assert await client.keys() == []


@pytest.mark.parametrize("step", ["_unindex", "_index"])
async def test_a_decision_that_is_deleted_while_it_is_indexed_leaves_nothing(db, client, monkeypatch, step):
    await save_as_the_last_release(client, "migration", ["migrati"])
    record, go_on = json.loads(await client.hget(RECORDS, str(THREAD))), getattr(store, step)

    async def deleting_first(*arguments):
        await client.zrem(INDEX, *members(record))
        await client.hdel(RECORDS, str(THREAD))
        await go_on(*arguments)

    monkeypatch.setattr(store, step, deleting_first)
    await store.reindex(db)
    assert await client.keys() == []


async def test_a_review_comes_back_if_the_queue_expired_under_the_last_release(db, client):
    await store.save(db, THREAD, [], [decision("stay", review="2020-01-01", review_at=1)])
    await client.delete("bot:T1:due")
    await store.restore_reviews(db)
    assert await Queue(db).claim(Review, 60) == [Review(thread=THREAD)]


@pytest.mark.parametrize(
    "change",
    [
        {"versions": (decision("stay").current, decision("go", at=200).current)},
        {"posts": (Post(ts="2.0", version="100", is_review=True),)},
        {"reviewed": date(2020, 1, 1)},
    ],
    ids=["amended", "posted", "reviewed"],
)
async def test_a_worker_that_was_frozen_cannot_save_over_its_successor(db, change):
    await store.save(db, THREAD, [], loaded := [decision("stay")])
    await store.save(db, THREAD, loaded, [changed := loaded[0].model_copy(update=change)])
    with pytest.raises(Superseded):
        await store.save(db, THREAD, loaded, loaded)
    assert [each.model_dump() for each in await store.load(db, THREAD)] == [changed.model_dump()]
    assert await found(db, changed.current.choice) == [changed.current.choice]


async def test_a_save_that_froze_halfway_leaves_the_index_and_the_review_as_its_successor_did(db, client, monkeypatch):
    await store.save(db, THREAD, [], loaded := [decision("stay")])
    go_on, left = store._index, []

    async def overtaken(*arguments):
        monkeypatch.setattr(store, "_index", go_on)
        await store.save(db, THREAD, loaded, [decision("stay put", review="2020-01-01", review_at=1)])
        left.extend(await client.zrange(INDEX, 0, -1))
        await go_on(*arguments)

    monkeypatch.setattr(store, "_index", overtaken)
    with pytest.raises(Superseded):
        await store.save(db, THREAD, loaded, [decision("secret", at=200)])
    assert await client.zrange(INDEX, 0, -1) == left
    assert await Queue(db).claim(Review, 60) == [Review(thread=THREAD)]
