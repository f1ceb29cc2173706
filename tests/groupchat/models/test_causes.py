import logging

import pytest

from groupchat.models import causes
from tests.groupchat.models.calls import failure_of
from tests.support.scripted_model import Failure, Raw

TOPIC = "Should we let the Lisbon office go in March?"


def lines(caplog):
    return [record.getMessage() for record in caplog.records if record.name == "groupchat"]


async def test_the_providers_words_reach_the_log_and_not_the_error(model, caplog):
    said = {"message": f"Region is closed to opensesame, for '{TOPIC}'", "input": "Bob: two"}
    model.script(Failure(400, {"error": said}))
    error = await failure_of(model.models(api_key="opensesame"), task=TOPIC)
    host = model.url.split("/")[2]
    assert lines(caplog) == [f"{host} answered 400 for scripted: Region is closed to [redacted], for '[redacted]'"]
    assert caplog.records[-1].levelno == logging.WARNING
    assert "Region" not in str(error)


async def test_an_error_inside_a_stream_is_logged_and_a_refusal_that_was_got_round_is_not(model, caplog):
    model.script(Failure(400, "Unknown field stream_options"), Raw('data: {"error": {"message": "GPU fell over"}}\n\n'))
    await failure_of(model.models())
    assert [line.partition(": ")[2] for line in lines(caplog)] == ["GPU fell over"]


async def test_an_outage_is_logged_once_in_a_while_with_a_count(model, caplog, monkeypatch):
    now = 1000
    monkeypatch.setattr(causes, "monotonic", lambda: now)
    model.respond = lambda call: Failure(503, f"Busy {len(model.calls)}")
    models = model.models()
    for _ in range(20):
        await failure_of(models)
    now += causes.QUIET_SECONDS
    await failure_of(models)
    assert [line.partition(": ")[2] for line in lines(caplog)] == [
        "Busy 1",
        "Busy 21 (19 more like it since the last such line)",
    ]


async def test_without_logging_only_what_waiting_cannot_cure_reaches_stderr(model, capsys, monkeypatch):
    monkeypatch.setattr(causes, "log", logging.Logger("with no handlers"))
    model.script(Failure(503, "Busy"), Failure(400, "Region is closed"))
    for _ in range(2):
        await failure_of(model.models())
    assert [line.partition(": ")[2] for line in capsys.readouterr().err.splitlines()] == ["Region is closed"]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Incorrect key: sk-proj-ab****wxyz.", "Incorrect key: [redacted]"),
        ("Incorrect key: abcd****wxyz", "Incorrect key: [redacted]"),
        ("Got Bearer hunter2 here", "Got Bearer [redacted] here"),
        ("Key 0f3a9c1b7e5d2a4c6b8e is off", "Key [redacted] is off"),
        ("Key 123e4567-e89b-12d3-a456-426614174000", "Key [redacted]"),
        ("Token eyJhbGciOi.eyJzdWIi.c2ln expired", "Token [redacted] expired"),
        ("At https://ann:pw@host/v1?key=abc&x=1", "At https://[redacted]@host/v1?key=[redacted]&x=1"),
        ("[{'msg': 'Bad', 'input': 'Hi Ann'}]", "[{'msg': 'Bad', 'input': [redacted]"),
        ("Bad [input_value='Hi Ann']", "Bad [input_value= [redacted]"),
        ("One\r\nERROR two\x1b[2J\u202e\u2028three\ud83d", "One ERROR two [2J three"),
        ("claude-sonnet-4-5-20250929: DeploymentNotFound", "claude-sonnet-4-5-20250929: DeploymentNotFound"),
        pytest.param("no " * 10**6, "no " * 133 + "n…", id="long"),
    ],
)
def test_a_line_holds_no_secret_and_no_control_character(said, shown):
    assert causes.redacted(said, (), TOPIC) == shown
