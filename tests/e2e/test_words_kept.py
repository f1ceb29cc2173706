"""What people write reaches the thread and the panel whole."""

import html

import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA, YOU
from tests.support.scripted_model import Failure, Reply
from tests.support.world import Talk, body, held, panel, speaker


async def test_an_edited_reply_that_begins_with_a_panels_name_is_read_whole(world):
    await world.start(panel())
    talk = await world.midway(held(), held())
    ts = talk.say("@roundtable Debate is fine")
    await world.called(3)
    world.slack.edit(GENERAL, ts, "@roundtable Debate: pointless")
    assert "\nDebate: pointless\n" in (await world.called(4)).user

    talk = await world.midway(held(), text="trio: do we launch?")
    world.slack.edit(GENERAL, talk.ts, "@roundtable trio: do we launch in May?")
    assert "<topic>\ndo we launch in May?" in (await world.called(7)).system


async def test_a_panels_name_that_is_the_subject_stays_in_the_topic(world):
    await world.start(panel("debate", max_turns=1))
    world.numbered()
    for text, topic in (("Debate wastes time", "Debate wastes time"), ("debate is it wise?", "is it wise?")):
        await world.mention(text).ends()
        assert f"<topic>\n{topic}\n" in world.model.calls[-1].system


@pytest.mark.parametrize(("word", "count"), [("word", 1300), ("R&D<", 1300)], ids=["plain", "escaped"])
async def test_a_long_topic_by_slash_command_is_posted_whole(world, word, count):
    await world.start(panel(max_turns=1))
    world.numbered()
    topic = " ".join(f"{word}{number:04}" for number in range(count))
    await world.slack.command(topic, user=MAYA)
    [root] = world.slack.messages()
    talk = Talk(world.slack, root["ts"])
    await talk.ends()
    assert html.unescape(" ".join(talk.notes)).split() == f"*Maya* asked: {topic}".split()
    assert len(talk.notes) == 1 or word != "word"


async def test_slash_answers_are_sections_and_say_when_they_do_not_fit(world):
    await world.start(panel())
    for text in ("help", "panels", "usage", "pause", "x" * 12_100, "y " * 15_000):
        answer = await world.slack.command(text)
        assert {block["type"] for block in answer["blocks"]} <= {"section", "context"} and "**" not in body(answer)
        assert ("does not fit" in body(answer)) == text.startswith("y")
    assert len(world.slack.ephemerals) == 6


async def test_a_question_typed_into_the_form_is_shown_or_handed_back(world):
    await world.start(panel())
    slack = world.slack
    talk = Talk(slack, slack.say("Churn is at 9%"))
    world.model.script(held())
    for question in ("Is that normal?", "And last year?"):
        slack.shortcut(GENERAL, talk.ts, user=MAYA)
        await slack.until(lambda: slack.modal(MAYA))
        await slack.submit({"question": question}, user=MAYA)
        await world.called(1)
    assert body(talk.posts[0]) == "**Maya** asked: Is that normal?"
    await world.whispered(MAYA, "And last year?")


async def test_each_opening_is_posted_as_it_is_written_and_the_rest_take_in_a_reply(world):
    await world.start(panel(opening="blind", max_turns=4))
    world.model.respond = lambda call: (
        f"{speaker(call)} knows." if "forbid" in call.prompt else "Go." if speaker(call) == "Ann" else held()
    )
    talk = world.mention()
    await talk.has_turns(1)
    talk.say("Ann, our contracts forbid it", user=YOU)
    await talk.ends()
    assert [text for _, text in talk.turns] == ["Go.", "Bob knows.", "Cy knows.", "Ann knows."]
    assert ["Go." in call.user for call in world.model.calls] == [False] * 5 + [True]


async def test_continue_after_the_closings_last_call_failed_makes_only_that_call(world):
    await world.start(panel(closing="verdict"))
    world.model.script("One.", "Two.", "Three.", "- May\n- June", "May", "May", "June", Failure(401), "{}")
    talk = world.mention()
    await talk.ends()
    await world.stop()
    await world.start()
    talk.say("continue")
    assert "3 turns" in await talk.ends(run=2)
    assert [name for name, _ in talk.turns] == ["Ann", "Bob", "Cy", "Chair"] and "May — 2" in talk.turns[-1][1]


async def test_what_was_said_after_the_failure_is_answered_before_the_closing(world):
    await world.start(panel(max_turns=1, closing="summary"))
    world.model.script("May.", Failure(401), "June, then.", "June.")
    talk = world.mention()
    await talk.ends()
    talk.say("Our contracts forbid May.", user=MAYA)
    talk.say("continue")
    await talk.ends(run=2)
    assert talk.turns == [("Ann", "May."), ("Bob", "June, then."), ("Chair", "June.")]
    assert "forbid May" in world.model.calls[2].user


async def test_what_an_agent_writes_along_with_its_calls_is_shown_once(world):
    await world.start(panel("maths", [{"name": "Ann", "instructions": "Add.", "tools": ["python"]}], max_turns=1))
    world.model.script(Reply("I assume 8%.", calls=[("python", {"code": "1"}), ("python", {"code": "2"})]), "So 3.")
    talk = world.mention()
    await talk.ends()
    assert ["I assume 8%." in note for note in talk.notes] == [True, False] and talk.turns == [("Ann", "So 3.")]
