"""An app made with `manifest --agent` has Slack's own status and stop button."""

import pytest

from tests.support.world import held, panel

METHOD = "agents.sessions.setStatus"


@pytest.fixture
def agent(world):
    world.slack.scopes.add("assistant:write")
    world.slack.subscriptions.add("agent_session_stopped")


async def shows(world, talk, *statuses):
    def so_far():
        calls = (call for call in world.slack.calls if call.method == METHOD and not call.error)
        return tuple(call.args["status"] for call in calls if call.args["thread_ts"] == talk.ts)

    await world.slack.until(lambda: len(so_far()) >= len(statuses))
    assert so_far() == statuses


async def test_the_status_follows_the_run_and_slacks_button_stops_it(world, agent):
    await world.start(panel())
    talk = await world.midway()
    await shows(world, talk, "processing")
    talk.say("pause")
    await shows(world, talk, "processing", "suspended")
    await world.settled()
    world.model.script(held())
    talk.say("continue")
    call = await world.called(3)
    await shows(world, talk, "processing", "suspended", "processing")
    world.slack.press_slacks_stop(talk.ts)
    assert "stopped" in await talk.ends()
    await shows(world, talk, "processing", "suspended", "processing", "active")
    await world.model.until(lambda: call.closed_early)


async def test_someone_who_may_not_take_part_cannot_stop_it(world, agent):
    await world.start(panel())
    talk, outsider = await world.midway(), world.slack.add_person("Olga", team="T0OTHER")
    world.slack.press_slacks_stop(talk.ts, user=outsider)
    await world.whispered(outsider, "Only people in the organisation")
    assert not world.model.calls[-1].closed_early
    await shows(world, talk, "processing")


async def test_a_refused_status_holds_up_nothing_and_the_button_clears_one_that_was_left(world, agent):
    await world.start(panel())
    world.numbered()
    world.slack.fail(METHOD, "feature_disabled", when=lambda args: args["status"] == "active")
    talk = world.mention()
    await talk.ends()
    await world.settled()
    await world.slack.until(lambda: any(call.error for call in world.slack.calls if call.method == METHOD))
    await world.slack.until(lambda: "due" not in "".join(world.dump()))
    world.slack.press_slacks_stop(talk.ts)
    await shows(world, talk, "processing", "active")


async def test_any_other_app_is_not_asked_for_it(world):
    await world.start(panel())
    world.numbered()
    await world.mention().ends()
    await world.settled()
    assert METHOD not in [call.method for call in world.slack.calls]
