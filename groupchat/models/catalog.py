"""Looks up what a model costs and how much it can read, in its provider's listing and the table in genai-prices."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, Field

from groupchat import clock
from groupchat.models.datatypes import Usage
from groupchat.models.lenient import objects_in, token_count
from groupchat.models.profiles import PROFILES
from groupchat.models.provider import Provider

if TYPE_CHECKING:
    from genai_prices import types as listed

_MAX_OUTPUT_TOKENS = 4096
# Nobody can host these themselves, so an unknown endpoint that serves one is a gateway to its maker.
_CLOSED_WEIGHTS = re.compile(r"gpt-\d|o\d(-|$)|claude-|gemini-")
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
    """The price of input that is written to the provider's cache, where that costs more."""

    def of(self, usage: Usage) -> float:
        cached = min(usage.cached_tokens, usage.input_tokens)
        cached_rate = self.input if self.cached_input is None else self.cached_input
        fresh = usage.input_tokens - cached
        written = fresh if usage.cache_write_tokens is None else min(fresh, usage.cache_write_tokens)
        surcharge = written * max(0, (self.cache_write or 0) - self.input)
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
    priced_up_to: int | None = None
    """The longest prompt that `price` holds for, if a longer one costs more."""
    window_is_known: bool = field(default=True, compare=False)
    """False if the provider itself may know better."""
    model: str = field(default="", compare=False)
    """The name that its `provider` knows it by."""
    provider: Provider | None = field(default=None, compare=False, repr=False)


def look_up(name: str, model: str, provider: Provider, price: Price | None, advertised: int | None) -> ModelInfo:
    """Describes a model from the operator's settings, else the provider's word, the table or a cautious default."""
    profile, real = PROFILES[provider.profile], provider.deployments.get(model, model)
    context, priced_up_to = provider.context_tokens or advertised, None
    is_known = bool(context)
    if not (price and context) and (entry := _listed_model(real, provider)):
        dialect = profile.dialect_for(real)
        if price is None:
            price, priced_up_to = _listed_price(entry, writes_cache=dialect.cache_breakpoints or dialect.cache_marks)
        context = context or entry.context_window
        is_known = is_known or bool(context and profile.catalog)
    context = context or profile.context_tokens
    output = provider.max_output_tokens or max(1, min(_MAX_OUTPUT_TOKENS, context // 4))
    return ModelInfo(name, price, context, output, profile.self_hosted, priced_up_to, is_known, model, provider)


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


def _listed_price(entry: "listed.ModelInfo", *, writes_cache: bool) -> tuple[Price | None, int | None]:
    """Returns today's price of a short prompt, and the number of tokens at which a dearer tier begins."""
    prices = vars(entry.get_prices(datetime.fromtimestamp(clock.now(), UTC)))
    dearer_from = min((tier.start for tier in getattr(prices.get("input_mtok"), "tiers", ())), default=None)

    def rate(unit: str) -> float | None:
        value = prices.get(unit)
        return None if value is None else float(getattr(value, "base", value))

    fresh, output = rate("input_mtok"), rate("output_mtok")
    if fresh is None or output is None:
        return None, dearer_from
    write = rate("cache_write_mtok") if writes_cache else None
    return Price(input=fresh, output=output, cached_input=rate("cache_read_mtok"), cache_write=write), dearer_from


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
    sizes = (token_count(holder, name) for holder in (model.get("meta"), model) for name in _WINDOW_FIELDS)
    return next(filter(None, sizes), 0)
