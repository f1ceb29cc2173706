"""Two bots on one Redis are one app to Slack, and keep to its rates together."""

import asyncio
import itertools
import math
import time
from collections import Counter

import pytest

from tests.support.scripted_model import Reply
from tests.support.slack.rates import RateLimited
from tests.support.slack.scripted import ScriptedSlack
from tests.support.world import World, held, panel


@pytest.fixture
async def strict(world, tmp_path):
    """A world whose Slack enforces its rates."""
    (folder := tmp_path / "strict").mkdir()
    async with ScriptedSlack(rates=True) as slack:
        made = World(slack, world.model, world.redis_url, folder)
        yield made
        await made.stop()


async def a_thread_on_each_bot(world, keys, **variables):
    """Each bot is known by its model's name. Its answers wait for its gate, so its threads stay with it."""
    gates = {"first": asyncio.Event(), "second": asyncio.Event()}
    world.model.listing = list(gates)
    world.model.respond = lambda call: Reply("A point.", hold=gates[call.model])
    talks = []
    for name in gates:
        await world.start(keys, ROUNDTABLE_MODEL=name, ROUNDTABLE_LEASE_SECONDS=30, **variables)
        while name not in (call.model for call in world.model.calls):
            talks.append(world.mention())
            await world.called(len(talks))
    return talks, gates


@pytest.mark.slow
async def test_threads_in_one_channel_take_turns_and_draw_no_refusal(strict):
    talks, gates = await a_thread_on_each_bot(strict, panel(max_turns=3), ROUNDTABLE_PACE_SLACK="on")
    for gate in gates.values():
        gate.set()
    for talk in talks:
        await talk.ends(timeout=60)

    assert [call.method for call in strict.slack.calls if call.error] == []
    assert [len(talk.turns) for talk in talks] == [3] * len(talks)
    order = [call.args["thread_ts"] for call in strict.slack.calls if call.args.get("username")]
    # The first posts may use up a burst. After those, no thread posts twice while another waits.
    queued = order[3:]
    for start, thread in enumerate(queued):
        if thread in queued[start + 1 :]:
            between = Counter(queued[start + 1 : queued.index(thread, start + 1)])
            assert between == Counter(set(queued[start + 1 :]) - {thread}), order


async def test_a_rush_of_mentions_leaves_slack_a_read_for_a_thread_that_needs_one(strict):
    await strict.start(panel(max_turns=1), ROUNDTABLE_PACE_SLACK="on")
    strict.model.respond = lambda call: Reply("A point.")
    slack = strict.slack
    for number in range(60):
        strict.mention(channel=slack.add_channel(f"room-{number}"))
    await strict.called(60)

    slack.say("@roundtable what do you make of this?", thread=slack.say("The audit is in March."))
    await strict.called(61)
    assert "The audit is in March." in strict.model.calls[-1].prompt
    assert [call for call in slack.calls if call.method == "conversations.replies" and call.error] == []


@pytest.mark.slow
async def test_a_long_thread_is_read_to_its_end_while_slack_gives_one_page_at_a_time(world):
    await world.start(panel())
    world.model.respond = lambda call: held()
    reads = itertools.count()

    def refuse_every_other(method, args):
        if method == "conversations.replies" and next(reads) % 2:
            raise RateLimited(1)

    world.slack.fault_hook = refuse_every_other
    talk = world.mention(deliver=False)
    for number in range(40):  # The stand-in gives up to 30 to a page.
        talk.say(f"aside: {number}", deliver=False)
    talk.say("Mind the audit in March.", deliver=False)
    world.slack.deliver(talk.channel, talk.ts)

    await world.slack.until(lambda: "Mind the audit in March." in world.stored())
    assert "ratelimited" in [call.error for call in world.slack.calls]


@pytest.mark.slow
async def test_a_retry_after_given_to_one_bot_is_obeyed_by_the_other(world, redis_server):
    talks, gates = await a_thread_on_each_bot(world, panel(max_turns=1))
    reopens = None

    def refuse_for_a_while(method, args):
        nonlocal reopens
        if method == "chat.postMessage":
            reopens = reopens or time.monotonic() + 3
            if (left := reopens - time.monotonic()) > 0:
                raise RateLimited(math.ceil(left))

    def refusals():
        return [call.args["thread_ts"] for call in world.slack.calls if call.error]

    world.slack.fault_hook = refuse_for_a_while
    gates["first"].set()
    with redis_server.client() as client:
        await world.slack.until(lambda: client.keys("*:holds"))
    gates["second"].set()
    for talk in talks:
        await talk.ends()

    assert refusals() and talks[-1].ts not in refusals()
    assert [talk.turns for talk in talks] == [[("Ann", "A point.")]] * len(talks)
