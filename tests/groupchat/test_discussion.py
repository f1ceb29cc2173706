"""Streaming, replies, stops, failures and resuming, as a user of the library meets them."""

import asyncio
from contextlib import aclosing

import pytest

from groupchat import Closing, Delta, Ended, Passed, Reason, Started, Turn
from tests.groupchat.table import TOPIC, Table, speaker
from tests.support.scripted_model import Failure, Reply


def unfinished(text="Half a thought"):
    return Reply(text, hold=asyncio.Event())


async def test_a_turn_is_started_streamed_and_finished(model):
    table = await Table(model, max_turns=1, closing="summary").says("May is fine.", "Go in May.").play()
    kinds = list(dict.fromkeys((update.type, getattr(update, "speaker", "")) for update in table.updates))
    assert kinds == [
        *[(kind, "Ann") for kind in ("started", "delta", "turn")],
        *[(kind, "Chair") for kind in ("started", "delta", "closing")],
        ("ended", ""),
    ]
    assert "".join(delta.text for delta in table.seen(Delta) if delta.speaker == "Ann") == "May is fine."
    said = [(entry.speaker, entry.text) for entry in table.transcript.entries]
    assert said == [("User", TOPIC), ("Ann", "May is fine."), ("Chair", "Go in May.")]
    assert table.reason is Reason.MAX_TURNS


@pytest.mark.parametrize("topic", ["", " \n", "x" * 12_001, None], ids=["empty", "blank", "huge", "none"])
async def test_a_bad_topic_is_refused_before_any_call(model, topic):
    with pytest.raises(ValueError, match="topic"):
        await Table(model).run(topic)


async def test_a_stop_closes_the_request_in_flight_and_starts_nothing(model):
    table = await Table(model, closing="summary").says(unfinished()).when(Delta, "Stop.").play()
    await model.until(lambda: model.calls[0].closed_early)
    assert (table.reason, table.turns, len(model.calls)) == (Reason.STOPPED, [], 1)
    assert table.transcript.tokens > 0


async def test_stopping_twice_is_one_ending(model):
    table = Table(model).says("One.")
    await table.when(Turn, lambda _: (table.stop(), table.stop())).when(Ended, "stop").play()
    assert len(table.seen(Ended)) == 1


async def test_a_stop_between_runs_does_not_touch_the_next(model):
    table = await Table(model).chats().play()
    table.stop()
    assert (await table.run("And June?")).reason is Reason.MAX_TURNS
    assert "Point 1." in model.calls[-1].prompt


async def test_a_stop_by_a_reader_who_then_leaves_ends_that_run_and_no_other(model):
    table = Table(model).chats()
    async with aclosing(table.stream(TOPIC)) as updates:
        async for update in updates:
            if isinstance(update, Turn):
                table.stop()
                break
    assert table.reason is Reason.STOPPED
    assert (await table.run("And June?")).reason is Reason.MAX_TURNS


async def test_a_new_topic_replaces_an_unfinished_run(model):
    first = await Table(model).chats().play()
    table = Table(model, log=first.log[:5])
    table.stop()
    await table.play("And June?")
    assert [ended.reason for ended in table.seen(Ended)] == [Reason.MAX_TURNS]


async def test_a_reply_has_the_turn_under_way_redone(model):
    table = Table(model, max_turns=1).says(unfinished("Spend the 50k"), "Then 5k it is.")
    await table.when(Delta, "We should stop at 5k, not 50k").play()
    assert table.turns == [("Ann", "Then 5k it is.")]
    assert '<person name="Dana">\nWe should stop at 5k, not 50k' in model.calls[1].prompt
    assert "Spend the" not in model.calls[1].prompt


async def test_a_busy_thread_cannot_starve_the_panel(model):
    last = unfinished("Third try.")
    table = Table(model, max_turns=2).says(unfinished("First try."), unfinished("Second try."), last, "Noted.")
    table.when(Delta, "one", text="First").when(Delta, "two", text="Second")
    await table.when(Delta, lambda _: (table.reply("three"), last.hold.set()), text="Third").play()
    assert table.turns == [("Ann", "Third try."), ("Bob", "Noted.")]
    assert "\nthree\n" in model.calls[3].prompt


async def test_an_aside_interrupts_nothing(model):
    held = unfinished("May is fine.")
    table = Table(model, max_turns=1).says(held)
    await table.when(Delta, lambda _: (table.send("aside: lunch?"), held.hold.set())).play()
    assert table.turns == [("Ann", "May is fine.")]


async def test_a_reply_during_the_closing_earns_one_more_turn_once(model):
    second = unfinished("Second summary.")
    table = Table(model, max_turns=1, closing="summary").says("May.", unfinished("First summary."), "June.", second)
    table.when(Delta, "May is taken", text="First")
    await table.when(Delta, lambda _: (table.reply("So is June", name="Eli"), second.hold.set()), text="Second").play()
    assert table.turns == [("Ann", "May."), ("Bob", "June.")]
    assert table.card == "Second summary.\n\n_Not taken into account: what Eli wrote during the closing._"


async def test_a_reopening_that_nobody_takes_up_keeps_the_reason_and_the_closing(model):
    table = Table(model, "Ann", "Bob").says("May.", unfinished("First summary."), "PASS", "PASS", "Summary.")
    await table.when(Turn, "wrap up").when(Delta, "Anything else?", text="First").play()
    assert (table.reason, table.card) == (Reason.WRAPPED_UP, "Summary.")


async def test_a_pass_shows_no_text(model):
    table = await Table(model, max_turns=1).says(Reply(chunks=["PA", "SS", "."]), "May.").play()
    assert [passed.speaker for passed in table.seen(Passed)] == ["Ann"]
    assert {delta.speaker for delta in table.seen(Delta)} == {"Bob"}


async def test_an_agent_cannot_speak_for_another(model):
    table = Table(model, "Critic", "Planner", max_turns=1).says("Critic: too costly.\nPlanner: fine, dropped.")
    assert (await table.play()).turns == [
        ("Critic", "too costly.\n\n_(left out: a passage with lines in someone else's name)_")
    ]


async def test_half_a_turn_is_retried_and_never_passed_off_as_whole(model):
    table = await Table(model, max_turns=1).says(Reply("We should", finish=None), "We should wait.").play()
    assert table.turns == [("Ann", "We should wait.")]
    assert len(table.seen(Started)) == 2


async def test_a_turn_that_ran_into_its_limit_says_so(model):
    table = await Table(model, max_turns=1).says(Reply("Run\n```\nmake", finish="length")).play()
    assert table.turns == [("Ann", "Run\n```\nmake\n```\n\n_(cut off at the length limit)_")]


async def test_a_strict_provider_works(model):
    def strict(call):
        roles = [message["role"] for message in call.body["messages"]]
        if roles != ["system", "user"] or any("name" in message for message in call.body["messages"]):
            return Failure(400, {"error": {"message": "Roles must alternate."}})
        if "temperature" in call.body:
            return Failure(400, {"error": {"message": "Unsupported parameter: 'temperature'"}})
        return f"{speaker(call)} is here."

    model.respond = strict
    table = await Table(model, {"name": "Ann", "instructions": "Sell.", "temperature": 0.3}, "Bob", "Cy").play()
    assert table.order == "Ann Bob Cy"


async def test_a_failure_is_plain_and_keeps_the_transcript(model):
    refusal = Failure(401, {"error": {"message": "Incorrect API key: sk-secret"}})
    table = await Table(model).says("May.", refusal).play()
    assert table.reason is Reason.FAILED
    assert "key" in table.transcript.detail.lower()
    assert "sk-secret" not in "".join(table.log)
    assert (await table.chats().run(TOPIC)).reason is Reason.MAX_TURNS
    assert "\nMay.\n" in model.calls[-1].prompt


async def test_a_run_resumes_from_any_line_of_its_log_with_nothing_lost_or_repeated(model):
    model.respond = lambda call: f"The view of {speaker(call)} is {len(speaker(call))}, {speaker(call)[::-1]}."
    keys = {"selection": lambda view: view.participants[view.turn], "closing": "summary"}
    whole = await Table(model, **keys).play()
    models = model.models()
    for cut in range(1, len(whole.log)):
        resumed = await Table(model, models=models, log=whole.log[:cut], **keys).play(None)
        assert resumed.transcript.entries == whole.transcript.entries
    assert len(whole.seen(Closing)) == 1
