"""How much of the sources goes into each prompt, and what it would cost to read all of them.

Reading comes before talk. Sources go in whole if the budget pays for them in the least talk that is of any use: one
turn for each agent, and the closing. Further turns are taken only while there is money left for them.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from groupchat import events as e
from groupchat.budget import room
from groupchat.budget.margins import MOST_PER_ESTIMATED
from groupchat.budget.room import Describe
from groupchat.cost import Spent
from groupchat.events.sources import Limit
from groupchat.models import ModelInfo, Usage, estimate_tokens
from groupchat.panel import Budget
from groupchat.panel.definition import has_sandbox
from groupchat.sources.views import Source, source_frames, sources_of
from groupchat.state import Phase, Run, State, is_long
from groupchat.state.steps import Allot
from groupchat.tools import Toolbox
from groupchat.verdict.plan import closing_voices

_AROUND_A_CALL, _AN_ANSWER, _A_TURN = 800, 400, 200
"""The tokens of the rules and a task, of a call's answer, and of a turn in the transcript, as they usually are."""
_AROUND_A_SOURCE = 30
_LEAST_ROOM = 250
_LEAST_FOR_A_FOLLOW_UP, _FOLLOW_UPS_SHARE = 2000, 0.06
_START_OF_A_TABLE = 4000
_LARGEST_PART = 24_000
"""Models pass over more of a longer one."""
_ROOM_FOR_PICKS = 8000
_LEEWAY, _FOR_MORE_TALK = 1.5, 1.15
"""To read it all, and then to talk, may cost these many times their estimates. Figures take more tokens than prose."""
_LEAST_FOR_PICTURES = 0.25
"""However long the text is, pictures get this share of what reading may cost."""
_MILLION = 1_000_000

_Measure = Callable[[ModelInfo, Usage], float]


def _in_tokens(model: ModelInfo, usage: Usage) -> float:
    return usage.tokens


def _in_dollars(model: ModelInfo, usage: Usage) -> float:
    return model.price_at(0).of(usage)


class _Cost(NamedTuple):
    """A cost that grows with the size of the sources."""

    fixed: float
    per_token: float

    def of(self, sources: int) -> float:
        return self.fixed + self.per_token * sources

    def most_sources_for(self, left: float) -> float:
        return (left - self.fixed) / self.per_token if self.per_token else math.inf


class _Costs(NamedTuple):
    """What some calls take, on the dearest of the panel's models."""

    likely: _Cost
    to_the_last_call: _Cost
    """The same, but with the last call's reservation, which counts on no cache."""
    first_call: _Cost
    """The first call's reservation, which must hold even at a token a byte."""

    def needed_for(self, sources: int) -> float:
        return max(self.to_the_last_call.of(sources), self.first_call.of(sources))

    def most_sources_for(self, left: float) -> float:
        return min(self.to_the_last_call.most_sources_for(left), self.first_call.most_sources_for(left))


def _costs(state: State, run: Run, describe: Describe, turns: int) -> tuple[_Costs, _Costs]:
    """Works out the cost of this many turns and the closing, in tokens and in dollars."""
    models = list({model.name: model for _, model in room.seats(run, describe)}.values())
    calls = max(1, turns + len(closing_voices(run)))
    said = sum(entry.tokens for entry in state.entries if not is_long(entry, run)) + estimate_tokens(run.opened.brief)
    prompt = _AROUND_A_CALL + min(room.USEFUL_TALK, said + turns * _A_TURN // 2)
    return _measured(_in_tokens, run, models, calls, prompt), _measured(_in_dollars, run, models, calls, prompt)


def _measured(measure: _Measure, run: Run, models: Sequence[ModelInfo], calls: int, prompt: int) -> _Costs:
    """`prompt` is the tokens that each call has besides the sources."""

    def dearest(usage: Callable[[ModelInfo], Usage]) -> float:
        return max((measure(model, usage(model)) for model in models), default=0)

    fresh = dearest(lambda _: Usage(_MILLION)) / _MILLION
    again = dearest(lambda model: Usage(_MILLION, 0, _MILLION * room.caches(run, model), 0)) / _MILLION
    fresh_calls, density = min(calls, len(models)), run.calls.density
    around = dearest(lambda _: Usage(prompt, _AN_ANSWER, cache_write_tokens=0)) * calls
    per_token = density * (fresh * fresh_calls + again * (calls - fresh_calls))
    return _Costs(
        _Cost(around, per_token),
        _Cost(around, per_token + fresh * run.calls.scale - again * density),
        _Cost(dearest(lambda _: Usage(prompt * MOST_PER_ESTIMATED, _AN_ANSWER)), fresh * MOST_PER_ESTIMATED),
    )


def _least_turns(run: Run) -> int:
    if run.phase is Phase.CLOSING or run.setup.kind == "update":
        return 0
    return max(1, min(len(run.speakers), run.last_turn) - run.talk.turns)


def _window(run: Run, describe: Describe, toolbox: Toolbox) -> int:
    """Every speaker gets the same sources, so the smallest window decides."""
    window = min(
        room.window(run, voice, model, toolbox.granted(getattr(voice, "tools", ())))
        for voice, model in room.seats(run, describe)
    )
    return window - min(window // 2, room.USEFUL_TALK + estimate_tokens(run.opened.text + run.opened.brief))


def _sizes(sources: Iterable[Source]) -> dict[str, int]:
    return {one.id: one.tokens + _AROUND_A_SOURCE for one in sources if one.extracted and one.characters}


def for_pictures(state: State, run: Run, describe: Describe, budget: Budget) -> Spent:
    """How much may have been spent when describing stops. A report's many pictures must not crowd out its text."""
    text, reading = sum(_sizes(sources_of(state, run)).values()), room.for_reading(run, budget)
    tokens, dollars = _costs(state, run, describe, _least_turns(run))

    def share(for_reading: float, spare: float) -> float:
        return min(for_reading, max(for_reading * _LEAST_FOR_PICTURES, spare))

    spare_tokens, spare_usd = budget.tokens - tokens.needed_for(text), budget.usd - dollars.needed_for(text)
    return Spent(int(share(reading.tokens, spare_tokens)), share(reading.usd, spare_usd))


def allot(state: State, run: Run, step: Allot, describe: Describe, toolbox: Toolbox, left: Spent | None) -> e.Allotted:
    """Shares out the room. `left` is what the host's own caps have left, if it has any."""
    sources, spent = sources_of(state, run), run.spent
    sizes, daily_limit = _sizes(sources), left and spent.plus(left.tokens, left.usd)
    own, window = room.own_budget(run, describe), _window(run, describe, toolbox)
    budget = room.within(own, daily_limit)
    tokens, dollars = _costs(state, run, describe, _least_turns(run))

    def paid_for(by: Budget) -> float:
        return min(tokens.most_sources_for(by.tokens - spent.tokens), dollars.most_sources_for(by.usd - spent.usd))

    limits: dict[Limit, float] = {"window": window, "budget": paid_for(own), "day": paid_for(budget)}
    limited_by = min(limits, key=limits.__getitem__)
    if not sizes or sum(sizes.values()) <= limits[limited_by]:
        return e.Allotted(basis=step.basis, daily_limit=daily_limit)
    shortened, for_passages = _shortened(sizes, max(0, int(limits[limited_by])))
    has_a_new_one = not {source.id for source in sources if source.is_new}.isdisjoint(shortened)
    may_read = step.may_read and run.phase is not Phase.CLOSING
    if run.setup.is_follow_up and not run.setup.reads_all and not has_a_new_one:
        may_read, for_passages = False, int(min(for_passages, _for_a_follow_up(state.last_full_run)))
    if _is_for_code(run, sources, shortened):
        may_read, for_passages = False, min(for_passages, _START_OF_A_TABLE)
    chair, model = run.panel.moderator, describe(run.panel.moderator.model)
    affordable = room.affordable(budget.tokens, budget.usd, model) / 10
    part = min(_LARGEST_PART, affordable, room.longest_prompt(run, chair, model) * 0.7 - room.TOPIC_IN_A_PART)
    return e.Allotted(
        basis=step.basis,
        shortened=shortened,
        room=for_passages,
        part=max(room.TOPIC_IN_A_PART, int(part)),
        may_read=may_read and for_passages >= _LEAST_ROOM,
        limited_by=limited_by,
        fits_the_window=sum(sizes.values()) <= window,
        daily_limit=daily_limit,
    )


def _for_a_follow_up(discussion: Run | None) -> float:
    """A follow-up ranks again and pays for no second pass. With its talk, it should cost a tenth of the discussion."""
    if discussion is None or not discussion.ending.talk_ended:
        return math.inf
    return max(_LEAST_FOR_A_FOLLOW_UP, discussion.spent.tokens * _FOLLOW_UPS_SHARE)


def _shortened(sizes: Mapping[str, int], space: int) -> tuple[tuple[str, ...], int]:
    """A source that fits an even share stays whole. Returns the others, and the room that is left for them."""
    waiting = sorted(sizes, key=sizes.__getitem__, reverse=True)
    while sizes[waiting[-1]] <= space // len(waiting):
        space -= sizes[waiting.pop()]
    return tuple(waiting), space


def _is_for_code(run: Run, sources: Iterable[Source], shortened: tuple[str, ...]) -> bool:
    """Whether these are tables that the panel's code can add up, which no choice of rows could."""
    tables = {source.id for source in sources if source.extracted and source.found.is_table}
    return has_sandbox(run.panel) and tables.issuperset(shortened)


def with_less(state: State, run: Run, describe: Describe, toolbox: Toolbox, left: Spent | None) -> e.Allotted | None:
    """Shares out a smaller room, if the sources have cost more than planned and the run would end with no answer."""
    if (before := run.reading.allotted) is None or (run.talk.turns and run.phase is not Phase.CLOSING):
        return None
    now = allot(state, run, Allot(before.basis, may_read=False), describe, toolbox, left)
    whole = sum(size for id_, size in _sizes(sources_of(state, run)).items() if id_ not in now.shortened)
    is_smaller = whole + now.room < 0.9 * source_frames(state, run).tokens
    return now if now.room >= _LEAST_ROOM and is_smaller and now.room != before.room else None


def to_read_it_all(state: State, run: Run, selected: e.Selected, describe: Describe) -> e.ReadItAll | None:
    """Prices the cheaper way to read it all: a model looks through the rest, or the panel gets the sources whole."""
    allotted, sources = run.reading.allotted, sources_of(state, run)
    if not allotted or set(selected.whole) >= set(allotted.shortened) or _is_for_code(run, sources, allotted.shortened):
        return None
    if run.setup.reads_all and not selected.unread_tokens:
        return None
    turns = 0 if run.setup.kind == "update" else min(len(run.panel.agents), run.panel.max_turns)
    tokens, dollars = _costs(state, run, describe, turns)
    sizes = _sizes(sources)
    is_unpriced = any(model.price is None for _, model in room.seats(run, describe))

    def priced(text: int, reading: Usage) -> e.ReadItAll:
        usd = _in_dollars(describe(run.panel.moderator.model), reading)
        cost = Spent(int(tokens.likely.of(text) + reading.tokens), dollars.likely.of(text) + usd, is_unpriced)
        for_reading = Spent(int(reading.tokens * _LEEWAY) + allotted.part, usd * _LEEWAY + dollars.first_call.fixed)
        budget = for_reading.plus(
            int(tokens.needed_for(text) * _FOR_MORE_TALK), dollars.needed_for(text) * _FOR_MORE_TALK
        )
        return e.ReadItAll(cost, budget, for_reading)

    ways = [priced(sum(sizes.values()), Usage())] if allotted.fits_the_window else []
    if unread := selected.unread_tokens:
        calls = -(-unread // allotted.part)
        whole = sum(size for id_, size in sizes.items() if id_ not in allotted.shortened)
        reading = Usage(unread + calls * room.TOPIC_IN_A_PART, calls * _A_TURN, cache_write_tokens=0)
        passages = sum(map(estimate_tokens, selected.texts.values())) + _ROOM_FOR_PICKS
        ways.append(priced(whole + max(_LEAST_ROOM * 4, min(allotted.room, passages)), reading))
    return min(ways, key=lambda way: (way.cost.usd, way.cost.tokens), default=None)
