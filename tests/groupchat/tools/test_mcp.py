import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from groupchat.tools import McpServer, Outcome, Result, Toolbox

SCRIPT = str(Path(__file__).parents[2] / "support" / "mcp_server.py")


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes"
    path.touch()
    return path


def stdio(notes, env=(), **options):
    return McpServer(command=sys.executable, args=[SCRIPT], env={"NOTES_FILE": str(notes), **dict(env)}, **options)


async def call(box, name, **arguments):
    return await box.granted([f"notes.{name}"]).tools[f"notes__{name}"].run(json.dumps(arguments))


async def until(condition):
    async with asyncio.timeout(40):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


async def test_tools_that_cannot_be_called_are_not_offered_and_naming_one_says_why():
    script = Path(SCRIPT).with_name("picky_mcp_server.py")
    async with Toolbox(mcp_servers={"picky": McpServer(command=sys.executable, args=[str(script)])}) as box:
        assert list(box.granted(["picky.*"]).tools) == ["picky__plain", "picky__either_way", "picky__shared"]
        for name, why in (("task_only", "only as an MCP task"), ("app_only", "not for models"), ("x", "either_way")):
            with pytest.raises(LookupError, match=why):
                box.granted([f"picky.{name}"])


async def cancel_a_hanging_call(box, notes):
    hanging = asyncio.create_task(call(box, "hang"))
    await until(lambda: "hanging" in notes.read_text())
    assert (await call(box, "pid")).outcome is Outcome.OK
    hanging.cancel()
    await until(lambda: "cancelled" in notes.read_text())
    await asyncio.wait([hanging])
    assert hanging.cancelled()


async def test_a_stdio_server_from_start_to_exit(notes, monkeypatch, capfd):
    monkeypatch.setenv("OURS", "not-for-children")
    monkeypatch.setenv("SHARED", "open-sesame")
    server = stdio(notes, {"GIVEN": "${SHARED}"}, no_approval=["pid"])
    async with Toolbox(mcp_servers={"notes": server}) as box:
        await until(lambda: not box.failures)
        tools = box.granted(["notes.*", "notes.pid"]).tools
        assert [name for name, each in tools.items() if not each.approval] == ["notes__pid"]
        assert "'text' is a required property" in tools["notes__add_note"].problem("{}")
        with pytest.raises(LookupError, match="It has: add_note"):
            box.granted(["notes.erase"])

        assert await call(box, "add_note", text="milk") == Result(Outcome.OK, "Noted: milk")
        assert notes.read_text() == "milk\n"
        assert (await call(box, "fail")).outcome is Outcome.FAILED
        seen = json.loads((await call(box, "environment")).text)
        assert seen["GIVEN"] == "[redacted]" and "OURS" not in seen
        flood = (await call(box, "flood")).text
        assert flood.startswith("start") and flood.endswith("end") and len(flood) <= 40_000
        await cancel_a_hanging_call(box, notes)
        pid = (await call(box, "pid")).text
    assert not running(pid)
    assert "noise" not in capfd.readouterr().err
    assert (await tools["notes__pid"].run("")).outcome is Outcome.FAILED


@pytest.mark.slow
async def test_a_server_that_hangs_or_dies_is_replaced_and_no_call_is_sent_twice(notes):
    async with Toolbox(mcp_servers={"notes": stdio(notes, timeout=1)}) as box:
        await until(lambda: not box.failures)
        first = (await call(box, "pid")).text
        assert (await call(box, "freeze")).outcome is Outcome.UNKNOWN
        assert (await call(box, "die")).outcome is Outcome.UNKNOWN
        assert (await call(box, "add_note", text="back")).outcome is Outcome.OK
        assert not running(first)
    assert notes.read_text().split() == ["freezing", "dying", "back"]


@pytest.mark.slow
async def test_an_http_server_that_starts_late_is_used_until_it_dies(notes, monkeypatch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    monkeypatch.setenv("SHARED", "open-sesame")
    server = McpServer(url=f"http://127.0.0.1:{port}/mcp", headers={"Authorization": "Bearer ${SHARED}"})
    async with Toolbox(mcp_servers={"notes": server}) as box:
        assert "Check that it is running" in box.failures["notes"]
        assert box.granted(["python", "notes.*"]).unavailable == ("notes.*",)
        process = await asyncio.create_subprocess_exec(
            sys.executable, SCRIPT, "--http", str(port), env={**os.environ, "NOTES_FILE": str(notes)}
        )
        try:
            await until(lambda: not box.failures)
            assert (await call(box, "authorization")).text == "Bearer [redacted]"
            assert (await call(box, "flood")).text.endswith("end")
            await cancel_a_hanging_call(box, notes)
            assert (await call(box, "die")).outcome is Outcome.UNKNOWN
            assert "not sent" in (await call(box, "add_note", text="lost")).text
            assert "notes" in box.failures
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


async def test_a_server_that_cannot_start_says_what_to_fix(notes, monkeypatch, caplog):
    monkeypatch.delenv("UNSET", raising=False)
    servers = {
        "missing": McpServer(command=str(notes.parent / "absent")),
        "keyless": stdio(notes, {"KEY": "${UNSET}"}),
        "broken": McpServer(command=sys.executable, args=["-c", "raise SystemExit('no licence')"]),
    }
    async with Toolbox(mcp_servers=servers) as box:
        assert "was not found" in box.failures["missing"]
        assert "UNSET" in box.failures["keyless"]
        assert "exited" in box.failures["broken"]
    assert "no licence" in caplog.text


@pytest.mark.slow
async def test_a_stuck_server_does_not_outlive_a_killed_bot(notes):
    code = f"""
import asyncio
from groupchat.tools import McpServer, Toolbox
async def main():
    async with Toolbox(mcp_servers={{"n": McpServer(**{stdio(notes).model_dump()!r})}}) as box:
        while box.failures:
            await asyncio.sleep(0.05)
        tools = box.granted(["n.*"]).tools
        print((await tools["n__pid"].run("")).text, flush=True)
        await tools["n__freeze"].run("")
asyncio.run(main())
"""
    bot = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdout=subprocess.PIPE)
    try:
        pid = int(await bot.stdout.readline())
        await until(lambda: "freezing" in notes.read_text())
        assert running(pid)
    finally:
        bot.kill()
        await bot.wait()
    await until(lambda: not running(pid))


@pytest.mark.parametrize(
    "keys",
    [{}, {"command": "a", "url": "http://localhost"}, {"url": "localhost"}, {"command": "a", "headers": {"a": "b"}}],
)
def test_a_server_has_exactly_one_transport(keys):
    with pytest.raises(ValidationError):
        McpServer(**keys)
