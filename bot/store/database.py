"""Talking to Redis with a deadline, a bounded number of connections and one kind of failure."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from redis.exceptions import NoScriptError, RedisClusterException, RedisError

DEADLINE = 5
FAILURES = (RedisError, RedisClusterException, OSError, TimeoutError)

NOW = "local time = redis.call('TIME'); local now = time[1] + time[2] / 1e6\n"
"""Lua for Redis's clock, which is the only one that all workers share."""


class Unavailable(Exception):
    """Redis did not answer. The command may or may not have taken effect."""


class Thread(NamedTuple):
    channel: str
    ts: str

    def __str__(self) -> str:
        return f"{self.channel}:{self.ts}"

    @classmethod
    def parse(cls, text: str) -> "Thread":
        return cls(*text.split(":", 1))


class Database:
    """One workspace's part of a Redis."""

    def __init__(self, client: Any, prefix: str, team: str, retention: float) -> None:
        self._client = client
        self._prefix, self.team = prefix, team
        self.retention = int(retention)
        self._slots = asyncio.Semaphore(24)

    def key(self, *parts: object) -> str:
        return ":".join((self._prefix, self.team, *map(str, parts)))

    async def call(self, *command: object, blocks_for: float = 0) -> Any:
        try:
            async with self._slots, asyncio.timeout(DEADLINE + blocks_for):
                return _decoded(await self._client.execute_command(*command))
        except FAILURES as error:
            raise Unavailable(type(error).__name__) from error

    async def script(self, source: str, keys: Sequence[str], *args: object) -> Any:
        try:
            return await self.call("EVALSHA", _digest(source), len(keys), *keys, *args)
        except Unavailable as error:
            if not isinstance(error.__cause__, NoScriptError):
                raise
        return await self.call("EVAL", source, len(keys), *keys, *args)

    async def register(self) -> None:
        """Lets a command find this workspace's keys without asking Slack who we are."""
        with suppress(Unavailable):
            await self.call("SADD", f"{self._prefix}:teams", self.team)

    async def is_up(self) -> bool:
        try:
            await self.call("SET", self.key("health"), 1, "EX", 60)
        except Unavailable:
            return False
        return True

    async def risks(self) -> list[str]:
        """Settings under which Redis can lose what it has acknowledged."""
        try:
            info = await self.script("return redis.call('INFO', 'memory', 'persistence')", [self.key("health")])
        except Unavailable:
            return []
        facts = dict(line.split(":", 1) for line in info.splitlines() if ":" in line)
        found = []
        if facts.get("maxmemory", "0") != "0" and facts.get("maxmemory_policy", "noeviction") != "noeviction":
            found.append("Redis evicts keys when it is full, which loses discussions. Set maxmemory-policy noeviction.")
        if facts.get("aof_enabled") == "0":
            found.append("Redis keeps no append-only file, so its restart can lose discussions. Set appendonly yes.")
        return found


async def known_teams(client: Any, prefix: str) -> list[str]:
    source = "return redis.call('SMEMBERS', KEYS[1])"
    return sorted(await Database(client, prefix, "", 0).script(source, [f"{prefix}:teams"]))


@cache
def _digest(source: str) -> str:
    return hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


def _decoded(reply: Any) -> Any:
    if isinstance(reply, bytes):
        return reply.decode()
    if isinstance(reply, list | tuple):
        return [_decoded(item) for item in reply]
    if isinstance(reply, dict):
        return {_decoded(key): _decoded(value) for key, value in reply.items()}
    return reply
