"""Reads from the environment: the default provider, a key, and each `${NAME}` in a provider's settings."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from pydantic import SecretStr, ValidationError

from groupchat.models.datatypes import Fault, ModelError
from groupchat.models.faults import FaultMessage, ProviderError
from groupchat.models.provider import Provider

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"


def default_provider(variables: Mapping[str, str]) -> Provider | None:
    """Returns the provider that the variables name. With both keys it is OpenAI, unless the model is a Claude."""

    def value(name: str) -> str:
        return variables.get(name, "").strip()

    key, url = value("OPENAI_API_KEY"), value("OPENAI_BASE_URL")
    wants_claude = not key or value("ROUNDTABLE_MODEL").startswith("claude-")
    on_anthropic = value("ANTHROPIC_API_KEY") and wants_claude and not url
    try:
        if on_anthropic:
            return Provider(profile="anthropic", base_url=value("ANTHROPIC_BASE_URL"), api_key_env="ANTHROPIC_API_KEY")
        if key or url:
            return Provider(base_url=url, api_key=SecretStr(key) if key else None)
    except ValidationError:
        name = "ANTHROPIC_BASE_URL" if on_anthropic else "OPENAI_BASE_URL"
        fault = f"{name} must be an http or https URL with no password or query, such as https://llm.example.com/v1."
        raise ModelError(Fault.REJECTED, fault) from None
    return None


class Unset(LookupError):
    """A variable is missing or empty. The message is its name."""


def expanded(value: Any) -> Any:
    """Replaces each variable, at any depth. Raises `Unset` for one that is missing or empty."""
    if isinstance(value, str):
        return _VARIABLE.sub(_read, value)
    if isinstance(value, dict):
        return {key: expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(expanded, value))
    return value


def _read(variable: re.Match[str]) -> str:
    if not (value := os.environ.get(variable[1])):
        raise Unset(variable[1])
    return value


def values_read(*settings: object) -> Iterator[str]:
    """Yields the values that `expanded` takes from the environment for these settings."""
    return (os.environ.get(name, "") for name in _VARIABLE.findall(repr(settings)))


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


class Additions:
    """What the operator adds to each of a provider's requests: `headers` and `extra_body`, with variables expanded."""

    def __init__(self, provider: Provider) -> None:
        try:
            self.headers = {name.lower(): value.strip() for name, value in expanded(provider.headers).items()}
            self.body: dict[str, Any] = expanded(provider.extra_body)
        except Unset as variable:
            raise ProviderError(FaultMessage.VARIABLE_UNSET, name=str(variable)) from None
        for name, value in self.headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ProviderError(FaultMessage.HEADER_MALFORMED, name=name)
        without_scheme = (value.rpartition(" ")[2] for value in self.headers.values())
        read = map(str.strip, values_read(provider.headers, provider.extra_body))
        self.secrets = frozenset((*self.headers.values(), *without_scheme, *read))
        """What must not reach a log, though a provider may repeat it in an error."""


def merged_fields(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `over`, with the fields of `base` wherever it has none of its own, at any depth."""
    merged = {**base, **over}
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            merged[key] = merged_fields(base[key], over[key])
    return merged
