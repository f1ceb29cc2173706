"""Loading the samples of stored data in `tests/fixtures`."""

import json
import re
import time
from contextlib import asynccontextmanager

from redis.asyncio import Redis

from tests.support.world import ROOT, Talk, open_world

FIXTURES = ROOT / "tests" / "fixtures"
_EPOCH_SECONDS = re.compile(r"(?<![\d.])\d{10}(?=\.\d)")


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


@asynccontextmanager
async def world_as_recorded(sample, redis_url, folder, caplog, *, dump=None):
    """A world in which the sample is a minute old, so that its waits are still open; and its threads, by name."""
    exports = load(sample / "exports.json")
    later_by = int(time.time() - 60 - float(exports["finished"]["ts"]))

    def moved(text):
        return _EPOCH_SECONDS.sub(lambda match: str(int(match[0]) + later_by), text)

    workspace = folder / "workspace.json"
    workspace.write_text(moved((sample / "workspace.json").read_text(encoding="utf-8")), encoding="utf-8")
    async with Redis.from_url(redis_url) as client:
        await restore(client, json.loads(moved((dump or sample / "redis.json").read_text(encoding="utf-8"))))
        for key in await client.keys("*{*}*"):
            await client.expire(key, 86_400)
    async with open_world(redis_url, folder, caplog, state_file=workspace) as world:
        yield world, {name: Talk(world.slack, moved(thread["ts"])) for name, thread in exports.items()}
