"""The same discussion on every kind of Redis that `REDIS_URL` can name, each of them real."""

import os
from contextlib import ExitStack

import pytest
import redis
import trustme

from bot.embedded.child import Child, free_port
from bot.store.queue import Edit
from tests.support.redis_server import RedisServer, server_program
from tests.support.verdicts import decide, posted
from tests.support.world import held, panel

pytestmark = pytest.mark.slow

SERVICE = "roundtable"


async def is_answered_then_stopped(world, talk):
    """Goes on from `World.midway`."""
    before = len(world.model.calls)
    world.model.script("Two.", held())
    talk.say("Our contracts are fixed-price.")
    last = await world.called(before + 2)
    talk.say("stop")

    assert "stopped" in await talk.ends()
    await world.model.until(lambda: last.closed_early)
    assert "fixed-price" in world.model.calls[before].prompt
    assert talk.turns == [("Ann", "One."), ("Bob", "Two.")]
    assert len(world.model.calls) == before + 2


@pytest.fixture
async def servers(world):
    """They outlive the bot."""
    with ExitStack() as stack:
        yield stack
        await world.stop()


@pytest.fixture
def tls_port(servers, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := str(tmp_path / "server.pem"))
    options = ("--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no")
    try:
        servers.enter_context(RedisServer(tmp_path / "tls", *options))
    except RuntimeError:
        if os.environ.get("CI") or "Bad directive" not in (tmp_path / "tls" / "server.log").read_text():
            raise
        pytest.skip(f"{server_program()} was built without TLS.")
    return port


async def test_over_tls(world, tls_port, tmp_path):
    await world.start(panel(), REDIS_URL=f"rediss://127.0.0.1:{tls_port}/0?ssl_ca_certs={tmp_path / 'ca.pem'}")
    await is_answered_then_stopped(world, await world.midway())


async def test_a_certificate_from_an_unknown_authority_is_refused(world, tls_port):
    program = await world.run("serve", REDIS_URL=f"rediss://127.0.0.1:{tls_port}/0")
    assert await program.exit_status() == 1
    assert "certificate" in program.output and "ssl_ca_certs" in program.output


def start_sentinel(servers, folder, primary):
    port, config = free_port(), folder / "sentinel.conf"
    folder.mkdir()
    config.write_text(
        f"bind 127.0.0.1\nport {port}\n"
        f"sentinel monitor {SERVICE} 127.0.0.1 {primary.port} 1\n"
        f"sentinel down-after-milliseconds {SERVICE} 1000\n"
        f"sentinel failover-timeout {SERVICE} 3000\n"
    )
    child = Child([server_program(), config, "--sentinel"], folder / "sentinel.log")
    servers.callback(child.wait)
    servers.callback(child.release)
    return port


def knows_a_replica(port):
    try:
        with redis.Redis("127.0.0.1", port) as sentinel:
            return any(replica.get("master-link-status") == "ok" for replica in sentinel.sentinel_slaves(SERVICE))
    except redis.ConnectionError:
        return False


async def test_through_sentinel_and_across_a_failover(world, servers, tmp_path):
    primary = servers.enter_context(RedisServer(tmp_path / "primary", "--repl-diskless-sync-delay", "0"))
    replica = servers.enter_context(RedisServer(tmp_path / "replica", "--replicaof", "127.0.0.1", str(primary.port)))
    await world.slack.until(lambda: replica.client().info("replication")["master_link_status"] == "up")
    port = start_sentinel(servers, tmp_path / "sentinel", primary)
    await world.slack.until(lambda: knows_a_replica(port))
    # The first Sentinel that the URL names is down.
    await world.start(panel(), REDIS_URL=f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{port}/{SERVICE}/0")
    await is_answered_then_stopped(world, await world.midway())

    talk = await world.midway()
    with primary.client() as client:
        # Replication is asynchronous, and what has not reached the replica is lost with the primary.
        client.set("marker", 1)
        assert client.wait(1, 4000) == 1
    primary.kill()
    world.model.respond = lambda call: "Heard." if "fixed-price" in call.prompt else held()
    talk.say("Our contracts are fixed-price.")

    assert "all turns taken" in await talk.ends()
    assert talk.turns == [("Ann", "One."), ("Bob", "Heard."), ("Cy", "Heard.")]
    assert replica.client().info("replication")["role"] == "master"


async def start_cluster(world, servers, folder):
    nodes, buses = [], []
    for number, slots in enumerate((range(5461), range(5461, 10923), range(10923, 16384))):
        buses.append(free_port())
        options = ("--cluster-enabled", "yes", "--cluster-port", str(buses[-1]))
        nodes.append(servers.enter_context(RedisServer(folder / f"node-{number}", *options)))
        with nodes[-1].client() as client:
            client.execute_command("CLUSTER", "ADDSLOTS", *slots)
            for other, bus in zip(nodes[:-1], buses, strict=False):
                client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
    await world.slack.until(lambda: all(node.client().cluster("info")["cluster_state"] == "ok" for node in nodes))
    return nodes


async def test_on_a_cluster(world, servers, tmp_path):
    nodes = await start_cluster(world, servers, tmp_path)
    await world.start(panel(), REDIS_URL=f"redis+cluster://127.0.0.1:{nodes[0].port}")
    await is_answered_then_stopped(world, await world.midway())

    world.numbered()
    while not all(node.client().keys("*:log") for node in nodes):
        talk = world.mention()
        assert "all turns taken" in await talk.ends()
        assert len(talk.turns) == 3

    await posted(await decide(world, "we wait, review today"), "due for review")
    old_edit = Edit(thread=(talk.channel, talk.ts), ts=talk.posts[-1]["ts"], text="Edited.", blocks=[])
    with redis.RedisCluster("127.0.0.1", nodes[0].port) as client:
        client.hset(f"roundtable:{world.slack.team_id}:{{edits}}:owed", "message", old_edit.model_dump_json())
        client.zadd(f"roundtable:{world.slack.team_id}:{{edits}}:due", {"message": 1})
    await posted(talk, "Edited.")
