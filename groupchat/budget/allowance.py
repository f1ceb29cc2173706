"""A host's own limits on calls, such as daily caps, which hold beside a run's budget."""

from collections.abc import Sequence
from dataclasses import replace

from groupchat import events as e
from groupchat.budget.reserving import Call, OverBudget
from groupchat.budget.room import Describe
from groupchat.models import ModelInfo, Usage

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
