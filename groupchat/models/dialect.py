"""The optional parts of a request, and the one rule for giving one up when a provider refuses it.

A profile lists what a provider is known to lack. For the rest, an error that names a part is believed: the request is
sent again without that part, and the model's dialect is remembered if it then works.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

ReasoningField = Literal["reasoning_content", "extra_content", "reasoning_details", "encrypted_content"]


class Feature(Enum):
    """An optional part of a request. Its value is the names that it has in the APIs' bodies."""

    CACHE_BREAKPOINTS = ("prompt_cache_breakpoint", "prompt_cache_options")
    """The marks without which GPT-5.6 and later match only a whole earlier prompt."""
    CACHE_MARKS = ("cache_control",)
    """The marks without which Claude caches nothing."""
    CACHE_KEY = ("prompt_cache_key",)
    STREAMED_USAGE = ("stream_options", "include_usage")
    STREAM = ("stream",)
    TEMPERATURE = ("temperature",)
    TOOL_CHOICE = ("tool_choice",)
    SENT_BACK_REASONING = ("reasoning_content", "extra_content", "reasoning_details", "encrypted_content")
    JSON_SCHEMA = ("response_format", "text.format", "output_config", "schema", "json_schema", "json")
    JSON_OBJECT = ("response_format", "text.format", "json_object", "json")
    MAX_TOKENS = ("max_tokens",)
    """Without it the cap is sent as `max_completion_tokens`. It is never left out, since the budget rests on it."""
    MAX_COMPLETION_TOKENS = ("max_completion_tokens",)
    SYSTEM_ROLE = ("system", "role")


_EFFORT_NAMES = ("reasoning_effort", "effort", "reasoning", "thinking")
_NEXT_EFFORT = {"none": "minimal", "minimal": "low", "max": "xhigh", "xhigh": "high"}
"""What to ask for in place of an effort that a model lacks. Any other gives way to the model's own default."""


@dataclass(frozen=True)
class Dialect:
    """What a request to one model may hold. The default is the plainest request."""

    features: frozenset[Feature] = frozenset(Feature) - {
        Feature.CACHE_BREAKPOINTS,
        Feature.CACHE_MARKS,
        Feature.CACHE_KEY,
    }
    refused_efforts: frozenset[str] = frozenset()
    temperature_while_reasoning: bool = True
    """False for a model that takes a temperature only with an effort of `none`."""
    json_with_tools: bool = True
    """False where a response format is refused beside tools, or leaves the model no way to call one."""
    schema_splits_cache: bool = True
    """Whether a response schema may count as the start of the prompt, so that each schema pays for the sources anew."""
    reasoning_field: ReasoningField | None = None
    """The field of an answer that must be sent back with the results of its calls."""
    short_call_ids: bool = False
    """The id of a call must be nine letters or digits."""

    def has(self, feature: Feature) -> bool:
        return feature in self.features

    def plus(self, *features: Feature) -> "Dialect":
        return replace(self, features=self.features.union(features))

    def without(self, *features: Feature) -> "Dialect":
        return replace(self, features=self.features.difference(features))

    def without_effort(self, effort: str) -> "Dialect":
        return replace(self, refused_efforts=self.refused_efforts | {effort})

    def effort_for(self, wanted: str | None) -> str | None:
        """Returns the effort nearest to the one wanted that the model takes, or None for its default."""
        while wanted in self.refused_efforts:
            wanted = _NEXT_EFFORT.get(wanted or "")
        return wanted

    @property
    def sent_back(self) -> ReasoningField | None:
        """The field in which reasoning goes back to the model, if it does."""
        return self.reasoning_field if self.has(Feature.SENT_BACK_REASONING) else None

    def simpler(self, error: str, effort: str | None) -> Iterator["Dialect"]:
        """Yields this dialect without each part that an error names. The caller skips any that it had not sent."""
        if (sent := self.effort_for(effort)) and _mentions(error, _EFFORT_NAMES):
            yield self.without_effort(sent)
        for feature in Feature:
            if _mentions(error, feature.value):
                yield self.without(feature)


def _mentions(error: str, names: tuple[str, ...]) -> bool:
    """Whether an error has one of the names, as an API spells it or as a sentence would, as in "tool choice"."""
    spellings = "|".join(re.sub("[._]", "[._ ]", name) for name in names)
    return bool(re.search(rf"\b({spellings})(s|ing)?\b", error))
