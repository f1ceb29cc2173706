"""Long sources in Slack: the daily caps, the button that reads it all, the limit on memory, and tools' results."""

import asyncio
import json
import sys

import pytest

from bot.playground.fake_slack.workspace import GENERAL, YOU
from bot.threads import driver
from tests.e2e.test_sources import kept_text
from tests.support.documents import service_log, text_file, varied
from tests.support.reader import DEAR, parts, reading
from tests.support.scripted_model import Reply
from tests.support.world import ROOT, Talk, body, buttons, held, panel

HIDDEN = "The supplier delivery notice period."
CHEAP = {"input": 0.1, "output": 0.5, "cached_input": 0.01}


async def start(world, price, budget_usd=1, **config):
    keys = {
        "opening": "blind",
        "closing": "verdict",
        "max_turns": 7,
        "budget": {"tokens": 5_000_000, "usd": budget_usd},
    }
    provider = {"base_url": world.model.url, "context_tokens": 1_000_000}
    config |= {"providers": {"wide": provider}, "prices": {"wide:scripted": price}}
    await world.start(panel(**keys), config=config, ROUNDTABLE_MODEL="wide:scripted")


def verdicts(talk):
    return sum("Take A — 3" in text for text in map(body, talk.posts))


async def offer_in(talk):
    [label] = await talk.slack.until(lambda: [b for post in talk.posts for b in buttons(post) if "Read it all" in b])
    return label


def too_long():
    return [text_file("a.txt", f"{varied('A', 300_000)}\n\n{HIDDEN}\n\n{varied('B', 4000)}")]


async def test_four_questions_on_a_cached_report_are_all_answered_under_the_default_caps(world):
    await start(world, CHEAP)
    reading(world.model, caches=True)
    report = text_file("report.txt", varied("A", 500_000)[:450_000])
    for _ in range(4):
        talk = world.mention("sign?", files=[report])
        assert "all turns taken" in await talk.ends()
        assert talk.notes[0] == "**Read whole:** `report.txt`" and verdicts(talk) == 1


@pytest.mark.slow
@pytest.mark.parametrize("text", [lambda: service_log(35_000), lambda: varied("A", 3_000_000)], ids=["log", "prose"])
async def test_three_megabytes_get_an_answer_from_what_is_left_of_the_day(world, text):
    await start(world, CHEAP, daily_caps={"person": {"tokens": 600_000}})
    reading(world.model)
    talk = world.mention("sign?", files=[text_file("a.txt", text())])
    await talk.ends()
    assert verdicts(talk) == 1 and sum(len(call.prompt) // 4 for call in world.model.calls) <= 600_000
    assert "too long for what is left of the daily cap" in talk.notes[0]


@pytest.mark.parametrize("is_live", [False, True])
async def test_the_button_has_the_rest_read_and_the_question_put_again(world, is_live):
    await start(world, DEAR, budget_usd=0.3)
    reading(world.model, picks=HIDDEN)
    respond = world.model.respond
    if is_live:
        world.model.respond = lambda call: respond(call) if call.asks_for == "passages" else held()
    talk = world.mention("sign?", files=too_long())
    label = await offer_in(talk)
    await (world.called(len(parts(world.model)) + 1) if is_live else talk.ends())
    assert label.startswith("Read it all for about $0.") and HIDDEN not in world.model.calls[-1].user

    world.model.respond = respond
    await talk.click(label)
    await talk.ends(run=2)
    assert HIDDEN in world.model.calls[-1].user and "a model looked through all of it" in talk.notes[-2]
    assert verdicts(talk) == 2 - is_live and ("It starts again, to read it all." in str(talk.notes)) == is_live

    await talk.click(label)
    await world.whispered(YOU, "out of date")


async def test_the_button_spends_nothing_and_stops_nothing_if_the_daily_cap_cannot_pay(world):
    await start(world, DEAR, budget_usd=0.3, daily_caps={"person": {"usd": 0.35}})
    reading(world.model)
    respond, turn = world.model.respond, held("One.")
    world.model.respond = lambda call: respond(call) if call.asks_for == "passages" else turn
    talk = world.mention("sign?", files=too_long())
    await talk.click(await offer_in(talk))
    await world.whispered(YOU, "The daily cap of $0.35 for Jamie")
    world.model.respond = respond
    turn.hold.set()
    await talk.ends()
    assert verdicts(talk) == 1 and len(talk.statuses) == 1


async def test_a_thread_waits_while_others_sources_take_the_memory_and_still_hears_a_stop(world, monkeypatch):
    monkeypatch.setattr(driver, "_QUEUE_POLL_SECONDS", 0.2)
    await world.start(panel(max_turns=1), config={"max_source_mb": 1})
    log = [text_file("a.log", service_log(8000, rare={4000: "FATAL disk offline"}))]
    world.model.script("One.", busy := held("Two."))
    world.numbered()
    earlier = world.mention("why?", files=log)
    await earlier.ends()
    running = world.mention("why?", files=log)
    await world.called(2)

    new, stopped = (world.mention("why?", files=log) for _ in range(2))
    earlier.say("@roundtable Ann, and now?")
    await world.slack.until(
        lambda: all("finished with their long sources" in t.status for t in (new, stopped, earlier))
    )
    stopped.say("stop")
    assert "stopped" in await stopped.ends() and len(world.model.calls) == 2

    busy.hold.set()
    await asyncio.gather(running.ends(), new.ends(), earlier.ends(run=2))
    assert len(world.model.calls) == 4 and all("FATAL disk offline" in call.user for call in world.model.calls)


async def test_a_long_result_is_a_source_that_is_quoted_and_goes_with_its_question(world):
    script, result = str(ROOT / "tests" / "support" / "mcp_server.py"), f"{varied('A', 9000)}\n\nThe merge is blocked."
    env = {"NOTES_FILE": str(world.folder / "notes")}
    server = {"command": sys.executable, "args": [script], "env": env, "no_approval": ["add_note"]}
    clerk = {"name": "Clerk", "instructions": "Look.", "tools": ["notes.add_note"]}
    await world.start(
        panel(agents=[clerk, "Bob"], max_turns=2, closing="summary"), config={"mcp_servers": {"notes": server}}
    )
    world.model.script(
        Reply(calls=[("notes__add_note", {"text": result})]), "Done.", "I see.", 'It says "merge is blocked".'
    )
    talk = world.mention("can we merge?")
    await talk.ends()
    asked, answered, other, _ = world.model.calls
    assert answered.system == asked.system and answered.user == asked.user and f"Noted: {result}" in other.user
    assert talk.notes[-1] == "**Read whole:** `result of notes__add_note`"
    assert "“The merge is blocked.” (`result of notes__add_note`)" in talk.turns[-1][1]

    world.slack.delete(GENERAL, talk.ts)
    await world.slack.until(lambda: "“The merge" not in str(list(map(body, talk.posts))))
    await world.settled()
    assert "Noted: A 0" not in world.stored() + kept_text(world, talk) + json.dumps(talk.posts)


CODER = {"name": "Coder", "instructions": "Compute.", "tools": ["python"]}
PRINTS_THE_SOURCES = Reply(calls=[("python", {"code": "print(list(sources.values()))"})])


@pytest.mark.parametrize("origin", ["the channel", "a long message"])
async def test_what_code_took_from_a_source_goes_when_that_message_is_deleted(world, origin):
    await world.start(panel(agents=[CODER], max_turns=1))
    world.model.understand = lambda call: {"kind": "discuss", "above": True} if call.schema == "framing" else None
    world.model.script(PRINTS_THE_SOURCES, "Done.")
    if origin == "the channel":
        secret, talk = world.slack.say("The password is hunter2."), world.mention("given the above, what now?")
    else:
        talk = Talk(world.slack, world.slack.say("Access review"))
        secret = talk.say(f"The password is hunter2. {varied('A', 4000)}")
        talk.say("@roundtable what now?")
    await talk.ends()
    assert "hunter2" in world.model.calls[-1].results[0]

    world.slack.delete(GENERAL, secret)
    await world.slack.until(lambda: "hunter2" not in json.dumps(talk.posts))
    await world.settled()
    assert "hunter2" not in world.stored() + kept_text(world, talk)


async def test_a_result_goes_with_its_own_question_though_a_follow_up_came_between(world):
    await world.start(panel(agents=[CODER], max_turns=1))
    world.model.script("One.", "Two.", Reply(calls=[("python", {"code": "print(6 * 7, 'secret'[::-1])"})]), "Done.")
    talk = world.mention("what is it?")
    await talk.ends()
    follow_up = talk.say("@roundtable Coder, why?")
    await talk.ends(run=2)
    talk.say("@roundtable continue")
    await talk.ends(run=3)

    world.slack.delete(GENERAL, follow_up)
    await world.settled()
    assert "42 terces" in world.stored()
    world.slack.delete(GENERAL, talk.ts)
    await world.slack.until(lambda: "42 terces" not in world.stored() + json.dumps(talk.posts))
