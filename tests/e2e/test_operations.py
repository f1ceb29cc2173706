"""What an operator relies on: the queue, hand-overs, workers, health, metrics and the log."""

import json
import signal

import aiohttp

from tests.support.redis_server import RedisServer
from tests.support.scripted_model import Reply
from tests.support.world import held, panel


async def get(url, **headers):
    async with aiohttp.request("GET", url, headers=headers) as answer:
        return answer.status, await answer.text()


async def test_past_the_cap_discussions_queue_say_so_and_start_in_order(world):
    await world.start(panel(max_turns=1), config={"max_running": 1})
    world.model.script(slow := held("First."), "Second.", "Fourth.")
    first = world.mention()
    await world.called(1)
    waiting = []
    for position in (1, 2, 3):
        waiting.append(talk := world.mention())
        await world.slack.until(lambda talk=talk, position=position: f"at number {position}" in talk.status)
    second, third, fourth = waiting

    third.say("stop")
    assert "stopped" in await third.ends()
    assert len(world.model.calls) == 1
    slow.hold.set()
    await fourth.ends()
    assert [talk.turns for talk in (first, second, fourth)] == [[("Ann", t)] for t in ("First.", "Second.", "Fourth.")]


async def test_a_discussion_that_waits_for_a_person_keeps_nobody_out(world):
    await world.start(panel(max_turns=2), config={"max_running": 1})
    paused = await world.midway("A.", "B.")
    paused.say("pause")
    await world.slack.until(lambda: "Paused" in paused.status)
    assert "all turns taken" in await world.mention().ends()


async def test_sigterm_hands_a_discussion_to_a_worker_that_has_no_socket(world):
    """The lease is far longer than this test may take, so only a hand-over can pass it."""
    first = await world.serve(panel(), ROUNDTABLE_LEASE_SECONDS=600)
    talk = await world.midway("Two.", "Three.")
    await world.serve(arguments=["--worker-only"], SLACK_APP_TOKEN=None, ROUNDTABLE_LEASE_SECONDS=600)
    assert world.slack.connections == 1

    first.signal(signal.SIGTERM)
    assert await first.exit_status() == 0
    await talk.ends()
    assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]


async def test_health_follows_redis_and_the_socket(world):
    async def becomes(**parts):
        async def so():
            status, text = await get(f"{bot.url}/healthz")
            well = all(parts.values())
            answer = json.loads(text)
            answer.pop("problems", None)
            return (status, answer) == (200 if well else 503, {"ok": well, **parts})

        await world.slack.until(so, timeout=40)

    with RedisServer(world.folder / "redis") as redis:
        bot = await world.serve(REDIS_URL=redis.url)
        redis.kill()
        await becomes(redis=False, socket=True)
        redis.start()
        await becomes(redis=True, socket=True)
        world.slack.fail("apps.connections.open", "500", times=1000)
        world.slack.drop_sockets()
        await becomes(redis=True, socket=False)


async def test_a_turn_is_counted_and_logged_without_its_words(world):
    prices = {"scripted": {"input": 1, "output": 10}}
    bot = await world.serve(panel(max_turns=1), config={"prices": prices}, ROUNDTABLE_METRICS_TOKEN="sesame")
    world.model.understand = lambda call: Reply("{}", usage=(500, 20))
    world.model.script(Reply("Confidential.", usage=(1000, 100)))
    await world.mention("our private plan").ends()

    line = json.loads((await bot.prints(r'(?m)^\{.*"event": "turn".*'))[0])
    assert line.items() >= {"speaker": "Ann", "why": "round robin", "tokens": 1100, "usd": 0.002}.items()
    assert line["seconds"] > 0
    assert not any(secret in bot.output for secret in ("Confidential", "private", "sk-test", world.slack.bot_token))
    assert (await get(f"{bot.url}/metrics"))[0] == 401
    _, metrics = await get(f"{bot.url}/metrics", Authorization="Bearer sesame")
    assert 'roundtable_runs_total{reason="max_turns"} 1.0' in metrics
    assert 'roundtable_tokens_total{direction="output",model="scripted"} 120.0' in metrics


async def test_metrics_are_closed_on_a_port_that_takes_events(world):
    bot = await world.serve(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=world.slack.signing_secret)
    status, text = await get(f"{bot.url}/metrics")
    assert status == 403 and "roundtable_" not in text
