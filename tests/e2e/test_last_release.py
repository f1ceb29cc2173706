"""Taking over from the last release: its workers' due work, its decisions, and its teams' panels."""

import asyncio
import json
import math

import pytest
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import GENERAL, LEADS, MAYA
from bot.store import team
from bot.store.database import Database
from tests.support.verdicts import answer_to, decide
from tests.support.world import buttons, held, panel


@pytest.mark.slow
async def test_what_an_old_worker_does_beside_a_new_one_is_not_stranded_when_it_dies(world, released_source):
    old = await world.serve(panel(), PYTHONPATH=released_source)
    refused = {"chat.update"}
    world.slack.fail("chat.update", "429", math.inf, when=lambda _: refused)
    world.model.script("One.", "Two.", "Three.")
    finished = world.mention("should we launch?")
    await world.slack.until(lambda: "all turns taken" in world.stored())
    running = await world.midway("Two.", "Three.")
    await world.serve(arguments=["--worker-only"])
    await decide(world, "start the international migration, review in 3 months")
    await old.kill()
    refused.clear()

    for talk in (finished, running):
        assert "all turns taken" in await talk.ends() and not buttons(talk.statuses[0])
        assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]
    await world.slack.until(lambda: "'migrat C0GENERAL" in world.stored())
    await world.start()
    assert "international migration" in await answer_to(world, "decisions migrate")
    await world.settled()
    assert "review:" in world.stored() and "decisions:reviews" not in world.stored()


@pytest.mark.slow
async def test_a_channels_stop_that_an_old_worker_takes_reaches_a_new_workers_thread(world, released_source):
    new = await world.serve(panel())
    world.model.script("One.", held(), held())
    talk = world.mention()
    await world.called(2)
    await world.serve(arguments=["--worker-only"])
    await new.kill()
    await world.called(3)

    await world.serve(PYTHONPATH=released_source)
    world.mention("stop")
    assert "stopped" in await talk.ends()


async def test_a_teams_panel_whose_name_a_built_in_one_has_taken_is_renamed_once(world, caplog):
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 60)
        for name, agent in (("review", "Sam"), ("team review", "Tom")):
            await team.save_panel(db, name, json.dumps(panel(name, [agent], max_turns=1)), MAYA)
        await team.save_channel(db, LEADS, team.ChannelSettings(panel="Review", brief="We sell bicycles."), "")
        before = await team.stored_panel(db, "review")

        await asyncio.gather(world.start(), world.start(), world.start())
        _, renamed = await team.stored_panels(db)
    assert (renamed.name, renamed.creator) == ("team-review-2", MAYA)
    assert renamed.panel.model_dump(exclude={"name"}) == before.panel.model_dump(exclude={"name"})
    assert caplog.text.count('"review" is now "team-review-2"') == 1

    world.numbered()
    for text, channel in (("this plan", LEADS), ("team-review-2: this plan", GENERAL)):
        talk = world.mention(text, channel)
        await talk.ends()
        assert [name for name, _ in talk.turns] == ["Sam"]
    assert "We sell bicycles." in world.model.calls[0].prompt


@pytest.mark.slow
async def test_a_follow_up_on_a_renamed_panel_may_still_use_the_tools_that_the_workspace_allows(world, released_source):
    config = {"workspace_panels": {"tools": ["python"]}}
    ours = panel("review", [{"name": "Sam", "instructions": "Compute.", "tools": ["python"]}], max_turns=1)
    async with Redis.from_url(world.redis_url) as client:
        await team.save_panel(Database(client, "roundtable", world.slack.team_id, 60), "review", json.dumps(ours), MAYA)
    old = await world.serve(panel(), config=config, PYTHONPATH=released_source)
    world.numbered()
    talk = world.mention("review: this plan")
    await talk.ends()
    await world.settled()
    await old.kill()

    await world.start(panel(), config=config)
    talk.say("@roundtable Sam, why?")
    await world.slack.until(lambda: talk.notes or len(talk.turns) == 2)
    assert [name for name, _ in talk.turns] == ["Sam", "Sam"], talk.notes
    await talk.ends(run=2)
    talk.say("@roundtable continue")
    await talk.ends(run=3)
    assert [name for name, _ in talk.turns] == ["Sam"] * 3
