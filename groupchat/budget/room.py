"""A run's budget, and how much a prompt may hold, given that and the model's window."""

from collections.abc import Callable
from contextlib import suppress

from groupchat.budget.margins import MOST_PER_ESTIMATED
from groupchat.cost import Spent
from groupchat.models import ModelError, ModelInfo, Usage, estimate_tokens
from groupchat.panel import Budget, Voice
from groupchat.prompting import rules
from groupchat.state import Run
from groupchat.state.steps import Ask
from groupchat.tools import Granted
from groupchat.verdict.plan import closing_voices

Describe = Callable[[str | None], ModelInfo]

CLOSING_OUTPUT = 500
TOPIC_IN_A_PART = 300
"""The fewest tokens that the topic gets in a call that looks through a part."""
USEFUL_TALK = 3000

_FOR_READING = 0.5
"""Describing pictures and looking through parts may take a run's spending up to this share of its budget."""
_UNPRICED_TOKENS = 100_000
_TASK_ALLOWANCE = 800
_CALLS_PER_BUDGET = 12
"""A long thread is cut so that the budget pays for this many prompts, but never below `USEFUL_TALK`."""


def own_budget(run: Run, describe: Describe) -> Budget:
    """The panel's budget, or the one that a person has agreed to for reading it all."""
    budget = run.panel.budget
    if agreed := run.setup.reads_all:
        return Budget(tokens=agreed.budget.tokens, usd=agreed.budget.usd or budget.usd)
    cap = budget.unpriced_tokens or _UNPRICED_TOKENS
    if cap >= budget.tokens or all(model.price or model.is_on_this_machine for _, model in seats(run, describe)):
        return budget
    return budget.model_copy(update={"tokens": cap})


def within(budget: Budget, limit: Spent | None) -> Budget:
    if limit is None:
        return budget
    return budget.model_copy(update={"tokens": min(budget.tokens, limit.tokens), "usd": min(budget.usd, limit.usd)})


def daily_limit(run: Run) -> Spent | None:
    return run.reading.allotted.daily_limit if run.reading.allotted else None


def budget_of(run: Run, describe: Describe) -> Budget:
    """A run with sources plans within what was left of the daily caps, so that it can still pay for its closing."""
    return within(own_budget(run, describe), daily_limit(run))


def for_reading(run: Run, budget: Budget) -> Spent:
    """How much of the budget may have been spent when reading stops."""
    if agreed := run.setup.reads_all:
        return agreed.for_reading
    return Spent(int(budget.tokens * _FOR_READING), budget.usd * _FOR_READING)


def seats(run: Run, describe: Describe) -> list[tuple[Voice, ModelInfo]]:
    seated: list[tuple[Voice, ModelInfo]] = [(agent, describe(agent.model)) for agent in run.panel.personas]
    with suppress(ModelError):  # A panel that never calls its moderator needs no model for it.
        seated.append((run.panel.moderator, describe(run.panel.moderator.model)))
    return seated


def longest_answer(voice: Voice, model: ModelInfo) -> int:
    return min(voice.max_tokens or model.max_output_tokens, model.context_tokens // 2)


def overhead(run: Run, task: str) -> int:
    return estimate_tokens(rules.system(run) + task) + 50


def affordable(tokens: float, usd: float, model: ModelInfo) -> float:
    """The prompt size, plus an answer, that this much pays for."""
    price = model.price_at(0)
    if not (each := price.of(Usage(1))):
        return tokens
    return min(tokens, (usd - price.of(Usage(0, CLOSING_OUTPUT))) / each + CLOSING_OUTPUT)


def longest_prompt(run: Run, voice: Voice, model: ModelInfo) -> int:
    """A prompt stays below a dearer tier. Even its worst case does, unless half of the budget pays for that."""
    answer = longest_answer(voice, model)
    limits = [model.context_tokens - answer, run.calls.prompt_limit]
    for start in filter(None, model.tiers):
        paid_for = run.panel.budget.usd / 2 / model.tiers[start].of(Usage(1))
        limits.append(int(max(start, paid_for)) // MOST_PER_ESTIMATED - answer)
        limits.append(start * 2 // 3)  # A table of figures has more tokens than we estimate.
    return min(limit for limit in limits if limit is not None)


def window(run: Run, voice: Voice, model: ModelInfo, granted: Granted, task: str = "") -> int:
    """What the sources and the talk may take together."""
    fixed = max(overhead(run, task), estimate_tokens(rules.system(run)) + _TASK_ALLOWANCE)
    fixed += sum(estimate_tokens(repr(tool.spec)) for tool in granted.tools.values())
    return longest_prompt(run, voice, model) - fixed


def for_talk(run: Run, ask: Ask, model: ModelInfo, granted: Granted, budget: Budget, sources: int) -> int:
    """The room for the talk. It is the same for all speakers on a model, all run long, so that they share a prefix."""
    whole = affordable(budget.tokens, budget.usd, model)
    calls = min(_CALLS_PER_BUDGET, run.panel.max_turns + len(closing_voices(run)) + 1)
    paid_for = max(whole / calls - sources, min(USEFUL_TALK, whole / 3))
    return int(min(window(run, ask.voice, model, granted, ask.task) - sources, paid_for))


def caches(run: Run, model: ModelInfo) -> bool:
    return model.caches or model.name in run.calls.caching


def usual_cost(run: Run, model: ModelInfo, sources: int) -> Spent:
    """What sources of this estimated size are likely to cost in a call, once an earlier call has had them."""
    counted = int(sources * run.calls.density)
    usage = Usage(counted, cached_tokens=counted if caches(run, model) else 0, cache_write_tokens=0)
    return Spent(counted, model.price_at(counted).of(usage))
