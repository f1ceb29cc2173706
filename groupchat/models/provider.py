"""A provider as the operator configures it."""

import re
from ipaddress import ip_address
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SecretStr, field_validator, model_validator

from groupchat.models.dialect import Dialect
from groupchat.models.profiles import PROFILES, ProfileName, infer_profile

_RESERVED_HEADERS = ("content-length", "content-type", "transfer-encoding")
_RESERVED_FIELDS = "model messages input system tools stream n max_tokens max_completion_tokens max_output_tokens"
"""The fields that `extra_body` may not set, since the budget and the reading of an answer rest on them."""


class Provider(BaseModel):
    """Where models are called. `base_url` and `profile` imply each other, and default to OpenAI."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    base_url: str = ""
    profile: ProfileName = "plain"
    api_key: SecretStr | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of the environment variable that holds the key."""
    entra_id: bool = False
    context_tokens: int | None = Field(default=None, gt=0)
    max_output_tokens: int | None = Field(default=None, gt=0)
    timeout_seconds: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The deadline for a whole call, from connecting to the last token."""
    headers: dict[str, str] = Field(default={}, repr=False)
    extra_body: dict[str, JsonValue] = Field(default={}, repr=False)
    """Fields that are sent with each call, as `headers` are. `${NAME}` in a value is read from the environment."""
    deployments: dict[str, str] = {}
    """For each name that does not say so, which model it is. That gives its price and its window."""

    def __hash__(self) -> int:
        return hash((self.base_url, self.profile))

    @field_validator("headers")
    @classmethod
    def _header_names(cls, headers: dict[str, str]) -> dict[str, str]:
        for name in headers:
            if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
                raise ValueError("a header's name has no space or colon in it; write NAME: VALUE")
            if name.lower() in _RESERVED_HEADERS:
                raise ValueError(f"{name} is set for each call, and cannot be given here")
        return headers

    @field_validator("extra_body")
    @classmethod
    def _only_extra(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if ours := fields.keys() & _RESERVED_FIELDS.split():
            raise ValueError(f"{min(ours)} is set for each call, and cannot be given here")
        return fields

    @model_validator(mode="before")
    @classmethod
    def _fill_in_address(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        url = given.get("base_url")
        name: ProfileName | None = given.get("profile")
        if not isinstance(url, str | None) or name not in (None, *PROFILES):
            return given  # The field's own error says it best.
        if not url:
            name = name or "openai"
            if PROFILES[name].cloud:
                return {**given, "base_url": ""}
            url = PROFILES[name].base_url
            if url is None:
                raise ValueError(f"the {name} profile needs a base_url")
        url = _normal_url(url)
        name = name or infer_profile(url)
        if not urlsplit(url).path:
            url += PROFILES[name].path
        return {**given, "base_url": url, "profile": name}

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if sum(map(bool, (self.api_key, self.api_key_env, self.entra_id))) > 1:
            raise ValueError("give only one of api_key, api_key_env and entra_id")
        if self.entra_id and self.profile != "azure":
            raise ValueError("entra_id needs an Azure base_url, or profile: azure")
        return self


def dialect_of(provider: Provider, model: str) -> Dialect:
    """Returns what a request to this model is known to be able to hold."""
    return PROFILES[provider.profile].dialect_for(provider.deployments.get(model, model))


def is_loopback(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _normal_url(base_url: str) -> str:
    base_url = base_url.strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/messages")
    try:
        url = urlsplit(base_url)
        sound = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        sound = False
    if not sound or " " in base_url or not base_url.isprintable():
        raise ValueError("base_url must be an http or https URL, such as https://api.openai.com/v1")
    if "@" in url.netloc or url.query or url.fragment:
        raise ValueError("base_url must hold no password, query or fragment")
    return base_url
