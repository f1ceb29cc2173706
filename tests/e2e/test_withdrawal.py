"""A model or a tool that the operator has withdrawn is not used again, though an old thread's panel still names it."""

import pytest
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import YOU
from bot.store import team
from bot.store.database import Database
from groupchat.yaml_files import dump_yaml
from tests.support.scripted_model import personas
from tests.support.world import panel

ANN = {"name": "Ann", "instructions": "Compute.", "model": "dear", "tools": ["python"]}
ALLOWED = {"models": ["dear"], "tools": ["python"]}


async def ask_on_a_team_panel(world, topic):
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 86_400)
        await team.save_panel(db, "ours", dump_yaml(panel("ours", [ANN], max_turns=1)), YOU)
    await world.start(panel(), config={"workspace_panels": ALLOWED})
    world.numbered()
    talk = world.mention(f"ours: {topic}")
    await talk.ends()
    await world.stop()
    return talk


async def assert_refused(world, talk, reason, lines=("and the cost?", "Ann, why?", "next Ann", "continue")):
    calls = len(world.model.calls)
    for count, line in enumerate(lines, 1):
        talk.say(f"@roundtable {line}")
        await world.slack.until(lambda count=count: len(talk.notes) == count)
        assert f"the operator does not allow the {reason}" in talk.notes[-1]
    assert len(world.model.calls) == calls and len(talk.statuses) == 1


@pytest.mark.parametrize(("change", "reason"), [({"models": []}, 'model "dear"'), ({"tools": []}, 'tool "python"')])
async def test_from_the_workspaces_panels(world, change, reason):
    talk = await ask_on_a_team_panel(world, "what now?")
    await world.start(panel(), config={"workspace_panels": ALLOWED | change})
    await assert_refused(world, talk, reason)

    talk.say("@roundtable trio: and the cost?")
    assert "all turns taken" in await talk.ends(run=2)


async def test_from_a_cast_that_took_a_pinned_seat(world):
    world.model.script(personas("CFO", "Customer"))
    talk = await ask_on_a_team_panel(world, "Berlin? with a CFO and a customer")
    await world.start(panel())
    await assert_refused(world, talk, 'model "dear"', ("CFO, why?", "continue"))


@pytest.mark.parametrize(("key", "reason"), [("model", 'model "dear"'), ("tools", 'tool "python"')])
async def test_from_the_operators_own_file(world, key, reason):
    await world.start(panel(agents=[ANN], max_turns=1))
    world.numbered()
    talk = world.mention()
    await talk.ends()
    await world.stop()

    await world.start(panel(agents=[{name: value for name, value in ANN.items() if name != key}], max_turns=1))
    await assert_refused(world, talk, reason, ("and the cost?",))
    talk.say("@roundtable continue")
    assert "all turns taken" in await talk.ends(run=2)


async def test_what_the_operators_panel_still_uses_is_allowed_in_its_follow_ups_and_casts(world):
    await world.start(panel(agents=[ANN], max_turns=1), config={"workspace_panels": {"tools": []}})
    world.numbered()
    world.model.script("One.", "Two.", personas("CFO", "Customer"))
    world.model.understand = lambda call: {"who": "Ann", "roles": ["CFO", "customer"]}
    talk = world.mention()
    for run, line in enumerate(("and the cost?", "Berlin? with a CFO and a customer", "CFO, why?", "continue"), 2):
        await talk.ends(run - 1)
        talk.say(f"@roundtable {line}")
    await talk.ends(run=5)
    assert talk.notes == [] and world.model.calls[-1].body["model"] == "dear"
