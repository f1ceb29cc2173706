"""Settings come from the environment and from `.env`, and a wrong one is named."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.errors import SetupError
from bot.setup.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    """An environment with nothing but a home folder, and an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": "/home/ann"})
    return os.environ


@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "/home/ann/.local/share/roundtable"),
        ({"XDG_DATA_HOME": ""}, "/home/ann/.local/share/roundtable"),
        ({"XDG_DATA_HOME": "/srv"}, "/srv/roundtable"),
        ({"XDG_DATA_HOME": "~/data"}, "/home/ann/data/roundtable"),
        ({"XDG_DATA_HOME": "data"}, "data/roundtable"),
        ({"XDG_DATA_HOME": "/srv", "ROUNDTABLE_DATA_DIR": "~/bot"}, "/home/ann/bot"),
    ],
)
def test_the_data_folder_is_the_same_on_linux_and_macos(environment, monkeypatch, platform, variables, expected):
    environment.update(variables)
    monkeypatch.setattr(sys, "platform", platform)
    assert load_settings().data_dir == Path(expected).absolute()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_environment_wins_over_dotenv_unless_it_is_empty(environment, encoding):
    lines = "ROUNDTABLE_PORT=1\r\nROUNDTABLE_MODEL=modèle\r\nTEAM_KEY=a${HOME}\r\nXDG_DATA_HOME=/srv\r\n"
    Path(".env").write_bytes(lines.encode(encoding))
    environment.update(ROUNDTABLE_PORT="2", ROUNDTABLE_MODEL="")
    settings = load_settings()
    assert (settings.port, settings.model, settings.data_dir) == (2, "modèle", Path("/srv/roundtable"))
    assert environment["TEAM_KEY"] == "a${HOME}"


def test_values_are_trimmed_and_only_the_exact_name_counts(environment):
    environment.update(SLACK_BOT_TOKEN=" xoxb-1\n", ROUNDTABLE_LOG_TEXT="on ", ROUNDTABLE_CONFIG=" ")
    environment.update(PORT="1", port="1", roundtable_port="1", HOST="elsewhere")
    settings = load_settings()
    assert (settings.slack_bot_token.get_secret_value(), settings.log_text, settings.config) == ("xoxb-1", True, None)
    assert (settings.host, settings.port) == ("127.0.0.1", 3000)


def test_settings_that_are_given_take_nothing_from_the_environment(environment):
    environment.update(OPENAI_API_KEY="sk-secret")
    assert Settings.model_validate({}).openai_api_key is None


def test_each_wrong_setting_is_named(environment):
    environment.update(ROUNDTABLE_PORT="70000", ROUNDTABLE_LEASE_SECONDS="0", ROUNDTABLE_LOG_LEVEL="warn")
    with pytest.raises(SetupError) as caught:
        load_settings()
    assert str(caught.value).splitlines() == [
        'ROUNDTABLE_PORT: expected at most 65535, got "70000"',
        'ROUNDTABLE_LEASE_SECONDS: expected at least 0.5, got "0"',
        'ROUNDTABLE_LOG_LEVEL: expected debug, info, warning or error, got "warn"; did you mean "warning"?',
    ]


@pytest.mark.parametrize("line", ['OPENAI_API_KEY="sk-secret', "sk-secret"])
def test_a_broken_line_of_dotenv_is_named_and_not_repeated(line):
    Path(".env").write_text(f"A=1\n\n{line}\n")
    with pytest.raises(SetupError, match=r"^\.env, line 3: expected NAME=value, with any quotes closed\.$"):
        load_settings()


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the environment is not in the locale's encoding.")
@pytest.mark.slow
def test_a_value_that_the_locale_cannot_hold_is_named_with_a_remedy_that_works():
    Path(".env").write_text("A=1\n\nROUNDTABLE_MODEL=modèle\n", encoding="utf-8")

    def panels(**variables):
        env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", **variables}
        return subprocess.run([sys.executable, "-m", "bot", "panels"], env=env, capture_output=True, text=True)

    refused = panels()
    assert (refused.returncode, refused.stderr.strip()) == (
        1,
        ".env, line 3: this has a character that the system's locale cannot hold. "
        "Start Roundtable with PYTHONUTF8=1 in its environment.",
    )
    assert panels(PYTHONUTF8="1").returncode == 0
    assert panels(ROUNDTABLE_MODEL="plain").returncode == 0
