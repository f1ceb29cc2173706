"""The benchmark's measures, and our own contender against its stub. Nothing is timed, and no peer is installed."""

from dataclasses import replace

import pytest

from benchmarks.peers import plain_call, scenario
from benchmarks.peers.arena import hold, running_stub
from benchmarks.peers.caching import flatten, uncached
from benchmarks.peers.entrants import OURS
from benchmarks.peers.trial import Trial
from benchmarks.peers.witness import shortfall


def test_uncached_is_what_no_earlier_prompt_starts_with():
    assert uncached([]) == 0
    assert uncached(["abcd", "abcd", "ab"]) == 4
    assert uncached(["abcd", "xbcd", "abcdef"]) == 4 + 4 + 2


def test_a_prompt_is_the_same_whether_or_not_it_comes_in_parts():
    parts = [{"type": "text", "text": "ab"}, {"type": "text", "text": "cd"}]
    whole, split = ({"messages": [{"role": "user", "name": "Maya", "content": text}]} for text in ("abcd", parts))
    assert flatten(whole) == flatten(split) == "user Maya: abcd"


def test_every_turn_is_new_and_of_the_stated_length():
    speeches = {scenario.speech(turn) for turn in range(200)}
    assert len(speeches) == 200
    assert {len(speech.split()) for speech in speeches} == {scenario.WORDS}


@pytest.mark.slow
def test_our_contender_does_the_work_that_was_set_and_less_would_be_noticed():
    trial = Trial("auto", at_once=3)
    with running_stub() as stub:
        printed, seen = hold(stub, OURS, trial)
        _, moderated = hold(stub, OURS, Trial("model"))
        _, reading = hold(stub, OURS, Trial(document="attached"))
    assert scenario.DOCUMENT < reading.uncached <= 1.3 * scenario.DOCUMENT
    assert (seen.calls, seen.turns) == (36, [12, 12, 12])
    assert (moderated.calls, moderated.turns) == (24, [12])
    assert seen.prompt_sizes[-1] < seen.uncached < sum(seen.prompt_sizes) / 3
    for less in (replace(seen, turns=[12, 12, 11]), replace(seen, unstreamed=1), replace(seen, abridged=1)):
        assert shortfall(trial, less, printed["streamed"])
    assert shortfall(trial, seen, [12, 12, 12])


async def test_a_whole_debate_on_a_long_document_costs_at_most_three_plain_calls():
    plain, debate = await plain_call.measure()
    assert debate.calls == 14 and debate.paid_for <= 3 * plain.paid_for
