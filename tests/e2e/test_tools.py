"""Tools in a thread: the real sandbox, a real MCP server, and a person's approval."""

import asyncio
import sys

import pytest
from playwright.async_api import expect

from bot.playground.fake_slack.workspace import MAYA, OMAR
from groupchat import builtin_panel
from groupchat.catalog import as_file
from tests.support.scripted_model import Reply
from tests.support.world import ROOT, body, buttons, panel

FIBONACCI = "```python\na, b = 0, 1\nfor _ in range({}):\n    a, b = b, a + b\nprint({})\n```"
CLERK = {"name": "Clerk", "instructions": "Keep notes.", "tools": ["notes.add_note"]}


@pytest.mark.browser
@pytest.mark.slow
async def test_solve_goes_through_a_rejected_draft_and_a_failed_run(world, page):
    unhurried = builtin_panel("solve").model_copy(update={"pace": 0})
    (world.folder / "panels" / "solve.yml").write_text(as_file(unhurried))
    world.model.script(
        "Compute F(39), with F(1) = F(2) = 1.",
        *(FIBONACCI.format(38, "a"), "REVISION NEEDED: one step short."),
        *(FIBONACCI.format(39, "c"), "APPROVED"),
        *(FIBONACCI.format(39, "a"), "APPROVED"),
        "That is the answer.",
    )
    program = await world.run("playground")
    await page.goto((await program.prints(r"is at (http://\S+)"))[1])
    await page.locator("#channel textarea").fill("@roundtable solve: what is the 39th Fibonacci number?")
    await page.keyboard.press("Enter")

    thread = page.locator("#thread")
    await expect(thread).to_contain_text("Ended")
    attempt = ["Coder", "Reviewer", "Runner"]
    speakers = ["Jamie", "Roundtable", "Admin", "Coder", "Reviewer", *attempt, *attempt, "Admin"]
    await expect(thread.locator(".name")).to_have_text(speakers)
    runs = thread.locator(".message", has=page.locator(".name", has_text="Runner"))
    await expect(runs).to_contain_text(["NameError", "63245986"])
    assert "63245986" in world.model.calls[-1].user


@pytest.fixture
def notes(world):
    """The file that the MCP server writes to."""
    file = world.folder / "notes.txt"
    file.touch()
    script = str(ROOT / "tests" / "support" / "mcp_server.py")
    server = {"command": sys.executable, "args": [script], "env": {"NOTES_FILE": str(file)}}
    world.write(panel(agents=[CLERK], max_turns=1), mcp_servers={"notes": server}, admins=[OMAR])
    return file


def add_note(text):
    return Reply(calls=[("notes__add_note", {"text": text})])


@pytest.mark.slow
async def test_an_mcp_tool_is_called_after_approve_and_never_after_deny(world, notes):
    await world.start()
    world.model.script(add_note("<!channel> milk"), "Noted.", add_note("eggs"), "Not noted.")
    talk = world.mention()
    [question] = await world.slack.until(lambda: [dict(post) for post in talk.posts if "Approve" in buttons(post)])
    assert "notes__add_note" in body(question) and "milk" in body(question)
    assert world.model.calls[0].tools == ["notes__add_note"]

    await talk.click("Approve", user=MAYA)
    await world.slack.until(lambda: any("Only Jamie" in body(whisper) for whisper in world.slack.ephemerals))
    await world.stop()
    await world.start()
    assert notes.read_text() == ""

    for _ in range(2):
        world.slack.click(talk.channel, question["ts"], "Approve", as_seen=question)
    await talk.ends()
    assert "Clerk called `notes__add_note`: succeeded" in talk.notes[-1]

    denied = world.mention()
    await denied.click("Deny", user=OMAR)
    await denied.ends()
    assert notes.read_text() == "<!channel> milk\n"
    assert "denied" in world.model.calls[-1].results[0] and "Omar chose Deny." in denied.notes[0]


async def test_the_terminal_asks_at_its_prompt(world, notes):
    world.model.script(add_note("milk"), "Noted.")
    program = await world.run("ask", "Remember milk", stdin=asyncio.subprocess.PIPE)
    await program.prints("Type approve or deny")
    assert notes.read_text() == ""
    program.process.stdin.write(b"approve\n")
    assert await program.exit_status() == 0
    assert notes.read_text() == "milk\n"


@pytest.mark.parametrize("uses_tools", [False, True])
async def test_the_terminal_names_a_server_that_is_down_only_to_a_panel_with_tools(world, uses_tools):
    cast = [CLERK if uses_tools else "Ann"]
    world.write(panel(agents=cast, max_turns=1), mcp_servers={"notes": {"command": "no-such-program"}})
    world.model.script("Noted.")
    program = await world.run("ask", "Remember milk")
    assert await program.exit_status() == 0
    assert ("MCP server notes: The program no-such-program was not found" in program.output) == uses_tools
    assert "not connected" not in program.output


async def test_an_endless_loop_in_one_thread_holds_up_no_other(world):
    coder = {"name": "Coder", "instructions": "Compute.", "tools": ["python"]}
    await world.start(panel(agents=[coder], max_turns=1), config={"sandbox": {"seconds": 60}})
    world.model.script(*(Reply(calls=[("python", {"code": code})]) for code in ("while True: pass", "6 * 7")), "42.")
    stuck = world.mention()
    await world.slack.until(lambda: "Coder is running python" in stuck.status)

    await world.mention().ends()
    stuck.say("stop")
    assert "stopped" in await stuck.ends()
    assert world.model.calls[-1].results == ["42"]
