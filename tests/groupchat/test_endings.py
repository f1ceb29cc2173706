"""Stop conditions, budgets and waits: every run ends, and says why."""

import pytest

from groupchat import Price, Reason, Turn, Waiting
from groupchat.events import CallEnded, parse_event
from tests.groupchat.table import Table, agent, honest
from tests.support.scripted_model import Reply


async def test_a_stop_phrase_counts_only_as_an_agents_own_closing_line(model):
    thinking = Reply(chunks=["Not yet.<th", "ink>\nDO", "NE</thi", "nk>"])
    table = Table(model, stop_when={"phrase": "DONE"}, max_turns=9)
    await table.says(thinking, "We are far from DONE", "Done?", "Ship it.\n**DONE**").play("Say\nDONE")
    assert (len(table.turns), table.reason) == (4, Reason.STOP_PHRASE)
    assert table.turns[0] == ("Ann", "Not yet.\n\n_(left out: its private reasoning)_")


async def test_a_stop_word_in_the_topic_ends_nothing(model):
    table = await Table(model, stop_when={"says": "launch"}, max_turns=1).says("PASS", "May.").play()
    assert table.reason is Reason.MAX_TURNS


@pytest.mark.parametrize(
    ("last", "reason"),
    [("I agree.", Reason.CONSENSUS), ("I DISAGREED", Reason.MAX_TURNS), ("Agreed?", Reason.MAX_TURNS)],
)
async def test_consensus_takes_every_agent_in_so_many_words(model, last, reason):
    table = await Table(model, stop_when="consensus").says("May.\nAGREED", "Fine.\nAGREED", last).play()
    assert table.reason is reason


async def test_agreement_from_before_a_correction_is_not_consensus(model):
    table = Table(model, "Ann", "Bob", stop_when="consensus", max_turns=9)
    await table.says("50k.\nAGREED", "5k.\nAGREED", "Yes, 5k.\nAGREED").when(Turn, "It is 5k").play()
    assert (table.order, table.reason) == ("Ann Bob Ann", Reason.CONSENSUS)


async def test_blind_openings_cannot_agree_with_one_another(model):
    table = Table(model, "Ann", "Bob", stop_when="consensus", opening="blind", max_turns=2)
    assert (await table.says("May.\nAGREED", "June.\nAGREED").play()).reason is Reason.MAX_TURNS


@pytest.mark.parametrize(
    "lines",
    [
        ["Thanks!", "You're welcome!", "Any time!"],
        ["PASS"] * 3,
        ["May is best.", "June is best.", "July is best."] * 2,
    ],
)
async def test_a_round_that_adds_nothing_ends_the_talk(model, lines):
    assert (await Table(model, max_turns=20).says(*lines).play()).reason is Reason.CONVERGED
    assert len(model.calls) == len(lines)


@pytest.mark.parametrize(
    ("condition", "order"),
    [
        (lambda view: view.last_speaker == "Bob", "Ann Bob"),
        ({"any": [{"turns": 5}, {"speaker": "Cy"}]}, "Ann Bob Cy"),
        ({"all": [{"turns": 2}, {"speaker": "Ann"}]}, "Ann Bob Cy Ann"),
    ],
)
async def test_conditions_combine(model, condition, order):
    table = await Table(model, stop_when=condition, max_turns=9).chats().play()
    assert (table.order, table.reason) == (order, Reason.CONDITION)


async def test_a_time_limit_ends_the_talk(model):
    model.respond = lambda call: Reply("Slowly.", delay=0.06)
    assert (await Table(model, time_limit=0.05).play()).reason is Reason.TIME_LIMIT


@pytest.mark.parametrize("length", [100, 2000])
@pytest.mark.parametrize("budget", [{"tokens": 3000}, {"tokens": 9000}, {"usd": 0.01}, {"usd": 0.04}])
async def test_a_budget_holds_and_leaves_room_for_the_closing(model, budget, length):
    model.respond = lambda call: honest(call, length)
    models = model.models(prices={"scripted": Price(input=2, output=8)})
    result = (await Table(model, models=models, budget=budget, max_turns=99, closing="summary").play()).transcript
    assert result.reason is Reason.BUDGET
    assert result.closing
    assert result.tokens <= budget.get("tokens", 100_000)
    assert result.usd <= budget.get("usd", 0.5)


async def test_every_call_is_counted(model):
    lines = ["Nobody", "Ann", "PASS", "Bob", "May.", "Summary."]
    table = Table(model, selection="moderator", max_turns=1, closing="summary")
    await table.says(*(Reply(line, usage=(100, 10)) for line in lines)).play()
    assert table.transcript.tokens == 110 * len(lines)


async def test_a_call_lost_in_a_crash_is_charged_its_prompt(model):
    log = (await Table(model, max_turns=1).says(Reply("May.", usage=(100, 10))).play()).log
    cut = next(at for at, record in enumerate(log) if isinstance(parse_event(record), CallEnded))
    resumed = await Table(model, max_turns=1, log=log[:cut]).says(Reply("May.", usage=(100, 10))).play(None)
    assert resumed.transcript.tokens == parse_event(log[cut - 1]).estimate + 110


async def test_with_no_known_price_the_token_cap_holds_and_the_cost_is_unknown(model):
    model.respond = lambda call: honest(call, 200)
    result = (await Table(model, budget={"tokens": 3000}, max_turns=99).play()).transcript
    assert (result.reason, result.usd) == (Reason.BUDGET, None)
    assert 0 < result.tokens <= 3000


async def test_a_budget_too_small_for_one_call_makes_none(model):
    result = (await Table(model, budget={"tokens": 50}).play()).transcript
    assert (result.reason, result.detail) == (Reason.BUDGET, "This panel may spend 50 tokens a run.")


async def test_a_reply_while_paused_is_kept_and_resumes_nothing(model):
    table = Table(model, max_turns=2, wait_timeout=0.05).says("May.")
    await table.when(Turn, "pause").when(Waiting, "It is 5k").play()
    assert (table.reason, table.transcript.entries[-1].text) == (Reason.TIMED_OUT, "It is 5k")


async def test_continue_ends_a_pause(model):
    assert (await Table(model).chats().when(Turn, "pause").when(Waiting, "continue").play()).order == "Ann Bob Cy"


async def test_wrap_up_closes_even_when_paused_and_with_no_closing(model):
    table = await Table(model).says("May.", "Summary.").when(Turn, "pause").when(Waiting, "wrap up").play()
    assert (table.reason, table.card) == (Reason.WRAPPED_UP, "Summary.")


async def test_always_waits_for_approval_or_feedback_after_each_turn(model):
    table = Table(model, human_input="always").chats()
    await table.when(Waiting, "continue").when(Waiting, "Cheaper, please").when(Waiting, "continue").play()
    assert [wait.speaker for wait in table.seen(Waiting)] == ["Ann", "Bob", "Cy"]
    assert "Cheaper, please" in model.calls[2].prompt


async def test_one_agent_can_need_approval(model):
    table = await Table(model, "Ann", agent("Bob", human_input="always"), "Cy").chats().when(Waiting, "continue").play()
    assert [wait.speaker for wait in table.seen(Waiting)] == ["Bob"]


async def test_terminate_asks_before_ending(model):
    table = Table(model, human_input="terminate", stop_when={"turns": 1}, max_turns=9).chats()
    await table.when(Waiting, "continue").when(Waiting, "finish").play()
    assert (table.order, table.reason) == ("Ann Bob", Reason.CONDITION)


async def test_a_panel_checks_in_after_so_many_turns_alone(model):
    table = Table(model, check_in_after=2, max_turns=9).chats()
    await table.when(Waiting, "continue").when(Waiting, lambda _: table.close_input()).play()
    assert (len(table.turns), table.reason) == (4, Reason.TIMED_OUT)


async def test_a_person_holds_a_seat(model):
    table = Table(model, "Ann", {"name": "Buyer", "seat": "person"}).chats()
    await table.when(Waiting, "Too dear.", speaker="Buyer").play()
    assert table.order == "Ann Ann"
    assert '<person name="Dana" seat="Buyer">\nToo dear.' in model.calls[1].prompt


async def test_the_first_answer_to_a_wait_wins(model):
    table = Table(model, selection="manual", max_turns=1).chats()
    await table.when(Waiting, lambda wait: (table.answer(wait, "Cy"), table.answer(wait, "Bob"))).play()
    assert table.order == "Cy"


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"selection": "manual"}, Reason.TIMED_OUT),
        ({"human_input": "always"}, Reason.TIMED_OUT),
        ({"human_input": "terminate"}, Reason.MAX_TURNS),
    ],
)
async def test_a_wait_that_nobody_answers_times_out(model, keys, reason):
    assert (await Table(model, wait_timeout=0.01, **keys).chats().play()).reason is reason
