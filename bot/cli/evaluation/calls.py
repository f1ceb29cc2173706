"""One model call outside a discussion, retried as a discussion's calls are."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from groupchat import Fault, ModelError, Models, clock
from groupchat import events as e
from groupchat.answers.cleaning import without_thinking
from groupchat.budget import thinking
from groupchat.cost import Spent
from groupchat.models import Request, Usage, estimate_tokens
from groupchat.retries import final_failure, next_try

FATAL = (Fault.KEY, Fault.MODEL, Fault.QUOTA)
"""Every later question would fail in the same way."""


@dataclass(frozen=True)
class Called:
    text: str
    spent: Spent
    error: str | None = None


async def call(models: Models, request: Request) -> Called:
    """Raises `ModelError` only for a fatal fault."""
    model = models.describe(request.model)
    price = model.price
    read = sum(map(estimate_tokens, (request.system, *request.transcript, request.task)))
    spent, seed = Spent(), secrets.randbits(32)
    faults: list[e.CallEnded] = []

    def charged(usage: Usage) -> Spent:
        return spent.plus(usage.tokens, price.of(usage) if price else None)

    while True:
        try:
            completion = await models.complete(request)
        except ModelError as error:
            if error.fault in FATAL:
                raise
            spent = charged(Usage(read if error.billed else 0))
            if not error.fault.transient:
                return Called("", spent, str(error))
            faults.append(_failed(len(faults), error))
            if (message := final_failure(faults)) is not None:
                return Called("", spent, message)
            await asyncio.sleep(next_try(faults, seed) - clock.now())
        else:
            spent = charged(completion.usage or Usage(read, estimate_tokens(completion.text)))
            if not thinking.used_up_its_cap(completion):
                return Called(without_thinking(completion.text).strip(), spent)
            cap = request.max_tokens
            message = thinking.reasoned_too_long(cap)
            faults.append(_failed(len(faults), ModelError(Fault.BROKEN, message)))
            request = replace(request, max_tokens=thinking.higher_cap(model, read, cap))
            if final_failure(faults) or not thinking.is_worth_buying(request.max_tokens, cap):
                return Called("", spent, message)


def _failed(number: int, error: ModelError) -> e.CallEnded:
    return e.CallEnded(
        at=clock.now(),
        call=number,
        fault=error.fault,
        message=str(error),
        retry_after=error.retry_after,
        outage=error.outage,
    )


def total(parts: Sequence[Spent]) -> Spent:
    return Spent(sum(p.tokens for p in parts), sum(p.usd for p in parts), any(p.unpriced for p in parts))
