"""Reads what a provider says of its models at `GET /models`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from groupchat.models.answer import objects_in, token_count

_WINDOW_FIELDS = (
    "n_ctx",
    "max_model_len",
    "max_input_tokens",
    "max_context_length",
    "context_length",
    "context_window",
)
"""The context size at llama.cpp, vLLM, Claude, Mistral, OpenRouter and Groq. `n_ctx_train` is seldom allowed."""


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
