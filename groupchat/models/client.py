"""Puts every model that a panel can name behind one object."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Self

from groupchat.models.catalog import ModelInfo, Price, look_up
from groupchat.models.datatypes import Completion, Fault, ModelError, Request, shows_caching
from groupchat.models.endpoint import Endpoint
from groupchat.models.environment import default_provider
from groupchat.models.profiles import PROFILES
from groupchat.models.provider import Provider


class Models:
    """Calls language models, at one provider or several.

    A name is `MODEL` on the default provider, or `PROVIDER:MODEL` for one of `providers`. A name of None means the
    `default` model. `prices` is keyed by either form of the name.
    """

    def __init__(
        self,
        default: str | None = None,
        provider: Provider | None = None,
        *,
        providers: Mapping[str, Provider] = {},
        prices: Mapping[str, Price] = {},
    ) -> None:
        self.default = default or (PROFILES[provider.profile].default_model if provider else None)
        self._endpoints: dict[str | None, Endpoint] = {name: Endpoint(named, name) for name, named in providers.items()}
        if provider is not None:
            self._endpoints[None] = Endpoint(provider, None)
        self._prices = dict(prices)
        self._described: dict[tuple[str, int | None], ModelInfo] = {}
        self._caching: set[str] = set()

    @classmethod
    def from_env(cls) -> Self:
        """Reads ROUNDTABLE_MODEL, and the API_KEY and BASE_URL of OPENAI or ANTHROPIC. An empty one counts as unset."""
        return cls(os.environ.get("ROUNDTABLE_MODEL", "").strip(), default_provider(os.environ))

    def describe(self, name: str | None = None) -> ModelInfo:
        """Returns a model's `price`, `context_tokens` and `max_output_tokens`, as far as they are known."""
        name, endpoint, model = self._resolve(name)
        advertised = endpoint.listing.window_of(model)
        if (name, advertised) not in self._described:
            keys = (name, model, endpoint.provider.deployments.get(model))
            price = next((self._prices[key] for key in keys if key in self._prices), None)
            self._described[name, advertised] = look_up(name, model, endpoint.provider, price, advertised)
        if name in self._caching and not self._described[name, advertised].caches:
            self._described[name, advertised] = replace(self._described[name, advertised], caches=True)
        return self._described[name, advertised]

    async def complete(self, request: Request, on_delta: Callable[[str], None] | None = None) -> Completion:
        """Streams one answer, or raises `ModelError`. Cancelling closes the request.

        Nothing that may have been billed is sent twice: retries belong to the caller, who holds the budget.
        """
        name, endpoint, model = self._resolve(request.model)
        completion = await endpoint.complete(model, request, on_delta)
        if completion.usage and shows_caching(completion.usage.cached_tokens):
            self._caching.add(name)
        return completion

    async def probe(self, name: str | None = None) -> None:
        """Raises `ModelError` if calls to this model are sure to fail. Costs no tokens."""
        _, endpoint, model = self._resolve(name)
        await endpoint.probe(model)

    def warm(self) -> None:
        """Pays now for the imports that would otherwise stall the event loop during the first call."""
        for endpoint in self._endpoints.values():
            endpoint.warm()
        with suppress(ModelError):
            self.describe()

    async def aclose(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _resolve(self, name: str | None) -> tuple[str, Endpoint, str]:
        name = name or self.default
        if name is None:
            fix = "Set ROUNDTABLE_MODEL"
            if not self._endpoints:
                fix = "Set OPENAI_API_KEY or ANTHROPIC_API_KEY, or OPENAI_BASE_URL and ROUNDTABLE_MODEL"
            raise ModelError(Fault.MODEL, f"No model is configured. {fix}.")
        prefix, _, model = name.partition(":")
        if model and prefix in self._endpoints:
            return name, self._endpoints[prefix], model
        if None not in self._endpoints:
            raise ModelError(
                Fault.MODEL,
                f"No provider is configured for {name}. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL, "
                "or write PROVIDER:MODEL for one in ROUNDTABLE_CONFIG.",
            )
        return name, self._endpoints[None], name


def asking_for_windows(models: Models, names: Iterable[str | None]) -> asyncio.Task[None] | None:
    """Asks the providers for these models' context sizes, where unknown. Returns a request that is under way."""
    asking = None
    for name in names:
        with suppress(ModelError):  # Its first call says that the model is missing.
            if not models.describe(name).window_is_known:
                asking = models._resolve(name)[1].asking_for_listing() or asking
    return asking
