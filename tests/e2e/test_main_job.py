"""Mention the bot, a panel talks, people join in and stop it."""

import asyncio

from bot.playground.fake_slack.workspace import LEADS, MAYA
from tests.support.scripted_model import Reply
from tests.support.world import buttons, panel


async def test_a_panel_talks_in_the_thread_under_its_own_names(world):
    ann = {"name": "Ann", "instructions": "Sell.", "icon": ":moneybag:"}
    world.forks = False
    await world.serve(panel(agents=[ann, "Bob"], closing="summary"))
    world.model.script("Ship it.", "Too soon.", "Then a pilot.", "They settled on a pilot.")

    talk = world.mention("should we launch?", channel=LEADS)
    status = await talk.ends()

    assert talk.turns == [
        ("Ann", "Ship it."),
        ("Bob", "Too soon."),
        ("Ann", "Then a pilot."),
        ("Chair", "They settled on a pilot."),
    ]
    assert talk.posts[1]["icon_emoji"] == ":moneybag:"
    assert "all turns taken" in status and "cost unknown" in status
    assert talk.posts[-1]["ts"].replace(".", "") in status
    assert buttons(talk.statuses[0]) == [] and talk.notes == []
    assert [message["ts"] for message in world.slack.messages(LEADS)] == [talk.ts]
    assert "should we launch?" in world.model.calls[0].system


async def test_a_reply_is_acknowledged_and_the_turn_is_redone_with_it(world):
    await world.serve(panel(max_turns=2))
    world.model.script("First.", Reply("With 50k we can.", hold=asyncio.Event()), "With 5k we cannot.")
    talk = world.mention()
    await world.model.until(lambda: len(world.model.calls) == 2)
    await world.slack.until(lambda: "Bob is speaking" in talk.status)

    reply = talk.say("The budget is 5k, not 50k", user=MAYA)
    await talk.ends()

    assert talk.turns == [("Ann", "First."), ("Bob", "With 5k we cannot.")]
    assert '<person name="Maya">\nThe budget is 5k, not 50k' in world.model.calls[2].user
    assert world.model.calls[1].closed_early
    await world.slack.until(lambda: talk.reactions(reply) == ["eyes"])


async def test_a_killed_process_is_taken_up_with_no_turn_lost_or_repeated(world):
    first = await world.serve(panel())
    world.model.script("One.", Reply("Lost.", hold=asyncio.Event()), "Two.", "Three.")
    talk = world.mention()
    await world.model.until(lambda: len(world.model.calls) == 2)

    await first.kill()
    await world.serve()
    await talk.ends()

    assert talk.turns == [("Ann", "One."), ("Bob", "Two."), ("Cy", "Three.")]
    assert len(talk.statuses) == 1
