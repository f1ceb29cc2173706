"""A local model that is slow on this machine gets less work, and people see what it is doing meanwhile."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.cli import screen
from bot.cli.ask import ask
from bot.embedded.local_model import LocalModel
from bot.setup import models as providers
from bot.setup.settings import Settings
from tests.support.scripted_model import Reply
from tests.support.verdicts import script_verdicts
from tests.support.world import panel

QUESTION = "Should we open on Sundays?"


@pytest.fixture
def local(world, monkeypatch):
    """Puts the scripted model in the place of the local one, and gives the settings that choose it."""

    def choose(*, is_slow):
        @asynccontextmanager
        async def started(*_):
            yield LocalModel(world.model.url, "scripted", "Small", 8192, 512, is_slow, None)

        monkeypatch.setattr(providers, "local_model", started)
        script_verdicts(world.model, options=("Yes", "No"))
        return {"ROUNDTABLE_MODEL": "local"}

    return choose


def turns(world):
    return [call for call in world.model.calls if not call.schema]


@pytest.mark.slow
async def test_a_slow_model_takes_five_short_turns_and_votes_on_the_question_as_it_was_asked(world, local):
    await world.start(**local(is_slow=True))
    talk = world.mention(QUESTION)
    await talk.ends()
    assert "Yes — 3" in talk.turns[-1][1] and world.model.small_calls == []
    assert [call.schema for call in world.model.calls] == [None] * 5 + ["ballot"] * 3 + ["write_up"]
    assert all("under 50 words" in call.user and call.body["max_tokens"] == 200 for call in turns(world))


@pytest.mark.slow
async def test_a_quick_model_gets_the_whole_debate(world, local):
    await world.start(**local(is_slow=False))
    await world.mention(QUESTION).ends()
    assert len(turns(world)) == 7 and len(world.model.small_calls) == 1
    assert {call.body["temperature"] for call in turns(world)} == {0.4}
    assert world.model.small_calls[0].body["temperature"] == 0


async def test_what_the_operator_set_holds_on_a_slow_model(world, local):
    await world.start(panel(max_turns=6), config={"framing": True}, **local(is_slow=True))
    await world.mention(QUESTION).ends()
    assert len(turns(world)) == 6 and len(world.model.small_calls) == 1
    assert not any("under 50 words" in call.prompt for call in turns(world))


async def test_the_terminal_says_that_the_model_is_slow_and_what_it_is_waiting_for(world, local, monkeypatch, capsys):
    monkeypatch.setattr(screen, "QUIET_SECONDS", 0.01)
    settings = Settings.model_validate(world.environment(**local(is_slow=True)))
    written, errors = asyncio.Event(), []
    world.model.script(*(Reply(f"Opening {number}.", hold=written) for number in range(3)))
    asking = asyncio.create_task(ask(settings, QUESTION, None, [], as_json=False, follow_ups=False))

    def has_said(words):
        errors.append(capsys.readouterr().err)
        return words in "".join(errors)

    await world.model.until(lambda: has_said("Everyone is writing an opening…"))
    written.set()
    assert await asking == 0
    assert has_said("The model is slow on this machine") and len(turns(world)) == 5
