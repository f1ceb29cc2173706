"""Expands `${NAME}` in the operator's settings, from the environment."""

import os
import re
from collections.abc import Iterator
from typing import Any

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


class Unset(LookupError):
    def __init__(self, name: str) -> None:
        self.name = name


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
