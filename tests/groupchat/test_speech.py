"""The table of commands, alone, against what people write."""

import csv
from pathlib import Path

import pytest

from groupchat import Noted, Reason, Started, Turn, Waiting
from groupchat import events as e
from groupchat.acts import Typed
from groupchat.languages import languages
from groupchat.state import fold
from groupchat.steering.commands import BY_NAME, command_in, read_command
from tests.groupchat.table import TOPIC, Table, panel

with Path(__file__).with_name("messages.tsv").open(encoding="utf-8", newline="") as file:
    rows = (line for line in file if not line.startswith("#"))
    MESSAGES = list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))


def found_in(message):
    run = fold([e.Opened(text=message["topic"] or TOPIC, setup=e.Setup(panel=panel()), seed=0)]).run
    order = command_in(Typed(message["text"]), run)
    same = {"enough": "stop", "more_turns": "more", "more_rounds": "more"}
    return same.get(order.command.name, order.command.name) if order else "reply"


def test_the_table_takes_no_reply_for_a_command_and_no_command_for_another():
    assert len(MESSAGES) >= 100 and len({message["language"] for message in MESSAGES}) >= 6
    assert [each for each in MESSAGES if found_in(each) not in (each["label"], "reply")] == []


def test_it_finds_the_plain_ways_to_say_each_and_leaves_the_rest_to_the_small_call():
    commands = [each for each in MESSAGES if each["label"] != "reply"]
    assert sum(found_in(each) == each["label"] for each in commands) >= 0.75 * len(commands)


@pytest.mark.parametrize("code", languages())
def test_every_language_can_steer(code):
    commands = languages()[code].commands.keys()
    assert (
        {"stop", "pause", "hold", "continue", "wrap_up", "more_rounds", "summary", "help"} <= commands <= set(BY_NAME)
    )


@pytest.mark.parametrize(
    "text",
    ["arrête", "detente", "pare", "fermati", "hou op", "przestań", "стоп", "DUR!", "止めて", "停止", "그만", "🛑🛑"],
)
def test_each_has_a_word_that_stops(text):
    assert read_command(text).command.name == "stop"


@pytest.mark.parametrize(
    ("text", "number"), [("another round", 1), ("Two more rounds!", 2), ("noch fünf Runden", 5), ("再来３轮", 3)]
)
def test_a_number_of_rounds_is_read(text, number):
    assert read_command(text).number == number


async def test_a_stop_always_stops_though_it_could_be_the_answer(model):
    for topic, word in (("Stop or go on?", "stop"), ("继续还是停止？", "停止")):
        assert (await Table(model).chats().when(Turn, word).play(topic)).reason is Reason.STOPPED


@pytest.mark.parametrize("line", ["That's enough!", "Hold on.", "Let's wrap up", "Hi there"])
async def test_someone_who_is_playing_a_part_keeps_their_line(model, line):
    table = Table(model, "Ann", {"name": "Bob", "seat": "person"}).chats()
    await table.when(Waiting, line).play()
    assert table.reason is Reason.MAX_TURNS and line in model.calls[-1].user


async def test_more_turns_are_capped_and_reopen_a_talk_that_has_ended(model):
    table = Table(model, max_turns=1, closing="summary").chats()
    await table.when(Started, "999 more turns", speaker="Chair").play()
    assert len(table.turns) == 51 and "50 more turns" in table.seen(Noted)[0].note and table.card


async def test_more_turns_buy_no_more_budget(model):
    table = Table(model, budget={"tokens": 4000}).chats()
    await table.when(Turn, "9 more rounds").play()
    assert table.reason is Reason.BUDGET and table.transcript.tokens <= 4000


async def test_a_new_seat_keeps_the_pattern_and_the_pinned_model(model):
    seats = [{"name": name, "instructions": "Talk.", "model": "pinned"} for name in ("Ann", "Bob")]
    table = Table(model, *seats, selection=None, pattern=["Ann", "Ann", "Bob"]).chats()
    await table.when(Turn, "can we get a CFO in here?").play()
    assert table.order == "Ann CFO Ann Bob CFO" and {call.model for call in model.calls} == {"pinned"}


async def test_the_library_makes_no_small_call_unless_it_is_asked_to(model):
    await Table(model).chats().when(Turn, "I think we have heard plenty").play()
    assert not model.small_calls
