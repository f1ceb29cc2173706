"""Stop stops: nothing starts after it, the request in flight is closed, and no later run is touched."""

import math

from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA
from tests.support.world import buttons, held, panel


async def assert_stopped(world, talk, by="Jamie"):
    assert "stopped" in await talk.ends()
    await world.settled()
    assert talk.turns == [("Ann", "One.")]
    assert talk.notes == [f"Stopped by {by}."]
    assert buttons(talk.statuses[0]) == []
    await world.model.until(lambda: world.model.calls[-1].closed_early)


async def test_stop_is_understood_however_it_is_written(world):
    await world.start(panel())
    for text in ("Stop.", "STOP!", "`stop`", "*stop*", "@roundtable stop", "please stop"):
        talk = await world.midway()
        talk.say(text, user=MAYA)
        await assert_stopped(world, talk, by="Maya")


async def test_the_button_and_a_stop_sign_on_the_root_or_on_our_posts_stop(world):
    await world.start(panel())
    talk = await world.midway()
    await talk.click("Stop")
    await assert_stopped(world, talk)

    for place in ("root", "status", "turn"):
        talk = await world.midway()
        world.slack.react(GENERAL, talk.messages[("root", "status", "turn").index(place)]["ts"], "octagonal_sign")
        await assert_stopped(world, talk)


async def test_a_sentence_with_stop_in_it_is_a_contribution_and_other_reactions_are_nothing(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Two.")
    world.slack.react(GENERAL, talk.ts, "thumbsup")
    talk.say("We should stop selling the basic plan")

    assert "all turns taken" in await talk.ends()
    assert "stop selling the basic plan" in world.model.calls[-1].user


async def test_a_stop_outside_a_thread_stops_that_channels_runs_and_no_others(world):
    await world.start(panel())
    here, elsewhere = [await world.midway(), await world.midway()], await world.midway(channel=LEADS)

    stop = world.mention("stop")
    for talk in here:
        assert "stopped" in await talk.ends()
    world.slack.deliver(GENERAL, stop.ts, retry=1)
    await world.slack.until(lambda: not world.slack.unacked)
    assert "Ended" not in elsewhere.status
    elsewhere.say("stop")
    await world.settled()
    assert stop.posts == []

    world.mention("stop")
    await world.slack.until(lambda: len(world.slack.ephemerals) > 1)
    told = [hint["text"] for hint in world.slack.ephemerals]
    assert told == ["Stopping 2 discussions in this channel.", "No discussion is running here."]


async def test_a_late_stop_and_stale_buttons_leave_a_later_run_alone(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway()
    old_status, late = talk.statuses[0], talk.say("stop", deliver=False)
    talk.say("stop")
    await talk.ends()
    world.model.script(again := held("Once more."), "And again.")
    talk.say("@roundtable continue")
    await world.called(3)

    world.slack.deliver(GENERAL, late)
    for label in ("Pause", "Wrap up", "Stop"):
        world.slack.click(GENERAL, old_status["ts"], label, as_seen=old_status)
    await world.slack.until(lambda: not world.slack.unacked)
    again.hold.set()

    assert "all turns taken" in await talk.ends(run=2)
    assert [text for _, text in talk.turns] == ["One.", "Once more.", "And again."]


async def test_a_stop_that_overtakes_its_mention_stops_before_any_call(world):
    await world.start(panel())
    talk = world.mention(deliver=False)
    talk.say("stop")
    await world.settled()
    world.slack.deliver(GENERAL, talk.ts)

    assert "stopped" in await talk.ends()
    assert world.model.calls == []


async def test_a_released_turn_that_is_waiting_out_a_429_is_never_posted_or_remembered(world):
    await world.start(panel())
    world.model.script("One.", "Withheld.")
    world.slack.fail("chat.postMessage", "429", math.inf, when=lambda args: "Withheld" in args["text"])
    talk = world.mention()
    await world.slack.until(lambda: any(call.error == "ratelimited" for call in world.slack.calls))

    talk.say("stop")
    assert "stopped · 1 turn" in await talk.ends()
    assert talk.turns == [("Ann", "One.")] and talk.notes == ["Stopped by Jamie."]

    world.model.script("Because.")
    talk.say("@roundtable Ann, why?")
    await talk.ends(run=2)
    assert "One." in world.model.calls[-1].prompt and "Withheld" not in world.model.calls[-1].prompt


async def test_a_stop_reaches_a_turn_that_another_process_is_running(world):
    await world.serve(panel())
    talk = await world.midway()
    other = await world.serve(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=world.slack.signing_secret)
    world.slack.events_url = f"{other.url}/slack/events"

    talk.say("stop")
    await assert_stopped(world, talk)
