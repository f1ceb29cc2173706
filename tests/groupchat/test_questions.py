"""Agents ask people for a fact, and the run waits for it."""

import asyncio
import json

import pytest

from groupchat import Delta, Discussion, Reason, Turn, Waiting, builtin_panel
from tests.groupchat.table import TOPIC, Table, panel, task

PRICES = "What are the prices? (I assume 10 each)"


async def test_the_questions_of_one_round_are_one_wait_and_a_reply_resumes(model):
    table = Table(model, max_questions=1, max_turns=4).says(f"One.\nASK: {PRICES}", "Two.", "Three.\n\nASK: When?")
    await table.chats().when(Waiting, "They are 12 each.", kind="question").play()

    [wait] = table.seen(Waiting)
    assert table.updates.index(wait) > table.updates.index(table.seen(Turn)[2])
    assert f"- Ann: {PRICES}\n- Cy: When?" in wait.prompt and "10 minutes" in wait.prompt
    assert wait.labels == ("Go on without it",) and 590 < wait.deadline - wait.at <= 600
    assert table.turns[0] == ("Ann", f"One.\n❓ {PRICES}")
    assert "They are 12 each." in model.calls[-1].user and "You can ask people no more" in task(model.calls[-1])


@pytest.mark.parametrize("line", ["**ASK:** When?", "**ASK**: When?", "- ASK: When?", "ASK：When?", "ASK: When?\n\n"])
async def test_a_question_is_found_however_it_is_marked_up_and_its_word_is_never_streamed(model, line):
    table = Table(model, "Ann", max_questions=1, max_turns=1).says(f"One.\n{line}")
    await table.when(Waiting, "Go on without it").play()
    assert table.turns == [("Ann", "One.\n❓ When?")]
    assert "".join(delta.text for delta in table.seen(Delta)) == "One.\n❓ When?"


@pytest.mark.parametrize(
    ("most", "text"),
    [(0, "One.\nASK: When?"), (1, "ASK: When?\nOr never."), (1, "One.\n```\nASK: When?\n```"), (1, "Ask: When?")],
)
async def test_anything_else_is_only_text(model, most, text):
    table = await Table(model, "Ann", max_questions=most, max_turns=1).says(text).play()
    assert table.turns == [("Ann", text)] and not table.seen(Waiting)
    assert ("ASK:" in model.calls[0].system) == bool(most)


async def test_it_waits_no_more_often_than_the_panel_allows(model):
    model.respond = lambda call: f"Point {len(model.calls)}.\nASK: And {len(model.calls)}?"
    table = Table(model, "Ann", "Bob", max_questions=2, max_turns=8)
    await table.when(Waiting, "It is 5k.").when(Waiting, "continue").play()
    assert len(table.seen(Waiting)) == 2 and table.reason is Reason.MAX_TURNS


async def test_an_answer_to_the_last_turns_question_earns_a_turn(model):
    table = Table(model, max_questions=1, max_turns=1).says("One.\nASK: When?", "Then yes.")
    await table.when(Waiting, "In May.").play()
    assert table.order == "Ann Bob" and "In May." in model.calls[-1].user


async def test_a_reply_that_comes_before_the_wait_spares_it(model):
    table = Table(model, max_questions=1).says("One.\nASK: When?").chats()
    assert not (await table.when(Turn, "In May.").play()).seen(Waiting)


@pytest.mark.parametrize("word", ["pause", "continue", "cancel"])
async def test_a_commands_word_that_the_question_offers_is_its_answer(model, word):
    table = Table(model, "Ann", max_questions=1, max_turns=1)
    table.says("One.\nASK: Would you pause, continue or cancel the rollout?", "Then yes.")
    await table.when(Waiting, word).play()
    assert f'<person name="Dana">\n{word}\n' in model.calls[-1].user


async def test_with_no_answer_in_time_it_goes_on_and_the_card_says_what_was_assumed(model):
    table = Table(model, "Ann", "Bob", max_questions=1, wait_timeout=0.05, closing="verdict")
    ballot, write_up = '{"choice": "A"}', json.dumps({"assumptions": ["Each costs 10."]})
    table.says(f"One.\nASK: {PRICES}", "Two.", "Three.", '{"options": ["May", "June"]}', ballot, ballot, write_up)
    await table.play()

    assert table.reason is Reason.MAX_TURNS and "say what you assume" in task(model.calls[2])
    assert "for want of people's answers" in task(model.calls[-1]) and "**Assumptions:** Each costs 10." in table.card
    assert table.card.endswith(f"**It went on without an answer to**\n- {PRICES}")


async def test_a_question_that_wrapping_up_overtook_is_on_the_card_too(model):
    table = Table(model, max_questions=1).says("One.\nASK: When?", "In short.")
    assert "without an answer to**\n- When?" in (await table.when(Turn, "wrap up").play()).card


async def test_a_program_that_only_runs_a_built_in_panel_is_not_kept_waiting(model):
    model.respond = lambda call: f"Point {len(model.calls)}.\nASK: {PRICES}"
    transcript = await Discussion(builtin_panel("debate"), model.models()).run(TOPIC)
    assert transcript.reason is Reason.MAX_TURNS and PRICES in transcript.closing.note


@pytest.mark.parametrize("name", ["review", "debate", "mine"])
@pytest.mark.parametrize("steering", [False, True])
@pytest.mark.parametrize("waits", [False, True])
async def test_only_the_argument_decides_whether_a_program_waits_for_an_answer(model, name, steering, waits):
    model.script("One.\nASK: When?", *["Then yes."] * waits)
    asking = panel("Ann", max_questions=1, max_turns=1).model_copy(update={"name": name})
    discussion = Discussion(asking, model.models(), steering=steering, **({"wait_for_answers": True} if waits else {}))
    async for update in discussion.stream(TOPIC):
        if isinstance(update, Waiting) and waits:
            asyncio.get_running_loop().call_later(0.05, discussion.reply, "In May.")
    assert [entry.text for entry in discussion.transcript.entries[2:]] == ["In May.", "Then yes."] * waits


@pytest.mark.parametrize(("written", "seconds"), [("1 day", 86_400), ("24h", 86_400), ("23h", 82_800), (None, 600)])
async def test_a_question_waits_as_long_as_the_panel_says(model, written, seconds):
    table = Table(model, "Ann", max_questions=1, max_turns=1, wait_timeout=written).says("One.\nASK: When?")
    [wait] = (await table.when(Waiting, "Go on without it").play()).seen(Waiting)
    assert seconds - 60 < wait.deadline - wait.at <= seconds


def test_the_built_in_panels_that_decide_may_ask_once():
    assert {builtin_panel(name).max_questions for name in ("debate", "decide", "compare", "incident")} == {1}


async def test_a_question_that_several_ask_is_put_once_and_one_that_differs_is_kept(model):
    asked = "Do you have hiring figures for Brno? (I assume not)"
    again = ("Do you have any hiring figures for Brno?", "Are recent local hiring figures known for Brno?")
    other = "Do you have hiring figures for Leipzig?"
    table = Table(model, "Ann", "Bob", "Cy", "Dee", max_questions=1, max_turns=4, closing="summary")
    table.says(*(f"View.\nASK: {question}" for question in (asked, *again, other)), "So.")
    await table.when(Waiting, "continue").play()
    assert f"\n- Ann, Bob, Cy: {asked}\n- Dee: {other}\n" in table.seen(Waiting)[0].prompt
    assert table.turns[1] == ("Bob", "View.") and table.card.endswith(f"**\n- {asked}\n- {other}")


@pytest.mark.parametrize(("unanswered", "listed"), [([2], True), (["2", "7"], True), ([], False)])
async def test_a_reply_to_one_of_two_questions_leaves_the_other_on_the_card(model, unanswered, listed):
    def respond(call):
        answers = {
            "options": {"options": ["May", "June"]},
            "ballot": {"choice": "May"},
            "write_up": {"reasons": ["It is ready."], "unanswered": unanswered},
        }
        return json.dumps(answers[call.asks_for]) if call.asks_for else "Then May."

    model.respond = respond
    table = Table(model, "Ann", "Bob", max_questions=1, closing="verdict")
    await table.says("Hm.\nASK: What is the budget?", "Hm.\nASK: Is the audit done?").when(Waiting, "5k").play()
    assert "1. What is the budget?\n2. Is the audit done?" in model.calls[-1].user
    assert table.card.endswith("an answer to**\n- Is the audit done?") == listed
    assert ("A clear call" in table.card) != listed
