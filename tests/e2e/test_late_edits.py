"""Slack can deliver a message, its edits and its deletion in any order. What its author did last is what holds."""

from functools import partial
from itertools import permutations

import pytest

from bot.playground.fake_slack.workspace import GENERAL, MAYA
from bot.services import Services
from bot.store import threads
from tests.support.verdicts import OFFSITE, tallies, with_a_verdict
from tests.support.world import body, panel


@pytest.mark.parametrize("together", [True, False], ids=["all in the inbox at once", "one by one"])
@pytest.mark.parametrize("first_words", ["I vote Prague", "Let me think"])
async def test_a_deleted_vote_is_not_counted_or_kept_in_any_order(world, monkeypatch, first_words, together):
    await world.start(OFFSITE)
    talk = await with_a_verdict(world)
    await world.settled()
    delayed = []

    async def delay(services, thread, incoming, **how):
        delayed.append((services, thread, incoming))
        return True

    monkeypatch.setattr(Services, "deliver", delay)
    for order in permutations(range(3)):
        ts = talk.say(first_words, user=MAYA)
        world.slack.edit(talk.channel, ts, "I vote Lisbon")
        world.slack.delete(talk.channel, ts)
        await world.slack.until(lambda: len(delayed) == 3)
        delayed.sort(key=lambda each: each[2].sent)
        for place in order:
            services, thread, incoming = delayed[place]
            stored = await threads.put(services.db, thread, incoming, opens=False)
            if not together or place == order[-1]:
                await services.wake(thread, stored)
                await world.settled()
        delayed.clear()
        assert "I vote" not in world.stored(), order
    await world.slack.until(lambda: "Maya" not in body(tallies(talk)[0]))


@pytest.mark.parametrize("is_a_follow_up", [False, True], ids=["in a new thread", "after a run"])
@pytest.mark.parametrize("new_words", [None, "@roundtable what about lunch?"], ids=["deleted", "edited"])
async def test_a_question_that_changed_before_it_was_delivered_is_taken_as_it_is_now(
    world, monkeypatch, is_a_follow_up, new_words
):
    await world.start(panel(max_turns=1))
    world.numbered()
    if is_a_follow_up:
        await (talk := world.mention()).ends()
    root = talk.ts if is_a_follow_up else world.slack.say("Good morning")
    await world.settled()
    calls, deliver, delayed = len(world.model.calls), Services.deliver, []

    async def delay_messages(services, thread, incoming, **how):
        delivery = partial(deliver, services, thread, incoming, **how)
        if incoming.kind != "message":
            return await delivery()
        delayed.append(delivery)
        return True

    monkeypatch.setattr(Services, "deliver", delay_messages)
    late = world.slack.say("@roundtable is hunter2 a good password?", thread=root)
    if new_words:
        world.slack.edit(GENERAL, late, new_words)
    else:
        world.slack.delete(GENERAL, late)
    await world.settled()
    await delayed[0]()
    await world.settled()

    prompts = "".join(call.prompt for call in world.model.calls[calls:])
    assert "hunter2" not in world.stored() + prompts
    assert "what about lunch?" in prompts if new_words else not prompts
