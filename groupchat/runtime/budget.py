"""The budget, which every model call must pass: fit the prompt, then reserve the call's worst case."""

from collections.abc import Sequence
from dataclasses import dataclass

from groupchat import events as e
from groupchat.flow.closing import calls_needed
from groupchat.models import ModelInfo, Request, Usage
from groupchat.panel import Budget
from groupchat.panel.derive import voters_of
from groupchat.runtime import room, thinking
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Ask, Excerpt, SmallPrompt
from groupchat.text import context, source_words, words
from groupchat.tools import Toolbox

_LEAST_OUTPUT = 150
_LEAST_READING_OUTPUT = 1000
_LEAST_ROOM = 200
_LONGEST_SMALL_ANSWER = 2000
"""It is a few words, but a reasoning model thinks first."""
_FOR_A_SMALL_CALL = 0.25
"""Of what is left of the budget, so that the turn that it runs beside still has room."""


class OverBudget(Exception):
    """A call would pass a cap. The message says which, to people."""


@dataclass(frozen=True)
class Call:
    ask: Ask
    request: Request
    started: e.CallStarted


def admit(state: State, run: Run, asks: Sequence[Ask], describe: room.Describe, toolbox: Toolbox) -> list[Call]:
    """Lets the whole batch through, each call with an equal share of what is left, or none of it."""
    budget, spent = room.budget_of(run, describe), run.spent
    closing = run.phase is Phase.CLOSING
    shown = context.exhibits(state, run)
    sources = shown.tokens
    calls = []
    for number, ask in enumerate(asks, state.length):
        model = describe(ask.voice.model)
        shares = len(asks) + ask.followed_by
        tokens, usd = float(budget.tokens - spent.tokens), budget.usd - spent.usd
        granted = toolbox.granted(ask.tools)
        talk = room.for_talk(run, ask, model, granted, budget, sources)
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
        calls.append(_call(number, ask, model, prompt, Usage(size, output)))
    return calls


def admit_reading(state: State, run: Run, ask: Ask, excerpt: Excerpt, describe: room.Describe) -> Call:
    """Reading must leave enough of the budget for a discussion."""
    budget, model = room.budget_of(run, describe), describe(ask.voice.model)
    prompt = context.of_excerpt(state, run, ask, excerpt, max(room.TOPIC_IN_NOTES, model.context_tokens // 20))
    tokens, usd = budget.tokens * room.FOR_READING - run.spent.tokens, budget.usd * room.FOR_READING - run.spent.usd
    longest = _with_reasoning(run, model, prompt.tokens, room.longest_answer(ask.voice, model))
    output = min(_answers_within(model, longest, prompt.tokens, tokens, usd))
    _check_for_reasoning(run, ask, output)
    if output < min(longest, _LEAST_READING_OUTPUT):
        raise OverBudget(source_words.CANNOT_PAY)
    return _call(state.length, ask, model, prompt, Usage(prompt.tokens, output))


def admit_small(state: State, run: Run, ask: Ask, small: SmallPrompt, describe: room.Describe) -> Call:
    budget, model = room.budget_of(run, describe), describe(ask.voice.model)
    prompt = context.Prompt(small.system, (), f"{small.text}\n\n{context.frame('task', ask.task)}")
    tokens, usd = budget.tokens - run.spent.tokens, budget.usd - run.spent.usd
    longest = min(_LONGEST_SMALL_ANSWER, room.longest_answer(ask.voice, model))
    longest = _with_reasoning(run, model, prompt.tokens, longest)
    output = min(_answers_within(model, longest, prompt.tokens, tokens * _FOR_A_SMALL_CALL, usd * _FOR_A_SMALL_CALL))
    _check_for_reasoning(run, ask, output)
    if output < min(longest, _LEAST_OUTPUT):
        raise OverBudget(words.TOO_LITTLE_LEFT)
    return _call(state.length, ask, model, prompt, Usage(prompt.tokens, output))


def _with_reasoning(run: Run, model: ModelInfo, size: int, longest: int) -> int:
    return max(longest, thinking.higher_cap(model, size, run.calls.used_up.get(model.name, 0)))


def _check_for_reasoning(run: Run, ask: Ask, output: int) -> None:
    if (used_up := run.work.used_up(ask.key)) and not thinking.is_worth_buying(output, used_up):
        raise OverBudget(words.cannot_pay_for_reasoning(used_up))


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
    cap = f"{budget.tokens:,} tokens" if by_tokens <= by_money else words.dollars(budget.usd)
    raise OverBudget(f"This panel may spend {cap} a run.")


def _call(number: int, ask: Ask, model: ModelInfo, prompt: context.Prompt, worst: Usage) -> Call:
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
    panel = run.panel
    voices = [panel.moderator, panel.moderator, *voters_of(panel)][: calls_needed(panel)]
    prices = [price for voice in voices if (price := describe(voice.model).price)]
    output = max(room.CLOSING_OUTPUT, _last_output(run))
    fixed = Usage(sources if run.talk.turns else 0)
    rest = Usage(size - fixed.tokens + output, output)
    return (
        fixed.tokens * len(voices) + min(rest.tokens * len(voices), budget.tokens / 2),
        sum(price.of(fixed) for price in prices) + min(sum(price.of(rest) for price in prices), budget.usd / 2),
    )
