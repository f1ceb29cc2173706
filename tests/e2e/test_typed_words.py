"""In Slack, a button's word does what the button does, and a word that cannot be acted on gets a reason."""

import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA, OMAR, YOU
from bot.threads.commands import HANDLERS
from groupchat.steering.commands import COMMANDS
from tests.e2e.test_controls import votes_for
from tests.support.scripted_model import Reply
from tests.support.world import body, buttons, held, panel

CODER = {"name": "Coder", "instructions": "Compute.", "tools": ["python"]}
NEEDS_APPROVAL = {"sandbox": {"approval": True}, "admins": [OMAR]}


def runs(code):
    return Reply(calls=[("python", {"code": code})])


async def offered(talk, label, count=1):
    await talk.slack.until(lambda: len(talk.notes) >= count and label in buttons(talk.posts[-1]))


async def test_every_command_is_in_the_help_and_has_its_handler(world):
    await world.start(panel())
    talk = world.mention("help")
    [help_] = await world.slack.until(lambda: talk.notes)
    assert all(f"{command.usage}` {command.help}" in help_ for command in COMMANDS if command.help)
    assert HANDLERS.keys() == {command.name for command in COMMANDS if not command.steers}


async def test_a_name_picks_and_finish_finishes(world):
    await world.start(panel(selection="manual", human_input="terminate", max_turns=1))
    world.model.script("Mine.")
    talk = world.mention()
    await offered(talk, "Cy")
    pick = talk.say("cy", user=MAYA)
    await offered(talk, "Finish")
    talk.say("@roundtable Finish!")

    assert "all turns taken" in await talk.ends()
    assert talk.turns == [("Cy", "Mine.")] and "<person" not in world.model.calls[0].user
    await world.slack.until(lambda: "Maya chose Cy." in talk.notes[0] and talk.reactions(pick) == ["eyes"])


@pytest.mark.parametrize(("word", "user", "result"), [("approve", YOU, "42"), ("Deny.", OMAR, "denied")])
async def test_only_those_who_may_can_type_the_answer_to_an_approval(world, word, user, result):
    await world.start(panel(agents=[CODER], max_turns=1), config=NEEDS_APPROVAL)
    world.model.script(runs("6 * 7"), "Done.")
    talk = world.mention()
    await offered(talk, "Approve")

    talk.say(word, user=MAYA)
    talk.say("yes", user=MAYA)
    await world.whispered(MAYA, "Only Jamie, who started")
    await world.settled()
    assert len(world.model.calls) == 1

    talk.say(word, user=user)
    await talk.ends()
    assert result in world.model.calls[1].results[0] and '<person name="Maya">\nyes' in world.model.calls[1].user


async def test_an_approval_that_was_typed_before_a_call_was_shown_does_not_approve_it(world):
    await world.start(panel(agents=[CODER], max_turns=1), config=NEEDS_APPROVAL)
    world.model.script(runs("1"), runs("2"))
    talk = world.mention()
    await offered(talk, "Approve")
    late = talk.say("approve", deliver=False)
    await talk.click("Approve")
    await offered(talk, "Approve", count=3)

    world.slack.deliver(GENERAL, late)
    await world.settled()
    assert len(world.model.calls) == 2 and "Waiting for approval" in talk.status


async def test_continue_after_a_pause_at_a_feedback_wait_goes_on_by_word_or_by_button(world):
    await world.start(panel(human_input="always"))
    world.numbered()
    talk = world.mention()
    for turn in (1, 2):
        await offered(talk, "Continue", count=turn)
        talk.say("pause")
        await world.slack.until(lambda: "Paused" in talk.status)
        await talk.click("Continue") if turn == 1 else talk.say("continue")
        await talk.has_turns(turn + 1)


async def test_a_continue_that_answers_a_wait_overrides_an_earlier_pause_that_arrives_after_it(world):
    await world.start(panel(human_input="always"))
    world.numbered()
    talk = world.mention()
    await offered(talk, "Continue")
    pause = talk.say("pause", deliver=False)
    talk.say("continue")
    await offered(talk, "Continue", count=2)

    world.slack.deliver(GENERAL, pause)
    await world.settled()
    assert "Waiting for you" in talk.status


async def test_share_shares_the_latest_verdict_once(world):
    await world.start(panel(agents=["Ann"], max_turns=1, closing="verdict"), panel("plain", max_turns=1))
    world.model.script("One.")
    none = world.mention("plain: go")
    await none.ends()
    none.say("@roundtable share")
    await world.whispered(YOU, "no verdict to share")

    world.model.script("Yes.")
    world.model.respond = votes_for("Run a pilot")
    talk = world.mention()
    await talk.ends()
    talk.say("@roundtable Share to channel")
    talk.say("@roundtable share")
    await world.whispered(YOU, "already been shared")
    assert sum("shared the panel's verdict" in body(message) for message in world.slack.messages()) == 1


async def test_a_bare_forget_says_how_to_erase_and_neither_stops_nor_reaches_the_panel(world):
    await world.start(panel())
    world.model.script("One.", two := held("Two words."), "Three.")
    talk = world.mention("our secret merger")
    await world.called(2)

    talk.say("Forget.")
    await world.whispered(YOU, "write `@roundtable forget`")
    two.hold.set()
    assert "all turns taken" in await talk.ends()
    assert "Forget" not in world.model.calls[-1].prompt

    talk.say("forget", user=MAYA)
    await world.whispered(MAYA, "write `@roundtable forget`")
    assert "merger" in world.stored()
