"""However the app is installed: over signed HTTP, short of a scope, or under Slack's real rates."""

import aiohttp
import pytest

from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA
from bot.slack.identity import OPTIONAL_SCOPES
from tests.support.slack.scripted import ScriptedSlack
from tests.support.world import World, body, held, panel


async def test_signed_http_carries_events_and_clicks_and_refuses_a_bad_signature(world):
    slack = world.slack
    program = await world.serve(panel(), SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=slack.signing_secret)
    slack.events_url = f"{program.url}/slack/events"
    talk = await world.midway()
    await talk.click("Stop")
    assert "stopped" in await talk.ends()

    unsigned = world.mention(deliver=False)
    event = {**unsigned.messages[0], "type": "app_mention", "channel": GENERAL}
    payload = {"type": "event_callback", "team_id": slack.team_id, "event": event}
    wrong = {"X-Slack-Request-Timestamp": unsigned.ts.partition(".")[0], "X-Slack-Signature": "v0=" + "0" * 64}
    async with aiohttp.ClientSession() as session:
        for headers in ({}, wrong, wrong | {"X-Slack-Request-Timestamp": "soon"}):
            async with session.post(slack.events_url, json=payload, headers=headers) as response:
                assert response.status in (400, 401)
    await world.settled()
    assert unsigned.posts == []


@pytest.mark.parametrize("scope", OPTIONAL_SCOPES)
async def test_a_missing_optional_scope_turns_off_only_its_feature(world, scope, caplog):
    world.slack.scopes -= {scope}
    await world.start(panel(max_turns=2))
    talk = await world.midway("Two.")
    reply = talk.say("Mind the cost.", user=MAYA)
    await talk.ends()
    await world.settled()

    assert f"lacks the scope {scope}," in caplog.text
    named = scope != "chat:write.customize"
    assert [body(post) for post in talk.posts[1:]] == (
        ["One.", "Two."] if named else ["**Ann**\n\nOne.", "**Bob**\n\nTwo."]
    )
    assert talk.reactions(reply) == ([] if scope == "reactions:write" else ["eyes"])
    name = MAYA if scope == "users:read" else "Maya"
    assert f'<person name="{name}">\nMind the cost.' in world.model.calls[-1].user
    assert not any(call.error for call in world.slack.calls)


async def test_without_private_history_a_mention_there_still_starts_and_stops(world):
    world.slack.scopes -= {"groups:history"}
    await world.start(panel())
    talk = await world.midway(channel=LEADS)
    talk.say("@roundtable stop")
    assert "stopped" in await talk.ends()


async def test_unannounced_removal_ends_the_run_at_the_next_post(world):
    world.slack.scopes -= {"channels:read"}
    await world.start(panel())
    world.model.script("One.", two := held("Two words."))
    talk = world.mention()
    await world.called(2)
    world.slack.remove_bot()
    two.hold.set()
    await world.settled()

    assert len(world.model.calls) == 2 and talk.turns == [("Ann", "One.")]


@pytest.mark.slow
async def test_threads_in_one_channel_stay_within_slacks_rates(world, tmp_path):
    (folder := tmp_path / "paced").mkdir()
    async with ScriptedSlack(rates=True) as slack:
        paced = World(slack, world.model, world.redis_url, folder)
        try:
            await paced.start(panel(max_turns=2), ROUNDTABLE_PACE_SLACK="on")
            paced.numbered()
            talks = [paced.mention() for _ in range(3)]
            for talk in talks:
                await talk.ends()
        finally:
            await paced.stop()

    assert [len(talk.turns) for talk in talks] == [2, 2, 2]
    assert [call.method for call in slack.calls if call.error] == []
