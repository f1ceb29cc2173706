"""Gets the one secret that a provider was given: a key, a variable's value or a token from Entra ID."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from groupchat.models.faults import FaultMessage, ProviderError
from groupchat.models.provider import Provider

_AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"


class Credentials:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._identity: Any = None
        self._fetch_token: Callable[[], Awaitable[str]] | None = None

    async def key(self) -> str | None:
        provider = self._provider
        if provider.entra_id:
            return await self._entra_token()
        if provider.api_key_env:
            key = os.environ.get(provider.api_key_env, "").strip()
            if not key:
                raise ProviderError(FaultMessage.KEY_UNSET)
        else:
            key = provider.api_key.get_secret_value().strip() if provider.api_key else ""
        if not (key.isascii() and key.isprintable()):
            raise ProviderError(FaultMessage.KEY_MALFORMED)
        return key or None

    async def aclose(self) -> None:
        identity, self._identity, self._fetch_token = self._identity, None, None
        if identity is not None:
            await identity.close()

    async def _entra_token(self) -> str:
        try:
            if self._fetch_token is None:
                azure = import_module("azure.identity.aio")
                self._identity = azure.DefaultAzureCredential()
                self._fetch_token = azure.get_bearer_token_provider(self._identity, _AZURE_SCOPE)
            async with asyncio.timeout(self._provider.timeout_seconds):
                return await self._fetch_token()
        except ImportError:
            raise ProviderError(FaultMessage.NO_EXTRA, name="azure") from None
        except Exception:
            # Each credential in Azure's chain fails in its own way, and its words may name secrets.
            raise ProviderError(FaultMessage.NO_ENTRA_TOKEN) from None
