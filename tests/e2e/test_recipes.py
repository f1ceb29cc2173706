"""What docs/recipes.md says to do works."""

import json
import re
from dataclasses import replace

from bot.playground.fake_slack.workspace import GENERAL, MAYA, TEAM
from tests.support.slack.methods import METHODS
from tests.support.slack.scripted import ScriptedSlack
from tests.support.verdicts import answer_to, decide, posted
from tests.support.world import ROOT, Talk, World, panel

RECIPES = (ROOT / "docs" / "recipes.md").read_text()


async def test_two_workspaces_on_one_redis_share_nothing_but_the_reports(world, tmp_path, monkeypatch):
    (folder := tmp_path / "second").mkdir()
    async with ScriptedSlack(rates=False) as slack:
        real = METHODS["auth.test"]

        def who(backend, args):
            return real.handler(backend, args) | ({"team_id": "T0SECOND"} if backend.url in slack.api_url else {})

        monkeypatch.setitem(METHODS, "auth.test", replace(real, handler=who))
        second, colleague = World(slack, world.model, world.redis_url, folder), slack.add_person("Kim", team="T0SECOND")
        try:
            await world.start(panel())
            await second.start(panel(agents=["Dee", "Eve"]))
            world.numbered()
            talks = [world.mention(), second.mention(user=colleague)]
            for talk in talks:
                await talk.ends()
            await decide(world, "We go to Oslo")
            assert "Oslo" not in await answer_to(second, "decisions", user=colleague)
        finally:
            await second.stop()
    assert [[name for name, _ in talk.turns] for talk in talks] == [["Ann", "Bob", "Cy"], ["Dee", "Eve", "Dee"]]
    report = await world.run("usage", "--json")
    await report.exit_status()
    assert {row["team"] for row in json.loads(report.output)} == {TEAM, "T0SECOND"}


async def test_a_workflow_lists_the_decisions_and_opens_a_review_that_waits_for_the_team(world):
    (world.folder / "panels" / "weekly.yml").write_text(re.search(r"(?s)```yaml\n(.*?)```", RECIPES)[1] + "pace: 0\n")
    await world.start(config={"access": {"workflows": ["all"]}})
    await decide(world, "We ship on Friday")
    listing, review = (
        Talk(world.slack, world.slack.run_workflow(line), GENERAL)
        for line in re.findall(r"(?m)^@roundtable .*", RECIPES)
    )
    await posted(listing, "We ship on Friday")
    await world.slack.until(lambda: "Waiting for you" in review.status)
    assert not world.model.calls and len(listing.posts) == 1
    world.numbered()
    review.say("The launch slipped by a week.", user=MAYA)
    await review.ends()
    assert [name for name, _ in review.turns] == ["Delivery", "Risk", "Chair"]
    assert all("The launch slipped by a week." in call.prompt for call in world.model.calls)
