"""What typed lines mean in the library: commands, answers to waits, follow-ups and casts."""

import json

import pytest

from groupchat import Discussion, Ended, Panel, Reason, Turn, Waiting, tool
from groupchat import events as e
from groupchat.acts import Notice
from groupchat.catalog import builtin_panels
from groupchat.speech.typed import command_words
from groupchat.steering import commands
from groupchat.steering.commands import COMMANDS, Command, command_help, read_command
from tests.groupchat.table import TOPIC, Table, agent, speaker
from tests.support.scripted_model import Reply

CAST = "Open in Berlin? with a CFO and a customer"
LIMITS = {
    "max_tool_calls": 1,
    "wait_timeout": 90,
    "time_limit": 600,
    "check_in_after": 7,
    "convergence": False,
    "pace": 2,
    "budget": {"tokens": 50_000, "usd": 0.2},
    "stop_when": {"turns": 9},
    "moderator": {"name": "Chair", "model": "pinned", "max_tokens": 300},
}


def last_panel(discussion):
    return [event for event in map(e.parse_event, discussion.log) if isinstance(event, e.Opened | e.Framed | e.Cast)][
        -1
    ].setup.panel


def test_every_phrase_can_be_typed_and_means_one_command():
    phrases = [phrase for command in COMMANDS for phrase in command.phrases]
    assert len(set(phrases)) == len(phrases) and all(command_words(phrase) == phrase for phrase in phrases)


async def test_a_new_command_takes_one_row_and_one_handler(model, monkeypatch):
    def count(context, order):
        return Notice(f"{context.run.talk.turns} so far.")

    monkeypatch.setattr(commands, "COMMANDS", (*COMMANDS, Command("count", ("count",), "counts the turns", count)))
    answers = []
    table = Table(model, max_turns=1).chats()
    await table.when(Turn, lambda _: answers.append(table.send("Count, please"))).play()
    assert answers == ["1 so far."] and "- `count` counts the turns" in command_help(steers=True)


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("next c++", "C++"),
        ("Next: C, please", "C"),
        ("next 🦊", "🦊"),
        ("next qa lead", "QA_Lead"),
        ("next year", None),
    ],
)
def test_next_finds_its_agent(text, chosen):
    order = read_command(text, ("C", "C++", "🦊", "QA_Lead"))
    assert (order and order.agent) == chosen


@pytest.mark.parametrize("word", ["continue", "Resume."])
async def test_continue_after_a_pause_at_a_feedback_wait_goes_on(model, word):
    table = Table(model, human_input="always", max_turns=2).chats()
    table.when(Waiting, "pause", kind="feedback").when(Waiting, word, kind="pause")
    assert (await table.when(Waiting, "continue", speaker="Bob").play()).order == "Ann Bob"


@pytest.mark.parametrize(
    ("keys", "answer"), [({"human_input": "terminate"}, "Finish, please"), ({"selection": "manual"}, "bob")]
)
async def test_any_other_wait_is_asked_again_after_a_pause(model, keys, answer):
    table = Table(model, max_turns=1, **keys).chats()
    await table.when(Waiting, "pause").when(Waiting, "continue", kind="pause").when(Waiting, answer).play()
    first, _, again = table.seen(Waiting)
    assert first == again and table.reason is Reason.MAX_TURNS


async def test_a_continue_that_ends_no_pause_asks_nothing_again(model):
    table = Table(model, selection="manual", wait_timeout=0.2)
    assert len((await table.when(Waiting, "continue").play()).seen(Waiting)) == 1


async def test_a_wait_carries_what_it_takes_to_show_it(model):
    table = await Table(model, human_input="terminate", max_turns=1).chats().when(Waiting, "finish").play()
    [wait] = table.seen(Waiting)
    assert wait.prompt == "The panel is about to finish. Reply if there is more to discuss."
    assert (wait.choices, wait.labels) == (("continue", "finish"), ("Continue", "Finish"))


@pytest.mark.parametrize("question", ["approve?", "approve？"])
async def test_a_question_about_an_approval_is_not_one(model, question):
    paid = []

    @tool(approval=True)
    def pay() -> str:
        paid.append(1)
        return "Paid."

    table = Table(model, agent("Ann", tools=[pay]), max_turns=1).says(Reply(calls=[("pay", {})]), "Not paid.")
    await table.when(Waiting, lambda _: (table.send(question), table.send("No thanks"))).play()
    assert paid == [] and question in model.calls[-1].prompt


async def test_a_line_after_the_end_is_a_follow_up(model):
    table = await Table(model, max_turns=1, closing="summary").chats().play()
    expected = {
        "What about cost?": "Chair",
        "What does everyone think?": "Ann Bob Cy",
        "two more rounds": "Ann Bob Cy Ann Bob Cy",
        "Bob, are you sure?": "Bob",
        "next Cy": "Cy",
        "continue": "Ann",
    }
    for line, order in expected.items():
        table.updates.clear()
        assert table.send(line) is None and table.has_follow_up
        assert (await table.play(None)).order == order
        assert "Point 1." in model.calls[-1].prompt and not table.has_follow_up
    assert table.card and f"<topic>\n{TOPIC}" in model.calls[-1].system


@pytest.mark.parametrize(
    ("line", "answer"),
    [("thanks!", None), ("pause", "No discussion"), ("export", "only in Slack"), ("x" * 12_001, "the limit is")],
    ids=lambda value: str(value)[:12],
)
async def test_a_line_after_the_end_that_asks_for_no_run_starts_none(model, line, answer):
    table = await Table(model, max_turns=1).chats().play()
    assert answer is None if (told := table.send(line)) is None else answer in told
    with pytest.raises(ValueError, match="give a topic"):
        await table.run()


async def test_what_is_said_between_runs_joins_the_next_topic(model):
    table = await Table(model, max_turns=1).chats().when(Ended, "Cy, the budget is 5k.").play()
    table.reply("stop")
    table.send("pause")
    await table.play("And June?")
    assert (table.order, table.reason) == ("Ann Cy", Reason.MAX_TURNS)
    assert "the budget is 5k." in model.calls[-1].user and "\nstop\n" in model.calls[-1].user


async def test_a_topic_can_cast_its_own_panel(model):
    cast = [{"name": name, "description": "Theirs.", "instructions": "You press."} for name in ("CFO", "Buyer")]
    table = await Table(model).says(json.dumps({"agents": cast})).chats().play(CAST)
    assert table.order == "CFO Buyer CFO Buyer"
    table.send("Buyer, why?")
    await table.run()
    assert speaker(model.calls[-1]) == "Buyer"


@pytest.mark.parametrize("line", ["And the cost?", "Bob, why?", "Chair, why?", CAST])
async def test_a_follow_up_or_a_cast_keeps_every_limit_and_the_pinned_model(model, line):
    seats = [agent(name, model="pinned", max_tokens=300) for name in ("Ann", "Bob")]
    table = await Table(model, *seats, **LIMITS).chats().play()
    before = last_panel(table)
    if line == CAST:
        model.understand = lambda call: {"roles": ["CFO", "customer"]}
    table.send(line)
    await table.run()

    after = last_panel(table)
    assert after != before
    assert {key: getattr(after, key) for key in LIMITS} == {key: getattr(before, key) for key in LIMITS}
    assert {(each.model, each.max_tokens) for each in after.agents} == {("pinned", 300)}
    assert {call.body["model"] for call in model.calls} == {"pinned"}


@pytest.mark.parametrize("line", ["And the cost?", "next NAME", CAST])
@pytest.mark.parametrize("panel", builtin_panels(), ids=lambda panel: panel.name)
async def test_a_derived_panel_is_a_valid_one(model, panel, line):
    model.respond = lambda call: f"Point {len(model.calls)}."
    discussion = Discussion(panel.model_copy(update={"max_turns": 1}), model.models())
    model.understand = lambda call: {"roles": ["CFO", "customer"]}
    discussion.close_input()
    await discussion.run(TOPIC)
    discussion.send(line.replace("NAME", panel.names[0]))
    assert (await discussion.run()).reason is not Reason.FAILED
    assert Panel(**dict(last_panel(discussion))) == last_panel(discussion)


async def test_a_follow_up_that_is_resumed_from_its_log_finds_a_tool_that_has_no_name_to_import(model):
    def stock() -> int:
        return 12

    seat = agent("Ann", tools=[stock])
    first = await Table(model, seat, max_turns=1).says("One.").play()
    cut = len(first.log) + 1
    first.send("How many?")
    await first.says("Two.").run()

    await Table(model, seat, max_turns=1, log=first.log[:cut]).says(Reply(calls=[("stock", {})]), "12.").play(None)
    assert model.calls[-1].results == ["12"]
