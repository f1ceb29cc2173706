"""Starts `roundtable` as a process of its own, forked from a server that has already imported it.

Imports are nearly all of the program's start, and the tests start it about a hundred times.
"""

import asyncio
import multiprocessing
import os
import runpy
import sys
import time

from groupchat import clock

CLOCK_OFF_BY = "TEST_CLOCK_OFF_BY"
"""The variable that holds how many seconds fast a forked program's clock is."""

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "__main__", "tests.support.preload"])


class Forked:
    """As much of `asyncio.subprocess.Process` as the tests use. Standard error goes to `stdout`."""

    def __init__(self, process, stdin, stdout):
        self._process, self.stdin, self.stdout = process, stdin, stdout

    @classmethod
    async def start(cls, arguments, *, cwd, env, keep_stdin_open):
        (their_input, our_input), (our_output, their_output) = _FORKS.Pipe(False), _FORKS.Pipe(False)
        process = _FORKS.Process(target=_main, args=(arguments, cwd, env, their_input, their_output), daemon=True)
        with their_input, their_output:
            await asyncio.to_thread(process.start)
        stdout = asyncio.StreamReader(limit=2**22)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdout), our_output)
        with our_input:
            stdin = os.fdopen(os.dup(our_input.fileno()), "wb", buffering=0) if keep_stdin_open else None
        return cls(process, stdin, stdout)

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    async def wait(self):
        while self.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if self.stdin:
            self.stdin.close()
        return self.returncode


def _main(arguments, cwd, env, stdin, stdout):
    with stdin, stdout:
        for pipe, descriptor in ((stdin, 0), (stdout, 1), (stdout, 2)):
            os.dup2(pipe.fileno(), descriptor)
    sys.stdout, sys.stderr = (os.fdopen(descriptor, "w", buffering=1, closefd=False) for descriptor in (1, 2))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["bot", *arguments]
    if seconds := float(env.get(CLOCK_OFF_BY, 0)):
        right = time.time
        time.time = lambda: right() + seconds  # For the libraries, which do not read our clock.
    with clock.set_to(time.time):
        runpy.run_module("bot", run_name="__main__")
