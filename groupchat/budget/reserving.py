"""The budget, which every model call must pass: fit the prompt, then reserve the call's worst case.

The budget is shared out at our estimate of each prompt. It must also hold with the `margins` of all calls in flight.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from groupchat import events as e
from groupchat.budget import allotting, margins, room, thinking
from groupchat.cost import dollars
from groupchat.models import ModelInfo, Request, Usage
from groupchat.panel import Budget
from groupchat.prompting import context
from groupchat.prompting.frames import frame
from groupchat.sources import views
from groupchat.sources import words as sources_words
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Ask
from groupchat.tools import Granted, Toolbox
from groupchat.verdict.plan import closing_voices

_LEAST_OUTPUT = 150
_LEAST_DESCRIPTION, _LEAST_PICKS = 1000, 300
_FOR_LACK_OF_A_PRICE = " on a model with no price. Set one under prices in the config file, or 0 for your own server"
_DAILY_CAP = "Too little is left of the daily cap, which resets at 00:00 UTC."
_LEAST_ROOM = 200
_LESS_TALK = 0.8
_LONGEST_SMALL_ANSWER = 2000
"""A small call's answer is a few words, but a reasoning model thinks first."""
_FOR_A_SMALL_CALL = 0.25
"""A small call gets this share of what is left, so that the turn that it runs beside still has room."""


class OverBudget(Exception):
    """A call would pass a cap. The message says which, to people."""


@dataclass(frozen=True)
class Call:
    """A model call, with its prompt fitted and its worst case reserved."""

    ask: Ask
    model: ModelInfo
    prompt: context.Prompt
    reserved: Usage
    margin: int
    fingerprint: e.Fingerprint | None = None
    talk: int = 0
    """The room that the talk had in the prompt."""
    number: int = 0
    """Its place in the log, once it has been let through."""

    @cached_property
    def request(self) -> Request:
        ask, prompt, voice = self.ask, self.prompt, self.ask.voice
        return Request(
            voice.model,
            prompt.system,
            prompt.transcript,
            prompt.task,
            self.reserved.output_tokens,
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

    @cached_property
    def started(self) -> e.CallStarted:
        return e.CallStarted(
            call=self.number,
            key=self.ask.key,
            purpose=self.ask.purpose,
            speaker=self.ask.voice.name,
            model=self.model.name,
            estimate=self.prompt.tokens,
            tokens=self.reserved.tokens,
            usd=self.model.price and self.model.price_at(self.reserved.tokens + self.margin).of(self.reserved),
            left_out=self.prompt.left_out,
            margin=self.margin,
            fingerprint=self.fingerprint,
        )

    def with_output(self, tokens: int) -> "Call":
        return replace(self, reserved=Usage(self.reserved.input_tokens, tokens))


def admit(state: State, run: Run, asks: Sequence[Ask], describe: room.Describe, toolbox: Toolbox) -> list[Call]:
    """Lets the whole batch through, each call with an equal share of what is left, or raises.

    If it fits only at our estimate, the answers give way to the margins. If that leaves them too little, the first call
    goes alone, and the provider's count of it bounds the others.
    Where calls in flight may be all that is in the way, none goes yet.
    """
    budget, shown = room.budget_of(run, describe), views.source_frames(state, run)

    def plan(ask: Ask, most_talk: float = math.inf) -> Call:
        return _plan(state, run, ask, len(asks), describe, toolbox.granted(ask.tools), shown, most_talk)

    try:
        plans = [plan(ask) for ask in asks]
    except OverBudget:
        if run.calls.unsettled:
            return []
        raise
    tokens, usd = _surely_left(run, budget, describe)
    if _fit_together(plans, tokens, usd):
        return [replace(one, number=number) for number, one in enumerate(plans, state.length)]
    if run.calls.unsettled:
        return []
    shorter = [_sure_to_fit(one, tokens / len(plans), usd / len(plans)) for one in plans]
    if len(plans) > 1 and all(map(partial(_is_long_enough, run), shorter, plans)):
        return [replace(one, number=number) for number, one in enumerate(shorter, state.length)]
    return [replace(_alone(run, budget, plans[0], partial(plan, asks[0]), tokens, usd), number=state.length)]


def _fit_together(plans: Sequence[Call], tokens: float, usd: float) -> bool:
    worst = [at_most(one.started, one.model) for one in plans]
    return sum(each for each, _ in worst) <= tokens and sum(each for _, each in worst) <= usd


def _is_long_enough(run: Run, shorter: Call, plan: Call) -> bool:
    if run.work.used_up(plan.ask.key):
        return shorter == plan  # Its reasoning has used up a lower cap already.
    return shorter.reserved.output_tokens >= max(_usual_output(run, plan), plan.reserved.output_tokens // 2)


def _usual_output(run: Run, plan: Call) -> int:
    return min(plan.reserved.output_tokens, max(room.CLOSING_OUTPUT, run.calls.last_output))


def _plan(
    state: State,
    run: Run,
    ask: Ask,
    batch: int,
    describe: room.Describe,
    granted: Granted,
    shown: context.SourceFrames,
    most_talk: float,
) -> Call:
    """Plans a call at our estimate of its prompt, and leaves the calls to come their part of the budget."""
    budget, model, sources = room.budget_of(run, describe), describe(ask.voice.model), shown.tokens
    closing, shares = run.phase is Phase.CLOSING, batch + ask.followed_by
    if closing and run.opened.output and ask.purpose != "output":
        shares += 1
    tokens, usd = float(budget.tokens - run.spent.tokens), budget.usd - run.spent.usd
    # The sources are reserved at their worst, but most of that comes back for the next call to use.
    worst, usual = Usage(int(sources * run.calls.scale)), room.usual_cost(run, model, sources)
    others = 1 - 1 / shares
    more_tokens = (worst.tokens - usual.tokens) * others
    more_usd = (model.price_at(worst.tokens).of(worst) - usual.usd) * others
    talk = int(min(most_talk, room.for_talk(run, ask, model, granted, budget, sources)))
    if closing:
        # A closing on a shortened transcript is better than none.
        fixed = room.overhead(run, ask.task) + _least_output(run, model) + sources
        affordable = room.affordable(tokens / shares + more_tokens, usd / shares + more_usd, model)
        talk = min(talk, int(affordable / run.calls.scale) - fixed)
    prompt = context.view(state, run, ask, granted, shown, max(talk, _LEAST_ROOM))
    size = int(prompt.tokens * run.calls.scale)
    if not closing:
        kept_tokens, kept_usd = _kept_for_closing(run, budget, size - worst.tokens, sources, describe)
        tokens, usd = tokens - kept_tokens, usd - kept_usd
    output = _output_within(run, budget, ask, model, size, tokens / shares + more_tokens, usd / shares + more_usd)
    margin = max(0, margins.most_tokens(run, model, prompt, shown) - size)
    return Call(ask, model, prompt, Usage(size, output), margin, margins.fingerprint(run, prompt, shown), talk)


def _alone(run: Run, budget: Budget, plan: Call, with_talk: Callable[[int], Call], tokens: float, usd: float) -> Call:
    """Fits `plan` and its margin in what is left. Its answer gives way, down to a usual one, and then its talk."""
    usual = _usual_output(run, plan)
    best = _sure_to_fit(plan, tokens, usd)
    while best.reserved.output_tokens < usual and plan.talk > _LEAST_ROOM:
        plan = with_talk(int(plan.talk * _LESS_TALK))
        best = max(best, _sure_to_fit(plan, tokens, usd), key=lambda one: one.reserved.output_tokens)
    # For its refusal, if the answer is too short to use.
    _output_within(run, budget, best.ask, best.model, best.reserved.input_tokens + best.margin, tokens, usd)
    return best


def admit_apart(state: State, run: Run, ask: Ask, describe: room.Describe) -> Call:
    """Lets through a call that does not see the discussion, within its own part of the budget, or raises."""
    budget, model = room.budget_of(run, describe), describe(ask.voice.model)
    longest = room.longest_answer(ask.voice, model)
    if ask.excerpt:
        for_topic = max(room.TOPIC_IN_A_PART, model.context_tokens // 20)
        prompt = views.excerpt_prompt(state, run, ask, ask.excerpt, for_topic)
        # Reading must leave enough of the budget for a discussion.
        allowed = room.for_reading(run, budget)
        if ask.excerpt.picture and ask.excerpt.progress.part > 1:  # A file's first picture may be all that it has.
            allowed = allotting.for_pictures(state, run, describe, budget)
        tokens, usd = float(allowed.tokens) - run.spent.tokens, allowed.usd - run.spent.usd
        least, refusal = _LEAST_DESCRIPTION if ask.excerpt.picture else _LEAST_PICKS, sources_words.CANNOT_PAY
    else:
        assert ask.small
        prompt = context.Prompt(ask.small.system, (), f"{ask.small.text}\n\n{frame('task', ask.task)}")
        tokens = (budget.tokens - run.spent.tokens) * _FOR_A_SMALL_CALL
        usd = (budget.usd - run.spent.usd) * _FOR_A_SMALL_CALL
        longest = min(longest, _LONGEST_SMALL_ANSWER)
        least, refusal = _LEAST_OUTPUT, "Too little of the budget is left."
    size = prompt.tokens
    output = min(_answers_within(model, _with_reasoning(run, model, size, longest), size, tokens, usd))
    plan = Call(ask, model, prompt, Usage(size, output), margins.uncounted(prompt) - size)
    plan = _sure_to_fit(plan, *_surely_left(run, budget, describe))
    _check_for_reasoning(run, ask, plan.reserved.output_tokens)
    if plan.reserved.output_tokens < min(longest, least):
        raise OverBudget(refusal)
    return replace(plan, number=state.length)


def _surely_left(run: Run, budget: Budget, describe: room.Describe) -> tuple[float, float]:
    """The tokens and dollars that are left, however the prompts in flight are counted."""
    in_flight = run.calls.unsettled.values()
    return (
        budget.tokens - run.spent.tokens - sum(call.margin for call in in_flight),
        budget.usd - run.spent.usd - sum(_margin_usd(call, describe(call.model)) for call in in_flight),
    )


def _margin_usd(call: e.CallStarted, model: ModelInfo) -> float:
    return model.price_at(call.tokens + call.margin).of(Usage(call.margin))


def _sure_to_fit(plan: Call, tokens: float, usd: float) -> Call:
    size, longest = plan.reserved.input_tokens, plan.reserved.output_tokens
    return plan.with_output(min(_answers_within(plan.model, longest, size + plan.margin, tokens, usd)))


def _with_reasoning(run: Run, model: ModelInfo, size: int, longest: int) -> int:
    return max(longest, thinking.higher_cap(model, size, run.calls.used_up.get(model.name, 0)))


def _check_for_reasoning(run: Run, ask: Ask, output: int) -> None:
    if (used_up := run.work.used_up(ask.key)) and not thinking.is_worth_buying(output, used_up):
        raise OverBudget(thinking.cannot_pay_for_reasoning(used_up))


def _answers_within(model: ModelInfo, longest: int, size: int, tokens: float, usd: float) -> tuple[int, int]:
    """The longest answer to a prompt of this size that `tokens` pay for, and the longest that `usd` do."""
    price = model.price_at(size + longest)
    left = usd - price.of(Usage(size))
    by_money = longest if left >= 0 else 0
    if each := price.of(Usage(0, 1)):
        by_money = min(longest, int(left / each))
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
    raise OverBudget(_out_of_tokens(run, budget) if by_tokens <= by_money else _out_of_dollars(run, budget))


def _out_of_tokens(run: Run, budget: Budget) -> str:
    if (limit := room.daily_limit(run)) and limit.tokens == budget.tokens:
        return _DAILY_CAP
    is_lowered = budget.tokens < run.panel.budget.tokens and not run.setup.reads_all
    return f"This panel may spend {budget.tokens:,} tokens a run{_FOR_LACK_OF_A_PRICE if is_lowered else ''}."


def _out_of_dollars(run: Run, budget: Budget) -> str:
    if (limit := room.daily_limit(run)) and limit.usd == budget.usd:
        return _DAILY_CAP
    return f"This panel may spend {dollars(budget.usd)} a run."


def _least_output(run: Run, model: ModelInfo) -> int:
    """A call that cannot afford an answer as long as the last one would only buy half a turn."""
    return min(model.max_output_tokens, max(_LEAST_OUTPUT, run.calls.last_output))


def _kept_for_closing(
    run: Run, budget: Budget, talk: int, sources: int, describe: room.Describe
) -> tuple[float, float]:
    """The closing keeps at most half the budget for the talk: it can make do with less, but needs some to close.

    Once there is some talk, it also keeps what the sources are likely to cost it.
    """
    models = [describe(voice.model) for voice in closing_voices(run)]
    output = max(room.CLOSING_OUTPUT, run.calls.last_output)
    rest = Usage(talk + output, output)
    fixed = [room.usual_cost(run, model, sources if run.talk.turns else 0) for model in models]
    usd = sum(model.price_at(talk + sources).of(rest) for model in models)
    return (
        sum(one.tokens for one in fixed) + min(rest.tokens * len(models), budget.tokens / 2),
        sum(one.usd for one in fixed) + min(usd, budget.usd / 2),
    )


# A host's own limits, such as daily caps, which hold beside a run's budget.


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
    return call.tokens + call.margin, (call.usd or 0) + _margin_usd(call, model)


def shortened(calls: Sequence[Call], left: Shortfall) -> list[Call]:
    """Cuts each call's answer to what an equal share pays for. Raises `left` if one would be too short to use."""
    shorter = []
    for call in calls:
        tokens, usd = at_most(call.started, call.model)
        excess = tokens - left.tokens / len(calls)
        if each := call.model.price_at(tokens).of(Usage(0, 1)):
            excess = max(excess, (usd - left.usd / len(calls)) / each)
        shorter.append(call.with_output(call.reserved.output_tokens - int(excess) - 1) if excess > 0 else call)
        if shorter[-1].reserved.output_tokens < min(call.reserved.output_tokens, _LEAST_OUTPUT):
            raise left
    if shorter == calls:
        raise left
    return shorter
