"""Whatever is copied from a message goes when that message does, and reaches nobody who could not read it."""

import base64
import json
import random
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass

import pytest
from redis.asyncio import Redis

from bot.playground.fake_slack.workspace import GUEST, PRODUCT, SALES, TEAM, YOU
from bot.slack.api import Identity
from bot.store import copies
from bot.store.database import Database
from tests.e2e.test_sources import link_to
from tests.support.documents import text_file
from tests.support.verdicts import OFFSITE, answer_to, decide, posted, record, script_verdicts, with_a_verdict
from tests.support.world import Talk, held, panel

ONE = panel("one", max_turns=1)
QUOTING = {"reasons": [{"reason": "The fare is known.", "quote": "the fare is fixed", "source": ""}]}


@dataclass
class Planted:
    origin: Talk
    ts: str
    """The message that has the secret."""
    holder: Talk
    """A thread that has copied it."""
    keeps: str = ""
    """What the holder's panel must still be given after the message is edited or deleted."""


async def ask(world, text, **how):
    talk = world.mention(f"one: {text}", **how)
    await talk.ends()
    return talk


def in_a_thread(world, secret):
    origin = Talk(world.slack, world.slack.say("The lease ends in May.", channel=SALES), SALES)
    return origin, origin.say(f"The code is {secret}.")


async def linked_thread(world, secret):
    origin, ts = in_a_thread(world, secret)
    holder = await ask(world, f"do we move? {link_to(world, SALES, origin.ts)}", channel=PRODUCT)
    return Planted(origin, ts, holder, "The lease ends in May.")


async def forwarded_message(world, secret):
    origin, ts = in_a_thread(world, secret)
    link = f"{link_to(world, SALES, ts)}?thread_ts={origin.ts}"
    forward = {"is_share": True, "from_url": link, "text": f"The code is {secret}."}
    return Planted(origin, ts, await ask(world, "do we move?", attachments=[forward]))


async def previous_direct_messages(world, secret):
    first, _, last = [
        await ask(world, text, channel=world.slack.dm()) for text in (f"is {secret} safe?", "why?", "and?")
    ]
    return Planted(first, first.ts, last)


async def shared_card_in_a_linked_thread(world, secret):
    origin = await with_a_verdict(world, f"Lisbon or Prague for {secret}?", channel=SALES)
    await origin.click("Share to channel")
    await posted(origin, "shared the panel's verdict")
    await record(origin)
    holder = await ask(world, f"do you agree? {link_to(world, SALES, origin.ts)}", channel=PRODUCT)
    return Planted(origin, origin.ts, holder, "Recommendation")


async def related_decision(world, secret):
    origin = await with_a_verdict(world, f"Lisbon or Prague for the offsite of {secret}?")
    await record(origin)
    await answer_to(world, "decisions offsite")
    return Planted(origin, origin.ts, await ask(world, "another offsite?"))


async def question_of_an_expired_decision(world, secret):
    origin = Talk(world.slack, world.slack.say(f"Which payroll vendor for {secret}?"))
    origin.say("@roundtable decided: Wagely")
    await posted(origin, "Recorded by")
    await world.settled()
    world.expire(origin)
    return Planted(origin, origin.ts, await ask(world, "another payroll vendor?"))


async def quoted_on_a_card(world, secret):
    origin = Talk(world.slack, world.slack.say("Where do we go?"))
    ts = origin.say(f"For {secret} the fare is fixed. See https://a.example/{secret}")
    script_verdicts(world.model, **QUOTING)
    origin.say("@roundtable Lisbon or Prague?")
    await origin.ends()
    return Planted(origin, ts, origin, "Where do we go?")


async def file_quoted_on_a_card(world, secret):
    origin = Talk(world.slack, world.slack.say("Where do we go?"))
    ts = origin.say("Here it is.", files=[text_file(f"{secret}.txt", f"For {secret} the fare is fixed.")])
    script_verdicts(world.model, **QUOTING)
    origin.say("@roundtable Lisbon or Prague?")
    await origin.ends()
    return Planted(origin, ts, origin, "Where do we go?")


KINDS = (
    linked_thread,
    forwarded_message,
    previous_direct_messages,
    shared_card_in_a_linked_thread,
    related_decision,
    question_of_an_expired_decision,
    quoted_on_a_card,
    file_quoted_on_a_card,
)


def all_of_redis(world):
    """With what is stored compressed, too."""
    unpacked = []
    for packed in re.findall(r"eJ[\w+/=]+", stored := world.stored()):
        with suppress(ValueError, zlib.error):
            unpacked.append(zlib.decompress(base64.b64decode(packed)).decode())
    return " ".join((stored, *unpacked)).lower()


async def follow_up(world, talk, user=YOU):
    """Gives all that any model was sent for it."""
    calls, small, runs = len(world.model.calls), len(world.model.small_calls), len(talk.statuses)
    talk.say("@roundtable Ann, what do you make of all that we have so far?", user=user)
    await talk.ends(run=runs + 1)
    return " ".join(call.prompt for call in world.model.calls[calls:] + world.model.small_calls[small:])


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
async def test_a_secret_that_is_deleted_edited_out_or_forgotten_is_nowhere_in_redis_or_a_later_prompt(world, seed):
    """Each kind of copy meets each way of erasing under one of the seeds."""
    await world.start(OFFSITE, ONE)
    chance = random.Random(seed)
    for number, plant in chance.sample(list(enumerate(KINDS)), len(KINDS)):
        secret, how = f"zq{chance.randrange(10**8)}x", ("delete", "edit", "forget")[(number + seed) % 3]
        script_verdicts(world.model)
        planted, case = await plant(world, secret), f"{plant.__name__}, {how}"
        await world.settled()
        assert secret in all_of_redis(world) and secret in await follow_up(world, planted.holder), case

        if how == "forget":
            planted.origin.say("@roundtable forget")
        elif how == "edit" and plant is not file_quoted_on_a_card:
            world.slack.edit(planted.origin.channel, planted.ts, "Never mind.")
        else:
            world.slack.delete(planted.origin.channel, planted.ts)
        await world.slack.until(lambda secret=secret: secret not in all_of_redis(world))
        await world.settled()
        if how == "forget" and planted.holder is planted.origin:
            continue  # The messages stay in Slack, where a new mention reads them again.
        prompts = await follow_up(world, planted.holder)
        assert secret not in prompts and secret not in all_of_redis(world), case
        if how != "forget":
            ours = [
                m for m in world.slack.workspace.channels[planted.origin.channel].messages.values() if m.get("bot_id")
            ]
            assert planted.keeps in prompts and secret not in json.dumps(ours), case


async def test_an_edited_question_is_marked_on_its_decision_and_a_deleted_one_leaves_the_choice(world):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world, "Should we hire in Lisbon or Prague?")
    await record(talk)
    world.slack.edit(talk.channel, talk.ts, "@roundtable Should we close Lisbon or Prague?")
    await posted(talk, "Should we close Lisbon or Prague? (edited after the decision)")
    world.slack.delete(talk.channel, talk.ts)
    await world.slack.until(lambda: "Should we" not in json.dumps(talk.messages))
    assert "*Decision:* Lisbon" in await answer_to(world, "decisions")


async def test_amending_one_decision_of_a_thread_leaves_the_copy_of_its_other(world):
    await world.start(ONE)
    world.numbered()
    origin = await decide(world, "Wagely is our payroll vendor")
    origin.say("@roundtable decided: buy a boat")
    await origin.click("Keep both decisions")
    await world.settled()
    talk = await ask(world, "another payroll vendor?")
    origin.say("@roundtable decided: buy a yacht")
    await posted(origin, "Before this amendment: buy a boat")
    await world.settled()
    assert "Wagely" in await follow_up(world, talk)


async def test_a_summary_during_a_run_loses_its_quote_of_a_deleted_message(world):
    await world.start(panel())
    talk = await world.midway('They say that "the fare is fixed".')
    talk.say("pause")
    said = talk.say("For hunter2 the fare is fixed.")
    await world.settled()
    talk.say("summarize so far")
    await posted(talk, "For hunter2 the fare")
    world.slack.delete(talk.channel, said)
    await world.slack.until(lambda: "hunter2" not in all_of_redis(world) + json.dumps(talk.messages))


async def test_the_list_of_copies_drops_discussions_that_have_expired(world):
    await world.start(ONE)
    world.numbered()
    expired, kept = [(await linked_thread(world, "hunter2")).holder for _ in range(2)]
    await world.settled()
    world.expire(expired)
    async with Redis.from_url(world.redis_url) as client:
        await copies.sweep(db := Database(client, "roundtable", TEAM, 60))
        assert [member.split()[2] for member in await db.call("ZRANGE", db.key("copies"), 0, -1)] == [
            f"{PRODUCT}:{kept.ts}"
        ]


@pytest.mark.slow
async def test_what_the_last_release_copied_goes_too(world, released_source):
    old = await world.serve(OFFSITE, ONE, PYTHONPATH=released_source)
    related, direct = await related_decision(world, "hunter2"), await previous_direct_messages(world, "hunter3")
    await related.origin.click("Share to channel")
    await posted(related.origin, "shared the panel's verdict")
    await world.settled()
    await old.kill()

    await world.start(OFFSITE, ONE)
    for planted, secret in ((related, "hunter2"), (direct, "hunter3")):
        assert secret in await follow_up(world, planted.holder)
        world.slack.delete(planted.origin.channel, planted.ts)
        await world.slack.until(lambda secret=secret: secret not in all_of_redis(world))
        await world.settled()
        assert secret not in json.dumps(planted.origin.messages) + await follow_up(world, planted.holder)


async def test_a_guest_who_joins_later_is_not_given_another_channels_thread(world):
    await world.start(ONE)
    world.numbered()
    talk = (await linked_thread(world, "hunter2")).holder
    world.slack.workspace.people[GUEST].invited_to.append(PRODUCT)
    assert "hunter2" not in await follow_up(world, talk, GUEST) and "hunter2" not in all_of_redis(world)
    assert "**Not read:** `linked thread` (guests or outsiders" in talk.notes[-1]
    world.slack.workspace.people[GUEST].invited_to.remove(PRODUCT)
    assert "hunter2" in await follow_up(world, talk)


async def test_a_guest_who_joins_during_a_run_is_not_given_it_either(world):
    await world.start(panel())
    origin, _ = in_a_thread(world, "hunter2")
    world.model.script("One.", held(), "Two.", "Three.")
    talk = world.mention(f"do we move? {link_to(world, SALES, origin.ts)}", channel=PRODUCT)
    assert "hunter2" in (await world.called(2)).prompt
    world.slack.workspace.people[GUEST].invited_to.append(PRODUCT)
    talk.say("Bob, read me the thread", user=GUEST)
    await talk.ends()
    assert not any("hunter2" in call.prompt for call in world.model.calls[2:])


async def test_a_deletion_during_a_run_has_the_linked_thread_read_again(world):
    await world.start(panel())
    origin, ts = in_a_thread(world, "hunter2")
    world.model.script("One.", held(), "Two.", "Three.")
    talk = world.mention(f"do we move? {link_to(world, SALES, origin.ts)}", channel=PRODUCT)
    await world.called(2)
    world.slack.delete(SALES, ts)
    await talk.ends()
    assert [("hunter2" in call.prompt, "lease ends" in call.prompt) for call in world.model.calls[2:]] == [
        (False, True)
    ] * 2


@pytest.mark.parametrize(("workspaces", "is_read"), [(["T0OTHER"], False), (["T0OTHER", TEAM], True)])
async def test_on_enterprise_grid_a_linked_thread_is_only_for_members_of_this_workspace(
    world, monkeypatch, workspaces, is_read
):
    monkeypatch.setattr("bot.slack.identity.Identity", lambda **me: Identity(**me | {"enterprise": "E0GRID"}))
    await world.start(ONE)
    world.numbered()
    user = world.slack.add_person(
        "Kim", team_id="T0OTHER", enterprise_user={"enterprise_id": "E0GRID", "teams": workspaces}
    )
    origin, _ = in_a_thread(world, "hunter2")
    text = f"tell me what to do about our lease, given all of {link_to(world, SALES, origin.ts)}"
    talk = await ask(world, text, user=user, channel=world.slack.dm(user))
    assert any("hunter2" in call.prompt for call in world.model.calls) is is_read
    assert ("Not read" in talk.notes[0]) is not is_read
