"""`/healthz`, the log, start-up and `check` name what is wrong, and the bot goes on once it is mended."""

import asyncio
import json
import math
import socket
from contextlib import asynccontextmanager

import pytest

from bot import health
from bot.embedded.child import free_port
from bot.embedded.progress import unreported
from bot.listeners import socket_mode
from bot.serve import load_panels, running_bot
from bot.setup.settings import Settings
from bot.slack import identity
from tests.support.redis_server import RedisServer
from tests.support.world import panel

WELL = (200, {"ok": True, "redis": True, "socket": True})


class Watched:
    def __init__(self, world, bot, caplog):
        self._world, self._bot, self._caplog = world, bot, caplog

    @property
    def log(self):
        return [record.getMessage() for record in self._caplog.records if record.name == "bot.health"]

    async def logs(self, words):
        await self._world.slack.until(lambda: any(words in line for line in self.log))

    async def healthz(self):
        answer = await self._bot.health(None)
        return answer.status, json.loads(answer.text)

    async def still_works(self):
        self._world.numbered()
        assert "all turns taken" in await self._world.mention().ends()
        assert [task for task in self._bot.tasks if task.done()] == []
        assert await self.healthz() == WELL


@pytest.fixture
def watched(world, caplog, monkeypatch):
    """The bot in this loop, looking at its parts more often than it would."""
    monkeypatch.setattr(health, "_REDIS_SECONDS", 0.05)
    monkeypatch.setattr(health, "_SOCKET_SECONDS", 0.05)

    @asynccontextmanager
    async def start(**variables):
        world.write(panel(max_turns=1))
        settings = Settings.model_validate(world.environment(**variables))
        async with running_bot(settings, *load_panels(settings), unreported, settings.data_dir) as bot:
            yield Watched(world, bot, caplog)

    return start


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path / "own-redis") as server, server.client() as admin:
        admin.execute_command("ACL SETUSER bot on >hunter2 ~* &* +@all")
        server.bot_url = f"redis://bot:hunter2@127.0.0.1:{server.port}/0"
        yield server


def order(server, commands, port=None):
    with server.client() as admin:
        for command in commands.format(port=port).split("; "):
            admin.execute_command(*command.split())


def calls_to(world, method):
    return [call for call in world.slack.calls if call.method == method]


REDIS_FAULTS = {
    "Redis is full": ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"),
    "read-only replica": ("REPLICAOF 127.0.0.1 {port}", "REPLICAOF NO ONE"),
    "min-replicas-to-write": ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0"),
    "ACL denies": ("ACL SETUSER bot -@write", "ACL SETUSER bot +@all"),
    "user name or password": ("ACL SETUSER bot off; CLIENT KILL USER bot", "ACL SETUSER bot on"),
}


@pytest.mark.parametrize("words", REDIS_FAULTS)
@pytest.mark.slow
async def test_what_ails_redis_is_logged_unasked_and_so_is_its_return(watched, own_redis, closed_port, words):
    harm, mend = REDIS_FAULTS[words]
    async with watched(REDIS_URL=own_redis.bot_url) as bot:
        order(own_redis, harm, closed_port)
        await bot.logs(words)
        status, answer = await bot.healthz()
        assert (status, answer) == (503, {"ok": False, "redis": False, "socket": True, "problems": answer["problems"]})
        assert words in answer["problems"]["redis"]
        assert "hunter2" not in str(answer) and str(own_redis.port) not in str(answer)

        order(own_redis, mend)
        await bot.logs("Redis is back.")
        await bot.still_works()
        assert sum(words in line for line in bot.log) == bot.log.count("Redis is back.") == 1


async def test_a_redis_whose_disk_fails_is_told_from_one_that_is_gone(watched, own_redis):
    async with watched(REDIS_URL=own_redis.url) as bot:
        (own_redis.folder / "dump.rdb").mkdir()
        with own_redis.client() as admin:
            admin.config_set("save", "3600 1")
            admin.bgsave()
        await bot.logs("cannot write to its disk")
        own_redis.kill()
        await bot.logs("Redis is out of reach.")


async def refused_by_serve_and_check(world, url, words):
    for command in ("serve", "check"):
        program = await world.run(command, REDIS_URL=url)
        assert await program.exit_status() == 1
        assert words in program.output and "hunter2" not in program.output


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        ("CONFIG SET maxmemory 1", "Redis is full"),
        ("REPLICAOF 127.0.0.1 {port}", "read-only replica"),
        ("ACL SETUSER bot -@scripting", "ACL denies"),
    ],
)
async def test_a_redis_that_cannot_serve_stops_a_start(world, own_redis, closed_port, harm, words):
    order(own_redis, harm, closed_port)
    await refused_by_serve_and_check(world, own_redis.bot_url, words)


async def test_a_redis_that_fails_late_in_a_start_is_named_without_a_traceback(world, own_redis):
    order(own_redis, "ACL SETUSER bot -hgetall")
    program = await world.run("serve", REDIS_URL=own_redis.bot_url)
    assert await program.exit_status() == 1
    assert "ACL denies" in program.output and "Traceback" not in program.output


async def test_a_plain_url_for_a_cluster_stops_a_start_even_if_one_node_has_every_slot(world, tmp_path):
    with RedisServer(tmp_path / "node", "--cluster-enabled", "yes", "--cluster-port", str(free_port())) as node:
        with node.client() as client:
            client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
            await world.slack.until(lambda: client.cluster("info")["cluster_state"] == "ok")
        await refused_by_serve_and_check(world, node.url, "Start REDIS_URL with redis+cluster://")


@pytest.mark.parametrize("kind", [identity.BOT_TOKEN, identity.APP_TOKEN], ids=lambda kind: kind.setting)
async def test_only_slacks_own_yes_or_no_changes_what_is_said_of_a_token(world, watched, monkeypatch, kind):
    async def slack_answers(how):
        before = len(calls_to(world, kind.tried_with))
        world.slack.fault_hook = lambda method, args: how if method == kind.tried_with else None
        await world.slack.until(lambda: len(calls_to(world, kind.tried_with)) >= before + 2)

    monkeypatch.setitem(health._TOKEN_SECONDS, kind, 0.02)
    async with watched() as bot:
        for passing in ("500", "drop_before", "429"):
            await slack_answers(passing)
            assert await bot.healthz() == WELL

        await slack_answers("token_revoked")
        await slack_answers("500")
        [line] = bot.log
        assert f"Slack refused {kind.setting} (token_revoked). {kind.fix}" in line
        assert await bot.healthz() == (503, {**WELL[1], "ok": False, "problems": {kind.setting.lower(): line}})

        await slack_answers(None)
        await bot.logs(f"Slack takes {kind.setting} again.")
        assert await bot.healthz() == WELL


async def test_polling_never_reaches_slack(world, watched, monkeypatch):
    monkeypatch.setattr(health, "_TOKEN_SECONDS", dict.fromkeys(health._TOKEN_SECONDS, 600))
    async with watched() as bot:
        before = world.slack.calls
        assert await asyncio.gather(*(bot.healthz() for _ in range(50))) == [WELL] * 50
        assert world.slack.calls == before


async def test_a_rotating_token_is_warned_of_and_its_expiry_explained(world, watched, monkeypatch, caplog):
    token = world.slack.bot_token = "xoxe.xoxb-1-secret"
    check = await world.run("check")
    assert await check.exit_status() == 0 and "rotating token" in check.output

    monkeypatch.setitem(health._TOKEN_SECONDS, identity.BOT_TOKEN, 0.02)
    async with watched() as bot:
        status, answer = await bot.healthz()
        assert status == 200 and "12 hours" in answer["warnings"][0] and "12 hours" in caplog.text
        world.slack.fail("auth.test", "token_expired", times=math.inf)
        await bot.logs("(token_expired). Roundtable does not refresh tokens")
        assert token not in str(await bot.healthz())


async def test_each_attempt_at_the_socket_has_a_fresh_url_and_waits_longer(world, watched, closed_port):
    async with watched() as bot:
        before = len(calls_to(world, "apps.connections.open"))
        # The URLs that are given out meanwhile will never work.
        home, world.slack.url = world.slack.url, f"http://127.0.0.1:{closed_port}/"
        world.slack.drop_sockets()
        await world.slack.until(lambda: len(calls_to(world, "apps.connections.open")) >= before + 2)
        world.slack.url = home
        await bot.logs("socket cannot be reached")

        await bot.logs("Slack's socket is back.")
        await bot.still_works()
        times = [call.time for call in calls_to(world, "apps.connections.open")[before:]]
        assert times[2] - times[0] > 2


async def test_a_socket_that_has_gone_silent_is_down_and_a_revoked_app_token_is_why_it_stays_so(
    world, watched, monkeypatch
):
    monkeypatch.setattr(socket_mode, "_HEARTBEAT_SECONDS", 1)
    async with watched() as bot:
        world.slack.fail("apps.connections.open", "invalid_auth", times=math.inf)
        for request in world.slack.delivery.sockets.values():
            request.transport.pause_reading()
        await bot.logs("Slack refused SLACK_APP_TOKEN (invalid_auth)")
        status, answer = await bot.healthz()
        assert (status, answer["socket"]) == (503, False) and "SLACK_APP_TOKEN" in answer["problems"]["socket"]


async def test_the_socket_is_renewed_when_slack_asks(world, watched):
    async with watched() as bot:
        [old] = world.slack.delivery.sockets
        world.slack.ask_reconnect()
        await world.slack.until(lambda: world.slack.connections and old not in world.slack.delivery.sockets)
        await bot.still_works()


async def test_a_run_that_cannot_post_with_its_token_is_abandoned_and_keeps_the_cause(world):
    await world.start(panel())
    world.numbered()
    world.slack.fail("chat.postMessage", "token_revoked", math.inf, when=lambda args: args.get("username"))
    talk = world.mention()
    await talk.ends()

    [ended] = (event for event in await world.log(talk) if event.type == "ended")
    assert (ended.reason, ended.detail) == ("abandoned", "Slack refused a message (token_revoked).")
