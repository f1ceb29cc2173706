"""Looks up what a model costs and how much it can read, in its provider's listing and the table in genai-prices."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, Field

from groupchat import clock
from groupchat.models.datatypes import Usage
from groupchat.models.dialect import Dialect, Feature
from groupchat.models.lenient import fields_of, number_in, objects_in
from groupchat.models.profiles import PROFILES
from groupchat.models.provider import Provider, dialect_of, is_loopback

if TYPE_CHECKING:
    from genai_prices import types as listed

_MAX_OUTPUT_TOKENS = 4096
# Nobody can host these themselves, so an unknown endpoint that serves one is a gateway to its maker.
_CLOSED_WEIGHTS = re.compile(r"gpt-\d|o\d(-|$)|claude-|gemini-")
_OLLAMA_CLOUD = re.compile(r"[:-]cloud$", re.IGNORECASE)
_CACHE_WRITE, _HOUR_WRITE = 1.25, 2
"""The usual prices of a write to the cache, and of one that lasts an hour, as multiples of the input price."""
_WINDOW_FIELDS = (
    "n_ctx",
    "max_model_len",
    "max_input_tokens",
    "max_context_length",
    "context_length",
    "context_window",
)
"""The context size at llama.cpp, vLLM, Claude, Mistral, OpenRouter and Groq. `n_ctx_train` is seldom allowed."""


class Price(BaseModel):
    """A model's price, in dollars per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    """The price of input that is written to the provider's cache. None means 1.25 times `input`, if it reports any."""

    def of(self, usage: Usage) -> float:
        cached = min(usage.cached_tokens, usage.input_tokens)
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = usage.input_tokens - cached
        written = fresh if usage.cache_write_tokens is None else min(fresh, usage.cache_write_tokens)
        write_rate = max(self.input, self.cache_write or 0)
        surcharge = written * (write_rate - self.input)
        surcharge += usage.hour_write_tokens * max(0, self.input * _HOUR_WRITE - write_rate)
        return (fresh * self.input + surcharge + cached * cached_rate + usage.output_tokens * self.output) / 1_000_000


@dataclass(frozen=True)
class ModelInfo:
    """A model's price and limits, as far as they are known."""

    name: str
    price: Price | None
    """None is unknown, which is never the same as free."""
    context_tokens: int
    max_output_tokens: int
    self_hosted: bool = False
    tiers: Mapping[int, Price] = field(default_factory=dict, compare=False)
    """The price of a prompt of over each number of tokens. Each has a rate for cache writes."""
    window_is_known: bool = field(default=True, compare=False)
    """False if the provider itself may know better."""
    model: str = field(default="", compare=False)
    """The name that its `provider` knows it by."""
    provider: Provider | None = field(default=None, compare=False, repr=False)
    caches: bool = field(default=False, compare=False)
    """It has read a prompt from its cache since this process began."""

    def price_at(self, prompt_tokens: int) -> Price:
        """Returns the price that holds for a prompt of this size. An unknown one counts as zero."""
        start = max((start for start in self.tiers if start < prompt_tokens), default=0)
        return self.tiers.get(start) or self.price or Price(input=0, output=0)

    def cost(self, usage: Usage) -> float | None:
        """Returns what a call is charged. Unreported writes to the cache count only if we asked for them."""
        if usage.usd or not self.price:
            return usage.usd
        dialect = dialect_of(self.provider, self.model) if self.provider else Dialect()
        if not (self.price.cache_write and dialect.features & {Feature.CACHE_BREAKPOINTS, Feature.CACHE_MARKS}):
            usage = replace(usage, cache_write_tokens=usage.cache_write_tokens or 0)
        return self.price_at(usage.input_tokens).of(usage)

    def discount(self, usage: Usage) -> int:
        """Returns how many fewer tokens a call counts as, if cached ones count at their share of the price."""
        price = self.price_at(usage.input_tokens)
        if price.cached_input is None or price.cached_input >= price.input:
            return 0
        return int(min(usage.cached_tokens, usage.input_tokens) * (1 - price.cached_input / price.input))

    @property
    def is_on_this_machine(self) -> bool:
        """Whether its address is loopback, and nothing shows that the server there passes its calls on."""
        if not (self.provider and is_loopback(self.provider.base_url)) or PROFILES[self.provider.profile].catalog:
            return False
        return not _OLLAMA_CLOUD.search(self.model) and (self.self_hosted or not _CLOSED_WEIGHTS.match(self.model))


def look_up(name: str, model: str, provider: Provider, price: Price | None, advertised: int | None) -> ModelInfo:
    """Describes a model from the operator's settings, else the provider's word, the table or a cautious default."""
    profile, real = PROFILES[provider.profile], provider.deployments.get(model, model)
    context, tiers = provider.context_tokens or advertised, {0: price} if price else {}
    is_known = bool(context)
    if not (price and context) and (entry := _listed_model(real, provider)):
        tiers = tiers or _listed_prices(entry)
        context = context or entry.context_window
        is_known = is_known or bool(context and profile.catalog)
    context = context or profile.context_tokens
    output = provider.max_output_tokens or max(1, min(_MAX_OUTPUT_TOKENS, context // 4))
    complete = {start: _with_cache_write(each, provider) for start, each in tiers.items()}
    return ModelInfo(name, tiers.get(0), context, output, profile.self_hosted, complete, is_known, model, provider)


def _with_cache_write(price: Price, provider: Provider) -> Price:
    rate = price.input * _CACHE_WRITE if price.cache_write is None else price.cache_write
    if fields_of(provider.extra_body.get("cache_control")).get("ttl") == "1h":
        rate = max(rate, price.input * _HOUR_WRITE)
    return price.model_copy(update={"cache_write": rate})


def _listed_model(model: str, provider: Provider) -> "listed.ModelInfo | None":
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


def _listed_prices(entry: "listed.ModelInfo") -> dict[int, Price]:
    """Returns today's price of a prompt of over each number of tokens."""
    prices = vars(entry.get_prices(datetime.fromtimestamp(clock.now(), UTC)))

    def rate(unit: str, start: int) -> Any:
        value = prices.get(f"{unit}_mtok")
        reached = [tier.price for tier in getattr(value, "tiers", ()) if tier.start <= start]
        return reached[-1] if reached else getattr(value, "base", value)

    tiers = {}
    for start in (0, *(tier.start for tier in getattr(prices.get("input_mtok"), "tiers", ()))):
        fresh, output, read, write = (rate(unit, start) for unit in ("input", "output", "cache_read", "cache_write"))
        if fresh is not None and output is not None:
            tiers[start] = Price(input=fresh, output=output, cached_input=read, cache_write=write or fresh)
    return tiers


@dataclass(frozen=True)
class Listing:
    windows: Mapping[str, int] = field(default_factory=dict)
    """The context size of each model, by its name in lower case. Zero if none is given."""
    is_complete: bool = False

    @classmethod
    def read(cls, document: dict[str, Any]) -> Self:
        match document:
            case {"data": list(models)}:
                windows = {str(each.get("id")).lower(): _window(each) for each in objects_in(models)}
                return cls(windows, is_complete=not document.get("has_more"))
            case {"object": "list", "data": None}:
                return cls(is_complete=True)  # An Ollama that has pulled nothing yet.
        return cls()

    def lacks(self, model: str) -> bool:
        return self.is_complete and self.windows.keys().isdisjoint((model.lower(), f"{model.lower()}:latest"))

    def window_of(self, model: str) -> int | None:
        """Returns a model's context size. A server with one model answers with it, whatever name is asked for."""
        only = next(iter(self.windows.values())) if len(self.windows) == 1 and self.is_complete else 0
        return self.windows.get(model.lower(), only) or None


def _window(model: dict[str, Any]) -> int:
    sizes = (int(number_in(holder, name)) for holder in (model.get("meta"), model) for name in _WINDOW_FIELDS)
    return next(filter(None, sizes), 0)
