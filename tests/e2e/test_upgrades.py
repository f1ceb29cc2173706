"""Threads that another release stored: earlier ones go on, later ones are left alone, and both can run side by side."""

import asyncio
import json
import re
import time

import pytest
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import MAYA, OMAR, YOU
from bot.store import threads
from bot.store.database import Database, Thread
from bot.store.incoming import Incoming
from bot.store.queue import Queue
from bot.threads import export
from groupchat.events import FORMAT
from tests.fixtures.record import CONFIG, PANELS
from tests.support.documents import image, pdf
from tests.support.polls import answer
from tests.support.samples import FIXTURES, load, world_as_recorded
from tests.support.verdicts import OFFSITE, answer_to, posted, record, script_verdicts, tally_shows
from tests.support.world import body, buttons, held, panel


@pytest.fixture(params=sorted(FIXTURES.glob("v*/threads")), ids=lambda path: path.parent.name)
async def recorded(request, redis_url, tmp_path, caplog):
    async with world_as_recorded(request.param, redis_url, tmp_path, caplog) as (world, talks):
        await world.start(*PANELS, config=CONFIG)
        yield world, talks, load(request.param / "exports.json")


async def test_every_thread_exports_as_it_did(recorded):
    world, talks, exports = recorded
    async with Redis.from_url(world.redis_url) as client:
        db = Database(client, "roundtable", world.slack.team_id, 86_400)
        for name, talk in talks.items():
            exported = export.as_json(await threads.read_log(db, Thread(talk.channel, talk.ts)))
            for run, was in zip(json.loads(json.dumps(exported))["runs"], exports[name]["export"]["runs"], strict=True):
                assert run | {"started": was["started"]} == was


@pytest.mark.parametrize("sample", sorted(FIXTURES.glob("v*/owed")), ids=lambda path: path.parent.name)
async def test_what_a_dead_worker_owed_is_done(sample, redis_url, tmp_path, caplog):
    async with world_as_recorded(sample, redis_url, tmp_path, caplog) as (world, talks):
        assert buttons(talks["finished"].statuses[0])
        world.numbered()
        await world.start(*PANELS, config=CONFIG)

        for talk in talks.values():
            assert "all turns taken" in await talk.ends()
        await world.settled()
        assert "Legal objects." in world.model.calls[-1].user


@pytest.mark.parametrize("sample", sorted(FIXTURES.glob("v*/team")), ids=lambda path: path.parent.name)
async def test_a_stored_poll_takes_answers_and_a_stored_outcome_reaches_its_panel(sample, redis_url, tmp_path, caplog):
    async with world_as_recorded(sample, redis_url, tmp_path, caplog) as (world, talks):
        script_verdicts(world.model)
        await world.start(OFFSITE)
        await answer(world, talks["open"], OMAR, choice="Lisbon")
        await talks["open"].ends()
        assert "Others may not know: A strike." in world.model.calls[0].user

        talks["finished"].say("@roundtable what became of it?")
        await talks["finished"].ends(run=2)
        kept = ("Outcome: Reversed. No hall.", "Came true: Fares hold.", "Replaced by", "Decision: Porto", "Prague 1")
        assert [text for text in kept if text not in world.model.calls[-1].user] == []


async def test_finished_threads_take_a_follow_up(recorded):
    world, talks, _ = recorded
    world.model.script("Because of the budget.", "To everyone.")
    before = world.kept(talks["finished"], "log")

    talks["finished"].say("@roundtable Bob, why?")
    await talks["finished"].ends(run=2)
    talks["team_panel"].say("@roundtable to whom?")
    await talks["team_panel"].ends(run=2)

    assert all(words in world.model.calls[0].user for words in ("The budget is 5k.", "They chose a pilot."))
    assert "Sell more." in world.model.calls[1].user and "You are Sam. Sell." in world.model.calls[1].user
    assert world.kept(talks["finished"], "log")[: len(before)] == before
    assert world.kept(talks["finished"], "meta")["v"] == str(FORMAT)


async def test_waiting_threads_go_on_from_their_old_buttons_and_repeat_nothing(recorded):
    world, talks, _ = recorded
    world.model.script("Two.", "Three.", "It is 42.", "It is sound.")

    await talks["paused"].click("Resume")
    await talks["paused"].ends()
    await talks["approval"].click("Approve")
    await talks["approval"].ends()
    await talks["files"].click("Continue")
    await talks["files"].has_turns(2)

    assert [text for _, text in talks["paused"].turns] == ["One.", "Two.", "Three."]
    assert "Legal objects." in world.model.calls[0].user
    assert world.model.calls[2].results == ["42"]
    assert "Kapazität: 40" in world.model.calls[3].user
    await world.slack.until(lambda: "Jamie chose Approve." in talks["approval"].notes[0])


CHANGED_LATER = ("finished", "paused", "approval", "files", "team_panel")


def as_a_later_release_left_it(sample):
    """The sample's Redis with only five of its threads, each unreadable in a different way."""
    exports = load(sample / "exports.json")
    finished, paused, approval, files, team_panel = keys = [
        f"roundtable:T0PLAYGROUND:{{C0GENERAL:{exports[name]['ts']}}}" for name in CHANGED_LATER
    ]
    dump = load(sample / "redis.json")
    dump = {
        key: value for key, value in dump.items() if key.startswith(tuple(keys)) or not re.search("{|:decisions", key)
    }
    dump[f"{finished}:meta"]["hash"]["v"] = "99"
    dump[f"{finished}:log"]["list"].append('{"v":99,"at":0,"type":"minuted","minutes":"A pilot."}')
    dump[f"{finished}:minutes"] = {"hash": {"1": "We chose a pilot, on 5k."}}
    dump[f"{paused}:log"]["list"].append('{"v":7,"at":0,"type":"minuted","minutes":"None yet."}')
    dump[f"{files}:inbox"] = {"list": ['{"v":99,"kind":"huddle","id":"huddle:1","sent":1}']}
    for thread, selection in ((approval, '"auction"'), (team_panel, '"auto","quorum":2')):
        log = dump[f"{thread}:log"]["list"]
        log[:] = [re.sub(r'(?<="selection":)"\w+"', selection, record) for record in log]
    return dump


@pytest.fixture
async def later(redis_url, tmp_path, caplog):
    sample, dump = FIXTURES / "v7" / "threads", tmp_path / "later.json"
    dump.write_text(json.dumps(as_a_later_release_left_it(sample)), encoding="utf-8")
    async with world_as_recorded(sample, redis_url, tmp_path, caplog, dump=dump) as (world, talks):
        await world.start(*PANELS, config=CONFIG)
        yield world, {name: talks[name] for name in CHANGED_LATER}


def told(world, talk, text):
    return [each for each in world.slack.ephemerals if each.get("thread_ts") == talk.ts and text in body(each)]


async def test_a_later_releases_thread_is_left_as_it_is_and_the_asker_is_told(later, caplog):
    world, talks = later
    for talk in talks.values():
        log, posts = world.kept(talk, "log"), talk.posts
        for number in range(4):
            talk.say(f"@roundtable question {number}?")
            await world.slack.until(lambda talk=talk, number=number: len(told(world, talk, "a newer one")) > number)

        assert len(told(world, talk, "a newer one")) == 4
        assert (world.kept(talk, "log"), talk.posts) == (log, posts)
        assert sum("question" in item for item in world.kept(talk, "inbox")) == 4
        await world.slack.until(lambda talk=talk: not {"fence", "takeovers"} & world.kept(talk, "meta").keys())
        assert f"{talk.ts} is left for a later release" in caplog.text


async def test_a_later_releases_thread_can_be_forgotten_by_whoever_started_it(later):
    world, talks = later
    for talk in talks.values():
        talk.say("@roundtable what now?")
        talk.say("@roundtable forget", user=MAYA)
        await world.slack.until(lambda talk=talk: told(world, talk, "Only Jamie"))
        assert world.kept(talk, "log")

        talk.say("@roundtable forget")
        [word] = await world.slack.until(lambda talk=talk: told(world, talk, "is erased"))
        assert word["visible_to"] == YOU
        assert [key for key in world.dump() if f"{talk.ts}}}" in key] == [world.key(talk, "meta")]
    assert not any(word in world.stored() for word in ("pilot", "Legal", "Kapazität", "what now"))


async def test_export_says_that_it_cannot_read_a_later_releases_thread(later):
    world, talks = later
    program = await world.run("export", f"{talks['team_panel'].channel}:{talks['team_panel'].ts}")
    assert await program.exit_status() == 1
    assert "quorum" in program.output and "upgrade" in program.output


@pytest.mark.slow
async def test_the_released_bot_takes_events_for_a_thread_that_it_leaves_alone(world, released_source):
    """Nothing here waits for the minute after which the released worker looks at such a thread again."""
    new = await world.serve(panel())
    talk = await world.midway()
    talk.say("pause")
    await world.settled()
    await new.kill()

    old = await world.serve(PYTHONPATH=released_source)
    log = world.kept(talk, "log")
    talk.say("Legal objects.")
    await old.prints("is left for a later release")
    assert world.kept(talk, "log") == log and "takeovers" not in world.kept(talk, "meta")

    await world.serve(arguments=["--worker-only"])
    await world.settled()
    world.model.script("Two.", "Three.")
    talk.say("continue")
    await talk.ends()
    assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]
    assert "Legal objects." in world.model.calls[-1].user


@pytest.mark.slow
async def test_a_run_that_the_released_bot_began_is_finished_by_this_one(world, released_source):
    old = await world.serve(panel(), PYTHONPATH=released_source)
    talk = await world.midway(held(), "Two.", "Three.")
    talk.say("The budget is 5k.")
    await world.called(3)
    assert world.kept(talk, "meta")["v"] == "7"
    await old.kill()
    await world.serve()

    await talk.ends()
    assert [text for _, text in talk.turns] == ["One.", "Two.", "Three."]


@pytest.mark.slow
async def test_both_releases_share_the_events_and_lose_or_repeat_nothing(world, released_source):
    await world.serve(panel(human_input="always", max_turns=2), PYTHONPATH=released_source)
    await world.serve()
    world.numbered()

    async def discuss():
        talk = world.mention()
        for turn, reply in enumerate(("Think of Europe.", "continue"), 1):
            await world.slack.until(lambda turn=turn: len(talk.notes) == turn and buttons(talk.posts[-1]))
            talk.say(reply)
        assert "all turns taken" in await talk.ends()
        return talk

    talks = await asyncio.gather(*(discuss() for _ in range(20)))
    assert all([name for name, _ in talk.turns] == ["Ann", "Bob"] and len(talk.statuses) == 1 for talk in talks)
    assert len(world.model.calls) == 40
    assert str(FORMAT) in {world.kept(talk, "meta")["v"] for talk in talks}


async def test_input_that_an_old_worker_stores_just_as_a_thread_is_put_off_is_still_read(world, monkeypatch):
    put_off = Queue.put_off

    async def overtaken(queue, items, seconds):
        if seconds > 3600:
            stop = Incoming(kind="stop", id="late", sent=time.time(), user=MAYA)
            await threads.put(queue._db, items[0].thread, stop, opens=False)  # Its job goes to old workers alone.
        await put_off(queue, items, seconds)

    monkeypatch.setattr(Queue, "put_off", overtaken)
    await world.start(panel(selection="manual"))
    assert "stopped" in await world.mention().ends()


async def test_a_short_answers_button_and_a_steered_runs_question_still_work(redis_url, tmp_path, caplog):
    async with world_as_recorded(FIXTURES / "v7" / "threads", redis_url, tmp_path, caplog) as (world, talks):
        await world.start(*PANELS, config=CONFIG)
        world.numbered()
        await talks["short_answer"].click("Ask a panel")
        await talks["short_answer"].ends(run=2)
        talks["steered"].say("Twelve move.")
        await talks["steered"].ends()
        assert "For Oslo, For Rome, Nurse" in talks["steered"].status and "6 turns" in talks["steered"].status
        assert "Twelve move." in world.model.calls[-1].user


@pytest.mark.parametrize("sample", ["v7", "v8"])
async def test_a_stored_vote_and_decision_go_on(redis_url, tmp_path, caplog, sample):
    async with world_as_recorded(FIXTURES / sample / "threads", redis_url, tmp_path, caplog) as (world, talks):
        await world.start(*PANELS, config=CONFIG)
        talk = talks["decided"]
        await talk.click("Vote B: Prague")
        await tally_shows(talk, "B. Prague — *2* (Maya, Jamie)")
        found = await answer_to(world, "decisions trains")
        assert all(part in found for part in ("Porto", "Amended by Maya", "Owner: Maya", "Review on 1 March 2999"))
        assert await record(talk, label="Amend", choice="Lisbon") == {}
        await talk.click("Delete")
        await posted(talk, "deleted this thread's decision")
        await world.settled()
        assert [key for key in world.dump() if ":decisions" in key] == []


@pytest.mark.slow
async def test_a_verdict_of_the_released_bot_can_be_voted_on_and_updated(world, released_source):
    old = await world.serve(panel(max_turns=1, closing="verdict"), PYTHONPATH=released_source)
    script_verdicts(world.model, reasons=["It is cheaper."])
    talk = world.mention("Lisbon or Prague?")
    await talk.ends()
    await world.settled()
    await old.kill()
    await world.serve()

    talk.say("I vote Prague", user=MAYA)
    talk.say("We are sixty now, and the fares have doubled since we last looked.")
    await talk.click("Update the verdict")
    await talk.ends(run=2)
    await tally_shows(talk, "B. Prague — *1* (Maya)")
    assert "Vote 3–0" in body(await posted(talk, "*Superseded.*"))
    assert "Lisbon — 3" in talk.turns[-1][1] and "is still Lisbon." in talk.turns[-1][1]


@pytest.mark.slow
async def test_a_file_that_the_released_bot_stored_is_quoted_at_its_true_pages(world, released_source):
    old = await world.serve(panel(max_turns=1, closing="verdict"), PYTHONPATH=released_source)
    script_verdicts(world.model, reasons=[{"reason": "R.", "quote": words} for words in ("is 900", "to sublet")])
    world.model.script("The rent is 900.")
    lease = pdf("Cover", image(), "You are not\nallowed to sublet.")
    talk = world.mention("Lisbon or Prague?", files=[("lease.pdf", lease, "application/pdf")])
    await talk.ends()
    await world.settled()
    await old.kill()
    await world.serve()

    talk.say("We are sixty now.", user=MAYA)
    await talk.click("Update the verdict")
    await talk.ends(run=2)
    assert "“The rent is 900.” (`lease.pdf`, page 2, a model's description" in talk.turns[-1][1]
    assert "“You are not allowed to sublet.” (`lease.pdf`, page 3)" in talk.turns[-1][1]
