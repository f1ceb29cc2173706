"""Lists how providers and their models differ, as data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from groupchat.models.dialect import Dialect, Feature

ProfileName = Literal[
    "openai",
    "azure",
    "ollama",
    "vllm",
    "deepseek",
    "mistral",
    "gemini",
    "anthropic",
    "openrouter",
    "plain",
    "claude",
    "bedrock",
    "vertex",
]


@dataclass(frozen=True)
class Profile:
    """What is known of a kind of provider: its address, its API, its quirks and where its prices are listed."""

    dialect: Dialect = field(default_factory=Dialect)
    models: Mapping[str, Dialect] = field(default_factory=dict)
    """The dialects of the models that differ from it, by a pattern for their names. The first that is found wins."""
    address: str | None = None
    """A pattern for the `host:port` of the URLs that imply this profile."""
    base_url: str | None = None
    path: str = "/v1"
    """Completes a base URL that has no path."""
    default_model: str | None = None
    example_model: str | None = None
    """A model's id, where ids look unlike the names that people know."""
    catalog: str | None = None
    """The provider's id in genai-prices."""
    self_hosted: bool = False
    lists_every_model: bool = False
    """Whether a name that `GET /models` lacks is sure to fail. Aliases and deployments often go unlisted."""
    context_tokens: int = 32_000
    responses_for_tools: bool = False
    """Requests with tools go to the Responses API, the only one where its reasoning models take them."""
    capabilities_path: str | None = None
    """Where to ask whether a model can see, if one that cannot would lose the picture and describe it all the same."""
    messages_api: bool = False
    """Whether to use Claude's own API, through the `anthropic` SDK."""
    cloud: str | None = None
    """The name of the cloud, if the SDK makes the address from a region. A cloud lists no models."""
    traced_as: str | None = None
    """Its name in OpenTelemetry's conventions, if that is not the profile's."""

    def dialect_for(self, model: str) -> Dialect:
        return next((own for pattern, own in self.models.items() if re.search(pattern, model)), self.dialect)


# An unknown name, such as an Azure deployment's, is taken for a current model.
_GPT = (
    Dialect(reasoning_field="encrypted_content")
    .plus(Feature.CACHE_KEY, Feature.CACHE_BREAKPOINTS)
    .without(Feature.MAX_TOKENS)
)
_GPT_MODELS = {
    r"^gpt-(5\.[6-9]|[6-9])": replace(_GPT, temperature_while_reasoning=False),
    r"^(gpt-5(?!\.|-chat)|o\d)": _GPT.without(Feature.CACHE_BREAKPOINTS, Feature.TEMPERATURE),
    r"^gpt-[345]": _GPT.without(Feature.CACHE_BREAKPOINTS),
}

_CLAUDE = Dialect().plus(Feature.CACHE_MARKS).without(Feature.JSON_OBJECT).without_effort("minimal")
_CLAUDE_MODELS = {
    r"claude-(fable|mythos|(opus|sonnet)-5-[5-9]\b)": _CLAUDE.without(Feature.TEMPERATURE).without_effort("none"),
    r"claude-(opus-4-[78]|[a-z]+-[5-9])\b": _CLAUDE.without(Feature.TEMPERATURE),
}
_ON_A_CLOUD = Profile(_CLAUDE, _CLAUDE_MODELS, messages_api=True)
_ANTHROPIC = Profile(
    _CLAUDE,
    _CLAUDE_MODELS,
    address=r"api\.anthropic\.com:\d+",
    base_url="https://api.anthropic.com/v1",
    default_model="claude-haiku-5-5",
    catalog="anthropic",
    messages_api=True,
    traced_as="anthropic",
)

_GEMINI = Dialect(json_with_tools=False, reasoning_field="extra_content")
_OPENROUTER = Dialect(reasoning_field="reasoning_details")

PROFILES: Mapping[ProfileName, Profile] = {
    "openai": Profile(
        _GPT,
        _GPT_MODELS,
        address=r"(.+\.)?api\.openai\.com:\d+",
        base_url="https://api.openai.com/v1",
        default_model="gpt-6-luna",
        catalog="openai",
        responses_for_tools=True,
        lists_every_model=True,
    ),
    "azure": Profile(
        _GPT,
        _GPT_MODELS,
        address=r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us):\d+",
        path="/openai/v1",
        catalog="azure",
        traced_as="azure.ai.openai",
        responses_for_tools=True,
    ),
    "ollama": Profile(
        Dialect(json_with_tools=False, schema_splits_cache=False),
        address=r".+:11434",
        base_url="http://127.0.0.1:11434/v1",
        self_hosted=True,
        lists_every_model=True,
        # Ollama's smallest default. It cuts a longer prompt without a word.
        context_tokens=4096,
        capabilities_path="/api/show",
    ),
    "vllm": Profile(Dialect(json_with_tools=False), address=r"vllm\b.*", self_hosted=True, lists_every_model=True),
    "deepseek": Profile(
        Dialect(reasoning_field="reasoning_content").without(Feature.JSON_SCHEMA),
        address=r"api\.deepseek\.com:\d+",
        base_url="https://api.deepseek.com/v1",
        path="",
        catalog="deepseek",
    ),
    "mistral": Profile(
        # Usage comes unasked, and unknown fields are refused.
        Dialect(json_with_tools=False, short_call_ids=True).without(Feature.STREAMED_USAGE),
        address=r"(api|codestral)\.mistral\.ai:\d+",
        base_url="https://api.mistral.ai/v1",
        catalog="mistral",
        traced_as="mistral_ai",
    ),
    "gemini": Profile(
        _GEMINI,
        {r"gemma-[1-3]": _GEMINI.without(Feature.SYSTEM_ROLE, Feature.JSON_SCHEMA, Feature.JSON_OBJECT)},
        address=r"generativelanguage\.googleapis\.com:\d+",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        path="/v1beta/openai",
        catalog="google",
        traced_as="gcp.gemini",
    ),
    "openrouter": Profile(
        _OPENROUTER,
        {
            r"^~?anthropic/": _OPENROUTER.plus(Feature.CACHE_MARKS),
            r"^~?openai/gpt-(?!oss|[34]|5(?!\.[6-9]))": _OPENROUTER.plus(Feature.CACHE_BREAKPOINTS, Feature.CACHE_KEY),
        },
        address=r"(.+\.)?openrouter\.ai:\d+",
        base_url="https://openrouter.ai/api/v1",
        path="/api/v1",
        catalog="openrouter",
    ),
    "plain": Profile(path=""),
    "anthropic": _ANTHROPIC,
    "claude": _ANTHROPIC,
    # No address implies these two, since each cloud also has an OpenAI-compatible API for other models.
    "bedrock": replace(
        _ON_A_CLOUD,
        path="",
        example_model="global.anthropic.claude-sonnet-5-6",
        catalog="aws",
        cloud="Amazon Bedrock",
        traced_as="aws.bedrock",
    ),
    "vertex": replace(
        _ON_A_CLOUD, example_model="claude-sonnet-5-6", catalog="google", cloud="Vertex AI", traced_as="gcp.vertex_ai"
    ),
}


def infer_profile(base_url: str) -> ProfileName:
    url = urlsplit(base_url)
    address = f"{url.hostname}:{url.port or 0}"
    for name, profile in PROFILES.items():
        if profile.address and re.fullmatch(profile.address, address):
            return name
    return "plain"
