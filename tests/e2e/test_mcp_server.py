"""`roundtable mcp`, as the official client sees it."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from mcp import Client, StdioServerParameters, stdio_client

from benchmarks.peers.entrants import UV
from bot.cli.mcp import open_server
from bot.setup.settings import Settings
from groupchat.yaml_files import dump_yaml
from tests.support.scripted_model import Failure, ScriptedModel
from tests.support.verdicts import plain_table
from tests.support.world import ROOT, clean_environment, held, panel


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted


def voting(model):
    def respond(call):
        if call.schema == "options":
            return json.dumps({"asked": ["Oslo", "Rome"], "options": []})
        if call.schema == "table":
            return json.dumps(plain_table(["Oslo", "Rome"]))
        if call.schema == "ballot":
            return json.dumps({"reason": "Cheaper.", "choice": call.user.partition(". Oslo")[0][-1]})
        return "{}" if call.schema else f"Point {len(model.calls)}.\nASK: What is the budget?"

    model.respond = respond


def environment(model, folder, variables):
    unreachable = {"REDIS_URL": f"unix://{folder}/none", "OPENAI_BASE_URL": model.url, "ROUNDTABLE_MODEL": "scripted"}
    return clean_environment(folder, **unreachable | variables)


@pytest.fixture
def in_process(model, tmp_path, monkeypatch, caplog):
    """Like `connected`, but the server runs in the test's own loop, which saves the seconds of its imports."""
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def connect(*allowed, **variables):
        settings = Settings.model_validate(environment(model, tmp_path, variables))
        async with open_server(settings, list(map(Path, allowed))) as server, Client(server) as client:
            yield client
        assert "Traceback" not in caplog.text and not (tmp_path / "data").exists()

    return connect


@asynccontextmanager
async def connected(model, folder, command=(sys.executable, "-m", "bot"), **variables):
    env = environment(model, folder, variables)
    server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"], env=env, cwd=folder)
    with (folder / "stderr").open("w") as errors:
        async with Client(stdio_client(server, errlog=errors)) as client:
            yield client
    assert "Traceback" not in (folder / "stderr").read_text() and not (folder / "data").exists()


async def error_of(client, **arguments):
    result = await client.call_tool("ask_panel", {"topic": "What now?", **arguments})
    assert result.is_error
    return result.content[0].text


async def test_a_client_gets_progress_and_a_verdict_and_is_asked_nothing(model, tmp_path):
    voting(model)
    progress = []

    async def note(done, total, message):
        progress.append((done, message))

    async with connected(model, tmp_path) as client:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("ask_panel", {"topic": "Oslo or Rome?"}, progress_callback=note)
    assert (tool.name, tool.input_schema["required"]) == ("ask_panel", ["topic"])
    assert "- auto (the default): " in tool.description and "verdict" in tool.output_schema["properties"]
    outcome = result.structured_content
    assert (outcome["panel"], outcome["recommendation"]) == ("debate", "Oslo")
    assert outcome["verdict"]["options"] == ["Oslo", "Rome"] and len(outcome["verdict"]["ballots"]) == 3
    assert outcome["verdict"]["table"]["cells"][0]["text"] == "Good" and "| Oslo | Good |" in outcome["text"]
    assert "What is the budget?" in outcome["text"] and outcome["turns"] and outcome["tokens"]
    assert json.loads(result.content[0].text) == outcome
    assert [done for done, _ in progress] == list(range(1, len(progress) + 1))
    assert "Skeptic has spoken." in [message for _, message in progress]


@pytest.mark.parametrize(
    ("config", "named", "default", "answered_by"),
    [
        ({}, None, "auto", "short answer"),
        ({}, "solo", "auto", "solo"),
        ({"default_panel": "solo"}, None, "solo", "solo"),
        ({"default_panel": "solo"}, "auto", "solo", "short answer"),
        ({"default_panel": "solo", "framing": False}, "auto", "solo", "solo"),
        ({"framing": False}, None, "debate", "debate"),
    ],
)
async def test_a_topic_is_framed_where_slack_would(in_process, model, tmp_path, config, named, default, answered_by):
    (panels := tmp_path / "panels").mkdir()
    for name in ("solo", "debate"):
        (panels / f"{name}.yml").write_text(dump_yaml(panel(name, ["Ann"], max_turns=1)))
    (tmp_path / "config.yml").write_text(dump_yaml(config))
    model.understand = lambda call: {"kind": "answer"}
    model.script("429.")
    async with in_process(ROUNDTABLE_PANELS=panels, ROUNDTABLE_CONFIG=tmp_path / "config.yml") as client:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("ask_panel", {"topic": "Which status is Too Many Requests?", "panel": named})
    assert f"- {default} (the default): " in tool.description and tool.description.count("(the default)") == 1
    assert (result.structured_content["panel"], result.structured_content["text"]) == (answered_by, "429.")
    assert len(model.small_calls) == config.get("framing", True)


@pytest.mark.slow
async def test_cancelling_closes_the_models_request_and_the_server_goes_on(model, tmp_path):
    (tmp_path / "solo.yml").write_text(dump_yaml(panel("solo", ["Ann"], max_turns=1)))
    model.script(held(), Failure(402), "Go.")
    async with connected(model, tmp_path, ROUNDTABLE_PANELS=tmp_path) as client:
        asking = asyncio.create_task(client.call_tool("ask_panel", {"topic": "What now?", "panel": "solo"}))
        await model.until(lambda: model.calls)
        asking.cancel()
        await model.until(lambda: model.calls[0].closed_early)
        assert "out of credit" in await error_of(client, panel="solo")
        result = await client.call_tool("ask_panel", {"topic": "What now?", "panel": "Solo"})
    assert (result.structured_content["text"], result.structured_content["verdict"]) == ("Go.", None)
    lines = [json.loads(line) for line in (tmp_path / "stderr").read_text().splitlines() if line.startswith("{")]
    assert [line["action"] for line in lines] == ["start", "stop", "start", "start"]


async def test_without_allow_no_file_is_read_even_as_a_panel(in_process, tmp_path):
    for name in ("mine.yml", "mine"):
        (tmp_path / name).write_text(dump_yaml(panel()))
    async with in_process() as client:
        assert "--allow" in await error_of(client, files=["mine.yml"])
        for name in ("mine.yml", "mine", str(tmp_path / "mine.yml")):
            assert "There is no panel named" in await error_of(client, panel=name)
        assert "empty" in await error_of(client, topic=" ")
        assert "limit is 12,000" in await error_of(client, topic="x" * 12_001)


async def test_only_plain_files_inside_an_allowed_folder_are_read(in_process, model, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    for path in (docs / "plan.txt", docs / ".env", tmp_path / "docs-private.txt"):
        path.write_text(f"The words of {path.name}.")
    (docs / "link.txt").symlink_to(tmp_path / "docs-private.txt")
    (docs / "empty.txt").touch()
    model.respond = lambda call: f"Point {len(model.calls)}."
    async with in_process("docs") as client:
        for name in ("../docs-private.txt", f"{tmp_path}/docs-private.txt", "link.txt", ".env", ".", "no.txt", "a\0"):
            assert "is not a file that may be read" in await error_of(client, files=["plan.txt", name])
        assert "empty.txt" in await error_of(client, files=["empty.txt"]) and not model.calls
        result = await client.call_tool("ask_panel", {"topic": "Sound?", "panel": "premortem", "files": ["plan.txt"]})
    assert [(each["name"], each["read"]) for each in result.structured_content["sources"]] == [("plan.txt", "whole")]
    assert "The words of plan.txt." in model.calls[0].prompt


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        ((), {"ROUNDTABLE_MODEL": None, "OPENAI_BASE_URL": None, "OPENAI_API_KEY": None}, "No model is configured"),
        (("--allow", "nowhere"), {}, "--allow takes a folder"),
    ],
)
async def test_a_bad_start_says_why(world, arguments, variables, words):
    program = await world.run("mcp", *arguments, **variables)
    assert await program.exit_status() == 1 and words in program.output


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_an_installed_wheel_with_no_extras_gives_a_verdict_and_names_those_it_lacks(model, tmp_path):
    def uv(*arguments):
        return subprocess.run([UV, *arguments, "--quiet"], cwd=ROOT, check=True, capture_output=True).stdout

    uv("build", "--wheel", "--out-dir", tmp_path)
    uv("venv", "--python", sys.executable, venv := tmp_path / "venv")
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", pins := tmp_path / "pins.txt")
    uv("pip", "install", "--python", venv, "--constraint", pins, next(tmp_path.glob("*.whl")))
    voting(model)
    (tmp_path / "config.yml").write_text(dump_yaml({"providers": {"c": {"profile": "claude", "base_url": model.url}}}))
    (panels := tmp_path / "panels").mkdir()
    (panels / "c.yml").write_text(dump_yaml(panel("c", [{"name": "Ann", "instructions": "Go.", "model": "c:claude"}])))
    variables = {
        "ROUNDTABLE_CONFIG": "config.yml",
        "ROUNDTABLE_PANELS": panels,
        "OTEL_EXPORTER_OTLP_ENDPOINT": model.url,
    }
    async with connected(model, tmp_path, command=[str(venv / "bin" / "roundtable")], **variables) as client:
        result = await client.call_tool("ask_panel", {"topic": "Oslo or Rome?"})
        assert 'pip install ".[anthropic]"' in await error_of(client, panel="c")
    assert result.structured_content["recommendation"] == "Oslo"
    assert 'pip install ".[otel]"' in (tmp_path / "stderr").read_text()


async def test_nothing_that_a_client_may_show_is_live(model, in_process):
    turn = "![x](https://a.example/x.png) <img src=x> [acme.com](https://b.example)\n\n~~~\n<b>\n~~~"
    model.respond = lambda call: "{}" if call.schema else turn
    async with in_process() as client:
        result = await client.call_tool("ask_panel", {"topic": "Names?", "panel": "brainstorm"})
        error = await error_of(client, panel="<img src=x>")
    outcome = result.structured_content
    assert json.loads(result.content[0].text) == outcome and outcome["turns"][0]["text"].endswith("~~~\n<b>\n~~~")
    for text in (result.content[0].text, outcome["text"], outcome["turns"][0]["text"], error):
        assert not re.search(r"<img|<b>|>acme.com</a>", MarkdownIt().render(text))
