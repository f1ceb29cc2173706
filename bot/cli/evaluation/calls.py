"""One model call outside a discussion, retried as a discussion's calls are."""

import asyncio
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace

from groupchat import Fault, ModelError, Models, clock
from groupchat import events as e
from groupchat.answers.cleaning import without_thinking
from groupchat.budget import thinking
from groupchat.cost import Spent
from groupchat.models import Request, Usage, estimate_tokens
from groupchat.retries import final_failure, next_try

FATAL = (Fault.KEY, Fault.MODEL, Fault.QUOTA)
"""The faults that end an evaluation, because every later question would fail in the same way."""


@dataclass(frozen=True)
class Reply:
    """A model's text and what it cost to get, retries included. After an error, the text is empty."""

    text: str
    spent: Spent
    error: str | None = None


async def call(models: Models, request: Request) -> Reply:
    """Makes the call, and tries again by the engine's rules. Raises `ModelError` only for a fatal fault."""
    model = models.describe(request.model)
    prompt_tokens = sum(map(estimate_tokens, (request.system, *request.transcript, request.task)))
    spent, seed = Spent(), secrets.randbits(32)
    faults: list[e.CallEnded] = []

    def charged(usage: Usage) -> Spent:
        return spent.plus(usage.tokens, model.price.of(usage) if model.price else None)

    while True:
        try:
            completion = await models.complete(request)
        except ModelError as error:
            if error.fault in FATAL:
                raise
            spent = charged(Usage(prompt_tokens if error.billed else 0))
            faults.append(_failed(len(faults), error))
            message = final_failure(faults) if error.fault.transient else str(error)
            if message is not None:
                return Reply("", spent, message)
            await asyncio.sleep(next_try(faults, seed) - clock.now())
        else:
            spent = charged(completion.usage or Usage(prompt_tokens, estimate_tokens(completion.text)))
            if not thinking.used_up_its_cap(completion):
                return Reply(without_thinking(completion.text).strip(), spent)
            cap = request.max_tokens
            message = thinking.reasoned_too_long(cap)
            faults.append(_failed(len(faults), ModelError(Fault.BROKEN, message)))
            request = replace(request, max_tokens=thinking.higher_cap(model, prompt_tokens, cap))
            if final_failure(faults) or not thinking.is_worth_buying(request.max_tokens, cap):
                return Reply("", spent, message)


def _failed(number: int, error: ModelError) -> e.CallEnded:
    return e.CallEnded(
        at=clock.now(),
        call=number,
        fault=error.fault,
        message=str(error),
        retry_after=error.retry_after,
        outage=error.outage,
    )


def total(replies: Iterable[Reply]) -> Spent:
    """Adds up what these replies cost."""
    parts = [reply.spent for reply in replies]
    return Spent(sum(p.tokens for p in parts), sum(p.usd for p in parts), any(p.unpriced for p in parts))
