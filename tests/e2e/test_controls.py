"""Verdicts, drafts and waits in a thread, with a restart in the middle of each wait."""

import json
import re

from bot.playground.fake_slack.workspace import MAYA
from bot.slack import words
from tests.support.world import body, buttons, panel


def votes_for(*choices):
    """Answers a closing's calls, casting these ballots."""
    ballots = list(choices)

    def respond(call):
        task = call.user.rpartition("<task>")[2]
        if '"options"' in task:
            return json.dumps({"options": ["Run a pilot", "Do nothing"]})
        if "private ballot" in task:
            letter = re.search(rf"^([AB])\. {ballots.pop()}", task, re.MULTILINE)
            return json.dumps({"choice": letter[1], "reason": "The numbers."}) if letter else "Hmm."
        return json.dumps({"reasons": ["It is cheap."], "next_step": "Pick ten customers."})

    return respond


async def test_a_verdict_is_counted_and_can_be_shared_to_the_channel_once(world):
    await world.start(panel(opening="blind", closing="verdict"))
    world.model.script("Yes.", "No.", "Maybe.")
    world.model.respond = votes_for("Run a pilot", "Run a pilot", "neither")
    talk = world.mention("should we change our prices?")
    await talk.ends()
    chair, card = talk.turns[-1]
    assert chair == "Chair" and "**Recommendation:** Run a pilot" in card
    assert "Run a pilot — 2" in card and "Abstained" in card and "Pick ten customers." in card

    await talk.click(words.SHARE, user=MAYA)
    await talk.click(words.SHARE)
    await world.settled()
    [_, shared] = world.slack.messages()
    assert "shared the panel's verdict" in body(shared) and card.partition("\n\n")[2] in body(shared)


async def test_a_draft_that_is_never_approved_says_so_and_is_easy_to_copy(world):
    await world.start(panel(agents=["Writer", "Legal"], selection="maker_checker", max_turns=2, criteria=["No dates"]))
    world.model.script("Out on 1 May!", json.dumps({"criteria": [{"met": False, "note": "Drop 1 May."}]}))
    talk = world.mention()
    assert "not approved" in await talk.ends()
    assert talk.turns[-1][1] == (
        "**Final draft: not approved**\n\n```\nOut on 1 May!\n```\n\n**Open points**\n- No dates: Drop 1 May."
    )


async def restart(world):
    await world.settled()
    await world.stop()
    await world.start()


async def test_people_pick_speakers_with_buttons_and_a_second_click_does_nothing(world):
    await world.start(panel(selection="manual", max_turns=2))
    world.numbered()
    talk = world.mention()
    [question] = await world.slack.until(lambda: [dict(post) for post in talk.posts if "Cy" in buttons(post)])
    await restart(world)

    world.slack.click(talk.channel, question["ts"], "Cy", user=MAYA)
    await world.slack.until(lambda: any(buttons(post) == ["Ann", "Bob"] for post in talk.posts))
    world.slack.click(talk.channel, question["ts"], "Ann", as_seen=question)
    await world.settled()
    talk.say("next Bob")
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Cy", "Bob"]
    await world.slack.until(lambda: not any(map(buttons, talk.posts)))
    assert "Maya chose Cy." in talk.notes[0]


async def test_the_panel_waits_for_feedback_after_one_agent_and_asks_before_ending(world):
    ann = {"name": "Ann", "instructions": "Propose.", "human_input": "always"}
    await world.start(panel(agents=[ann, "Bob"], human_input="terminate", max_turns=2))
    world.numbered()
    talk = world.mention()
    await world.slack.until(lambda: "Waiting for you" in talk.status)
    await restart(world)
    assert len(world.model.calls) == 1

    talk.say("Think of Europe too.")
    await talk.click("Finish")
    assert "all turns taken" in await talk.ends()
    assert len(talk.turns) == 2 and "Think of Europe too." in world.model.calls[1].user


async def test_a_person_holds_a_seat_and_is_debriefed(world):
    await world.start()
    world.model.script("What is it?", "Why now?", "You were direct.")
    talk = world.mention("roleplay: I ask for a raise")
    await world.slack.until(lambda: any("Your turn, as Learner" in note for note in talk.notes))
    await restart(world)

    talk.say("I would like ten percent more.", user=MAYA)
    await talk.has_turns(2)
    talk.say("wrap up")
    await talk.ends()

    assert [name for name, _ in talk.turns] == ["Counterpart", "Counterpart", "Coach"]
    assert '<person name="Maya" seat="Learner">' in world.model.calls[1].user


async def test_a_wait_times_out_by_itself(world):
    await world.start(panel(check_in_after=1, wait_timeout=1))
    world.model.script("One.")
    talk = world.mention()
    assert "nobody answered in time" in await talk.ends()
    await world.slack.until(lambda: "Nobody answered in time." in talk.notes[0])


async def test_a_dollar_budget_ends_the_talk_and_keeps_room_for_the_closing(world):
    prices = {"scripted": {"input": 10, "output": 10}}
    await world.start(panel(max_turns=100, closing="summary", budget={"usd": 0.05}), config={"prices": prices})
    world.numbered()
    talk = world.mention()
    status = await talk.ends()
    assert "the budget ran out. This panel may spend $0.05 a run" in status
    assert talk.turns[-1][0] == "Chair" and 0 < float(re.search(r"tokens · \$([\d.]+)", status)[1]) <= 0.05
