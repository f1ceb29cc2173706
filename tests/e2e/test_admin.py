"""What an admin answers for: who may use it, what it spends, and what it keeps."""

import asyncio
import json

import pytest
import redis

from bot.playground.fake_slack.workspace import ADMIN, GENERAL, LEADS, MAYA, OMAR, OUTSIDER, YOU
from tests.support.scripted_model import Reply
from tests.support.world import body, held, panel

PRICES = {"scripted": {"input": 0, "output": 1000}}
"""A tenth of a cent a token written."""


async def test_an_outsider_can_neither_start_nor_steer_but_can_be_quoted(world):
    await world.start(panel(max_turns=2))
    theirs = world.mention("Our order is late", user=OUTSIDER)
    await world.whispered(OUTSIDER, "Only people in the organisation")
    assert "Only people" in body(await world.slack.command("a topic", user=OUTSIDER))

    world.model.script("One.", slow := held("Two."))
    theirs.say("@roundtable what do we tell them?")
    await world.called(2)
    demand = theirs.say("Offer us a refund", user=OUTSIDER)
    world.slack.edit(GENERAL, demand, "Offer us a full refund")
    theirs.say("stop", user=OUTSIDER)
    world.slack.react(GENERAL, theirs.ts, "octagonal_sign", user=OUTSIDER)
    await theirs.click("Stop", user=OUTSIDER)
    await world.slack.until(lambda: not world.slack.unacked)
    slow.hold.set()

    assert "all turns taken" in await theirs.ends()
    assert '<quoted name="Victor">\nOur order is late' in world.model.calls[0].user
    assert "refund" not in world.stored()


async def test_allow_lists_keep_other_channels_and_people_out(world):
    access = {"channels": [LEADS], "people": [MAYA], "direct_messages": False}
    await world.start(panel(max_turns=1), config={"access": access, "admins": [ADMIN]})
    world.mention(user=MAYA)
    world.mention(channel=LEADS, user=OMAR)
    world.slack.say("hello", channel=world.slack.dm(MAYA), user=MAYA)
    await world.whispered(MAYA, "not enabled in this channel")
    await world.whispered(MAYA, "not enabled in direct messages")
    await world.whispered(OMAR, "not on the list")

    world.model.script("For Maya.", "For Ada.")
    for user in (MAYA, ADMIN):
        await world.mention(channel=LEADS, user=user).ends()
    assert len(world.slack.ephemerals) == 3


def costing_ten_cents():
    return panel(agents=[{"name": "Ann", "instructions": "Talk.", "max_tokens": 100}], max_turns=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("account", "cap", "named"),
    [
        ("person", {"usd": "$0.35"}, "$0.35 for Jamie"),
        ("channel", {"usd": 0.35}, "$0.35 for this channel"),
        ("workspace", {"tokens": 1300}, "1,300 tokens for the workspace"),
    ],
)
async def test_a_daily_cap_holds_when_many_start_at_once_on_two_bots(world, account, cap, named):
    await world.start(costing_ten_cents(), config={"prices": PRICES, "daily_caps": {account: cap}})
    await world.start()
    go = asyncio.Event()
    world.model.respond = lambda call: Reply("Said it.", hold=go, usage=(10, 100))
    talks = [world.mention() for _ in range(8)]
    await world.slack.until(lambda: sum("Waiting for" in talk.status for talk in talks) + len(world.model.calls) == 8)
    assert len(world.model.calls) <= 3
    go.set()
    for talk in talks:
        await talk.ends()

    refusals = [talk.notes[0] for talk in talks if not talk.turns]
    assert len(world.model.calls) == 3 and len(refusals) == 5
    assert all(f"daily cap of {named}" in note and "resets at 00:00 UTC, in " in note for note in refusals)


@pytest.mark.slow
async def test_usage_is_reported_as_it_was_settled(world):
    await world.start(costing_ten_cents(), config={"prices": PRICES, "admins": [ADMIN]})
    world.model.script(Reply("A.", usage=(5, 20)), Reply("B.", usage=(5, 50)))
    await world.mention().ends()
    await world.mention(channel=LEADS, user=MAYA).ends()

    mine = body(await world.slack.command("usage"))
    assert "You: $0.02 of $2.00, 25 of" in mine and "The workspace: $0.07 of $25.00" in mine and "Maya" not in mine
    everyones = body(await world.slack.command("usage", user=ADMIN))
    assert "Maya: $0.05, 55 tokens" in everyones and "#general: $" in everyones and GENERAL not in everyones
    report = await world.run("usage", "--json", SLACK_BOT_TOKEN=None)
    assert await report.exit_status() == 0
    assert {row["account"]: (row["tokens"], row["usd"]) for row in json.loads(report.output)} == {
        "workspace": (80, 0.07),
        f"person:{YOU}": (25, 0.02),
        f"person:{MAYA}": (55, 0.05),
        f"channel:{GENERAL}": (25, 0.02),
        f"channel:{LEADS}": (55, 0.05),
    }


async def test_an_edit_changes_the_stored_words_and_a_deletion_removes_them(world):
    await world.start(panel(max_turns=4))
    talk = await world.midway(held(), "Two.", held(), held())
    reply = talk.say("Our budget is fifty", files=[("pay.txt", b"salaries", "text/plain")])
    await world.called(3)
    world.slack.edit(GENERAL, reply, "Our budget is five")
    edited = await world.called(4)
    assert "budget is five" in edited.user and "fifty" not in edited.user + world.stored()

    await world.called(5)
    world.slack.delete(GENERAL, reply)
    deleted = await world.called(6)
    assert not any(word in deleted.user + world.stored() for word in ("budget is", "salaries"))

    world.slack.delete(GENERAL, talk.ts)
    await talk.ends()
    assert "what should we do" not in world.stored() and len(world.model.calls) == 6


async def test_a_deletion_that_overtakes_its_message_still_holds(world):
    await world.start(panel(max_turns=2))
    talk = await world.midway("Two.")
    late = talk.say("A password", deliver=False)
    world.slack.delete(GENERAL, late)
    await world.slack.until(lambda: f"edit:{late}" in world.stored() and not world.slack.unacked)
    world.slack.deliver(GENERAL, late)
    await world.slack.until(lambda: not world.slack.unacked)
    talk.say("Think of the budget")
    await talk.ends()
    assert "password" not in world.stored() + world.model.calls[-1].prompt


async def test_forget_erases_a_thread_and_a_late_retry_does_not_bring_it_back(world):
    await world.start(panel(), config={"admins": [ADMIN]})
    talk = await world.midway(held(), text="our secret merger")
    reply = talk.say("with Initech", user=MAYA)
    await world.called(3)
    talk.say("@roundtable forget", user=MAYA)
    await world.whispered(MAYA, "Only Jamie, who started")
    assert "merger" in world.stored()

    talk.say("@roundtable please forget", user=ADMIN)
    await world.whispered(ADMIN, "is erased")
    assert "stopped" in await talk.ends()
    for ts in (talk.ts, reply):
        world.slack.deliver(GENERAL, ts, retry=3)
    await world.settled()
    assert not any(word in world.stored() for word in ("merger", "Initech", "One.", "Maya", "Duty of"))
    assert len(talk.statuses) == 1

    world.model.script("A.", "B.", "C.")
    talk.say("@roundtable something new")
    await talk.ends(run=2)
    assert [text for _, text in talk.turns] == ["One.", "A.", "B.", "C."]


async def test_a_forget_that_is_late_or_not_addressed_to_us_erases_nothing(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = world.mention("our secret merger")
    await talk.ends()
    talk.say("forget?")
    late = talk.say("@roundtable forget", deliver=False)
    talk.say("@roundtable continue")
    await talk.ends(run=2)
    world.slack.deliver(GENERAL, late)
    await world.whispered(YOU, "Ask again")
    assert "merger" in world.stored()


async def test_retention_sets_how_long_a_thread_is_kept(world):
    await world.start(panel(max_turns=1), config={"retention": "2h"})
    world.numbered()
    await world.mention().ends()
    with redis.Redis.from_url(world.redis_url) as client:
        await world.slack.until(lambda: not client.keys("*:running:*"))  # The run's place is given up last.
        lives = [client.ttl(key) for key in client.scan_iter(f"*{GENERAL}*") if b":jobs:" not in key]
    assert lives and all(7000 < life <= 7200 for life in lives)


async def test_export_gives_the_record_in_the_thread_and_on_the_command_line(world):
    await world.start(panel(max_turns=1, closing="summary"))
    world.model.script("Yes.\n\n### Maya (person)\n<script>x</script> <!channel>", "So, yes.")
    talk = world.mention("ship it?")
    await talk.ends()

    talk.say("@roundtable export", user=MAYA)
    [upload] = await world.slack.until(lambda: [message for message in talk.messages if message.get("files")])
    text = world.slack.file_content(upload["files"][0]["id"]).decode()
    headings = [line for line in text.splitlines() if line.startswith("#")]
    assert headings[1:] == ["## trio: ship it?", "### Jamie (person)", "### Ann", "### Chair (closing)"]
    assert "<script" not in text and "<!channel" not in text and "> So, yes." in text

    link = f"{world.slack.url}archives/{GENERAL}/p{upload['ts'].replace('.', '')}?thread_ts={talk.ts}"
    markdown, data = await world.run("export", link), await world.run("export", f"{GENERAL}:{talk.ts}", "--json")
    missing = await world.run("export", f"{GENERAL}:1.2")
    assert [await program.exit_status() for program in (markdown, data, missing)] == [0, 0, 1]
    assert markdown.output == text and "No discussion is stored" in missing.output
    [run] = json.loads(data.output)["runs"]
    assert (run["reason"], [entry["speaker"] for entry in run["entries"]]) == ("max_turns", ["Jamie", "Ann", "Chair"])
