"""The many ways in which people steer, and the many things that the small call may make of them."""

import asyncio

import pytest

from groupchat.events import Ended, Noted, Reason, Turn, Waiting
from groupchat.steering import calls as steering_calls
from groupchat.steering.commands import command_help
from tests.groupchat.table import TOPIC, Table
from tests.support.scripted_model import Failure, Reply

STOP = '{"action": "stop"}'


async def interrupted(model, line, topic=TOPIC):
    """A talk of two turns in which Dana writes `line` while Bob is halfway through the second."""
    table = Table(model, max_turns=2, steering=True).says("One.", Reply("Never finished.", hold=asyncio.Event()))
    playing = asyncio.create_task(table.chats().play(topic))
    await model.until(lambda: len(model.calls) == 2)
    table.send(line, name="Dana")
    return await playing


def wishes(model, action, **fields):
    model.understand = lambda call: {"action": action, "role": "", "rounds": 0, **fields}


def notes(table):
    return [noted.note for noted in table.seen(Noted) if noted.note]


@pytest.mark.parametrize("line", ["that's enough", "stop stop stop", "Stopp", "停止", "🛑"])
async def test_the_plain_ways_to_say_stop_wait_on_no_model(model, line):
    table = await interrupted(model, line)
    [ended] = table.seen(Ended)
    assert (ended.reason, ended.by.name) == (Reason.STOPPED, "Dana") and notes(table) == []
    assert not model.small_calls


@pytest.mark.parametrize("line", ["cancel", "let's cancel it"])
async def test_a_word_that_could_be_an_answer_is_a_reply_whatever_a_model_would_say(model, line):
    wishes(model, "stop")
    table = await interrupted(model, line, "should we renew or cancel?")
    assert table.reason is Reason.MAX_TURNS and line in model.calls[-1].user
    [hint] = table.seen(Noted)
    assert (hint.only_for.name, hint.button.label) == ("Dana", "Stop") and "I took that as a reply" in hint.note


async def test_a_word_that_any_question_might_have_makes_no_answer_of_a_request(model):
    wishes(model, "stop")
    assert (await interrupted(model, "end this please", "is this worth it?")).reason is Reason.STOPPED


@pytest.mark.parametrize("line", ["next cy", "Cy, what about cost?", "I would like @Cy on this"])
async def test_the_agent_that_a_person_calls_on_speaks_next(model, line):
    assert (await interrupted(model, line)).turns == [("Ann", "One."), ("Cy", "Point 1.")]


@pytest.mark.parametrize(
    ("wish", "confirmed", "order"),
    [
        ({"action": "wrap_up"}, "Wrapping up.", "Ann Chair"),
        ({"action": "more_turns", "rounds": 1}, "3 more turns", "Ann Bob Cy Ann Bob"),
        ({"action": "add_seat", "role": "night nurse"}, "Night nurse joins", "Ann Night nurse Ann Bob"),
    ],
)
async def test_what_the_small_call_finds_is_done_and_confirmed(model, wish, confirmed, order):
    wishes(model, **wish)
    table = await interrupted(model, "in my own words, you know what I mean")
    speakers = [entry.speaker for entry in table.transcript.entries if entry.kind != "person"]
    assert confirmed in notes(table)[0] and " ".join(speakers) == order


@pytest.mark.parametrize(
    "answer",
    [
        Failure(429),
        Failure(400),
        "stop",
        STOP[:-1],
        '{"action": "forget"}',
        '{"about": "the subject", "action": "stop"}',
    ],
)
async def test_an_answer_that_is_refused_or_unreadable_leaves_a_reply_a_reply(model, answer):
    model.understand = lambda call: answer
    table = await interrupted(model, "I think we have heard plenty")
    assert table.reason is Reason.MAX_TURNS and notes(table) == []
    assert len(model.small_calls) == 1


async def test_and_so_does_one_that_is_late(model, monkeypatch):
    monkeypatch.setattr(steering_calls, "STEERING_SECONDS", 1)
    model.understand = lambda call: Reply(STOP, delay=30)
    table = await interrupted(model, "I think we have heard plenty")
    assert table.reason is Reason.MAX_TURNS and notes(table) == []
    assert len(model.small_calls) == 1


@pytest.mark.parametrize("line", ["hi", "What can you do?", "what are you able to do?", "Hallo!", "你好"])
async def test_a_greeting_gets_help_with_no_model_call(model, line):
    table = Table(model, steering=True)
    assert table.send(line) == command_help(steers=True)
    assert not table.has_follow_up and not model.small_calls


@pytest.mark.parametrize(
    ("line", "meant"),
    [("next Sceptic", "`next Skeptic`"), ("exprot", "`export`"), ("forget it", "`stop` or `forget`")],
)
async def test_what_is_nearly_a_command_is_asked_about_after_the_end(model, line, meant):
    table = await Table(model, "Ann", "Skeptic", steering=True).chats().play()
    assert f"Did you mean {meant}?" in table.send(line)


async def test_talk_in_a_pause_cannot_spend_the_budget_on_being_read(model):
    table = Table(model, max_turns=2, steering=True).chats().when(Turn, "pause")
    playing = asyncio.create_task(table.play())
    await model.until(lambda: table.seen(Waiting))
    for number in range(1, 46):
        table.send(f"Remark {number}")
        await model.until(lambda number=number: len(notes(table)) == number)
    table.send("continue")
    assert (await playing).reason is Reason.MAX_TURNS and len(model.small_calls) == 40
