"""What a model costs and how much it can read, from the table that ships inside genai-prices."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

from groupchat.models.exchange import Usage
from groupchat.models.profiles import PROFILES
from groupchat.models.provider import Provider

if TYPE_CHECKING:
    from genai_prices import types as listed

_MAX_OUTPUT_TOKENS = 4096
# Nobody can host these themselves, so an unknown endpoint that serves one is a gateway to its maker.
_CLOSED_WEIGHTS = re.compile(r"gpt-\d|o\d(-|$)|claude-|gemini-")


class Price(BaseModel):
    """Dollars per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)

    def of(self, usage: Usage) -> float:
        cached = min(usage.cached_tokens, usage.input_tokens)
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = usage.input_tokens - cached
        return (fresh * self.input + cached * cached_rate + usage.output_tokens * self.output) / 1_000_000


@dataclass(frozen=True)
class ModelInfo:
    name: str
    price: Price | None
    """None is unknown, which is never the same as free."""
    context_tokens: int
    max_output_tokens: int
    self_hosted: bool = False
    priced_up_to: int | None = None
    """The longest prompt that `price` holds for, if a longer one costs more."""


def look_up(name: str, model: str, provider: Provider, price: Price | None) -> ModelInfo:
    """What the operator set comes first, then the table, then the profile's cautious defaults."""
    profile = PROFILES[provider.profile]
    context, priced_up_to = provider.context_tokens, None
    if not (price and context) and (entry := _entry(model, provider)):
        priced_up_to = None if price else _first_tier(entry)
        price = price or _price(entry, writes_cache=profile.dialect.cache_breakpoints)
        context = context or entry.context_window
    context = context or profile.context_tokens
    output = provider.max_output_tokens or max(1, min(_MAX_OUTPUT_TOKENS, context // 4))
    return ModelInfo(name, price, context, output, profile.self_hosted, priced_up_to)


def _entry(model: str, provider: Provider) -> "listed.ModelInfo | None":
    profile = PROFILES[provider.profile]
    if profile.self_hosted:
        return None
    sellers: list[tuple[str | None, str | None]] = []
    if profile.catalog:
        sellers.append((profile.catalog, None))
    else:
        if provider.base_url.startswith("https:"):
            sellers.append((None, provider.base_url))
        if _CLOSED_WEIGHTS.match(model):
            sellers.append((None, None))
    for seller, url in sellers:
        from genai_prices.data_snapshot import get_snapshot

        try:
            return get_snapshot().find_provider_model(model.removeprefix("models/"), None, seller, url)[1]
        except LookupError:
            continue
    return None


def _first_tier(entry: "listed.ModelInfo") -> int | None:
    tiers = getattr(vars(entry.get_prices(datetime.now(UTC))).get("input_mtok"), "tiers", ())
    return min((tier.start for tier in tiers), default=None)


def _price(entry: "listed.ModelInfo", *, writes_cache: bool) -> Price | None:
    prices = vars(entry.get_prices(datetime.now(UTC)))

    def rate(unit: str) -> float | None:
        value = prices.get(unit)
        return None if value is None else float(getattr(value, "base", value))

    fresh, output = rate("input_mtok"), rate("output_mtok")
    if fresh is None or output is None:
        return None
    if writes_cache:
        # Nearly all input that is not read from the cache is written to it, which costs more.
        fresh = max(fresh, rate("cache_write_mtok") or 0)
    return Price(input=fresh, output=output, cached_input=rate("cache_read_mtok"))
