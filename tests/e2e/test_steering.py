"""A person is heard at once, and steers a live run with words or buttons."""

from bot.playground.fake_slack.workspace import GENERAL, MAYA
from tests.support.world import buttons, held, panel, speaker


async def test_pause_holds_and_keeps_replies_until_it_is_resumed(world):
    await world.start(panel(max_turns=2))
    for by_button in (False, True):
        talk = await world.midway()
        await talk.click("Pause") if by_button else talk.say("Pause!")
        await world.slack.until(lambda talk=talk: buttons(talk.statuses[0]) == ["Resume", "Wrap up", "Stop"])
        reply = talk.say("Legal has objections.")
        await world.settled()
        assert "Paused" in talk.status and talk.reactions(reply) == ["eyes"]
        await world.model.until(lambda: world.model.calls[-1].closed_early)

        world.model.script("Two.")
        await talk.click("Resume") if by_button else talk.say("@roundtable _continue_")
        await talk.ends()
        assert talk.turns == [("Ann", "One."), ("Bob", "Two.")]
        assert "Legal has objections." in world.model.calls[-1].user


async def test_of_a_pause_and_a_continue_the_one_sent_last_wins(world):
    await world.start(panel(max_turns=2))
    world.model.script("One.", two := held("Two words."))
    talk = world.mention()
    await world.called(2)
    pause = talk.say("pause", deliver=False)
    resume = talk.say("continue")
    await world.slack.until(lambda: talk.reactions(resume))

    world.slack.deliver(GENERAL, pause)
    await world.slack.until(lambda: not world.slack.unacked)
    two.hold.set()
    assert "all turns taken" in await talk.ends()


async def test_wrap_up_goes_straight_to_a_closing_even_when_paused_or_with_none(world):
    await world.start(panel())
    spoken = await world.midway("In short.")
    spoken.say("Wrap up, please")
    await spoken.ends()
    clicked = await world.midway("In short.")
    clicked.say("pause")
    await world.settled()
    await clicked.click("Wrap up")

    for talk in (spoken, clicked):
        assert "wrapped up" in await talk.ends()
        assert talk.turns == [("Ann", "One."), ("Chair", "In short.")]


async def test_the_agent_that_a_person_calls_on_speaks_next(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Mine.")
    talk.say("I would like @Cy on this")
    await talk.ends()
    assert talk.turns == [("Ann", "One."), ("Cy", "Mine.")]


async def test_talk_between_colleagues_interrupts_nothing(world):
    await world.start(panel(max_turns=2))
    world.model.script("One.", two := held("Two words."))
    talk = world.mention()
    await world.called(2)

    asides = [talk.say("@Maya are you seeing this?"), talk.say("aside: lunch?", user=MAYA)]
    await world.slack.until(lambda: not world.slack.unacked)
    two.hold.set()
    await talk.ends()

    assert talk.turns == [("Ann", "One."), ("Bob", "Two words.")]
    assert [talk.reactions(ts) for ts in asides] == [[], []]


async def test_after_two_redos_the_turn_goes_out_and_the_next_carries_the_reply(world):
    await world.start(panel())
    talk = await world.midway(held(), last := held("Two words."), "Three.")
    for calls, text in ((3, "Fact A."), (4, "Fact B.")):
        talk.say(text)
        assert text in (await world.called(calls)).user
    third = talk.say("Fact C.")
    await world.slack.until(lambda: talk.reactions(third))
    last.hold.set()
    await talk.ends()

    assert talk.turns == [("Ann", "One."), ("Bob", "Two words."), ("Cy", "Three.")]
    assert "Fact C." in world.model.calls[-1].user


async def test_a_reply_during_the_closing_earns_one_more_turn_once(world):
    await world.start(panel(max_turns=1, closing="summary"))
    talk = await world.midway("Then no.", closing := held("They said no."))
    talk.say("We have no budget.")
    assert speaker(await world.called(4)) == "Chair"
    late = talk.say("Nor any time.", user=MAYA)
    await world.slack.until(lambda: talk.reactions(late))
    closing.hold.set()
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Ann", "Bob", "Chair"]
    assert "what Maya wrote during the closing" in talk.turns[-1][1]


async def test_a_turn_waits_out_the_pace_as_a_draft_that_a_reply_still_changes(world):
    await world.start(panel(pace=600), panel("brisk", pace=0.5))
    world.model.script("One.", "With 50k.", "With 5k.")
    talk = world.mention()
    draft = await world.called(2)
    await world.model.until(lambda: draft.finished)
    talk.say("The budget is 5k, not 50k")
    assert "5k, not 50k" in (await world.called(3)).user
    world.model.script("In short.")
    talk.say("wrap up")
    await talk.ends()
    assert talk.turns == [("Ann", "One."), ("Chair", "In short.")]

    world.numbered()
    brisk = world.mention("brisk: go")
    await brisk.ends()
    first, second, third = (float(post["ts"]) for post in brisk.posts[1:])
    assert min(second - first, third - second) >= 0.5


async def test_every_run_ends_and_says_why(world):
    await world.start(panel(max_turns=50, budget={"tokens": 4000}), panel("asks", human_input="always"))
    world.numbered()
    assert "the budget ran out" in await world.mention().ends()

    talk = world.mention("asks: go")
    await talk.click("Continue")
    await talk.has_turns(2)
    await world.settled()
    assert "Waiting for you" in talk.status
    talk.say("stop")
    assert "stopped" in await talk.ends()
    await world.slack.until(lambda: not any(map(buttons, talk.posts)))
