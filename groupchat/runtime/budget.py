"""The budget, which every model call must pass: fit the prompt, then reserve the call's worst case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from groupchat import events as e
from groupchat.flow.closing import calls_needed
from groupchat.models import ModelInfo, Request, Usage, estimate_tokens
from groupchat.state import Phase, Run, State
from groupchat.state.steps import Ask
from groupchat.text import context, prompts, words
from groupchat.tools import Granted, Toolbox

Describe = Callable[[str | None], ModelInfo]

_LEAST_OUTPUT = 150
_CLOSING_OUTPUT = 500
_TASK_ALLOWANCE = 800
_LEAST_ROOM = 200
_CALLS_PER_BUDGET = 12
"""A long thread is cut so that the budget pays for this many prompts, but never below `_USEFUL_ROOM`."""
_USEFUL_ROOM = 3000


class OverBudget(Exception):
    """A call would pass a cap. The message says which, to people."""


@dataclass(frozen=True)
class Call:
    ask: Ask
    request: Request
    started: e.CallStarted


def admit(state: State, run: Run, asks: Sequence[Ask], describe: Describe, toolbox: Toolbox) -> list[Call]:
    """Lets the whole batch through, each call with an equal share of what is left, or none of it."""
    budget, spent = run.panel.budget, run.spent
    closing = run.phase is Phase.CLOSING
    calls = []
    for number, ask in enumerate(asks, state.length):
        model = describe(ask.voice.model)
        shares = len(asks) + ask.followed_by
        tokens, usd = float(budget.tokens - spent.tokens), budget.usd - spent.usd
        granted = toolbox.granted(ask.tools)
        room = _room(run, ask, model, granted)
        if closing:
            # A closing on a shortened transcript is better than none.
            fixed = _overhead(run, ask) + _least_output(run, model)
            room = min(room, int(_affordable(tokens / shares, usd / shares, model) / _scale(run)) - fixed)
        prompt = context.view(state, run, ask, granted, max(room, _LEAST_ROOM))
        size = int(prompt.tokens * _scale(run))
        if not closing:
            kept_tokens, kept_usd = _kept_for_closing(run, size, describe)
            tokens, usd = tokens - kept_tokens, usd - kept_usd
        output = _output_within(run, ask, model, size, tokens / shares, usd / shares)
        calls.append(_call(number, ask, model, prompt, Usage(size, output)))
    return calls


def _output_within(run: Run, ask: Ask, model: ModelInfo, size: int, tokens: float, usd: float) -> int:
    """The longest answer to a prompt of this size that `tokens` and `usd` pay for. Raises if it is too short to use."""
    longest = _longest(ask, model)
    by_tokens = min(longest, int(tokens) - size)
    by_money = longest
    if model.price:
        left = usd - model.price.of(Usage(size))
        if each := model.price.of(Usage(0, 1)):
            by_money = min(longest, int(left / each))
        elif left < 0:
            by_money = 0
    least = _least_output(run, model)
    if run.phase is Phase.CLOSING:
        least = _LEAST_OUTPUT  # A short closing is better than none, however long the last turn was.
    if min(by_tokens, by_money) >= min(longest, least):
        return min(by_tokens, by_money)
    budget = run.panel.budget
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
    )
    return Call(ask, request, started)


def _longest(ask: Ask, model: ModelInfo) -> int:
    return min(ask.voice.max_tokens or model.max_output_tokens, model.context_tokens // 2)


def _overhead(run: Run, ask: Ask) -> int:
    return estimate_tokens(prompts.system(run) + ask.task) + 50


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


def _affordable(tokens: float, usd: float, model: ModelInfo) -> float:
    """The prompt size, plus an answer, that this much pays for."""
    each = model.price.of(Usage(1)) if model.price else 0
    if not model.price or not each:
        return tokens
    return min(tokens, (usd - model.price.of(Usage(0, _CLOSING_OUTPUT))) / each + _CLOSING_OUTPUT)


def _room(run: Run, ask: Ask, model: ModelInfo, granted: Granted) -> int:
    """The same for every speaker on a model and through the whole run, or the shared prefix would not be."""
    overhead = max(_overhead(run, ask), estimate_tokens(prompts.system(run)) + _TASK_ALLOWANCE)
    overhead += sum(estimate_tokens(repr(tool.spec)) for tool in granted.tools.values())
    window = model.context_tokens - _longest(ask, model) - overhead
    whole = _affordable(run.panel.budget.tokens, run.panel.budget.usd, model)
    calls = min(_CALLS_PER_BUDGET, run.panel.max_turns + calls_needed(run.panel) + 1)
    return int(min(window, max(whole / calls, min(_USEFUL_ROOM, whole / 3)))) >> run.calls.context_halvings


def _kept_for_closing(run: Run, size: int, describe: Describe) -> tuple[float, float]:
    """Never more than half the budget: a closing can make do with less, but needs some talk to close."""
    panel = run.panel
    voices = [panel.moderator, panel.moderator, *panel.personas][: calls_needed(panel)]
    output = max(_CLOSING_OUTPUT, _last_output(run))
    one = Usage(size + output, output)
    prices = [describe(voice.model).price for voice in voices]
    usd = sum(price.of(one) for price in prices if price)
    return min(one.tokens * len(voices), panel.budget.tokens / 2), min(usd, panel.budget.usd / 2)
