"""Lists how providers differ, as data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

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
ReasoningField = Literal["reasoning_content", "extra_content", "reasoning_details", "encrypted_content"]


@dataclass(frozen=True)
class Dialect:
    """What a request may hold. A profile gives the first guess, and a model's refusals narrow it."""

    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    json_mode: Literal["json_schema", "json_object"] | None = "json_schema"
    temperature: bool = True
    stream: bool = True
    stream_options: bool = True
    system_role: bool = True
    cache_key: bool = False
    cache_breakpoints: bool = False
    cache_marks: bool = False
    """Whether to send Claude's `cache_control`, without which it caches nothing."""
    schema_splits_cache: bool = True
    """Whether a response schema may count as the start of the prompt, so that each schema pays for the sources anew."""
    refused_efforts: frozenset[str] = frozenset()
    tool_choice: bool = True
    json_with_tools: bool = True
    """False where a response format is refused beside tools, or leaves the model no way to call one."""
    reasoning_field: ReasoningField | None = None
    """The field of an answer that must be sent back with the results of its calls."""
    short_call_ids: bool = False
    """The id of a call must be nine letters or digits."""


@dataclass(frozen=True)
class Profile:
    """What is known of a kind of provider: its address, its API, its quirks and where its prices are listed."""

    dialect: Dialect = Dialect()
    address: str | None = None
    """A pattern for the `host:port` of the URLs that imply this profile."""
    base_url: str | None = None
    path: str = "/v1"
    """Completes a base URL that has no path."""
    catalog: str | None = None
    """The provider's id in genai-prices."""
    self_hosted: bool = False
    lists_every_model: bool = False
    """Whether a name that `GET /models` lacks is sure to fail. Aliases and deployments often go unlisted."""
    listing_key_header: str | None = None
    listing_headers: tuple[tuple[str, str], ...] = ()
    context_tokens: int = 32_000
    responses_for_tools: bool = False
    """Requests with tools go to the Responses API, the only one where its reasoning models take them."""
    capabilities_path: str | None = None
    """Where to ask whether a model can see, if one that cannot would lose the picture and describe it all the same."""
    claude_models: str | None = None
    """A pattern for the start of the names of the Claude models here, which take cache marks."""
    messages_api: bool = False
    """Whether to use Claude's own API, through the `anthropic` SDK."""
    cloud: str | None = None
    """The name of the cloud, if the SDK makes the address from a region. A cloud lists no models."""
    traced_as: str | None = None
    """Its name in OpenTelemetry's conventions, if that is not the profile's."""

    def dialect_for(self, model: str) -> Dialect:
        if self.messages_api or (self.claude_models and re.match(self.claude_models, model)):
            return replace(self.dialect, cache_marks=True)
        return self.dialect


PROFILES: Mapping[ProfileName, Profile] = {
    "openai": Profile(
        Dialect(
            token_field="max_completion_tokens",
            cache_key=True,
            cache_breakpoints=True,
            reasoning_field="encrypted_content",
        ),
        address=r"(.+\.)?api\.openai\.com:\d+",
        base_url="https://api.openai.com/v1",
        catalog="openai",
        responses_for_tools=True,
        lists_every_model=True,
    ),
    "azure": Profile(
        Dialect(token_field="max_completion_tokens", cache_key=True, reasoning_field="encrypted_content"),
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
        Dialect(json_mode="json_object", reasoning_field="reasoning_content"),
        address=r"api\.deepseek\.com:\d+",
        base_url="https://api.deepseek.com/v1",
        path="",
        catalog="deepseek",
    ),
    "mistral": Profile(
        # Usage comes unasked, and unknown fields are refused.
        Dialect(stream_options=False, json_with_tools=False, short_call_ids=True),
        address=r"(api|codestral)\.mistral\.ai:\d+",
        base_url="https://api.mistral.ai/v1",
        catalog="mistral",
        traced_as="mistral_ai",
    ),
    "gemini": Profile(
        Dialect(json_with_tools=False, reasoning_field="extra_content"),
        address=r"generativelanguage\.googleapis\.com:\d+",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        path="/v1beta/openai",
        catalog="google",
        traced_as="gcp.gemini",
    ),
    "anthropic": Profile(
        Dialect(json_mode=None),
        address=r"api\.anthropic\.com:\d+",
        base_url="https://api.anthropic.com/v1",
        catalog="anthropic",
        # The listing belongs to the native API, not to the compatible one.
        listing_key_header="x-api-key",
        listing_headers=(("anthropic-version", "2023-06-01"),),
    ),
    "openrouter": Profile(
        Dialect(reasoning_field="reasoning_details"),
        address=r"(.+\.)?openrouter\.ai:\d+",
        base_url="https://openrouter.ai/api/v1",
        path="/api/v1",
        catalog="openrouter",
        claude_models=r"~?anthropic/",
    ),
    "plain": Profile(path=""),
    # No address implies these three: each host also has a compatible API, which earlier releases used.
    "claude": Profile(
        base_url="https://api.anthropic.com/v1",
        catalog="anthropic",
        messages_api=True,
        traced_as="anthropic",
    ),
    "bedrock": Profile(path="", catalog="aws", messages_api=True, cloud="Amazon Bedrock", traced_as="aws.bedrock"),
    "vertex": Profile(catalog="google", messages_api=True, cloud="Vertex AI", traced_as="gcp.vertex_ai"),
}


def infer_profile(base_url: str) -> ProfileName:
    url = urlsplit(base_url)
    address = f"{url.hostname}:{url.port or 0}"
    for name, profile in PROFILES.items():
        if profile.address and re.fullmatch(profile.address, address):
            return name
    return "plain"
