"""Ordinary words work in every phase: in a pause, at a question or an approval, after a failure, and atop a DM."""

import json

import pytest

from bot.playground.fake_slack.workspace import MAYA, YOU
from bot.threads import view
from tests.support.scripted_model import Failure, Reply, personas
from tests.support.world import Talk, body, buttons, held, panel, speaker

QUESTION = "What does the xyzzy licence cost?"
ASKS = f"It depends.\nASK: {QUESTION}"
ASKING = panel("duo", ["Ann", "Bob"], max_turns=3, max_questions=1, closing="summary")
CODER = panel(
    agents=[{"name": "Coder", "instructions": "Compute.", "tools": ["python"]}], max_turns=1, max_tool_calls=1
)
APPROVALS = {"sandbox": {"approval": True}}
ROLE_PLAY = panel(agents=["Ann", {"name": "Buyer", "seat": "person"}], max_turns=3)
REFUSED_KEY = Failure(401, {"error": {"message": "No.", "code": "invalid_api_key"}})


def request(action, **fields):
    return {"about": "this chat", "action": action, **fields}


def remark(**fields):
    return {"about": "the subject", "action": "nothing", **fields}


def reads(world, readings, framing=None):
    """Has the model read each of these replies in this way. Its reading of any other is unusable."""

    def understand(call):
        if call.schema == "framing":
            return framing
        return next((reading for reply, reading in readings.items() if reply in call.user), None)

    world.model.understand = understand


def order(talk):
    return [name for name, _ in talk.turns]


def direct(world, text):
    channel = world.slack.dm()
    return Talk(world.slack, world.slack.say(text, channel=channel), channel)


def computes(amount):
    return Reply(calls=[("python", {"code": f"{amount} * 2"})])


async def noted(talk, text):
    await talk.slack.until(lambda: any(text in note for note in talk.notes))


async def press_in_private(world, talk, text, label):
    await world.whispered(YOU, text)
    hint = [one for one in world.slack.ephemerals if text in body(one)][-1]
    world.slack.click(talk.channel, hint["ts"], label)


async def paused(world, **config):
    await world.start(panel(), config=config)
    world.numbered()
    talk = await world.midway()
    talk.say("pause")
    await noted(talk, "Paused.")
    return talk


async def asked(world, **config):
    """A discussion that waits for the answer to Ann's question."""
    await world.start(ASKING, config=config)
    world.model.script(ASKS, "Two.")
    world.numbered()
    talk = world.mention()
    await noted(talk, "the panel asks")
    return talk


async def failed(world):
    await world.start(panel())
    world.model.script("One.", REFUSED_KEY)
    world.numbered()
    talk = world.mention()
    assert "it failed" in await talk.ends()
    return talk


# In a pause.


async def test_a_pause_is_one_line_at_the_end_of_the_thread_with_its_button(world):
    talk = await paused(world)
    assert talk.notes == ["Paused. Write `continue` to go on."] and buttons(talk.messages[-1]) == ["Continue"]
    await talk.click("Continue")
    assert "all turns taken" in await talk.ends()
    await world.slack.until(lambda: not any(map(buttons, talk.posts)))


@pytest.mark.parametrize(
    ("line", "reading", "speakers"),
    [
        ("ok go ahead", request("resume"), ["Ann", "Bob", "Cy"]),
        ("add a lawyer", request("add_seat", role="lawyer"), ["Ann", "Lawyer", "Ann", "Bob", "Cy"]),
    ],
)
async def test_what_is_asked_for_in_a_pause_is_done(world, line, reading, speakers):
    talk = await paused(world)
    reads(world, {line: reading})
    talk.say(line)
    await talk.ends()
    assert order(talk) == speakers and "The panel is paused" in world.model.steering_calls[0].user


@pytest.mark.parametrize("steering", [True, False])
async def test_a_reply_that_is_not_understood_in_a_pause_gets_the_button(world, steering):
    talk = await paused(world, steering=steering)
    talk.say("ok go ahead")
    await press_in_private(world, talk, "Still paused", "Continue")
    assert "all turns taken" in await talk.ends() and len(world.model.steering_calls) == steering


async def test_talk_in_a_pause_is_reminded_once(world):
    talk = await paused(world)
    reads(world, {"revenue": remark()})
    for line in ("Our revenue is 40k", "and revenue is growing"):
        talk.say(line)
        await world.settled()
    await world.whispered(YOU, "Still paused")
    assert len(world.slack.ephemerals) == 1 and "Paused" in talk.status


async def test_a_request_to_go_on_does_not_end_a_pause_that_came_after_it(world):
    talk = await paused(world)
    reads(world, {"off you go": (reading := held(json.dumps(request("resume"))))})
    talk.say("off you go")
    await world.model.until(lambda: world.model.steering_calls)
    talk.say("pause", user=MAYA)
    await world.whispered(MAYA, "paused already")
    reading.hold.set()
    await world.settled()
    assert "Paused" in talk.status and order(talk) == ["Ann"]


# At a question.


async def test_asking_for_time_has_the_panel_wait_and_the_answer_then_counts(world):
    talk = await asked(world)
    reads(world, {"five minutes": request("pause"), "9k a year": remark(answers=True)})
    talk.say("give me five minutes to look it up")
    await noted(talk, "Paused for Jamie")
    await world.settled()
    assert len(world.model.calls) == 2
    talk.say("It is 9k a year")
    await talk.ends()
    assert QUESTION not in talk.turns[-1][1]
    assert all(
        "has asked people a question" in one.user and "xyzzy" not in one.prompt for one in world.model.steering_calls
    )


async def test_never_mind_at_a_question_stops(world):
    talk = await asked(world)
    reads(world, {"never mind": request("stop")})
    talk.say("never mind, end this please")
    assert "stopped" in await talk.ends() and len(world.model.calls) == 2


async def test_a_reply_that_is_no_answer_leaves_the_question_open_and_it_ends_on_the_card(world):
    talk = await asked(world)
    reads(world, {"no idea": remark(answers=False), "one moment": request("pause")})
    talk.say("one moment while I ask")
    await noted(talk, "Paused for Jamie")
    talk.say("no idea, finance would know")
    await world.whispered(YOU, "still waiting for the answer")
    assert len(world.model.calls) == 2
    await press_in_private(world, talk, "still waiting for the answer", "Go on without it")
    await talk.ends()
    assert talk.turns[-1][1].endswith(f"**It went on without an answer to**\n- {QUESTION}")


async def test_an_agent_answers_a_question_back_and_the_panel_then_asks_again(world):
    talk = await asked(world)
    reads(world, {"which licence": remark(answers=False, to="Ann"), "9k": remark(answers=True)})
    talk.say("which licence does Ann mean?")
    await world.slack.until(lambda: sum("the panel asks" in note for note in talk.notes) == 2)
    assert order(talk) == ["Ann", "Bob", "Ann"] and buttons(talk.messages[-1]) == ["Go on without it"]
    talk.say("9k")
    await talk.ends()
    assert QUESTION not in talk.turns[-1][1]


async def test_a_reply_on_something_else_does_not_close_a_question_that_is_yet_to_be_put(world):
    await world.start(ASKING)
    reads(world, {"deadline": remark(answers=False)})
    world.model.script(ASKS, held(), "Two.")
    talk = world.mention()
    await world.called(2)
    talk.say("mind the deadline")
    await noted(talk, QUESTION)


@pytest.mark.parametrize("steering", [True, False])
async def test_a_reply_that_no_model_has_understood_is_the_answer(world, steering):
    talk = await asked(world, steering=steering)
    talk.say("9k")
    await talk.ends()
    assert QUESTION not in talk.turns[-1][1]


# The table.


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("wait", "Paused for Jamie"),
        ("summary", "Summary so far"),
        ("finish", "wrapped up"),
        ("cancel", "Stopped"),
        ("abort", "Stopped"),
    ],
)
async def test_the_obvious_single_words_need_no_model_to_be_understood(world, word, shown):
    await world.start(panel(), config={"steering": False, "framing": False})
    world.numbered()
    talk = await world.midway()
    talk.say(word)
    await world.slack.until(lambda: any(shown in body(post) for post in talk.posts))
    assert not world.model.small_calls


async def test_a_command_that_is_also_in_the_question_is_a_reply_with_a_private_button(world):
    await world.start(panel())
    talk = await world.midway(held(), text="should we pause hiring?")
    talk.say("can we pause")
    assert "can we pause" in (await world.called(3)).user
    await press_in_private(world, talk, "I took that as a reply", "Pause")
    await noted(talk, "Paused.")


async def test_a_command_that_changes_nothing_says_why(world):
    await world.start(panel())
    talk = await world.midway()
    talk.say("continue")
    await world.whispered(YOU, "It is not paused")


@pytest.mark.parametrize(
    ("line", "told"), [("👎", "from an emoji"), (":-1:", "from an emoji"), ("cancel", "No discussion is running")]
)
async def test_after_the_end_a_thumb_down_or_cancel_is_neither_thanks_nor_a_follow_up(world, line, told):
    await world.start(panel(max_turns=1))
    world.model.script("One.")
    await (talk := world.mention()).ends()
    said = talk.say(f"@roundtable {line}")
    await world.whispered(YOU, told)
    await world.settled()
    assert talk.reactions(said) == [] and len(talk.statuses) == 1


# Whom it is to.


@pytest.mark.parametrize(
    ("line", "reading", "steering"),
    [
        ("I want to hear Cy on cost", remark(to="Cy"), True),
        ("what does Cy think about cost?", remark(), True),
        ("what does Cy think about cost?", None, False),
    ],
)
async def test_the_agent_who_is_asked_speaks_next(world, line, reading, steering):
    await world.start(panel(max_turns=2), config={"steering": steering})
    reads(world, {line: reading})
    world.numbered()
    talk = await world.midway()
    talk.say(line)
    await talk.ends()
    assert order(talk) == ["Ann", "Cy"]


@pytest.mark.parametrize(("line", "to"), [("does anyone disagree with Cy?", ""), ("I disagree", "Cy")])
async def test_a_reply_is_not_put_to_an_agent_whom_it_only_mentions_or_does_not_mention(world, line, to):
    await world.start(panel(max_turns=2))
    reads(world, {"disagree": remark(to=to)})
    world.numbered()
    talk = await world.midway()
    talk.say(line)
    await talk.ends()
    assert order(talk) == ["Ann", "Bob"]


@pytest.mark.parametrize("names", [("Bob", "Cy"), ("Chair", "Cy"), ("Cy", "Chair", "Ann")])
async def test_follow_ups_to_several_agents_a_moment_apart_are_all_answered(world, names):
    await world.start(panel(max_turns=1, closing="summary"))
    world.numbered()
    await (talk := world.mention()).ends()
    world.model.script(*(held() for _ in names[1:]))
    for count, name in enumerate(names, 3):
        talk.say(f"@roundtable {name}, why?")
        await world.called(count)
    await talk.ends(run=2)
    assert order(talk)[2:] == list(names)


async def test_a_follow_up_that_the_next_one_overtakes_is_answered_too(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    await (talk := world.mention()).ends()
    talk.say("@roundtable Bob, why?", deliver=False)
    talk.say("@roundtable Cy, when?")
    await talk.ends(run=2)
    assert order(talk) == ["Ann", "Cy", "Bob"] and world.model.calls[-1].user.count("Bob, why?") == 1


async def test_a_new_seat_speaks_next_though_replies_have_used_up_the_redos(world):
    await world.start(panel())
    reads(world, {"add a lawyer": request("add_seat", role="Lawyer")})
    world.numbered()
    talk = await world.midway(held(), held())
    talk.say("We have 5k.")
    await world.called(3)
    talk.say("add a lawyer")
    await talk.ends()
    assert talk.notes == ["Lawyer joins the panel, and speaks next."] and order(talk)[:2] == ["Ann", "Lawyer"]


async def test_a_new_seat_during_the_openings_is_not_said_to_speak_next(world):
    await world.start(panel(opening="blind"))
    world.model.respond = lambda call: held()
    talk = world.mention()
    await world.called(3)
    talk.say("get a lawyer in here")
    await noted(talk, "Lawyer joins the panel, and speaks after the openings.")


# At an approval.


@pytest.mark.parametrize(("steering", "reading"), [(True, remark(answers=True)), (True, remark()), (False, None)])
async def test_a_correction_takes_down_the_call_and_it_is_proposed_again(world, steering, reading):
    await world.start(CODER, config=APPROVALS | {"steering": steering})
    reads(world, {"make it 50": reading})
    world.model.script(computes(500), computes(50), "It is 100.")
    talk = world.mention()
    await noted(talk, "500 * 2")
    talk.say("No wait, make it 50")
    await noted(talk, "with:\n```python\n50 * 2")
    await world.slack.until(lambda: sum("Approve" in buttons(post) for post in talk.posts) == 1)
    assert any("Withdrawn, because Jamie replied." in note for note in talk.notes)
    await talk.click("Approve")
    await talk.ends()
    results = [result.partition("<task>")[0] for result in world.model.calls[-1].results[1:]]
    assert [result.strip()[-3:] for result in results] == ["100"]


async def test_no_reading_of_a_reply_approves_a_call(world):
    await world.start(CODER, config=APPROVALS)
    reads(world, {"sure, do it": request("resume"), "lunch": remark()})
    world.model.script(computes(500))
    talk = world.mention()
    await noted(talk, "500 * 2")
    talk.say("off to lunch", user=MAYA)
    talk.say("sure, do it")
    await world.whispered(YOU, "Only its buttons settle it")
    await world.settled()
    assert "Waiting for approval" in talk.status and len(world.model.calls) == 1


# After a failure, and in an outage.


@pytest.mark.parametrize(
    "line", ["try again", "@roundtable try again", "key is fixed, go", "@roundtable key is fixed, go", None]
)
async def test_any_way_to_ask_for_another_try_takes_up_the_run(world, line):
    talk = await failed(world)
    reads(world, {"key is fixed": request("resume")})
    talk.say(line) if line else await talk.click("Try again")
    assert "all turns taken" in await talk.ends(run=2) and order(talk) == ["Ann", "Bob", "Cy"]
    assert "Respond to what the people" not in world.model.calls[2].user


async def test_talk_after_a_failure_opens_nothing_and_a_follow_up_does_not_lose_the_run(world):
    talk = await failed(world)
    reads(world, {"lunch": remark(), "why so sure": remark()})
    talk.say("off to lunch", user=MAYA)
    await world.model.until(lambda: world.model.steering_calls)
    await world.settled()
    assert len(talk.statuses) == 1 and not world.slack.ephemerals
    talk.say("@roundtable Ann, why so sure?")
    assert "follow-up" in await talk.ends(run=2) and world.model.calls[-1].user.count("why so sure") == 1
    talk.say("@roundtable continue")
    await talk.ends(run=3)
    assert order(talk) == ["Ann", "Ann", "Bob", "Cy"]


async def test_a_reply_that_cannot_be_read_after_a_failure_gets_the_button(world):
    talk = await failed(world)
    world.model.understand = lambda call: REFUSED_KEY
    talk.say("one more go")
    await press_in_private(world, talk, "still broken off", "Try again")
    assert "all turns taken" in await talk.ends(run=2)


async def test_continue_does_not_wait_for_the_reading_of_an_earlier_reply_which_is_still_paid_for(world):
    talk = await failed(world)
    world.model.understand = lambda call: held()
    talk.say("is it back?")
    await world.model.until(lambda: world.model.steering_calls)
    talk.say("continue")
    await talk.ends(run=2)
    log = await world.log(talk)
    assert [event.type for event in log].count("call_started") == [event.type for event in log].count("call_ended")
    await world.model.until(lambda: world.model.steering_calls[0].closed_early)


async def test_a_question_whose_reading_failed_with_its_run_is_read_again(world):
    await world.start()
    world.model.understand, world.model.respond = lambda call: REFUSED_KEY, lambda call: REFUSED_KEY
    talk = world.mention("Which status is Too Many Requests?")
    assert "it failed" in await talk.ends()
    reads(world, {}, framing={"kind": "answer"})
    world.model.respond = lambda call: "429."
    talk.say("continue")
    assert "Short answer" in await talk.ends(run=2) and talk.turns == [("Answer", "429.")]


async def test_an_outage_gets_one_line_with_a_button_in_every_thread_that_it_holds_up(world, monkeypatch):
    monkeypatch.setattr(view, "_WORTH_A_LINE", 1)
    await world.start(panel(max_turns=2))
    world.model.script("One.", Failure(429, headers={"Retry-After": "2"}))
    world.numbered()
    first = world.mention()
    await noted(first, "The panel is held up")
    assert buttons(first.messages[-1]) == ["Stop"]
    await noted(second := world.mention(), "The panel is held up")
    for talk in (first, second):
        assert "all turns taken" in await talk.ends()
        await world.slack.until(lambda talk=talk: not any(map(buttons, talk.posts)))
        assert talk.notes == ["The panel was held up here for a while."]


# The question.


@pytest.mark.parametrize("start", ["", "trio: "])
async def test_roles_in_any_words_are_seated_on_a_default_or_a_named_panel(world, start):
    await world.start(panel())
    reading = held(json.dumps({"kind": "answer", "roles": ["legal", "finance"], "people": ["Maya"], "above": True}))
    reads(world, {}, framing=reading)
    world.model.script(personas("Legal", "Finance"))
    world.numbered()
    talk = world.mention(f"{start}have legal and finance discuss whether to sign that, and ask Maya")
    await world.slack.until(lambda: "*Trio* · Ann, Bob, Cy\nReading the question" in talk.status)
    reading.hold.set()
    await talk.ends()
    assert order(talk)[:2] == ["Legal", "Finance"] and "will not speak for Maya" in talk.notes[0]
    setup = [event.setup for event in await world.log(talk) if event.type == "cast"][-1]
    assert (setup.people, setup.above, len(world.model.small_calls)) == (("Maya",), True, 1)


@pytest.mark.parametrize(
    ("topic", "options"), [("Lieber mieten statt kaufen?", ["mieten", "kaufen"]), ("Sign or not?", [])]
)
async def test_the_reading_decides_whether_there_are_options_for_a_table(world, topic, options):
    await world.start(panel(max_turns=1, closing="verdict", table=True))
    reads(world, {}, framing={"options": options})
    world.model.respond = lambda call: held()
    world.mention(topic)
    assert ((await world.called(1)).asks_for == "table") == bool(options)


async def test_people_still_pick_the_speakers_of_a_cast_on_a_manual_panel(world):
    await world.start(panel(selection="manual"))
    reads(world, {}, framing={"roles": ["CFO", "buyer"]})
    world.model.script(personas("CFO", "Buyer"), "Too dear.")
    talk = world.mention("sign? with a CFO and a buyer")
    await talk.click("Buyer")
    await world.slack.until(lambda: talk.notes.count("Who speaks next?") == 1 and len(talk.notes) == 2)
    assert order(talk) == ["Buyer"]


# At the top of a direct message.


@pytest.mark.parametrize(
    ("keys", "first", "line", "reading"),
    [
        (CODER, computes(5), "approve", None),
        (panel(), held(), "two more rounds", None),
        (panel(), held(), "keep at it a little longer", request("more_turns")),
        (ROLE_PLAY, "Your offer?", "I can go to 40k", remark(answers=True)),
        (ROLE_PLAY, "Your offer?", "Decided to go elsewhere, sorry", None),
    ],
)
async def test_a_line_for_the_running_discussion_starts_no_other_and_is_told_where_to_go(
    world, keys, first, line, reading
):
    await world.start(keys, config=APPROVALS)
    reads(world, {line: reading})
    world.model.script(first)
    running = direct(world, "what should we do?")
    await world.called(1)
    await world.slack.until(lambda: running.notes or (isinstance(first, Reply) and first.hold))
    await noted(stray := direct(world, line), "Write it as a reply in its thread")
    assert running.ts.replace(".", "") in stray.notes[0] and not stray.statuses and len(world.model.calls) == 1


async def test_a_new_question_beside_a_running_discussion_starts_and_so_can_one_that_was_mistaken(world):
    await world.start(ROLE_PLAY, panel("duo", ["Dee"], max_turns=1))
    reads(world, {"429": remark(answers=False)})
    world.numbered()
    await noted(direct(world, "haggle with me"), "Your turn")
    await noted(direct(world, "what does 429 mean?"), "Your turn")
    await noted(mistaken := direct(world, "haggle about rent"), "reply `continue` here")
    mistaken.say("continue")
    await mistaken.has_turns(1)
    assert "haggle about rent" in world.model.calls[-1].system
    assert "all turns taken" in await direct(world, "duo: and you?").ends()


async def test_asking_for_another_try_at_the_top_starts_no_discussion_of_those_words(world):
    await world.start(panel())
    reads(world, {"one more go": request("resume")})
    world.model.script(REFUSED_KEY)
    await (broken := direct(world, "what should we do?")).ends()
    for line in ("one more go", "try again"):
        await noted(stray := direct(world, line), broken.ts.replace(".", ""))
        assert not stray.statuses


async def test_a_word_for_stop_at_the_top_stops_unless_it_could_be_the_answer(world):
    await world.start(panel())
    world.model.script(held())
    running = direct(world, "renew or cancel?")
    await world.called(1)
    reads(world, {"cancel": request("stop")})
    await noted(direct(world, "cancel"), "Write it as a reply")
    assert "Ended" not in running.status
    direct(world, "that's enough")
    assert "stopped" in await running.ends()


async def test_in_a_direct_message_a_sentence_that_starts_like_a_command_is_a_question_or_a_line(world):
    await world.start(ROLE_PLAY)
    world.numbered()
    talk = direct(world, "Decisions by committee: good idea?")
    await noted(talk, "Your turn")
    talk.say("Decided to go elsewhere, sorry")
    await talk.ends()
    assert "Decided to go elsewhere" in world.model.calls[-1].user and speaker(world.model.calls[-1]) == "Ann"
