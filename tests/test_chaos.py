"""A short chaos run, and proof that its judge notices each thing that it is there to notice."""

import asyncio
import time
from dataclasses import replace

import pytest

from benchmarks.chaos import aof, audit, judge, team
from benchmarks.chaos.evidence import Announcement, Call, Evidence, Outcome, Post, Remark, Stop, Stored
from benchmarks.chaos.run import run
from benchmarks.chaos.violations import Kind
from bot.decisions.record import Decision
from bot.store.database import Thread
from bot.store.incoming import Advice, Version
from bot.threads.words import KEPT_CRASHING
from groupchat import Panel, Person
from groupchat import events as e
from groupchat.models import Fault, Usage
from groupchat.wording import ENDINGS
from tests.support.redis_server import RedisServer
from tests.support.world import panel


@pytest.mark.slow
@pytest.mark.timeout(700)
async def test_nothing_is_lost_repeated_or_overcharged_under_faults(tmp_path):
    report = await run(tmp_path, seed=1, count=12)

    assert report.violations == []
    assert set(+report.injected) >= {
        "worker killed",
        "worker sent SIGTERM",
        "worker frozen and thawed",
        "Redis killed and restarted",
        "socket dropped",
        "provider's outage with 503",
        "provider's outage with 429",
        "flood of replies",
        "vote pressed",
        "vote typed",
        "decision recorded and amended twice",
        "file attached",
        "file attached that is slow to download",
    }
    assert any(name.startswith("request refused") for name in +report.injected)
    done = {"turns and closings in threads", "replies logged", "files read", "tokens charged for answers"}
    assert set(+report.tally) >= done


USAGE, ESTIMATE = Usage(100, 20), 90


def started(number, speaker):
    return e.CallStarted(
        call=number, key="", purpose="turn", speaker=speaker, model="m", estimate=ESTIMATE, tokens=4000, usd=1
    )


def settled(number, usage, **outcome):
    counts = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
    return e.CallEnded(**{"call": number, "usd": audit.PRICE.of(usage), **counts, **outcome})


def request(at, speaker, prompt="", answer="Point 3.", outcome=Outcome.ANSWERED):
    return Call(at, speaker, prompt, answer, USAGE, outcome)


STATUS = Post("status-1", 1, f"Ended: {ENDINGS[e.Reason.STOPPED]}")
ONE, TWO = Post("2.0", 3, "Point 1."), Post("5.0", 6, "Point 2.")
LOG = [
    started(1, "Ann"),
    e.Turn(speaker="Ann", said="Point 1."),
    e.Said(id="4.0", text="Remark."),
    started(2, "Bob"),
    e.Turn(speaker="Bob", said="Point 2."),
    started(3, "Cy"),
    e.Ended(at=9, reason=e.Reason.STOPPED),
]
SETTLED = [settled(1, USAGE, text="Point 1."), settled(2, USAGE, text="Point 2."), settled(3, Usage(ESTIMATE))]
CALLS = [request(2, "Ann", "", "Point 1."), request(5, "Bob", "Point 1. Remark.", "Point 2.")]
SOUND = Evidence(
    "C1:0",
    posts=[STATUS, ONE, TWO],
    remarks=[Remark("4.0", "Remark.", acked=4), Remark("8.0", "stop", acked=8.1)],
    calls=CALLS,
    stored=Stored(LOG + SETTLED, stop=Stop(at=8, log_length=6)),
    lasting_keys=[],
)
DELETED = replace(TWO, at=7, deleted=True)


def case(log=LOG, endings=SETTLED, **changes):
    stored = {name: changes.pop(name) for name in ("announcements", "stop", "arrivals") if name in changes}
    return replace(SOUND, stored=replace(SOUND.stored, log=[*log, *endings], **stored), **changes)


def last_call(outcome, usage, **how):
    return case(calls=[*CALLS, request(7, "Cy", outcome=outcome)], endings=[*SETTLED[:2], settled(3, usage, **how)])


def ended(reason, detail="", **changes):
    ending = e.Ended(at=9, reason=reason, detail=detail)
    posts = [replace(STATUS, text=f"Ended: {ENDINGS[reason]}"), *changes.pop("turns", (ONE, TWO))]
    return case(**{"log": [*LOG[:6], ending], "posts": posts, "remarks": [], "stop": None, **changes})


def long_turn(*parts, reason=e.Reason.STOPPED, **changes):
    """The second turn has two more parts. `parts` are those that were posted, each with its time."""
    turn = e.Turn(speaker="Bob", said="Point 2. Detail 2-1. Detail 2-2.")
    posts = [Post(f"5.{number}", at, f"Detail 2-{number}.") for number, at in parts]
    log = [*LOG[:4], turn, LOG[5], e.Ended(at=9, reason=reason)]
    return ended(reason, log=log, turns=[ONE, TWO, *posts], **changes)


STOP = SOUND.stored.stop
LATE = STOP.at + judge.POST_WINDOW + 0.1
UNREAD = [Remark("7.0", "Another.", acked=7)]
REFUSED = [*CALLS, request(7, "Cy", outcome=Outcome.REFUSED)]


def announced(*releases):
    return [Announcement(TWO.name, fence, until) for fence, until in releases]


BROKEN = {
    "the last turn is missing": (Kind.TURN_LOST, case(posts=[STATUS, ONE])),
    "only a prompt knows of a turn": (Kind.TURN_LOST, case(calls=[replace(CALLS[0], prompt="Point 9."), CALLS[1]])),
    "a turn is there twice": (Kind.TURN_REPEATED, case(posts=[STATUS, ONE, TWO, replace(TWO, name="6.0")])),
    "the status is there twice": (Kind.TURN_REPEATED, case(posts=[STATUS, STATUS, ONE, TWO])),
    "two turns are swapped": (Kind.OUT_OF_ORDER, case(posts=[STATUS, TWO, ONE])),
    "a turn never saw the one before": (Kind.OUT_OF_ORDER, case(calls=[CALLS[0], replace(CALLS[1], prompt="")])),
    "a broken answer is posted": (Kind.STRAY_TURN, case(calls=[CALLS[0], replace(CALLS[1], outcome=Outcome.BROKEN)])),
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
    "a reply is nowhere": (Kind.REPLY_LOST, case(remarks=UNREAD)),
    "a call went ahead of a reply": (Kind.REPLY_LOST, case(remarks=UNREAD, arrivals={"7.0": 5})),
    "a file is not in the prompt": (Kind.FILE_LOST, case(files={"Remark.": "Figures."})),
    "a long turn breaks off unstopped": (Kind.TURN_LOST, long_turn((1, 7), reason=e.Reason.MAX_TURNS)),
    "a long turn has a hole": (Kind.OUT_OF_ORDER, long_turn((2, 7))),
    "a turn is posted long after the stop": (Kind.POST_AFTER_STOP, case(posts=[STATUS, ONE, replace(TWO, at=LATE)])),
    "a part is posted long after the stop": (Kind.POST_AFTER_STOP, long_turn((1, LATE), stop=STOP)),
    "no freeze explains a late part": (
        Kind.POST_AFTER_STOP,
        long_turn((1, 20), stop=STOP, freezes=[(1, 7), (7.5, 12), (15, 19.5)]),
    ),
    "a reply is logged twice": (Kind.REPLY_REPEATED, case(log=[*LOG, LOG[2]])),
    "a stop is ignored": (Kind.STOP_LOST, case(log=[*LOG[:6], e.Ended(at=9, reason=e.Reason.MAX_TURNS)])),
    "a call is admitted after the stop": (Kind.CALL_AFTER_STOP, case(stop=Stop(at=8, log_length=5))),
    "a call is made unadmitted": (Kind.CALL_AFTER_STOP, case(calls=[*CALLS, request(8.5, "Ann")])),
    "the run never ends": (Kind.NO_ENDING, case(log=LOG[:6])),
    "the run ends twice": (Kind.NO_ENDING, case(log=[*LOG, LOG[6]])),
    "the status is stale": (Kind.STALE_STATUS, case(posts=[replace(STATUS, text="Cy is speaking…"), ONE, TWO])),
    "the status keeps its buttons": (Kind.STALE_STATUS, case(posts=[replace(STATUS, has_buttons=True), ONE, TWO])),
    "an outage fails the run": (Kind.FAILED_IN_OUTAGE, ended(e.Reason.FAILED, calls=REFUSED)),
    "a call is never settled": (Kind.UNSETTLED, case(endings=SETTLED[:2])),
    "a call is settled twice": (Kind.UNSETTLED, case(endings=[*SETTLED, SETTLED[2]])),
    "an answer is charged at an estimate": (
        Kind.MISCHARGED,
        case(endings=[settled(1, Usage(ESTIMATE, 20), text="Point 1."), *SETTLED[1:]]),
    ),
    "the dollars are not the tokens' price": (Kind.MISCHARGED, last_call(Outcome.BROKEN, Usage(ESTIMATE), usd=1)),
    "an orphan is charged its reservation": (Kind.MISCHARGED, last_call(Outcome.ANSWERED, Usage(ESTIMATE, 3910))),
    "an orphan is charged more than its prompt": (Kind.MISCHARGED, last_call(Outcome.ANSWERED, Usage(ESTIMATE + 1))),
    "a refusal is charged": (Kind.MISCHARGED, last_call(Outcome.REFUSED, Usage(ESTIMATE), fault=Fault.BUSY)),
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
    "a stop went ahead of a reply": case(remarks=UNREAD, arrivals={"7.0": 6}),
    "a stop cut a long turn short": long_turn((1, STOP.at + 1), stop=STOP),
    "a frozen worker posted on waking": long_turn((1, 12.5), stop=STOP, freezes=[(7.5, 12)]),
    "a refusal cost nothing": last_call(Outcome.REFUSED, Usage(0), fault=Fault.BUSY),
    "a broken answer was estimated high": last_call(Outcome.BROKEN, Usage(ESTIMATE, 27), fault=Fault.BROKEN),
    "broken answers failed the run": ended(e.Reason.FAILED, calls=[*REFUSED, request(8, "Cy", outcome=Outcome.BROKEN)]),
    "dying workers failed the run": ended(e.Reason.FAILED, KEPT_CRASHING, calls=REFUSED),
}


@pytest.mark.parametrize("name", ALLOWED)
def test_the_judge_is_content_when(name):
    assert judge.violations(ALLOWED[name]) == []


IDA = Person(id="U1", name="Ida")
VOTES = {"1": team.Vote(1, "Ida", "Lisbon"), "2": team.Vote(2, "Ida", "Prague"), "3": team.Vote(3, "Ida", None)}
INTENT = team.Intent(VOTES, ["Plan", "Another"], "Question 0?")
TALLY = Post("tally-1", 1, "A. Lisbon — *0*\nB. Prague — *1* (Ida)")
FIRST, LAST = Post("decision-1", 2, "No longer current."), Post("decision-2", 3, "Another", has_buttons=True)
REVIEW = Post("review-1", 4, "Due", has_buttons=True)


def decided(*choices, reason="Trains."):
    fields = {"by": IDA, "owner": IDA, "reason": reason, "advice": Advice(question="Question 0?")}
    versions = tuple(Version(id=choice, at=at, choice=choice, **fields) for at, choice in enumerate(choices))
    return [Decision(id="1", thread=Thread("C1", "0"), place="C1", starter=IDA, versions=versions)]


@pytest.mark.parametrize(
    ("kinds", "posts", "stored"),
    [
        (set(), [TALLY, FIRST, LAST, REVIEW], decided("Plan", "Another")),
        ({Kind.MISCOUNTED}, [replace(TALLY, text="A. Lisbon — *1* (Ida)\nB. Prague — *0*"), FIRST, LAST, REVIEW], None),
        ({Kind.DECISION_WRONG}, [TALLY, FIRST, LAST, REVIEW], decided("Another")),
        ({Kind.DECISION_WRONG}, [TALLY, FIRST, LAST, REVIEW], decided("Plan", "Another", reason="")),
        ({Kind.DECISION_WRONG}, [TALLY, FIRST, LAST], None),
        ({Kind.STALE_POST}, [TALLY, replace(FIRST, has_buttons=True), LAST, REVIEW], None),
    ],
    ids=[
        "all is well",
        "an earlier vote counts",
        "a version is lost",
        "the reason is lost",
        "no review",
        "old buttons",
    ],
)
def test_the_judge_of_a_meeting(kinds, posts, stored):
    assert {kind for kind, _ in team.findings(INTENT, posts, stored or decided("Plan", "Another"))} == kinds


def test_what_cannot_be_prevented_is_counted_apart():
    evidence = case(
        posts=[*SOUND.posts, DELETED],
        announcements=announced(("frozen", 5.5), ("successor", 6.9)),
        calls=[*CALLS, request(8.5, "Cy", "Point 1. Point 2.")],
    )
    assert judge.violations(evidence) == []
    tally = judge.tally(evidence)
    assert tally["duplicates deleted"] == tally["calls admitted before a stop that arrived after it"] == 1
    assert tally["tokens charged for calls cut off or orphaned"] == ESTIMATE


def test_the_ledger_must_hold_each_accounts_calls_and_nothing_more():
    opened = e.Opened(setup=e.Setup(panel=Panel(**panel())), text="", seed=0, by=Person(id="U1", name="Maya"))
    cases, used = [case(log=[opened, *LOG])], Usage(200 + ESTIMATE, 40)
    accounts = ("person:U1", "channel:C1", "workspace")
    day = {f"tokens:{account}": str(used.tokens) for account in accounts}
    day |= {f"usd:{account}": str(audit.PRICE.of(used)) for account in accounts}

    assert audit.ledger([day | {"v": "1"}], cases) == []
    assert audit.ledger([day | {"tokens:workspace": "300"}, {"tokens:workspace": "30"}], cases) == []
    for wrong in ({"held:a": "[1,0]"}, {"tokens:person:U1": "329"}, {"usd:channel:C1": "0"}, {"tokens:person:U2": "1"}):
        assert len(audit.ledger([day | wrong], cases)) == 1
    assert len(audit.ledger([], cases)) == len(day)


async def test_the_append_only_file_places_a_stop_among_the_calls(world, tmp_path):
    with RedisServer(tmp_path / "redis", *aof.REDIS_OPTIONS) as server:
        file = aof.AppendOnlyFile(server.folder)
        watching = asyncio.create_task(file.watch())
        world.redis_url = server.url
        await world.start(panel())
        talk = await world.midway()
        said = talk.say("stop")
        await talk.ends()
        await world.stop()
        await asyncio.sleep(2 * aof._LOOK_SECONDS)  # So that it has seen the file since the stop.
        watching.cancel()
        over = time.time()

    stored = file.read()[f"{talk.channel}:{talk.ts}"]
    before, after = stored.log[: stored.stop.log_length], stored.log[stored.stop.log_length :]
    assert [event.speaker for event in before if isinstance(event, e.CallStarted)] == ["Chair", "Ann", "Bob"]
    assert [event.reason for event in after if isinstance(event, e.Ended)] == [e.Reason.STOPPED]
    assert float(said) < stored.stop.at < over
    assert stored.arrivals == {talk.ts: 0, said: len(before)}
    assert len({announcement.name for announcement in stored.announcements}) == len(talk.posts)
