import asyncio
import datetime
import subprocess
import sys
import threading
from functools import partial
from typing import Annotated

import pytest
from pydantic import Field

from groupchat.functions import Function
from groupchat.tools import Outcome, Result, Toolbox, tool
from groupchat.tools.calls import BadArguments, check_schema


def only(function):
    [made] = Toolbox().granted([Function.read(function, None)]).tools.values()
    return made


def later(day: datetime.date, /, days: Annotated[int, Field(description="How many")] = 1) -> dict[str, datetime.date]:
    """Counts days forward."""
    return {"day": day + datetime.timedelta(days)}


async def test_a_typed_function_is_a_tool():
    made = only(later)
    assert (made.spec.name, made.spec.description) == ("later", "Counts days forward.")
    assert made.spec.parameters["required"] == ["day"]
    assert made.spec.parameters["properties"]["days"] == {"type": "integer", "default": 1, "description": "How many"}
    assert (made.approval, made.repeatable) == (False, False)
    assert await made.run('{"day": "2024-02-28"}') == Result(Outcome.OK, '{"day":"2024-02-29"}')


async def test_the_decorator_sets_options_and_leaves_the_function_callable():
    @tool(approval=True, repeatable=True)
    async def greet(json: str = "you") -> str:
        return f"hello {json}"

    made = only(greet)
    assert (made.approval, made.repeatable) == (True, True)
    assert (await made.run(" ")).text == await greet() == "hello you"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ('{"day": ', "not valid JSON"),
        ("[]", "one JSON object"),
        ('{"day": "2024-01-01", "day": "2025-01-01"}', "appears twice"),
        ('{"days": NaN}', "finite"),
        ('{"days": 1e999}', "finite"),
        ('{"day": "\\ud800"}', "surrogate"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        ("", "day: Field required"),
        ('{"day": "2024-01-01", "weeks": 1}', "weeks"),
    ],
)
async def test_bad_arguments_are_explained_and_never_run(arguments, said):
    made = only(later)
    assert said in made.problem(arguments)
    assert await made.run(arguments) == Result(Outcome.FAILED, made.problem(arguments))


def test_a_schema_is_checked_without_fetching_its_references(tmp_path):
    elsewhere = tmp_path / "schema.json"
    elsewhere.write_text('{"required": ["a"]}')
    assert check_schema({"$ref": elsewhere.as_uri()}, {}) is None
    with pytest.raises(BadArguments, match="required"):
        check_schema({"$ref": "#/$defs/a", "$defs": {"a": {"required": ["a"]}}}, {})


@pytest.mark.parametrize("kind", [ValueError, TimeoutError, SystemExit])
async def test_an_exception_is_a_failure_without_credentials(kind, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "open-sesame")

    def shop() -> None:
        raise kind("open-sesame was refused")

    assert await only(shop).run("") == Result(Outcome.FAILED, f"{kind.__name__}: [redacted] was refused")


async def test_what_a_partial_binds_is_hidden_and_fixed():
    def shop(item: str, key: str) -> bool:
        return key == "ours"

    made = only(partial(shop, key="ours"))
    assert list(made.spec.parameters["properties"]) == ["item"]
    assert (await made.run('{"item": "tea"}')).text == "true"
    assert made.problem('{"item": "tea", "key": "theirs"}')


async def test_a_function_that_times_out_has_an_unknown_outcome():
    release = threading.Event()

    @tool(timeout=0.05)
    def stuck() -> None:
        release.wait()

    result = await only(stuck).run("")
    release.set()
    assert result.outcome is Outcome.UNKNOWN


async def test_cancelling_reaches_an_async_function():
    started, stopped = asyncio.Event(), asyncio.Event()

    async def wait() -> None:
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    call = asyncio.create_task(only(wait).run(""))
    await started.wait()
    call.cancel()
    await asyncio.wait([call])
    assert call.cancelled() and stopped.is_set()


def test_a_result_is_bounded_printable_and_stable_when_read_back():
    result = Result(Outcome.OK, "\x1b[31ma\x00\ud800\u202e" + "x" * 10_000_000 + "z")
    assert result.text.startswith("a\ufffd\ufffd\ufffdx") and result.text.endswith("z")
    assert len(result.text) <= 40_000
    assert Result(Outcome.OK, result.text) == result


def test_grants_open_only_what_they_name():
    box = Toolbox([later])
    assert list(box.granted(["later", Function.read(later, None)]).tools) == ["later"]
    with pytest.raises(LookupError, match="no tool named sooner. The tools are: python, later"):  # noqa: RUF043
        box.granted(["sooner"])


def test_two_tools_cannot_share_a_name():
    def python() -> None: ...

    with pytest.raises(LookupError, match="Two tools are named python"):
        Toolbox().granted(["python", Function.read(python, None)])


def test_a_closure_read_from_a_log_is_found_among_the_given_functions():
    def local() -> None: ...

    stored = Function(Function.read(local, None).reference)
    assert list(Toolbox([local]).granted([stored]).tools) == ["local"]
    with pytest.raises(LookupError, match="could not be loaded"):
        Toolbox().granted([stored])


@pytest.mark.slow
def test_an_unused_toolbox_imports_neither_sandbox_nor_sdk():
    code = "import sys, groupchat.tools as t; t.Toolbox().granted(['python']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp", "pydantic_monty", "jsonschema"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("ROUNDTABLE_KEY_PREFIX", "roundtable", "roundtable"),
        ("KEYBOARD_LAYOUT", "dvorak", "dvorak"),
        ("SSH_AUTH_SOCK", "/run/agent", "/run/agent"),
        ("MAX_TOKENS", "100000", "100000"),
        ("GIT_AUTHOR_NAME", "Roundtable", "Roundtable"),
        ("PGPASSWORD", "open-sesame", "[redacted]"),
        ("OPENAI_API_KEY_2", "open-sesame", "[redacted]"),
        ("AUTH_HEADER", "Bearer open-sesame", "[redacted]"),
        ("API_TOKENS", "open-sesame", "[redacted]"),
        ("BASICAUTH", "open-sesame", "[redacted]"),
        ("SECRETKEYBASE", "open-sesame", "[redacted]"),
        ("DB_PASS", "open-sesame", "[redacted]"),
        ("shopApiKey", "open-sesame", "[redacted]"),
        ("REDIS_URL", "redis://:open-sesame@cache:6379/0", "redis://:[redacted]@cache:6379/0"),
        ("REDIS_URL", "redis://:abc@cache", "redis[redacted]cache"),
        ("REDIS_URL", "redis://cache?db=1&password=open-sesame", "redis://cache?db=1&password=[redacted]"),
    ],
)
async def test_only_secrets_are_hidden_in_an_answer(name, value, shown, monkeypatch):
    monkeypatch.setenv(name, value)

    def setting() -> str:
        return value

    assert (await only(setting).run("")).text == shown


async def test_a_password_in_an_address_is_hidden_outside_it_too(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "rediss://bot:open%40sesame@cache")

    def login() -> str:
        return "bot:open@sesame"

    assert (await only(login).run("")).text == "bot:[redacted]"
