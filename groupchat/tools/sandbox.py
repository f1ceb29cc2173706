"""The `python` tool. Each run gets a Monty process of its own, so runs share nothing."""

import ast
import asyncio
import builtins
import importlib
import os
import re
import reprlib
import sys
import warnings
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from groupchat.models import ToolSpec
from groupchat.tools.calls import Tool, check_schema
from groupchat.tools.results import MAX_ERROR, Outcome, Result, cut_middle
from groupchat.yaml_files import Count, Seconds

MAX_PRINTED = 8_000

if TYPE_CHECKING:
    from pydantic_monty import MontyRuntimeError, MontySyntaxError

PYTHON_SUBSET = (
    "The sandbox runs a subset of Python: functions, classes, dataclasses, match, comprehensions, assert and the "
    "modules math, statistics, decimal, random, itertools, functools, collections, bisect, json, re, datetime and "
    "typing work; yield, del, super(), method decorators such as @property, custom exceptions, input(), sys.exit(), "
    "unittest, heapq, enum, fractions, operator, string, third-party packages, files and the network do not."
)

_PARAMETERS = {
    "type": "object",
    "properties": {"code": {"type": "string", "description": "The whole program."}},
    "required": ["code"],
    "additionalProperties": False,
}
_UNSUPPORTED = re.compile(
    r"(?:ModuleNotFound|Import|Permission)Error: (?:No module named|cannot import name|Permission denied)"
    r"|.*(?:[Mm]onty.* not (?:yet )?support|not supported in this environment|Internal error in monty)"
)
_REPR_CALL = b'(lambda value: None if value is None else f"{value!r}")(('
_GRACE_SECONDS = 0.5
_REAP_SECONDS = 1


class Sandbox(BaseModel):
    """The limits of the `python` tool. Time and memory are for each run."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    seconds: Annotated[Seconds, Field(gt=0)] = 5
    memory_mb: Annotated[Count, Field(ge=1)] = 128
    at_once: Annotated[Count, Field(ge=1)] = 8
    """Further runs wait, and their time starts when they do."""
    approval: bool = False


def python_tool(sandbox: Sandbox) -> Tool:
    description = (
        "Runs Python and returns what it prints, and the value of a last expression. Each run starts clean and "
        f"may use {sandbox.seconds:g} s and {sandbox.memory_mb} MB. {PYTHON_SUBSET}"
    )
    slots = asyncio.Semaphore(sandbox.at_once)

    async def perform(values: dict[str, Any]) -> Result:
        async with slots:
            return await _run(values["code"], values["sources"], sandbox)

    return Tool(
        ToolSpec("python", description, _PARAMETERS),
        approval=sandbox.approval,
        repeatable=True,
        check=partial(check_schema, _PARAMETERS),
        perform=perform,
        takes_sources=True,
    )


class _Printed:
    """Holds only as much of the output as a result can show."""

    def __init__(self) -> None:
        self.text = ""

    def add(self, _stream: str, text: str) -> None:
        self.text += text
        if len(self.text) > 2 * MAX_PRINTED:
            self.text = self.text[:MAX_PRINTED] + self.text[-MAX_PRINTED:]

    def followed_by(self, ending: str) -> str:
        return "\n".join(part for part in (self.text.rstrip("\n"), ending) if part)


async def _run(code: str, sources: dict[str, str], sandbox: Sandbox) -> Result:
    await asyncio.to_thread(importlib.import_module, "pydantic_monty")
    from pydantic_monty import MontyCrashedError, MontyRuntimeError, MontySyntaxError

    printed = _Printed()
    try:
        value = await _evaluate(code, sources, sandbox, printed)
    except (TimeoutError, MontyCrashedError) as error:
        ending = "The code crashed the sandbox. Use less memory or less nesting."
        if isinstance(error, TimeoutError) or error.timed_out:
            ending = _too_slow(sandbox)
        return Result(Outcome.FAILED, printed.followed_by(ending), MAX_PRINTED)
    except (MontyRuntimeError, MontySyntaxError) as error:
        outcome, ending = _diagnose(error, code, sandbox)
        return Result(outcome, printed.followed_by(ending), MAX_PRINTED)
    return Result(Outcome.OK, printed.followed_by(value) or "The code ran and printed nothing.", MAX_PRINTED)


async def _evaluate(code: str, sources: dict[str, str], sandbox: Sandbox, printed: _Printed) -> str:
    from pydantic_monty import AsyncMonty, ResourceLimits

    limits = ResourceLimits(
        max_feed_duration_secs=sandbox.seconds,
        max_total_sleep_secs=sandbox.seconds,
        max_memory=sandbox.memory_mb * 2**20,
    )
    shown = _showing_last_value(code)
    inputs = {"sources": sources} if "sources" in code else None
    pid = None
    try:
        async with (
            AsyncMonty(min_processes=0, max_processes=1) as pool,
            pool.checkout(limits=limits, os_policy={"sleep_system_max": float("inf")}) as session,
            # Monty counts running and sleeping apart. This bounds their sum.
            asyncio.timeout(sandbox.seconds + _GRACE_SECONDS),
        ):
            pid = session.worker_pid
            value = await session.feed_run(shown or code, inputs=inputs, print_callback=printed.add)
    finally:
        if pid:
            await _reap(pid)
    if value is None:
        return ""
    return str(value) if shown else reprlib.repr(value)


async def _reap(pid: int) -> None:
    """Waits for the process to end. Monty kills one whose run was cut off, but may leave it a zombie."""
    with suppress(ChildProcessError, TimeoutError):
        async with asyncio.timeout(_REAP_SECONDS):
            while os.waitpid(pid, os.WNOHANG) == (0, 0):  # noqa: ASYNC110, ASYNC222
                await asyncio.sleep(0.005)


def _showing_last_value(code: str) -> str | None:
    """Returns the code with its last expression turned into text, on the same lines.

    A small value can have an enormous `repr`, so that has to be worked out under the sandbox's limits.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return None
    if not isinstance(last, ast.Expr) or last.end_lineno is None or last.end_col_offset is None:
        return None
    source = code.encode()
    lines = source.splitlines(keepends=True)
    start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
    end = sum(map(len, lines[: last.end_lineno - 1])) + last.end_col_offset
    return (source[:start] + _REPR_CALL + source[start:end] + b"))" + source[end:]).decode()


def _too_slow(sandbox: Sandbox) -> str:
    return f"The code was stopped at its time limit of {sandbox.seconds:g} s. Look for an endless loop, or do less."


def _diagnose(error: "MontyRuntimeError | MontySyntaxError", code: str, sandbox: Sandbox) -> tuple[Outcome, str]:
    message = cut_middle(error.display("type-msg"), MAX_ERROR)
    if re.match(r"TimeoutError: .*limit exceeded", message):
        return Outcome.FAILED, _too_slow(sandbox)
    if message.startswith("MemoryError"):
        return Outcome.FAILED, f"The code was stopped at its memory limit of {sandbox.memory_mb} MB. Hold less data."
    lines = re.split(r"\r\n|\r|\n", code)
    numbers = [frame.line for frame in error.traceback() if 0 < frame.line <= len(lines)]
    places = dict.fromkeys(f"Line {number}: {lines[number - 1].strip()[:160]}" for number in numbers[-4:])
    report = "\n".join([*places, message])
    if _UNSUPPORTED.match(message) or _exists_in_python(message):
        advice = "That is a limit of the sandbox, so the code may be correct. Rewrite it without that feature."
        return Outcome.UNSUPPORTED, f"Not supported here:\n{report}\n{advice}"
    return Outcome.FAILED, report


def _exists_in_python(message: str) -> bool:
    """Tells a name that only the sandbox lacks from a misspelt one."""
    if match := re.match(r"NameError: name '(\w+)' is not defined", message):
        return hasattr(builtins, match[1])
    if match := re.match(r"AttributeError: module '(\w+)' has no attribute '(\w+)'", message):
        # Nothing is imported on the code's say-so. A module that is not loaded gets the benefit of the doubt.
        return match[1] not in sys.modules or hasattr(sys.modules[match[1]], match[2])
    if match := re.match(r"AttributeError: (?:type object )?'(\w+)' (?:object )?has no attribute '(\w+)'", message):
        kind: Any = getattr(builtins, match[1], None)
        return isinstance(kind, type) and hasattr(kind, match[2])
    return False
