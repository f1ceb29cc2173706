"""What workers share stays fair and cheap: the places under `max_running`, a model's outage, and Redis itself."""

import asyncio

from bot.playground.fake_slack.workspace import LEADS, MAYA, OMAR
from bot.threads import words as threads_words
from tests.support.documents import text_file
from tests.support.redis_server import RedisServer
from tests.support.scripted_model import Failure, Reply, personas
from tests.support.world import buttons, held, panel


async def in_turn(world, **how):
    """A discussion, once it has been started or queued."""
    calls, talk = len(world.model.calls), world.mention(**how)
    await world.slack.until(lambda: len(world.model.calls) > calls or "Queued" in talk.status)
    return talk


def gated(world):
    go = asyncio.Event()
    world.model.respond = lambda call: Reply("Said it.", hold=go)
    return go


async def test_one_person_and_one_channel_leave_places_for_others(world):
    await world.start(panel(max_turns=1), config={"max_running": 4}, ROUNDTABLE_LEASE_SECONDS=60)
    go = gated(world)
    jamies = [await in_turn(world) for _ in range(5)]
    mayas, omars = await in_turn(world, user=MAYA), await in_turn(world, user=OMAR)
    elsewhere, last = [await in_turn(world, user=MAYA, channel=LEADS), await in_turn(world, user=OMAR, channel=LEADS)]

    assert len(world.model.calls) == 4 and not any("Queued" in talk.status for talk in (*jamies[:2], mayas, elsewhere))
    assert "Queued behind Jamie's other discussions, at number 3" in jamies[-1].status
    assert "Queued behind this channel's other discussions, at number 1" in omars.status
    assert "Queued behind other discussions, at number 1" in last.status
    go.set()
    for talk in (*jamies, mayas, omars, elsewhere, last):
        assert "all turns taken" in await talk.ends()
    await world.settled()
    assert not any("{admission}" in key for key in world.dump())


async def test_a_worker_with_a_fast_clock_neither_passes_the_cap_nor_takes_a_live_thread(world):
    config = {"max_running": 1}
    await world.start(panel(max_turns=1), config=config, ROUNDTABLE_LEASE_SECONDS=10)
    go = gated(world)
    first = await in_turn(world)
    await world.serve(ROUNDTABLE_LEASE_SECONDS=10, **world.clock_off_by(60))
    others = [await in_turn(world, user=MAYA) for _ in range(4)]

    assert len(world.model.calls) == 1 and all("Queued" in talk.status for talk in others)
    go.set()
    await first.ends()


async def test_a_providers_retry_after_holds_every_worker_and_a_stop_still_works(world):
    await world.start(panel())
    await world.start()
    world.model.script(Failure(429, headers={"Retry-After": "200"}))
    first = world.mention()
    await world.slack.until(lambda: "Trying again" in first.status)

    others = [world.mention() for _ in range(4)]
    await world.slack.until(lambda: all(threads_words.WAITING_FOR_THE_MODEL in talk.status for talk in others))
    for talk in (first, *others):
        talk.say("stop")
        assert "stopped" in await talk.ends()
    assert len(world.model.calls) == 1


async def test_threads_say_so_when_redis_comes_back_empty(world, redis_server, caplog):
    await world.start(panel())
    world.model.script("One.", "Two.", "Three.")
    await (finished := world.mention()).ends()
    paused = await world.midway()
    await paused.click("Pause")
    await world.slack.until(lambda: "Paused" in paused.status)
    running = await world.midway()
    with redis_server.client() as client:
        client.flushall()

    for talk in (paused, running):
        assert threads_words.LOST_STATUS in await talk.ends() and buttons(talk.statuses[0]) == []
        await world.slack.until(lambda talk=talk: talk.notes[-1:] == [threads_words.LOST])
    await world.model.until(lambda: world.model.calls[-1].closed_early)
    assert finished.notes == [] and "Redis has lost its data" in caplog.text

    world.numbered()
    running.say("@roundtable so, what should we do?")
    assert "all turns taken" in await running.ends(run=2)


async def test_after_an_outage_of_redis_a_new_mention_does_not_wait_for_running_discussions(world, tmp_path):
    with RedisServer(tmp_path / "redis", "--appendfsync", "always") as server:
        world.redis_url = server.url
        await world.start(panel())
        await world.midway(held())
        server.kill()
        await world.model.until(lambda: world.model.calls[-1].closed_early)
        server.start()
        await world.called(3)

        world.numbered()
        assert "all turns taken" in await world.mention().ends()
        await world.stop()


def uses(client, *commands):
    stats = client.info("commandstats")
    return sum(stats.get(f"cmdstat_{command}", {}).get("calls", 0) for command in commands)


async def test_a_reply_to_a_running_thread_adds_no_job(world, redis_server):
    await world.start(panel(), ROUNDTABLE_LEASE_SECONDS=60)
    talk = await world.midway()
    with redis_server.client() as client:
        before = uses(client, "xadd")
        talk.say("aside: lunch?")
        await world.slack.until(lambda: "lunch?" in str(world.kept(talk, "texts")))
        assert uses(client, "xadd") == before


async def test_talk_in_a_finished_thread_reads_neither_its_log_nor_its_files(world, redis_server):
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = world.mention("which?", files=[text_file("plan.txt", "The plan costs 900 euros.")])
    await talk.ends()
    await world.settled()

    with redis_server.client() as client, client.monitor() as monitor:
        for _ in range(20):
            talk.say("lunch?", user=MAYA)
        await world.settled()
        client.echo("done")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO done"))
    reads = [command for command in commands if command.startswith(("LRANGE", "HGETALL"))]
    assert reads and not any(read.split()[1].endswith((":log", ":sources")) for read in reads)

    talk.say("@roundtable Ann, how much?")
    await talk.ends(run=2)
    assert "900 euros" in world.model.calls[-1].prompt


async def test_what_one_worker_remembers_of_a_thread_takes_in_what_another_did_there(world):
    await world.start(panel(max_turns=1))
    await world.start()
    world.numbered()
    talk = world.mention()
    await talk.ends()
    for number in range(2, 10):
        asked = talk.say(f"@roundtable Ann, and what of secret {number}?")
        await talk.ends(run=number)
        prompt = world.model.calls[-1].prompt
        assert all(f"Point {earlier}." in prompt for earlier in range(1, number))
        assert [earlier for earlier in range(2, number) if f"secret {earlier}" in prompt] == list(range(3, number, 2))
        if number % 2 == 0:
            world.slack.delete(talk.channel, asked)
            await world.settled()


async def test_deleting_a_question_erases_the_roles_that_it_named(world):
    await world.start(panel(max_turns=2))
    world.model.script(personas("Liquidator", "Whistleblower"))
    world.numbered()
    talk = world.mention("should we close the plant? with a liquidator and a whistleblower")
    await talk.ends()
    assert "Liquidator" in world.stored()

    world.slack.delete(talk.channel, talk.ts)
    await world.settled()
    assert not any(role in world.stored().lower() for role in ("liquidator", "whistleblower"))
