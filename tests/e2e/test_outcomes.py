"""How a decision turned out: the review, the command, and everywhere that the decision goes afterwards."""

import json
from datetime import date, timedelta

import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA, OMAR, YOU
from groupchat.catalog import builtin_panel
from tests.support.polls import CITIES, fill_in, home_of, warehouse_table
from tests.support.verdicts import (
    OFFSITE,
    answer_to,
    decide,
    open_form,
    posted,
    record,
    script_verdicts,
    with_a_verdict,
)
from tests.support.world import body, buttons, panel

ANSWERS = ["Held", "Mixed", "Reversed", "Review later"]


async def under_review(world):
    talk = await with_a_verdict(world)
    await record(talk, choice="Prague", reason="Trains.", owner=MAYA, review=str(date.today()))
    return talk, await posted(talk, "due for review")


async def prompt_for(world, text, talk=None):
    """The first turn's prompt for a new question, or for one in this thread."""
    await world.settled()
    before, runs = len(world.model.calls), len(talk.statuses) if talk else 0
    if talk:
        talk.say(f"@roundtable {text}")
    await (talk or world.mention(text)).ends(run=runs + 1)
    return next(call.user for call in world.model.calls[before:] if "<task>\nYou are" in call.user)


@pytest.mark.slow
async def test_a_review_asks_the_owner_and_the_outcome_goes_wherever_the_decision_does(world):
    await world.start(OFFSITE)
    talk, review = await under_review(world)
    assert "Maya, how did it turn out?" in body(review) and buttons(review)[:4] == ANSWERS
    await world.settled()
    assert "Review the decision" in await home_of(world, MAYA)
    assert "Review the decision" not in await home_of(world, OMAR)

    await fill_in(talk, "Mixed", MAYA, note="Half fell ill.", **{"assumption-0": "Did not come true"})
    told = body(await posted(talk, "Outcome given by Maya"))
    assert "*Outcome:* Mixed. Half fell ill." in told and "Did not come true: Fares hold." in told
    await world.settled()
    assert not any("Held" in buttons(post) for post in talk.posts)

    home = await home_of(world, MAYA)
    assert "Review the decision" not in home and "Half fell ill." in home
    assert "Decided (mixed): Prague" in await home_of(world, YOU)
    found = await answer_to(world, "decisions ill")
    assert "Outcome: Mixed. Half fell ill." in found and "Against Lisbon: It rains." in found
    related = await prompt_for(world, "Prague again for the next offsite?")
    assert "Outcome: Mixed. Half fell ill." in related and "Did not come true: Fares hold." in related
    talk.say("@roundtable export")
    [file] = (await world.slack.until(lambda: [post["files"] for post in talk.posts if post.get("files")]))[0]
    assert "- Outcome: Mixed. Half fell ill." in world.slack.file_content(file["id"]).decode()


@pytest.mark.slow
async def test_a_plain_reply_under_a_review_is_offered_the_buttons_even_after_retention(world):
    await world.start(OFFSITE)
    talk, _ = await under_review(world)
    await world.settled()
    world.expire(talk)
    calls = len(world.model.calls)
    talk.say("41% cancelled: so we reversed it", user=MAYA)
    await world.whispered(MAYA, "To record how this decision turned out")
    talk.say("It was the rain.", user=MAYA)
    await world.settled()
    [offer] = world.slack.ephemerals
    world.slack.click(GENERAL, offer["ts"], "Reversed", MAYA)
    await world.slack.until(lambda: world.slack.modal(MAYA))
    await world.slack.submit({}, MAYA)

    await posted(talk, "*Outcome:* Reversed. 41% cancelled: so we reversed it")
    assert len(world.model.calls) == calls
    assert "Outcome: Reversed. 41% cancelled" in await prompt_for(world, "Prague for the next offsite?")


@pytest.mark.slow
async def test_a_review_can_be_put_off(world):
    await world.start(OFFSITE)
    talk, _ = await under_review(world)
    assert "after today" in (await fill_in(talk, "Review later", MAYA, review=str(date.today())))["review"]
    later = date.today() + timedelta(14)
    await world.slack.submit({"review": str(later)}, MAYA)
    amended = body(await posted(talk, f"Review on {later.day} {later:%B %Y}"))
    await world.settled()
    assert "Reason:* Trains." in amended and "Owner: Maya" in amended
    assert not any("Held" in buttons(post) for post in talk.posts)
    assert "Review the decision" not in await home_of(world, MAYA)
    assert f"review:{GENERAL}:{talk.ts}" in world.stored()


@pytest.mark.slow
async def test_an_amendment_under_a_review_takes_over_its_question(world):
    await world.start(OFFSITE)
    talk, _ = await under_review(world)
    await record(talk, label="Amend", owner=OMAR)
    await world.settled()
    [asking] = [post for post in talk.posts if "Held" in buttons(post)]
    assert "Omar, how did it turn out?" in body(asking)


async def test_the_command_works_at_any_time_and_an_edit_or_a_later_one_takes_its_place(world):
    await world.start(OFFSITE)
    assert "No decision is recorded" in await answer_to(world, "outcome: held")
    talk = await decide(world, "Zendesk, review in 3 months")
    first = talk.say("@roundtable outcome: *Held*, so far <!channel>")
    await posted(talk, "*Outcome:* Held. so far")
    world.slack.edit(GENERAL, first, "@roundtable outcome: mixed - it is slow")
    await posted(talk, "*Outcome:* Mixed. it is slow")
    await world.settled()
    assert "so far" not in "".join(talk.notes) and f"review:{GENERAL}:{talk.ts}" in world.stored()

    talk.say("@roundtable outcome: we dropped it", user=OMAR)
    form = await open_form(talk, "Reversed", OMAR)
    assert form["note"]["initial_value"] == "we dropped it"
    await world.slack.submit({}, OMAR)
    await posted(talk, "Outcome given by Omar")
    await posted(talk, "A later outcome has been recorded")
    await world.settled()
    assert f"review:{GENERAL}:{talk.ts}" not in world.stored(), "a reversed decision needs no review"
    assert not world.model.calls


async def test_its_own_thread_knows_a_decision_and_its_outcome_even_after_retention(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    talk.say("@roundtable decided: Porto after all")
    await posted(talk, "Recorded by")
    assert "Decision: Porto after all" in await prompt_for(world, "how did our decision turn out?", talk)
    talk.say("@roundtable outcome: reversed, no flights")
    await posted(talk, "Outcome given by")
    prompt = await prompt_for(world, "and now?", talk)
    assert prompt.count("Decision: Porto after all") == 1 and "Outcome: Reversed. no flights" in prompt
    await world.settled()
    world.expire(talk)
    assert "Outcome: Reversed. no flights" in await prompt_for(world, "how did it turn out?", talk)


async def test_a_discussion_that_was_given_a_decision_gets_its_outcome_with_the_next_follow_up(world):
    await world.start(OFFSITE)
    old = await decide(world, "the offsite is in Porto")
    talk = await with_a_verdict(world)
    old.say("@roundtable outcome: reversed, no flights")
    await posted(old, "Outcome given by")
    prompt = await prompt_for(world, "why?", talk)
    assert prompt.count("Decision: the offsite is in Porto") == 1 and "no flights" in prompt


@pytest.mark.slow
async def test_another_choice_after_an_outcome_is_a_new_decision_that_replaces_it(world):
    await world.start(OFFSITE)
    talk, _ = await under_review(world)
    talk.say("@roundtable outcome: mixed")
    talk.say("@roundtable decided: Oslo")
    new = body(await posted(talk, "*Decision:* Oslo"))
    await posted(talk, "Replaced by: ")
    assert "Replaces: " in new and "Outcome" not in new and "Trains" not in new and "No review date" in new
    talk.say("@roundtable outcome: held")
    assert "*Decision:* Oslo" in body(await posted(talk, "Outcome given by Jamie, ") and await posted(talk, "Held."))


async def test_a_decision_in_another_thread_can_replace_it_until_that_one_is_deleted(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    old = await decide(world, "the helpdesk is Zendesk, review in 3 months")
    new = await decide(world, "move to Freshdesk")
    form = await open_form(new, "Amend")
    [_, option] = form["replaces"]["options"]
    await world.slack.submit({"replaces": option["value"]})
    await posted(old, "Replaced by: ")
    await world.settled()
    assert f"review:{GENERAL}:{old.ts}" not in world.stored()
    assert "Replaced by: " in await answer_to(world, "decisions zendesk")
    prompt = await prompt_for(world, "should we renew the helpdesk?")
    assert "Replaced by: the decision of" in prompt and "Decision: move to Freshdesk" in prompt

    await new.click("Delete")
    await world.slack.until(lambda: "Replaced by" not in "".join(old.notes))
    await world.settled()
    assert f"review:{GENERAL}:{old.ts}" in world.stored()


async def test_a_decision_keeps_the_figures_on_which_the_others_lost(world):
    await world.start({**OFFSITE, "table": True})
    script_verdicts(world.model, "Brno", options=CITIES, table=warehouse_table())
    talk = world.mention(
        "Leipzig, Poznan or Brno? Cost 40%, reach 35%, hiring 25%: 1.10M, 0.78M, 0.86M; 88%, 61%, 70%."
    )
    await talk.ends()
    await record(talk, own="Brno, as Leipzig is full")
    kept = body(talk.posts[-1])
    assert "Against Leipzig: Cost (40%): 1.10M (Poznan: 0.78M)" in kept
    assert "Against Poznan: Reach, % (35%): 61 (Leipzig: 88)" in kept and "Against Brno" not in kept


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Lisbon, owner @Maya and review in 2 weeks", 14),
        ("Lisbon, review the figures first; review in 3 days", 3),
        ("Lisbon, review in 3 days and review the figures first", 3),
        ("Lisbon, review tomorrow and owner @Maya", 1),
    ],
)
async def test_a_review_date_is_found_among_other_clauses(world, text, days):
    await world.start(OFFSITE)
    talk, due = await decide(world, text), date.today() + timedelta(days)
    assert f"Review on {due.day} {due:%B %Y}" in talk.notes[0]
    await world.settled()
    assert not world.slack.ephemerals


async def test_a_review_date_after_a_clause_that_is_none(world):
    await world.start(OFFSITE)
    talk = await decide(world, "Lisbon, review the figures first; review on 31st Oct")
    assert "Review on 31 October" in talk.notes[0]


async def test_a_search_in_ordinary_words_offers_the_nearest(world):
    await world.start(OFFSITE)
    await decide(world, "the helpdesk is Zendesk")
    offered = await answer_to(world, "What did we decide about the ticketing tool?")
    assert "the closest and the latest" in offered and "Zendesk" in offered


@pytest.mark.slow
async def test_the_operator_gets_outcomes_in_both_exports_even_after_retention(world):
    await world.start(OFFSITE)
    talk = await decide(world, "Zendesk")
    talk.say("@roundtable outcome: held, no complaints")
    await posted(talk, "Outcome given by")
    await world.settled()
    world.expire(talk)
    for arguments in (("decisions", "--json"), ("export", f"{GENERAL}:{talk.ts}", "--json")):
        program = await world.run(*arguments)
        assert await program.exit_status() == 0
        printed = json.loads(program.output)
        [decision] = printed if isinstance(printed, list) else printed["decisions"]
        assert [(one["result"], one["note"]) for one in decision["outcomes"]] == [("held", "no complaints")]


@pytest.mark.slow
async def test_a_new_question_goes_before_forty_reviews(world):
    worker = await world.serve(panel(max_turns=1))
    talks = [await decide(world, f"plan {number}, review tomorrow") for number in range(40)]
    await world.settled()
    await worker.kill()

    def reviews():
        return [post for talk in talks for post in talk.posts if "due for review" in body(post)]

    world.numbered()
    await world.serve(panel(max_turns=1), ROUNDTABLE_PACE_SLACK="on", **world.clock_off_by(3 * 86_400))
    await world.slack.until(reviews)
    await (asked := world.mention("should we launch?")).ends()
    assert sum(float(post["ts"]) < float(asked.posts[-1]["ts"]) for post in reviews()) < 15
    await world.slack.until(lambda: len(reviews()) == 40, timeout=90)


async def test_home_gives_the_answer_that_solve_worked_out(world):
    await world.start(builtin_panel("solve").model_dump(mode="json", exclude_unset=True, by_alias=True) | {"pace": 0})
    approved = '{"criteria": [{"met": true}, {"met": true}]}'
    world.model.script("Multiply them.", "```python\nprint(6 * 7)\n```", approved, "It is 42.")
    await world.mention("solve: six times seven?").ends()
    home = await home_of(world, YOU)
    assert "It is 42." in home and "stop condition" not in home
