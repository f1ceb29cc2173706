"""Whoever asks gets an answer or a reason."""

import asyncio

import pytest

from groupchat import Delta, Reason, ToolEnded, Turn, Waiting, names, tool
from tests.groupchat.table import Table, agent, seated, speaker, task
from tests.support.scripted_model import Reply


@pytest.mark.parametrize("line", ["Cy, is it legal?", "next Cy"])
async def test_whoever_is_asked_may_not_pass(model, line):
    table = await Table(model, max_turns=2).says("May.", "PASS", "It is.").when(Turn, line).play()
    assert table.turns[1] == ("Cy", "It is.") and "you may not pass" in task(model.calls[1])


async def test_nor_in_a_follow_up_and_one_who_still_does_is_shown_to(model):
    table = await Table(model, max_turns=1).says("May.", "PASS", "Nothing to add.\nPASS").play()
    table.send("Cy, is it legal?")
    name, text = (await table.play(None)).turns[-1]
    assert name == "Cy" and text.startswith("Nothing to add.") and "asked twice" in text


async def test_a_panel_that_only_passes_says_so(model):
    table = await Table(model).says(*["PASS"] * 3).play()
    assert table.transcript.detail == "Everyone on the panel passed, so there is no answer."


async def test_a_reply_that_no_turn_or_closing_will_read_is_named(model):
    table = Table(model, max_turns=1).chats().when(Turn, "And June?").when(Turn, "And July?")
    assert "what Dana wrote after the last turn" in (await table.play()).transcript.detail


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("민수님, 어떻게 생각하세요?", "민수"),
        ("민수야 어때?", "민수"),
        ("그럼 @민수씨는요?", "민수"),
        ("QA님 의견은요?", "QA"),
        ("田中さん、どう思いますか", "田中"),
        ("这个＠法务怎么看", "法务"),
        ("يا أحمد، ما رأيك؟", "أحمد"),
        ("राहुलजी, आप क्या सोचते हैं?", "राहुल"),
        ("Petře, co myslíš?", "Petr"),
        ("Νίκο, τι λες;", "Νίκος"),
        ("¿Ana, qué opinas?", "Ana"),
        ("Hey Ana, why?", "Ana"),
        ("What do you think, Ana?", "Ana"),
        ("민수기는 성경의 책입니다", None),
        ("Analysis, not opinion, décidément", None),
        ("Who goes: Petr, Ana?", None),
        ("Ana's plan is fine", None),
    ],
)
def test_a_name_is_found_however_the_language_marks_it(text, name):
    agents = ("민수", "QA", "田中", "法务", "أحمد", "राहुल", "Petr", "Νίκος", "Ana")
    assert names.addressed(text, agents)[:1] == ([name] if name else [])


async def test_the_agent_so_named_answers(model):
    table = Table(model, "지영", "현우", "민수", max_turns=2).chats()
    assert (await table.when(Turn, "민수님, 어떻게 생각하세요?").play()).order == "지영 민수"


async def test_with_two_agents_people_still_pick_each_turn(model):
    table = Table(model, "Ann", "Bob", selection="manual").chats()
    await table.when(Waiting, "Bob").when(Waiting, "Ann").when(Waiting, "Ann").play()
    assert table.order == "Bob Ann Ann"


@pytest.mark.parametrize(("line", "order"), [("Thanks", "Counterpart"), ("That was hard.", "Counterpart Counterpart")])
async def test_a_word_after_wrap_up_does_not_cost_the_debrief(model, line, order):
    debrief = Reply("Well done.", hold=asyncio.Event())
    table = seated(model, "roleplay").says("No raise.", debrief).chats().when(Waiting, "wrap up")
    await table.when(Delta, lambda _: (table.send(line), debrief.hold.set()), speaker="Coach").play()
    assert (table.order, table.transcript.closing.speaker, len(table.seen(Waiting))) == (order, "Coach", 1)


@pytest.mark.parametrize("line", ["Please stop it.", "Stop it!", "Okay, stop.", "Please continue."])
async def test_a_line_in_character_is_a_line_and_the_bare_word_a_command(model, line):
    table = await seated(model, "roleplay").chats().when(Waiting, line).when(Waiting, "Stop!").play()
    assert f'seat="Learner">\n{line}' in model.calls[1].prompt and table.reason is Reason.STOPPED


async def test_a_question_after_the_debrief_is_for_the_coach(model):
    table = await seated(model, "roleplay").chats().when(Waiting, "Wrap up, please").play()
    for line, name in (("What should I have said?", "Coach"), ("Counterpart, were you close?", "Counterpart")):
        table.send(line)
        await table.run()
        assert speaker(model.calls[-1]) == name


async def test_a_stop_says_that_a_running_tool_may_have_taken_effect(model):
    @tool(approval=True)
    async def pay() -> str:
        table.stop()
        await asyncio.Event().wait()

    table = Table(model, agent("Ann", tools=[pay])).says(Reply(calls=[("pay", {})]))
    await table.when(Waiting, "approve").play()
    assert table.transcript.detail == "The call to `pay` had begun, so it may have taken effect."
    assert [ended.outcome for ended in table.seen(ToolEnded)] == ["unknown"]
