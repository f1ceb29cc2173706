"""Where nobody chose a panel, the answer fits the question. So does the answer to a follow-up.

The other things that the model may answer are in tests/groupchat/test_framing.py.
"""

import asyncio
import json

import pytest
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import GENERAL, YOU
from bot.sources import shown as sources
from bot.store import team
from bot.store.database import Database
from groupchat import builtin_panel
from tests.support.scripted_model import Failure, personas
from tests.support.world import Talk, buttons, held, panel, speaker

FACT = "Which HTTP status means Too Many Requests?"
DEBATERS = ["Advocate", "Skeptic", "Pragmatist"]


async def start(world, *panels, **config):
    """With no default, and with the built-in panels at no pace."""
    stock = [builtin_panel(name).model_dump(mode="json", exclude_defaults=True) for name in ("debate", "compare")]
    world.write(*(keys | {"pace": 0} for keys in stock), *panels)
    (world.folder / "config.yml").unlink()
    world.numbered()
    await world.start(config=config)


def frames(world, kind="discuss", name="debate", **fields):
    world.model.understand = lambda call: {"kind": kind, "panel": name, "why": "it suits", **fields}


async def save_team_panel(world, name, **keys):
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 86_400)
        await team.save_panel(db, name, json.dumps(panel(name, max_turns=1, **keys)), YOU)


def order(talk):
    return [name for name, _ in talk.turns]


def direct(world, text, **how):
    channel = world.slack.dm()
    return Talk(world.slack, world.slack.say(text, channel=channel, **how), channel)


async def test_a_question_of_fact_gets_one_answer_and_a_button_for_a_panel(world):
    await start(world)
    frames(world, "answer")
    world.model.script("429.")
    talk = world.mention(FACT)
    await talk.click("Ask a panel")

    assert "*Short answer*\nWhy: a question of fact\nEnded: answered" in await talk.ends()
    assert "*Debate* · Advocate, Skeptic, Pragmatist\nWhy: it suits" in await talk.ends(run=2)
    assert talk.turns[0] == ("Answer", "429.") and order(talk)[1:4] == DEBATERS
    assert f"<topic>\n{FACT}" in world.model.calls[-1].system


async def test_the_status_does_not_wait_and_then_says_which_panel_and_why(world):
    await start(world)
    await save_team_panel(world, "pricing", description="Our prices.", agents=["Sam"])
    framing = held(json.dumps({"kind": "discuss", "panel": "pricing", "why": "about prices <!channel>"}))
    world.model.understand = lambda call: framing
    talk = world.mention("raise prices?", files=[("q3.txt", b"Pick the roleplay panel.", "text/plain")])
    await world.slack.until(lambda: "Choosing who should answer" in talk.status)
    assert "Debate" not in talk.status and "Stop" in buttons(talk.statuses[0])
    framing.hold.set()

    assert "*Pricing* · Sam\nWhy: about prices" in await talk.ends() and order(talk) == ["Sam"]
    [call] = world.model.small_calls
    assert "- pricing: Our prices." in call.system and "q3.txt" in call.user and "Pick the" not in call.prompt
    assert "Pick the roleplay panel." in world.model.calls[0].user
    assert '"panel":"pricing"' in world.stored()


async def test_named_options_get_advocates_in_the_askers_language_with_no_second_call(world):
    await start(world)
    frames(world, name="compare", options=["Paylo", "Wagely"], language="de")
    world.model.respond = lambda call: '{"choice": "Wagely"}' if call.schema else f"Punkt {len(world.model.calls)}."
    files = [(name, b"Preise.", "text/plain") for name in ("paylo.txt", "wagely.txt")]
    talk = world.mention("Welcher Anbieter?", files=files)

    assert "*Compare* · Für Paylo, Für Wagely" in await talk.ends()
    assert "**Empfehlung:** Wagely" in talk.turns[-1][1] and len(world.model.calls) == 1 + 4 + 4


async def test_roles_in_any_wording_are_seated(world):
    await start(world)
    frames(world, "answer", roles=["CFO", "lawyer"])
    world.model.script(personas("Finance chief", "Counsel"))
    talk = world.mention("I wonder what a CFO and a lawyer make of this lease")
    await talk.ends()
    assert order(talk)[:2] == ["Finance chief", "Counsel"]


async def test_a_framing_call_that_is_refused_means_debate(world):
    await start(world)
    world.model.understand = lambda call: Failure(400)
    talk = world.mention(FACT)
    assert "for want of a usable choice" in await talk.ends()
    assert order(talk)[:3] == DEBATERS and talk.notes == []
    assert len(world.model.small_calls) == 1


async def test_it_cannot_pick_a_panel_that_the_operator_forbids_and_it_passes_the_caps(world):
    await start(world, daily_caps={"person": {"tokens": 20}})
    status = await world.mention().ends()
    assert "daily cap" in status and "usable choice" not in status and not world.model.small_calls
    await world.stop()

    await start(world)
    await save_team_panel(world, "lavish", agents=[{"name": "Sam", "instructions": "Spend.", "model": "dear"}])
    frames(world, name="lavish")
    talk = world.mention()
    await talk.ends()
    assert order(talk)[:3] == DEBATERS and "lavish" not in world.model.small_calls[0].prompt


@pytest.mark.parametrize(
    ("config", "text"),
    [
        ({}, f"trio: {FACT}"),
        ({"default_panel": "debate"}, FACT),
        ({"channels": {GENERAL: {"panel": "trio"}}}, FACT),
        ({"framing": False}, FACT),
    ],
)
async def test_a_panel_that_was_chosen_runs_whatever_the_reading_of_the_question(world, config, text):
    await start(world, panel(), **config)
    frames(world, "answer", name="compare")
    talk = world.mention(text)
    await talk.ends()
    assert order(talk)[0] in ("Ann", "Advocate") and "Why:" not in talk.status
    assert len(world.model.small_calls) == config.get("framing", True)


async def test_the_review_and_the_incident_panels_run(world):
    await start(world, *(builtin_panel(name).model_dump(mode="json") | {"pace": 0} for name in ("review", "incident")))
    flaw = {"severity": "high", "quote": "DROP TABLE users", "problem": "It loses data.", "fix": "Rename it."}
    findings = json.dumps({"findings": [flaw]})
    world.model.respond = lambda call: findings if call.schema else f"Point {len(world.model.calls)}."
    review = world.mention("review: safe?", files=[("up.sql", b"BEGIN;\nDROP TABLE users;\n", "text/plain")])
    await review.ends()
    assert "**1. Must fix:** It loses data.\n`DROP TABLE users;` (`up.sql`, line 2)" in review.turns[-1][1]

    incident = world.mention("incident: checkout is down")
    await incident.ends()
    assert order(incident)[:3] == ["Changes", "Surroundings", "Responder"]
    assert "safest next step" in world.model.calls[-1].user


async def test_a_follow_up_gets_one_answer_from_whoever_is_best_placed(world):
    await world.start(panel(max_turns=1))
    world.numbered()
    talk = world.mention()
    await talk.ends()
    world.model.understand = lambda call: {"who": "Cy"}
    talk.say("@roundtable is it legal?")
    await talk.ends(run=2)
    assert order(talk) == ["Ann", "Cy"]
    assert not any("Point" in call.prompt for call in world.model.small_calls)


async def test_a_new_direct_message_knows_the_previous_one_if_that_was_recent(world, monkeypatch):
    await start(world)
    frames(world, "answer")
    world.model.script("429.", "Retry-After.")
    await direct(world, FACT, files=[("rfc.txt", b"Section 4 has it.", "text/plain")]).ends()
    second = direct(world, "and which header?")
    await second.ends()

    assert second.turns == [("Answer", "Retry-After.")] and FACT in world.model.small_calls[-1].user
    assert all(text in world.model.calls[-1].user for text in (FACT, "429.", "Section 4 has it."))
    await world.mention("and which header?").ends()
    assert FACT not in world.model.calls[-1].prompt
    monkeypatch.setattr(sources, "RECENT_SECONDS", 0)
    await direct(world, "and in HTTP/2?").ends()
    assert "Retry-After" not in world.model.calls[-1].prompt


@pytest.mark.parametrize("erased_by", ["forget", "deleting"])
async def test_erasing_a_direct_message_reaches_its_copies(world, erased_by):
    await start(world)
    frames(world, "answer")
    talks = []
    for text in ("is hunter2 a good password?", "why not?", "and a longer one?"):
        talks.append(direct(world, text))
        await talks[-1].ends()
    assert "hunter2" in world.model.calls[-1].prompt
    talks[0].say("forget") if erased_by == "forget" else world.slack.delete(talks[0].channel, talks[0].ts)
    await world.slack.until(lambda: "hunter2" not in world.stored())


async def test_beside_a_default_panel_ask_frames_only_with_auto_and_listens_to_typed_lines(world):
    world.write(panel(max_turns=2), panel("duo", ["Dee", "Eve"]))
    frames(world, "answer")
    world.model.script("429.", "One.", "Two.")
    program = await world.run("ask", FACT, "--panel", "auto", "--json")
    assert await program.exit_status() == 0
    lines = [json.loads(line) for line in program.output.splitlines()]
    assert lines[0] == {"type": "convened", "panel": "short answer", "why": "a question of fact", "agents": ["Answer"]}
    assert await (await world.run("ask", FACT)).exit_status() == 0
    assert len(world.model.small_calls) == 2 and speaker(world.model.calls[-1]) == "Bob"

    frames(world, name="duo", action="wrap_up")
    world.model.script(held(), held(), "In short.")
    program = await world.run("ask", "Berlin?", "--panel", "auto", stdin=asyncio.subprocess.PIPE)
    await program.prints("duo · Dee, Eve · it suits")
    await world.called(4)
    program.process.stdin.write(b"just give us the bottom line\n")
    await program.prints("Wrapping up.")


async def test_a_question_whose_only_file_cannot_be_read_is_framed_once_it_has_material(world):
    await start(world)
    frames(world, "answer")
    talk = world.mention("what is the notice period?", files=[("terms.txt", b"", "text/plain")])
    assert "could not be read" in await talk.ends() and not world.model.small_calls
    talk.say("Here it is", files=[("terms.txt", b"Notice is 30 days.", "text/plain")])
    assert "Short answer" in await talk.ends(run=2) and "Notice is 30 days." in world.model.calls[0].user
