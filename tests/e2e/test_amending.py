"""A decision belongs to its question, and no amendment takes more than it was meant to."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import redis

from bot.decisions import changes, recording, words
from bot.decisions import record as stored
from bot.playground.fake_slack.workspace import ADMIN, MAYA, OMAR, YOU
from bot.slack.replies import Replies
from bot.store.lease import Superseded
from tests.e2e.test_decisions import LATER, home, printed
from tests.support.verdicts import (
    OFFSITE,
    answer_to,
    decide,
    open_form,
    posted,
    record,
    script_verdicts,
    tallies,
    with_a_verdict,
)
from tests.support.world import body, buttons, held, panel


async def decisions(world):
    """Each as its question, choice, reason, owner and review date, oldest first."""
    await world.settled()
    found = reversed(json.loads(await printed(world, "--json")))
    return [(d["question"], d["choice"], d["reason"], d["owner"] and d["owner"]["name"], d["review"]) for d in found]


async def second_verdict(world, talk):
    script_verdicts(world.model, options=["May", "June"])
    talk.say("@roundtable offsite: which month?")
    await talk.ends(run=2)


def shows(talk, ts):
    return next(post for post in talk.posts if post["ts"] == ts)


LISBON = ("Lisbon or Prague for the offsite?", "Lisbon", "Sardines.", "Omar", str(LATER))


@pytest.mark.parametrize("how", ["form", "typed", "typed after a follow-up"])
async def test_a_second_question_in_the_thread_gets_a_decision_of_its_own(world, how):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await record(talk, reason="Sardines.", owner=OMAR, review=str(LATER))
    first = await posted(talk, "Sardines.")
    if how == "typed after a follow-up":
        talk.say("@roundtable which month?")
        await talk.ends(run=2)
    else:
        await second_verdict(world, talk)
    if how == "form":
        await record(talk, MAYA)
    else:
        talk.say("@roundtable decided: May", user=MAYA)
    await posted(talk, "*Decision:* May")

    assert await decisions(world) == [LISBON, ("which month?", "May", "", "Maya" if how == "form" else None, None)]
    assert "review:" in world.stored() and shows(talk, first["ts"]) == first
    assert "May" not in await answer_to(world, "decisions sardines")
    assert "Lisbon" not in await answer_to(world, "decisions month")

    talk.say("@roundtable decided: Prague after all")
    await posted(talk, "Before this amendment: Lisbon")
    world.slack.click(talk.channel, (await posted(talk, "*Decision:* May"))["ts"], "Delete", MAYA)
    await posted(talk, "Maya deleted one of this thread's decisions")
    assert await decisions(world) == [(LISBON[0], "Prague after all", *LISBON[2:])]


async def test_a_verdict_on_another_question_leaves_the_first_standing_and_open_to_a_decision(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await second_verdict(world, talk)
    await world.settled()
    assert "Superseded" not in json.dumps(talk.posts) and buttons(tallies(talk)[0]) == ["Record decision"]
    world.slack.click(talk.channel, tallies(talk)[0]["ts"], "Record decision")
    await world.slack.until(world.slack.modal)
    await world.slack.submit({})
    await posted(talk, "*Decision:* Lisbon\n*Question:* Lisbon or Prague")


async def test_two_typed_decisions_with_no_question_between_them_can_both_be_kept(world):
    await world.start(OFFSITE)
    talk = await decide(world, f"buy the boat, owner @Omar, review {LATER}")
    first = talk.posts[0]
    talk.say("@roundtable decided: hire a cook", user=MAYA)
    await talk.click("Keep both decisions", user=MAYA)
    await world.slack.until(lambda: all(buttons(post) == ["Amend", "Delete"] for post in talk.posts))
    boat, cook = await decisions(world)
    assert boat[3:] == ("Omar", str(LATER)) and cook == ("", "hire a cook", "", None, None)
    assert body(talk.posts[0]) == body(first) and "boat" not in body(talk.posts[1])


async def test_an_owner_may_delete_only_if_someone_who_could_has_named_them(world):
    await world.start(OFFSITE, config={"admins": [ADMIN]})
    talk = await decide(world, "buy the boat")
    for number, (by, owner) in enumerate(((OMAR, "Omar"), (OMAR, "Maya"), (MAYA, "Omar")), 1):
        talk.say(f"@roundtable decided: plan {number}, owner @{owner}", user=by)
        await posted(talk, f"*Decision:* plan {number}")
        await talk.click("Delete", user=OMAR if owner == "Omar" else MAYA)
        await world.slack.until(lambda n=number: str(world.slack.ephemerals).count("Only Jamie or an admin") >= n)
    talk.say("@roundtable decided: plan 4, owner @Maya", user=ADMIN)
    await posted(talk, "*Decision:* plan 4")
    await talk.click("Delete", user=MAYA)
    await posted(talk, "Maya deleted")


async def test_a_stale_form_changes_only_its_own_fields_and_warns_where_a_colleague_got_there_first(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await open_form(talk, user=OMAR)
    await record(talk, reason="Sardines.")
    assert "Jamie saved this decision after" in (await world.slack.submit({}, OMAR))["errors"]["own"]
    world.slack.close_modal(OMAR)

    await open_form(talk, "Amend")
    await open_form(talk, "Amend", OMAR)
    await record(talk, MAYA, "Amend", choice="Prague", owner=MAYA)
    await world.slack.submit({"reason": "Trains."})
    await posted(talk, "Trains.")
    errors = (await world.slack.submit({"own": "Porto", "review": str(LATER)}, OMAR))["errors"]
    assert list(errors) == ["own"] and errors["own"].endswith("Choice: Prague")
    assert await decisions(world) == [(LISBON[0], "Prague", "Trains.", "Maya", None)]

    await talk.click("Delete")
    await posted(talk, "Jamie deleted")
    assert "was deleted after" in (await world.slack.submit({}, OMAR))["errors"]["own"]


async def test_of_two_forms_saved_in_the_same_moment_the_second_is_given_back(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await world.settled()
    for user in (YOU, MAYA):
        await open_form(talk, user=user)
    with redis.Redis.from_url(world.redis_url) as client:
        client.hset(world.key(talk, "meta"), "fence", "8:a worker that is about to die")
    for user, choice in ((YOU, "Porto"), (MAYA, "Faro")):
        assert not await world.slack.submit({"own": choice}, user)
    with redis.Redis.from_url(world.redis_url) as client:
        client.hdel(world.key(talk, "meta"), "fence")
    talk.say("thanks")
    await world.whispered(MAYA, "You wrote: Faro")
    assert [each[1] for each in await decisions(world)] == ["Porto"]


@pytest.mark.slow
async def test_a_review_that_slack_refuses_is_still_owed(world, monkeypatch):
    monkeypatch.setattr(stored, "_FIRST_RETRY_SECONDS", 0.1)
    world.slack.fail("chat.postMessage", "token_expired", when=lambda args: "due for review" in args["text"])
    await world.start(OFFSITE)
    talk = await decide(world, f"buy the boat, review {datetime.now(UTC).date()}")
    await posted(talk, "due for review")
    await world.settled()
    assert sum("due for review" in note for note in talk.notes) == 1
    await world.slack.until(lambda: "'review:C" not in world.stored())


async def test_each_post_that_is_no_longer_current_says_so_and_has_no_buttons(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await talk.click("Share to channel")
    shared = await posted(talk, "shared the panel's verdict")
    await record(talk, reason="Sardines.")
    first, listing = await posted(talk, "Sardines."), world.mention("decisions")
    await posted(listing, "Sardines.")
    talk.say("Fares to Lisbon have doubled.")
    script_verdicts(world.model, "Prague")
    await talk.click("Update the verdict")
    await talk.ends(run=2)
    await record(talk, choice="Prague")
    await world.settled()

    assert "Superseded" in body(shows(talk, shared["ts"])) and "been changed" in listing.notes[0]
    assert "No longer current" in body(shows(talk, first["ts"])) and "Sardines." in body(shows(talk, first["ts"]))
    assert [label for post in talk.posts for label in buttons(post)].count("Amend") == 1
    assert [label for post in talk.posts for label in buttons(post)].count("Share to channel") == 1

    assert "Decided: Prague" in await home(world)
    world.slack.click_view("Search decisions")
    await world.slack.until(world.slack.modal)
    world.slack.click_view("Delete")
    await posted(talk, "Jamie deleted")
    await world.settled()
    assert "Decided" not in (tab := json.dumps(world.slack.home())) and "Sardines" not in tab
    assert talk.notes.count(words.WAS_DELETED) == 2 and "Amend" not in json.dumps(talk.posts)


async def test_an_edit_amends_the_decision_that_its_message_recorded_even_during_a_run(world):
    await world.start(panel())
    world.model.script(slow := held("One."), "Two.", "Three.", "Four.")
    talk = world.mention()
    await world.called(1)
    said = talk.say("@roundtable decided: we wait")
    await posted(talk, "Recorded by")
    world.slack.edit(talk.channel, said, "@roundtable decided: we go")
    await posted(talk, "*Decision:* we go")
    slow.hold.set()
    await talk.ends()
    assert [each[1] for each in await decisions(world)] == ["we go"]


@pytest.mark.slow
async def test_the_last_releases_two_decisions_in_a_thread_come_apart_with_their_buttons(world, released_source):
    old = await world.serve(OFFSITE, PYTHONPATH=released_source)
    talk = await with_a_verdict(world)
    await record(talk, reason="Sardines.", owner=OMAR, review=str(LATER))
    await second_verdict(world, talk)
    await record(talk, MAYA)
    await world.settled()
    await old.kill()
    world.expire(talk)

    await world.start(OFFSITE)
    assert await decisions(world) == [LISBON, ("which month?", "May", "", "Maya", None)]
    await world.slack.until(lambda: "'review:C" in world.stored())
    lisbon, may = (post["ts"] for post in talk.posts if "Amend" in buttons(post))
    world.slack.click(talk.channel, lisbon, "Delete", MAYA)
    await world.whispered(MAYA, "Only Jamie")
    world.slack.click(talk.channel, lisbon, "Delete", OMAR)
    await world.slack.until(lambda: body(shows(talk, lisbon)) == words.WAS_DELETED)
    world.slack.click(talk.channel, may, "Amend")
    assert "The decision so far: May" in json.dumps(await world.slack.until(world.slack.modal))


def version(at, by, question, choice, review=None):
    person = {"id": by, "name": by}
    fields = {"review": review, "review_at": datetime.fromisoformat(review).timestamp() if review else 0}
    return {"id": f"form:{at}", "at": at, "by": person, "choice": choice, "advice": {"question": question}, **fields}


def test_a_stored_decision_whose_versions_answer_different_questions_is_split():
    versions = [
        version(1, "Maya", "Where?", "Lisbon", "2027-03-01"),
        version(2, "Omar", "When?", "May", "2027-01-05"),
        version(3, "Omar", "Where?", "Prague", "2027-03-01"),
        version(4, "Maya", "When?", "June", "2027-01-05"),
    ]
    old = {"v": 1, "thread": ["C1", "0.5"], "place": "C1", "starter": versions[0]["by"], "reviewed": "2027-01-05"}
    where, when = stored.read(json.dumps(old | {"versions": versions}))
    assert [[one.choice for one in each.versions] for each in (where, when)] == [["Lisbon", "Prague"], ["May", "June"]]
    assert where.awaits_review and not when.awaits_review
    assert [stored.meant_by([where, when], "", ts) for ts in ("0.9", "2.1", "3.1")] == [None, when, where]


async def test_a_frozen_worker_that_amends_late_does_not_bring_a_deleted_question_back(world, monkeypatch):
    commit, made = changes.commit, []

    async def remembered(*arguments):
        made.append(arguments)
        await commit(*arguments)

    monkeypatch.setattr(changes, "commit", remembered)
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    for choice in ("Lisbon", "Prague"):
        talk.say(f"@roundtable decided: {choice}")
        await posted(talk, f"*Decision:* {choice}")
    amendment = made[-1]
    world.slack.delete(talk.channel, talk.ts)
    await world.slack.until(lambda: not any("for the offsite" in body(post) for post in talk.posts))
    await world.settled()

    with pytest.raises(Superseded):
        await commit(*amendment)
    await world.settled()
    assert [body(post) for post in talk.posts if "for the offsite" in body(post)] == []


@pytest.mark.parametrize("kind", ["decision", "review"])
async def test_a_post_whose_worker_got_no_further_still_loses_a_deleted_question(world, monkeypatch, kind):
    pressed, carry_out, post = recording.pressed, recording.save, Replies.post_unlogged

    async def posting_and_dying(replies, name, message):
        ts = await post(replies, name, message)
        if name.startswith(kind):
            raise InterruptedError
        return ts

    def given_up(work):
        """Drops the inbox item halfway, as happens when three workers in a row have died on it."""

        async def attempt(*arguments):
            with suppress(InterruptedError):
                await work(*arguments)
            return []

        return attempt

    monkeypatch.setattr(Replies, "post_unlogged", posting_and_dying)
    monkeypatch.setattr(recording, "pressed", given_up(pressed))
    monkeypatch.setattr(recording, "save", given_up(carry_out))
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    talk.say("@roundtable decided: Lisbon" + (", review today" if kind == "review" else ""))
    last = await posted(talk, "due for review" if kind == "review" else "*Decision:* Lisbon")
    assert "for the offsite" in body(last)
    world.slack.delete(talk.channel, talk.ts)
    await world.slack.until(lambda: "for the offsite" not in body(shows(talk, last["ts"])), 10)
