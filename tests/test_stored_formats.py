"""What a released version stored opens whole. Each folder in `fixtures` is a sample of one format: never edit one."""

import json
import time
from datetime import date

import pytest
from redis.asyncio import Redis

from bot.discussions import export
from bot.store import ledger, team, threads
from bot.store.database import Database, Thread, known_teams
from groupchat import Discussion, Reason, Waiting, builtin_panel
from tests.support.scripted_model import ScriptedModel
from tests.support.world import ROOT

each_format = pytest.mark.parametrize("sample", sorted((ROOT / "tests" / "fixtures").glob("v*")), ids=lambda p: p.name)


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


async def restore(client, dump):
    for key, typed in dump.items():
        match typed:
            case {"string": value}:
                await client.set(key, value)
            case {"hash": fields}:
                await client.hset(key, mapping=fields)
            case {"set": members}:
                await client.sadd(key, *members)
            case {"list": items}:
                await client.rpush(key, *items)
            case {"zset": scores}:
                await client.zadd(key, scores)


@each_format
async def test_a_redis_opens_whole(sample, redis_url, monkeypatch):
    dump, exported = load(sample / "redis.json"), load(sample / "export.json")
    [thread] = (Thread.parse(key.split("{")[1].split("}")[0]) for key in dump if key.endswith(":log"))
    async with Redis.from_url(redis_url) as client:
        await restore(client, dump)
        [workspace] = await known_teams(client, "roundtable")
        db = Database(client, "roundtable", workspace, 86_400)

        record = export.as_json(await threads.read_log(db, thread))
        assert json.loads(json.dumps(record))["runs"] == exported["runs"]
        lease = await threads.acquire(db, thread, "fence", 1)
        assert (await lease.oldest_unread()).text == "stop" and "status-1" in lease.posts
        assert await threads.thread_of(db, thread.channel, lease.posts["status-1"]) == thread
        assert [stored.panel.names for stored in await team.stored_panels(db)] == [("Sam",)]
        assert (await team.stored_channel(db, thread.channel)).settings.brief == "We sell bicycles."
        spent = await ledger.spent_on(db, date.fromisoformat(exported["runs"][0]["started"][:10]))
        assert spent["workspace"].tokens == sum(run["tokens"] for run in exported["runs"])
        monkeypatch.setattr(time, "time", lambda: float(thread.ts) + 60)
        assert [recent.thread for recent in await team.recent(db, "U0YOU")] == [thread]


@each_format
async def test_a_library_log_resumes(sample):
    log = (sample / "library-log.jsonl").read_text(encoding="utf-8").splitlines()
    async with ScriptedModel() as model:
        discussion = Discussion(builtin_panel(), model.models(), log=log)
        async for update in discussion.stream():
            if isinstance(update, Waiting):
                discussion.stop()
    said = [entry["text"] for run in load(sample / "export.json")["runs"] for entry in run["entries"]]
    assert [entry.text for entry in discussion.transcript.entries] == said
    assert discussion.transcript.reason is Reason.STOPPED
