"""What a released version stored opens whole. Each folder in `fixtures` is a sample of one format: never edit one."""

import json
from datetime import date
from itertools import accumulate

import pytest
from redis.asyncio import Redis

from bot.store import ledger, team, threads
from bot.store.database import Database, Thread, known_teams
from bot.store.lease import acquire
from bot.threads import export
from groupchat import Discussion, Models, Reason, Waiting, builtin_panel, clock
from groupchat import events as e
from groupchat.catalog import builtin_panels
from groupchat.engine.plan import next_steps
from groupchat.migrations import upgrade
from groupchat.state import State, apply
from groupchat.state.steps import Ask, Record
from groupchat.steering import replies
from tests.support.samples import FIXTURES, load, restore
from tests.support.scripted_model import ScriptedModel

FIRST = FIXTURES / "v1"
each_steered_log = pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("v*/steered/*")), ids=lambda path: f"{path.parts[-3]}-{path.stem}"
)


async def test_a_redis_opens_whole(redis_url):
    dump, exported = load(FIRST / "redis.json"), load(FIRST / "export.json")
    [thread] = (Thread.parse(key.split("{")[1].split("}")[0]) for key in dump if key.endswith(":log"))
    async with Redis.from_url(redis_url) as client:
        await restore(client, dump)
        [workspace] = await known_teams(client, "roundtable")
        db = Database(client, "roundtable", workspace, 86_400)

        record = export.as_json(await threads.read_log(db, thread))
        assert json.loads(json.dumps(record))["runs"] == exported["runs"]
        lease = await acquire(db, thread, "fence", 1)
        assert (await lease.oldest_unread()).text == "stop" and "status-1" in lease.posts
        assert await threads.thread_of(db, thread.channel, lease.posts["status-1"]) == thread
        assert [stored.panel.names for stored in await team.stored_panels(db)] == [("Sam",)]
        assert (await team.stored_channel(db, thread.channel)).settings.brief == "We sell bicycles."
        spent = await ledger.spent_on(db, date.fromisoformat(exported["runs"][0]["started"][:10]))
        assert spent["workspace"].tokens == sum(run["tokens"] for run in exported["runs"])
        with clock.set_to(lambda: float(thread.ts) + 60):
            assert [recent.thread for recent in await team.recent(db, "U0YOU")] == [thread]


async def test_a_library_log_resumes():
    log = (FIRST / "library-log.jsonl").read_text(encoding="utf-8").splitlines()
    async with ScriptedModel() as model:
        discussion = Discussion(builtin_panel(), model.models(), log=log)
        async for update in discussion.stream():
            if isinstance(update, Waiting):
                discussion.stop()
    said = [entry["text"] for run in load(FIRST / "export.json")["runs"] for entry in run["entries"]]
    assert [entry.text for entry in discussion.transcript.entries] == said
    assert discussion.transcript.reason is Reason.STOPPED
    assert discussion.log[: len(log)] == log
    assert Discussion(builtin_panel(), Models(), log=discussion.log).transcript == discussion.transcript


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("v*/cut-draft.jsonl")), ids=lambda path: path.parent.name)
async def test_a_logged_draft_that_was_cut_off_is_still_known_to_be(path):
    """In each log the check of that draft has failed."""
    async with ScriptedModel() as model:
        model.script("APPROVED")
        panel = builtin_panel("draft").model_copy(update={"max_turns": 2})
        discussion = Discussion(panel, model.models(), log=path.read_text(encoding="utf-8").splitlines())
        discussion.send("continue")
        done = await discussion.run()
    assert (done.reason, done.closing.draft) == (Reason.NOT_APPROVED, "Dear all, we")


def test_the_current_format_has_a_sample():
    assert (FIXTURES / f"v{e.FORMAT}" / "threads" / "redis.json").exists()


@each_steered_log
def test_an_old_log_leads_to_the_decisions_that_it_holds(path):
    """A call's key says how many drafts had been thrown away, so one wrong redo would show in all that follows."""
    log = upgrade(path.read_text().splitlines())
    assert {event.v for event in log} == {e.FORMAT}
    for state, event in zip(accumulate(log, apply, initial=State()), log, strict=False):
        if isinstance(event, e.CallStarted):
            assert event.key.startswith(state.run.key(""))
            assert any(isinstance(step, Ask) for step in next_steps(state))
        if isinstance(event, e.Waiting | e.Reopened):
            [planned] = next(step for step in next_steps(state) if isinstance(step, Record)).events
            has_a_button_now = {"choices": ("continue",), "labels": ("Continue",)}
            is_a_pause = isinstance(event, e.Waiting) and event.kind == "pause"
            assert planned == event.model_copy(update={"at": 0, **(has_a_button_now if is_a_pause else {})})


@each_steered_log
def test_a_change_of_the_rules_does_not_change_what_a_log_means(path, monkeypatch):
    def folded():
        return list(accumulate(upgrade(path.read_text().splitlines()), apply, initial=State()))

    before = folded()
    monkeypatch.setattr(replies, "MAX_REDOS", 0)
    assert folded() == before


def opened_with(change):
    record = json.loads((FIXTURES / "v1" / "steered" / "1.jsonl").read_text().splitlines()[0])
    change(record)
    return json.dumps(record)


@pytest.mark.parametrize("panel", builtin_panels(), ids=lambda panel: panel.name)
def test_a_logged_panel_reads_back_the_same(panel):
    assert e.parse_event(e.as_record(e.Opened(setup=e.Setup(panel=panel), seed=1))).setup.panel == panel


def test_a_logged_panel_opens_though_todays_rules_would_refuse_it():
    def break_the_rules(record):
        record["panel"] |= {"name": "a: b", "max_turns": 5000, "first": "Nobody"}
        record["panel"]["agents"][0] |= {"instructions": "", "icon": "not an icon"}

    panel = upgrade([opened_with(break_the_rules)])[0].setup.panel
    assert (panel.name, panel.max_turns, panel.agents[0].icon) == ("a: b", 5000, "not an icon")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda record: record.update(v=e.FORMAT + 1), "v"),
        (lambda record: record.update(type="minuted"), "minuted"),
        (lambda record: record["panel"].update(quorum=2), "quorum"),
        (lambda record: record["panel"]["agents"][0].update(mood="sunny"), "mood"),
        (lambda record: record["panel"].update(selection="auction"), "selection"),
        (lambda record: record["panel"].pop("agents"), "agents"),
    ],
)
def test_the_library_names_what_it_cannot_read_of_a_later_log(change, named):
    with pytest.raises(ValueError, match=rf"cannot be read \(.*\b{named}\b.*upgrade"):
        Discussion(builtin_panel(), Models(), log=[opened_with(change)])
