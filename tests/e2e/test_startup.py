"""A mistake in the set-up ends the program with one clear message."""

import socket

import aiohttp
import pytest

from tests.support.scripted_model import Failure
from tests.support.world import panel


@pytest.fixture
def closed_port():
    """Ours, and with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


async def refusal(world, *arguments, **variables):
    program = await world.run(*arguments or ["serve"], **variables)
    assert await program.exit_status() == 1
    assert "sk-test-secret" not in program.output and world.slack.bot_token not in program.output
    return program.output


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"SLACK_BOT_TOKEN": None}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "Slack refused SLACK_BOT_TOKEN (invalid_auth)"),
        ({"SLACK_APP_TOKEN": None}, "SLACK_APP_TOKEN is not set"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "Slack refused SLACK_APP_TOKEN (invalid_auth)"),
        ({"OPENAI_API_KEY": None, "OPENAI_BASE_URL": None, "ROUNDTABLE_MODEL": None}, "ROUNDTABLE_MODEL=local"),
        ({"ROUNDTABLE_PORT": "eighty"}, "ROUNDTABLE_PORT: expected a whole number"),
        ({"REDIS_URL": "localhost"}, "REDIS_URL must look like"),
    ],
)
async def test_a_missing_or_wrong_setting_is_named(world, variables, message):
    assert message in await refusal(world, **variables)


async def test_a_missing_scope_is_named(world):
    world.slack.scopes.remove("chat:write")
    assert "lacks the scope chat:write" in await refusal(world)


async def test_redis_out_of_reach_is_named_without_its_password(world, closed_port):
    output = await refusal(world, REDIS_URL=f"redis://:hunter2@127.0.0.1:{closed_port}/0")
    assert f"Redis at 127.0.0.1:{closed_port}/0 cannot be reached" in output and "hunter2" not in output


async def test_a_refused_key_is_named(world):
    world.model.key = "another"
    assert "OPENAI_API_KEY" in await refusal(world)


async def test_a_model_that_the_provider_lacks_is_named(world):
    providers = {"mine": {"base_url": world.model.url, "profile": "vllm"}}
    world.write(providers=providers)
    assert "no-such" in await refusal(world, ROUNDTABLE_MODEL="mine:no-such")


async def test_a_provider_outage_or_a_broken_panel_file_does_not_keep_the_bot_down(world):
    world.model.listing = Failure(503)
    (world.folder / "panels" / "launch.yml").write_text("name: launch\nagents:\n  - name: Ann\n    instructons: Hi\n")
    bot = await world.serve(panel())
    assert "launch.yml, line 4" in bot.output and 'did you mean "instructions"' in bot.output
    async with aiohttp.request("GET", f"{bot.url}/healthz") as answer:
        assert (answer.status, await answer.json()) == (200, {"ok": True, "redis": True, "socket": True})

    talk = world.mention("launch: now?")
    [note] = await world.slack.until(lambda: talk.notes)
    assert "launch.yml, line 4" in note and str(world.folder) not in note


async def test_check_passes_a_good_file_and_points_into_a_bad_one(world):
    world.write(panel())
    bad = world.folder / "bad.yml"
    bad.write_text("name: x\nagents:\n  - name: Ann\n    instructions: Hi\nmax_turns: many\n")
    good = await world.run("check", world.folder / "panels" / "trio.yml")
    assert await good.exit_status() == 0
    assert "bad.yml, line 5: max_turns: expected a whole number" in await refusal(world, "check", bad)


async def test_check_tries_every_part_even_after_one_has_failed(world):
    well = await world.run("check")
    assert await well.exit_status() == 0

    world.model.key = "another"
    output = await refusal(world, "check", SLACK_APP_TOKEN="xapp-wrong")
    verdicts = [line.split(maxsplit=1) for line in output.splitlines() if not line.startswith(" ")]
    assert [what for verdict, what in verdicts if verdict == "FAILED"] == ["Slack", "model scripted"]
    assert ["ok", "Redis"] in verdicts
