"""Talking to Redis with a deadline, few round trips and one kind of failure."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic_core import to_json
from redis.asyncio import RedisCluster
from redis.exceptions import NoScriptError, RedisClusterException, RedisError, ResponseError

from bot.errors import SetupError

DEADLINE = 5
_MOST_AT_ONCE = 500
_KEPT_SECONDS, _MOST_KEPT = 600, 10_000
_BLOCK_SECONDS = 2
FAILURES = (RedisError, RedisClusterException, OSError, TimeoutError)

Item = TypeVar("Item")
Argument = str | float | bool | list[Any] | dict[str, Any]

NOW = "local time = redis.call('TIME'); local now = time[1] + time[2] / 1e6\n"
"""Lua for Redis's clock, which is the only one that all workers share."""

OUT_OF_REACH = "Redis is out of reach. Work waits until it is back."
# By Redis's own words and not by class, since a script or a cluster's client wraps the error in another.
_CAUSES = {
    r"\bOOM\b": "Redis is full, and refuses writes. Raise its maxmemory, or shorten retention in the config file.",
    r"\bMISCONF\b": "Redis cannot write to its disk, and refuses writes. Free some space there, and see Redis's log.",
    r"\b(READONLY|MASTERDOWN)\b": "Redis is a read-only replica. Point REDIS_URL at the primary.",
    r"\bNOREPLICAS\b": "Redis has fewer replicas than min-replicas-to-write, and refuses writes. Bring them back.",
    r"\b(WRONGPASS|NOAUTH|AuthenticationError)\b": "Redis refused the user name or password. Correct REDIS_URL.",
    r"\bNOPERM\b|ACL failure|user executing the script": (
        "Redis's ACL denies this user a command or a key. Allow it to read, write and run scripts on "
        "the keys and channels under ROUNDTABLE_KEY_PREFIX. ACL LOG shows what was denied."
    ),
    r"\b(MOVED|ASK|CROSSSLOT)\b|not allowed in cluster mode": (
        "Redis is a cluster. Start REDIS_URL with redis+cluster://, or rediss+cluster:// for TLS."
    ),
    r"Cluster mode is not enabled|cluster support disabled": "Redis is not a cluster. Take +cluster out of REDIS_URL.",
    r"\b(CLUSTERDOWN|SlotNotCoveredError)\b": (
        "Redis is a cluster with slots that no node serves. Mend it, and check that REDIS_URL has +cluster."
    ),
    r"DB index is out of range": "Redis has no database of that number. End REDIS_URL with /0.",
    r"\bLOADING\b": "Redis is loading its data. Work waits until it has finished.",
    r"\bBUSY\b": "Redis is held up by a script. Wait for it, or end it with SCRIPT KILL.",
    r"max number of clients": "Redis has too many connections. Raise its maxclients.",
}


class RedisUnavailable(Exception):
    """Redis did not answer, or refused. The command may or may not have taken effect."""

    def __init__(self, why: str = OUT_OF_REACH) -> None:
        super().__init__(why)


def cause(error: BaseException) -> str:
    """Says why a command failed, and the remedy, in words that hold no address, user name or key."""
    code = getattr(error, "status_code", None)
    said = f"{type(error).__name__} {code} {error}"
    for pattern, words in _CAUSES.items():
        if re.search(pattern, said):
            return words
    if isinstance(error, ResponseError):
        return f"Redis refused a command ({code or 'ERR'}). See Redis's log."
    if error.__cause__:
        return cause(error.__cause__)
    return OUT_OF_REACH


class Thread(NamedTuple):
    """A Slack thread, named by its channel and the `ts` of its first message."""

    channel: str
    ts: str

    def __str__(self) -> str:
        return f"{self.channel}:{self.ts}"

    @classmethod
    def parse(cls, text: str) -> "Thread":
        return cls(*text.split(":", 1))


class Batches(Generic[Item]):
    """Sends all that is waiting in order, one round trip at a time. The busier the process, the less an item costs."""

    def __init__(self, execute: Callable[[list[Item]], Awaitable[list[Any]]], deadline: float) -> None:
        """`execute` gives each item's result, which may be an exception."""
        self._execute, self._deadline = execute, deadline
        self._waiting: list[tuple[Item, asyncio.Future[Any]]] = []
        self._sender: asyncio.Task[None] | None = None

    def send(self, item: Item) -> asyncio.Future[Any]:
        """Adds the item to the next batch. It is sent even if nobody waits for its result any longer."""
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append((item, reply))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._drain())
        return reply

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_MOST_AT_ONCE], self._waiting[_MOST_AT_ONCE:]
            try:
                async with asyncio.timeout(self._deadline):
                    results = await self._execute([item for item, _ in batch])
            except Exception as error:
                # Those behind it would each wait out a deadline of their own.
                batch, self._waiting = batch + self._waiting, []
                results = [error] * len(batch)
            for (_, reply), result in zip(batch, results, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(result, Exception):
                    reply.set_exception(result)
                else:
                    reply.set_result(result)


class Database:
    """One workspace's part of a Redis."""

    def __init__(self, client: Any, prefix: str, team: str, retention: float) -> None:
        self._client = client
        self._prefix, self.team = prefix, team
        self.retention = int(retention)
        self._batches = Batches(self._execute, DEADLINE)

    def key(self, *parts: object) -> str:
        return ":".join((self._prefix, self.team, *map(str, parts)))

    async def call(self, *command: object, blocks_for: float = 0) -> Any:
        """Runs one command. Commands take effect in the order that they were given, except one that blocks."""
        try:
            if not blocks_for:
                return _decoded(await self._batches.send(command))
            async with asyncio.timeout(DEADLINE + blocks_for):
                return _decoded(await self._client.execute_command(*command))
        except FAILURES as error:
            raise RedisUnavailable(cause(error)) from error

    async def _execute(self, commands: list[tuple[object, ...]]) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(await pipeline.execute(raise_on_error=False))

    async def script(self, source: str, keys: Mapping[str, str], /, **arguments: Argument) -> Any:
        """Runs Lua in which each key and each argument is a local variable of that name.

        A number arrives as a number, a bool as a boolean and a list or a dict as a table.
        """
        program, digest = _program(source, tuple(keys), tuple(arguments))
        values = (len(keys), *keys.values(), to_json(list(arguments.values())))
        try:
            return await self.call("EVALSHA", digest, *values)
        except RedisUnavailable as error:
            if not isinstance(error.__cause__, NoScriptError):
                raise
        return await self.call("EVAL", program, *values)

    async def fields_of(self, key: str) -> dict[str, str]:
        """Reads a whole hash."""
        reply = await self.call("HGETALL", key)
        return reply if isinstance(reply, dict) else pairs(reply)

    async def replace(self, key: str, field: str, revision: str, record: str) -> bool:
        """Writes a field of a hash if it is still at `revision`, and says whether it did.

        An empty revision expects no record, and an empty record deletes the field.
        """
        source = """
        local current = redis.call('HGET', records, field)
        if (current and redis.sha1hex(current) or '') ~= revision then return 0 end
        if record == '' then redis.call('HDEL', records, field) else redis.call('HSET', records, field, record) end
        return 1
        """
        return bool(await self.script(source, {"records": key}, field=field, revision=revision, record=record))

    async def register(self) -> None:
        """Lets a command find this workspace's keys without asking Slack who we are."""
        with suppress(RedisUnavailable):
            await self.call("SADD", f"{self._prefix}:teams", self.team)

    async def problem(self) -> str | None:
        """Tries a write, and says why it failed if it did."""
        try:
            await self.call("SET", self.key("health"), 1, "EX", 60)
        except RedisUnavailable as error:
            return str(error)
        return None

    async def check(self) -> None:
        """Raises SetupError unless Redis runs scripts and takes writes."""
        keys = {"first": self.key("health", "{a}")}
        if not isinstance(self._client, RedisCluster):
            # Only a cluster refuses keys of two slots, and it does so even if one node holds both.
            keys["second"] = self.key("health", "{b}")
        try:
            await self.script("return 1", keys)
        except RedisUnavailable as error:
            raise SetupError(str(error)) from None
        if problem := await self.problem():
            raise SetupError(problem)

    async def risks(self) -> list[str]:
        """Describes the settings under which Redis can lose what it has acknowledged."""
        try:
            source = "return redis.call('INFO', 'memory', 'persistence')"
            info = await self.script(source, {"any_key": self.key("health")})
        except RedisUnavailable:
            return []
        facts = dict(line.split(":", 1) for line in info.splitlines() if ":" in line)
        found = []
        if facts.get("maxmemory", "0") != "0" and facts.get("maxmemory_policy", "noeviction") != "noeviction":
            found.append("Redis evicts keys when it is full, which loses discussions. Set maxmemory-policy noeviction.")
        if facts.get("aof_enabled") == "0":
            found.append("Redis keeps no append-only file, so its restart can lose discussions. Set appendonly yes.")
        return found


class Broadcast:
    """Tells every process on this Redis something at once. A capped stream works the same on a cluster."""

    def __init__(self, db: Database, name: str) -> None:
        self._db, self._key = db, db.key(name)
        self._last = "0"

    async def send(self, **fields: object) -> None:
        source = """
        redis.call('XADD', stream, 'MAXLEN', '~', most, '*', unpack(fields))
        redis.call('EXPIRE', stream, kept_for)
        """
        flat = [str(part) for field in fields.items() for part in field]
        await self._db.script(source, {"stream": self._key}, fields=flat, most=_MOST_KEPT, kept_for=_KEPT_SECONDS)

    async def listen(self) -> AsyncIterator[tuple[float, dict[str, str]]]:
        """Gives each message with when it was sent, by Redis's clock. A second call goes on where the first ended."""
        while True:
            command = ("XREAD", "BLOCK", _BLOCK_SECONDS * 1000, "STREAMS", self._key, self._last)
            if reply := await self._db.call(*command, blocks_for=_BLOCK_SECONDS):
                for id_, fields in reply[0][1]:
                    self._last = id_
                    yield int(id_.partition("-")[0]) / 1000, fields


async def known_teams(client: Any, prefix: str) -> list[str]:
    source = "return redis.call('SMEMBERS', teams)"
    return sorted(await Database(client, prefix, "", 0).script(source, {"teams": f"{prefix}:teams"}))


def revision_of(text: str) -> str:
    """Gives the text's SHA-1, as Redis's scripts work it out."""
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()


def pairs(flat: list[str]) -> dict[str, str]:
    """Makes a dict from the flat list of fields and values that Redis gives."""
    return dict(zip(flat[::2], flat[1::2], strict=True))


@cache
def _program(source: str, keys: tuple[str, ...], arguments: tuple[str, ...]) -> tuple[str, str]:
    """Puts the lines that name the keys and arguments before `source`. Gives that, and Redis's digest of it."""
    lines = [f"local {name} = KEYS[{place}]" for place, name in enumerate(keys, 1)]
    if arguments:
        lines.append(f"local {', '.join(arguments)} = unpack(cjson.decode(ARGV[1]))")
    program = "\n".join([*lines, source])
    return program, revision_of(program)


def _decoded(reply: Any) -> Any:
    if isinstance(reply, bytes):
        return reply.decode()
    if isinstance(reply, list | tuple):
        return [_decoded(item) for item in reply]
    if isinstance(reply, dict):
        return {_decoded(key): _decoded(value) for key, value in reply.items()}
    return reply
