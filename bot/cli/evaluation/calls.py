"""One model call outside a discussion, retried as a discussion's calls are."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from groupchat import Fault, ModelError, Models
from groupchat.host import Request, Spent, Usage, estimate_tokens, retry_delay, without_thinking

FATAL = (Fault.KEY, Fault.MODEL, Fault.QUOTA)
"""Every later question would fail in the same way."""


@dataclass(frozen=True)
class Called:
    text: str
    spent: Spent
    error: str | None = None


async def call(models: Models, request: Request) -> Called:
    """Raises `ModelError` only for a fatal fault."""
    price = models.describe(request.model).price
    read = sum(map(estimate_tokens, (request.system, *request.transcript, request.task)))
    spent, attempts = Spent(), 0

    def charged(usage: Usage) -> Spent:
        return spent.plus(usage.tokens, price.of(usage) if price else None)

    while True:
        attempts += 1
        try:
            completion = await models.complete(request)
        except ModelError as error:
            if error.fault in FATAL:
                raise
            spent = charged(Usage(read if error.billed else 0))
            if not error.fault.transient or (delay := retry_delay(attempts, error.retry_after)) is None:
                return Called("", spent, str(error))
            await asyncio.sleep(delay)
        else:
            spent = charged(completion.usage or Usage(read, estimate_tokens(completion.text)))
            return Called(without_thinking(completion.text).strip(), spent)


def total(parts: Sequence[Spent]) -> Spent:
    return Spent(sum(p.tokens for p in parts), sum(p.usd for p in parts), any(p.unpriced for p in parts))
