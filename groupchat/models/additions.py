"""Holds what the operator adds to each of a provider's requests: `headers` and `extra_body`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from groupchat.models.faults import FaultMessage, ProviderError
from groupchat.models.provider import Provider
from groupchat.models.variables import Unset, expanded, values_read


@dataclass(frozen=True)
class Additions:
    headers: Mapping[str, str] = field(repr=False)
    body: Mapping[str, Any] = field(repr=False)
    secrets: frozenset[str] = field(repr=False)
    """What must not reach a log, though a provider may repeat it in an error."""

    @classmethod
    def of(cls, provider: Provider) -> Self:
        """Reads a provider's additions, with each `${NAME}` taken from the environment."""
        try:
            headers = {name.lower(): value.strip() for name, value in expanded(provider.headers).items()}
            body = expanded(provider.extra_body)
        except Unset as variable:
            raise ProviderError(FaultMessage.VARIABLE_UNSET, name=variable.name) from None
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ProviderError(FaultMessage.HEADER_MALFORMED, name=name)
        without_scheme = (value.rpartition(" ")[2] for value in headers.values())
        read = map(str.strip, values_read(provider.headers, provider.extra_body))
        return cls(headers, body, frozenset((*headers.values(), *without_scheme, *read)))

    def added_to(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """Returns `body` with the operator's fields, wherever it has none of its own."""
        return _merged(self.body, body)


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**base, **over}
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            merged[key] = _merged(base[key], over[key])
    return merged
