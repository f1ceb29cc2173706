"""Who did what and where is in the log, whatever its level, and what they wrote is not."""

import json

from bot.home import words
from bot.playground.fake_slack.workspace import ADMIN, GENERAL, MAYA, TEAM, YOU
from tests.e2e.test_home import Visitor
from tests.support.scripted_model import Reply
from tests.support.verdicts import posted
from tests.support.world import held, panel

CODER = {"name": "Coder", "instructions": "Compute.", "tools": ["python"]}
QUIET = {"ROUNDTABLE_LOG_LEVEL": "error", "ROUNDTABLE_LOG_TEXT": "on"}


async def serving(world, *panels, **config):
    world.write(*panels, **config)
    program = await world.run("serve", **QUIET)
    await world.slack.until(lambda: world.slack.connections)
    return program


async def trail(world, program, count):
    def lines():
        return [json.loads(line) for line in program.output.splitlines()]

    await world.slack.until(lambda: len(lines()) >= count)
    await world.settled()
    assert "zebra" not in program.output.lower()
    assert all((line.pop("event"), line.pop("team")) == ("audit", TEAM) and line.pop("time") for line in lines())
    return [{key: value for key, value in line.items() if key not in ("event", "team", "time")} for line in lines()]


async def test_each_act_in_a_thread_has_one_line(world):
    program = await serving(world, panel("maths", [CODER]), sandbox={"approval": True}, admins=[ADMIN])
    world.model.script(*[Reply(calls=[("python", {"code": "'zebra'"})])] * 2, held())
    talk = world.mention("how many zebras?")
    await talk.click("Approve", user=MAYA)
    await world.whispered(MAYA, "")
    await talk.click("Approve", user=ADMIN)
    await world.called(2)
    await world.settled()
    talk.say("deny")
    await world.called(3)
    talk.say("stop", user=MAYA)
    await talk.ends()
    for text, user in (("export", MAYA), ("decided: zebras", YOU), ("decided: no zebras", MAYA), ("forget", MAYA)):
        talk.say(f"@roundtable {text}", user=user)
        await world.settled()
    await talk.click("Delete")
    await posted(talk, "deleted")
    talk.say("@roundtable forget")

    where = {"channel": GENERAL, "thread": f"{GENERAL}:{talk.ts}"}
    assert await trail(world, program, 9) == [
        {"action": "start", "user": YOU, **where, "run": 1, "panel": "maths"},
        {"action": "approval", "user": ADMIN, **where, "run": 1, "tool": "python", "answer": "approved"},
        {"action": "approval", "user": YOU, **where, "run": 1, "tool": "python", "answer": "denied"},
        {"action": "stop", "user": MAYA, **where, "run": 1},
        {"action": "export", "user": MAYA, **where},
        {"action": "decision", "user": YOU, **where, "change": "recorded"},
        {"action": "decision", "user": MAYA, **where, "change": "amended"},
        {"action": "decision", "user": YOU, **where, "change": "deleted"},
        {"action": "forget", "user": YOU, **where},
    ]


async def test_each_change_at_home_has_one_line_and_a_refused_one_has_none(world):
    program, you = await serving(world, panel()), Visitor(world)
    assert await you.create(agent_1_instructions="Count zebras.") == {}
    assert await you.create()
    await you.open(words.EDIT, "launch")
    assert await you.submit(name="Release") == {}
    assert await Visitor(world, MAYA).set_up(GENERAL, brief="We sell zebras.") == {}
    await you.open(words.DELETE, "release")
    await you.submit()

    assert await trail(world, program, 4) == [
        {"action": "panel", "user": YOU, "panel": "launch", "change": "created"},
        {"action": "panel", "user": YOU, "panel": "release", "change": "edited", "was": "launch"},
        {"action": "setting", "user": MAYA, "channel": GENERAL, "changed": ["brief"], "panel": None},
        {"action": "panel", "user": YOU, "panel": "release", "change": "deleted"},
    ]
