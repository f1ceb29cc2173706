"""A model's reasoning counts against its cap on output, and can use all of it. Only a higher cap cures that."""

from groupchat.answers.cleaning import without_thinking
from groupchat.models import Completion, ModelInfo

_RAISE = 4
_LEAST_RAISE = 1.5
_HIGHEST_CAP = 64_000
"""Providers refuse a cap above a model's own, which the catalog does not give."""


def used_up_its_cap(completion: Completion) -> bool:
    if not completion.cut_short or completion.tool_calls:
        return False
    return not without_thinking(completion.text, cut_short=True)


def higher_cap(model: ModelInfo, prompt_tokens: int, used_up: int) -> int:
    """What to allow a model whose reasoning has `used_up` this cap, as far as its window goes."""
    return min(used_up * _RAISE, _HIGHEST_CAP, model.context_tokens - prompt_tokens)


def is_worth_buying(cap: int, used_up: int) -> bool:
    return cap >= used_up * _LEAST_RAISE


def reasoned_too_long(cap: int) -> str:
    return f"{_used_up(cap)} Use a model that reasons less, or one that can write more."


def _used_up(cap: int) -> str:
    return f"The model spent all of its {cap:,} tokens on reasoning, and gave no answer."


def cannot_pay_for_reasoning(cap: int) -> str:
    return f"{_used_up(cap)} The budget does not pay for more: raise it, or use a model that reasons less."
