"""The team's typed votes: never guessed, in the order that they were sent, and as their messages read now."""

from bot.playground.fake_slack.workspace import MAYA, OMAR, YOU
from tests.support.verdicts import OFFSITE, script_verdicts, tallies, tally_shows, with_a_verdict
from tests.support.world import Talk, body, buttons, held


def offers(world, user):
    return [one for one in world.slack.ephemerals if one["visible_to"] == user and "Count this" in body(one)]


async def test_a_line_that_may_be_a_vote_gets_a_private_button_without_nagging(world):
    await world.start(OFFSITE)
    root = world.slack.say("Where shall we go?")
    world.slack.say("I vote Lisbon. Actually no, Prague", user=MAYA, thread=root)
    script_verdicts(world.model)
    (talk := Talk(world.slack, root)).say("@roundtable Lisbon or Prague?")
    await world.whispered(MAYA, "Count this as a vote for Lisbon or Prague?")
    calls = len(world.model.calls)
    for line in ("Prague for me", "Prague is lovely", "Is Lisbon far?"):
        talk.say(line, user=OMAR)
    talk.say("@roundtable I vote Lisbon, as long as it stays under 20k")
    await world.whispered(YOU, "Count this as a vote for Lisbon?")
    await world.whispered(OMAR, "Count this as a vote for Prague?")
    await tally_shows(talk, "A. Lisbon — *0*", "B. Prague — *0*")

    world.slack.click(talk.channel, offers(world, MAYA)[0]["ts"], "Vote B: Prague", MAYA)
    await tally_shows(talk, "B. Prague — *1* (Maya)")
    talk.say("As I said, I vote Prague", user=MAYA)
    await world.settled()
    assert [buttons(offer) for offer in offers(world, OMAR)] == [["Vote B: Prague"]]
    assert len(offers(world, MAYA)) == 1 and len(world.model.calls) == calls


async def test_an_edit_or_a_deletion_reaches_a_typed_vote(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    chat = talk.say("Let me think", user=MAYA)
    await talk.click("Vote A: Lisbon", user=OMAR)
    vote = talk.say("I vote Prague", user=OMAR)
    await tally_shows(talk, "A. Lisbon — *0*", "B. Prague — *1* (Omar)")
    world.slack.delete(talk.channel, vote)
    await tally_shows(talk, "A. Lisbon — *1* (Omar)", "B. Prague — *0*")
    world.slack.edit(talk.channel, chat, "I vote Prague")
    await tally_shows(talk, "B. Prague — *1* (Maya)")
    world.slack.edit(talk.channel, chat, "I vote Prague if it is cheap")
    await tally_shows(talk, "B. Prague — *0*")
    await world.whispered(MAYA, "Count this as a vote for Prague?")

    await talk.click("Vote B: Prague", user=MAYA)
    world.slack.edit(talk.channel, chat, "I vote Lisbon")
    await world.settled()
    await tally_shows(talk, "A. Lisbon — *1* (Omar)", "B. Prague — *1* (Maya)")


async def test_the_later_vote_wins_and_none_crosses_to_another_question(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await talk.click("Vote A: Lisbon", user=MAYA)
    talk.say("I vote Oslo", user=MAYA)
    await world.whispered(MAYA, "Count this as a vote for Lisbon or Prague?")
    script_verdicts(world.model, "Lisbon", options=["Oslo"])
    await talk.click("Update the verdict")
    await talk.ends(run=2)
    await tally_shows(talk, "A. Lisbon — *0*", "C. Oslo — *1* (Maya)")

    talk.say("I vote Lisbon", user=OMAR)
    script_verdicts(world.model, options=["Lisbon", "Oslo"])
    calls = len(world.model.calls)
    world.model.script(held())
    talk.say("@roundtable offsite: where do we open an office?")
    await world.called(calls + 1)
    talk.say("I vote Oslo")
    await world.whispered(YOU, "Count this as a vote for Oslo?")
    await talk.ends(run=3)
    await tally_shows(talk, "A. Lisbon — *0*", "B. Oslo — *1* (Jamie)")
    assert "C. Oslo — *1* (Maya)" in body(tallies(talk)[1])
