"""The budget, which every model call must pass: fit the prompt, then reserve the call's worst case.

The budget is shared out at our estimate of each prompt. It must also hold with the `margins` of all calls in flight.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from groupchat import events as e
from groupchat.budget import margins, room, thinking
from groupchat.budget.room import Describe
from groupchat.cost import dollars
from groupchat.models import ModelInfo, Request, Usage
from groupchat.panel import Budget
from groupchat.prompting import context
from groupchat.prompting.frames import frame
from groupchat.sources import views
from groupchat.sources import words as sources_words
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Ask, Excerpt, SmallPrompt
from groupchat.tools import Granted, Toolbox
from groupchat.verdict.plan import closing_voices

_LEAST_OUTPUT = 150
_LEAST_READING_OUTPUT = 1000
_LEAST_ROOM = 200
_LESS_TALK = 0.8
_LONGEST_SMALL_ANSWER = 2000
"""It is a few words, but a reasoning model thinks first."""
_FOR_A_SMALL_CALL = 0.25
"""Of what is left of the budget, so that the turn that it runs beside still has room."""
TOO_LITTLE_LEFT = "Too little of the budget is left."


class OverBudget(Exception):
    """A call would pass a cap. The message says which, to people."""


@dataclass(frozen=True)
class Call:
    ask: Ask
    request: Request
    started: e.CallStarted


@dataclass(frozen=True)
class _Plan:
    """A call before it is given its place in the log."""

    ask: Ask
    model: ModelInfo
    prompt: context.Prompt
    reserved: Usage
    margin: int
    fingerprint: e.Fingerprint | None = None
    talk: int = 0
    """The room that the talk had in the prompt."""


def admit(state: State, run: Run, asks: Sequence[Ask], describe: room.Describe, toolbox: Toolbox) -> list[Call]:
    """Lets the whole batch through, each call with an equal share of what is left, or raises.

    If it fits only at our estimate, the answers give way to the margins. If that leaves them too little, the first call
    goes alone, and the provider's count of it bounds the others.
    Where calls in flight may be all that is in the way, none goes yet.
    """
    budget, shown = room.budget_of(run, describe), views.source_frames(state, run)

    def plan(ask: Ask, most_talk: float = math.inf) -> _Plan:
        return _plan(state, run, ask, len(asks), describe, toolbox.granted(ask.tools), shown, most_talk)

    try:
        plans = [plan(ask) for ask in asks]
    except OverBudget:
        if run.calls.unsettled:
            return []
        raise
    tokens, usd = _surely_left(run, budget, describe)
    if _fit_together(plans, tokens, usd):
        return [_call(number, one) for number, one in enumerate(plans, state.length)]
    if run.calls.unsettled:
        return []
    shorter = [_sure_to_fit(one, tokens / len(plans), usd / len(plans)) for one in plans]
    if len(plans) > 1 and all(map(partial(_is_long_enough, run), shorter, plans)):
        return [_call(number, one) for number, one in enumerate(shorter, state.length)]
    return [_call(state.length, _alone(run, budget, plans[0], partial(plan, asks[0]), tokens, usd))]


def _fit_together(plans: Sequence[_Plan], tokens: float, usd: float) -> bool:
    worst = [(Usage(one.reserved.input_tokens + one.margin, one.reserved.output_tokens), one.model) for one in plans]
    return sum(usage.tokens for usage, _ in worst) <= tokens and sum(_usd(*each) for each in worst) <= usd


def _is_long_enough(run: Run, shorter: _Plan, plan: _Plan) -> bool:
    if run.work.used_up(plan.ask.key):
        return shorter == plan  # Its reasoning has used up a lower cap already.
    return shorter.reserved.output_tokens >= max(_usual_output(run, plan), plan.reserved.output_tokens // 2)


def _usual_output(run: Run, plan: _Plan) -> int:
    return min(plan.reserved.output_tokens, max(room.CLOSING_OUTPUT, _last_output(run)))


def _plan(
    state: State,
    run: Run,
    ask: Ask,
    batch: int,
    describe: room.Describe,
    granted: Granted,
    shown: context.SourceFrames,
    most_talk: float,
) -> _Plan:
    """At our estimate, and so that the calls to come have their part."""
    budget, model, sources = room.budget_of(run, describe), describe(ask.voice.model), shown.tokens
    closing, shares = run.phase is Phase.CLOSING, batch + ask.followed_by
    if closing and run.opened.output and ask.purpose != "output":
        shares += 1
    tokens, usd = float(budget.tokens - run.spent.tokens), budget.usd - run.spent.usd
    talk = int(min(most_talk, room.for_talk(run, ask, model, granted, budget, sources)))
    if closing:
        # A closing on a shortened transcript is better than none.
        fixed = room.overhead(run, ask.task) + _least_output(run, model) + sources
        talk = min(talk, int(room.affordable(tokens / shares, usd / shares, model) / _scale(run)) - fixed)
    prompt = context.view(state, run, ask, granted, shown, max(talk, _LEAST_ROOM))
    size = int(prompt.tokens * _scale(run))
    if not closing:
        kept_tokens, kept_usd = _kept_for_closing(run, budget, size, int(sources * _scale(run)), describe)
        tokens, usd = tokens - kept_tokens, usd - kept_usd
    output = _output_within(run, budget, ask, model, size, tokens / shares, usd / shares)
    margin = max(0, margins.most_tokens(state, run, model, prompt, shown) - size)
    return _Plan(ask, model, prompt, Usage(size, output), margin, margins.fingerprint(run, prompt, shown), talk)


def _alone(
    run: Run, budget: Budget, plan: _Plan, with_talk: Callable[[int], _Plan], tokens: float, usd: float
) -> _Plan:
    """`plan` within what is left, margin and all. Its answer gives way, down to a usual one, and then its talk."""
    usual = _usual_output(run, plan)
    best = _sure_to_fit(plan, tokens, usd)
    while best.reserved.output_tokens < usual and plan.talk > _LEAST_ROOM:
        plan = with_talk(int(plan.talk * _LESS_TALK))
        best = max(best, _sure_to_fit(plan, tokens, usd), key=lambda one: one.reserved.output_tokens)
    # For its refusal, if the answer is too short to use.
    _output_within(run, budget, best.ask, best.model, best.reserved.input_tokens + best.margin, tokens, usd)
    return best


def admit_reading(state: State, run: Run, ask: Ask, excerpt: Excerpt, describe: room.Describe) -> Call:
    """Reading must leave enough of the budget for a discussion."""
    budget, model = room.budget_of(run, describe), describe(ask.voice.model)
    prompt = views.excerpt_prompt(state, run, ask, excerpt, max(room.TOPIC_IN_NOTES, model.context_tokens // 20))
    tokens, usd = budget.tokens * room.FOR_READING - run.spent.tokens, budget.usd * room.FOR_READING - run.spent.usd
    longest = room.longest_answer(ask.voice, model)
    plan = _apart(run, ask, prompt, longest, tokens, usd, describe)
    if plan.reserved.output_tokens < min(longest, _LEAST_READING_OUTPUT):
        raise OverBudget(sources_words.CANNOT_PAY)
    return _call(state.length, plan)


def admit_small(state: State, run: Run, ask: Ask, small: SmallPrompt, describe: room.Describe) -> Call:
    budget, model = room.budget_of(run, describe), describe(ask.voice.model)
    prompt = context.Prompt(small.system, (), f"{small.text}\n\n{frame('task', ask.task)}")
    tokens, usd = budget.tokens - run.spent.tokens, budget.usd - run.spent.usd
    longest = min(_LONGEST_SMALL_ANSWER, room.longest_answer(ask.voice, model))
    plan = _apart(run, ask, prompt, longest, tokens * _FOR_A_SMALL_CALL, usd * _FOR_A_SMALL_CALL, describe)
    if plan.reserved.output_tokens < min(longest, _LEAST_OUTPUT):
        raise OverBudget(TOO_LITTLE_LEFT)
    return _call(state.length, plan)


def _apart(
    run: Run, ask: Ask, prompt: context.Prompt, longest: int, tokens: float, usd: float, describe: room.Describe
) -> _Plan:
    """A call that does not see the discussion, within its own part of the budget."""
    model, size = describe(ask.voice.model), prompt.tokens
    output = min(_answers_within(model, _with_reasoning(run, model, size, longest), size, tokens, usd))
    plan = _Plan(ask, model, prompt, Usage(size, output), margins.uncounted(prompt) - size)
    plan = _sure_to_fit(plan, *_surely_left(run, room.budget_of(run, describe), describe))
    _check_for_reasoning(run, ask, plan.reserved.output_tokens)
    return plan


def _surely_left(run: Run, budget: Budget, describe: room.Describe) -> tuple[float, float]:
    """However the prompts in flight are counted."""
    in_flight = run.calls.unsettled.values()
    return (
        budget.tokens - run.spent.tokens - sum(call.margin for call in in_flight),
        budget.usd - run.spent.usd - sum(_usd(Usage(call.margin), describe(call.model)) for call in in_flight),
    )


def _usd(usage: Usage, model: ModelInfo) -> float:
    return model.price.of(usage) if model.price else 0


def _sure_to_fit(plan: _Plan, tokens: float, usd: float) -> _Plan:
    size, longest = plan.reserved.input_tokens, plan.reserved.output_tokens
    output = min(_answers_within(plan.model, longest, size + plan.margin, tokens, usd))
    return replace(plan, reserved=Usage(size, output))


def _with_reasoning(run: Run, model: ModelInfo, size: int, longest: int) -> int:
    return max(longest, thinking.higher_cap(model, size, run.calls.used_up.get(model.name, 0)))


def _check_for_reasoning(run: Run, ask: Ask, output: int) -> None:
    if (used_up := run.work.used_up(ask.key)) and not thinking.is_worth_buying(output, used_up):
        raise OverBudget(thinking.cannot_pay_for_reasoning(used_up))


def _answers_within(model: ModelInfo, longest: int, size: int, tokens: float, usd: float) -> tuple[int, int]:
    """The longest answer to a prompt of this size that `tokens` pay for, and the longest that `usd` do."""
    by_money = longest
    if model.price:
        left = usd - model.price.of(Usage(size))
        if each := model.price.of(Usage(0, 1)):
            by_money = min(longest, int(left / each))
        elif left < 0:
            by_money = 0
    return min(longest, int(tokens) - size), by_money


def _output_within(run: Run, budget: Budget, ask: Ask, model: ModelInfo, size: int, tokens: float, usd: float) -> int:
    """The longest answer that both pay for. Raises if it is too short to use."""
    longest = _with_reasoning(run, model, size, room.longest_answer(ask.voice, model))
    by_tokens, by_money = _answers_within(model, longest, size, tokens, usd)
    _check_for_reasoning(run, ask, min(by_tokens, by_money))
    least = _least_output(run, model)
    if run.phase is Phase.CLOSING:
        least = _LEAST_OUTPUT  # A short closing is better than none, however long the last turn was.
    if min(by_tokens, by_money) >= min(longest, least):
        return min(by_tokens, by_money)
    cap = f"{budget.tokens:,} tokens" if by_tokens <= by_money else dollars(budget.usd)
    raise OverBudget(f"This panel may spend {cap} a run.")


def _call(number: int, plan: _Plan) -> Call:
    ask, model, prompt, worst = plan.ask, plan.model, plan.prompt, plan.reserved
    voice = ask.voice
    request = Request(
        voice.model,
        prompt.system,
        prompt.transcript,
        prompt.task,
        worst.output_tokens,
        voice.temperature,
        ask.schema,
        prompt.tools,
        prompt.rounds,
        ask.may_call,
        prompt.picture,
        reasoning_effort=voice.reasoning_effort,
        sources=prompt.sources,
        strict=ask.purpose != "output",
    )
    started = e.CallStarted(
        call=number,
        key=ask.key,
        purpose=ask.purpose,
        speaker=voice.name,
        model=model.name,
        estimate=prompt.tokens,
        tokens=worst.tokens,
        usd=model.price.of(worst) if model.price else None,
        left_out=prompt.left_out,
        margin=plan.margin,
        fingerprint=plan.fingerprint,
    )
    return Call(ask, request, started)


def _scale(run: Run) -> float:
    """How far the provider's count ran above ours on the last call."""
    if run.calls.last_answered is None:
        return 1
    started, ended = run.calls.last_answered
    return max(1, ended.input_tokens / started.estimate)


def _last_output(run: Run) -> int:
    if run.calls.last_answered is None:
        return 0
    _, ended = run.calls.last_answered
    return ended.output_tokens


def _least_output(run: Run, model: ModelInfo) -> int:
    """A call that cannot afford an answer as long as the last one would only buy half a turn."""
    return min(model.max_output_tokens, max(_LEAST_OUTPUT, _last_output(run)))


def _kept_for_closing(
    run: Run, budget: Budget, size: int, sources: int, describe: room.Describe
) -> tuple[float, float]:
    """At most half the budget: a closing can make do with less talk, but needs some to close.

    It cannot do without the sources, so once there is some talk it keeps what they cost as well.
    """
    voices = closing_voices(run)
    prices = [price for voice in voices if (price := describe(voice.model).price)]
    output = max(room.CLOSING_OUTPUT, _last_output(run))
    fixed = Usage(sources if run.talk.turns else 0)
    rest = Usage(size - fixed.tokens + output, output)
    return (
        fixed.tokens * len(voices) + min(rest.tokens * len(voices), budget.tokens / 2),
        sum(price.of(fixed) for price in prices) + min(sum(price.of(rest) for price in prices), budget.usd / 2),
    )


# A host's own limits, such as daily caps, which hold beside a run's budget.

_LEAST_OUTPUT = 150


class NotYet(Exception):
    """The calls may be asked for again in this many seconds."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Shortfall(OverBudget):
    """Only this much is left, which may do for shorter answers."""

    def __init__(self, message: str, tokens: float, usd: float) -> None:
        super().__init__(message)
        self.tokens, self.usd = tokens, usd


def at_most(call: e.CallStarted, model: ModelInfo) -> tuple[int, float]:
    """The tokens and dollars that it can come to, whatever the tokenizer."""
    unforeseen = Usage(call.margin)
    usd = (call.usd or 0) + model.price.of(unforeseen) if model.price else 0
    return call.tokens + unforeseen.tokens, usd


def shortened(calls: Sequence[Call], left: Shortfall, describe: Describe) -> list[Call]:
    """Each with the longest answer that an equal share pays for. Raises `left` if one would be too short to use."""
    shorter = []
    for call in calls:
        model = describe(call.request.model)
        tokens, usd = at_most(call.started, model)
        excess = tokens - left.tokens / len(calls)
        if model.price and model.price.output:
            excess = max(excess, (usd - left.usd / len(calls)) / model.price.of(Usage(0, 1)))
        shorter.append(_cut_by(call, int(excess) + 1, model) if excess > 0 else call)
        if shorter[-1].request.max_tokens < min(call.request.max_tokens, _LEAST_OUTPUT):
            raise left
    if shorter == calls:
        raise left
    return shorter


def _cut_by(call: Call, tokens: int, model: ModelInfo) -> Call:
    usd = (call.started.usd or 0) - model.price.of(Usage(0, tokens)) if model.price else None
    started = call.started.model_copy(update={"tokens": call.started.tokens - tokens, "usd": usd})
    return replace(call, request=replace(call.request, max_tokens=call.request.max_tokens - tokens), started=started)
