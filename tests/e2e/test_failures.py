"""Failure is visible and loses nothing: of the model, of Redis, of the socket or of the process."""

import os
import signal

import pytest
import redis

from bot.embedded.valkey import running_url
from bot.playground.fake_slack.workspace import MAYA
from tests.support.redis_server import RedisServer, server_program
from tests.support.scripted_model import Failure, Reply
from tests.support.world import held, panel

RAW = {"error": {"message": "Raw provider words about sk-test-secret", "code": "invalid_api_key"}}


@pytest.mark.parametrize(
    "failures",
    [
        [Failure(401, RAW)],
        [Failure(503, "Raw provider words", {"Retry-After": "900"})],
        [Reply("Half a tur", finish=None)] * 3,
    ],
    ids=["refused key", "long outage", "broken stream"],
)
async def test_a_model_failure_is_told_once_and_continue_tries_again(world, failures):
    await world.start(panel(max_turns=2))
    world.model.script("One.", *failures)
    talk = world.mention("should we launch?")
    assert "it failed" in await talk.ends()

    (note,) = talk.notes
    assert "`continue`" in note and "Raw provider" not in note and "sk-test" not in note
    assert talk.turns == [("Ann", "One.")]

    world.model.script("Two.", "Three.")
    talk.say("continue")
    assert "all turns taken" in await talk.ends(run=2)
    assert "One." in world.model.calls[-1].user and "should we launch?" in world.model.calls[-1].system


async def test_the_status_says_that_it_is_trying_again_until_the_model_answers(world):
    await world.start(panel(max_turns=2))
    world.model.respond = lambda call: Failure(503)
    talk = world.mention()
    await world.slack.until(lambda: "Trying again: the provider is busy…" in talk.status)

    world.model.script("One.", Failure(408), second := held("Two."))
    await world.slack.until(lambda: "Trying again: the model did not answer in time…" in talk.status)
    second.hold.set()
    assert "all turns taken" in await talk.ends()
    assert (talk.turns, talk.notes) == ([("Ann", "One."), ("Bob", "Two.")], [])


async def test_while_redis_is_down_nothing_is_acknowledged_and_nothing_is_lost(world, tmp_path, caplog):
    with RedisServer(tmp_path / "redis", "--appendfsync", "always") as server:
        world.redis_url = server.url
        await world.start(panel())
        talk = await world.midway()
        await world.slack.until(lambda: "Bob is speaking" in talk.status and not world.slack.unacked)

        server.kill()
        before = len(world.slack.envelopes)
        talk.say("The budget is 5k.", user=MAYA)
        other = world.mention("and what of hiring?")
        await world.slack.until(lambda: "left for Slack to retry" in caplog.text)
        await world.model.until(lambda: world.model.calls[1].closed_early)
        during = [each for each in world.slack.envelopes[before:] if "subtype" not in each.payload["event"]]
        assert during and not any(each.acked_at for each in during)
        assert len(world.model.calls) == 2

        world.numbered()
        server.start()
        await talk.ends()
        await other.ends()
        await world.stop()

    assert [name for name, _ in talk.turns] == [name for name, _ in other.turns] == ["Ann", "Bob", "Cy"]
    assert all("The budget is 5k." in call.user for call in world.model.calls[2:] if "hiring" not in call.system)


async def test_the_built_in_redis_is_started_again_when_it_dies(world, monkeypatch, caplog):
    monkeypatch.setenv("PATH", str(server_program().parent), prepend=os.pathsep)
    await world.start(panel(), REDIS_URL=None)
    talk = await world.midway()
    world.numbered()
    with redis.Redis.from_url(await running_url(world.folder / "data")) as client:
        os.kill(client.info("server")["process_id"], signal.SIGKILL)
    await world.slack.until(lambda: "The embedded Redis has stopped" in caplog.text)
    talk.say("The budget is 5k.", user=MAYA)

    await talk.ends()
    assert [name for name, _ in talk.turns] == ["Ann", "Bob", "Cy"]
    assert "The budget is 5k." in world.model.calls[-1].user


async def test_a_dropped_socket_is_reopened_and_what_was_said_meanwhile_arrives(world):
    await world.start(panel())
    talk = await world.midway()
    world.slack.drop_sockets()
    talk.say("stop")
    assert "stopped" in await talk.ends()


async def test_a_shutdown_hands_over_and_a_stop_that_slack_has_yet_to_retry_is_found(world):
    await world.start(panel())
    talk = await world.midway()
    await world.stop()
    talk.say("stop", deliver=False)
    await world.start()

    assert "stopped" in await talk.ends()
    assert len(world.model.calls) == 2


async def test_a_kill_between_a_post_and_its_answer_repeats_nothing(world):
    first = await world.serve(panel())
    world.numbered()

    def kill_as_slack_takes_it(method, args):
        if method == "chat.postMessage" and "Point 2." in args["text"]:
            first.signal(signal.SIGKILL)

    world.slack.fault_hook = kill_as_slack_takes_it
    talk = world.mention()
    await first.exit_status()
    await world.start()
    await talk.ends()

    assert [text for _, text in talk.turns] == ["Point 1.", "Point 2.", "Point 3."]
    assert world.slack.deleted == []


async def test_a_frozen_process_that_wakes_after_a_takeover_adds_nothing(world):
    frozen = await world.serve(panel())
    world.model.script("One.", stale := held("Stale words."), "Two.", "Three.")
    talk = world.mention()
    await world.called(2)
    frozen.signal(signal.SIGSTOP)
    await world.start()
    await talk.ends()

    stale.hold.set()
    frozen.signal(signal.SIGCONT)
    frozen.signal(signal.SIGTERM)
    assert await frozen.exit_status() == 0
    await world.slack.until(lambda: "Ended" in talk.status)
    assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]
