"""`roundtable ask`, and the commands that only print."""

import asyncio
import json
import tomllib

import pytest

from groupchat import builtin_panel, parse_panel
from tests.support.scripted_model import Failure, Reply, personas
from tests.support.world import ROOT, panel


def events(program, *kinds):
    lines = [json.loads(line) for line in program.output.splitlines()]
    return [line for line in lines if not kinds or line["type"] in kinds]


@pytest.mark.slow
async def test_with_input_closed_it_runs_to_the_end_and_needs_neither_redis_nor_slack(world):
    world.forks = False
    world.write(panel(max_turns=2, closing="summary"))
    world.model.script("Yes, now.", "No.", "They differ.")
    file = world.folder / "panels" / "trio.yml"
    program = await world.run("ask", "Go?", "--panel", file, "--json", REDIS_URL="nonsense", SLACK_BOT_TOKEN=None)

    assert await program.exit_status() == 0
    assert events(program, "turn", "closing") == [
        {"type": "turn", "speaker": "Ann", "text": "Yes, now."},
        {"type": "turn", "speaker": "Bob", "text": "No."},
        {"type": "closing", "speaker": "Chair", "text": "They differ."},
    ]
    assert "".join(line["text"] for line in events(program, "delta") if line["speaker"] == "Ann") == "Yes, now."
    assert events(program)[-1].items() >= {"type": "ended", "reason": "max_turns"}.items()


@pytest.mark.parametrize(
    ("config", "arguments", "speaker"),
    [
        ({}, (), "Answer"),
        ({}, ("--panel", "debate"), "Ann"),
        ({"default_panel": "debate"}, (), "Ann"),
        ({"framing": False}, (), "Ann"),
    ],
)
async def test_a_question_is_framed_where_slack_would_frame_it(world, config, arguments, speaker):
    world.write(panel("debate", max_turns=1))
    (world.folder / "config.yml").write_text(json.dumps(config))
    world.model.understand = lambda call: {"kind": "answer"}
    world.model.script("429.")
    program = await world.run("ask", "Which status is Too Many Requests?", "--json", *arguments)

    assert await program.exit_status() == 0
    assert events(program, "turn") == [{"type": "turn", "speaker": speaker, "text": "429."}]
    assert len(world.model.small_calls) == config.get("framing", True)


async def test_an_agents_question_is_waited_for_unless_the_input_is_closed(world):
    world.write(panel(agents=["Ann"], max_turns=2, max_questions=1), steering=False)
    world.model.script(*["It depends.\nASK: What is the budget?", "Then go."] * 2)
    attended = await world.run("ask", "Go?", "--json", stdin=asyncio.subprocess.PIPE)
    await attended.prints('"waiting"')
    attended.process.stdin.write(b"We have 5k.\n")
    assert await attended.exit_status() == 0
    assert "We have 5k." in world.model.calls[1].user and len(world.model.calls) == 2

    unattended = await world.run("ask", "Go?", "--json")
    assert await unattended.exit_status() == 0
    assert events(unattended, "turn")[-1]["text"] == "Then go."


async def test_a_typed_line_joins_in_and_stop_stops(world):
    world.write(panel())
    never = asyncio.Event()
    world.model.script(Reply("Spend it all.", hold=never), "With 5k, a pilot.", Reply("Well then", hold=never))
    program = await world.run("ask", "Go?", stdin=asyncio.subprocess.PIPE)

    await world.model.until(lambda: world.model.calls)
    program.process.stdin.write(b"We have only 5k.\n")
    await world.model.until(lambda: len(world.model.calls) == 3)
    program.process.stdin.write(b"Stop!\n")

    assert await program.exit_status() == 0
    assert "We have only 5k." in world.model.calls[1].user
    assert "Ann\nWith 5k, a pilot.\n" in program.output and "Ended: stopped" in program.output


async def test_an_outage_is_told_in_a_line(world):
    world.write(panel(max_turns=1))
    world.model.script(Failure(503), Failure(503), "Yes, now.")
    program = await world.run("ask", "Go?")

    assert await program.exit_status() == 0
    assert program.output.count("Trying again: the provider is busy…") == 1 and "Ann\nYes, now.\n" in program.output


async def test_pause_and_continue_at_a_feedback_wait_go_on(world):
    world.write(panel(human_input="always", max_turns=2))
    world.numbered()
    program = await world.run("ask", "Go?", stdin=asyncio.subprocess.PIPE)
    for printed, line in (("Type continue", "pause"), ("Paused", "continue"), ("Point 2", "export")):
        await program.prints(printed)
        program.process.stdin.write(f"{line}\n".encode())
    await program.prints("works only in Slack")


async def test_a_topic_casts_its_panel_and_follow_ups_come_after_the_end(world):
    world.write(panel())
    world.numbered()
    world.model.script(personas("CFO", "Customer"))
    topic = "Berlin? with a CFO and a customer"
    program = await world.run("ask", topic, "--follow-ups", stdin=asyncio.subprocess.PIPE)
    await program.prints("Type a follow-up")
    program.process.stdin.write(b"help\nCustomer, why?\n")
    await program.prints(r"(?s)Customer\nPoint 5.*Type a follow-up")
    program.process.stdin.write(b"stop\n")

    assert await program.exit_status() == 0
    assert "\ntrio, your cast · CFO, Customer\n" in program.output and "`wrap up` goes straight" in program.output
    assert len(world.model.calls) == 6


async def test_with_input_closed_a_wait_times_out_at_once(world):
    world.write(panel(selection="manual"))
    program = await world.run("ask", "Go?", "--json")
    assert await program.exit_status() == 0
    assert [line.get("reason", line["type"]) for line in events(program)] == ["waiting", "timed_out"]


async def test_a_failure_is_the_last_line_and_the_exit_status(world):
    world.write(panel())
    world.model.script(Failure(404, {"error": {"message": "secret detail", "code": "model_not_found"}}))
    program = await world.run("ask", "Go?", "--json")
    assert await program.exit_status() == 1
    *_, logged, last = program.output.splitlines()
    ended = json.loads(last)
    assert ended["reason"] == "failed" and "scripted" in ended["detail"] and "secret" not in last
    assert "WARNING" in logged and "secret detail" in logged


async def test_an_unknown_panel_or_an_empty_topic_is_refused(world):
    unknown, empty = await world.run("ask", "Go?", "--panel", "nope"), await world.run("ask", " ")
    assert (await unknown.exit_status(), await empty.exit_status()) == (1, 1)
    assert 'no panel named "nope"' in unknown.output and "debate" in unknown.output
    assert "The topic is empty" in empty.output


async def test_a_printed_panel_can_be_saved_as_a_file_of_your_own(world):
    program = await world.run("panels", "solve", "--yaml")
    assert await program.exit_status() == 0
    assert parse_panel(program.output) == builtin_panel("solve")


async def test_it_says_its_version_and_starts_nothing(world):
    program = await world.run("--version")
    assert await program.exit_status() == 0
    assert (
        program.output == f"roundtable {tomllib.loads((ROOT / 'pyproject.toml').read_text())['project']['version']}\n"
    )
