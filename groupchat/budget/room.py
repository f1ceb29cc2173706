"""How much a prompt may hold, given the model's window and the budget, and how sources share their part of that."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate

from groupchat import events as e
from groupchat.budget.margins import MOST_PER_ESTIMATED
from groupchat.models import ModelError, ModelInfo, Usage, estimate_tokens
from groupchat.panel import Budget, Voice
from groupchat.prompting import rules
from groupchat.sources.views import sources_of
from groupchat.state import Phase, Run, State, is_long
from groupchat.state.steps import Ask
from groupchat.tools import Granted, Toolbox
from groupchat.verdict.plan import closing_voices

Describe = Callable[[str | None], ModelInfo]

CLOSING_OUTPUT = 500
FOR_READING = 0.5
"""Descriptions and notes may take a run's spending up to this share of its budget."""
TOPIC_IN_NOTES = 300
"""The fewest tokens that the topic gets in a call for notes."""

_UNPRICED_TOKENS = 100_000
_TASK_ALLOWANCE = 800
_CALLS_PER_BUDGET = 12
"""A long thread is cut so that the budget pays for this many prompts, but never below `_USEFUL_ROOM`."""
_USEFUL_ROOM = 3000
_A_TURN = 200
_AROUND_A_CALL = 900
"""The rules, a task and an answer, as they usually are."""
_AROUND_A_SOURCE = 30
_ABOUT_A_SHORTENED_ONE = 80
_LEAST_SHARE = 250
_REAL_PER_ESTIMATED = 0.75
_LARGEST_PART = 24_000
"""Models pass over more of a longer one."""


def budget_of(run: Run, describe: Describe) -> Budget:
    budget = run.panel.budget
    cap = budget.unpriced_tokens or _UNPRICED_TOKENS
    if cap >= budget.tokens or all(model.price or model.is_on_this_machine for _, model in _seats(run, describe)):
        return budget
    return budget.model_copy(update={"tokens": cap})


def _seats(run: Run, describe: Describe) -> list[tuple[Voice, ModelInfo]]:
    seats: list[tuple[Voice, ModelInfo]] = [(agent, describe(agent.model)) for agent in run.panel.personas]
    with suppress(ModelError):  # A panel that never calls its moderator needs no model for it.
        seats.append((run.panel.moderator, describe(run.panel.moderator.model)))
    return seats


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


def _longest_prompt(run: Run, voice: Voice, model: ModelInfo) -> int:
    """A prompt stays below a dearer tier. Even its worst case does, unless half of the budget pays for that."""
    answer = longest_answer(voice, model)
    limits = [model.context_tokens - answer, run.calls.prompt_limit]
    for start in filter(None, model.tiers):
        paid_for = run.panel.budget.usd / 2 / model.tiers[start].of(Usage(1))
        limits.append(int(max(start, paid_for)) // MOST_PER_ESTIMATED - answer)
        limits.append(start * 2 // 3)  # A table of figures has more tokens than we estimate.
    return min(limit for limit in limits if limit is not None)


def _window(run: Run, voice: Voice, model: ModelInfo, granted: Granted, task: str = "") -> int:
    """What the sources and the talk may take together."""
    fixed = max(overhead(run, task), estimate_tokens(rules.system(run)) + _TASK_ALLOWANCE)
    fixed += sum(estimate_tokens(repr(tool.spec)) for tool in granted.tools.values())
    return _longest_prompt(run, voice, model) - fixed


def for_talk(run: Run, ask: Ask, model: ModelInfo, granted: Granted, budget: Budget, sources: int) -> int:
    """The room for the talk. It is the same for all speakers on a model, all run long, so that they share a prefix."""
    whole = affordable(budget.tokens, budget.usd, model)
    calls = min(_CALLS_PER_BUDGET, run.panel.max_turns + len(closing_voices(run)) + 1)
    paid_for = max(whole / calls - sources, min(_USEFUL_ROOM, whole / 3))
    return int(min(_window(run, ask.voice, model, granted, ask.task) - sources, paid_for))


def allot(state: State, run: Run, basis: str, describe: Describe, toolbox: Toolbox) -> e.Allotted:
    """Every speaker gets the same, so the smallest window and the dearest model decide."""
    # The latest first, and previews and the like last.
    ranked = sorted(sources_of(state, run), key=lambda source: not source.is_inline)[::-1]
    sizes = {source.id: source.tokens + _AROUND_A_SOURCE for source in ranked if source.text}
    budget, spent, total = budget_of(run, describe), run.spent, sum(sizes.values())
    seats = _seats(run, describe)
    window = min(_window(run, voice, model, toolbox.granted(getattr(voice, "tools", ()))) for voice, model in seats)
    window -= min(window // 2, _USEFUL_ROOM + estimate_tokens(run.opened.text + run.opened.brief))
    whole = min(affordable(budget.tokens, budget.usd, model) for _, model in seats)
    left = min(affordable(budget.tokens - spent.tokens, budget.usd - spent.usd, model) for _, model in seats)
    overestimate = sum(state.material.overestimate.get(id_, 0) for id_ in sizes)
    if total <= min(window, _paid_for(state, run, left, overestimate)):
        return e.Allotted(basis=basis)
    for_notes = max(0, min(total * 1.2, left - whole * (1 - FOR_READING)))
    paid_for = _paid_for(state, run, left - for_notes)
    chair = run.panel.moderator
    part = min(_LARGEST_PART, whole / 10, _longest_prompt(run, chair, describe(chair.model)) * 0.7 - TOPIC_IN_NOTES)
    return e.Allotted(
        basis=basis,
        shares=_shares(sizes, max(0, min(window, paid_for))),
        part=max(TOPIC_IN_NOTES, int(part)),
        limited_by="window" if total > window else "budget",
    )


def _paid_for(state: State, run: Run, tokens: float, overestimate: int = 0) -> int:
    """The sources that `tokens` pay for in each of the calls to come.

    The next turn and the closing must pass the budget at our estimate, which errs high. The rest is planned at less.
    The first call must also pass it alone at a token a byte, less what is known to be `overestimate`.
    """
    turns = 0 if run.phase is Phase.CLOSING else max(1, run.last_turn - run.talk.turns)
    closing = len(closing_voices(run))
    certain = min(turns, len(run.talk.openers) + 1) + closing
    calls = max(1, certain, min(_CALLS_PER_BUDGET, turns + closing) * _REAL_PER_ESTIMATED)
    said = sum(entry.tokens for entry in state.entries if not is_long(entry, run)) + estimate_tokens(run.opened.brief)
    each = min(tokens / calls, (tokens + overestimate) / MOST_PER_ESTIMATED)
    return int(each - _AROUND_A_CALL - min(_USEFUL_ROOM, said + turns * _A_TURN / 2))


def _shares(sizes: Mapping[str, int], room: int) -> dict[str, int]:
    """An even share for each source that is larger than one. What the smaller ones leave goes to the others.

    If there are too many for a share to be of use, the last get none.
    """
    needed = accumulate(min(size, _LEAST_SHARE) for size in sizes.values())
    shut_out = {id_: 0 for id_, total in zip(sizes, needed, strict=True) if total > room}
    waiting = sorted((id_ for id_ in sizes if id_ not in shut_out), key=sizes.__getitem__, reverse=True)
    while waiting and sizes[waiting[-1]] <= room // len(waiting):
        room -= sizes[waiting.pop()]
    return shut_out | {id_: room // len(waiting) - _AROUND_A_SOURCE - _ABOUT_A_SHORTENED_ONE for id_ in waiting}
