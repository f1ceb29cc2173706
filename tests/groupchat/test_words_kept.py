"""Through the library: what a model said reaches the thread and the next prompt, or the change is marked."""

import json

import pytest

from groupchat import Delta, Discussion, Passed, Reason, ToolEnded, Turn, builtin_panel
from tests.groupchat.table import Table, agent, task, vote
from tests.support.scripted_model import Reply


async def test_options_that_differ_only_by_a_condition_are_two_options(model):
    options = ["Ship Friday (only if QA signs off)", "Ship Friday (without QA)"]

    def respond(call):
        if "private ballot" in task(call):
            return vote(call, r"Ship Friday \(only").replace('"', "'")
        return json.dumps({"options": options}) if "courses of action" in task(call) else f"Point {len(model.calls)}."

    model.respond = respond
    closing = (await Discussion(builtin_panel("decide"), model.models()).run("When do we ship?")).closing
    assert list(closing.verdict.options) == options
    assert f"**Recommendation:** {options[0]}\n" in closing.text


@pytest.mark.parametrize("finish", ["length", "stop"])
async def test_a_card_says_when_the_chair_was_cut_off(model, finish):
    listed = Reply('{"options": ["May", "June", "July, unless', finish=finish)
    table = await Table(model, max_turns=1, closing="verdict").says("May.", listed, "May", "May", "May", "{}").play()
    assert "July" not in table.card and "list of options broke off" in table.card


async def test_tasks_given_out_by_name_are_all_the_speakers(model):
    plan = "Split the work:\nDev: the migration.\nQA: the drill.\nIf it fails, do not ship."
    table = await Table(model, "PM", "Dev", "QA", max_turns=2).says(plan, "Fine.").play()
    assert table.turns == [("PM", plan), ("Dev", "Fine.")]
    assert f'<agent name="PM">\n{plan}\n</agent>' in model.calls[1].prompt


@pytest.mark.parametrize(
    "echo", ['<agent name="Ann">\n{said}\n</agent>', "Ann: {said}", "{said}", "<task>\n{task}", "{bare}"]
)
async def test_the_answer_after_an_echo_is_the_turn(model, echo):
    said = "It costs too much, and nobody has asked for it."
    table = Table(model, max_turns=2).says(said)
    model.respond = lambda call: (
        echo.format(said=said, task=task(call), bare=task(call).removesuffix("</task>")) + "\n\nPilot it."
    )
    assert (await table.play()).turns[1] == ("Bob", "Pilot it.")
    assert "".join(delta.text for delta in table.seen(Delta) if delta.speaker == "Bob") == "Pilot it."


async def test_a_loop_is_one_short_marked_turn(model):
    table = await Table(model, max_turns=1).says(Reply("We must ship it now. " * 400, finish="length")).play()
    [turn] = table.seen(Turn)
    assert turn.text == "We must ship it now.\n\n_(cut short here: it went on repeating itself)_"
    assert turn.cut and turn.text.removesuffix(turn.note) == "We must ship it now."


async def test_our_note_does_not_hide_a_closing_line(model):
    table = Table(model, stop_when={"phrase": "DONE"}).says("Here is the plan.\nBob: the drill.\nDONE")
    assert (await table.play()).reason is Reason.STOP_PHRASE


@pytest.mark.parametrize(
    "text",
    [
        "Nothing to add.\n\nPASS",
        "I have nothing further. **PASS**",
        "PASS - no new points",
        "Nichts hinzuzufügen.\nPASS",
    ],
)
async def test_a_pass_with_a_courtesy_is_a_pass(model, text):
    table = await Table(model, max_turns=1).says(text, "May.").play()
    assert [passed.speaker for passed in table.seen(Passed)] == ["Ann"] and table.order == "Bob"


@pytest.mark.parametrize(
    "text",
    [
        "Tests: PASS",
        "Nothing in the lease allows it. PASS",
        "PASS. Floods are not covered.",
    ],
)
async def test_words_that_say_something_are_not_lost_to_a_pass(model, text):
    assert (await Table(model, max_turns=1).says(text).play()).turns == [("Ann", text)]


@pytest.mark.parametrize("text", ["{}\n\nPASS", "{}\nPASS", "PASS\n\n{}", "**PASS**\n{}", "PASS.\n{}\nPASS"])
async def test_a_pass_on_a_line_of_its_own_is_never_shown_and_the_aside_is_kept(model, text):
    aside = "Nothing new, but it is illegal."
    table = await Table(model, max_turns=1).says(text.format(aside)).play()
    assert table.turns == [("Ann", aside)] and not any("PASS" in delta.text for delta in table.seen(Delta))


def stock(item: str) -> int:
    return {"bolts": 12}[item]


CALL = '{"name": "stock", "arguments": {"item": "bolts"}}'


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{CALL}</tool_call>",
        f"Let me look:\n<tool_call>\n{CALL}\n</tool_call>\n<tool_response>99</tool_response>\nThere are 99.",
        f"[TOOL_CALLS] [{CALL}]",
        CALL,
        f"<|python_tag|>{CALL.replace('arguments', 'parameters')}",
    ],
)
async def test_a_tool_call_written_as_text_is_run(model, text):
    table = await Table(model, agent("Ann", tools=[stock]), max_turns=1).says(text, "There are 12.").play()
    assert model.calls[1].results == ["12"] and "99" not in model.calls[1].prompt
    assert table.turns == [("Ann", "There are 12.")]


@pytest.mark.parametrize(
    ("tools", "text"),
    [
        ([], f"<tool_call>{CALL}</tool_call>"),
        ([stock], f"<tool_call>{CALL[:-4]}"),
        ([stock], "<function=stock><parameter=item>bolts</parameter></function>"),
    ],
)
async def test_one_that_cannot_be_run_is_asked_for_again(model, tools, text):
    table = await Table(model, agent("Ann", tools=tools), max_turns=1).says(text, "I do not know.").play()
    assert table.turns == [("Ann", "I do not know.")] and table.seen(ToolEnded) == []
    assert "no tool call in the text" in task(model.calls[1])


async def test_and_if_it_comes_again_the_turn_says_that_nothing_ran(model):
    table = await Table(model, max_turns=1).says(*[f"I will look.\n<tool_call>{CALL}</tool_call>"] * 2).play()
    [(_, text)] = table.turns
    assert text.startswith("I will look.") and "was not run" in text and "bolts" not in text


async def test_a_tool_call_that_is_only_quoted_runs_nothing(model):
    text = f"The log has this:\n```\n<tool_call>{CALL}</tool_call>\n```"
    table = await Table(model, agent("Ann", tools=[stock]), max_turns=1).says(text).play()
    assert table.turns == [("Ann", text)]
