"""The verdict's card in Slack, updating it, and the team's own vote."""

import pytest

from bot.playground.fake_slack.workspace import MAYA, OMAR, OUTSIDER, YOU
from bot.threads import export
from tests.support.documents import pdf
from tests.support.scripted_model import Failure
from tests.support.verdicts import OFFSITE, posted, script_verdicts, tallies, tally_shows, with_a_verdict
from tests.support.world import Talk, body, buttons, held


def cards(talk):
    return [post for post in talk.posts if "**Question:**" in body(post)]


async def test_a_card_states_the_question_and_shows_what_each_reason_rests_on(world):
    await world.start(OFFSITE)
    reasons = [
        {"reason": "It fits.", "quote": "the hall seats 40", "source": "venue.pdf"},
        {"reason": "It is free.", "quote": "there is no charge", "source": "venue.pdf"},
    ]
    script_verdicts(world.model, "Lisbon", asked=["lisbon", "prague"], options=["Stay home"], reasons=reasons)
    venue = ("venue.pdf", pdf("Welcome.", "The hall seats 40."), "application/pdf")
    talk = world.mention("Lisbon or Prague?", files=[venue])
    await talk.ends()

    assert talk.turns[-1][1] == (
        "**Question:** Lisbon or Prague?\n\n**Recommendation:** Lisbon\n\n"
        "**A clear call.**\n\n"
        "**Why**\n- It fits. “The hall seats 40.” (`venue.pdf`, page 2)\n"
        "- It is free. _(the panel's own judgement; a quote given for this was not found)_\n\n"
        "**Best case against:** It rains.\n\n**What would change this:** A strike.\n\n**Next step:** Book it."
        "\n\n---\n\n"
        "**Assumptions:** Fares hold.\n\n**How the judges voted**\n- Lisbon — 3\n- Prague — 0\n- Stay home — 0\n\n"
        "_Unnamed judges voted, not the speakers. That is one model, asked three times._\n\n"
        "**Read whole:** `venue.pdf`"
    )
    [quote] = export.as_json(await world.log(talk))["runs"][0]["quotes"]
    [at] = quote["locations"]
    assert (quote["text"], at["source"], at["origin"]) == ("The hall seats 40.", "venue.pdf", "document")
    assert (at["passage"], at["place"]["page"]) == (2, 2)


async def test_deleting_the_question_reaches_the_stored_card(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world, "where do we hold the secret merger talks?")
    world.slack.edit(talk.channel, talk.ts, "@roundtable where do we meet?")
    await world.slack.until(lambda: "where do we meet?" in world.stored())
    talk.say("@roundtable why?")
    await talk.ends(run=2)
    assert "secret" not in world.stored() and "**Question:** where do we meet?" in world.model.calls[-1].user


async def test_people_have_one_vote_each_apart_from_the_panels(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    [tally], card = tallies(talk), talk.turns[-1]
    assert "username" not in tally
    assert buttons(tally) == ["Vote A: Lisbon", "Vote B: Prague", "Record decision", "Update the verdict"]

    for user, label in ((YOU, "Vote A: Lisbon"), (MAYA, "Vote B: Prague"), (YOU, "Vote B: Prague")):
        await talk.click(label, user=user)
    await talk.click("Vote A: Lisbon", user=OUTSIDER)
    await world.whispered(OUTSIDER, "Only people in the organisation")
    await tally_shows(talk, "A. Lisbon — *0*", "B. Prague — *2*")
    assert talk.turns[-1] == card and len(tallies(talk)) == 1
    for arguments, shown in (([], "- Maya: Prague"), (["--json"], '"name": "Maya",\n      "option": "Prague"')):
        program = await world.run("export", f"{talk.channel}:{talk.ts}", *arguments)
        assert await program.exit_status() == 0 and shown in program.output


async def test_a_vote_in_words_counts_before_the_card_and_after_it(world):
    await world.start(OFFSITE)
    root = world.slack.say("Where shall we go?")
    world.slack.say("I vote Prague", user=MAYA, thread=root)
    world.slack.say("I vote Prague", user=OUTSIDER, thread=root)
    script_verdicts(world.model)
    (talk := Talk(world.slack, root)).say("@roundtable Lisbon or Prague?")
    await talk.ends()
    await tally_shows(talk, "B. Prague — *1* (Maya)")

    calls, vote = len(world.model.calls), talk.say("+1 for Lisbon", user=OMAR)
    talk.say("@roundtable my vote is A", user=MAYA)
    await tally_shows(talk, "A. Lisbon — *2*", "B. Prague — *0*")
    await world.slack.until(lambda: talk.reactions(vote) == ["white_check_mark"])
    assert len(world.model.calls) == calls


@pytest.mark.slow
async def test_twenty_clicks_at_once_and_a_crash_leave_the_tally_right(world):
    first = await world.serve(OFFSITE)
    talk = await with_a_verdict(world)
    people = [world.slack.add_person(f"Voter {number}") for number in range(20)]
    await world.settled()
    world.slack.fail("chat.update", "stall")
    for label, voters in (("Vote A: Lisbon", people), ("Vote A: Lisbon", people[:3]), ("Vote B: Prague", people[:7])):
        for person in voters:
            await talk.click(label, user=person)
    await world.slack.until(lambda: not world.slack.unacked and '"voted"' in world.stored())  # Slack retries no click.
    await first.kill()
    await world.serve()

    await world.settled()
    await tally_shows(talk, "A. Lisbon — *13*", "B. Prague — *7*")
    assert len(tallies(talk)) == 1


async def test_an_update_votes_again_on_the_new_facts_with_no_new_debate(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await talk.click("Vote A: Lisbon", user=MAYA)
    await tally_shows(talk, "(Maya)")
    await talk.click("Update the verdict")
    await world.whispered(YOU, "Nothing has been added")
    old_card, old_tally, calls = cards(talk)[0], tallies(talk)[0], len(world.model.calls)

    talk.say("The Lisbon venue has burned down.", user=OMAR)
    script_verdicts(world.model, "Prague", "Prague", "Lisbon", options=["Vienna", "Go to Prague"], changed="No venue.")
    await talk.click("Update the verdict")
    assert "the vote was taken again" in await talk.ends(run=2)

    assert [call.schema for call in world.model.calls[calls:]] == ["options", *["ballot"] * 3, "write_up"]
    assert all("burned down" in call.user for call in world.model.calls[calls:])
    old, new = map(body, cards(talk))
    assert old.startswith("*Superseded.*") and cards(talk)[1]["ts"].replace(".", "") in old
    assert "**Question:** Lisbon or Prague for the offsite?\n\n**Recommendation:** Prague" in new
    assert "**What changed:** The recommendation was Lisbon. No venue." in new
    assert buttons(cards(talk)[0]) == buttons(tallies(talk)[0]) == []
    await tally_shows(talk, "A. Lisbon — *1* (Maya)", "C. Vienna — *0*", "carry over")

    clicks = [(old_tally, label) for label in ("Vote B: Prague", "Record decision", "Update the verdict")]
    for count, (message, label) in enumerate([*clicks, (old_card, "Share to channel")], 1):
        world.slack.click(talk.channel, message["ts"], label, MAYA, as_seen=message)
        await world.slack.until(lambda n=count: sum("superseded" in body(e) for e in world.slack.ephemerals) == n)
    assert len(talk.statuses) == 2 and world.slack.modal(MAYA) is None


async def test_a_follow_up_offers_an_update_and_one_that_is_stopped_or_fails_changes_nothing(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    talk.say("@roundtable Ann, what if we are sixty?")
    assert buttons(await posted(talk, "Point 2.")) == ["Update the verdict"]
    calls = len(world.model.calls)
    world.model.script(held(), Failure(400))
    await talk.click("Update the verdict")
    await world.called(calls + 1)
    talk.say("stop")
    await talk.ends(run=3)
    talk.say("@roundtable vote again")
    await talk.ends(run=4)
    assert "Superseded" not in body(cards(talk)[0]) and len(tallies(talk)) == 1

    talk.say("continue")
    await talk.ends(run=5)
    assert "The recommendation is still Lisbon." in body(cards(talk)[1])


@pytest.mark.parametrize("how", ["forgotten", "expired"])
async def test_the_buttons_of_an_erased_verdict_get_an_answer_and_never_reach_a_new_one(world, how):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    [old] = tallies(talk)
    await world.settled()
    if how == "expired":
        world.expire(talk)
    else:
        talk.say("@roundtable forget")
        await world.whispered(YOU, "erased")
    for user, label in ((MAYA, "Vote A: Lisbon"), (OMAR, "Record decision")):
        await talk.click(label, user=user)
        await world.whispered(user, "stored")

    talk.say("@roundtable Lisbon or Prague, then?")
    await talk.ends(run=2)
    world.slack.click(talk.channel, old["ts"], "Vote A: Lisbon", MAYA)
    await world.whispered(MAYA, "superseded")
