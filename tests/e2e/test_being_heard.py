"""Whatever is addressed to the bot gets an answer or a reason, however it arrives."""

import pytest

from bot.playground.fake_slack.workspace import BOT_USER, GENERAL, MAYA, OUTSIDER, YOU
from tests.support.scripted_model import Reply
from tests.support.world import Talk, body, held, panel


async def finished(world, **keys):
    await world.start(panel(max_turns=1, **keys))
    world.numbered()
    talk = world.mention()
    await talk.ends()
    return talk


async def test_a_mention_that_is_edited_in_is_answered_once(world):
    talk = await finished(world)
    ts = talk.say("Bob, what about cost?")
    await world.settled()
    world.slack.edit(GENERAL, ts, "@roundtable Bob, what about cost?")
    await talk.ends(run=2)
    world.slack.edit(GENERAL, ts, "@roundtable Bob, what about the cost?")
    await world.settled()
    assert [name for name, _ in talk.turns] == ["Ann", "Bob"] and len(talk.statuses) == 2
    assert world.model.calls[-1].user.count("what about cost?") == 1


async def test_and_so_it_is_in_a_reply_from_during_the_run_or_in_a_message_that_had_no_thread(world):
    await world.start(panel())
    talk = await world.midway(held())
    ts = talk.say("Cy, and the cost?")
    await world.called(3)
    talk.say("stop")
    await talk.ends()
    world.numbered()
    world.slack.edit(GENERAL, ts, "@roundtable Cy, and the cost?")
    await talk.ends(run=2)
    assert talk.turns[-1][0] == "Cy"

    other = Talk(world.slack, world.slack.say("should we hire?"))
    world.slack.edit(GENERAL, other.ts, "@roundtable should we hire?")
    await other.ends()
    await world.settled()
    assert len(other.statuses) == 1 and "<topic>\nshould we hire?" in world.model.calls[-1].system


async def test_a_question_that_was_refused_is_taken_once_it_is_edited(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = world.mention("word " * 2500)
    await world.slack.until(lambda: talk.notes)
    world.slack.edit(GENERAL, talk.ts, "@roundtable a shorter one?")
    await talk.ends()
    assert "<topic>\na shorter one?" in world.model.calls[0].system


async def test_an_edit_after_forget_brings_nothing_back(world):
    talk = await finished(world)
    talk.say("@roundtable forget")
    await world.whispered(YOU, "erased")
    world.slack.edit(GENERAL, talk.ts, "@roundtable what should we do, in secret?")
    await world.settled()
    assert len(world.model.calls) == 1 and "in secret" not in world.stored()


async def test_a_person_who_writes_through_another_app_is_that_person(world):
    await world.start(panel())
    slack = world.slack
    world.model.script("One.", held(), held())
    talk = Talk(slack, slack.say_through_app("@roundtable ship?", user=MAYA))
    await world.called(2)
    robot = slack.add_person("Robot", is_bot=True)
    slack.say_through_app("stop", user=robot, thread=talk.ts)
    slack.say_through_app("The budget is 5k.", user=MAYA, thread=talk.ts)
    assert '<person name="Maya">\nThe budget is 5k.' in (await world.called(3)).user
    slack.say_through_app("stop", user=MAYA, thread=talk.ts)
    await talk.ends()
    assert talk.notes == ["Stopped by Maya."]


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


@pytest.mark.parametrize("where", ["blocks", "attachments"])
async def test_an_allowed_app_can_mention_the_bot_anywhere_in_its_message(world, where):
    await world.start(panel(max_turns=1), config={"access": {"workflows": ["B0ALERTS"]}})
    world.model.script("Roll back.")
    blocks = [section(f"<@{BOT_USER}> why is checkout failing?")]
    content = {"blocks": blocks} if where == "blocks" else {"attachments": [{"blocks": blocks}]}
    talk = Talk(world.slack, world.slack.say_as_bot("Alert", bot_id="B0ALERTS", **content))
    await talk.ends()
    assert "why is checkout failing?" in world.model.calls[0].system


async def test_a_mention_in_a_forwarded_message_and_a_notice_from_slack_start_nothing(world):
    await world.start(panel())
    slack = world.slack
    slack.say("Look at this", attachments=[{"is_share": True, "text": f"<@{BOT_USER}> ship?"}])
    slack.say_as_slack("@roundtable was added by an admin")
    slack.say_as_slack("This app was approved.", channel=slack.dm())
    await world.settled()
    assert not [call for call in slack.calls if call.method.startswith("chat.")]


async def test_a_group_direct_message_works_as_a_private_channel_does(world):
    await world.start(panel())
    group = world.slack.add_channel("mpdm-maya--omar-1", group_dm=True)
    world.slack.say("lunch?", channel=group)
    talk = await world.midway(held(), channel=group)
    talk.say("The budget is 5k.", user=MAYA)
    assert "The budget is 5k." in (await world.called(3)).user
    talk.say("stop")
    assert "stopped" in await talk.ends()


async def test_an_outsider_who_tries_to_steer_is_told_and_one_who_talks_is_not(world):
    await world.start(panel())
    talk = await world.midway()
    for line in ("I like it", "pause", "Wrap up, please", "next Cy", "approve"):
        talk.say(line, user=OUTSIDER)
    await world.slack.until(lambda: not world.slack.unacked)
    assert [each["visible_to"] for each in world.slack.ephemerals] == [OUTSIDER] * 4
    world.mention("pause")
    await world.whispered(YOU, "as a reply in the discussion's thread")


async def test_wrap_up_before_any_turn_gets_a_word(world):
    await world.start(panel())
    world.model.script(held())
    talk = world.mention()
    await world.called(1)
    talk.say("wrap up")
    await talk.ends()
    assert talk.notes == ["It ended before anyone had spoken (wrapped up on request), so there is no answer."]


async def test_a_button_that_is_out_of_date_says_so(world):
    await world.start(panel())
    talk = await world.midway()
    [status] = talk.statuses
    talk.say("stop")
    await talk.ends()
    world.slack.click(GENERAL, status["ts"], "Pause", MAYA, as_seen=status)
    await world.whispered(MAYA, "out of date")


VERDICT = ("May.", "- May\n- June", "May", "May", "May", "{}")


async def test_a_shared_card_shows_the_question_and_who_asked(world):
    await world.start(panel(max_turns=1, closing="verdict"))
    world.model.script(*VERDICT, *VERDICT)
    talk = world.mention("do we launch in May?", user=MAYA)
    await talk.ends()
    talk.say("@roundtable continue")
    await talk.ends(run=2)
    await talk.click("Share to channel")
    await world.slack.until(lambda: "shared" in talk.notes[-1])
    assert "**Maya** asked: do we launch in May?\n\n**Recommendation:** May" in talk.notes[-1]


async def test_after_forget_export_and_share_are_answered_in_the_thread(world):
    await world.start(panel(max_turns=1, closing="verdict"))
    world.model.script(*VERDICT)
    talk = world.mention()
    await talk.ends()
    talk.say("@roundtable forget")
    await world.whispered(YOU, "erased")
    talk.say("@roundtable export")
    await talk.click("Share to channel", user=MAYA)
    for user in (YOU, MAYA):
        await world.whispered(user, "Nothing is stored")
    assert {each.get("thread_ts") for each in world.slack.ephemerals} == {talk.ts}


async def test_share_is_answered_when_the_thread_has_expired(world):
    await world.start(panel(max_turns=1, closing="verdict"))
    world.model.script(*VERDICT)
    talk = world.mention()
    await talk.ends()
    await world.settled()
    world.expire(talk)
    await talk.click("Share to channel")
    await world.whispered(YOU, "Nothing is stored")


async def test_a_stop_says_that_an_approved_tool_may_have_taken_effect(world):
    coder = {"name": "Coder", "instructions": "Compute.", "tools": ["python"]}
    await world.start(panel("maths", [coder]), config={"sandbox": {"approval": True, "seconds": 30}})
    world.model.script(Reply(calls=[("python", {"code": "import time\ntime.sleep(25)"})]))
    talk = world.mention()
    await talk.click("Approve")
    await world.slack.until(lambda: "tool_started" in world.stored())
    talk.say("stop", user=MAYA)
    await talk.ends()
    assert talk.notes[-1] == "Stopped by Maya. The call to `python` had begun, so it may have taken effect."


@pytest.mark.parametrize(
    ("limit", "said"), [({"max_turns": 2}, "ran out of turns"), ({"budget": {"tokens": 2500}}, "the budget ran out")]
)
async def test_the_last_message_says_why_the_work_is_not_done(world, limit, said):
    drafting = panel("drafting", ["Writer", "Checker"], selection="maker_checker", **{"max_turns": 20} | limit)
    await world.start(drafting, panel("solving", stop_when={"tool": "succeeded"}, **{"max_turns": 20} | limit))
    world.numbered()
    for name in ("drafting", "solving"):
        talk = world.mention(f"{name}: how much?")
        await talk.ends()
        assert said in body(talk.posts[-1])


async def test_a_line_in_character_does_not_stop_a_role_play_unless_it_names_the_bot(world):
    await world.start(panel("scene", ["Boss", {"name": "Me", "seat": "person"}], max_turns=9))
    world.numbered()
    for channel in (GENERAL, world.slack.dm()):
        talk = world.mention("a hard talk", channel=channel)
        await world.slack.until(lambda talk=talk: talk.notes)
        talk.say("Please stop it.")
        await world.slack.until(lambda talk=talk: len(talk.notes) == 2)
        assert "Please stop it." in world.model.calls[-1].user
        talk.say("@roundtable please stop" if channel == GENERAL else "Stop")
        assert "stopped" in await talk.ends()
