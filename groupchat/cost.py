"""What calls have cost, and how people read that."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Spent:
    tokens: int = 0
    usd: float = 0
    unpriced: bool = False
    """Some call had no known price, so `usd` is only part of the cost."""

    def plus(self, tokens: int, usd: float | None) -> "Spent":
        unpriced = self.unpriced or (usd is None and tokens > 0)
        return Spent(self.tokens + tokens, self.usd + (usd or 0), unpriced)


def dollars(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def cost(spent: Spent) -> str:
    if spent.unpriced:
        money = f"at least {dollars(spent.usd)}" if spent.usd else "cost unknown"
    else:
        money = dollars(spent.usd)
    return f"{spent.tokens:,} tokens · {money}"
