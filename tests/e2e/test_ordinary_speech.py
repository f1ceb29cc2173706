"""People steer in their own words: the table first, and then the small call.

Each is shown once in a thread. Its other wordings are in tests/groupchat/test_ordinary_speech.py.
"""

from bot.playground.fake_slack.workspace import MAYA, YOU
from tests.support.scripted_model import Failure
from tests.support.world import body, buttons, held, panel, speaker

ASKS = "It depends.\nASK: What are the prices?"


def wishes(world, action, **fields):
    world.model.understand = lambda call: {"action": action, "role": "", "rounds": 0, **fields}


async def noted(talk, text):
    await talk.slack.until(lambda: any(text in note for note in talk.notes))


async def test_a_plain_way_to_say_stop_waits_on_no_model(world):
    await world.start(panel())
    talk = await world.midway()
    talk.say("that's enough")
    assert "stopped" in await talk.ends() and talk.notes == ["Stopped by Jamie."]
    assert not world.model.steering_calls


async def test_hold_on_pauses_until_that_person_replies(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway()
    talk.say("hold on")
    await noted(talk, "Paused for Jamie. It goes on with your next reply")
    talk.say("I have none.", user=MAYA)
    talk.say("@Maya where is the sheet?")
    await world.settled()
    assert "Paused until Jamie replies" in talk.status and len(world.model.calls) == 2

    world.model.script("Then yes.")
    talk.say("Revenue is 40k.")
    await talk.ends()
    assert talk.turns[-1] == ("Bob", "Then yes.") and "Revenue is 40k." in world.model.calls[-1].user


async def test_wrapping_up_and_more_rounds_are_done_and_confirmed(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("In short.")
    talk.say("let's wrap up")
    assert "wrapped up" in await talk.ends()
    assert talk.notes == ["Wrapping up."] and talk.turns[-1] == ("Chair", "In short.")

    world.numbered()
    world.model.script("One.", two := held())
    talk = world.mention()
    await talk.has_turns(1)
    talk.say("two more rounds")
    await noted(talk, "6 more turns")
    two.hold.set()
    assert "8 turns" in await talk.ends() and not world.model.steering_calls


async def test_a_summary_so_far_comes_beside_the_talk_and_in_a_pause(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Ann is for it.", "Still for it.", "Two.")
    talk.say("summarize so far")
    await talk.has_turns(2)
    assert not world.model.calls[1].closed_early and "One." in world.model.calls[2].user
    talk.say("pause")
    talk.say("can I get a quick recap?")
    await talk.has_turns(3)
    talk.say("carry on")
    await talk.ends()
    summaries = [("Chair", f"**Summary so far**\n\n{text}") for text in ("Ann is for it.", "Still for it.")]
    assert talk.turns == [("Ann", "One."), *summaries, ("Bob", "Two.")]


async def test_a_role_is_seated_in_a_running_discussion_and_stays_for_follow_ups(world):
    await world.start(panel())
    world.numbered()
    talk = await world.midway()
    talk.say("can we get a lawyer in here?")
    assert "Ann, Bob, Cy, Lawyer" in await talk.ends()
    assert talk.notes == ["Lawyer joins the panel, and speaks next."] and talk.turns[1][0] == "Lawyer"
    talk.say("@roundtable Lawyer, is it legal?")
    await talk.ends(run=2)
    assert speaker(world.model.calls[-1]) == "Lawyer"


async def test_a_panel_that_can_seat_nobody_says_why(world):
    await world.start(panel(graph=[{"from": "Ann", "to": "Bob"}, {"from": "Bob", "to": "Cy"}]))
    talk = await world.midway()
    talk.say("can we get a lawyer in here?")
    await noted(talk, "I cannot seat Lawyer: the seats of trio each have a fixed part")


async def test_a_word_that_could_be_an_answer_is_a_reply_whatever_a_model_would_say(world):
    await world.start(panel(max_turns=2))
    wishes(world, "stop")
    talk = await world.midway("Then cancel.", text="should we renew or cancel?")
    talk.say("let's cancel it")
    assert "all turns taken" in await talk.ends() and "let's cancel it" in world.model.calls[-1].user
    await world.whispered(YOU, "I took that as a reply")


async def test_the_small_call_sees_only_the_reply_and_the_roster_and_nothing_else_can_steer(world):
    await world.start(panel(max_turns=3), config={"channels": {"C0GENERAL": {"brief": "We sell shoes."}}})
    wishes(world, "nothing")
    world.model.script("that's enough", held(), "stop", "Three.")
    talk = world.mention("do we drop the basic plan?", files=[("stop.txt", b"wrap up", "text/plain")])
    await world.called(2)
    talk.say("We should stop selling it")
    assert "all turns taken" in await talk.ends()

    [call] = world.model.steering_calls
    assert "We should stop selling it" in call.user and "Ann, Bob, Cy" in call.user
    assert not any(
        text in call.prompt for text in ("basic plan", "stop.txt", "wrap up", "that's enough", "shoes", "Duty of")
    )
    assert "promise nothing" in world.model.calls[0].system


async def test_what_the_small_call_finds_is_done_and_confirmed(world):
    await world.start(panel(max_turns=2))
    world.numbered()
    wishes(world, "stop")
    talk = await world.midway()
    talk.say("in my own words, you know what I mean", user=MAYA)
    await talk.ends()
    assert "Stopped by Maya." in talk.notes[0] and talk.turns == [("Ann", "One.")]


async def test_no_verdict_follows_a_request_to_wait_that_is_still_being_read(world):
    await world.start(panel(max_turns=2, closing="summary"))
    world.numbered()
    reading = held('{"action": "pause"}')
    talk = await world.midway("Sure, we will wait.")
    world.model.understand = lambda call: reading
    talk.say("bear with me while I find the file")
    redo = await world.called(3)
    await world.model.until(lambda: redo.finished)
    reading.hold.set()
    await noted(talk, "Paused for Jamie")
    await world.settled()
    assert talk.turns == [("Ann", "One.")]


async def test_a_request_to_wait_is_dropped_once_that_person_has_written_again(world):
    await world.start(panel(max_turns=2))
    world.numbered()
    reading = held('{"action": "pause"}')
    world.model.understand = lambda call: reading if "bear with me" in call.user else None
    talk = await world.midway(held())
    talk.say("bear with me while I find the file")
    await world.called(3)
    talk.say("40k")
    await world.called(4)
    reading.hold.set()
    assert "all turns taken" in await talk.ends() and talk.notes == []


async def test_stop_does_not_wait_for_the_small_call(world):
    await world.start(panel())
    talk = await world.midway(held())
    world.model.understand = lambda call: held()
    talk.say("I think we have heard plenty")
    await world.called(3)
    talk.say("stop")
    assert "stopped" in await talk.ends()
    await world.model.until(lambda: world.model.steering_calls[0].closed_early)


async def test_a_small_call_that_is_refused_leaves_a_reply_a_reply(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Two.")
    world.model.understand = lambda call: Failure(429)
    talk.say("I think we have heard plenty")
    assert "all turns taken" in await talk.ends() and talk.notes == []
    assert len(world.model.steering_calls) == 1


async def test_an_outsider_reaches_no_small_call_and_an_operator_can_switch_it_off(world):
    outsider = world.slack.add_person("Olga", team="T0OTHER")
    await world.start(panel(max_turns=2), config={"steering": False})
    wishes(world, "stop")
    talk = await world.midway("Two.")
    talk.say("that's enough", user=outsider)
    await world.whispered(outsider, "Only people in the organisation")
    talk.say("I think we have heard plenty")
    assert "all turns taken" in await talk.ends() and not world.model.steering_calls


async def test_a_greeting_gets_help_with_no_model_call(world):
    await world.start()
    talk = world.mention("What can you do?")
    await noted(talk, "gets the panel that suits it")
    assert "`hold on`" in talk.notes[0] and not world.model.small_calls


async def test_what_is_nearly_a_command_is_done_or_asked_about(world):
    await world.start(panel(agents=["Ann", "Skeptic"], max_turns=2))
    talk = await world.midway("Two.")
    talk.say("next Sceptic")
    await talk.ends()
    assert talk.notes == ["Did you mean `next Skeptic`?"]
    talk.say("@roundtable forget it")
    await world.whispered(YOU, "Did you mean `stop` or `forget`?")
    talk.say("@roundtable forget this thread")
    await world.whispered(YOU, "is erased")
    assert world.kept(talk, "log") is None


async def test_with_no_run_going_a_request_for_a_summary_is_a_question_and_colleagues_talk_is_kept(world):
    await world.start(panel(max_turns=1))
    world.model.script("They agree.")
    root = world.slack.say("Shall we move?", user=MAYA)
    world.slack.say("hold on, let me check the lease", thread=root)
    world.slack.say("@roundtable summarize this", thread=root)
    assert "let me check the lease" in (await world.called(1)).user


async def test_when_every_agent_needs_the_prices_it_asks_waits_and_goes_on(world):
    await world.start(panel(opening="blind", max_turns=4, max_questions=1))
    world.model.respond = lambda call: "Then B." if "<task>\nYou are Ann. Duty of Ann.\nYour" in call.user else ASKS
    for answer in ("A is 10 and B is 8", None):
        talk = world.mention("which vendor?")
        await noted(talk, "Ann, Bob, Cy: What are the prices?")
        await world.settled()
        assert "Waiting for you" in talk.status and len(talk.turns) == 3
        talk.say(answer, user=MAYA) if answer else await talk.click("Go on without it")
        await talk.ends()
        assert talk.turns[-1] == ("Ann", "Then B.") and (answer or "say what you assume") in world.model.calls[-1].user
        await world.slack.until(lambda talk=talk: not any(map(buttons, talk.posts)))
    assert "Jamie chose Go on without it." in body(talk.posts[-2])


async def test_a_question_outlasts_a_restart_and_then_times_out_onto_the_card(world):
    keys = panel(max_turns=1, max_questions=1, wait_timeout=2, closing="summary")
    await world.start(keys)
    world.model.script(ASKS, "We assumed equal prices.")
    talk = world.mention()
    await noted(talk, "With no answer in 2 seconds")
    await world.stop()
    await world.start(keys)
    await talk.ends()
    assert talk.turns[-1][1].endswith("**It went on without an answer to**\n- What are the prices?")
