"""`solve` and `draft`: only what was checked counts, and only for the question as it now stands."""

import json

import pytest

from groupchat import Reason, Started, Turn
from tests.groupchat.table import Table, agent, seated, speaker, task
from tests.support.scripted_model import Reply


def python(code):
    return f"```python\n{code}\n```"


def runs(table):
    return [text for name, text in table.turns if name == "Runner"]


@pytest.mark.parametrize("fence", ["```", "```Python", "``` py3", "~~~"])
async def test_the_approved_fix_runs_however_it_is_fenced(model, fence):
    fix = f"{fence}\nprint('fixed')\n{fence[:3]}"
    table = seated(model, "solve").says("Go.", python("print('wrong')"), "NOT APPROVED", fix, "APPROVED", "Done.")
    assert runs(await table.play()) == ["**Run: succeeded**\n```\nfixed\n```"]


@pytest.mark.parametrize(("first", "turns"), [("NOT APPROVED", 6), ("APPROVED", 7)], ids=["rejected", "failed"])
async def test_an_approval_of_a_turn_with_no_code_runs_no_earlier_program(model, first, turns):
    table = seated(model, "solve", max_turns=turns)
    await table.says("Go.", python("print('wrong'); 1 / 0"), first, "Just drop the last line.", "APPROVED").play()
    assert "There is no code to run" in runs(table)[-1]


RUNNER = {"name": "Runner", "seat": "executor"}
REVIEWER = agent("Reviewer", checks=True)


@pytest.mark.parametrize(
    ("seats", "said", "printed"),
    [
        (["Coder", "Tester", RUNNER], [python("print(1)"), "I expect\n```\n2\n```"], ["1"]),
        (["Coder", REVIEWER, "Tester", RUNNER], [python("print(1)"), "APPROVED", python("print(2)")], ["1"]),
        (["Coder", RUNNER, REVIEWER], [python("print(1)"), "APPROVED", python("print(2)")], ["1", "2"]),
    ],
    ids=["a sample of output", "code after the approval", "the check after the run"],
)
async def test_an_executor_finds_the_program_in_other_panels_too(model, seats, said, printed):
    table = await Table(model, *seats, max_turns=len(said) + len(printed)).says(*said).play()
    assert [text.split("\n")[2] for text in runs(table)] == printed


async def test_a_program_that_was_cut_off_is_not_approved(model):
    cut = Reply("```python\nprint('half')\nprin", finish="length")
    table = await seated(model, "solve", max_turns=4).says("Go.", cut, "APPROVED", "Sorry.").play()
    assert table.order == "Admin Coder Reviewer Coder" and "breaks off" in table.turns[2][1]


@pytest.mark.parametrize(("last", "end"), [("print('TOTAL 64620')", "TOTAL 64620"), ("1 / 0", "ZeroDivisionError")])
async def test_a_long_result_keeps_both_ends(model, last, end):
    code = f"for row in range(360):\n    print('row', row, 'of the schedule')\n{last}"
    table = await seated(model, "solve", max_turns=5).says("Go.", python(code), "APPROVED", "So.").play()
    for shown in (runs(table)[0], model.calls[-1].prompt):
        assert "row 0 " in shown and end in shown and "cut: too long" in shown


def computing(call):
    rate = 8 if "is 8%" in call.prompt else 5
    return {"Coder": python(f"print(100 * {rate})"), "Reviewer": "APPROVED"}.get(speaker(call), f"{len(call.prompt)}.")


@pytest.mark.parametrize("after", ["Coder", "Reviewer", "Runner"])
async def test_a_correction_is_computed_whenever_it_comes(model, after):
    model.respond = computing
    table = await seated(model, "solve").when(Turn, "the rate is 8%, not 5%", speaker=after).play()
    assert "800" in runs(table)[-1] and table.order.endswith("Runner Admin") and table.reason is Reason.CONDITION
    told = ["must be computed again" in task(call) for call in model.calls if speaker(call) == "Admin"]
    assert told == [False, True, False]


@pytest.mark.parametrize("line", ["the rate is 8%", "Coder, the rate is 8%"])
async def test_and_so_is_a_follow_up(model, line):
    model.respond = computing
    table = await seated(model, "solve").play()
    table.send(line)
    await table.play(None)
    assert [text[-7:-4] for text in runs(table)] == ["500", "800"] and table.transcript.detail == ""


@pytest.mark.parametrize("name", ["solve", "draft"])
async def test_running_out_of_turns_is_said(model, name):
    model.respond = lambda call: (
        "NOT APPROVED" if call.schema or "Check the" in task(call) else f"Try {len(model.calls)}."
    )
    table = await seated(model, name, max_turns=4).play()
    assert table.transcript.detail == "It ran out of turns, after 4, before the work was done."


@pytest.mark.parametrize("line", ["Writer, make it shorter", "make it shorter", "next Writer"])
@pytest.mark.parametrize("cue", [(Turn, "Writer"), (Started, "Checker")], ids=["at once", "during the check"])
async def test_the_writer_acts_on_a_reply_before_the_draft_is_checked(model, line, cue):
    drafts = iter(["A long text.", "Short."])
    model.respond = lambda call: next(drafts) if speaker(call) == "Writer" else "APPROVED"
    table = await seated(model, "draft").when(cue[0], line, speaker=cue[1]).play()
    assert (table.order, table.transcript.closing.draft) == ("Writer Writer Checker", "Short.")


async def test_a_question_to_the_checker_goes_to_the_checker(model):
    table = seated(model, "draft").says("A text.", "APPROVED")
    assert (await table.when(Turn, "Checker, is it polite?").play()).order == "Writer Checker"


async def test_a_follow_up_to_the_writer_is_checked_too(model):
    table = await seated(model, "draft").says("A long text.", "APPROVED", "Short.", "APPROVED").play()
    table.send("Writer, make it shorter")
    assert (await table.run()).closing.draft == "Short."


NESTED = "Run this:\n```sh\nmake\n```\nThanks."


@pytest.mark.parametrize(
    ("written", "draft"),
    [
        ("```\nDear all,\nwe close.\n```", "Dear all,\nwe close."),
        ("Here is the draft:\n\n```text\nDear all\n```", "Dear all"),
        (f"```markdown\n{NESTED}\n```", NESTED),
        (NESTED, NESTED),
        ("```\na\n```\nor\n```\nb\n```", "```\na\n```\nor\n```\nb\n```"),
    ],
)
async def test_the_text_to_copy_is_out_of_its_own_fence(model, written, draft):
    table = await seated(model, "draft").says(written, "APPROVED").play()
    assert table.transcript.closing.draft == draft and table.card.count("```") == draft.count("```") + 2


@pytest.mark.parametrize("written", ["Dear all, we", "```\nDear all, we"])
async def test_a_cut_draft_is_clean_and_never_approved(model, written):
    met = json.dumps({"criteria": [{"met": True}] * 3})
    table = await seated(model, "draft", max_turns=2).says(Reply(written, finish="length"), met).play()
    assert (table.reason, table.transcript.closing.draft) == (Reason.NOT_APPROVED, "Dear all, we")
    assert "length limit" in table.turns[0][1] and "breaks off" in table.card and "length limit" not in table.card


async def test_a_check_that_was_cut_off_approves_nothing(model):
    table = (
        await seated(model, "draft", max_turns=2).says("A text.", Reply("APPROVED\nbut only", finish="length")).play()
    )
    assert table.reason is Reason.NOT_APPROVED
