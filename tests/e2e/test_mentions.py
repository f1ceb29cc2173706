"""What a mention starts, what the panel knows of the thread, and how quiet the bot is otherwise."""

from bot.playground.fake_slack.workspace import GENERAL, MAYA, OMAR
from tests.support.world import Talk, held, panel


async def test_a_mention_names_a_panel_or_is_a_topic_for_the_default(world):
    await world.start(panel(max_turns=1), panel("solve", ["Sol", "Vee"], max_turns=1))
    world.numbered()
    for text, first, topic in (
        ("help us pick a name", "Ann", "help us pick a name"),
        ("solve our churn problem", "Ann", "solve our churn problem"),
        ("note: prices rose", "Ann", "note: prices rose"),
        ("SOLVE: the riddle", "Sol", "the riddle"),
    ):
        talk = world.mention(text)
        await talk.ends()
        assert talk.turns[0][0] == first and topic in world.model.calls[-1].system


async def test_debate_brainstorm_and_premortem_need_no_colon(world):
    await world.start(panel(), panel("brainstorm"), panel("premortem"))
    world.model.respond = lambda call: held()
    for name in ("debate", "Brainstorm", "premortem"):
        talk = world.mention(f"{name} the move to Lisbon")
        await world.slack.until(lambda talk=talk: talk.status)
        assert talk.status.startswith(f"*{name.capitalize()}*")


async def test_a_panel_with_no_topic_takes_the_thread_or_asks(world):
    await world.start(panel(max_turns=1))
    alone = world.mention("trio:")
    await world.settled()
    assert "What should the panel discuss?" in alone.notes[0] and world.model.calls == []

    world.numbered()
    talk = Talk(world.slack, world.slack.say("Our lease ends in May.", user=MAYA))
    talk.say("@roundtable trio:")
    await talk.ends()
    assert "Our lease ends in May." in world.model.calls[0].prompt


async def test_help_panels_and_a_bare_mention_answer_with_no_model_call(world):
    await world.start(panel())
    bare, asked, panels = world.mention(""), world.mention("Help!"), world.mention("panels")
    await world.settled()

    assert bare.notes == asked.notes and len(bare.posts) == 1 and "Mention me with a question" in bare.notes[0]
    assert "**trio** (the default here)" in panels.notes[0] and "**debate**" in panels.notes[0]


async def test_a_mention_deep_in_a_thread_has_read_all_of_it(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    alert = world.slack.say_as_bot("", name="Pager", attachments=[{"text": "Disk full on db-1"}])
    talk = Talk(world.slack, alert)
    for number in range(39):
        talk.say(f"Remark {number}.", user=(MAYA, OMAR)[number % 2])
    await world.settled()
    assert talk.posts == []

    talk.say("@roundtable what do you make of this?")
    await talk.ends()

    prompt = world.model.calls[0].prompt
    assert all(f'<person name="{("Maya", "Omar")[n % 2]}">\nRemark {n}.' in prompt for n in range(39))
    assert "Disk full on db-1" in prompt and "Pager" in prompt and '<person name="Pager"' not in prompt


async def test_one_mention_is_one_discussion_however_often_it_arrives(world):
    await world.start(panel(max_turns=1))
    world.model.script("See https://example.com/plan for more.")
    talk = world.mention()
    world.slack.deliver(GENERAL, talk.ts, retry=1)
    await talk.ends()
    world.slack.deliver(GENERAL, talk.ts, retry=2)
    world.slack.edit(GENERAL, talk.ts, "@roundtable what should we do now?")
    await world.settled()

    assert len(talk.posts) == 2 and world.slack.ephemerals == []


async def test_another_bot_is_no_participant(world):
    await world.start(panel())

    def answer_each_post(call):
        world.slack.say_as_bot("@roundtable stop, I have a question", thread=talk.ts)
        return f"Point {len(world.model.calls)}."

    world.model.respond = answer_each_post
    talk = world.mention()
    assert "all turns taken" in await talk.ends()
    world.slack.say_as_bot("@roundtable and now?", thread=talk.ts)
    await world.settled()

    assert len(world.model.calls) == 3 and len(talk.posts) == 4
    assert "I have a question" not in world.model.calls[-1].prompt


async def test_after_the_end_talk_gets_one_private_hint_and_thanks_a_reaction(world):
    await world.start(panel(max_turns=1))
    world.model.script("One.")
    talk = world.mention()
    await talk.ends()

    for text, user in (("I am not convinced.", MAYA), ("Me neither.", OMAR), ("continue", OMAR)):
        talk.say(text, user=user)
        await world.settled()
    thanks = talk.say("@roundtable thanks!")
    await world.settled()

    assert len(talk.posts) == 2 and talk.reactions(thanks) == ["pray"]
    assert [hint["visible_to"] for hint in world.slack.ephemerals] == [MAYA]


async def test_after_the_end_a_mention_gets_a_round_an_answer_or_a_new_run(world):
    await world.start(panel(max_turns=4, closing="summary"), panel("duo", ["Dee", "Eve"], max_turns=2))
    world.numbered()
    talk = world.mention("should we launch?")
    await talk.ends()

    expected = {
        "what about cost?": ["Chair"],
        "what do you all think of June?": ["Ann", "Bob", "Cy"],
        "Bob, are you sure?": ["Bob"],
        "continue": ["Ann", "Bob", "Cy", "Ann", "Chair"],
        "duo": ["Dee", "Eve"],
    }
    for run, (text, names) in enumerate(expected.items(), 2):
        before = len(talk.turns)
        talk.say(f"@roundtable {text}")
        await talk.ends(run)
        assert [name for name, _ in talk.turns[before:]] == names
        assert "Point 1." in world.model.calls[-1].prompt and "should we launch?" in world.model.calls[-1].prompt
    assert [message["ts"] for message in world.slack.messages()] == [talk.ts]
