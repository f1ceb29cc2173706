"""Every example in the docs runs, and what they list is what the program has."""

import ast
import asyncio
import itertools
import json
import re
import sys
from typing import get_args

import pytest
from pydantic import BaseModel

from bot.setup.config import Config
from bot.setup.settings import Settings
from groupchat import Agent, Discussion, McpServer, Panel, Reason, Toolbox, Waiting, parse_panel
from groupchat.catalog import builtin_panels
from groupchat.models.profiles import PROFILES
from groupchat.panel.definition import Method
from groupchat.steering.commands import COMMANDS
from groupchat.yaml_files import parse_yaml
from scripts.api_reference import reference
from tests.support.scripted_model import ScriptedModel
from tests.support.world import ROOT, clean_environment
from tests.test_public_surface import classes_in

PAGES = {path.name: path.read_text() for path in (*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md")))}


def config_keys(model, prefix):
    for name, field in model.model_fields.items():
        yield f"{prefix}{name}"
        for inner in classes_in(field.annotation):
            if issubclass(inner, BaseModel):
                yield from config_keys(inner, f"{prefix}{name}.")


def examples(kind):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page, text in PAGES.items()
        for number, code in enumerate(re.findall(rf"^```{kind}\n(.*?)^```", text, re.DOTALL | re.MULTILINE), 1)
    ]


@pytest.fixture
async def model():
    count = itertools.count()
    async with ScriptedModel() as scripted:
        scripted.respond = lambda call: json.dumps({}) if call.schema else f"Point {next(count)}."
        yield scripted


@pytest.mark.parametrize("code", examples("python"))
@pytest.mark.slow
async def test_a_python_example_runs(code, model, tmp_path):
    (tmp_path / "example.py").write_text(code)
    env = clean_environment(tmp_path, OPENAI_BASE_URL=model.url, ROUNDTABLE_MODEL="scripted")
    process = await asyncio.create_subprocess_exec(
        sys.executable, "example.py", cwd=tmp_path, env=env, stdout=-1, stderr=-1
    )
    output, errors = await process.communicate()
    assert (process.returncode, errors) == (0, b"")
    assert model.calls and output and b"failed" not in output


@pytest.mark.parametrize("code", examples("yaml"))
async def test_a_panel_example_runs_to_its_end(code, model):
    stand_in = McpServer(command=sys.executable, args=[str(ROOT / "tests" / "support" / "mcp_server.py")])
    async with Toolbox(mcp_servers={"github": stand_in} if "github." in code else {}) as toolbox:
        discussion = Discussion(parse_panel(code), model.models(), toolbox=toolbox)
        async for update in discussion.stream("What now?"):
            if isinstance(update, Waiting):
                discussion.reply("Here is the news.")
    transcript = discussion.transcript
    assert transcript.reason is not Reason.FAILED and len(transcript.entries) > 2


@pytest.mark.parametrize("code", examples("yaml config"))
def test_a_config_example_loads(code):
    assert parse_yaml(code, Config, "example") != Config()


def test_every_setting_key_reason_and_panel_is_documented():
    everything = "".join(text for page, text in PAGES.items() if page != "api.md")
    keys = {*Panel.model_fields, *Agent.model_fields, *Config.model_fields} - {"chooser"}
    names = {field.alias for field in Settings.model_fields.values()} | keys | set(Reason)
    names |= {panel.name for panel in builtin_panels()}
    assert [name for name in sorted(names) if not re.search(rf"`{name}[`:.]|^{name}:", everything, re.MULTILINE)] == []


def test_every_command_selection_mode_and_provider_is_on_its_page():
    assert [
        each.name for each in COMMANDS if each.help and not re.search(rf"[` ]{each.usage}`", PAGES["slack.md"])
    ] == []
    assert [name for name in get_args(Method) if f"| `{name}` |" not in PAGES["panels.md"]] == []
    assert [name for name in PROFILES if f"`{name}`" not in PAGES["config-file.md"]] == []


def test_one_page_has_every_key_of_the_config_file():
    listed = {re.sub(r"\.[A-Z]+", "", key) for key in re.findall(r"`([\w.]+)`", PAGES["config-file.md"])}
    keys = set(config_keys(Config, ""))
    leaves = {key for key in keys if not any(other.startswith(f"{key}.") for other in keys)}
    assert leaves - listed == set()


def test_the_api_reference_is_what_the_source_says():
    assert PAGES["api.md"] == reference(), "Run: make docs"


def test_each_error_under_troubleshooting_is_one_that_the_program_gives():
    files = (path for package in ("bot", "groupchat") for path in (ROOT / package).rglob("*.py"))
    strings = (node.value for path in files for node in ast.walk(ast.parse(path.read_text())) if is_text(node))
    source = "\n".join(strings)
    quoted = re.findall(r"`([^`]+)`", "".join(re.findall(r"(?m)^\| (`.*?`) \|", PAGES["troubleshooting.md"])))
    assert len(quoted) > 30 and [words for words in quoted if words not in source] == []


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def test_links_between_pages_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if (ROOT / page).exists() else ROOT / "docs"
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = folder / (target or page)
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (page, anchor)
