"""The table in a Slack thread, in the terminal and in exports."""

import json
from io import BytesIO

import openpyxl
import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA, YOU
from bot.threads import export
from tests.support import helpdesk
from tests.support.verdicts import OFFSITE, record, script_verdicts, tally_shows, with_a_verdict
from tests.support.world import body

HELPDESK = {**OFFSITE, "table": True}
GRID = "| Alder | 73,340 | ✓ |\n| Birch | 45,360 | ✗ |"


async def compared(world, table=helpdesk.with_the_latest_seats):
    await world.start(HELPDESK)
    script_verdicts(world.model, "Alder", options=helpdesk.OPTIONS, table=table)
    talk = world.mention(helpdesk.QUESTION, files=helpdesk.FILES)
    await talk.ends()
    return talk


async def test_the_chair_posts_the_table_before_the_talk_and_an_update_says_what_changed(world):
    talk = await compared(world)
    assert [name for name, _ in talk.turns] == ["Chair", "Ann", "Chair"]
    assert GRID in talk.turns[0][1] and GRID in talk.turns[2][1]
    await tally_shows(talk, "A. Alder", "B. Cedar")

    talk.say("It is 150 seats.")
    await talk.click("Update the verdict")
    await talk.ends(run=2)
    assert "Alder · A year: 73,340 → 77,900" in talk.turns[-1][1]


async def test_slack_takes_the_largest_table(world):
    options = [f"Vendor{letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    criteria = [{"name": f"Need {letter}", "kind": "judgement", "weight": 5} for letter in "ABCDEFGHIJKLMNOPQRST"]
    cells = [{"option": option, "criterion": each["name"], "value": "3"} for option in options for each in criteria]
    await world.start(HELPDESK)
    script_verdicts(world.model, options=options, table={"criteria": criteria, "cells": cells})
    talk = world.mention(f"{', '.join(options[:-1])} or {options[-1]}?")
    await talk.ends()
    assert sum(body(post).count("| 3/5 ") for post in talk.posts) == 2 * len(cells)
    assert not any("blocks" in (call.error or "") for call in world.slack.calls)


async def test_with_one_option_left_the_team_can_still_vote_and_record_another(world):
    talk = await compared(world, helpdesk.table(cedar_eea={"value": "no", "quote": "within the EEA"}))
    await talk.click("Vote A: Alder", user=MAYA)
    await tally_shows(talk, "A. Alder — *1* (Maya)")
    assert await record(talk, own="Birch") == {} and "Birch" in body(talk.posts[-1])


async def test_a_quote_leaves_the_table_when_its_message_is_deleted(world):
    await world.start(HELPDESK)
    secret = "Birch told me that they copy data to any country, says Zed."
    script_verdicts(world.model, "Alder", options=helpdesk.OPTIONS, table=helpdesk.table())
    talk = world.mention("help")
    message = talk.say(secret)
    talk.say(f"@roundtable {helpdesk.QUESTION}")
    await talk.ends()
    assert sum("says Zed" in body(post) for post in talk.posts) == 2

    world.slack.delete(talk.channel, message)
    await world.slack.until(lambda: not any("says Zed" in body(post) for post in talk.posts))
    await world.settled()
    assert "says Zed" not in world.stored() and sum("✗" in body(post) for post in talk.posts) == 2


async def test_export_gives_the_table_as_data_and_as_a_workbook_in_which_text_stays_text(world):
    planted = '=HYPERLINK("https://example.com","x")'
    talk = await compared(world, helpdesk.table(cedar_cost={"value": planted}, birch_cost={"formula": "-1+140*27*12"}))
    talk.say("@roundtable export")
    uploads = await world.slack.until(
        lambda: (files := [f for m in talk.messages[1:] for f in m.get("files", ())])[1:] and files
    )
    assert GRID[:22] in world.slack.file_content(uploads[0]["id"]).decode()

    book = openpyxl.load_workbook(BytesIO(world.slack.file_content(uploads[1]["id"])))
    rows = [row[:3] for row in book["Table"].iter_rows(values_only=True)]
    assert rows[:4] == [
        ("Option", "A year, EUR", "In the EEA"),
        ("Alder", 73340, "✓"),
        ("Birch", 45359, "✗"),
        ("Cedar", planted, "✓"),
    ]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {"-1+140*27*12", "We may copy data to any country.", "birch.txt, line 2"} <= {cell.value for cell in cells}

    table = export.as_json(await world.log(talk))["runs"][0]["table"]
    assert table["cells"][0]["number"] == 73340 and "source_id" not in json.dumps(table)


@pytest.mark.slow
async def test_the_command_saves_the_workbook_and_overwrites_no_file(world, tmp_path):
    talk, path = await compared(world), tmp_path / "table.xlsx"
    for status, output in ((0, "| Alder | 73,340 |"), (1, "File exists")):
        program = await world.run("export", f"{GENERAL}:{talk.ts}", "--xlsx", str(path))
        assert await program.exit_status() == status and output in program.output
    assert openpyxl.load_workbook(path)["Table"]["B2"].value == 73340


@pytest.mark.parametrize("text", ["thanks!", "@roundtable thanks!", "I vote Prague", "Prague"])
async def test_after_only_a_vote_or_thanks_there_is_nothing_to_update(world, text):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    calls = len(world.model.calls)
    talk.say(text, user=MAYA)
    await world.settled()
    await talk.click("Update the verdict")
    await world.whispered(YOU, "Nothing has been added")
    assert len(world.model.calls) == calls


async def test_nor_is_not_yet_voted_on_again_until_something_is_added(world):
    await world.start(OFFSITE)
    script_verdicts(world.model, "none")
    talk = world.mention("Lisbon or Prague?")
    await talk.ends()
    await talk.click("Update the verdict")
    await world.whispered(YOU, "Nothing has been added")
    assert "**Not yet.**" in talk.turns[-1][1]
