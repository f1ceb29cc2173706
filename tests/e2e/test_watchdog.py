"""A `serve` whose loop is stuck exits, and leaves nothing behind."""

import asyncio
import signal
import sys

import pytest

from bot.embedded.valkey import running_url
from tests.support.redis_server import server_program
from tests.support.world import Program

# After SIGUSR1, the next time that the timer is set it runs 20 times as fast, and a regex takes the GIL for good.
SERVE = """
import asyncio, faulthandler, re, runpy, signal

def backtrack():
    re.match("(a+)+$", "a" * 99 + "!")

def set_and_stick(seconds, **options):
    print("The limit is", seconds, flush=True)
    set_timer(seconds / 20, **options)
    asyncio.get_running_loop().call_soon(backtrack)

set_timer = faulthandler.dump_traceback_later
signal.signal(signal.SIGUSR1, lambda *_: setattr(faulthandler, "dump_traceback_later", set_and_stick))
runpy.run_module("bot", run_name="__main__")
"""


@pytest.mark.slow
async def test_a_stuck_process_exits_with_its_stack_and_its_redis_follows(world):
    env = world.environment(REDIS_URL=None)
    env["PATH"] = f"{server_program().parent}:{env['PATH']}"
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVE, "serve", cwd=world.folder, env=env, **pipes
    )
    world.programs.append(program := Program(process))
    await program.prints("Ready on")
    assert await running_url(world.folder / "data")

    program.signal(signal.SIGUSR1)
    assert await program.exit_status() == 1
    assert "The limit is 30\n" in program.output and "in backtrack" in program.output

    async def redis_is_gone():
        return not await running_url(world.folder / "data")

    await world.slack.until(redis_is_gone)
    await world.serve(REDIS_URL=None, PATH=env["PATH"])
