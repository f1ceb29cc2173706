"""A short chaos run, and proof that its judge notices each thing that it is there to notice."""

from dataclasses import replace

import pytest

from benchmarks.chaos import judge, ledger
from benchmarks.chaos.evidence import Announcement, Call, Evidence, Post, Remark, Stop, Stored
from benchmarks.chaos.judge import Kind
from benchmarks.chaos.run import run
from groupchat import events as e
from groupchat.text import words as engine_words
from tests.support.redis_server import RedisServer
from tests.support.world import panel


@pytest.mark.slow
@pytest.mark.timeout(240)
async def test_nothing_is_lost_or_repeated_under_faults(tmp_path):
    report = await run(tmp_path, seed=1, count=12)

    assert report.violations == []
    dealt = {"worker killed", "worker frozen and thawed", "Redis killed and restarted", "socket dropped"}
    assert dealt <= set(+report.injected)
    assert report.tally["turns and closings in threads"] and report.tally["replies logged"]


def started(number, speaker):
    return e.CallStarted(call=number, key="", purpose="turn", speaker=speaker, model="m", estimate=1, tokens=1, usd=0)


STATUS = Post("status-1", 1, f"Ended: {engine_words.ending(e.Ended(reason=e.Reason.STOPPED))}")
ONE, TWO = Post("2.0", 3, "Point 1."), Post("5.0", 6, "Point 2.")
LOG = [
    started(1, "Ann"),
    e.Turn(speaker="Ann", text="Point 1."),
    e.Said(id="4.0", text="Remark."),
    started(2, "Bob"),
    e.Turn(speaker="Bob", text="Point 2."),
    started(3, "Cy"),
    e.Ended(at=9, reason=e.Reason.STOPPED),
]
CALLS = [Call(2, "Ann", "", "Point 1."), Call(5, "Bob", "Point 1. Remark.", "Point 2.")]
SOUND = Evidence(
    "C1:0",
    posts=[STATUS, ONE, TWO],
    remarks=[Remark("4.0", "Remark.", acked=4), Remark("8.0", "stop", acked=8.1)],
    calls=CALLS,
    stored=Stored(LOG, stop=Stop(at=8, log_length=6)),
    lasting_keys=[],
)
DELETED = replace(TWO, at=7, deleted=True)


def case(**changes):
    stored = {name: changes.pop(name) for name in ("log", "announcements", "stop") if name in changes}
    return replace(SOUND, stored=replace(SOUND.stored, **stored), **changes)


def announced(*releases):
    return [Announcement(TWO.name, fence, until) for fence, until in releases]


BROKEN = {
    "the last turn is missing": (Kind.TURN_LOST, case(posts=[STATUS, ONE])),
    "only a prompt knows of a turn": (Kind.TURN_LOST, case(calls=[replace(CALLS[0], prompt="Point 9."), CALLS[1]])),
    "a turn is there twice": (Kind.TURN_REPEATED, case(posts=[STATUS, ONE, TWO, replace(TWO, name="6.0")])),
    "the status is there twice": (Kind.TURN_REPEATED, case(posts=[STATUS, STATUS, ONE, TWO])),
    "two turns are swapped": (Kind.OUT_OF_ORDER, case(posts=[STATUS, TWO, ONE])),
    "a turn never saw the one before": (Kind.OUT_OF_ORDER, case(calls=[CALLS[0], replace(CALLS[1], prompt="")])),
    "a broken answer is posted": (Kind.STRAY_TURN, case(calls=[CALLS[0], replace(CALLS[1], answer=None)])),
    "a draft is posted": (Kind.STRAY_TURN, case(log=LOG[:4] + LOG[5:])),
    "a turn follows the end": (Kind.STRAY_TURN, case(log=[*LOG[:4], *LOG[5:], LOG[4]])),
    "a worker's own duplicate is tidied away": (
        Kind.BLIND_REPOST,
        case(posts=[*SOUND.posts, DELETED], announcements=announced(("a", 5.5), ("a", 7.5))),
    ),
    "a successor's duplicate is tidied away": (
        Kind.BLIND_REPOST,
        case(posts=[*SOUND.posts, DELETED], announcements=announced(("a", 6.5), ("b", 7.5))),
    ),
    "a reply is nowhere": (Kind.REPLY_LOST, case(remarks=[Remark("7.0", "Another.", acked=7)])),
    "a reply is logged twice": (Kind.REPLY_REPEATED, case(log=[*LOG, LOG[2]])),
    "a stop is ignored": (Kind.STOP_LOST, case(log=[*LOG[:6], e.Ended(at=9, reason=e.Reason.MAX_TURNS)])),
    "a call is admitted after the stop": (Kind.CALL_AFTER_STOP, case(stop=Stop(at=8, log_length=5))),
    "a call is made unadmitted": (Kind.CALL_AFTER_STOP, case(calls=[*CALLS, Call(8.5, "Ann", "", None)])),
    "the run never ends": (Kind.NO_ENDING, case(log=LOG[:6])),
    "the run ends twice": (Kind.NO_ENDING, case(log=[*LOG, LOG[6]])),
    "the status is stale": (Kind.NO_ENDING, case(posts=[replace(STATUS, text="Cy is speaking…"), ONE, TWO])),
    "a key stays for ever": (Kind.NO_EXPIRY, case(lasting_keys=["{C1:0}:log"])),
}


@pytest.mark.parametrize("name", BROKEN)
def test_the_judge_objects_when(name):
    kind, evidence = BROKEN[name]
    assert kind in {violation.kind for violation in judge.violations(evidence)}


ALLOWED = {
    "all is well": SOUND,
    "a stop withheld the last turn": case(
        posts=[STATUS, ONE], log=[*LOG[:6], LOG[6].model_copy(update={"withheld": True})]
    ),
    "a reply was never acked": case(remarks=[Remark("7.0", "Another.", acked=None)]),
    "a reply came after the stop": case(remarks=[Remark("8.5", "Another.", acked=8.5)]),
}


@pytest.mark.parametrize("name", ALLOWED)
def test_the_judge_is_content_when(name):
    assert judge.violations(ALLOWED[name]) == []


def test_what_cannot_be_prevented_is_counted_apart():
    evidence = case(
        posts=[*SOUND.posts, DELETED],
        announcements=announced(("frozen", 5.5), ("successor", 6.9)),
        calls=[*CALLS, Call(8.5, "Cy", "Point 1. Point 2.", "Point 3.")],
    )
    assert judge.violations(evidence) == []
    tally = judge.tally(evidence)
    assert tally["duplicates deleted"] == tally["calls admitted before a stop that arrived after it"] == 1


async def test_the_ledger_places_a_stop_among_the_calls(world, tmp_path):
    with RedisServer(tmp_path / "redis", *ledger.REDIS_OPTIONS) as server:
        world.redis_url = server.url
        await world.start(panel(), config={"retention": ledger.RETENTION})
        talk = await world.midway()
        said = float(talk.say("stop"))
        await talk.ends()
        await world.stop()

    stored = ledger.read(server.folder)[f"{talk.channel}:{talk.ts}"]
    before, after = stored.log[: stored.stop.log_length], stored.log[stored.stop.log_length :]
    assert [event.speaker for event in before if isinstance(event, e.CallStarted)] == ["Ann", "Bob"]
    assert after[0].reason is e.Reason.STOPPED
    assert said - 0.01 < stored.stop.at < after[0].at + 0.01
    assert len({announcement.name for announcement in stored.announcements}) == len(talk.posts)
