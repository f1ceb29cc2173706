"""What ships: the wheel, and the manifest that the app is made from."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner
from yarl import URL

from benchmarks.peers.entrants import UV
from bot.cli.app import app
from bot.playground.fake_slack.webapi import METHODS as PLAYGROUND_METHODS
from bot.slack.identity import OPTIONAL_SCOPES, REQUIRED_SCOPES
from bot.slack.manifest import manifest
from tests.support.slack.methods import METHODS
from tests.support.world import MANIFEST, ROOT

SCOPES = MANIFEST["oauth_config"]["scopes"]["bot"]
HTTP = YAML(typ="safe").load(manifest("https://bot.example.com/"))
AGENT = YAML(typ="safe").load(manifest(agent=True))
AGENT_SCOPES = AGENT["oauth_config"]["scopes"]["bot"]


def printed_by(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0
    return result.stdout


def test_the_wheel_holds_every_file_of_both_packages(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    files = [path for package in ("bot", "groupchat") for path in (ROOT / package).rglob("*") if path.is_file()]
    assert {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"} <= shipped


def test_every_package_that_the_source_imports_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {
        re.match(r"[\w.-]+", line)[0]
        for line in sum(project["optional-dependencies"].values(), project["dependencies"])
    }
    declared.add("pydantic-monty-client")  # It holds the module, and `pydantic-monty` installs it.
    source = "\n".join(path.read_text() for package in ("bot", "groupchat") for path in (ROOT / package).rglob("*.py"))
    imported = set(re.findall(r"(?m)^ *(?:from (?=[\w.]+ import )|import (?=[\w.]+$))(\w+)", source))
    owners = metadata.packages_distributions()
    needed = imported - {"bot", "groupchat", *sys.stdlib_module_names}
    assert "yarl" in needed
    assert [name for name in needed if declared.isdisjoint(owner.replace("_", "-") for owner in owners[name])] == []


def test_the_source_imports_nothing_from_inside_an_sdk_or_an_http_library_and_uses_no_private_name():
    libraries = "openai|anthropic|httpx2|aiohttp"
    for path in (path for package in ("bot", "groupchat") for path in (ROOT / package).rglob("*.py")):
        source = path.read_text()
        inner = set(re.findall(rf"(?m)^ *(?:from|import) ((?:{libraries})\.[\w.]+)", source))
        assert inner <= {"aiohttp.typedefs"}, path  # aiohttp's manual takes `Handler` from there.
        if "models" in path.parts and re.search(rf"import ({libraries})\b", source):
            assert re.findall(r"""(?<!self)\._[a-z]\w*|["']_[a-z]\w*""", source) == [], path


def test_the_manifest_asks_for_the_scopes_that_the_bot_uses_and_no_others():
    assert sorted(SCOPES) == sorted((*REQUIRED_SCOPES, *OPTIONAL_SCOPES))
    source = "".join(path.read_text() for path in (ROOT / "bot").rglob("*.py") if "playground" not in path.parts)
    called = [method for name, method in METHODS.items() if re.search(rf'"{name}"', source)]
    assert {method.scope for method in called if method.scope} - {"connections:write"} <= set(AGENT_SCOPES)


def test_the_playground_has_every_method_that_the_bot_can_call_there():
    source = "".join(path.read_text() for path in (ROOT / "bot").rglob("*.py") if "playground" not in path.parts)
    called = {name for name in METHODS if f'"{name}"' in source}
    # It has no canvases, its app is not an agent, and only `check --live` deletes a file.
    assert called - PLAYGROUND_METHODS.keys() == {"canvases.getContent", "agents.sessions.setStatus", "files.delete"}


def test_the_manifest_file_is_what_the_command_prints_and_its_link_holds():
    printed = printed_by("manifest")
    linked = URL(printed.split()[-1]).query["manifest_yaml"]
    assert YAML(typ="safe").load(printed) == YAML(typ="safe").load(linked) == MANIFEST


def test_the_manifest_for_http_sends_everything_to_the_events_route():
    assert HTTP["settings"]["socket_mode_enabled"] is False
    assert json.dumps(HTTP).count('"https://bot.example.com/slack/events"') == 3


def test_the_manifest_for_an_agent_adds_its_view_its_scope_and_its_stop_button():
    printed = printed_by("manifest", "--agent")
    assert YAML(typ="safe").load(printed) == AGENT and "guests" in printed.splitlines()[0]
    events = (set(each["settings"]["event_subscriptions"]["bot_events"]) for each in (AGENT, MANIFEST))
    assert set.difference(*events) == {"agent_session_stopped"}
    assert set(AGENT_SCOPES) ^ set(SCOPES) == {"assistant:write"}
    assert AGENT["features"].keys() ^ MANIFEST["features"].keys() == {"agent_view"}


def test_the_manifest_agrees_with_slacks_reference():
    if not os.environ.get("SLACK_REFERENCE"):
        pytest.skip("Set SLACK_REFERENCE to a folder with Slack's manifest.schema.json and events.json.")
    reference = Path(os.environ["SLACK_REFERENCE"])
    for each in (MANIFEST, HTTP, AGENT):
        jsonschema.validate(each, json.loads((reference / "manifest.schema.json").read_text()))
    events = json.loads((reference / "events.json").read_text())
    needs = {event["name"]: [scope.replace(".", ":") for scope in event.get("scopes", ())] for event in events}
    for event in AGENT["settings"]["event_subscriptions"]["bot_events"]:
        assert not needs[event] or set(needs[event]) & set(SCOPES), event
