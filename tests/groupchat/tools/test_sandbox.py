import asyncio
import json
import os
import re
import subprocess

import pytest

from groupchat.tools import PYTHON_SUBSET, Outcome, Result, Sandbox, Toolbox


async def run(code, **limits):
    python = Toolbox(sandbox=Sandbox(**limits)).granted(["python"]).tools["python"]
    return await python.run(json.dumps({"code": code}))


def workers():
    listing = subprocess.run(["ps", "-A", "-o", "ppid=,pid=,comm="], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if line.split()[0] == str(os.getpid()) and "monty" in line]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("a, b = 0, 1\nfor _ in range(39):\n    a, b = b, a + b\na", "63245986"),
        ("print('é'); 'é', 2  # both", "é\n('é', 2)"),
        ("if __name__ == '__main__':\n    print(1)", "1"),
        ("class A:\n    def __repr__(self): return 'an A'\nA()", "an A"),
        ("", "The code ran and printed nothing."),
    ],
)
async def test_gives_what_is_printed_and_the_last_value(code, text, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert await run(code) == Result(Outcome.OK, text)


async def test_every_module_that_agents_are_promised_is_there():
    modules = re.search(r"modules (.*) work;", PYTHON_SUBSET)[1].replace(" and", ",")
    assert (await run(f"import {modules}")).outcome is Outcome.OK


@pytest.mark.parametrize(
    "code",
    [
        "def f():\n    yield 1",
        "a = [1]\ndel a[0]",
        "class A:\n    def f(self): return super().f()\nA().f()",
        "class A:\n    @property\n    def x(self): return 1",
        "class E(Exception): pass",
        "input()",
        "import sys\nsys.exit(0)",
        "import os\nos.environ",
        f"open({__file__!r}).read()",
        *(f"import {name}" for name in ("unittest", "heapq", "enum", "fractions", "operator", "string", "socket")),
    ],
)
async def test_what_the_sandbox_lacks_is_not_blamed_on_the_code(code):
    result = await run(code)
    assert result.outcome is Outcome.UNSUPPORTED
    assert result.text.startswith("Not supported here")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("print('so far')\n1 / 0", "so far\nLine 2: 1 / 0\nZeroDivisionError"),
        ("x = (", "SyntaxError"),
        ("pritn(1)", "NameError"),
        ("import math\nmath.sqroot(4)", "AttributeError"),
        ("raise NotImplementedError('later')", "NotImplementedError: later"),
        ("def f(): f()\nf()", "RecursionError"),
        ("while True: pass", "time limit of 0.3 s"),
        ("import time\ntime.sleep(60)", "time limit of 0.3 s"),
    ],
)
async def test_a_failure_is_short_and_says_why(code, said):
    result = await run(code, seconds=0.3)
    assert result.outcome is Outcome.FAILED
    assert said in result.text
    assert len(result.text) < 300


@pytest.mark.parametrize(
    "code", ["x = []\nwhile True: x.append('a' * 10**6)", "a = ['x' * 999]\nfor _ in range(60): a = [a, a]\na"]
)
async def test_a_memory_hog_is_stopped(code):
    result = await run(code, memory_mb=16)
    assert result.outcome is Outcome.FAILED
    assert "memory limit of 16 MB" in result.text


async def test_ten_megabytes_of_output_keep_their_ends():
    result = await run("print('first')\nfor _ in range(10_000): print('x' * 1000)\nprint('last')")
    assert result.outcome is Outcome.OK
    assert re.fullmatch(r"first\n.*cut.*\nlast", result.text, re.DOTALL)
    assert len(result.text) <= 8_000


async def test_each_run_starts_clean():
    python = Toolbox().granted(["python"]).tools["python"]
    await python.run('{"code": "kept = 1"}')
    assert "NameError" in (await python.run('{"code": "kept"}')).text


async def test_endless_loops_hold_up_nobody_and_die_when_cancelled():
    loops = [asyncio.create_task(run("while True: pass", seconds=100)) for _ in range(3)]
    async with asyncio.timeout(30):
        while len(workers()) < 3:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        assert (await run("6 * 7")).text == "42"
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)
        while workers():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    assert all(loop.cancelled() for loop in loops)


async def test_a_cancelled_run_returns_only_once_its_process_is_reaped():
    """Left to Monty, a process is nearly always still there at that moment, and now and then stays as a zombie."""
    for _ in range(5):
        loops = [asyncio.create_task(run("while True: pass", seconds=100)) for _ in range(3)]
        while len(started := workers()) < len(loops):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)  # For each to be given its code.
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)
        for line in started:
            with pytest.raises(ProcessLookupError):
                os.kill(int(line.split()[1]), 0)


@pytest.mark.slow
async def test_past_the_cap_a_run_waits_for_a_place_and_keeps_its_whole_time():
    python = Toolbox(sandbox=Sandbox(at_once=1, seconds=1)).granted(["python"]).tools["python"]
    finished = []

    async def one(code):
        finished.append((await python.run(json.dumps({"code": code}))).text)

    await asyncio.gather(one("while True: pass"), one("while True: pass"), one("6 * 7"))
    assert ["time limit" in text for text in finished] == [True, True, False]
    assert finished[2] == "42"
