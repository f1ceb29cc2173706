"""The other ways to ask: a cast on the spot, a shortcut, a direct message, a workflow, the slash command, files."""

from bot.playground.fake_slack.workspace import GENERAL, MAYA
from tests.support.scripted_model import personas
from tests.support.world import Talk, body, held, panel

BERLIN = "should we open in Berlin? with a CFO, a works council rep and a customer"


async def test_one_call_writes_the_cast_and_the_status_introduces_it(world):
    await world.start(panel())
    names = ("CFO", "Works council", "Customer")
    world.model.script(personas(*names))
    world.numbered()
    talk = world.mention(BERLIN)

    assert "CFO (stake 0); Works council (stake 1); Customer (stake 2)" in await talk.ends()
    assert [name for name, _ in talk.turns] == [*names, *names]
    assert len(world.model.calls) == 7 and "You press 0." in world.model.calls[1].user
    talk.say("@roundtable Customer, why?")
    await talk.ends(run=2)
    assert talk.turns[-1][0] == "Customer"


async def test_the_shortcut_puts_any_message_to_the_chosen_panel(world):
    await world.start(panel(), panel("solo", ["Di"], max_turns=1))
    world.numbered()
    slack = world.slack
    talk = Talk(slack, slack.say("Churn is at 9% & rising", user=MAYA))

    slack.shortcut(GENERAL, talk.ts)
    await slack.until(slack.modal)
    await slack.submit({"panel": "solo"})
    await talk.ends()
    assert talk.turns == [("Di", "Point 1.")] and "<topic>\nChurn is at 9% & rising" in world.model.calls[0].system

    slack.shortcut(GENERAL, talk.ts)
    await slack.until(slack.modal)
    await slack.submit({"panel": "solo", "question": "Is 9% < normal?"})
    await talk.ends(run=2)
    assert "<topic>\nIs 9% < normal?" in world.model.calls[1].system
    assert 'note="the topic asks about this">\nChurn' in world.model.calls[1].user

    slack.shortcut(GENERAL, talk.posts[1]["ts"])
    await slack.until(slack.modal)
    await slack.submit({"panel": "solo"})
    await talk.ends(run=3)
    assert "<topic>\nPoint 1." in world.model.calls[2].system


async def test_a_direct_message_needs_no_mention(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    dm = world.slack.dm()
    talk = Talk(world.slack, world.slack.say("should I resign?", channel=dm), dm)
    await talk.ends()
    talk.say("Bob, and you?")
    await talk.ends(run=2)
    assert [name for name, _ in talk.turns] == ["Ann", "Bob"]


async def test_a_workflow_starts_a_panel_only_where_the_operator_allows_it(world):
    await world.start(panel(max_turns=1))
    refused = Talk(world.slack, world.slack.run_workflow("@roundtable review the week"))
    await world.settled()
    await world.stop()
    await world.start(panel(max_turns=1), config={"access": {"workflows": "all"}})
    world.model.script("Reviewed.")

    other_bot = Talk(world.slack, world.slack.say_as_bot("@roundtable me too"))
    talk = Talk(world.slack, world.slack.run_workflow("@roundtable review the week"))
    await talk.ends()
    await world.settled()
    assert talk.turns == [("Ann", "Reviewed.")] and refused.posts == other_bot.posts == []


async def test_the_slash_command_answers_starts_and_stops(world):
    await world.start(panel())
    slack = world.slack
    assert "Mention me" in body(await slack.command(""))
    assert "Mention me" in body(await slack.command("help please"))
    assert "• *trio* (the default here)" in body(await slack.command("panels"))
    assert "No discussion is running" in body(await slack.command("stop"))

    world.model.script("One.", held())
    await slack.command("should we ping <!channel>?", user=MAYA)
    [root] = slack.messages()
    talk = Talk(slack, root["ts"])
    assert "*Maya* asked: should we ping" in body(root)
    await world.called(2)
    assert "Stopping 1 discussion " in body(await slack.command("stop"))
    assert "stopped" in await talk.ends()

    slack.remove_bot()
    answer = body(await slack.command("a long question"))
    assert "/invite" in answer and "a long question" in answer
