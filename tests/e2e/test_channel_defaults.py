"""Nobody changes the default panel of a channel that they are not in by taking, renaming or deleting a name."""

import json

from redis.asyncio import Redis

from bot.home import words
from bot.playground.fake_slack.workspace import LEADS, PRIYA, PRODUCT
from bot.store import team
from bot.store.database import Database
from tests.e2e.test_home import Visitor, restart
from tests.support.world import panel

REFUSED = {"name": words.DEFAULT_ELSEWHERE}


async def test_a_name_that_a_channel_still_has_as_its_default_is_only_for_its_members(world):
    await world.start(panel("ops desk"))
    you, priya = Visitor(world), Visitor(world, PRIYA)
    assert await you.set_up(LEADS, panel="ops desk") == {}
    for file in (world.folder / "panels").iterdir():
        file.unlink()
    await restart(world, panel())

    assert await priya.create(name="Review") == {"name": words.TAKEN}
    assert await priya.create(name="OPS_Desk") == REFUSED
    assert await priya.create() == {}
    await priya.open(words.EDIT, "launch")
    assert await priya.submit(name="Ops  desk") == REFUSED
    assert await you.create(name="Ops desk") == {}


async def test_a_default_that_was_chosen_follows_a_rename_and_one_in_the_config_file_holds_its_name(world):
    await world.start(panel())
    you, priya = Visitor(world), Visitor(world, PRIYA)
    await priya.create()
    await you.set_up(LEADS, panel="Launch")
    await priya.open(words.EDIT, "launch")
    assert await priya.submit(name="Rollout") == {}
    assert f"<#{LEADS}> asks *Rollout*" in await you.home()

    await restart(world, panel(), channels={"G0ELSEWHERE": {"panel": "audit"}, LEADS: {"panel": "rollout"}})
    assert await priya.create(name="Audit") == REFUSED
    await priya.open(words.EDIT, "rollout")
    assert await priya.submit(name="Gone") == REFUSED
    assert await priya.submit(name="ROLLOUT", max_turns="3") == {}
    await priya.open(words.DELETE, "rollout")
    assert words.DEFAULT_ELSEWHERE in json.dumps(await world.slack.submit({}, PRIYA))
    assert f"<#{LEADS}> asks *ROLLOUT*" in await you.home()


async def test_a_built_in_name_that_was_taken_in_the_last_release_goes_back_to_the_channels_of_others(world):
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 60)
        await team.save_panel(db, "review", json.dumps(panel("review")), PRIYA)
        for channel in (LEADS, PRODUCT):
            await team.save_channel(db, channel, team.ChannelSettings(panel="review"), "")
        private = world.slack.add_channel("board", private=True)
        await team.save_channel(db, private, team.ChannelSettings(deleted_panel="compare"), "")
    await world.start()
    home = await Visitor(world).home()
    for channel, default in ((LEADS, "review"), (PRODUCT, "team-review"), (private, "compare")):
        assert f"<#{channel}> asks *{default}*" in home
